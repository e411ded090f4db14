package calcom

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/input"
	"slotkeeper/provider"
	"slotkeeper/webhook/jsonbody"
)

// deletedUserID is the id that the API gives a host whose user has been deleted.
const deletedUserID = "unknown"

// apiBooking is a booking as the API shows it, which is not as webhooks do.
type apiBooking struct {
	apiForm
	UID       string        `json:"uid"`
	Status    string        `json:"status"`
	Title     jsonbody.Text `json:"title"`
	Start     jsonbody.Time `json:"start"`
	End       jsonbody.Time `json:"end"`
	CreatedAt jsonbody.Time `json:"createdAt"`
	Hosts     []person      `json:"hosts"`
	Attendees []attendee    `json:"attendees"`
	Guests    []string      `json:"guests"`
	Location  jsonbody.Text `json:"location"`
	EventType struct {
		ID   jsonbody.Text `json:"id"`
		Slug jsonbody.Text `json:"slug"`
	} `json:"eventType"`
	CancellationReason jsonbody.Text `json:"cancellationReason"`
	CanceledBy         jsonbody.Text `json:"cancelledByEmail"`
	RescheduledBy      jsonbody.Text `json:"rescheduledByEmail"`
	FromUID            string        `json:"rescheduledFromUid"`
	ToUID              string        `json:"rescheduledToUid"`
	SeriesUID          string        `json:"recurringBookingUid"`
	ICalUID            string        `json:"icsUid"`
}

// attendee is a person in an apiBooking. One with a seat has a form of their own.
type attendee struct {
	person
	apiForm
	Absent  bool   `json:"absent"`
	SeatUID string `json:"seatUid"`
}

// apiForm is what was entered for a booking or, where there are seats, for one seat.
type apiForm struct {
	Values   map[string]formValue     `json:"bookingFieldsResponses"`
	Metadata map[string]jsonbody.Text `json:"metadata"`
}

// formValue is a field as the API gives it, without a label.
type formValue struct {
	// Text is the whole value.
	Text jsonbody.Text
	// Choice is the option that was picked, in a field with more parts than that, such as the location.
	Choice jsonbody.Text
}

func (v *formValue) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	raw, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	var parts response
	if err := jsonbody.Decode(raw, &parts); err != nil {
		return err
	}
	v.Choice = parts.Value
	return jsonbody.Decode(raw, &v.Text)
}

// responses returns the form as a webhook would give it.
func (f apiForm) responses() responses {
	fields := make(responses, len(f.Values))
	for name, value := range f.Values {
		fields[name] = response{Value: value.Text}
	}
	return fields
}

// enteredEmail is the address on the form, or empty.
func (f apiForm) enteredEmail() string { return booking.NormalEmail(string(f.Values["email"].Text)) }

// reply says what the booking was at the time readAt.
func (b *apiBooking) reply(readAt time.Time) provider.Reply {
	shared := b.meetingFact(readAt)
	reply := provider.Reply{Ref: shared.Meeting, At: readAt}
	if b.hasSeats() {
		reply.Facts = b.seatFacts(shared)
		reply.Roster = shared.Meeting
	} else {
		reply.Facts = []booking.Fact{b.wholeFact(shared)}
	}
	return reply
}

func (b *apiBooking) hasSeats() bool {
	return b.hadSeats() || slices.ContainsFunc(b.Attendees, func(guest attendee) bool { return guest.SeatUID != "" })
}

// hadSeats reports whether the booking had seats, and its event type has lost them or is gone.
// It then has no form that can be read, and its further attendees have names, which mere guests do not.
func (b *apiBooking) hadSeats() bool {
	if b.enteredEmail() != unreadableValue || len(b.Attendees) < 2 {
		return false
	}
	return b.Attendees[len(b.Attendees)-1].Name != ""
}

// seatFacts returns a fact for each seat, given what is true of them all.
func (b *apiBooking) seatFacts(shared booking.Fact) []booking.Fact {
	var hostName jsonbody.Text
	if len(b.Hosts) > 0 {
		hostName = b.Hosts[0].Name
	}
	people := make([]person, len(b.Attendees))
	for i, guest := range b.Attendees {
		people[i] = guest.person
	}
	titleFor := seatTitles(shared.Title, hostName, people)
	var facts []booking.Fact
	for i, guest := range b.Attendees {
		if guest.Email == "" {
			continue
		}
		if guest.SeatUID == "" && !b.hadSeats() {
			// The first booked before the event type was given seats. Any other without a seat is a guest or a co-host.
			if i == 0 {
				facts = append(facts, b.wholeFact(shared))
			}
			continue
		}
		fact := asSeat(shared, b.UID, guest.Email)
		fact.Title = ""
		fact.Fallback.Title = titleFor(guest.person)
		if choice := guest.Values["location"].Choice; choice != "" {
			fact.Location = locationOf(string(b.Location), choice, "")
		}
		guest.addTo(&fact, guest.apiForm)
		b.addCanceler(&fact, guest.person)
		facts = append(facts, fact)
	}
	return facts
}

// wholeFact completes what is true of the meeting to the fact about a booking without seats.
func (b *apiBooking) wholeFact(fact booking.Fact) booking.Fact {
	fact.URI = fact.Meeting
	fact.Shape = booking.ShapeWhole
	if len(b.Attendees) == 0 {
		b.addCanceler(&fact, person{})
		return withoutAttendees(fact)
	}
	booker := b.Attendees[b.bookerIndex()]
	booker.addTo(&fact, b.apiForm)
	fact.SeatURI = seatURI(b.UID, booker.Email)
	fact.Guests = b.Guests
	b.addCanceler(&fact, booker.person)
	fact.Series = b.SeriesUID != ""
	fact.Chain = chainOf(b.ICalUID)
	switch {
	case b.FromUID != "":
		fact.From = meetingURI(b.FromUID)
	case fact.Chain != "" && fact.Chain != fact.URI:
		fact.ChainRole = booking.ChainNew
	}
	if b.ToUID != "" && fact.State == booking.Canceled {
		fact.To = meetingURI(b.ToUID)
		fact.CancelKind = booking.KindRescheduled
		fact.Fallback.CancelReason = "" // the API's reason is why the booking before this one was moved
	}
	return fact
}

// withoutAttendees adjusts the fact about a meeting whose seats were all given up, or whose attendees
// the key may not see. A live one takes its hosts' time all the same. A canceled one makes no new booking.
func withoutAttendees(fact booking.Fact) booking.Fact {
	if fact.State == booking.Canceled {
		fact.Implied = true
	} else {
		fact.Fallback.Title = fact.Title
	}
	fact.Title = ""
	return fact
}

// meetingFact returns what is true of everyone in the booking.
func (b *apiBooking) meetingFact(readAt time.Time) booking.Fact {
	fact := booking.Fact{
		Meeting: meetingURI(b.UID),
		At:      readAt,
		MadeAt:  b.CreatedAt.At,
		Start:   b.Start.At,
		End:     b.End.At,
		Details: booking.Details{
			Title:     string(b.Title),
			EventType: string(b.EventType.Slug),
			ServiceID: string(b.EventType.ID),
			Location:  locationOf(string(b.Location), b.Values["location"].Choice, ""),
		},
	}
	switch input.Word(b.Status) {
	case "accepted":
		fact.State = booking.Confirmed
	case "pending", "awaiting_host":
		fact.State = booking.Pending
	case "canceled":
		fact.State = booking.Canceled
		fact.CancelKind = booking.KindCanceled
		// The API rewords the reason, and overwrites it when the rest of a series is canceled.
		fact.Fallback.CancelReason = string(b.CancellationReason)
	case "rejected":
		fact.State = booking.Canceled
		fact.CancelKind = booking.KindRejected
	}
	// Self-hosted Cal.com names only the organizer, which leaves known co-hosts in place.
	for i, host := range b.Hosts {
		switch {
		case host.ID == deletedUserID:
			// Each meeting gets a host of its own, or those of all deleted users would conflict.
			key := "unknown:" + booking.ID(fact.Meeting).String()
			fact.Hosts = append(fact.Hosts, booking.Identity{Key: key, Name: "Deleted user"})
		case i == 0:
			fact.Hosts = append(fact.Hosts, host.asHost())
		default:
			fact.CoHosts = append(fact.CoHosts, host.asHost())
		}
	}
	return fact
}

// bookerIndex returns the index of the attendee who filled in the form, or 0 if it names none of them.
func (b *apiBooking) bookerIndex() int {
	email := b.enteredEmail()
	for i, guest := range b.Attendees {
		if booking.NormalEmail(guest.Email) == email {
			return i
		}
	}
	return 0
}

// addTo makes the attendee a fact's invitee, with the form that they filled in.
func (a attendee) addTo(fact *booking.Fact, entered apiForm) {
	fields := entered.responses()
	fact.Invitee = fields.complete(a.asInvitee())
	fact.NoShow = &booking.NoShow{Set: a.Absent, At: fact.At}
	fact.Answers = fields.answers()
	fact.Metadata = metadataOf(entered.Metadata)
}
