package booking

import (
	"cmp"
	"reflect"
	"slices"
	"time"
)

// Booking returns the record as users see it, without ConflictsWith and ConflictCauses.
func (r *Record) Booking() Booking {
	s := r.folded()
	_, cancelKind := r.effectiveState()
	b := Booking{
		ID:              ID(r.URI),
		URI:             r.URI,
		AppointmentID:   r.AppointmentID(),
		Meeting:         s.meeting,
		Source:          r.Source(),
		Provider:        s.provider,
		Status:          r.Status,
		CancelKind:      nilIfZero(cancelKind),
		CancelReason:    s.cancelReason,
		StartsAt:        nilIfZero(r.MeetingState.Start),
		EndsAt:          nilIfZero(r.MeetingState.End),
		Hosts:           make([]BookedHost, 0, len(r.MeetingState.Hosts)),
		NoShow:          s.noShow,
		RescheduledFrom: nilIfZero(r.Predecessor()),
		RescheduledTo:   nilIfZero(r.Successor()),
		BookedAt:        nilIfZero(r.BookedAt()),
		Rooms:           []string{},
		ConflictsWith:   []string{},
		ConflictCauses:  []Cause{},
		Version:         r.Version,
		UpdatedAt:       r.UpdatedAt,
	}
	b.CanceledBy = nilIfZero(s.canceler(cancelKind))
	b.RescheduleRequested = s.rescheduleRequested
	b.setDetails(r.details())
	for _, host := range r.MeetingState.Hosts {
		// Two of a provider's users can be one person.
		listed := slices.ContainsFunc(b.Hosts, func(other BookedHost) bool { return other.ID == host.ID })
		if !listed {
			b.Hosts = append(b.Hosts, host.asBookedHost())
		}
	}
	for _, room := range r.MeetingState.Rooms {
		b.Rooms = append(b.Rooms, room.Name)
	}
	return b
}

// BookedAt is when the booking was made: when its provider says, or else when it was first seen live.
func (r *Record) BookedAt() time.Time {
	for i := range r.Facts {
		f := &r.Facts[i]
		if !f.Implied && (f.State.live() || !f.MadeAt.IsZero()) {
			return cmp.Or(f.MadeAt, f.At)
		}
	}
	return time.Time{}
}

func (b *Booking) setDetails(d Details) {
	b.Title = d.Title
	b.Service = d.ServiceName()
	b.EventType = d.EventType
	b.RescheduleURL = d.RescheduleURL
	b.Location = d.Location.Text
	b.LocationKind = d.Location.Kind
	b.JoinURL = d.Location.JoinURL
	b.Invitee = d.Invitee
	b.Guests = d.Guests
	b.Answers = d.Answers
	b.Metadata = d.Metadata
	b.Payment = d.Payment
	// Users get an empty list or object, and never null.
	if b.Guests == nil {
		b.Guests = []string{}
	}
	if b.Answers == nil {
		b.Answers = []Answer{}
	}
	if b.Metadata == nil {
		b.Metadata = map[string]string{}
	}
}

// noBooking stands for the earlier look of a booking that users have not seen before. It is never written to.
var noBooking Booking

// Publish returns the booking as users see it now, and compares that with before, which is nil if they
// have not seen it yet. If it changed, the record gets a new version, and the event's type is not empty.
func (r *Record) Publish(before *Booking) (Booking, EventType) {
	r.UpdatedAt = later(r.UpdatedAt, r.NewestFact())
	if r.Status == "" {
		return Booking{}, ""
	}
	// A second source that tells of the same booking does not take it over.
	if before != nil && r.Owner == "" && r.Source() != before.Source {
		r.Owner = before.Source
	}
	after := r.Booking()
	if before == nil {
		before = &noBooking
	} else if reflect.DeepEqual(before.forComparison(), after.forComparison()) {
		return after, ""
	}
	r.Version++
	after.Version = r.Version
	if before != &noBooking && before.AppointmentID != after.AppointmentID {
		after.PreviousAppointmentID = new(before.AppointmentID)
	}
	r.noteDepartures(before, &after)
	return after, eventFor(before, &after)
}

// forComparison leaves out what may differ without the booking having changed: the time
// of its update and of its making, which a sync can make more exact, its hosts' ids,
// which a merge changes, and the names that staff give hosts.
func (b Booking) forComparison() Booking {
	b.UpdatedAt = time.Time{}
	b.BookedAt = nil
	b.Hosts = slices.Clone(b.Hosts)
	for i, host := range b.Hosts {
		b.Hosts[i] = BookedHost{Name: host.Name, Email: host.Email, Timezone: host.Timezone}
		if host.providersName != nil {
			b.Hosts[i].Name = *host.providersName
		}
	}
	return b
}
