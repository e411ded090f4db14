package pg

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

// reads are the queries of one request that only reads. They let it make few round trips, however many stores it asks.
type reads struct {
	ctx  context.Context
	pool *pgxpool.Pool
	// types decodes the answers, after their connection has gone back to the pool.
	types *pgtype.Map
	// asked holds every query so far, and waiting those that the next batch is to carry.
	asked   map[queryKey]*query
	waiting []*query
	// wait returns once the waiting queries have been sent. In a task of Together, it lets the other tasks run first.
	wait func()
}

// query is a statement with its arguments and, once it has been sent, its answer.
type query struct {
	hints  string
	sql    string
	args   []any
	answer *answer
}

type queryKey struct{ hints, sql, args string }

type readsKey struct{}

// WithReads returns a context for one short request that only reads, and that starts no goroutine which uses it.
// Under it, a query through Reader is sent at most once, and shares a round trip with those of Together's other
// tasks. One that writes fails. The answers end with the context, so no other request gets them.
func WithReads(ctx context.Context) context.Context {
	if readsOf(ctx) != nil {
		return ctx
	}
	r := &reads{ctx: ctx, types: pgtype.NewMap(), asked: map[queryKey]*query{}}
	r.wait = r.send
	registerTypes(r.types)
	return context.WithValue(ctx, readsKey{}, r)
}

// WithoutReads undoes WithReads, for a part of the request that writes. What was read before is forgotten.
func WithoutReads(ctx context.Context) context.Context {
	Forget(ctx)
	return context.WithValue(ctx, readsKey{}, nil)
}

// Forget makes a request read anew whatever it asks for from now on.
func Forget(ctx context.Context) {
	if r := readsOf(ctx); r != nil {
		clear(r.asked)
	}
}

func readsOf(ctx context.Context) *reads {
	r, _ := ctx.Value(readsKey{}).(*reads)
	return r
}

// ask returns the query that was asked for before, or else has the next batch carry it.
func (r *reads) ask(hints, sql string, args []any) *query {
	q := &query{hints: hints, sql: sql, args: args}
	// JSON gives equal arguments equal text, also behind pointers. A query whose arguments have none is just sent.
	if text, err := json.Marshal(args); err == nil {
		key := queryKey{hints: hints, sql: sql, args: string(text)}
		if earlier := r.asked[key]; earlier != nil {
			return earlier
		}
		r.asked[key] = q
	}
	r.waiting = append(r.waiting, q)
	return q
}

// rows waits for a query's answer.
func (r *reads) rows(q *query) *answerRows {
	if q.answer == nil {
		r.wait()
	}
	if q.answer == nil {
		return &answerRows{answer: &answer{err: errAbandoned}}
	}
	return &answerRows{answer: q.answer, types: r.types}
}

// readOnly makes a batch, which is one transaction, refuse to write.
const readOnly = `SELECT set_config('transaction_read_only', 'on', true)`

// send sends the waiting queries as one batch. If one fails, all get its error.
func (r *reads) send() {
	queries := r.waiting
	r.waiting = nil
	if len(queries) == 0 {
		return
	}
	// Hints last until the batch ends, so the queries without any go first.
	slices.SortStableFunc(queries, func(a, b *query) int { return cmp.Compare(a.hints, b.hints) })
	batch := &pgx.Batch{}
	batch.Queue(readOnly)
	hints := ""
	for _, q := range queries {
		if q.hints != hints {
			hints = q.hints
			batch.Queue(noHints)
			batch.Queue(hints)
		}
		batch.Queue(q.sql, q.args...).Query(func(rows pgx.Rows) error {
			q.answer = readAnswer(rows)
			return nil
		})
	}
	if err := r.pool.SendBatch(r.ctx, batch).Close(); err != nil {
		for _, q := range queries {
			q.answer = &answer{err: fmt.Errorf("send a batch of %d queries: %w", len(queries), err)}
		}
	}
}
