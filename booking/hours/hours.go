// Package hours is working hours: the stretches of a week, as a clock on the wall shows them.
package hours

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/input"
)

const minutesPerDay = 24 * 60

// Stretch is part of one day, in minutes from its midnight.
type Stretch struct{ From, To int }

// Week is the working hours of each day. The zero value is "not set", under which no time is outside working hours.
type Week struct {
	set bool
	// days is indexed by time.Weekday. A day's stretches are in order and do not overlap.
	days [7][]Stretch
}

// IsSet reports whether the hours have been given.
func (w Week) IsSet() bool { return w.set }

// On returns the stretches of a day of the week.
func (w Week) On(day time.Weekday) []Stretch {
	if !w.set {
		return []Stretch{{From: 0, To: minutesPerDay}}
	}
	return w.days[day]
}

// Spans returns, in order, the stretches that overlap the time between from and to, each whole.
func (w Week) Spans(zone *time.Location, from, to time.Time) []booking.Period {
	var spans []booking.Period
	year, month, day := from.In(zone).Date()
	// Dates are counted in UTC, where every day has a midnight.
	for date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC); onTheClock(date, 0, zone).Before(to); {
		for _, stretch := range w.On(date.Weekday()) {
			span := booking.Period{Start: onTheClock(date, stretch.From, zone), End: onTheClock(date, stretch.To, zone)}
			if span.End.After(span.Start) && span.End.After(from) && span.Start.Before(to) {
				spans = append(spans, span)
			}
		}
		date = date.AddDate(0, 0, 1)
	}
	return spans
}

// Covers reports whether all the time between start and end is working time. It may run on through a midnight.
func (w Week) Covers(zone *time.Location, start, end time.Time) bool {
	if !w.set {
		return true
	}
	covered := start
	for _, span := range w.Spans(zone, start, end) {
		if span.Start.After(covered) {
			return false
		}
		covered = span.End
	}
	return !covered.Before(end)
}

// onTheClock returns the first moment at which a clock in zone has reached so many minutes past a date's midnight.
func onTheClock(date time.Time, minutes int, zone *time.Location) time.Time {
	return input.FirstShowing(date.Add(time.Duration(minutes)*time.Minute), zone)
}

// mondayFirst is the order in which days are written.
var mondayFirst = []time.Weekday{
	time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday, time.Sunday,
}

// String writes the hours in a form that Parse reads, such as "mon-fri 09:00-17:00; sat 09:00-13:00".
func (w Week) String() string {
	if !w.set {
		return ""
	}
	var clauses []string
	for first := 0; first < len(mondayFirst); {
		stretches := w.days[mondayFirst[first]]
		last := first
		for last+1 < len(mondayFirst) && slices.Equal(w.days[mondayFirst[last+1]], stretches) {
			last++
		}
		if len(stretches) > 0 {
			clauses = append(clauses, dayRange(mondayFirst[first], mondayFirst[last])+" "+stretchList(stretches))
		}
		first = last + 1
	}
	if len(clauses) == 0 {
		return "closed"
	}
	return strings.Join(clauses, "; ")
}

func dayRange(first, last time.Weekday) string {
	if first == last {
		return shortName(first)
	}
	return shortName(first) + "-" + shortName(last)
}

func shortName(day time.Weekday) string { return strings.ToLower(day.String()[:3]) }

func stretchList(stretches []Stretch) string {
	texts := make([]string, len(stretches))
	for i, stretch := range stretches {
		texts[i] = stretch.String()
	}
	return strings.Join(texts, ",")
}

// String is like "09:00-17:00".
func (s Stretch) String() string {
	return fmt.Sprintf("%02d:%02d-%02d:%02d", s.From/60, s.From%60, s.To/60, s.To%60)
}

// MarshalText implements encoding.TextMarshaler.
func (w Week) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *Week) UnmarshalText(text []byte) (err error) {
	*w, err = Parse(string(text))
	return err
}
