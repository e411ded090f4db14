package scope

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
)

// Taken stands in for the URI of a colleague's booking.
const Taken = "taken"

// IsTaken reports whether a booking only stands in for a colleague's.
func IsTaken(b booking.Booking) bool { return b.URI == Taken }

// taken is all that a host learns of a colleague's booking. It is built
// up from nothing, so that a field which bookings gain later stays out.
func taken(b booking.Booking) booking.Booking {
	return booking.Booking{
		URI:            Taken,
		AppointmentID:  booking.ID(Taken),
		Status:         b.Status,
		StartsAt:       b.StartsAt,
		EndsAt:         b.EndsAt,
		Invitee:        booking.Invitee{Name: "Taken"},
		Guests:         []string{},
		Answers:        []booking.Answer{},
		Metadata:       map[string]string{},
		Hosts:          []booking.BookedHost{},
		Rooms:          []string{},
		ConflictsWith:  []string{},
		ConflictCauses: []booking.Cause{},
	}
}

// Narrow changes bookings, in place, to what the view shows of them.
func (v View) Narrow(ctx context.Context, bookings ...*booking.Booking) error {
	if v.IsWhole() {
		return nil
	}
	var named []string
	for _, b := range bookings {
		if !v.Owns(*b) {
			*b = taken(*b)
			continue
		}
		*b = v.detail.Booking(*b)
		named = append(named, b.ConflictsWith...)
		for _, uri := range []*string{b.RescheduledFrom, b.RescheduledTo} {
			if uri != nil {
				named = append(named, *uri)
			}
		}
	}
	foreign, err := v.foreignAmong(ctx, named)
	if err != nil || len(foreign) == 0 {
		return err
	}
	for _, b := range bookings {
		hideURIs(b, foreign)
	}
	return nil
}

// hideURIs keeps a booking from naming a colleague's, whose URI can be enough to cancel it.
func hideURIs(b *booking.Booking, foreign map[string]bool) {
	b.ConflictsWith = slices.Clone(b.ConflictsWith)
	for i, uri := range b.ConflictsWith {
		if foreign[uri] {
			b.ConflictsWith[i] = Taken
		}
	}
	if foreign[booking.Or(b.RescheduledFrom)] {
		b.RescheduledFrom = new(Taken)
	}
	if foreign[booking.Or(b.RescheduledTo)] {
		b.RescheduledTo = new(Taken)
	}
}

// foreignAmong returns the URIs of those of the bookings that are a colleague's now.
func (v View) foreignAmong(ctx context.Context, uris []string) (map[string]bool, error) {
	if v.host == 0 {
		return nil, nil
	}
	found, err := v.ledger.ByURI(ctx, slices.Compact(slices.Sorted(slices.Values(uris)))...)
	if err != nil {
		return nil, err
	}
	foreign := map[string]bool{}
	for _, b := range found {
		if !v.Owns(b) {
			foreign[b.URI] = true
		}
	}
	return foreign, nil
}

// Booking is Narrow for one booking.
func (v View) Booking(ctx context.Context, b booking.Booking) (booking.Booking, error) {
	if err := v.Narrow(ctx, &b); err != nil {
		return booking.Booking{}, err
	}
	return b, nil
}

func pointersTo(bookings []booking.Booking) []*booking.Booking {
	pointers := make([]*booking.Booking, len(bookings))
	for i := range bookings {
		pointers[i] = &bookings[i]
	}
	return pointers
}

// Own keeps the items whose bookings are in the view, and narrows those.
func Own[T any](ctx context.Context, v View, items []T, bookingOf func(*T) *booking.Booking) ([]T, error) {
	if v.IsWhole() {
		return items, nil
	}
	items = keep(items, func(item T) bool { return v.Owns(*bookingOf(&item)) })
	bookings := make([]*booking.Booking, len(items))
	for i := range items {
		bookings[i] = bookingOf(&items[i])
	}
	if err := v.Narrow(ctx, bookings...); err != nil {
		return nil, err
	}
	return items, nil
}

// OwnBookings is Own for plain bookings.
func (v View) OwnBookings(ctx context.Context, bookings []booking.Booking) ([]booking.Booking, error) {
	return Own(ctx, v, bookings, func(b *booking.Booking) *booking.Booking { return b })
}

// Bookings lists the bookings in the view that match filter.
func (v View) Bookings(ctx context.Context, filter ledger.Filter) (ledger.Page, error) {
	err := v.checkFilter(filter)
	if err != nil {
		return ledger.Page{}, err
	}
	filter.Host, err = v.HostRef(filter.Host)
	if err != nil {
		return ledger.Page{}, err
	}
	var page ledger.Page
	if filter.Query == "" || !v.detail.IsLimited() {
		page, err = v.ledger.Bookings(ctx, filter)
	} else {
		// A hit on what is left out would tell whose address or number was typed.
		matches := ledger.Matches(filter.Query)
		page, err = v.ledger.BookingsWhere(ctx, filter, func(b booking.Booking) bool { return matches(v.detail.Booking(b)) })
	}
	if err != nil {
		return ledger.Page{}, err
	}
	page.Bookings, err = v.OwnBookings(ctx, page.Bookings)
	return page, err
}

// Find returns a booking in full, for the operation's own use. A colleague's is not found.
func (v View) Find(ctx context.Context, id uuid.UUID) (ledger.Detail, error) {
	detail, err := v.ledger.Booking(ctx, id)
	if err != nil {
		return ledger.Detail{}, err
	}
	if !v.Owns(detail.Booking) {
		return ledger.Detail{}, ledger.ErrNoBooking
	}
	return detail, nil
}

// FindBooking is Find for the booking alone, without ConflictsWith.
func (v View) FindBooking(ctx context.Context, id uuid.UUID) (booking.Booking, error) {
	guest, err := v.ledger.Guest(ctx, id)
	if err != nil {
		return booking.Booking{}, err
	}
	if !v.Owns(guest.Booking) {
		return booking.Booking{}, ledger.ErrNoBooking
	}
	return guest.Booking, nil
}

// Check refuses a colleague's booking as one that does not exist.
func (v View) Check(ctx context.Context, id uuid.UUID) error {
	if v.host == 0 {
		return nil
	}
	_, err := v.FindBooking(ctx, id)
	return err
}

// Detail returns what the view shows of a booking that Find has given.
func (v View) Detail(ctx context.Context, detail ledger.Detail) (ledger.Detail, error) {
	if v.IsWhole() {
		return detail, nil
	}
	detail.Chain = keep(detail.Chain, v.Owns)
	if len(detail.Chain) == 1 {
		detail.Chain = nil
	}
	bookings := slices.Concat(pointersTo(detail.Chain), pointersTo(detail.Rivals), pointersTo(detail.Others))
	if err := v.Narrow(ctx, append(bookings, &detail.Booking)...); err != nil {
		return ledger.Detail{}, err
	}
	detail.InTheWay = v.Obstacles(detail.InTheWay)
	for i := range detail.History {
		detail.History[i].Delivery = uuid.Nil // deliveries are closed to them
	}
	return detail, nil
}

// GuestVisits returns the bookings in the view of whoever made the given one.
func (v View) GuestVisits(ctx context.Context, id uuid.UUID) (ledger.GuestVisits, error) {
	if err := v.Check(ctx, id); err != nil {
		return ledger.GuestVisits{}, err
	}
	visits, err := v.ledger.GuestVisitsWith(ctx, id, v.host)
	if err != nil {
		return ledger.GuestVisits{}, err
	}
	visits.Guest = v.detail.Invitee(visits.Guest)
	if !v.detail.HasContact() {
		visits = withoutInvitations(visits)
	}
	bookingOf := func(b *ledger.GuestBooking) *booking.Booking { return &b.Booking }
	visits.Bookings, err = Own(ctx, v, visits.Bookings, bookingOf)
	return visits, err
}

// withoutInvitations drops the bookings that only name somebody among their guests, as they tell who those are.
func withoutInvitations(visits ledger.GuestVisits) ledger.GuestVisits {
	visits.Bookings = keep(visits.Bookings, func(b ledger.GuestBooking) bool { return !b.Invited })
	isShown := map[uuid.UUID]bool{}
	for _, b := range visits.Bookings {
		isShown[b.ID] = true
	}
	areBothShown := func(o ledger.GuestOverlap) bool { return isShown[o.First] && isShown[o.Second] }
	visits.Overlaps = keep(visits.Overlaps, areBothShown)
	return visits
}
