package protect

import (
	"context"
	"slices"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
)

const (
	// lead keeps a comparison clear of the present, which not every provider will speak of.
	lead = 10 * time.Minute
	// reach is how far ahead a taken time can serve as proof. Calendars are written and read at least that far.
	reach = 170 * day
	// comparedLength is how much time is compared where one call can ask for any.
	comparedLength = 28 * day
	// rounding is how far a provider's times may be from ours.
	rounding = time.Minute
)

// comingClosures returns the closures that close some time between lead and reach from now, by start.
func (p *Protector) comingClosures(ctx context.Context, audience ledger.Audience) ([]ledger.Closure, error) {
	now := time.Now()
	closures, err := p.ledger.Closures(ctx, audience, now.Add(lead+rounding))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(closures.List, func(c ledger.Closure) bool {
		return c.Free || c.Start.After(now.Add(reach)) || c.End.Sub(c.Start) < rounding
	}), nil
}

// stillClosed returns those of the closures that have not changed since they were read. Only they
// can be held against what the provider said meanwhile.
func (p *Protector) stillClosed(
	ctx context.Context, audience ledger.Audience, before []ledger.Closure,
) ([]ledger.Closure, error) {
	after, err := p.comingClosures(ctx, audience)
	if err != nil {
		return nil, err
	}
	type times struct{ start, end int64 }
	closed := make(map[times]bool, len(after))
	for _, c := range after {
		closed[times{c.Start.Unix(), c.End.Unix()}] = true
	}
	return slices.DeleteFunc(slices.Clone(before), func(c ledger.Closure) bool {
		return !closed[times{c.Start.Unix(), c.End.Unix()}]
	}), nil
}

// windowFrom returns a window that begins just before a time, or as soon as one can.
func windowFrom(t time.Time, length time.Duration) booking.Period {
	start := t.Add(-time.Hour)
	if earliest := time.Now().Add(lead); start.Before(earliest) {
		start = earliest
	}
	return booking.Period{Start: start, End: start.Add(length)}
}

// clip returns the parts of the closures that lie in a window, joined where they touch.
func clip(closures []ledger.Closure, window booking.Period) []booking.Period {
	var parts []booking.Period
	for _, c := range closures {
		part := booking.Period{Start: c.Start, End: c.End}
		if part.Start.Before(window.Start) {
			part.Start = window.Start
		}
		if part.End.After(window.End) {
			part.End = window.End
		}
		if part.End.Sub(part.Start) >= rounding {
			parts = append(parts, part)
		}
	}
	return booking.Covered(parts, 1)
}

// unseen returns the parts of the taken times that are not among those seen.
func unseen(taken, seen []booking.Period) []booking.Period {
	left := booking.Without(taken, booking.Covered(seen, 1))
	return slices.DeleteFunc(left, func(part booking.Period) bool { return part.Length() < rounding })
}

// askOurs returns the times in a window that a provider has from us alone.
type askOurs func(ctx context.Context, window booking.Period) ([]booking.Period, error)

// observeOurs compares the closures with a provider that can tell our times from all others.
// Any one that it sees is then proof. The closures must have been read before ask is called.
func (p *Protector) observeOurs(
	ctx context.Context, audience ledger.Audience, closures []ledger.Closure, ask askOurs,
) (observation, error) {
	window := windowFrom(time.Now(), comparedLength)
	if len(closures) > 0 {
		window = windowFrom(closures[0].Start, comparedLength)
	}
	seen, err := ask(ctx, window)
	if err != nil {
		return observation{}, err
	}
	closures, err = p.stillClosed(ctx, audience, closures)
	if err != nil {
		return observation{}, err
	}
	taken := clip(closures, window)
	if len(taken) == 0 {
		return observation{}, nil
	}
	return observation{compared: true, missing: unseen(taken, seen), witness: taken[0]}, nil
}
