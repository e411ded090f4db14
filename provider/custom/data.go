package custom

import (
	"cmp"
	"errors"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/input"
	"slotkeeper/webhook"
	"slotkeeper/webhook/jsonbody"
)

// bookingData is a booking as the API shows it, less what the ledger works out for itself.
type bookingData struct {
	URI          jsonbody.Text   `json:"uri"`
	Meeting      jsonbody.Text   `json:"meeting"`
	Status       string          `json:"status"`
	CancelKind   string          `json:"cancel_kind"`
	CancelReason jsonbody.Text   `json:"cancel_reason"`
	CanceledBy   jsonbody.Text   `json:"canceled_by"`
	From         jsonbody.Text   `json:"rescheduled_from"`
	To           jsonbody.Text   `json:"rescheduled_to"`
	Start        jsonbody.Time   `json:"starts_at"`
	End          jsonbody.Time   `json:"ends_at"`
	UpdatedAt    jsonbody.Time   `json:"updated_at"`
	Version      jsonbody.Number `json:"version"`
	NoShow       *bool           `json:"no_show"`
	Hosts        []person        `json:"hosts"`

	RescheduleRequested *bool `json:"reschedule_requested"`

	Title         jsonbody.Text `json:"title"`
	Service       jsonbody.Text `json:"service"`
	EventType     jsonbody.Text `json:"event_type"`
	Location      jsonbody.Text `json:"location"`
	LocationKind  string        `json:"location_kind"`
	JoinURL       string        `json:"join_url"`
	RescheduleURL string        `json:"reschedule_url"`
	Invitee       person        `json:"invitee"`
	Guests        []string      `json:"guests"`
	Answers       []struct {
		Question jsonbody.Text `json:"question"`
		Answer   jsonbody.Text `json:"answer"`
	} `json:"answers"`
	Metadata map[string]jsonbody.Text `json:"metadata"`
	Payment  *struct {
		Amount   jsonbody.Number `json:"amount"`
		Currency string          `json:"currency"`
		Paid     bool            `json:"paid"`
		ID       jsonbody.Text   `json:"id"`
	} `json:"payment"`
}

type person struct {
	ID       jsonbody.Text `json:"id"`
	Name     jsonbody.Text `json:"name"`
	Email    string        `json:"email"`
	Phone    jsonbody.Text `json:"phone"`
	Timezone string        `json:"timezone"`
}

// states maps a status to a state. A conflict that the sender has found counts as
// confirmed: this ledger may know other bookings, and works out conflicts by itself.
var states = map[string]booking.State{
	"pending":   booking.Pending,
	"active":    booking.Confirmed,
	"conflict":  booking.Confirmed,
	"confirmed": booking.Confirmed,
	"canceled":  booking.Canceled,
}

// uriOf makes a sender's id unique among all sources. An empty id gives an empty URI.
func uriOf(source string, id jsonbody.Text) string {
	cleaned := booking.CleanText(string(id))
	if cleaned == "" {
		return ""
	}
	return source + ":" + cleaned
}

func (d *bookingData) fact(source string) booking.Fact {
	fact := booking.Fact{
		URI:       uriOf(source, d.URI),
		Meeting:   uriOf(source, cmp.Or(d.Meeting, d.URI)),
		From:      uriOf(source, d.From),
		To:        uriOf(source, d.To),
		At:        d.UpdatedAt.At,
		Version:   d.Version.Int(),
		State:     states[input.Word(d.Status)],
		Revivable: true,
		Start:     d.Start.At,
		End:       d.End.At,
		Details:   d.details(),
	}
	fact.Restated = fact.From != "" // each body holds the whole booking, so later ones name the move again
	if fact.State == booking.Canceled {
		fact.CancelKind = d.cancelKind()
		fact.CancelReason = string(d.CancelReason)
		fact.CanceledBy = booking.PartyNamed(string(d.CanceledBy))
		fact.RescheduleRequested = d.RescheduleRequested
	}
	for _, host := range d.Hosts {
		fact.Hosts = append(fact.Hosts, booking.Identity{
			// A host may have only an id, as an Acuity calendar does in another Slotkeeper's events.
			Key:      cmp.Or(booking.NormalEmail(host.Email), string(host.ID)),
			Name:     string(host.Name),
			Email:    host.Email,
			Timezone: host.Timezone,
		})
	}
	if d.NoShow != nil {
		fact.NoShow = &booking.NoShow{Set: *d.NoShow, At: fact.At}
	}
	return fact
}

// check says what is wrong with d, given the fact that was made of it.
func (d *bookingData) check(fact *booking.Fact) error {
	switch {
	case slices.ContainsFunc([]string{fact.URI, fact.Meeting, fact.From, fact.To}, webhook.IsWebAddress):
		return errors.New(
			"the source's name and an id together read as a web address, which only a provider's own bookings may")
	case fact.URI == "":
		return errors.New("the body has no data.uri, which names the booking")
	case fact.State == "":
		return errors.New("data.status must be pending, active, conflict or canceled")
	case fact.At.IsZero():
		return errors.New("the body has no data.updated_at, which puts a booking's events in order")
	case fact.Version < 0:
		return errors.New("data.version must not be negative")
	case d.Payment != nil && d.Payment.Amount != jsonbody.Number(fact.Payment.Amount):
		return errors.New("data.payment.amount must be a whole number of the currency's smallest unit, such as cents")
	}
	return nil
}

func (d *bookingData) cancelKind() booking.CancelKind {
	kind := booking.CancelKind(input.Word(d.CancelKind))
	if kind == booking.KindRescheduled || kind == booking.KindRejected {
		return kind
	}
	return booking.KindCanceled
}

// details keeps an empty list or map apart from a missing one: the first erases what is known, the second does not.
func (d *bookingData) details() booking.Details {
	details := booking.Details{
		Title:         string(d.Title),
		Service:       string(d.Service),
		EventType:     string(d.EventType),
		Location:      d.location(),
		RescheduleURL: d.RescheduleURL,
		Guests:        d.Guests,
		Metadata:      jsonbody.Strings(d.Metadata),
		Invitee: booking.Invitee{
			Name:     string(d.Invitee.Name),
			Email:    d.Invitee.Email,
			Phone:    string(d.Invitee.Phone),
			Timezone: d.Invitee.Timezone,
		},
	}
	if d.Metadata != nil && details.Metadata == nil {
		details.Metadata = map[string]string{}
	}
	if d.Answers != nil {
		details.Answers = make([]booking.Answer, len(d.Answers))
		for i, answer := range d.Answers {
			details.Answers[i] = booking.Answer{Question: string(answer.Question), Answer: string(answer.Answer)}
		}
	}
	if d.Payment != nil {
		details.Payment = &booking.Payment{
			Amount:   d.Payment.Amount.Int(),
			Currency: d.Payment.Currency,
			Paid:     d.Payment.Paid,
			ID:       string(d.Payment.ID),
		}
	}
	return details
}

// location takes the sender's word for the kind of location, and otherwise guesses it from the text.
func (d *bookingData) location() booking.Location {
	kind := booking.LocationKind(input.Word(d.LocationKind))
	switch kind {
	case booking.LocationAddress, booking.LocationPhone, booking.LocationOnline, booking.LocationOther:
		return booking.Location{Kind: kind, Text: string(d.Location), JoinURL: d.JoinURL}
	}
	location := webhook.ClassifyLocation(string(d.Location))
	if d.JoinURL != "" {
		location.Kind = cmp.Or(location.Kind, booking.LocationOnline)
		location.JoinURL = d.JoinURL
	}
	return location
}
