package staff

import (
	"slices"
	"time"

	"slotkeeper/booking"
	"slotkeeper/internal/app/staff/clock"
	"slotkeeper/internal/app/staff/timegrid"
)

// chip is the small colored box that stands for a meeting in a calendar.
type chip struct {
	timegrid.Box
	Link, Tone                 string
	Guests, When, Title, Hosts string
	// State says in words what the color says. It is empty if the meeting is simply confirmed.
	State string
	// Start is shown in place of When if there is room for one line only.
	Start string
	// Lines is how many lines of text fit. Only the day view sets it.
	Lines int
	// NoGap names the host or room whose gap between meetings it does not leave. Only the day view sets it.
	NoGap string
}

// newChip words a meeting as it is shown under the given day.
func newChip(viewer clock.Clock, day clock.Day, meeting booking.Meeting) chip {
	first := meeting.Bookings[0]
	c := chip{
		Link:   bookingPath(first.ID),
		Tone:   "info",
		Guests: guestNames(meeting),
		When:   viewer.SpanOn(day, meeting.Start, meeting.End),
		Start:  viewer.Time(meeting.Start),
		Title:  first.Label(),
		Hosts:  hostNames(first.Hosts),
	}
	if isTakenMeeting(meeting) {
		c.Link = ""
		c.Tone = "plain"
	}
	if meeting.Start.Before(day.Start()) {
		c.Start = "Until " + viewer.Time(meeting.End)
	}
	if meeting.Status != booking.StatusActive {
		state := statusPills[meeting.Status]
		c.Tone = state.Tone
		c.State = state.Text
	}
	if meeting.Status == booking.StatusConflict {
		c.State = doubleBookedWord
		if len(meeting.TimeOff) > 0 {
			c.State = inTimeOffWord
		}
	}
	if meeting.Status == booking.StatusActive && len(meeting.Bookings) == 1 && first.NoShow {
		c.State = statusPill(first).Text
	}
	return c
}

// tick is a labeled point on an axis.
type tick struct {
	// At is how far along the axis it is, from 0 to 1.
	At    float64
	Label string
}

func hourTicks(viewer clock.Clock, axis timegrid.Axis) []tick {
	var ticks []tick
	for _, hour := range axis.Hours() {
		ticks = append(ticks, tick{At: axis.At(hour), Label: viewer.Hour(hour)})
	}
	return ticks
}

func spanOf(meeting booking.Meeting) booking.Period {
	return booking.Period{Start: meeting.Start, End: meeting.End}
}

func spansOf(meetings []booking.Meeting) []booking.Period {
	spans := make([]booking.Period, len(meetings))
	for i, meeting := range meetings {
		spans[i] = spanOf(meeting)
	}
	return spans
}

func daySpan(day clock.Day) booking.Period { return booking.Period{Start: day.Start(), End: day.End()} }

// timeline draws the meetings of a conflict as bars, one under another, along the hours around them.
type timeline struct {
	Height int
	Ticks  []tick
	Bars   []bar
	// Overlaps are shaded across all the bars.
	Overlaps      []timegrid.Box
	OverlapHeight int
}

type bar struct {
	chip
	Top int
}

// Sizes in a timeline, in pixels. They must agree with the template and the stylesheet.
const (
	firstBarTop     = 24
	barRowHeight    = 46
	overlapOverhang = 4
)

// conflictAxis covers the meetings and an hour on each side, within the day on which they first overlap.
func conflictAxis(viewer clock.Clock, meetings []booking.Meeting) timegrid.Axis {
	padded := make([]booking.Period, len(meetings))
	for i, meeting := range meetings {
		padded[i] = booking.Period{Start: meeting.Start.Add(-time.Hour), End: meeting.End.Add(time.Hour)}
	}
	day := viewer.DayOf(conflictStart(meetings))
	return timegrid.Fit(daySpan(day), padded...)
}

// drawTimeline gives each conflicting meeting a row. The host's nearby
// meetings go into the first row in gray, to show where there is room to move.
func drawTimeline(viewer clock.Clock, axis timegrid.Axis, conflicting, nearby []booking.Meeting) timeline {
	day := viewer.DayOf(conflictStart(conflicting))
	spans := spansOf(conflicting)
	rowsHeight := barRowHeight * len(conflicting)
	drawn := timeline{
		Height:        firstBarTop + rowsHeight,
		Ticks:         hourTicks(viewer, axis),
		OverlapHeight: rowsHeight + overlapOverhang,
	}
	newBar := func(meeting booking.Meeting, row int) bar {
		b := bar{chip: newChip(viewer, day, meeting), Top: firstBarTop + barRowHeight*row}
		b.Box = axis.Box(spanOf(meeting))
		return b
	}
	for row, meeting := range conflicting {
		drawn.Bars = append(drawn.Bars, newBar(meeting, row))
	}
	for _, meeting := range nearby {
		// This also skips the conflicting meetings themselves, which are among the nearby ones.
		if slices.ContainsFunc(spans, spanOf(meeting).Overlaps) {
			continue
		}
		gray := newBar(meeting, 0)
		gray.Tone = "plain"
		drawn.Bars = append(drawn.Bars, gray)
	}
	for _, overlap := range booking.Covered(spans, 2) {
		drawn.Overlaps = append(drawn.Overlaps, axis.Box(overlap))
	}
	return drawn
}

// conflictStart is when the meetings first overlap.
func conflictStart(meetings []booking.Meeting) time.Time {
	overlaps := booking.Covered(spansOf(meetings), 2)
	if len(overlaps) == 0 {
		return meetings[0].Start
	}
	return overlaps[0].Start
}
