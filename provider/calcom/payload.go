package calcom

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slotkeeper/booking"
	"slotkeeper/webhook"
	"slotkeeper/webhook/jsonbody"
)

// payload is what any booking trigger carries.
type payload struct {
	UID        string        `json:"uid"`
	BookingUID string        `json:"bookingUid"`
	Status     string        `json:"status"`
	Title      jsonbody.Text `json:"title"`
	EventTitle jsonbody.Text `json:"eventTitle"`
	Slug       jsonbody.Text `json:"type"`
	TypeID     jsonbody.Text `json:"eventTypeId"`
	Start      jsonbody.Time `json:"startTime"`
	End        jsonbody.Time `json:"endTime"`
	Organizer  person        `json:"organizer"`
	Attendees  []person      `json:"attendees"`
	Team       *struct {
		Members []member `json:"members"`
	} `json:"team"`
	RemovedHosts []jsonbody.Text `json:"removedHostUserIds"`

	Seats                jsonbody.Number  `json:"seatsPerTimeSlot"`
	Recurrence           jsonbody.Text    `json:"recurringEvent"`
	RequiresConfirmation jsonbody.Text    `json:"requiresConfirmation"`
	RescheduleUID        string           `json:"rescheduleUid"`
	SeatUID              jsonbody.Text    `json:"attendeeSeatId"`
	SeriesSoFar          jsonbody.Text    `json:"existingRecurringEvent"`
	ICalUID              string           `json:"iCalUID"`
	ICalSequence         *jsonbody.Number `json:"iCalSequence"`
	CancellationReason   jsonbody.Text    `json:"cancellationReason"`
	RejectionReason      jsonbody.Text    `json:"rejectionReason"`
	CanceledBy           jsonbody.Text    `json:"cancelledBy"`
	RescheduledBy        jsonbody.Text    `json:"rescheduledBy"`
	RequestReschedule    jsonbody.Text    `json:"requestReschedule"`

	Location  jsonbody.Text `json:"location"`
	VideoCall struct {
		URL string `json:"url"`
	} `json:"videoCallData"`
	BookerURL string                   `json:"bookerUrl"`
	Notes     jsonbody.Text            `json:"additionalNotes"`
	Responses responses                `json:"responses"`
	Metadata  map[string]jsonbody.Text `json:"metadata"`
	Price     jsonbody.Number          `json:"price"`
	Currency  string                   `json:"currency"`
}

// wholeFact returns the fact about a booking without seats.
func (p *payload) wholeFact(trigger string, at time.Time) booking.Fact {
	fact := p.meetingFact(trigger, at)
	fact.URI = fact.Meeting
	fact.Shape = booking.ShapeWhole
	fact.Series = p.Recurrence != "" || p.SeriesSoFar != ""
	fact.Chain = chainOf(p.ICalUID)
	fact.RescheduleURL = p.rescheduleLink(p.UID)
	laterInChain := fact.Chain != "" && fact.Chain != fact.URI
	switch {
	case p.RescheduleUID != "":
		fact.From = meetingURI(p.RescheduleUID)
	case laterInChain && fact.State != booking.Canceled:
		fact.ChainRole = p.chainRole(trigger)
	}
	people := p.attendeesWithoutHosts()
	var booker person
	if len(people) > 0 {
		invitee := max(p.bookerIndex(people), 0) // the first, if the form names none of them
		booker = people[invitee]
		fact.Invitee = booker.asInvitee()
		fact.Guests = p.guests(people, invitee)
		fact.SeatURI = seatURI(p.UID, booker.Email)
	}
	p.addCanceler(&fact, trigger, booker)
	p.addForm(&fact, trigger)
	return fact
}

// chainRole reads iCalSequence, which tells how a booking began only in the body that announces it.
func (p *payload) chainRole(trigger string) booking.ChainRole {
	switch {
	case !announcesBooking(trigger) || p.ICalSequence == nil:
		return ""
	case *p.ICalSequence == 0:
		return booking.ChainNew
	}
	return booking.ChainMove
}

// rescheduleLink returns the page for a booking's uid or a seat's, if the body names the site.
func (p *payload) rescheduleLink(uid string) string {
	if p.BookerURL == "" || uid == "" {
		return ""
	}
	return p.BookerURL + reschedulePath + uid
}

// meetingFact returns what the body says of everyone in the meeting.
func (p *payload) meetingFact(trigger string, at time.Time) booking.Fact {
	joinURL := cmp.Or(p.VideoCall.URL, string(p.Metadata[videoCallURL]))
	implied := meanings[trigger]
	fact := booking.Fact{
		Meeting: meetingURI(p.UID),
		At:      at,
		State:   implied.state,
		Hint:    implied.hint,
		Start:   p.Start.At,
		End:     p.End.At,
		Details: booking.Details{
			Title:     string(cmp.Or(p.Title, p.EventTitle)),
			Service:   string(p.EventTitle),
			EventType: string(p.Slug),
			ServiceID: string(p.TypeID),
			Location:  locationOf(string(p.Location), p.Responses["location"].Value, joinURL),
		},
	}
	if fact.State == booking.Confirmed && strings.EqualFold(strings.TrimSpace(p.Status), "PENDING") {
		fact.State = booking.Pending
	}
	switch trigger {
	case triggerCanceled:
		// A request to reschedule comes as this trigger too, and counts as a cancellation until the new booking comes.
		fact.CancelKind = booking.KindCanceled
		fact.CancelReason = string(p.CancellationReason)
		return fact // without hosts, because its organizer may be whoever canceled
	case triggerRejected:
		fact.CancelKind = booking.KindRejected
		fact.CancelReason = string(p.RejectionReason)
	}
	p.addHosts(&fact)
	return fact
}

func (p *payload) addHosts(fact *booking.Fact) {
	organizer := p.Organizer.asHost()
	if organizer.Key != "" {
		fact.Hosts = []booking.Identity{organizer}
	}
	for _, teamMember := range p.members() {
		coHost := person(teamMember).asHost()
		if coHost.Key != "" {
			fact.CoHosts = append(fact.CoHosts, coHost)
		}
	}
	for _, id := range p.RemovedHosts {
		fact.Unassigned = append(fact.Unassigned, string(id))
	}
}

// addForm adds what the booker entered or paid.
func (p *payload) addForm(fact *booking.Fact, trigger string) {
	fact.Invitee = p.Responses.complete(fact.Invitee)
	fact.Answers = p.Responses.answers()
	// Without a form, the notes stand for all the answers. A body that only hints at the
	// state, or cancels, may just have left the form out, and must not replace the answers.
	if p.Responses == nil && p.Notes != "" && !fact.Hint && fact.State != booking.Canceled {
		fact.Answers = []booking.Answer{{Question: notesLabel, Answer: string(p.Notes)}}
	}
	if trigger == triggerPaid || trigger == triggerPaymentDue {
		// Here metadata describes the payment, and not the booking.
		fact.Payment = &booking.Payment{Amount: p.amount(), Currency: p.Currency}
		if trigger == triggerPaid {
			fact.Payment.Paid = true
			// The body's paymentId is a row number of Cal.com's own, which the processor does not know.
			fact.Payment.ID = string(p.Metadata["externalId"])
		}
	} else {
		fact.Metadata = metadataOf(p.Metadata)
	}
}

func (p *payload) members() []member {
	if p.Team == nil {
		return nil
	}
	return p.Team.Members
}

// attendeesWithoutHosts leaves out the co-hosts, whom Cal.com stores among the attendees.
func (p *payload) attendeesWithoutHosts() []person {
	if len(p.members()) == 0 || len(p.Attendees) < 2 {
		return p.Attendees
	}
	isHost := make(map[string]bool, len(p.members()))
	for _, teamMember := range p.members() {
		isHost[booking.NormalEmail(teamMember.Email)] = true
	}
	people := slices.DeleteFunc(slices.Clone(p.Attendees), func(attendee person) bool {
		return isHost[booking.NormalEmail(attendee.Email)]
	})
	if len(people) == 0 {
		return p.Attendees[:1] // a member of the team has booked it
	}
	return people
}

// bookerIndex returns the index of whoever filled in the form, or -1. A seat's body
// can hold another seat's form, so a form that names none of people belongs to none of them.
func (p *payload) bookerIndex(people []person) int {
	email := booking.NormalEmail(string(p.Responses["email"].Value))
	if email == "" && len(people) == 1 {
		return 0
	}
	return slices.IndexFunc(people, func(attendee person) bool { return booking.NormalEmail(attendee.Email) == email })
}

// guests returns the addresses of those whom the invitee, given by index, has brought along.
func (p *payload) guests(people []person, invitee int) []string {
	guests := []string{} // not nil, so that the fact says that there are none
	invited, formHasGuests := p.Responses["guests"]
	if formHasGuests && p.Team != nil && len(p.members()) == 0 {
		// With no members listed, only the form tells a guest from a co-host.
		return append(guests, strings.Fields(strings.ReplaceAll(string(invited.Value), ",", " "))...)
	}
	for i, attendee := range people {
		if i != invitee && attendee.asInvitee().Email != "" {
			guests = append(guests, attendee.Email)
		}
	}
	return guests
}

// noShowFacts marks each attendee both as a seat and as the invitee of a
// booking without seats, since the body does not say which of the two exists.
func (p *payload) noShowFacts(at time.Time) []booking.Fact {
	var facts []booking.Fact
	for _, attendee := range p.Attendees {
		if booking.NormalEmail(attendee.Email) == "" {
			continue
		}
		seat := booking.Fact{
			URI:     seatURI(p.UID, attendee.Email),
			Meeting: meetingURI(p.UID),
			At:      at,
			NoShow:  &booking.NoShow{Set: attendee.NoShow, At: at},
		}
		whole := booking.Fact{
			URI:     meetingURI(p.UID),
			Shape:   booking.ShapeWhole,
			SeatURI: seat.URI,
			At:      at,
			NoShow:  &booking.NoShow{Set: attendee.NoShow, At: at, Email: attendee.asInvitee().Email},
		}
		facts = append(facts, seat, whole)
	}
	return facts
}

// fetchRequests lists what may have changed along with this event, without a webhook of its own.
func (p *payload) fetchRequests(trigger string) []webhook.FetchRequest {
	// A series that has ended needs no request here. Its body need not mark it as one, so the ledger makes that.
	seriesApproved := p.Recurrence != "" && trigger == triggerCreated && p.RequiresConfirmation == "true"
	mayReachOtherSeats := p.hasSeats() &&
		(trigger == triggerCanceled || trigger == triggerRejected || trigger == triggerRescheduled)
	movedFromUnknown := trigger == triggerRequested &&
		p.chainRole(trigger) == booking.ChainMove && p.RescheduleUID == ""
	switch {
	case seriesApproved:
		return []webhook.FetchRequest{{
			Ref:    meetingURI(p.UID),
			Series: true,
			Advice: "Cal.com confirmed one meeting of a recurring series, and says nothing of the others. " +
				"Check the series in Cal.com.",
		}}
	case p.movesSeat():
		return []webhook.FetchRequest{{Ref: meetingURI(p.UID)}, {Ref: meetingURI(p.RescheduleUID)}}
	case mayReachOtherSeats || movedFromUnknown:
		return []webhook.FetchRequest{{Ref: meetingURI(p.UID)}}
	}
	return nil
}
