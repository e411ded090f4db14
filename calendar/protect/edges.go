package protect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/calendar/connected"
	"slotkeeper/provider"
)

// edge is a moment at which one of our entries starts or ends, and nothing else that we know of takes the host's
// time. A provider cannot tell our entries from others. But if its busy time starts or ends just then, that is ours.
type edge struct {
	at    time.Time
	entry booking.Period
}

// tellingEdges returns the edges of our entries in a host's calendars, in order.
func (a *attempt) tellingEdges(
	ctx context.Context, calendars []*connected.Calendar, closures []ledger.Closure,
) ([]edge, error) {
	closures = slices.DeleteFunc(slices.Clone(closures), a.mayHaveCopy)
	if len(closures) == 0 {
		return nil, nil
	}
	now := time.Now()
	written := map[uuid.UUID]booking.Period{}
	for _, c := range calendars {
		const mostEntries = 5000
		held, err := a.engine.Held(ctx, c.ID, now.Add(lead), mostEntries)
		if err != nil {
			return nil, err
		}
		for _, entry := range held {
			written[entry.Key] = booking.Period{Start: entry.Start, End: entry.End}
		}
	}
	known, err := a.knownTimes(ctx, now)
	if err != nil {
		return nil, err
	}
	var edges []edge
	for _, closure := range closures {
		if entry, isWritten := written[closure.Key]; isWritten {
			edges = append(edges, edgesOf(closure.Key, entry, known)...)
		}
		const enough = 20
		if len(edges) >= enough {
			break
		}
	}
	slices.SortFunc(edges, func(x, y edge) int { return x.at.Compare(y.at) })
	return edges, nil
}

// mayHaveCopy reports whether a closure's own provider may have
// written it to a calendar, perhaps to one that we do not read.
func (a *attempt) mayHaveCopy(closure ledger.Closure) bool {
	if closure.Kind != ledger.ClosedByMeeting {
		return closure.Kind == ledger.ClosedByClass
	}
	if closure.Head.Source == booking.Desk {
		return false
	}
	src := a.roster.source(closure.Head.Source)
	if src == nil {
		return true
	}
	_, writesCopies := src.Provider.(provider.CopyRecognizer)
	return writesCopies
}

// knownTime is a closure or outside busy time.
type knownTime struct {
	key uuid.UUID
	booking.Period
}

// knownTimes returns all that is known to take the host's time, also the provider's own bookings.
func (a *attempt) knownTimes(ctx context.Context, from time.Time) ([]knownTime, error) {
	closures, err := a.ledger.Closures(ctx, ledger.Audience{Resource: a.audience.Resource}, from)
	if err != nil {
		return nil, err
	}
	outside, err := a.ledger.OutsideTimes(ctx, from, from.Add(reach+week), a.audience.Resource)
	if err != nil {
		return nil, fmt.Errorf("read a host's outside busy time: %w", err)
	}
	var known []knownTime
	for _, closure := range closures.List {
		known = append(known, knownTime{key: closure.Key, Period: booking.Period{Start: closure.Start, End: closure.End}})
	}
	for _, busy := range outside {
		known = append(known, knownTime{key: busy.Key, Period: booking.Period{Start: busy.Start, End: busy.End}})
	}
	return known, nil
}

// edgesOf returns the start and the end of the entry with a key, unless another known time reaches them.
func edgesOf(key uuid.UUID, entry booking.Period, known []knownTime) []edge {
	var edges []edge
	for _, at := range []time.Time{entry.Start, entry.End} {
		reaches := func(other knownTime) bool {
			return other.key != key && other.Start.Before(at.Add(rounding)) && other.End.After(at.Add(-rounding))
		}
		if !slices.ContainsFunc(known, reaches) {
			edges = append(edges, edge{at: at, entry: entry})
		}
	}
	return edges
}

// witnessAmong returns the first entry at whose edge a seen time starts or ends too, or the zero value.
func witnessAmong(edges []edge, seen []booking.Period) booking.Period {
	for _, e := range edges {
		sharesEdge := func(span booking.Period) bool {
			atEdge := span.Start.Sub(e.at).Abs() < time.Second || span.End.Sub(e.at).Abs() < time.Second
			return atEdge && span.Overlaps(e.entry)
		}
		if slices.ContainsFunc(seen, sharesEdge) {
			return e.entry
		}
	}
	return booking.Period{}
}
