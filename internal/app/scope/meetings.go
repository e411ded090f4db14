package scope

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
)

// OwnsMeeting reports whether a meeting is in the view.
func (v View) OwnsMeeting(m booking.Meeting) bool {
	return v.host == 0 || slices.ContainsFunc(m.Bookings, v.Owns)
}

// Meetings changes a colleague's meetings to time that is taken, and narrows the bookings of the others.
func (v View) Meetings(ctx context.Context, meetings []booking.Meeting) ([]booking.Meeting, error) {
	if v.IsWhole() {
		return meetings, nil
	}
	var bookings []*booking.Booking
	for i, m := range meetings {
		if v.OwnsMeeting(m) {
			bookings = append(bookings, pointersTo(m.Bookings)...)
		} else {
			meetings[i] = takenMeeting(m)
		}
	}
	if err := v.Narrow(ctx, bookings...); err != nil {
		return nil, err
	}
	return meetings, nil
}

// takenMeeting has one booking, so that the size of a class does not show.
func takenMeeting(m booking.Meeting) booking.Meeting {
	return booking.Meeting{
		ID:       booking.ID(Taken + " " + m.URI), // it tells such meetings apart, and leads nowhere
		URI:      Taken,
		Start:    m.Start,
		End:      m.End,
		Status:   m.Status,
		Rooms:    m.Rooms,
		Claim:    m.Claim,
		Bookings: []booking.Booking{taken(booking.Booking{Status: m.Status, StartsAt: &m.Start, EndsAt: &m.End})},
	}
}

// Conflicts keeps those with a meeting in the view, whose other sides are then only taken.
func (v View) Conflicts(ctx context.Context, conflicts []ledger.Conflict) ([]ledger.Conflict, error) {
	if v.IsWhole() {
		return conflicts, nil
	}
	conflicts = keep(conflicts, func(c ledger.Conflict) bool { return slices.ContainsFunc(c.Meetings, v.OwnsMeeting) })
	_, err := pg.Map(ctx, conflicts, func(conflict ledger.Conflict) ([]booking.Meeting, error) {
		return v.Meetings(ctx, conflict.Meetings) // in place
	})
	if err != nil {
		return nil, err
	}
	for _, conflict := range conflicts {
		isShown := map[uuid.UUID]bool{}
		for _, meeting := range conflict.Meetings {
			for _, b := range meeting.Bookings {
				isShown[b.ID] = true
			}
		}
		maps.DeleteFunc(conflict.Stamps, func(id uuid.UUID, _ string) bool { return !isShown[id] })
	}
	return conflicts, nil
}

// Notices keeps the bookings in the view, and the notices that have any.
func (v View) Notices(ctx context.Context, notices []ledger.Notice) ([]ledger.Notice, error) {
	if v.IsWhole() {
		return notices, nil
	}
	var own []*booking.Booking
	for i := range notices {
		notices[i].Bookings = keep(notices[i].Bookings, v.Owns)
		own = append(own, pointersTo(notices[i].Bookings)...)
	}
	if err := v.Narrow(ctx, own...); err != nil {
		return nil, err
	}
	return keep(notices, func(n ledger.Notice) bool { return len(n.Bookings) > 0 }), nil
}

// CheckNotice refuses to let a host accept an overlap that concerns a colleague's guest.
func (v View) CheckNotice(ctx context.Context, id uuid.UUID) error {
	if v.host == 0 {
		return nil
	}
	notices, err := v.ledger.Notices(ctx, v.ReadLimit(0))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(notices, func(n ledger.Notice) bool { return n.ID == id })
	switch {
	case i < 0 || !slices.ContainsFunc(notices[i].Bookings, v.Owns):
		return ledger.ErrNoNotice
	case len(keep(notices[i].Bookings, v.Owns)) < len(notices[i].Bookings):
		return ledger.ErrForStaff
	}
	return nil
}

// maxRead bounds a short list that is read for everybody, and then cut down to a host's.
const maxRead = 10_000

// ReadLimit is how many items of everybody's to read, of which limit are wanted that are in the view.
func (v View) ReadLimit(limit int) int {
	if v.host == 0 {
		return limit
	}
	return maxRead
}
