package scope

import (
	"context"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
)

// Events keeps the events in the view, and narrows their bookings. A type that it does not know stays out.
func (v View) Events(ctx context.Context, events []changelog.Event) ([]changelog.Event, error) {
	if v.IsWhole() {
		return events, nil
	}
	own, others, err := v.bookingsOf(events)
	if err != nil {
		return nil, err
	}
	if err := v.narrowStillOwn(ctx, own); err != nil {
		return nil, err
	}
	gone, err := v.handedOn(ctx, others)
	if err != nil {
		return nil, err
	}
	var shown []changelog.Event
	for _, event := range events {
		b, isInView := own[event.Seq]
		if cancellation, isGone := gone[event.Seq]; isGone {
			b = &cancellation
			isInView = true
			event.Type = booking.EventCanceled
		}
		// An alert holds no guest's details, but is about the whole business.
		isAlert := event.Type == changelog.AlertRaised || event.Type == changelog.AlertCleared
		switch {
		case isInView:
			event.Data, err = booking.EncodeEventData(*b)
			if err != nil {
				return nil, err
			}
			shown = append(shown, event)
		case isAlert && v.host == 0:
			shown = append(shown, event)
		}
	}
	return shown, nil
}

// Due is Events for timed events.
func (v View) Due(ctx context.Context, due []timed.Due) ([]timed.Due, error) {
	due = slices.DeleteFunc(due, func(one timed.Due) bool { return !v.Owns(one.Booking) })
	bookings := make([]*booking.Booking, len(due))
	for i := range due {
		bookings[i] = &due[i].Booking
	}
	return due, v.Narrow(ctx, bookings...)
}

// bookingsOf returns the events' bookings by the events' numbers: those that were in the view then, and the others.
func (v View) bookingsOf(
	events []changelog.Event,
) (own map[int64]*booking.Booking, others map[int64]booking.Booking, err error) {
	own = map[int64]*booking.Booking{}
	others = map[int64]booking.Booking{}
	for _, event := range events {
		if !slices.Contains(booking.EventTypes, event.Type) {
			continue
		}
		b, err := booking.DecodeEventData(event.Data)
		if err != nil {
			return nil, nil, err
		}
		if v.Owns(b) {
			own[event.Seq] = &b
		} else {
			others[event.Seq] = b
		}
	}
	return own, others, nil
}

// narrowStillOwn narrows the bookings of events, and deletes those that are a colleague's now.
// An event names the host of its time, who may since have been split, or have handed the booking on.
func (v View) narrowStillOwn(ctx context.Context, bookings map[int64]*booking.Booking) error {
	var uris []string
	for _, b := range bookings {
		uris = append(uris, b.URI)
	}
	foreign, err := v.foreignAmong(ctx, uris)
	if err != nil {
		return err
	}
	var own []*booking.Booking
	for seq, b := range bookings {
		if foreign[b.URI] {
			delete(bookings, seq)
		} else {
			own = append(own, b)
		}
	}
	return v.Narrow(ctx, own...)
}
