package outbox

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/alert"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/testkit/wait"
	"slotkeeper/webhook/rotation"
)

func subjects(n, distinct int) (all []string) {
	for i := range n {
		all = append(all, strconv.Itoa(i%distinct))
	}
	return all
}

func verify(t *testing.T, secret string, q request) error {
	wh, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	return wh.Verify(q.body, q.header)
}

func TestTheOfficialLibraryVerifiesBothSecretsDuringARotation(t *testing.T) {
	r, to := newRig(t), newReceiver(t, nil)
	old := r.add("crm", to)
	r.start()
	r.book("a")
	r.drained("crm")
	fresh, err := r.Rotate(t.Context(), "CRM")
	require.NoError(t, err)
	r.book("b")
	r.drained("crm")

	got := to.requests()
	require.Len(t, got, 2)
	assert.Equal(t, got[0].ID.String(), got[0].header.Get("webhook-id"))
	assert.NoError(t, verify(t, old.Secret, got[0]))
	assert.Error(t, verify(t, fresh.Secret, got[0]))
	assert.NoError(t, verify(t, old.Secret, got[1]))
	assert.NoError(t, verify(t, fresh.Secret, got[1]))

	_, target, err := r.load(t.Context(), r.db, "crm")
	require.NoError(t, err)
	assert.Equal(t, []string{fresh.Secret}, target.secrets.signing.Secrets(time.Now().Add(rotation.Grace)))
}

func TestADestinationGetsWhatItAsksForFromNowOn(t *testing.T) {
	r, plain, eager := newRig(t), newReceiver(t, nil), newReceiver(t, nil)
	r.book("before")
	r.add("plain", plain)
	_, err := r.Add(t.Context(), "eager", "Webhook", Settings{URL: " " + eager.URL + "\r\n", Options: Options{
		AllowPrivate: true, Imports: true, Events: []string{"Booking.Created; event.*", "alert.raised"},
	}})
	require.NoError(t, err)
	r.log(booking.EventCreated, changelog.Import, `{}`, "2")
	r.log(changelog.EventReceived, changelog.Webhook, `{}`, "3")
	r.log(booking.EventCanceled, changelog.Sync, `{}`, "4")
	r.log(changelog.AlertRaised, changelog.Sync, `{"kind":"destination_failing","subject":"plain"}`, "5")
	r.log(changelog.AlertRaised, changelog.Sync, `{"kind":"sync_failing","subject":"plain"}`, "6")
	r.start()
	r.drained("plain")
	r.drained("eager")
	assert.ElementsMatch(t, []int64{4, 6}, plain.seqs())
	assert.ElementsMatch(t, []int64{2, 3, 5, 6}, eager.seqs())
}

func TestEachBookingsEventsArriveOnceAndInOrderThroughFailuresAndAHandover(t *testing.T) {
	r := newRig(t)
	var mu sync.Mutex
	refused, accepted := map[int64]string{}, map[string][]int64{}
	to := newReceiver(t, func(w http.ResponseWriter, q request) {
		mu.Lock()
		defer mu.Unlock()
		id, again := refused[q.Seq]
		if q.Seq%7 == 0 && !again {
			refused[q.Seq] = q.header.Get("webhook-id")
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		if again {
			assert.Equal(t, id, q.header.Get("webhook-id"))
		}
		accepted[string(q.Data)] = append(accepted[string(q.Data)], q.Seq)
	})
	r.add("crm", to)
	r.book(subjects(600, 50)...)
	stop := r.start()
	wait.For(t, "the sending to be under way", func() bool { return len(to.requests()) > 50 })
	replica(t, r.db).start()
	stop()
	r.drained("crm")

	require.Len(t, accepted, 50)
	for subject, seqs := range accepted {
		assert.Len(t, seqs, 12, subject)
		assert.IsIncreasing(t, seqs, subject)
	}
}

func TestARejectedEventHoldsBackOnlyItsBookingAndIsKept(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	var mended atomic.Bool
	to := newReceiver(t, func(w http.ResponseWriter, q request) {
		if q.Seq == 1 && !mended.Load() {
			http.Error(w, "no \x00\xff"+strings.Repeat("x", 2000), http.StatusUnprocessableEntity)
		}
	})
	r.add("crm", to)
	stop := r.start()
	r.book("poison", "poison")
	r.until("crm", func(d Destination) bool { return d.Failures == 3 })
	r.book("other")
	r.until("crm", func(d Destination) bool { return d.Failures == 1 })
	assert.Equal(t, []int64{1, 1, 1, 3, 1}, to.seqs(), "a success earns it one early attempt")
	r.book("third")
	r.until("crm", func(d Destination) bool { return d.Failures == 0 })

	stop()
	_, err := r.db.Exec(ctx, `UPDATE outbox SET due_at = now() WHERE seq = 1`) // an hour passes
	require.NoError(t, err)
	r.start()
	assert.Equal(t, 1, r.drained("crm").GivenUp)
	assert.Equal(t, []int64{1, 1, 1, 3, 1, 4, 1, 2}, to.seqs())

	kept, err := r.Undelivered(ctx, "crm", 10)
	require.NoError(t, err)
	assert.Equal(t, []Undelivered{{Ref: Ref{"poison", 1, booking.EventCreated}, Attempts: 4}}, kept)
	conditions, err := r.Conditions(ctx)
	require.NoError(t, err)
	require.Len(t, conditions, 1)
	assert.Equal(t, alert.DestinationUndelivered, conditions[0].Kind)
	settled, err := r.Settled(ctx)
	require.NoError(t, err)
	assert.Zero(t, settled)

	pruned, err := r.Prune(ctx, time.Now())
	require.NoError(t, err)
	assert.True(t, pruned)
	attempts, err := r.Attempts(ctx, "crm", 0, 10)
	require.NoError(t, err)
	require.Len(t, attempts, 5, "those at the kept message stay")
	assert.Equal(t, GivenUp, attempts[0].Outcome)
	assert.Equal(t, "it answered 422 Unprocessable Entity", attempts[0].Cause)
	assert.Regexp(t, `^no .x{495}$`, attempts[0].Reply)
	require.NoError(t, r.Forget(ctx))
	attempts, err = r.Attempts(ctx, "crm", attempts[0].ID, 10)
	require.NoError(t, err)
	require.Len(t, attempts, 4)
	assert.Empty(t, attempts[0].Reply)

	mended.Store(true)
	require.NoError(t, r.Retry(ctx, "crm"))
	assert.Zero(t, r.drained("crm").GivenUp)
	settled, err = r.Settled(ctx)
	require.NoError(t, err)
	assert.EqualValues(t, 4, settled)
}

func TestDismissingDropsWhatWasGivenUp(t *testing.T) {
	r := newRig(t)
	r.timing.retries = nil
	r.add("crm", newReceiver(t, func(w http.ResponseWriter, _ request) { w.WriteHeader(http.StatusBadRequest) }))
	r.start()
	r.book("a")
	r.until("crm", func(d Destination) bool { return d.GivenUp == 1 })
	require.NoError(t, r.Dismiss(t.Context(), "crm"))
	conditions, err := r.Conditions(t.Context())
	require.NoError(t, err)
	assert.Empty(t, conditions)
}

func TestADeadDestinationIsProbedAndCatchesUp(t *testing.T) {
	r := newRig(t)
	r.timing.retries = []time.Duration{time.Hour}
	var calls atomic.Int32
	probing, revive := make(chan struct{}), make(chan struct{})
	to := newReceiver(t, func(w http.ResponseWriter, _ request) {
		switch n := calls.Add(1); {
		case n < 30:
			w.WriteHeader(http.StatusBadGateway)
		case n == 30:
			close(probing)
			<-revive
		}
	})
	healthy := newReceiver(t, nil)
	r.add("dead", to)
	r.add("healthy", healthy)
	r.book(subjects(400, 400)...)
	r.start()
	<-probing
	r.drained("healthy")
	assert.Len(t, healthy.requests(), 400)
	assert.EqualValues(t, 30, calls.Load(), "one probe at a time")
	conditions, err := r.Conditions(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []alert.Condition{{
		Kind: alert.DestinationFailing, Subject: "dead", Level: 20,
		Message: "Destination dead has failed 20 times in a row: it answered 502 Bad Gateway.",
	}}, conditions)

	close(revive)
	assert.Zero(t, r.drained("dead").GivenUp)
	assert.EqualValues(t, 429, calls.Load())
}

func TestRetryAfterIsHonouredAcrossARestart(t *testing.T) {
	r := newRig(t)
	to := newReceiver(t, func(w http.ResponseWriter, _ request) {
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	r.add("crm", to)
	stop := r.start()
	r.book("a")
	d := r.until("crm", func(d Destination) bool { return d.PausedUntil != nil })
	assert.WithinDuration(t, time.Now().Add(maxRetryAfter), *d.PausedUntil, 5*time.Minute)
	kept, err := r.Undelivered(t.Context(), "crm", 1)
	require.NoError(t, err)
	assert.WithinDuration(t, *d.PausedUntil, *kept[0].RetryAt, time.Second)
	stop()

	r.book("b")
	p := r.newWorker(1)
	for range 2 { // the first step only loads the destination
		_, err = p.step(t.Context(), false)
		require.NoError(t, err)
	}
	assert.Empty(t, p.busy)
}
