package booking

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"

	"slotkeeper/internal/platform/input"
)

// Disclosure says how much of each booking a program gets. The empty one is DiscloseAll.
type Disclosure string

// The levels of disclosure. Each leaves out more than the one before it, since
// answers and notes are free text, which can hold contact details too.
const (
	DiscloseAll Disclosure = "full"
	// DiscloseContact leaves out answers, notes, metadata, reasons and the payment's id.
	DiscloseContact Disclosure = "contact"
	// DiscloseNames also leaves out every way to reach the guest or to join their meeting.
	DiscloseNames Disclosure = "names"
)

// ParseDisclosure reads a level as somebody typed it. None means DiscloseAll.
func ParseDisclosure(typed string) (Disclosure, error) {
	levels := []Disclosure{DiscloseAll, DiscloseContact, DiscloseNames}
	return input.OneOf(cmp.Or(input.Word(typed), string(DiscloseAll)), "a level of detail", levels)
}

// IsLimited reports whether anything is left out.
func (d Disclosure) IsLimited() bool { return d != "" && d != DiscloseAll }

// HasContact reports whether contact details stay in.
func (d Disclosure) HasContact() bool { return !d.IsLimited() || d == DiscloseContact }

// Invitee returns what is disclosed of a guest.
func (d Disclosure) Invitee(guest Invitee) Invitee {
	if d.HasContact() {
		return guest
	}
	return Invitee{Name: guest.Name, Timezone: guest.Timezone}
}

// Booking returns what is disclosed of a booking. What is left out is empty, so that its shape stays.
func (d Disclosure) Booking(b Booking) Booking {
	if !d.IsLimited() {
		return b
	}
	b.Answers = []Answer{}
	b.Metadata = map[string]string{}
	b.CancelReason = ""
	b.Payment = b.Payment.withoutID()
	if d.HasContact() {
		return b
	}
	b.Invitee = d.Invitee(b.Invitee)
	b.Guests = []string{}
	b.JoinURL = ""
	b.RescheduleURL = "" // its page shows what the guest entered
	b.Location = ""      // it may be their number or their home
	return b
}

// EventData is Booking for the data of a booking's event.
func (d Disclosure) EventData(data []byte) ([]byte, error) {
	b, err := DecodeEventData(data)
	if err != nil {
		return nil, err
	}
	return EncodeEventData(d.Booking(b))
}

// DecodeEventData reads the data of a booking's event.
func DecodeEventData(data []byte) (Booking, error) {
	var b Booking
	if err := json.Unmarshal(data, &b); err != nil {
		return Booking{}, fmt.Errorf("read the booking of an event: %w", err)
	}
	return b, nil
}

// EncodeEventData is the reverse of DecodeEventData.
func EncodeEventData(b Booking) ([]byte, error) {
	data, err := json.Marshal(&b, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("encode the event of booking %s: %w", b.ID, err)
	}
	return data, nil
}
