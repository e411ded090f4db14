package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/webhook/signature"
)

// Webhook posts each event as JSON, signed as Standard Webhooks specifies.
type Webhook struct{}

// Prepare implements Kind.
func (w Webhook) Prepare(address *url.URL, opts *Options) error {
	if err := CheckHTTP("webhook", address, *opts); err != nil {
		return err
	}
	if err := opts.ChooseEvents(w.Events()); err != nil {
		return err
	}
	return opts.chooseDisclosure()
}

// Events implements Kind.
func (Webhook) Events() (offered, defaults []string) {
	return EventTypes, slices.Concat(booking.EventTypes, AlertTypes)
}

// Concurrency implements Kind.
func (Webhook) Concurrency() int { return 32 }

// Subjects implements Kind.
func (Webhook) Subjects(_ Options, event changelog.Event) []string { return []string{event.Subject} }

// Send implements Kind.
func (Webhook) Send(ctx context.Context, to *Target, message Message) Result {
	event, isShown, err := disclosed(message.Event, booking.Disclosure(to.Options.Detail))
	if err != nil {
		return Failure(err)
	}
	if !isShown {
		return Skip("this destination gets no event that can hold more than its level of detail")
	}
	body, err := json.Marshal(event)
	if err != nil {
		return Failure(fmt.Errorf("encode the event: %w", err))
	}
	return postSigned(ctx, to, message.Event.ID, body)
}

// postSigned posts an event's JSON, with a signature for each of the destination's secrets.
func postSigned(ctx context.Context, to *Target, id uuid.UUID, body []byte) Result {
	now := time.Now()
	header, err := signature.SignStandard(id.String(), now, body, to.secrets.signing.Secrets(now)...)
	if err != nil {
		return Failure(fmt.Errorf("sign the event: %w", err))
	}
	return postJSON(ctx, to, header, body)
}

// Test implements Kind.
func (w Webhook) Test(ctx context.Context, to *Target) Result {
	data, err := json.Marshal(map[string]string{"destination": to.Name})
	if err != nil {
		return Failure(fmt.Errorf("encode the test: %w", err))
	}
	event := changelog.Event{
		ID:        uuid.New(),
		Type:      TestType,
		Timestamp: time.Now().UTC(),
		Origin:    changelog.Staff,
		Data:      data,
	}
	return w.Send(ctx, to, Message{Event: event})
}
