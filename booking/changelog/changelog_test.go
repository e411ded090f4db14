package changelog_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// write logs events that hold their own number, and returns the transaction's time.
func write(t *testing.T, log *changelog.Log, count, padding int, failure error) (now time.Time) {
	assert.Equal(t, failure, log.Write(t.Context(), func(tx *changelog.Tx) error {
		for range count {
			tx.Append("booking.created", changelog.Sync, "subject",
				fmt.Appendf(nil, `[%d, "%s"]`, tx.Seq()+1, strings.Repeat(" ", padding)))
		}
		now = tx.Now
		return failure
	}))
	return now
}

func requireRun(t *testing.T, log *changelog.Log, after, limit, want int) []changelog.Event {
	t.Helper()
	events, err := log.Read(t.Context(), int64(after), limit)
	require.NoError(t, err)
	require.Equal(t, want, len(events), "after %d, limit %d", after, limit)
	for i, e := range events {
		require.EqualValues(t, after+i+1, e.Seq)
		require.True(t, strings.HasPrefix(string(e.Data), fmt.Sprintf("[%d, ", e.Seq)))
	}
	return events
}

func TestReplicasNumberWithoutGapsWhateverFails(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	var wg sync.WaitGroup
	for range 3 {
		replica := changelog.New(db)
		wg.Go(func() {
			for range 10 {
				write(t, replica, 70, 0, errors.New("rolled back"))
				write(t, replica, 3, 0, nil)
			}
		})
	}
	wg.Wait()
	ids := map[string]bool{}
	for _, e := range requireRun(t, changelog.New(db), 0, 1000, 90) {
		ids[e.ID.String()] = true
	}
	require.Len(t, ids, 90)
}

func TestReadGivesAnyStretchAcrossChunks(t *testing.T) {
	t.Parallel()
	log := changelog.New(pgtest.New(t))
	requireRun(t, log, 0, 10, 0)
	write(t, log, 1, 0, nil)
	write(t, log, 195, 0, nil)
	write(t, log, 4, 200<<10, nil)
	for _, after := range []int{0, 1, 63, 64, 65, 66, 196, 197, 199, 200} {
		for _, limit := range []int{1, 2, 64, 65, 1000} {
			requireRun(t, log, after, limit, min(limit, 200-after))
		}
	}
}

func TestPruneSparesWhatIsNewOrOwedAndSaysWhatIsGone(t *testing.T) {
	t.Parallel()
	log := changelog.New(pgtest.New(t))
	write(t, log, 5, 0, nil)
	write(t, log, 5, 0, nil)
	third := write(t, log, 5, 0, nil)
	prune := func(before time.Time, owedAfter int64) int64 {
		for more := true; more; {
			var err error
			more, err = log.Prune(t.Context(), before, owedAfter)
			require.NoError(t, err)
		}
		head, err := log.Head(t.Context())
		require.NoError(t, err)
		return head.Pruned
	}
	require.EqualValues(t, 5, prune(third, 9))
	require.EqualValues(t, 10, prune(third, 15))
	requireRun(t, log, 10, 100, 5)
	for _, limit := range []int{1, 100} {
		_, err := log.Read(t.Context(), 9, limit)
		require.Equal(t, apperr.Gone, apperr.KindOf(err))
		require.ErrorContains(t, err, "continue after 10")
	}
	position, err := log.Before(t.Context(), time.Time{})
	require.NoError(t, err)
	require.EqualValues(t, 10, position)

	require.EqualValues(t, 15, prune(third.Add(time.Hour), 15))
	requireRun(t, log, 15, 100, 0)
	write(t, log, 1, 0, nil)
	requireRun(t, log, 15, 100, 1)
}

func TestAWatcherHearsOfAnotherProcesssWrite(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	writer, watcher := changelog.New(db), changelog.New(db)
	_, changed := watcher.Watch()
	write(t, writer, 2, 0, nil)
	_, err := watcher.Head(t.Context())
	require.NoError(t, err)
	select {
	case <-changed:
	default:
		t.Error("the watcher was not woken")
	}
	head, _ := watcher.Watch()
	require.EqualValues(t, 2, head.Seq)
}

func TestAWatcherNoticesThatTheDatabaseWentBackInTime(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	watcher, other := changelog.New(db), changelog.New(db)
	write(t, watcher, 1, 0, nil)
	kept, _ := watcher.Watch()
	look := func() {
		_, err := watcher.Head(t.Context())
		require.NoError(t, err)
	}
	for i, c := range []struct {
		name    string
		after   func()
		wantSeq int64
	}{
		{"it is behind", look, 1},
		{"another has written past the old position", func() {
			write(t, other, 2, 0, nil)
			write(t, other, 3, 0, nil)
			look()
		}, 6},
		{"it writes before it looks", func() { write(t, watcher, 2, 0, nil) }, 3},
	} {
		write(t, watcher, 2, 0, nil)
		lost, changed := watcher.Watch()
		require.Equal(t, i, lost.Rewinds, "no other write counts as one")
		_, err := db.Exec(t.Context(), `
			WITH gone AS (DELETE FROM changelog WHERE last_seq > $1)
			UPDATE changelog_head SET seq = $1, revision = $2`, kept.Seq, kept.Revision)
		require.NoError(t, err)

		c.after()
		head, _ := watcher.Watch()
		assert.Equal(t, c.wantSeq, head.Seq, c.name)
		assert.Equal(t, i+1, head.Rewinds, c.name)
		assert.NotEqual(t, lost.Revision, head.Revision, c.name)
		select {
		case <-changed:
		default:
			t.Errorf("%s: the watcher was not woken", c.name)
		}
	}
}
