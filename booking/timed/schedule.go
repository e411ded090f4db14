// Package timed has the rules of the events that the clock causes: booking.upcoming and booking.ended.
//
// They are not in the change log, since each reader has lead times of its own. A reader looks up the
// cues that have fallen due, and makes each into an event from the booking as it is at that moment.
package timed

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
)

// The types of timed event.
const (
	Upcoming = "booking.upcoming"
	Ended    = "booking.ended"
)

// EventTypes lists the types of timed event.
var EventTypes = []string{Upcoming, Ended}

const (
	day      = 24 * time.Hour
	maxLeads = 10
	maxLead  = Lead(90 * day)
	// endedPatience is how late a booking.ended may be.
	endedPatience = 7 * day
)

// Lead is how long before a booking's start its booking.upcoming is due, in whole seconds.
type Lead time.Duration

// AtEnd stands for booking.ended among the leads.
const AtEnd Lead = 0

// LeadOfSeconds is the reverse of Seconds.
func LeadOfSeconds(seconds int64) Lead { return Lead(time.Duration(seconds) * time.Second) }

// Seconds is the lead as it is stored.
func (l Lead) Seconds() int64 { return int64(time.Duration(l) / time.Second) }

// String is like 24h or 1h30m, and empty for AtEnd.
func (l Lead) String() string {
	text := ""
	rest := time.Duration(l)
	units := map[string]time.Duration{"h": time.Hour, "m": time.Minute, "s": time.Second}
	for _, symbol := range []string{"h", "m", "s"} {
		if count := rest / units[symbol]; count > 0 {
			text += fmt.Sprintf("%d%s", count, symbol)
		}
		rest %= units[symbol]
	}
	return text
}

// EventType is the type of the events that are due at this lead.
func (l Lead) EventType() string {
	if l == AtEnd {
		return Ended
	}
	return Upcoming
}

// spacedLengths matches text like "24h 1h", which is more likely two lead times than their sum.
var spacedLengths = regexp.MustCompile(`\pL\s+\d`)

// parseLead reads a length of time such as 24h, 1h30m or "2 days".
func parseLead(typed string) (Lead, error) {
	length, isLength := input.Length(typed)
	if !isLength || length < 0 || length%time.Second != 0 || spacedLengths.MatchString(input.Word(typed)) {
		return 0, apperr.Invalid.Errorf(
			"%q is not a lead time: write it like 24h, 90m, 1h30m or 2d, with commas between several", typed)
	}
	if length < time.Second || Lead(length) > maxLead {
		return 0, apperr.Invalid.Errorf("a lead time must be from 1 second to 90 days, and %q is not", typed)
	}
	return Lead(length), nil
}

// Schedule is the timed events that one reader asks for, in the order in which a booking gets them.
type Schedule []Lead

// ParseSchedule reads lead times as people type them. Each of before may have several, with commas between.
func ParseSchedule(before []string, ended bool) (Schedule, error) {
	var schedule Schedule
	for typed := range strings.SplitSeq(strings.Join(before, ","), ",") {
		if word := input.Word(typed); word == "" || word == "none" {
			continue
		}
		lead, err := parseLead(strings.TrimSpace(typed))
		if err != nil {
			return nil, err
		}
		schedule = append(schedule, lead)
	}
	slices.Sort(schedule)
	schedule = slices.Compact(schedule)
	slices.Reverse(schedule)
	if len(schedule) > maxLeads {
		return nil, apperr.Invalid.Errorf("give up to %d lead times, not %d", maxLeads, len(schedule))
	}
	if ended {
		schedule = append(schedule, AtEnd)
	}
	return schedule, nil
}

// Before returns the lead times of booking.upcoming as they are shown.
func (s Schedule) Before() []string {
	var texts []string
	for _, lead := range s {
		if lead != AtEnd {
			texts = append(texts, lead.String())
		}
	}
	return texts
}

// Patience is how late an event may be. A booking.upcoming makes
// sense until the next shorter lead is due, and the last until the booking starts.
func (s Schedule) Patience(lead Lead) time.Duration {
	if lead == AtEnd {
		return endedPatience
	}
	for _, other := range s {
		if other < lead {
			return time.Duration(lead - other)
		}
	}
	return time.Duration(lead)
}
