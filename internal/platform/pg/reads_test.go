package pg_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/pgtest"
)

// batchOf returns a number that differs for each batch. label makes it a query of its own.
func batchOf(ctx context.Context, db *pgxpool.Pool, label string) (int64, error) {
	var number int64
	err := pg.Reader(ctx, db).QueryRow(ctx, `SELECT txid_current() WHERE $1 <> ''`, label).Scan(&number)
	return number, err
}

func TestReads(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)

	t.Run("tasks share batches, also nested ones", func(t *testing.T) {
		ctx := pg.WithReads(t.Context())
		twoInARow := func(label string) ([2]int64, error) {
			first, firstErr := batchOf(ctx, db, label+"1")
			second, secondErr := batchOf(ctx, db, label+"2")
			return [2]int64{first, second}, errors.Join(firstErr, secondErr)
		}
		batches, err := pg.Map(ctx, []string{"a", "b"}, func(outer string) ([][2]int64, error) {
			return pg.Map(ctx, []string{outer + "x", outer + "y"}, twoInARow)
		})
		require.NoError(t, err)
		want := batches[0][0]
		assert.Less(t, want[0], want[1])
		assert.Equal(t, [][][2]int64{{want, want}, {want, want}}, batches)
	})

	t.Run("an answer is used again, but only in its request", func(t *testing.T) {
		ask := func(ctx context.Context) int64 {
			number, err := batchOf(ctx, db, "same")
			require.NoError(t, err)
			return number
		}
		ctx := pg.WithReads(t.Context())
		first := ask(ctx)
		assert.Equal(t, first, ask(ctx))
		assert.NotEqual(t, first, ask(pg.WithReads(t.Context())))
		assert.NotEqual(t, first, ask(pg.WithoutReads(ctx)))
		assert.NotEqual(t, first, ask(ctx))
	})

	t.Run("each query has its own hints", func(t *testing.T) {
		ctx := pg.WithReads(t.Context())
		const sql = `SELECT current_setting('enable_indexscan') || ' ' || current_setting('enable_bitmapscan')`
		settings, err := pg.Map(ctx, []string{pg.ByIndex, pg.ByBitmap, ""}, func(hints string) ([]string, error) {
			if hints == "" {
				return pg.Column[string](ctx, db, sql)
			}
			return pg.QueryWithHints(ctx, db, hints, pgx.RowTo[string], sql)
		})
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"on off"}, {"off on"}, {"on on"}}, settings)
	})

	t.Run("a write is refused", func(t *testing.T) {
		_, err := pg.Column[string](pg.WithReads(t.Context()), db, `DELETE FROM sources RETURNING name`)
		assert.ErrorContains(t, err, "read-only transaction")
	})

	t.Run("a task's panic reaches the caller with its stack, and ends the others", func(t *testing.T) {
		ctx := pg.WithReads(t.Context())
		var othersErr error
		other := func() error {
			_, othersErr = pg.Map(ctx, []string{"a"}, func(label string) (int64, error) { return batchOf(ctx, db, label) })
			return nil
		}
		defer func() {
			assert.Regexp(t, `(?s)^a bug\n.*pg_test\.buggyTask`, recover())
			assert.ErrorContains(t, othersErr, "given up")
		}()
		_ = pg.Together(ctx, other, buggyTask)
	})

	t.Run("a query that fails takes its batch with it, and no later one", func(t *testing.T) {
		ctx := pg.WithReads(t.Context())
		_, err := pg.Map(ctx, []int{1, 0, 2}, func(divisor int) ([]int, error) {
			quotients, err := pg.Column[int](ctx, db, `SELECT 6 / $1`, divisor)
			assert.ErrorContains(t, err, "division by zero")
			return quotients, err
		})
		require.Error(t, err)
		quotients, err := pg.Column[int](ctx, db, `SELECT 6 / $1`, 3)
		require.NoError(t, err)
		assert.Equal(t, []int{2}, quotients)
	})

	t.Run("a canceled request ends all its tasks", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		ctx = pg.WithReads(ctx)
		sleep := func() error {
			_, err := pg.Column[string](ctx, db, `SELECT pg_sleep(600)::text`)
			return err
		}
		hangUp := func() error {
			time.AfterFunc(50*time.Millisecond, cancel)
			return sleep()
		}
		assert.ErrorIs(t, pg.Together(ctx, sleep, hangUp), context.Canceled)
	})
}

func buggyTask() error { panic("a bug") }

func TestASnapshotIsOneTransactionThatEnds(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	var isolation string
	batch := &pgx.Batch{}
	batch.Queue(`SHOW transaction_isolation`).QueryRow(func(row pgx.Row) error { return row.Scan(&isolation) })
	require.NoError(t, pg.ReadSnapshot(t.Context(), db, batch))
	assert.Equal(t, "repeatable read", isolation)

	batch = &pgx.Batch{}
	batch.Queue(`CREATE TABLE written ()`)
	require.ErrorContains(t, pg.ReadSnapshot(t.Context(), db, batch), "read-only transaction")
	_, err := db.Exec(t.Context(), `CREATE TABLE written ()`)
	assert.NoError(t, err, "the pool has kept the failed transaction")
}
