package job

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/wait"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func newRunner(db *pgxpool.Pool, k Kind) *Runner {
	r := NewRunner(db, slog.New(slog.DiscardHandler))
	r.Handle(k)
	return r
}

// start runs r, and returns what stops it and waits.
func start(t *testing.T, r *Runner) func() {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { r.Run(ctx) })
	wg.Go(func() { pg.Every(ctx, 50*time.Millisecond, r.Wake) })
	stop := func() { cancel(); wg.Wait() }
	t.Cleanup(stop)
	return stop
}

func drained(t *testing.T, db *pgxpool.Pool) {
	t.Helper()
	wait.For(t, "the jobs to be done", func() bool {
		var jobs int
		return db.QueryRow(t.Context(), `SELECT count(*) FROM jobs`).Scan(&jobs) == nil && jobs == 0
	})
}

func TestReplicasRunEachJobOnce(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	var runs [60]atomic.Int32
	var jobs []Job
	for i := range 2 * len(runs) {
		jobs = append(jobs, Job{Kind: "k", Key: strconv.Itoa(i / 2), Queue: strconv.Itoa(i / 2 % 3)})
	}
	require.NoError(t, Enqueue(t.Context(), db, jobs...))
	for range 3 {
		start(t, newRunner(db, Kind{Name: "k", Concurrency: 4, Handler: func(_ context.Context, run Run) error {
			i, err := strconv.Atoi(run.Key)
			runs[i].Add(1)
			return err
		}}))
	}
	drained(t, db)
	for i := range runs {
		assert.EqualValues(t, 1, runs[i].Load(), "job %d", i)
	}
}

func TestAFullQueueHoldsBackOnlyItself(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	var stuck atomic.Int32
	other := make(chan struct{})
	r := newRunner(db, Kind{Name: "k", Concurrency: 2, Handler: func(ctx context.Context, run Run) error {
		if run.Queue == "b" {
			close(other)
			return nil
		}
		stuck.Add(1)
		<-ctx.Done()
		return ctx.Err()
	}})
	start(t, r)
	require.NoError(t, r.Enqueue(t.Context(), Job{"k", "1", "a", 0}, Job{"k", "2", "a", 0}, Job{"k", "3", "a", 0}))
	wait.For(t, "two jobs to be stuck", func() bool { return stuck.Load() >= 2 })
	require.NoError(t, r.Enqueue(t.Context(), Job{"k", "4", "b", 0}))
	<-other
	assert.EqualValues(t, 2, stuck.Load())
}

func TestEnqueuedWhileRunningRunsOnceMore(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	var runs atomic.Int32
	j := Job{Kind: "k"}
	require.NoError(t, Enqueue(t.Context(), db, j))
	start(t, newRunner(db, Kind{Name: "k", Concurrency: 5, Handler: func(ctx context.Context, _ Run) error {
		if runs.Add(1) == 1 {
			return errors.Join(Enqueue(ctx, db, j), Enqueue(ctx, db, j))
		}
		return nil
	}}))
	drained(t, db)
	assert.EqualValues(t, 2, runs.Load())
}

func TestWhenAJobIsDueNext(t *testing.T) {
	t.Parallel()
	db, ctx := pgtest.New(t), t.Context()
	r := newRunner(db,
		Kind{Name: "k", Every: 4 * time.Hour, Backoff: func(n int) time.Duration { return time.Duration(n) * time.Hour }})
	expect := func(hours, failures int) {
		t.Helper()
		var got [2]int
		require.NoError(
			t,
			db.QueryRow(
				ctx,
				`SELECT round(extract(epoch FROM run_at - now()) / 3600), failures FROM jobs WHERE lease IS NULL`,
			).Scan(&got[0], &got[1]),
		)
		assert.Equal(t, [2]int{hours, failures}, got)
	}
	do := func(err error) error {
		return r.Do(ctx, Job{Kind: "k"}, func(context.Context, Run) error { return err })
	}

	require.NoError(t, Enqueue(ctx, db, Job{Kind: "k", Delay: 5 * time.Hour}))
	require.NoError(t, Enqueue(ctx, db, Job{Kind: "k", Delay: 9 * time.Hour}))
	require.NoError(t, Ensure(ctx, db, Job{Kind: "k"}))
	expect(5, 0)
	require.NoError(t, Enqueue(ctx, db, Job{Kind: "k", Delay: 3 * time.Hour}))
	expect(3, 0)
	require.ErrorIs(t, do(assert.AnError), assert.AnError)
	expect(1, 1)
	require.ErrorContains(t, r.Do(ctx, Job{Kind: "k"}, func(context.Context, Run) error { panic("oops") }), "oops")
	expect(2, 2)
	require.NoError(t, do(Snooze(7*time.Hour)))
	expect(7, 0)
	require.NoError(t, do(nil))
	expect(4, 0)
}

func TestAPeriodicJobStartsByItself(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	start(t, newRunner(pgtest.New(t), Kind{Name: "k", Every: time.Millisecond, Handler: func(context.Context, Run) error {
		runs.Add(1)
		return nil
	}}))
	wait.For(t, "a second run", func() bool { return runs.Load() >= 2 })
}

func TestACrashedReplicasJobIsTakenOver(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	k := Kind{Name: "k", Handler: func(context.Context, Run) error { return nil }}
	crashed := newRunner(db, k)
	crashed.lease = 100 * time.Millisecond
	require.NoError(t, crashed.Enqueue(t.Context(), Job{Kind: "k"}))
	claims, err := crashed.claim(t.Context(), map[lane]int{{Kind: "k"}: 1})
	require.NoError(t, err)
	require.Len(t, claims[lane{Kind: "k"}], 1)
	start(t, newRunner(db, k))
	drained(t, db)
}

func TestALeaseIsRenewedAndItsLossEndsTheRun(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	r := newRunner(db, Kind{Name: "k"})
	r.lease = 6 * time.Second
	leaseEnd := func() (at time.Time) {
		assert.NoError(t, db.QueryRow(t.Context(), `SELECT run_at FROM jobs`).Scan(&at))
		return at
	}
	err := r.Do(t.Context(), Job{Kind: "k"}, func(ctx context.Context, _ Run) error {
		first := leaseEnd()
		wait.For(t, "the lease to be renewed", func() bool { return leaseEnd().After(first) })
		require.NoError(t, Remove(ctx, db, "k", ""))
		<-ctx.Done()
		return ctx.Err()
	})
	require.ErrorIs(t, err, context.Canceled)
}

func TestALockedJobKeepsItsLeaseAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	db, ctx := pgtest.New(t), t.Context()
	r := newRunner(db, Kind{Name: "k"})
	r.lease = time.Hour
	leaseEnd := func(key string) (at time.Time) {
		assert.NoError(t, db.QueryRow(ctx, `SELECT run_at FROM jobs WHERE key = $1`, key).Scan(&at))
		return at
	}
	claimedUntil := map[string]time.Time{}
	for _, key := range []string{"locked", "free"} {
		claims, err := r.claimNow(ctx, Job{Kind: "k", Key: key})
		require.NoError(t, err)
		defer r.keepLease("k", claims[0], func() { t.Error("lost the lease on", key) })()
		claimedUntil[key] = leaseEnd(key)
	}
	tx, err := db.Begin(ctx)
	require.NoError(t, err)
	require.NoError(t, Enqueue(ctx, tx, Job{Kind: "k", Key: "locked"}))

	r.renewAll()
	assert.True(t, leaseEnd("free").After(claimedUntil["free"]))
	require.NoError(t, tx.Commit(ctx))
	wait.For(t, "the other lease to be renewed", func() bool { return leaseEnd("locked").After(claimedUntil["locked"]) })
}

func TestDoWaitsForARunThatFinishesWithinItsGrace(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	started := make(chan struct{})
	var finished atomic.Bool
	r := newRunner(db, Kind{Name: "k", Grace: time.Minute, Handler: func(ctx context.Context, run Run) error {
		close(started)
		<-run.Stopping
		_, err := db.Exec(ctx, `SELECT pg_sleep(0.05)`)
		finished.Store(err == nil)
		return err
	}})
	require.NoError(t, r.Enqueue(t.Context(), Job{Kind: "k"}))
	stop := start(t, r)
	<-started
	go stop()
	require.NoError(t, r.Do(t.Context(), Job{Kind: "k"}, func(context.Context, Run) error {
		assert.True(t, finished.Load())
		return nil
	}))
}

func TestAJobCutShortHasNotFailed(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	started := make(chan struct{})
	r := newRunner(db, Kind{Name: "k", Handler: func(ctx context.Context, _ Run) error {
		close(started)
		<-ctx.Done()
		return ctx.Err()
	}})
	require.NoError(t, r.Enqueue(t.Context(), Job{Kind: "k"}))
	stop := start(t, r)
	<-started
	stop()
	claims, err := r.claim(t.Context(), map[lane]int{{Kind: "k"}: 1})
	require.NoError(t, err)
	require.Len(t, claims[lane{Kind: "k"}], 1)
	assert.Zero(t, claims[lane{Kind: "k"}][0].Failures)
}
