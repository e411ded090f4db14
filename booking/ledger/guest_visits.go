package ledger

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/report"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
)

const (
	// MaxGuestBookings is how many of one guest's bookings are listed and counted.
	MaxGuestBookings = 1000
	// maxCandidates bounds how many bookings of similar guests are read to find them.
	maxCandidates = 5000
	// maxGuestOverlaps is how many times of being booked twice are listed.
	maxGuestOverlaps = 20
)

// GuestMatch is what a guest's bookings are known to be theirs by.
type GuestMatch string

// The ways to know a guest, from the surest.
const (
	MatchByEmail GuestMatch = "email"
	MatchByPhone GuestMatch = "phone"
	MatchByName  GuestMatch = "name"
)

// GuestVisits is all the bookings of one person.
type GuestVisits struct {
	Guest     booking.Invitee `json:"guest"`
	MatchedBy GuestMatch      `json:"matched_by" enum:"email,phone,name"`
	// Visits and NoShows are of the past. None of the counts has a booking to which they were only invited.
	Visits        int `json:"visits" doc:"Confirmed bookings that have begun, without the no-shows"`
	NoShows       int `json:"no_shows"`
	Cancellations int `json:"cancellations" doc:"A move is none"`
	Upcoming      int `json:"upcoming" doc:"Confirmed or requested, and not begun"`
	// Bookings are the latest first.
	Bookings []GuestBooking `json:"bookings" nullable:"false"`
	Overlaps []GuestOverlap `json:"overlaps" nullable:"false" doc:"Where they are booked twice at once, and it is not over"`
	// Partial says that older bookings may be missing.
	Partial bool `json:"partial" doc:"Older bookings may be missing: there are over 1,000, or an upgrade is indexing them"`
}

// GuestBooking is one of a guest's bookings.
type GuestBooking struct {
	booking.Booking
	Invited bool `json:"invited" doc:"Somebody else booked it, and named them among its guests"`
}

// GuestOverlap is two of a guest's live bookings that overlap.
type GuestOverlap struct {
	First  uuid.UUID `json:"first"`
	Second uuid.UUID `json:"second"`
}

// person is what a booking tells of who made it.
type person struct {
	email  string
	name   string
	phones []input.Phone
}

// plainName is a name without its capitals, accents and extra spaces.
func plainName(invitee booking.Invitee) string {
	return strings.Join(strings.Fields(input.Fold(invitee.Name)), " ")
}

func personOf(b *booking.Booking) person {
	p := person{email: booking.NormalEmail(b.Invitee.Email), name: plainName(b.Invitee)}
	// The location is left out, since it may be the host's number.
	given := booking.Details{Invitee: b.Invitee, Answers: b.Answers}
	for _, written := range given.Phones() {
		p.phones = append(p.phones, input.ParsePhone(written))
	}
	return p
}

func (p person) sharesPhoneWith(other person) bool {
	isShared := func(phone input.Phone) bool { return slices.ContainsFunc(other.phones, phone.Is) }
	return slices.ContainsFunc(p.phones, isShared)
}

// GuestVisits returns all the bookings of whoever made the given one.
//
// Those are the ones with their e-mail, and the ones without any that have their name and a number of theirs.
// A family often shares a number, so that alone is not enough.
func (l *Ledger) GuestVisits(ctx context.Context, id uuid.UUID) (GuestVisits, error) {
	return l.GuestVisitsWith(ctx, id, 0)
}

// GuestVisitsWith is GuestVisits as if one host's bookings were all. Zero stands for everybody.
func (l *Ledger) GuestVisitsWith(ctx context.Context, id uuid.UUID, host booking.HostID) (GuestVisits, error) {
	guest, err := l.Guest(ctx, id)
	if err != nil {
		return GuestVisits{}, err
	}
	if guest.Erased {
		return GuestVisits{}, apperr.Gone.Errorf("this guest's details were erased")
	}
	search := guestSearch{
		ledger:  l,
		host:    host,
		found:   map[uuid.UUID]GuestBooking{id: {Booking: guest.Booking}},
		records: map[uuid.UUID]*booking.Record{id: guest.record},
	}
	matchedBy, err := search.run(ctx, personOf(&guest.Booking))
	if err != nil {
		return GuestVisits{}, err
	}
	visits := GuestVisits{Guest: guest.Invitee, MatchedBy: matchedBy, Bookings: search.latestFirst()}
	visits.Partial = search.partial || len(visits.Bookings) > MaxGuestBookings
	visits.Bookings = firstN(visits.Bookings, MaxGuestBookings)
	if err := search.addRivals(ctx, visits.Bookings); err != nil {
		return GuestVisits{}, err
	}
	visits.count(l.log.Clock())
	visits.Overlaps = overlapsAmong(visits.Bookings, l.log.Clock())
	return visits, nil
}

func (v *GuestVisits) count(now time.Time) {
	for _, b := range v.Bookings {
		if b.Invited {
			continue
		}
		if plainName(b.Invitee) == plainName(v.Guest) {
			v.Guest = v.Guest.CompletedBy(b.Invitee)
		}
		outcome := report.OutcomeOf(&b.Booking)
		switch {
		case outcome == report.NoShow:
			v.NoShows++
		case outcome == report.Cancellation:
			v.Cancellations++
		case b.Status.Live() && booking.Or(b.StartsAt).After(now):
			v.Upcoming++
		case outcome == report.Visit:
			v.Visits++
		}
	}
}

// overlapsAmong takes bookings with the latest first, and returns their overlaps with the soonest first.
func overlapsAmong(bookings []GuestBooking, now time.Time) []GuestOverlap {
	var coming []GuestBooking
	for _, b := range slices.Backward(bookings) {
		if b.Status.Live() && booking.Or(b.EndsAt).After(now) {
			coming = append(coming, b)
		}
	}
	overlaps := []GuestOverlap{}
	for i, first := range coming {
		for _, second := range coming[i+1:] {
			if !second.StartsAt.Before(*first.EndsAt) || len(overlaps) == maxGuestOverlaps {
				break
			}
			// Somebody who takes seats in one class under several names is bringing others along.
			bringsAnother := first.Meeting == second.Meeting && plainName(first.Invitee) != plainName(second.Invitee)
			if !bringsAnother {
				overlaps = append(overlaps, GuestOverlap{First: first.ID, Second: second.ID})
			}
		}
	}
	return overlaps
}
