// Package timegrid lays meetings out along an axis of real, elapsed time, so a
// day on which the clocks change is drawn with the hours that it has.
package timegrid

import (
	"slices"
	"time"

	"slotkeeper/booking"
)

// Axis is the part of a day that is drawn.
type Axis booking.Period

// Fit returns the shortest run of the day's whole hours that covers all the spans, as far as they lie in the day.
func Fit(day booking.Period, spans ...booking.Period) Axis {
	from := day.End
	to := day.Start
	for _, span := range spans {
		from = earlier(from, span.Start)
		to = later(to, span.End)
	}
	// Hours are counted from the day's start, because a zone need not be a whole number of hours from UTC.
	startOffset := later(from, day.Start).Sub(day.Start)
	endOffset := earlier(to, day.End).Sub(day.Start)
	return Axis{
		Start: day.Start.Add(startOffset.Truncate(time.Hour)),
		End:   earlier(day.Start.Add(roundUpToHour(endOffset)), day.End),
	}
}

func roundUpToHour(d time.Duration) time.Duration {
	return (d + time.Hour - time.Nanosecond).Truncate(time.Hour)
}

// Hours returns the start of each hour on the axis.
func (a Axis) Hours() []time.Time {
	var hours []time.Time
	for t := a.Start; t.Before(a.End); t = t.Add(time.Hour) {
		hours = append(hours, t)
	}
	return hours
}

// Contains reports whether t is on the axis.
func (a Axis) Contains(t time.Time) bool { return !t.Before(a.Start) && t.Before(a.End) }

// At is how far along the axis t lies, from 0 to 1. A time beyond either end counts as that end.
func (a Axis) At(t time.Time) float64 {
	fraction := float64(t.Sub(a.Start)) / float64(a.End.Sub(a.Start))
	return min(max(fraction, 0), 1)
}

// Box is where a span is drawn.
type Box struct {
	// Along and Length are its start and its size in the direction of time, as fractions of the axis.
	Along, Length float64
	// Across and Breadth are the same at right angles to the axis, as fractions of the room there.
	Across, Breadth float64
}

// Box returns the box of a span that has the whole breadth to itself.
func (a Axis) Box(span booking.Period) Box {
	along := a.At(span.Start)
	return Box{Along: along, Length: a.At(span.End) - along, Breadth: 1}
}

// Arrange returns a box for each span, in the same order. Each lasts at least minLength,
// so that it can be read. Boxes that would cover each other share the breadth in lanes.
func (a Axis) Arrange(spans []booking.Period, minLength time.Duration) []Box {
	items := make([]item, len(spans))
	latestStart := a.End.Add(-minLength)
	for i, span := range spans {
		start := earlier(later(span.Start, a.Start), latestStart)
		end := later(span.End, start.Add(minLength))
		items[i] = item{Period: booking.Period{Start: start, End: end}, index: i}
	}
	slices.SortStableFunc(items, func(x, y item) int { return x.Start.Compare(y.Start) })

	boxes := make([]Box, len(spans))
	for _, cluster := range clusters(items) {
		lanes, laneCount := assignLanes(cluster)
		for i, it := range cluster {
			box := a.Box(it.Period)
			box.Breadth = 1 / float64(laneCount)
			box.Across = float64(lanes[i]) * box.Breadth
			boxes[it.index] = box
		}
	}
	return boxes
}

// item is a span as it is drawn, with its index among those given to Arrange.
type item struct {
	booking.Period
	index int
}

// clusters splits items, which are sorted by start, wherever one starts after all before it have ended.
func clusters(items []item) [][]item {
	var found [][]item
	var busyUntil time.Time
	for i, it := range items {
		if i == 0 || !it.Start.Before(busyUntil) {
			found = append(found, nil)
		}
		last := len(found) - 1
		found[last] = append(found[last], it)
		busyUntil = later(busyUntil, it.End)
	}
	return found
}

// assignLanes gives each item of a cluster the first lane that is free at its start.
func assignLanes(cluster []item) (lanes []int, laneCount int) {
	var laneEnds []time.Time
	for _, it := range cluster {
		lane := slices.IndexFunc(laneEnds, func(end time.Time) bool { return !end.After(it.Start) })
		if lane < 0 {
			lane = len(laneEnds)
			laneEnds = append(laneEnds, it.End)
		} else {
			laneEnds[lane] = it.End
		}
		lanes = append(lanes, lane)
	}
	return lanes, len(laneEnds)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
