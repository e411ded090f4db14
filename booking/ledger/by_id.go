package ledger

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/pg"
)

// Guest is a booking without ConflictsWith, and whether its guest was erased.
type Guest struct {
	booking.Booking
	Erased bool
	record *booking.Record
}

// Guest returns one booking, with a single query.
func (l *Ledger) Guest(ctx context.Context, id uuid.UUID) (Guest, error) {
	guests, err := GuestsByID(ctx, l.db, []uuid.UUID{id})
	if err != nil {
		return Guest{}, err
	}
	guest, found := guests[id]
	if !found {
		return Guest{}, errNoBooking
	}
	return guest, nil
}

// GuestsByID returns those of the bookings that exist, as q sees them. q may be the write transaction.
func GuestsByID(ctx context.Context, q pg.Batcher, ids []uuid.UUID) (map[uuid.UUID]Guest, error) {
	records, err := recordsByID(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	guests := make(map[uuid.UUID]Guest, len(records))
	for _, record := range records {
		guests[booking.ID(record.URI)] = Guest{Booking: record.Booking(), Erased: record.Erased, record: record}
	}
	return guests, nil
}

func recordsByID(ctx context.Context, q pg.Batcher, ids []uuid.UUID) ([]*booking.Record, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	records, err := pg.QueryWithHints(ctx, q, pg.ByIndex, scanRecord,
		`SELECT uri, record FROM bookings WHERE id = ANY($1) AND status <> ''`, ids)
	if err != nil {
		return nil, fmt.Errorf("read bookings by id: %w", err)
	}
	return records, nil
}
