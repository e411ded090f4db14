// Package input reads values as people type them.
package input

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slotkeeper/internal/platform/apperr"
)

var (
	dateLayouts   = []string{"2006-1-2", "2006/1/2"}
	clockLayouts  = []string{"T15:04:05", "T15:04"}
	offsetLayouts = []string{"", "Z07:00", "Z0700", "Z07"}

	// offsetSpacing closes the gap before an offset. Any other space is a plus sign that a URL has turned into one.
	offsetSpacing = strings.NewReplacer(" +", "+", " -", "-", " Z", "Z", " ", "+")

	// twelveHour matches the start of 9AM, 9:30 P.M. and the like, and dotted that of 9.30.
	twelveHour = regexp.MustCompile(`^(0?[1-9]|1[0-2])((?::\d\d){0,2}) *([AP])\.?M\.?`)
	dotted     = regexp.MustCompile(`^(\d\d?)\.(\d\d)`)
)

// Time reads a date, or a date and time, that starts with the year. Without an
// offset it is in zone, where it must happen exactly once. A date alone is its first
// moment. Empty text gives the zero time.
func Time(text string, zone *time.Location) (time.Time, error) {
	return TimeIn(text, func() (*time.Location, error) { return zone, nil })
}

// TimeIn is Time for a zone that has to be looked up, which is done only if the text needs it.
func TimeIn(text string, findZone func() (*time.Location, error)) (time.Time, error) {
	normal := normalTime(text)
	if normal == "" {
		return time.Time{}, nil
	}
	for _, layout := range timeLayouts() {
		parsed, err := time.Parse(layout, normal)
		switch {
		case err != nil:
			continue
		case strings.Contains(layout, "Z07"):
			return parsed, nil
		}
		zone, err := findZone()
		if err != nil {
			return time.Time{}, err
		}
		if !strings.Contains(layout, "T") {
			return FirstShowing(parsed, zone), nil
		}
		return onlyShowing(parsed, zone, text)
	}
	date, _, _ := strings.Cut(normal, "T")
	if isMissingDay(date) {
		return time.Time{}, apperr.Invalid.Errorf("%q is not a date: that month has no such day", text)
	}
	if isDate(date) {
		return time.Time{}, apperr.Invalid.Errorf("the time of day in %q cannot be read: write it as in 09:30 or 2:30pm, "+
			"and any zone as an offset, as in 09:30+01:00", text)
	}
	return time.Time{}, apperr.Invalid.Errorf("%q is not a date or time: write the year first, "+
		"as in 2027-03-01 or 2027-03-01T09:30:00Z", text)
}

// normalTime spells text as the layouts do: in upper case, with a T before the time, Z for UTC, and no spaces.
func normalTime(text string) string {
	text = strings.ToUpper(strings.TrimSpace(text))
	text = strings.Replace(text, "UTC", "Z", 1)
	text = strings.Replace(text, "T", " ", 1)
	date, clock, hasClock := strings.Cut(text, " ")
	if !hasClock {
		return date
	}
	return date + "T" + offsetSpacing.Replace(in24Hours(strings.TrimSpace(clock)))
}

// in24Hours spells the time of day at the start of text with colons, and without AM or PM.
func in24Hours(text string) string {
	text = dotted.ReplaceAllString(text, "$1:$2")
	match := twelveHour.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	hour, _ := strconv.Atoi(match[1]) // it matched as a number
	hour %= 12
	if match[3] == "P" {
		hour += 12
	}
	return strconv.Itoa(hour) + cmp.Or(match[2], ":00") + strings.TrimPrefix(text, match[0])
}

func isDate(text string) bool {
	return slices.ContainsFunc(dateLayouts, func(layout string) bool {
		_, err := time.Parse(layout, text)
		return err == nil
	})
}

// timeLayouts returns every accepted layout: a date alone, or a date with a time and perhaps an offset.
func timeLayouts() []string {
	var layouts []string
	for _, date := range dateLayouts {
		layouts = append(layouts, date)
		for _, clock := range clockLayouts {
			for _, offset := range offsetLayouts {
				layouts = append(layouts, date+clock+offset)
			}
		}
	}
	return layouts
}

// isMissingDay reports whether text is written like a date, but names a day such as 31 November.
func isMissingDay(text string) bool {
	for _, layout := range dateLayouts {
		_, err := time.Parse(layout, text)
		failure, ok := errors.AsType[*time.ParseError](err)
		if ok && failure.Message == ": day out of range" {
			return true
		}
	}
	return false
}
