package ledger

import (
	"cmp"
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

// ownBookings returns the person's bookings in the change, and those of theirs that moves lead to.
func (e *erasure) ownBookings(ctx context.Context, c *change) ([]*trackedRecord, error) {
	start := slices.DeleteFunc(slices.Clone(c.records), func(t *trackedRecord) bool {
		return !t.Erased && !e.isOwn(t.Record)
	})
	// Somebody else may have had the booking between two moves, so this goes past other people.
	anyMove := func(_, _ *booking.Record) bool { return true }
	linked, err := c.withMoves(ctx, start, anyMove)
	if err != nil {
		return nil, err
	}
	certain := slices.DeleteFunc(linked, func(t *trackedRecord) bool {
		return !t.Erased && !e.isOwn(t.Record) && !e.hasAddress(t.Record)
	})
	// A move that gives no address is taken to be the same person's.
	return c.withMoves(ctx, certain, func(known, other *booking.Record) bool {
		guest := other.Invitee()
		return guest.Email == "" || (known.Erased && c.setup.erasures.MayBeErasedFrom(known, guest))
	})
}

// heir is somebody else's booking that may have inherited from an erased one.
type heir struct {
	record *booking.Record
	// erased is the booking that the moves began at.
	erased *booking.Record
}

// disinherit takes the erased person's metadata and payment id from the bookings
// that a move has handed on to somebody else. It returns the ids of those bookings.
func (e *erasure) disinherit(ctx context.Context, c *change, own []*trackedRecord) ([]uuid.UUID, error) {
	beganAt := map[*booking.Record]*booking.Record{}
	forwards := func(known, other *booking.Record) bool {
		if !other.EverReplaced(known) {
			return false
		}
		beganAt[other] = cmp.Or(beganAt[known], known)
		return true
	}
	linked, err := c.withMoves(ctx, own, forwards)
	if err != nil {
		return nil, err
	}
	if err := c.inherit(ctx); err != nil {
		return nil, err
	}
	var ids []uuid.UUID
	for _, tracked := range linked[len(own):] {
		id := booking.ID(tracked.URI)
		e.heirs[id.String()] = heir{record: tracked.Record, erased: beganAt[tracked.Record]}
		ids = append(ids, id)
	}
	return ids, nil
}

// dropInherited takes from a logged copy of the heir what it has neither from its own facts nor still inherits.
func (h heir) dropInherited(logged *booking.Booking) {
	kept := []*booking.Details{&h.record.Inherited.Details}
	for i := range h.record.Facts {
		kept = append(kept, &h.record.Facts[i].Details)
	}
	maps.DeleteFunc(logged.Metadata, func(key, value string) bool {
		return !slices.ContainsFunc(kept, func(d *booking.Details) bool { return d.Metadata[key] == value })
	})
	hasPayment := func(d *booking.Details) bool { return booking.Or(d.Payment).ID == logged.Payment.ID }
	if logged.Payment != nil && !slices.ContainsFunc(kept, hasPayment) {
		logged.Payment.ID = ""
	}
}
