package timegrid

import (
	"time"

	"slotkeeper/booking"
)

// Cut divides a span at the marks that are step apart from the axis's start.
// It leaves out a cut that would make a piece shorter than minLength.
func (a Axis) Cut(span booking.Period, step, minLength time.Duration) []booking.Period {
	var pieces []booking.Period
	start := span.Start
	for mark := a.Start; span.End.Sub(mark) >= minLength; mark = mark.Add(step) {
		if mark.Sub(start) >= minLength {
			pieces = append(pieces, booking.Period{Start: start, End: mark})
			start = mark
		}
	}
	return append(pieces, booking.Period{Start: start, End: span.End})
}
