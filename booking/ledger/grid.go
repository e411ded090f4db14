package ledger

import (
	"context"
	"slices"
	"time"

	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
)

// grid is the times to try for some meetings: step apart, and starting from one moment until another.
type grid struct {
	// meetings are alike but for their hosts.
	meetings []availability.Meeting
	length   time.Duration
	step     time.Duration
	from     time.Time
	until    time.Time
}

// take removes and returns the grid's first part.
func (g *grid) take(period time.Duration) grid {
	first := *g
	if end := g.from.Add(period); end.Before(g.until) {
		first.until = end
	}
	g.from = first.until
	return first
}

// skipClosedTime moves the grid's start past the time, up to a week, in which none of its meetings' first hosts works.
func (g *grid) skipClosedTime(b *business.Business) {
	opening := g.from.Add(7 * oneDay)
	for _, m := range g.meetings {
		working := b.WorkingTime(m.Hosts[0])
		if spans := working.Hours.Spans(working.Zone, g.from, opening); len(spans) > 0 {
			opening = spans[0].Start
		}
		if !opening.After(g.from) {
			return
		}
	}
	g.from = opening
}

// throughout returns the grid's meetings, each stretched over all its times.
func (g *grid) throughout() []availability.Meeting {
	meetings := slices.Clone(g.meetings)
	for i := range meetings {
		meetings[i].Start = g.from
		meetings[i].End = g.until.Add(g.length)
	}
	return meetings
}

// freeTimesOn returns the free times of a grid, in order.
func (l *Ledger) freeTimesOn(ctx context.Context, b *business.Business, g grid) ([]availability.FreeTime, error) {
	if len(g.meetings) == 0 {
		return nil, nil
	}
	calendar, err := loadCalendar(ctx, l.db, b, l.log.Clock(), g.throughout()...)
	if err != nil {
		return nil, err
	}
	return calendar.FreeTimes(g.meetings, g.length, g.from, g.until, g.step), nil
}
