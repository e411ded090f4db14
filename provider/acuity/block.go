package acuity

import (
	"fmt"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/hours"
	"slotkeeper/internal/platform/input"
	"slotkeeper/provider"
	"slotkeeper/webhook/jsonbody"
)

const daysInWeek = 7

// block is blocked time as the API shows it.
type block struct {
	ID           jsonbody.Text `json:"id"`
	CalendarID   jsonbody.Text `json:"calendarID"`
	CalendarZone jsonbody.Text `json:"calendarTimezone"`
	Start        jsonbody.Time `json:"start"`
	End          jsonbody.Time `json:"end"`
	Notes        jsonbody.Text `json:"notes"`
	// Recurring and Until are null unless it repeats. Their other values are not documented.
	Recurring jsonbody.Text `json:"recurring"`
	Until     jsonbody.Text `json:"until"`
}

func (b block) isComplete() bool { return b.ID != "" && !b.Start.At.IsZero() && !b.End.At.IsZero() }

func (b block) span() booking.Period { return booking.Period{Start: b.Start.At, End: b.End.At} }

func (b block) repeats() bool {
	word := input.Word(string(b.Recurring))
	return word != "" && word != "false" && word != "0"
}

// during returns the block at one of its times.
func (b block) during(span booking.Period) provider.Block {
	return provider.Block{ID: string(b.ID), Period: span, Notes: string(b.Notes), Recurring: b.repeats()}
}

// occurrences returns the block at each of its times that overlaps a span.
func (b block) occurrences(within booking.Period) ([]provider.Block, error) {
	spans := []booking.Period{b.span()}
	if b.repeats() {
		var err error
		spans, err = b.repetitions(within.End)
		if err != nil {
			return nil, err
		}
	}
	var found []provider.Block
	for _, span := range within.Overlapping(spans) {
		found = append(found, b.during(span))
	}
	return found, nil
}

// repetitions returns the times of a recurring block that start before limit.
// They keep their time of day in the calendar's zone when the clocks change.
func (b block) repetitions(limit time.Time) ([]booking.Period, error) {
	// Acuity's help describes only weekly blocks, so a plain yes means weekly too.
	word := input.Word(string(b.Recurring))
	if word != "weekly" && word != "true" && word != "1" {
		return nil, fmt.Errorf("it repeats %.40q, and only weekly blocks are understood", b.Recurring)
	}
	zone, err := hours.ParseZone(string(b.CalendarZone))
	if err != nil || !zone.IsSet() {
		return nil, fmt.Errorf("it repeats in the unknown time zone %.40q", b.CalendarZone)
	}
	if b.Until != "" {
		// A time of day may follow the date.
		date := string(b.Until[:min(len(b.Until), len(time.DateOnly))])
		lastDay, err := time.ParseInLocation(time.DateOnly, date, zone.Location())
		if err != nil {
			return nil, fmt.Errorf("it repeats until %.40q, which is not a date", b.Until)
		}
		dayAfter := lastDay.AddDate(0, 0, 1)
		if dayAfter.Before(limit) {
			limit = dayAfter
		}
	}
	start := b.Start.At.In(zone.Location())
	end := b.End.At.In(zone.Location())
	var spans []booking.Period
	for days := 0; start.AddDate(0, 0, days).Before(limit); days += daysInWeek {
		spans = append(spans, booking.Period{Start: start.AddDate(0, 0, days).UTC(), End: end.AddDate(0, 0, days).UTC()})
	}
	return spans, nil
}
