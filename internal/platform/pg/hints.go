package pg

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// ByIndex tells the planner, until the transaction ends, to look rows up one by one along
// indexes. Its statistics lag behind an import or a burst, and a scan or join chosen on old
// figures costs a thousand times what the lookups do.
//
// JIT is off too: the planner gives a disabled step that it cannot avoid a huge cost, which
// would make it compile a query that runs in a millisecond.
const ByIndex = `SELECT
	set_config('enable_seqscan', 'off', true),
	set_config('enable_bitmapscan', 'off', true),
	set_config('enable_hashjoin', 'off', true),
	set_config('enable_mergejoin', 'off', true),
	set_config('jit', 'off', true)`

// ByBitmap is ByIndex for a query that must use a GIN index, which only a bitmap scan can read.
const ByBitmap = `SELECT
	set_config('enable_seqscan', 'off', true),
	set_config('enable_indexscan', 'off', true),
	set_config('jit', 'off', true)`

// noHints takes back ByIndex and ByBitmap. NULL stands for a setting's default.
const noHints = `SELECT set_config(name, NULL, true)
	FROM unnest('{enable_seqscan,enable_indexscan,enable_bitmapscan,enable_hashjoin,enable_mergejoin,jit}'::text[]) name`

// Batcher is a pool or a transaction.
type Batcher interface {
	Querier
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
}

// QueryWithHints runs a query under hints, which are ByIndex or ByBitmap. Both go in one
// batch, which is one round trip and, on a pool, one transaction that the hints end with.
func QueryWithHints[T any](
	ctx context.Context, db Batcher, hints string, scanRow pgx.RowToFunc[T], sql string, args ...any,
) ([]T, error) {
	var found []T
	batch := &pgx.Batch{}
	batch.Queue(hints)
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		var err error
		found, err = pgx.CollectRows(rows, scanRow)
		return err
	})
	if err := ReadBatch(ctx, db, batch); err != nil {
		return nil, err
	}
	return found, nil
}
