package api

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/alert"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/webhook/outbox"
)

// The examples tell one story, which a test acts out to compare them with what is really sent.
var (
	exampleNow   = time.Date(2027, 2, 20, 14, 2, 11, 0, time.UTC)
	exampleStart = time.Date(2027, 3, 1, 9, 30, 0, 0, time.UTC)
)

// eventTypes lists every type of event that Slotkeeper sends.
func eventTypes() []eventType {
	return slices.Concat(bookingEventTypes(), timedEventTypes(), otherEventTypes())
}

// describe makes the description of a type from an example's data.
func describe[Data any](name string, seq int64, origin changelog.Origin, summary string, data Data) eventType {
	encoded, err := json.Marshal(data)
	if err != nil {
		panic(fmt.Errorf("encode the example of %s: %w", name, err))
	}
	example := changelog.Event{
		ID:        uuid.NewSHA1(uuid.Nil, []byte(name)),
		Seq:       seq,
		Type:      name,
		Timestamp: exampleNow,
		Origin:    origin,
		Data:      encoded,
	}
	return eventType{summary: summary, example: example, data: reflect.TypeFor[Data](), isUnlisted: seq == 0}
}

func exampleBooking(uri string, start time.Time, status booking.Status) booking.Booking {
	return booking.Booking{
		ID:             booking.ID(uri),
		URI:            uri,
		AppointmentID:  booking.ID(uri),
		Meeting:        uri,
		Source:         "clinic",
		Provider:       "calcom",
		Status:         status,
		Title:          "Check-up",
		EventType:      "check-up",
		Service:        "Check-up",
		BookedAt:       &exampleNow,
		StartsAt:       &start,
		EndsAt:         new(start.Add(30 * time.Minute)),
		Location:       "1 High St",
		LocationKind:   booking.LocationAddress,
		Invitee:        booking.Invitee{Name: "Ann Ito", Email: "ann@example.com", Timezone: "Europe/London"},
		Guests:         []string{},
		Answers:        []booking.Answer{},
		Metadata:       map[string]string{"user_id": "42"},
		Hosts:          []booking.BookedHost{{ID: 1, Name: "Dr Lee", Email: "lee@example.com", Timezone: "Europe/London"}},
		Rooms:          []string{},
		ConflictsWith:  []string{},
		ConflictCauses: []booking.Cause{},
		Version:        1,
		UpdatedAt:      exampleNow,
	}
}

// bookingEventTypes follow a request that is paid and confirmed, and falls in time off for a while.
// Its host then asks for another time, which the guest chooses.
func bookingEventTypes() []eventType {
	const firstURI, secondURI = "calcom:bFJe", "calcom:9xQa"
	requested := exampleBooking(firstURI, exampleStart, booking.StatusPending)
	paid := nextVersion(requested, booking.StatusPending)
	paid.Payment = &booking.Payment{Amount: 5000, Currency: "usd", Paid: true, ID: "pi_3Nq8"}
	created := nextVersion(paid, booking.StatusActive)
	conflicted := nextVersion(created, booking.StatusConflict)
	conflicted.ConflictCauses = []booking.Cause{{Kind: booking.CauseTimeOff, Name: "Dr Lee"}}
	activated := nextVersion(conflicted, booking.StatusActive)
	activated.ConflictCauses = []booking.Cause{}
	canceled := nextVersion(activated, booking.StatusCanceled)
	canceled.CancelKind = new(booking.KindCanceled)
	canceled.CanceledBy = new(booking.ByHost)
	canceled.RescheduleRequested = true
	moved := exampleBooking(secondURI, exampleStart.AddDate(0, 0, 1), booking.StatusActive)
	moved.RescheduledFrom = new(firstURI)
	moved.AppointmentID = created.ID
	moved.Payment = paid.Payment

	return []eventType{
		describe(booking.EventRequested, 811, changelog.Webhook,
			"A booking is first seen, and waits to be confirmed", requested),
		describe(booking.EventUpdated, 812, changelog.Webhook,
			"A booking has changed in a way that no other type covers", paid),
		describe(booking.EventCreated, 813, changelog.Webhook,
			"A booking is confirmed, and replaces no other", created),
		describe(booking.EventConflicted, 814, changelog.Staff,
			"An active booking has come into conflict; conflict_causes says why", conflicted),
		describe(booking.EventActivated, 815, changelog.Staff,
			"A booking is no longer in conflict", activated),
		describe(booking.EventCanceled, 816, changelog.Webhook,
			"A booking is canceled; cancel_kind and reschedule_requested tell a move from a loss", canceled),
		describe(booking.EventRescheduled, 817, changelog.Webhook,
			"A confirmed booking replaces another, or has a new time", moved),
	}
}

func nextVersion(b booking.Booking, status booking.Status) booking.Booking {
	b.Status = status
	b.Version++
	return b
}

func timedEventTypes() []eventType {
	upcoming := describe(timed.Upcoming, 0, changelog.Clock,
		"A confirmed booking starts after the lead time in before. It is sent only if asked for",
		exampleBooking("calcom:t7Wn", exampleStart, booking.StatusActive))
	upcoming.example.Before = "24h"
	upcoming.example.Timestamp = exampleStart.Add(-24 * time.Hour)

	over := exampleBooking("calcom:k2Rd", exampleStart, booking.StatusActive)
	ended := describe(timed.Ended, 0, changelog.Clock, "A confirmed booking has ended. It is sent only if asked for", over)
	ended.example.Timestamp = *over.EndsAt
	return []eventType{upcoming, ended}
}

// sourceMessage is the data of an event.received.
type sourceMessage map[string]string

// Schema implements huma.SchemaProvider.
func (sourceMessage) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type:                 huma.TypeObject,
		AdditionalProperties: true,
		Description:          "The source's own message, or " + changelog.ErasedData + " if it named an erased person",
	}
}

// destinationTest is the data of a destination.test.
type destinationTest struct {
	Destination string `json:"destination" doc:"The destination's name"`
}

func otherEventTypes() []eventType {
	raised := alert.Alert{
		ID:       uuid.NewSHA1(uuid.Nil, []byte("alert")),
		Kind:     alert.DestinationFailing,
		Subject:  "billing",
		Level:    1,
		Message:  "Destination billing has failed once: it answered 500 Internal Server Error.",
		Path:     "/settings/destinations/billing",
		RaisedAt: exampleNow,
	}
	cleared := raised
	cleared.ClearedAt = new(exampleNow.Add(time.Minute))

	return []eventType{
		describe(changelog.AlertRaised, 818, changelog.Sync, "Something needs a person", raised),
		describe(changelog.AlertCleared, 819, changelog.Sync, "What an alert was about is over", cleared),
		describe(changelog.EventReceived, 820, changelog.Webhook,
			"A source has sent something that is not about a booking's state. It is sent only if asked for",
			sourceMessage{"id": "evt_7", "type": "form.submitted"}),
		describe(outbox.TestType, 0, changelog.Staff,
			"Somebody has tested the destination", destinationTest{Destination: "crm"}),
	}
}
