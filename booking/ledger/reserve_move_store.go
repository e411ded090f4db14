package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/pg"
)

// PendingMove is a move that a provider has been asked for, and that the ledger does not show yet.
type PendingMove struct {
	Booking    uuid.UUID
	Resources  []booking.Resource
	Start, End time.Time
	// Meeting is the URI of the booking's present meeting.
	Meeting string `db:"-"`
}

const selectReservedMoves = `SELECT booking_id, resources, starts_at, ends_at FROM move_reservations`

// PendingMoves lists the moves whose outcome is not known. There are only ever a few.
func (l *Ledger) PendingMoves(ctx context.Context) ([]PendingMove, error) {
	return unseenMoves(ctx, l.db)
}

func unseenMoves(ctx context.Context, q pg.Batcher) ([]PendingMove, error) {
	moves, err := pg.Select[PendingMove](ctx, q, selectReservedMoves)
	if err != nil {
		return nil, fmt.Errorf("read the reserved moves: %w", err)
	}
	return keepUnseen(ctx, q, moves)
}

// keepUnseen returns those of the reserved moves that the ledger does not show yet.
func keepUnseen(ctx context.Context, q pg.Batcher, moves []PendingMove) ([]PendingMove, error) {
	var unseen []PendingMove
	for _, move := range moves {
		records, err := queryRecords(ctx, q, `SELECT uri, record FROM bookings WHERE id = $1`, move.Booking)
		if err != nil {
			return nil, fmt.Errorf("read the booking %s, which is being moved: %w", move.Booking, err)
		}
		if len(records) == 0 {
			continue
		}
		seen, err := move.showsIn(ctx, q, records[0])
		if err != nil {
			return nil, err
		}
		if !seen {
			move.Meeting = records[0].Meeting()
			unseen = append(unseen, move)
		}
	}
	return unseen, nil
}

// showsIn reports whether the booking has its new time and host, or has been replaced by one that the ledger has.
func (move PendingMove) showsIn(ctx context.Context, q pg.Batcher, record *booking.Record) (bool, error) {
	if successor := record.Successor(); successor != "" {
		found, err := queryRecords(ctx, q, `SELECT uri, record FROM bookings WHERE id = $1 AND status <> ''`,
			booking.ID(successor))
		if err != nil {
			return false, fmt.Errorf("look for the booking that replaces %s: %w", move.Booking, err)
		}
		return len(found) > 0, nil
	}
	state := &record.MeetingState
	hasHost := len(move.Resources) == 0 || slices.Contains(state.HostIDs(), move.Resources[0].Host())
	return hasHost && state.Start.Equal(move.Start), nil
}

// reservedSlots returns the time that pending moves take, as if their bookings were there already.
func reservedSlots(b *business.Business, moves []PendingMove) []booking.Slot {
	var slots []booking.Slot
	for _, move := range moves {
		for _, resource := range move.Resources {
			if !resource.IsRoom() {
				resource = b.HostID(resource.Host()).Resource() // the host may have been merged since
			}
			slots = append(slots, booking.Slot{
				Resource: resource,
				Start:    move.Start,
				End:      move.End,
				Status:   booking.SlotAllowed,
				Meeting:  move.Meeting,
			})
		}
	}
	return slots
}

// AwaitMove keeps a reservation whose call has ended without showing its outcome, until the provider has had time.
func (l *Ledger) AwaitMove(ctx context.Context, id uuid.UUID) error {
	_, err := l.db.Exec(ctx, `UPDATE move_reservations SET check_at = now() + $2 WHERE booking_id = $1`, id, moveSettles)
	if err != nil {
		return fmt.Errorf("keep the reservation of booking %s: %w", id, err)
	}
	return nil
}

// EndMove drops a booking's reservation. If checkedAt is given, that is when a fetch began
// which showed no move, and a reservation for which that was too early stays.
func (l *Ledger) EndMove(ctx context.Context, id uuid.UUID, checkedAt *time.Time) error {
	return l.log.Write(ctx, func(tx *changelog.Tx) error {
		dropped, err := tx.Exec(ctx,
			`DELETE FROM move_reservations WHERE booking_id = $1 AND check_at <= coalesce($2, check_at)`, id, checkedAt)
		if err != nil {
			return fmt.Errorf("drop the reservation of booking %s: %w", id, err)
		}
		if dropped.RowsAffected() > 0 {
			tx.Touch()
		}
		return nil
	})
}

// MoveCheckAt returns from when a fetch that shows no move proves that there was none, or zero if none is reserved.
func (l *Ledger) MoveCheckAt(ctx context.Context, id uuid.UUID) (time.Time, error) {
	times, err := pg.Column[time.Time](ctx, l.db, `SELECT check_at FROM move_reservations WHERE booking_id = $1`, id)
	if err != nil {
		return time.Time{}, fmt.Errorf("read the reservation of booking %s: %w", id, err)
	}
	if len(times) == 0 {
		return time.Time{}, nil
	}
	return times[0], nil
}
