package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
)

// withMoves returns the given bookings, and then all that moves lead to from them, forwards or backwards.
// It follows only the moves that follow accepts.
func (c *change) withMoves(
	ctx context.Context, start []*trackedRecord, follow func(known, other *booking.Record) bool,
) ([]*trackedRecord, error) {
	found := slices.Clone(start)
	seen := map[*trackedRecord]bool{}
	for _, tracked := range start {
		seen[tracked] = true
	}
	// The list grows while it is walked, so that a whole run of moves is found.
	for i := 0; i < len(found); i++ {
		known := found[i].Record
		// A booking that a guest came back to has several of each.
		neighbors := slices.Concat(known.Predecessors(), known.Successors())
		if err := c.loadBookings(ctx, neighbors); err != nil {
			return nil, err
		}
		for _, uri := range neighbors {
			other := c.byURI[uri]
			if other == nil || seen[other] {
				continue
			}
			isMove := known.EverReplaced(other.Record) || other.EverReplaced(known)
			if isMove && follow(known, other.Record) {
				found = append(found, other)
				seen[other] = true
			}
		}
	}
	return found, nil
}

// disinherit takes the erased person's metadata and payment id from the bookings
// that a move has handed on to somebody else. It returns the ids of those bookings.
func (e *erasure) disinherit(ctx context.Context, c *change, own []*trackedRecord) ([]uuid.UUID, error) {
	anyMove := func(_, _ *booking.Record) bool { return true }
	linked, err := c.withMoves(ctx, own, anyMove)
	if err != nil {
		return nil, err
	}
	if err := c.inherit(ctx); err != nil {
		return nil, err
	}
	var ids []uuid.UUID
	for _, heir := range linked[len(own):] {
		present := heir.Booking()
		e.heirs[present.ID.String()] = present
		ids = append(ids, present.ID)
	}
	return ids, nil
}

// dropInherited takes from a logged copy of an heir's booking what the booking has lost with the erasure.
func dropInherited(logged *booking.Booking, present booking.Booking) {
	maps.DeleteFunc(logged.Metadata, func(key, value string) bool { return present.Metadata[key] != value })
	if logged.Payment != nil && logged.Payment.ID != booking.Or(present.Payment).ID {
		logged.Payment.ID = ""
	}
}
