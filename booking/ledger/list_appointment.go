package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/pg"
)

// appointmentRecords returns the bookings of one appointment, in no order. Only later moves have the
// column appointment_id. The others are the first booking, its successors and the members of its chain.
func appointmentRecords(ctx context.Context, q pg.Batcher, id uuid.UUID) ([]*booking.Record, error) {
	records, err := pg.QueryWithHints(ctx, q, pg.ByIndex, scanRecord, `
		SELECT uri, record FROM bookings WHERE id = $1
		UNION ALL
		SELECT uri, record FROM bookings WHERE chain_id = $1 AND appointment_id IS NULL
		UNION ALL
		SELECT uri, record FROM bookings WHERE appointment_id = $1 AND id <> $1`, id)
	if err != nil {
		return nil, fmt.Errorf("read the bookings of appointment %s: %w", id, err)
	}
	first := slices.IndexFunc(records, func(r *booking.Record) bool { return booking.ID(r.URI) == id })
	if first >= 0 && len(records[first].Successors()) > 0 {
		successors, err := pg.QueryWithHints(ctx, q, pg.ByIndex, scanRecord, `
			SELECT uri, record FROM bookings
			WHERE id = ANY($2) AND appointment_id IS NULL AND chain_id IS DISTINCT FROM $1`,
			id, idsOf(records[first].Successors()))
		if err != nil {
			return nil, fmt.Errorf("read the first move of appointment %s: %w", id, err)
		}
		records = append(records, successors...)
	}
	isOther := func(r *booking.Record) bool { return r.Status == "" || r.AppointmentID() != id }
	return slices.DeleteFunc(records, isOther), nil
}

// filterByAppointment keeps the bookings of the filter's appointment, if it has one.
func (l *Ledger) filterByAppointment(ctx context.Context, q *bookingQuery, f Filter) error {
	if f.Appointment == nil {
		return nil
	}
	records, err := appointmentRecords(ctx, l.db, *f.Appointment)
	if err != nil {
		return err
	}
	ids := make([]uuid.UUID, len(records))
	for i, record := range records {
		ids[i] = booking.ID(record.URI)
	}
	const condition = "b.id = ANY(@appointment_bookings)"
	q.args["appointment_bookings"] = ids
	q.where(condition)
	q.lookup = condition
	q.hints = pg.ByIndex
	return nil
}
