package outbox

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/pg"
)

func (r rig) get(name string) Destination {
	r.t.Helper()
	d, err := r.Get(r.t.Context(), name)
	require.NoError(r.t, err)
	return d
}

func (r rig) test() Outcome {
	r.t.Helper()
	a, err := r.Test(r.t.Context(), "crm")
	require.NoError(r.t, err)
	return a.Outcome
}

func TestAFailedTestCountsUntilItsCauseIsGone(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	crm := newOutage(r, 0)
	require.Equal(t, Sent, r.test())
	crm.status.Store(http.StatusUnauthorized)
	require.Equal(t, Failed, r.test())
	assert.Equal(t, "it answered 401 Unauthorized", r.get("crm").LastCause)

	// None of these mends anything.
	require.NoError(t, r.Dismiss(ctx, "crm"))
	require.NoError(t, r.Set(ctx, "crm", Settings{Options: Options{AllowPrivate: true, Imports: true}}))
	require.NoError(t, r.Enable(ctx, "crm", false))
	assert.Zero(t, r.get("crm").Failures)
	require.NoError(t, r.Enable(ctx, "crm", true))
	assert.Equal(t, 1, r.get("crm").Failures)

	require.NoError(t, r.Set(ctx, "crm", Settings{URL: newReceiver(t, nil).URL, Options: Options{AllowPrivate: true}}))
	assert.Equal(t, Health{Name: "crm", Kind: "webhook"}, r.get("crm").Health, "nothing is known of the new URL")
	conditions, err := r.Conditions(ctx)
	require.NoError(t, err)
	assert.Empty(t, conditions)
}

func TestGoneEndsWithANewURLOrAGoodTest(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(rig, *outage){
		"URL": func(r rig, crm *outage) {
			settings := Settings{URL: crm.URL + "/new", Options: Options{AllowPrivate: true}}
			require.NoError(r.t, r.Set(r.t.Context(), "crm", settings))
		},
		"test": func(r rig, _ *outage) { r.test() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			crm := newOutage(r, http.StatusGone)
			r.book("a")
			r.until("crm", func(d Destination) bool { return d.Disabled == answeredGone })
			crm.status.Store(0)
			mend(r, crm)
			require.Empty(t, r.get("crm").Disabled)
			r.drained("crm")
			assert.Contains(t, crm.taken(), int64(1))
		})
	}
}

func TestTasksOfOnePageCanCountTheSameBacklog(t *testing.T) {
	r := newRig(t)
	r.add("crm", newReceiver(t, nil))
	r.book("a", "b", "c")
	ctx := pg.WithReads(t.Context())
	var first, second []Destination
	require.NoError(t, pg.Together(ctx, pg.Read(ctx, &first, r.List), pg.Read(ctx, &second, r.List)))
	assert.Equal(t, 3, first[0].Waiting)
	assert.Equal(t, first, second)
}

func TestWaitingCountsAllThatIsOwedAndNothingElse(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.add("crm", newReceiver(t, nil))
	_, err := r.Add(ctx, "alerts", "webhook", Settings{
		URL: newReceiver(t, nil).URL, Options: Options{AllowPrivate: true, Events: []string{"alert.*"}},
	})
	require.NoError(t, err)
	waiting := func(name string, want int) {
		t.Helper()
		r.until(name, func(d Destination) bool { return d.Waiting == want })
	}
	r.book(subjects(3000, 3000)...)
	r.log(booking.EventCreated, changelog.Import, `{}`, subjects(500, 500)...)
	r.log(changelog.AlertRaised, changelog.Sync, `{}`, "alert")
	waiting("crm", 3001)
	waiting("alerts", 1)

	_, to, err := r.load(ctx, r.db, "crm")
	require.NoError(t, err)
	_, err = r.fanOut(ctx, to, 0, eventsPerRead, &queueView{})
	require.NoError(t, err)
	r.book("one more")
	waiting("crm", 3002)

	require.NoError(t, r.Enable(ctx, "alerts", false))
	_, err = r.cfg.Log.Prune(ctx, time.Now(), r.get("alerts").Behind)
	require.NoError(t, err)
	waiting("alerts", 0)
}
