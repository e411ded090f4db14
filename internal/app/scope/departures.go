package scope

import (
	"context"
	"slices"

	"slotkeeper/booking"
)

// handedOn returns, by event number, a cancellation for each of the changes that took a
// booking from the view's host. Without one, their program would go on expecting the guest.
func (v View) handedOn(ctx context.Context, others map[int64]booking.Booking) (map[int64]booking.Booking, error) {
	var uris []string
	for _, b := range others {
		if b.Version > 1 {
			uris = append(uris, b.URI)
		}
	}
	departures, err := v.ledger.Departures(ctx, uris)
	if err != nil {
		return nil, err
	}
	gone := map[int64]booking.Booking{}
	for seq, b := range others {
		isFromHost := func(d booking.Departure) bool { return d.Version == b.Version && v.Has(d.From) }
		if slices.ContainsFunc(departures[b.URI], isFromHost) {
			gone[seq] = movedAway(b)
		}
	}
	return gone, nil
}

// movedAway says which booking has gone, and nothing of where to.
func movedAway(b booking.Booking) booking.Booking {
	shown := taken(booking.Booking{Status: booking.StatusCanceled})
	shown.ID = b.ID
	shown.AppointmentID = b.AppointmentID
	shown.Version = b.Version
	shown.UpdatedAt = b.UpdatedAt
	shown.CancelKind = new(booking.KindRescheduled)
	shown.RescheduledTo = new(Taken)
	return shown
}
