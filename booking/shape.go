package booking

import "slices"

// Shape says whether a provider described a booking as a whole meeting or as a seat in one.
// One provider chooses by the event type's present settings, so the same booking can come
// in one shape today and, under another URI, in the other shape tomorrow.
type Shape int

// The zero Shape is that of a provider whose bookings keep their URI.
const (
	// ShapeWhole is one booking for the whole meeting, with the meeting's URI.
	ShapeWhole Shape = iota + 1
	// ShapeSeat is one of a meeting's seats.
	ShapeSeat
)

// Reshape readdresses a fact to the booking that the ledger already has in the
// other shape, so that no guest gets a second one. It reports false if the fact
// is about no booking at all. find returns one of the meeting's records, or
// nil. seats are the meeting's stored bookings.
func Reshape(f Fact, find func(uri string) *Record, seats []*Record, erasures Erasures) (Fact, bool) {
	if f.Shape == 0 || find(f.URI).exists() {
		return f, true
	}
	if f.Shape == ShapeSeat {
		return seatAsWhole(f, find(f.Meeting), erasures)
	}
	if len(seats) == 0 && !find(f.SeatURI).exists() {
		return f, true
	}
	if f.State == Canceled {
		return f.asCancellation(), true // it reaches the seats through MeetingCancellations
	}
	if find(f.SeatURI).exists() {
		return f.readdressed(f.SeatURI), true
	}
	if f.SeatURI == "" {
		// The fact names no guest, so it needs no booking of its own if a seat in that state takes the time already.
		for _, seat := range seats {
			if seat.folded().state == f.State {
				f.State = ""
				return f.readdressed(seat.URI), true
			}
		}
	}
	return f, true
}

// Double handles a guest whom the ledger has twice, as a seat and as a booking of the whole meeting,
// which version 0.1.0 could store. Given the seat's cancellation, it returns one for the other booking.
func Double(f Fact, find func(uri string) *Record, erasures Erasures) (Fact, bool) {
	if f.Shape != ShapeSeat || f.State != Canceled || !find(f.URI).exists() {
		return Fact{}, false
	}
	forWhole, _ := seatAsWhole(f, find(f.Meeting), erasures)
	return forWhole, forWhole.URI == f.Meeting
}

// seatAsWhole readdresses a fact about a seat to the booking of the whole meeting, if that is the same guest's.
func seatAsWhole(f Fact, whole *Record, erasures Erasures) (Fact, bool) {
	if !whole.exists() {
		return f, true
	}
	known := whole.folded()
	email := NormalEmail(f.Invitee.Email)
	bothErased := whole.Erased && erasures.Mentioned([]byte(email))
	sameEmail := email != "" && email == NormalEmail(known.Invitee.Email)
	samePhone := email == "" && f.Invitee.Phone != "" && f.Invitee.Phone == known.Invitee.Phone
	if bothErased || sameEmail || samePhone {
		return f.readdressed(whole.URI), true
	}
	hasThatEmail := func(guest string) bool { return NormalEmail(guest) == email }
	if f.State == Canceled && slices.ContainsFunc(known.Guests, hasThatEmail) {
		return Fact{}, false // somebody whom the invitee brought along has no seat to cancel
	}
	return f, true
}

// exists reports whether r, which may be nil, is a booking that some fact has described.
func (r *Record) exists() bool { return r != nil && r.Described() }

// readdressed returns the fact for another URI, with only what is true in either shape.
// The answers and the title are left out, since they may be another guest's.
func (f Fact) readdressed(uri string) Fact {
	f.URI = uri
	f.Revivable = true
	f.Chain = ""
	f.ChainRole = ""
	f.Details = Details{Location: f.Location}
	f.Fallback.Title = ""
	return f
}

// asCancellation returns an implied cancellation with the fact's time, reason and canceler, and none of its details.
func (f Fact) asCancellation() Fact {
	return Fact{
		URI:          f.URI,
		At:           f.At,
		State:        Canceled,
		CancelKind:   f.CancelKind,
		CancelReason: f.CancelReason,
		Fallback:     Fallback{CancelReason: f.Fallback.CancelReason},
		To:           f.To,
		Implied:      true,
		Source:       f.Source,
		Provider:     f.Provider,
		Delivery:     f.Delivery,
		Fetched:      f.Fetched,

		CanceledBy:          f.CanceledBy,
		RescheduleRequested: f.RescheduleRequested,
	}
}

// MeetingCancellations returns the facts that cancel each seat of the meeting,
// if the record has the meeting's own URI and was canceled for good.
func (r *Record) MeetingCancellations() []Fact {
	if !r.folded().endsMeeting {
		return nil
	}
	var facts []Fact
	for _, f := range r.Facts {
		if f.cancelsForGood() {
			f = f.asCancellation()
			f.IfLive = true
			facts = append(facts, f)
		}
	}
	return facts
}
