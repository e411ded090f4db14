package outbox

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/testkit/wait"
)

// loseEvents takes the log back to an event. Its revision goes on rising.
func (r rig) loseEvents(after int64, andCursors bool) {
	require.NoError(r.t, r.cfg.Log.Write(r.t.Context(), func(tx *changelog.Tx) error {
		_, err := tx.Exec(r.t.Context(), `
			WITH events AS (DELETE FROM changelog WHERE last_seq > $1),
			messages AS (DELETE FROM outbox WHERE $2 AND seq > $1),
			cursors AS (UPDATE destinations SET seen = least(seen, $1) WHERE $2)
			UPDATE changelog_head SET seq = $1`, after, andCursors)
		return err
	}))
}

func TestACursorBeyondTheLogComesBack(t *testing.T) {
	r, to := newRig(t), newReceiver(t, nil)
	r.add("crm", to)
	r.start()
	r.book("a")
	r.book("b", "c")
	r.drained("crm")
	r.loseEvents(1, false)
	require.NoError(t, r.Retry(t.Context(), "crm")) // wakes the sender
	wait.For(t, "the settled position to go back", func() bool {
		settled, err := r.Settled(t.Context())
		return err == nil && settled == 1
	})
	r.book("d")
	r.drained("crm")
	require.Len(t, to.requests(), 4)
	assert.True(t, to.requests()[3].about("d"))
}

func TestEventsThatTheDatabaseHasLostDoNotMoveTheCursor(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.add("crm", newReceiver(t, nil))
	r.book("a", "b")
	events, err := r.cfg.Log.Read(ctx, 0, 2)
	require.NoError(t, err)
	r.loseEvents(0, true)
	r.book("c", "d")

	_, to, err := r.load(ctx, r.db, "crm")
	require.NoError(t, err)
	seen, err := r.queueEvents(ctx, to, 0, events, &queueView{})
	require.NoError(t, err)
	assert.Zero(t, seen)
	r.start()
	r.drained("crm")
	attempts, err := r.Attempts(ctx, "crm", 0, 10)
	require.NoError(t, err)
	require.Len(t, attempts, 2)
	assert.ElementsMatch(t, []string{"c", "d"}, []string{attempts[0].Subject, attempts[1].Subject})
}

func TestASendFromBeforeARewindDoesNotCompleteANewEventOfItsNumber(t *testing.T) {
	r := newRig(t)
	answer := make(chan struct{})
	to := newReceiver(t, func(http.ResponseWriter, request) { <-answer })
	r.add("crm", to)
	r.start()
	r.book("a")
	wait.For(t, "the first request", func() bool { return len(to.requests()) == 1 })
	r.loseEvents(0, true)
	r.book("a")
	r.until("crm", func(d Destination) bool { return d.Behind == 0 })
	close(answer)
	r.drained("crm")
	got := to.requests()
	require.Len(t, got, 2)
	assert.NotEqual(t, got[0].ID, got[1].ID)
}

// spyMirror counts how often it is told to write everything again.
type spyMirror struct {
	Webhook
	distrusted, compared *atomic.Int32
}

func (spyMirror) Send(context.Context, *Target, Message) Result { return Result{Outcome: Sent} }

func (spyMirror) Showing(context.Context, int32, []changelog.Event) ([]string, error) {
	return nil, nil
}

func (m spyMirror) Existing(context.Context, *Target, func([]string) error) error {
	m.compared.Add(1)
	return nil
}

func (m spyMirror) Invalidate(context.Context, int32, []string) error {
	m.distrusted.Add(1)
	return nil
}

func TestACalendarIsWrittenAgainAfterARewind(t *testing.T) {
	r := newRig(t)
	mirror := spyMirror{distrusted: &atomic.Int32{}, compared: &atomic.Int32{}}
	r.cfg.Kinds["mirror"] = mirror
	_, err := r.Add(t.Context(), "cal", "mirror",
		Settings{URL: newReceiver(t, nil).URL, Options: Options{AllowPrivate: true}})
	require.NoError(t, err)
	r.start()
	r.book("a", "b")
	r.drained("cal")
	assert.Zero(t, mirror.distrusted.Load())
	r.loseEvents(0, true)
	r.book("c")
	wait.For(t, "the calendar to be compared again", func() bool { return mirror.compared.Load() == 2 })
	r.drained("cal")
	assert.EqualValues(t, 1, mirror.distrusted.Load())
}
