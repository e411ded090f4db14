package calcom

import (
	"slices"
	"strings"

	"slotkeeper/booking"
	"slotkeeper/webhook/jsonbody"
)

// rescheduleRequestPrefix begins the reason of a host's request to reschedule.
const rescheduleRequestPrefix = "Please reschedule."

// sides are the people on each side of a booking. Cal.com names who canceled or moved it only by their address.
type sides struct {
	hosts []person
	// invitee is who booked, and guests are the addresses of those whom they brought along.
	invitee person
	guests  []string
}

// partyOf returns the side that has an address. One that is on neither may be
// an admin's or a second address of the guest's, and so gives the empty party.
func (s sides) partyOf(email jsonbody.Text) booking.Party {
	wanted := booking.NormalEmail(string(email))
	isWanted := func(address string) bool { return booking.NormalEmail(address) == wanted }
	switch {
	case wanted == "":
		return ""
	case slices.ContainsFunc(s.hosts, func(host person) bool { return isWanted(host.Email) }):
		return booking.ByHost
	case isWanted(s.invitee.Email) || slices.ContainsFunc(s.guests, isWanted):
		return booking.ByInvitee
	}
	return ""
}

// addCanceler adds who canceled the invitee's booking, or who moved the one before it.
func (p *payload) addCanceler(fact *booking.Fact, trigger string, invitee person) {
	if p.CanceledBy == "" && p.RescheduledBy == "" && trigger != triggerCanceled {
		return
	}
	people := sides{hosts: []person{p.Organizer}, invitee: invitee, guests: fact.Guests}
	for _, teamMember := range p.members() {
		people.hosts = append(people.hosts, person(teamMember))
	}
	switch {
	case trigger != triggerCanceled:
		fact.MovedBy = people.partyOf(p.RescheduledBy)
	case p.asksToReschedule():
		fact.CanceledBy = booking.ByHost
		fact.RescheduleRequested = new(true)
	default:
		fact.CanceledBy = people.partyOf(p.CanceledBy)
	}
}

// asksToReschedule reports whether a cancellation is the host's request to choose another time. Before 2026
// that had no flag. It had no status either, which tells it from a cancellation whose reason begins alike.
func (p *payload) asksToReschedule() bool {
	if p.RequestReschedule != "" {
		return p.RequestReschedule == "true"
	}
	return p.Status == "" && strings.HasPrefix(string(p.CancellationReason), rescheduleRequestPrefix)
}

// addCanceler adds who canceled or moved the invitee's booking, if it has ended so.
func (b *apiBooking) addCanceler(fact *booking.Fact, invitee person) {
	people := sides{hosts: b.Hosts, invitee: invitee, guests: fact.Guests}
	switch {
	case fact.State != booking.Canceled:
	case b.CanceledBy != "":
		fact.CanceledBy = people.partyOf(b.CanceledBy)
	case b.ToUID != "":
		// On a booking that has not been moved, the field names who moved the one before it.
		fact.CanceledBy = people.partyOf(b.RescheduledBy)
	}
}
