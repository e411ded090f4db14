package ledger

import (
	"context"
	"slices"

	"slotkeeper/booking"
)

// maxChain bounds how many reschedules a Detail follows in each direction.
const maxChain = 20

// RescheduleChain returns the run of reschedules that a booking is part of, oldest first, or nil if there is none.
func (l *Ledger) RescheduleChain(ctx context.Context, start booking.Booking) ([]booking.Booking, error) {
	if start.RescheduledFrom == nil && start.RescheduledTo == nil {
		return nil, nil
	}
	records, err := appointmentRecords(ctx, l.db, start.AppointmentID)
	if err != nil {
		return nil, err
	}
	ofAppointment := make(map[string]*booking.Record, len(records))
	for _, record := range records {
		ofAppointment[record.URI] = record
	}
	predecessor := func(b booking.Booking) *string { return b.RescheduledFrom }
	successor := func(b booking.Booking) *string { return b.RescheduledTo }

	chain, err := l.extendChain(ctx, []booking.Booking{start}, predecessor, ofAppointment)
	if err != nil {
		return nil, err
	}
	slices.Reverse(chain)
	chain, err = l.extendChain(ctx, chain, successor, ofAppointment)
	if err != nil {
		return nil, err
	}
	if len(chain) == 1 {
		return nil, nil
	}
	return chain, nil
}

// extendChain follows a link from the chain's last booking, up to maxChain times, and appends
// each booking that it reaches. It stops at one that is unknown or is in the chain already.
func (l *Ledger) extendChain(
	ctx context.Context, chain []booking.Booking, link func(booking.Booking) *string, loaded map[string]*booking.Record,
) ([]booking.Booking, error) {
	for range maxChain {
		uri := link(chain[len(chain)-1])
		if uri == nil || slices.ContainsFunc(chain, func(b booking.Booking) bool { return b.URI == *uri }) {
			break
		}
		if record := loaded[*uri]; record != nil {
			chain = append(chain, record.Booking())
			continue
		}
		// A link can leave the appointment, as it does until an upgrade has given old bookings theirs.
		found, err := l.ByURI(ctx, *uri)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			break
		}
		chain = append(chain, found[0])
	}
	return chain, nil
}
