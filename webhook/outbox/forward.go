package outbox

import (
	"context"
	"net/url"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/netguard"
	"slotkeeper/webhook/rotation"
)

// Forwarder is a webhook destination that is stored nowhere. It chooses, signs and posts
// events as a stored one does, and leaves their order and their retries to its caller.
type Forwarder struct{ to *Target }

// NewForwarder checks the options as for a webhook. The address may be private.
func NewForwarder(address *url.URL, options Options) (*Forwarder, error) {
	options.AllowPrivate = true
	kind := Webhook{}
	if err := kind.Prepare(address, &options); err != nil {
		return nil, err
	}
	to := &Target{
		Options: options,
		URL:     address,
		Dial:    netguard.Guard{}.Dialer(options.AllowPrivate, Timeout).DialContext,
		kind:    kind,
	}
	to.client = newClient(to)
	return &Forwarder{to: to}, nil
}

// SignWith sets the secret of the signatures.
func (f *Forwarder) SignWith(secret string) { f.to.secrets.signing = rotation.State{Secret: secret} }

// Options returns the options, with their defaults filled in.
func (f *Forwarder) Options() Options { return f.to.Options }

// Wants reports whether a destination with these options would be sent the event.
func (f *Forwarder) Wants(event changelog.Event) bool { return len(f.to.subjects(event)) > 0 }

// Post makes one attempt. body is the event's JSON as the server wrote it,
// which keeps any members that a newer server has.
func (f *Forwarder) Post(ctx context.Context, event changelog.Event, body []byte) Attempt {
	message := queued{Ref: Ref{Seq: event.Seq, Type: event.Type}}
	post := func(ctx context.Context) Result { return postSigned(ctx, f.to, event.ID, body) }
	return makeAttempt(ctx, message, post).shown()
}

// Close closes the connections that are kept for the next event.
func (f *Forwarder) Close() { f.to.client.CloseIdleConnections() }
