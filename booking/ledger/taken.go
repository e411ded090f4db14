package ledger

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// TakenError refuses a time that is not free. It is in the chain of a Conflict.
type TakenError struct {
	Obstacles   []availability.Obstacle
	Suggestions []availability.FreeTime
	// Stamp sums up the obstacles. With it, force overrides only these.
	Stamp string

	meeting availability.Meeting
}

func newTakenError(
	ctx context.Context, q pg.Batcher, b *business.Business, m availability.Meeting, obstacles []availability.Obstacle,
) (*TakenError, error) {
	described, err := describe(ctx, q, b, obstacles)
	if err != nil {
		return nil, err
	}
	return &TakenError{Obstacles: described, Stamp: stampOf(obstacles), meeting: m}, nil
}

func (e *TakenError) Error() string {
	texts := make([]string, len(e.Obstacles))
	for i, o := range e.Obstacles {
		texts[i] = o.Text
	}
	return "that time is not free: " + strings.Join(texts, "; ")
}

func stampOf(obstacles []availability.Obstacle) string {
	hash := fnv.New64a()
	for _, o := range obstacles {
		fmt.Fprintln(hash, o.Kind, o.Resource, o.Meeting, o.StartsAt.Unix(), o.EndsAt.Unix())
	}
	fmt.Fprint(hash, availability.Excuses(obstacles, endOfTime))
	return strconv.FormatUint(hash.Sum64(), 36)
}

// withSuggestions adds other times to a TakenError, once the lock is free again. Any other error stays as it is.
func (l *Ledger) withSuggestions(ctx context.Context, err error) error {
	taken, isTaken := errors.AsType[*TakenError](err)
	if !isTaken {
		return err
	}
	taken.Suggestions, err = l.suggest(ctx, taken.meeting)
	if err != nil {
		return err
	}
	return apperr.Conflict.Errorf("%w", taken)
}

// suggestionPeriods are how far after a refused time other times are looked for, one after another.
var suggestionPeriods = []time.Duration{2 * oneDay, 14 * oneDay, 120 * oneDay}

// suggest returns the free times for a meeting that are nearest to the one that it asked for.
func (l *Ledger) suggest(ctx context.Context, m availability.Meeting) ([]availability.FreeTime, error) {
	b, err := l.Business(ctx)
	if err != nil || len(m.Hosts) == 0 {
		return []availability.FreeTime{}, err
	}
	g := grid{meetings: []availability.Meeting{m}, length: m.End.Sub(m.Start), step: DefaultStep, from: l.log.Clock()}
	if dayBefore := m.Start.Add(-oneDay); dayBefore.After(g.from) {
		g.from = dayBefore
	}
	g.until = endOfTime
	var free, closest []availability.FreeTime
	for _, period := range suggestionPeriods {
		found, err := l.freeTimesOn(ctx, b, g.take(period))
		if err != nil {
			return nil, err
		}
		free = append(free, found...)
		closest = availability.Closest(free, m.Start)
		if len(closest) == availability.MaxSuggestions && areApart(closest) {
			break
		}
	}
	return closest, nil
}

// areApart reports whether none of the times, which are in order, overlaps the next.
func areApart(times []availability.FreeTime) bool {
	for i := 1; i < len(times); i++ {
		if times[i].StartsAt.Before(times[i-1].EndsAt) {
			return false
		}
	}
	return true
}
