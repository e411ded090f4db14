package calcom

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"slotkeeper/booking"
	"slotkeeper/webhook/jsonbody"
)

// An event type with seats lets several guests book one meeting. Cal.com has
// one uid for all of them, and each seat becomes a booking of its own here.

// maxSeatBytes bounds what one body can grow to, since each seat keeps a copy of the meeting's details.
const maxSeatBytes = 16 << 20

func (p *payload) hasSeats() bool { return p.Seats > 0 }

// movesSeat reports whether the body is about seats that come from another meeting.
func (p *payload) movesSeat() bool {
	return p.hasSeats() && p.RescheduleUID != "" && p.RescheduleUID != p.UID
}

// seatFacts returns a fact for each listed seat.
func (p *payload) seatFacts(trigger string, at time.Time) ([]booking.Fact, error) {
	shared := p.meetingFact(trigger, at)
	people := p.attendeesWithoutHosts()
	if len(people) == 0 {
		return nil, errors.New("the booking has seats, but the body lists no attendee")
	}
	if len(people) > 1 && len(people)*len(fmt.Sprint(shared)) > maxSeatBytes {
		return nil, fmt.Errorf("the meeting's details, once for each of its %d seats, come to more than %d MiB",
			len(people), maxSeatBytes>>20)
	}
	booker := p.bookerIndex(people)
	// Only a body that announces one seat has that seat's own title.
	hasOwnTitle := len(people) == 1 && announcesBooking(trigger)
	titleFor := seatTitles(shared.Title, p.Organizer.Name, people)
	facts := make([]booking.Fact, len(people))
	for i, guest := range people {
		if booking.NormalEmail(guest.Email) == "" {
			return nil, errors.New("an attendee has no e-mail, which names their seat")
		}
		fact := asSeat(shared, p.UID, guest.Email)
		fact.Invitee = guest.asInvitee()
		p.addCanceler(&fact, trigger, guest)
		if !hasOwnTitle {
			fact.Title = ""
			fact.Fallback.Title = titleFor(guest)
		}
		seatUID := guest.Seat.UID
		if i == booker {
			p.addForm(&fact, trigger)
			seatUID = cmp.Or(seatUID, p.SeatUID)
		}
		fact.RescheduleURL = p.rescheduleLink(string(seatUID))
		facts[i] = fact
	}
	if p.movesSeat() && shared.State != booking.Canceled {
		p.linkMovedSeats(facts, people, booker)
	}
	return facts, nil
}

// asSeat turns a copy of what is true of a whole meeting into the fact about one guest's seat.
func asSeat(fact booking.Fact, uid, email string) booking.Fact {
	fact.URI = seatURI(uid, email)
	fact.Shape = booking.ShapeSeat
	fact.Revivable = true // a guest who cancels and books again gets the same URI
	return fact
}

// linkMovedSeats names the seats that the facts replace. A guest who moves is listed first. When the
// host moves a whole class onto another, the guests who were there come first, and nothing says where they end.
func (p *payload) linkMovedSeats(facts []booking.Fact, people []person, booker int) {
	classesMerged := p.SeatUID == "" && booker != 0 && p.Responses.value("email") != ""
	if !classesMerged {
		facts[0].From = seatURI(p.RescheduleUID, people[0].Email)
		return
	}
	for i, guest := range people {
		facts[i].PerhapsFrom = seatURI(p.RescheduleUID, guest.Email)
	}
}

// seatTitles returns a function that gives each seat a title with its own guest's name.
// Cal.com's title for the meeting names whoever booked first, who may have left since.
func seatTitles(title string, host jsonbody.Text, people []person) func(guest person) string {
	// The default title is "SERVICE between HOST and GUEST".
	middle := " between " + string(host) + " and "
	if service, _, found := strings.Cut(title, middle); found {
		return func(guest person) string { return service + middle + string(guest.Name) }
	}
	// In any other, the longest name of an attendee that appears in it is replaced.
	var nameInTitle string
	for _, attendee := range people {
		name := string(attendee.Name)
		if len(name) > len(nameInTitle) && strings.Contains(title, name) {
			nameInTitle = name
		}
	}
	return func(guest person) string {
		if nameInTitle == "" {
			return title
		}
		return strings.Replace(title, nameInTitle, string(guest.Name), 1)
	}
}
