package outbox

import (
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/wait"
)

// newCounters returns trips to a database with the counters 1 to 3, which cannot pass 1.
func newCounters(t *testing.T) *trips {
	t.Parallel()
	db := pgtest.New(t)
	_, err := db.Exec(t.Context(), `
		CREATE TABLE counters (id int PRIMARY KEY, count int DEFAULT 0 CHECK (count <= 1), raised_in xid8);
		INSERT INTO counters VALUES (1), (2), (3)`)
	require.NoError(t, err)
	return newTrips(db)
}

// raiseTogether has each counter raised by an errand, all waiting for the same turn. It returns their outcomes by id.
func raiseTogether(t *testing.T, shared *trips) map[int]chan error {
	for range maxConnections {
		shared.turns <- struct{}{}
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	outcomes := map[int]chan error{}
	for id := 1; id <= 3; id++ {
		outcome := make(chan error, 1)
		outcomes[id] = outcome
		var batch pgx.Batch
		batch.Queue(`UPDATE counters SET count = count + 1, raised_in = pg_current_xact_id() WHERE id = $1`, id)
		running.Go(func() { outcome <- shared.run(t.Context(), &batch) })
	}
	wait.For(t, "the errands to wait", func() bool {
		shared.mu.Lock()
		defer shared.mu.Unlock()
		return len(shared.waiting) == len(outcomes)
	})
	for range maxConnections {
		<-shared.turns
	}
	return outcomes
}

func column(t *testing.T, shared *trips, query string) []int {
	values, err := pg.Column[int](t.Context(), shared.db, query)
	require.NoError(t, err)
	return values
}

func TestErrandsThatWaitTogetherShareACommit(t *testing.T) {
	shared := newCounters(t)
	for _, outcome := range raiseTogether(t, shared) {
		require.NoError(t, <-outcome)
	}
	assert.Equal(t, []int{3}, column(t, shared, `SELECT sum(count) FROM counters GROUP BY raised_in`))
}

func TestAnErrandThatFailsLeavesTheOthersDoneOnce(t *testing.T) {
	shared := newCounters(t)
	_, err := shared.db.Exec(t.Context(), `UPDATE counters SET count = 1 WHERE id = 2`)
	require.NoError(t, err)
	outcomes := raiseTogether(t, shared)
	require.NoError(t, <-outcomes[1])
	require.ErrorContains(t, <-outcomes[2], "counters_count_check")
	require.NoError(t, <-outcomes[3])
	assert.Equal(t, []int{1, 1, 1}, column(t, shared, `SELECT count FROM counters ORDER BY id`))
}

func TestAnErrandThatWaitsForALockHoldsUpNoOther(t *testing.T) {
	shared := newCounters(t)
	locker, err := shared.db.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = locker.Rollback(t.Context()) }()
	_, err = locker.Exec(t.Context(), `SELECT FROM counters WHERE id = 2 FOR UPDATE`)
	require.NoError(t, err)

	outcomes := raiseTogether(t, shared)
	require.NoError(t, <-outcomes[1])
	require.NoError(t, <-outcomes[3])
	assert.Equal(t, []int{1, 0, 1}, column(t, shared, `SELECT count FROM counters ORDER BY id`))

	require.NoError(t, locker.Commit(t.Context()))
	require.NoError(t, <-outcomes[2])
	assert.Equal(t, []int{1, 1, 1}, column(t, shared, `SELECT count FROM counters ORDER BY id`))
}
