package calendly

import (
	"cmp"
	"errors"
	"strings"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/input"
	"slotkeeper/webhook"
	"slotkeeper/webhook/jsonbody"
)

// invitee is a webhook's payload, and an item of the API's list of invitees.
type invitee struct {
	URI           string        `json:"uri"`
	Event         string        `json:"event"`
	Status        string        `json:"status"`
	Email         string        `json:"email"`
	Name          jsonbody.Text `json:"name"`
	FirstName     jsonbody.Text `json:"first_name"`
	LastName      jsonbody.Text `json:"last_name"`
	Phone         jsonbody.Text `json:"text_reminder_number"`
	Timezone      string        `json:"timezone"`
	CreatedAt     jsonbody.Time `json:"created_at"`
	UpdatedAt     jsonbody.Time `json:"updated_at"`
	RescheduleURL string        `json:"reschedule_url"`
	Rescheduled   bool          `json:"rescheduled"`
	OldInvitee    string        `json:"old_invitee"`
	NewInvitee    string        `json:"new_invitee"`
	Cancellation  cancellation  `json:"cancellation"`
	NoShow        *struct {
		URI       string        `json:"uri"`
		CreatedAt jsonbody.Time `json:"created_at"`
	} `json:"no_show"`
	Answers []struct {
		Question jsonbody.Text `json:"question"`
		Answer   jsonbody.Text `json:"answer"`
	} `json:"questions_and_answers"`
	Tracking tracking `json:"tracking"`
	Payment  *struct {
		ExternalID jsonbody.Text   `json:"external_id"`
		Amount     jsonbody.Number `json:"amount"`
		Currency   string          `json:"currency"`
		Successful bool            `json:"successful"`
	} `json:"payment"`
	// ScheduledEvent is absent from API replies and from old webhooks.
	ScheduledEvent *scheduledEvent `json:"scheduled_event"`
}

type cancellation struct {
	Reason       jsonbody.Text `json:"reason"`
	CancelerType jsonbody.Text `json:"canceler_type"`
}

func (c cancellation) party() booking.Party { return booking.PartyNamed(string(c.CancelerType)) }

type tracking struct {
	Campaign   jsonbody.Text `json:"utm_campaign"`
	Source     jsonbody.Text `json:"utm_source"`
	Medium     jsonbody.Text `json:"utm_medium"`
	Content    jsonbody.Text `json:"utm_content"`
	Term       jsonbody.Text `json:"utm_term"`
	Salesforce jsonbody.Text `json:"salesforce_uuid"`
}

type scheduledEvent struct {
	URI          string        `json:"uri"`
	Name         jsonbody.Text `json:"name"`
	Status       string        `json:"status"`
	Start        jsonbody.Time `json:"start_time"`
	End          jsonbody.Time `json:"end_time"`
	UpdatedAt    jsonbody.Time `json:"updated_at"`
	EventType    string        `json:"event_type"`
	Cancellation cancellation  `json:"cancellation"`
	Location     location      `json:"location"`
	Memberships  []struct {
		User  string        `json:"user"`
		Email string        `json:"user_email"`
		Name  jsonbody.Text `json:"user_name"`
	} `json:"event_memberships"`
	Guests []struct {
		Email string `json:"email"`
	} `json:"event_guests"`
}

// fact says what is known of an invitee of event, which may be nil. It leaves
// the no-show mark to the caller, who knows what time to give it.
func (in *invitee) fact(event *scheduledEvent) booking.Fact {
	fact := booking.Fact{
		URI:     in.URI,
		Meeting: in.Event,
		At:      in.UpdatedAt.At,
		MadeAt:  in.CreatedAt.At,
		State:   booking.Confirmed,
		From:    in.OldInvitee,
		To:      in.NewInvitee,
		Details: in.details(),
	}
	if event != nil {
		event.addTo(&fact)
	}
	eventIsCanceled := event != nil && isCanceled(event.Status)
	if isCanceled(in.Status) || eventIsCanceled {
		in.markCanceled(&fact)
		if event != nil && fact.CancelReason == "" {
			fact.CancelReason = string(event.Cancellation.Reason)
		}
		// An invitee who has a cancellation of their own may have left before the event was canceled.
		if event != nil && in.Cancellation == (cancellation{}) {
			fact.CanceledBy = event.Cancellation.party()
		}
	}
	return fact
}

func (in *invitee) details() booking.Details {
	details := booking.Details{
		RescheduleURL: in.RescheduleURL,
		Metadata:      in.Tracking.metadata(),
		Invitee: booking.Invitee{
			Name:     string(in.Name),
			Email:    in.Email,
			Phone:    string(in.Phone),
			Timezone: in.Timezone,
		},
	}
	if in.Name == "" {
		details.Invitee.Name = strings.TrimSpace(string(in.FirstName + " " + in.LastName))
	}
	for _, answer := range in.Answers {
		details.Answers = append(details.Answers,
			booking.Answer{Question: string(answer.Question), Answer: string(answer.Answer)})
	}
	if in.Payment != nil {
		// Calendly states the amount in whole units, and takes only currencies with two decimals.
		details.Payment = &booking.Payment{
			Amount:   (in.Payment.Amount * 100).Int(),
			Currency: in.Payment.Currency,
			Paid:     in.Payment.Successful,
			ID:       string(in.Payment.ExternalID),
		}
	}
	return details
}

// checkURIs refuses a fact with a URI that is not Calendly's. Those are web
// addresses, and any other URI could be that of another source's booking.
func checkURIs(fact *booking.Fact) error {
	for _, uri := range []string{fact.URI, fact.Meeting, fact.From, fact.To} {
		if uri != "" && !webhook.IsWebAddress(uri) {
			return errForeignURI
		}
	}
	return nil
}

var errForeignURI = errors.New("a URI of the invitee or the event is not a web address, as Calendly's are")

func isCanceled(status string) bool { return input.Word(status) == "canceled" }

func (in *invitee) markCanceled(fact *booking.Fact) {
	fact.State = booking.Canceled
	fact.CancelKind = booking.KindCanceled
	if in.Rescheduled || in.NewInvitee != "" {
		fact.CancelKind = booking.KindRescheduled
	}
	fact.CancelReason = cmp.Or(string(in.Cancellation.Reason), fact.CancelReason)
	fact.CanceledBy = cmp.Or(in.Cancellation.party(), fact.CanceledBy)
}

// addTo adds what is true of all the event's invitees to the fact about one.
func (e *scheduledEvent) addTo(fact *booking.Fact) {
	fact.Meeting = cmp.Or(fact.Meeting, e.URI)
	fact.Start = e.Start.At
	fact.End = e.End.At
	fact.Title = string(e.Name)
	fact.Service = string(e.Name)
	fact.EventType = e.EventType
	fact.Location = e.Location.classify()
	for _, member := range e.Memberships {
		fact.Hosts = append(fact.Hosts, booking.Identity{
			Key:   cmp.Or(member.User, booking.NormalEmail(member.Email)),
			Name:  string(member.Name),
			Email: member.Email,
		})
	}
	if e.Guests != nil {
		fact.Guests = make([]string, len(e.Guests))
		for i, guest := range e.Guests {
			fact.Guests[i] = guest.Email
		}
	}
}

func (t tracking) metadata() map[string]string {
	if t == (tracking{}) {
		return nil
	}
	return jsonbody.Strings(map[string]jsonbody.Text{
		"utm_campaign":    t.Campaign,
		"utm_source":      t.Source,
		"utm_medium":      t.Medium,
		"utm_content":     t.Content,
		"utm_term":        t.Term,
		"salesforce_uuid": t.Salesforce,
	})
}
