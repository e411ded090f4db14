package cases

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/webhook/source"
)

// signers sign as each kind of sender does, without the product's code.
var signers = map[string]func(t *testing.T, secret, id string, body []byte, at time.Time) http.Header{
	"standard": func(t *testing.T, secret, id string, body []byte, at time.Time) http.Header {
		official, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		signature, err := official.Sign(id, at, body)
		require.NoError(t, err)
		return http.Header{"webhook-id": {id}, "webhook-timestamp": {fmt.Sprint(at.Unix())}, "webhook-signature": {signature}}
	},
	"stripe": func(_ *testing.T, secret, _ string, body []byte, at time.Time) http.Header {
		signed := fmt.Sprintf("%d.%s", at.Unix(), body)
		return http.Header{"Stripe-Signature": {
			fmt.Sprintf("t=%d,v1=%s,v1=%s", at.Unix(), hexMAC("another", signed), hexMAC(secret, signed)),
		}}
	},
	"unifyport": func(_ *testing.T, secret, id string, body []byte, at time.Time) http.Header {
		timestamp := at.Format(time.RFC3339)
		return http.Header{
			"X-Device-Timestamp":   {timestamp},
			"X-Device-Signature":   {hexMAC(secret, timestamp+"."+string(body))},
			"X-Device-Event-Id":    {id},
			"X-Device-Delivery-Id": {fmt.Sprint(at.UnixNano())},
		}
	},
}

func TestCustomSourceInEachScheme(t *testing.T) {
	r := serve(t)
	var passedOn []string
	for scheme, sign := range signers {
		w, s := r.world(t), r.NewSource(t, scheme, "custom", source.Settings{Scheme: scheme})
		send := func(secret, id string, body bodies.Body, age time.Duration) answer {
			raw := body.With("id", id).JSON()
			return answerOf(apptest.Post(t, s.WebhookURL, sign(t, secret, id, raw, time.Now().Add(-age)), raw))
		}
		// Each source uses the same event ids, which must not be taken for repeats.
		a, b := w.booking("a", "10:00", "11:00"), w.booking("b", "12:00", "13:00")
		other := bodies.Body{"type": "message.received", "data": bodies.Body{"through": scheme}}
		assert.Equal(t, []int{http.StatusAccepted, http.StatusOK, http.StatusAccepted, http.StatusOK}, []int{
			send(s.Secret, "evt_1", a.Custom("active", a.Made), time.Minute).status,
			send(s.Secret, "evt_1", a.Custom("active", a.Made), 0).status,
			send(s.Secret, "evt_2", other, time.Minute).status,
			send(s.Secret, "evt_2", b.Custom("active", b.Made), 0).status,
		}, scheme)
		assert.Equal(t, "bad_signature", send(s.Signer.NewSecret(), "evt_3", b.Custom("active", b.Made), 0).Error, scheme)
		assert.Equal(t, "stale_timestamp", send(s.Secret, "evt_4", b.Custom("active", b.Made), time.Hour).Error, scheme)
		r.Settle(t)
		w.expect(is(a, active))
		assert.Equal(t, a.CustomURI(scheme), w.get(a).URI)
		passedOn = append(passedOn, string(other.JSON()))
	}
	assert.Equal(t, passedOn, r.received(t))
}

// received returns the data of each event.received.
func (r *rig) received(t *testing.T) []string {
	events := slices.DeleteFunc(r.changeLog(t), func(e changelog.Event) bool { return e.Type != changelog.EventReceived })
	return each(func(e changelog.Event) string { return string(e.Data) }, events)
}

func TestProvidersOtherEventsArePassedOnOnce(t *testing.T) {
	r := serve(t)
	form := calendly(bodies.Body{
		"event": "routing_form_submission.created", "created_at": day, "payload": bodies.Body{"uri": "form"},
	})
	started := bodies.Body{"triggerEvent": "MEETING_STARTED", "uid": "a", "startTime": day}
	want := []string{string(form.body), string(started.JSON())}
	withSecret := calcom(started.With("oneTimePassword", "hunter2"))
	r.postAll(t, 1, form, form, withSecret, withSecret)
	assert.Equal(t, want, r.received(t))
	assert.Empty(t, r.Ledger(t))
}

func TestCustomSourcesNewestWordDecides(t *testing.T) {
	r := serve(t)
	r.everyOrder(t, "by time", func(w *world) story {
		a := w.booking("a", "10:00", "11:00")
		return story{each(custom, []bodies.Body{
			a.Custom("active", a.Made),
			a.Custom("canceled", w.next()),
			a.Custom("active", w.next()),
		}), func() {
			w.expect(is(a, active))
		}}
	})
	r.everyOrder(t, "by version, whatever the time", func(w *world) story {
		a := w.booking("a", "10:00", "11:00")
		early, late := w.next(), w.next()
		return story{each(custom, []bodies.Body{
			a.Custom("pending", late).With("data.version", 1),
			a.Custom("canceled", late).With("data.version", 2),
			a.Custom("active", early).With("data.version", 3),
		}), func() { w.expect(is(a, active)) }}
	})
}
