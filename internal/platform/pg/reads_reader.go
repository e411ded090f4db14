package pg

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Reader returns what to send a query through that only reads. That is q, unless q is a pool and ctx is from
// WithReads. Select, Column and QueryWithHints call it themselves.
func Reader(ctx context.Context, q Querier) RowReader {
	if gathering, ok := readerOn(ctx, q); ok {
		return gathering
	}
	return q
}

// ReadBatch is Reader for a batch, whose functions it calls. Hints in it hold for the queries that follow them.
func ReadBatch(ctx context.Context, db Batcher, batch *pgx.Batch) error {
	gathering, ok := readerOn(ctx, db)
	if !ok {
		return db.SendBatch(ctx, batch).Close()
	}
	hints := ""
	queries := make([]*query, batch.Len())
	for i, queued := range batch.QueuedQueries {
		if queued.SQL == ByIndex || queued.SQL == ByBitmap {
			hints = queued.SQL
			continue
		}
		queries[i] = gathering.ask(hints, queued.SQL, queued.Arguments)
	}
	for i, queued := range batch.QueuedQueries {
		if queries[i] == nil {
			continue
		}
		rows := gathering.rows(queries[i])
		err := rows.Err()
		if err == nil && queued.Fn != nil {
			err = queued.Fn(oneResult{rows: rows})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reader is a RowReader on a request's reads. Its queries are sent under the context that WithReads was given.
type reader struct{ *reads }

// readerOn reports false for a transaction, and for any pool but the first that the request has used.
func readerOn(ctx context.Context, q Querier) (reader, bool) {
	pool, isPool := q.(*pgxpool.Pool)
	r := readsOf(ctx)
	if !isPool || r == nil {
		return reader{}, false
	}
	if r.pool == nil {
		r.pool = pool
	}
	return reader{r}, r.pool == pool
}

func (r reader) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	rows := r.rows(r.ask("", sql, args))
	return rows, rows.Err()
}

func (r reader) QueryRow(_ context.Context, sql string, args ...any) pgx.Row {
	return firstRow{r.rows(r.ask("", sql, args))}
}

// oneResult hands one answer to the function that a batch has for it.
type oneResult struct {
	// The functions that a batch makes call none of its other methods.
	pgx.BatchResults
	rows *answerRows
}

func (r oneResult) Query() (pgx.Rows, error)         { return r.rows, r.rows.Err() }
func (r oneResult) QueryRow() pgx.Row                { return firstRow{r.rows} }
func (r oneResult) Exec() (pgconn.CommandTag, error) { return r.rows.CommandTag(), r.rows.Err() }
