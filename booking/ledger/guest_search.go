package ledger

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/input"
)

// maxGuestPhones bounds the numbers by which one guest's bookings are looked for.
const maxGuestPhones = 10

// guestSearch collects the bookings of one person.
type guestSearch struct {
	ledger *Ledger
	// host, unless it is zero, is the only one whose bookings are searched.
	host  booking.HostID
	found map[uuid.UUID]GuestBooking
	// records holds all that have been read, by id.
	records map[uuid.UUID]*booking.Record
	// partial says that not all the bookings that may be theirs were read.
	partial bool
}

func (s *guestSearch) run(ctx context.Context, who person) (GuestMatch, error) {
	switch {
	case who.email != "":
		return MatchByEmail, s.addByEmail(ctx, who.email)
	case len(who.phones) == 0:
		return MatchByName, s.addByName(ctx, who.name)
	}
	// If they have booked under this name and number with one address, that address is theirs.
	emails := map[string]bool{}
	err := s.eachWithPhoneOf(ctx, []person{who}, func(b booking.Booking, other person) {
		if other.email == "" {
			s.found[b.ID] = GuestBooking{Booking: b}
		} else {
			emails[other.email] = true
		}
	})
	if err != nil || len(emails) != 1 {
		return MatchByPhone, err
	}
	return MatchByEmail, s.addByEmail(ctx, slices.Collect(maps.Keys(emails))[0])
}

// addByEmail also adds the bookings without an address that have a name and a number which one with it has.
func (s *guestSearch) addByEmail(ctx context.Context, email string) error {
	isTheirs := func(guest string) bool { return booking.NormalEmail(guest) == email }
	var known []person
	err := s.each(ctx, wholeWords(email), func(b booking.Booking, other person) {
		switch {
		case other.email == email:
			s.found[b.ID] = GuestBooking{Booking: b}
			known = append(known, other)
		case slices.ContainsFunc(b.Guests, isTheirs):
			s.found[b.ID] = GuestBooking{Booking: b, Invited: true}
		}
	})
	if err != nil {
		return err
	}
	return s.eachWithPhoneOf(ctx, known, func(b booking.Booking, other person) {
		if other.email == "" {
			s.found[b.ID] = GuestBooking{Booking: b}
		}
	})
}

// addByName adds the bookings that have a name and no way to reach the guest.
func (s *guestSearch) addByName(ctx context.Context, name string) error {
	return s.each(ctx, wholeWords(name), func(b booking.Booking, other person) {
		if other.name == name && other.email == "" && len(other.phones) == 0 {
			s.found[b.ID] = GuestBooking{Booking: b}
		}
	})
}

// eachWithPhoneOf visits the bookings that have the name and a number of one of the people.
func (s *guestSearch) eachWithPhoneOf(ctx context.Context, people []person, visit func(booking.Booking, person)) error {
	// However a number is written, it ends in the same digits.
	const sameEnd = input.MinPhoneDigits - 1
	var ends []term
	for _, p := range people {
		for _, phone := range p.phones {
			end := startOfWord(phoneEndWord(phone.National[max(len(phone.National)-sameEnd, 0):]))
			if len(phone.National) >= sameEnd && !slices.Contains(ends, end) {
				ends = append(ends, end)
			}
		}
	}
	if len(ends) == 0 {
		return nil
	}
	return s.each(ctx, []term{anyOf(firstN(ends, maxGuestPhones))}, func(b booking.Booking, other person) {
		if slices.ContainsFunc(people, func(p person) bool { return p.name == other.name && p.sharesPhoneWith(other) }) {
			visit(b, other)
		}
	})
}

func wholeWords(text string) []term {
	var terms []term
	for _, word := range splitWords(input.Fold(text)) {
		terms = append(terms, wholeWord(word))
	}
	return terms
}

// each visits the bookings that match all the terms, the latest first. With no terms it visits none.
func (s *guestSearch) each(ctx context.Context, terms []term, visit func(booking.Booking, person)) error {
	if len(terms) == 0 {
		return nil
	}
	filter := Filter{person: terms, Host: hostFilter(s.host), Descending: true, Limit: maxCandidates}
	lacksWords, err := s.ledger.checkIndexed(ctx, filter)
	if err != nil {
		return err
	}
	records, next, err := s.ledger.recordPage(ctx, filter)
	if err != nil {
		return err
	}
	for _, record := range records {
		b := record.Booking()
		s.records[b.ID] = record
		visit(b, personOf(&b))
	}
	s.partial = s.partial || lacksWords || next != ""
	return nil
}

// addRivals fills in the ConflictsWith of bookings that were found.
func (s *guestSearch) addRivals(ctx context.Context, found []GuestBooking) error {
	records := make([]*booking.Record, len(found))
	for i, b := range found {
		records[i] = s.records[b.ID]
	}
	bookings, err := bookingsWithRivals(ctx, s.ledger.db, records)
	for i, b := range bookings {
		found[i].Booking = b
	}
	return err
}

func (s *guestSearch) latestFirst() []GuestBooking {
	return slices.SortedFunc(maps.Values(s.found), func(a, b GuestBooking) int {
		return cmp.Or(booking.Or(b.StartsAt).Compare(booking.Or(a.StartsAt)), bytes.Compare(b.ID[:], a.ID[:]))
	})
}
