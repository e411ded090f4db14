package api_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/alert"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/internal/testkit/wait"
	"slotkeeper/webhook/outbox"
	"slotkeeper/webhook/source"
)

type sentEvent struct {
	header http.Header
	body   string
}

// firstOfEachType is a webhook that keeps the first event of each type.
type firstOfEachType struct {
	t    *testing.T
	sent sync.Map
}

func (h *firstOfEachType) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if assert.NoError(h.t, err) {
		h.sent.LoadOrStore(parse[changelog.Event](h.t, string(body)).Type, sentEvent{r.Header, string(body)})
	}
}

func (h *firstOfEachType) await(eventType string) (event sentEvent) {
	wait.For(h.t, eventType, func() bool {
		stored, isThere := h.sent.Load(eventType)
		event, _ = stored.(sentEvent)
		return isThere
	})
	return event
}

func (f *fixture) addWebhook(name string, handler http.Handler, options outbox.Options) {
	server := httptest.NewServer(handler)
	f.t.Cleanup(server.Close)
	options.AllowPrivate = true
	settings := outbox.Settings{URL: server.URL, Options: options}
	_, err := f.Destinations.Add(f.t.Context(), auth.Operator, name, "webhook", settings)
	require.NoError(f.t, err)
}

func exampleVisit(id string, start time.Time) bodies.Booking {
	return bodies.Booking{
		ID: id, EventType: "check-up", Title: "Check-up", Location: "1 High St", Start: start, End: start.Add(time.Hour),
		Hosts:   []bodies.Person{{Name: "Dr Lee", Email: "lee@example.com"}},
		Invitee: bodies.Person{Name: "Ann Ito", Email: "ann@example.com"},
	}
}

// exampleBody is a webhook that is dated after the one before.
func (f *fixture) exampleBody(b bodies.Booking, trigger string) bodies.Body {
	f.made = f.made.Add(time.Second)
	return b.Calcom(trigger, f.made).With("payload.metadata.user_id", "42")
}

// actOutBookingExamples does what the examples of bookings' events tell of.
func actOutBookingExamples(f *fixture) {
	send := func(b bodies.Booking, trigger string) { f.send(f.exampleBody(b, trigger)) }
	first := exampleVisit("bFJe", ten)
	send(first, bodies.Requested)
	f.send(f.exampleBody(first, bodies.Paid).
		With("payload.price", 5000).
		With("payload.metadata", bodies.Body{"externalId": "pi_3Nq8"}))
	send(first, bodies.Created)
	f.call(auth.Admin, "POST /time-off", `{"host": 1, "starts_at": "2130-03-04", "ends_at": "2130-03-05"}`).created(f.t)
	require.Equal(f.t, http.StatusNoContent, f.call(auth.Admin, "DELETE /time-off/1", "").status)
	f.send(f.exampleBody(first, bodies.Canceled).With("payload.requestReschedule", true))
	second := first
	second.ID = "9xQa"
	second.From = &first
	second.Start = first.Start.AddDate(0, 0, 1)
	second.End = first.End.AddDate(0, 0, 1)
	send(second, bodies.Rescheduled)
}

func actOutTimedExamples(f *fixture) {
	due := time.Now().Add(2 * time.Second)
	f.send(f.exampleBody(exampleVisit("t7Wn", due.Add(24*time.Hour)), bodies.Created))
	f.send(f.exampleBody(exampleVisit("k2Rd", due.Add(-time.Hour)), bodies.Created))
}

func actOutOtherExamples(f *fixture, crm *firstOfEachType) {
	test := func(name string) {
		_, err := f.Destinations.Test(f.t.Context(), auth.Operator, name)
		require.NoError(f.t, err)
	}
	test("crm")
	forms := f.NewSource(f.t, "forms", "custom", source.Settings{})
	require.Equal(f.t, http.StatusAccepted, forms.Send(f.t, []byte(`{"id": "evt_7", "type": "form.submitted"}`)))

	var status atomic.Int32
	status.Store(http.StatusInternalServerError)
	billing := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	f.addWebhook("billing", billing, outbox.Options{Events: []string{booking.EventCreated}})
	test("billing")
	crm.await(changelog.AlertRaised)
	status.Store(http.StatusOK)
	test("billing")
}

var (
	anyTime   = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"`)
	loggedSeq = regexp.MustCompile(`"seq":[1-9]\d*`)
)

// withoutChance blanks what differs from run to run: times, numbers in the log, and the ids of events and alerts.
func withoutChance(t *testing.T, text string) string {
	event := parse[changelog.Event](t, text)
	text = strings.ReplaceAll(text, event.ID.String(), "")
	if slices.Contains(outbox.AlertTypes, event.Type) {
		text = strings.ReplaceAll(text, parse[alert.Alert](t, string(event.Data)).ID.String(), "")
	}
	return loggedSeq.ReplaceAllString(anyTime.ReplaceAllString(text, `"time"`), `"seq":1`)
}

func TestEachEventIsSentAsItsExampleAndSchemaSay(t *testing.T) {
	f := newFixture(t, apptest.WithSenders)
	served := readDescription(f)
	spec := parse[struct {
		Webhooks map[string]struct {
			Post struct {
				Parameters  []struct{ Name string }
				RequestBody struct {
					Content map[string]struct {
						Schema  schema
						Example json.RawMessage
					}
				}
			}
		}
	}](t, served.text)
	offered, _ := outbox.Webhook{}.Events()
	require.ElementsMatch(t, slices.Concat(offered, []string{outbox.TestType}), slices.Collect(maps.Keys(spec.Webhooks)))

	crm := &firstOfEachType{t: t}
	f.addWebhook("crm", crm, outbox.Options{Events: offered, Before: []string{"24h"}})
	actOutBookingExamples(f)
	crm.await(booking.EventRescheduled)
	actOutTimedExamples(f)
	actOutOtherExamples(f, crm)

	for eventType, webhook := range spec.Webhooks {
		sent := crm.await(eventType)
		described, isDescribed := webhook.Post.RequestBody.Content[sent.header.Get("Content-Type")]
		require.True(t, isDescribed, eventType)
		for _, body := range []string{string(described.Example), sent.body} {
			assert.NoError(t, served.check(described.Schema.Ref, parse[any](t, body)), eventType)
			assert.NoError(t, served.check("#/components/schemas/OutgoingEvent", parse[any](t, body)), eventType)
		}
		assert.JSONEq(t, withoutChance(t, sent.body), withoutChance(t, string(described.Example)), eventType)

		var describedHeaders, sentHeaders []string
		for _, header := range webhook.Post.Parameters {
			describedHeaders = append(describedHeaders, http.CanonicalHeaderKey(header.Name))
		}
		for name := range sent.header {
			if strings.HasPrefix(name, "Webhook-") {
				sentHeaders = append(sentHeaders, name)
			}
		}
		assert.ElementsMatch(t, sentHeaders, describedHeaders, eventType)
	}

	listed := decode[any](t, f.get("/events"))
	assert.NoError(t, served.check("#/components/schemas/ListEvent", listed))
	mislabeled := strings.Replace(crm.await(changelog.AlertRaised).body, changelog.AlertRaised, booking.EventCreated, 1)
	assert.Error(t, served.check("#/components/schemas/Event", parse[any](t, mislabeled)))
}
