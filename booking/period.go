package booking

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// Period is a stretch of time that holds its Start and not its End.
type Period struct{ Start, End time.Time }

// Length is how long the period lasts.
func (p Period) Length() time.Duration { return p.End.Sub(p.Start) }

// Overlaps reports whether the two share a moment. Back-to-back periods do not.
func (p Period) Overlaps(other Period) bool {
	return p.Start.Before(other.End) && other.Start.Before(p.End)
}

// Compare orders periods by start, and then by end.
func (p Period) Compare(other Period) int {
	return cmp.Or(p.Start.Compare(other.Start), p.End.Compare(other.End))
}

// Overlapping returns those of the periods that overlap p, in order and each once.
func (p Period) Overlapping(periods []Period) []Period {
	var found []Period
	for _, period := range periods {
		if p.Overlaps(period) {
			found = append(found, period)
		}
	}
	slices.SortFunc(found, Period.Compare)
	return slices.CompactFunc(found, func(a, b Period) bool { return a.Compare(b) == 0 })
}

// Without returns, in order, the parts of the period that none of the others cover.
func (p Period) Without(others []Period) []Period { return Without([]Period{p}, Covered(others, 1)) }

// Spanning returns the shortest period that holds both. The zero period holds nothing.
func (p Period) Spanning(other Period) Period {
	if p == (Period{}) {
		return other
	}
	return Period{Start: earlier(p.Start, other.Start), End: later(p.End, other.End)}
}

// Covered returns, in order and joined where they touch, the times that at least count of the periods cover.
func Covered(periods []Period, count int) []Period {
	if len(periods) < count {
		return nil
	}
	starts := make([]time.Time, len(periods))
	ends := make([]time.Time, len(periods))
	for i, period := range periods {
		starts[i] = period.Start
		ends[i] = period.End
	}
	slices.SortFunc(starts, time.Time.Compare)
	slices.SortFunc(ends, time.Time.Compare)

	// Until ends[i], at most i periods have ended. So count are under way from when i+count have begun.
	var covered []Period
	for i, start := range starts[count-1:] {
		last := len(covered) - 1
		switch {
		case !start.Before(ends[i]):
		case last >= 0 && !start.After(covered[last].End):
			covered[last].End = ends[i]
		default:
			covered = append(covered, Period{Start: start, End: ends[i]})
		}
	}
	return covered
}

// Without returns what is left of periods when the holes are cut out. Both must be as Covered returns them.
func Without(periods, holes []Period) []Period {
	var left []Period
	for _, period := range periods {
		for _, hole := range endingAfter(holes, period.Start) {
			if !hole.Start.Before(period.End) {
				break
			}
			if period.Start.Before(hole.Start) {
				left = append(left, Period{Start: period.Start, End: hole.Start})
			}
			period.Start = hole.End
		}
		if period.Start.Before(period.End) {
			left = append(left, period)
		}
	}
	return left
}

// endingAfter takes periods as Covered returns them.
func endingAfter(periods []Period, t time.Time) []Period {
	return periods[sort.Search(len(periods), func(i int) bool { return periods[i].End.After(t) }):]
}
