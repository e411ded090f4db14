package outbox

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// maxConnections is how many of the shared pool's connections all workers together may use.
	maxConnections = 3
	// maxSharers is how many workers share one round trip, so that many of them use all those connections.
	maxSharers = 40
	// sharedLimit keeps a destination that is locked, or has much to do, from holding up those that share its
	// round trip. It is below PostgreSQL's deadlock_timeout, so in a deadlock it is the round trip that gives way.
	sharedLimit = `SELECT set_config('statement_timeout', '500ms', true)`
	// sharedTimeout ends work that several workers wait for, if its connection hangs.
	sharedTimeout = 5 * time.Second
)

// trips takes the workers' statements to the database. Those that wait for a connection at the same time share one
// round trip and one commit, so an event reaches many destinations about as soon as it reaches one.
type trips struct {
	db *pgxpool.Pool
	// turns is a semaphore, with a place for each connection.
	turns chan struct{}

	mu      sync.Mutex
	waiting []*errand
}

// errand is one worker's statements.
type errand struct {
	ctx   context.Context
	batch *pgx.Batch
	// carried gets the outcome.
	carried chan error
}

func newTrips(db *pgxpool.Pool) *trips {
	return &trips{db: db, turns: make(chan struct{}, maxConnections)}
}

// inTurn runs work that needs a connection to itself.
func (t *trips) inTurn(ctx context.Context, work func() error) error {
	select {
	case t.turns <- struct{}{}:
		defer func() { <-t.turns }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// giveWay sends work that holds a turn to the back of the line, so that its batches hold up no other destination.
func (t *trips) giveWay() {
	<-t.turns
	t.turns <- struct{}{}
}

// run runs a batch in one transaction. Its callbacks may be called twice, or after ctx has ended.
func (t *trips) run(ctx context.Context, batch *pgx.Batch) error {
	own := &errand{ctx: ctx, batch: batch, carried: make(chan error, 1)}
	t.mu.Lock()
	t.waiting = append(t.waiting, own)
	t.mu.Unlock()
	go t.carry()
	select {
	case err := <-own.carried:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// carry waits for a turn, and takes along the errands that no earlier turn has.
func (t *trips) carry() {
	t.turns <- struct{}{}
	defer func() { <-t.turns }()
	errands := t.takeWaiting()
	if len(errands) == 0 {
		return
	}
	if len(errands) == 1 {
		errands[0].carried <- t.runAlone(errands[0])
		return
	}
	err := t.runTogether(errands)
	for _, e := range errands {
		if err == nil {
			e.carried <- nil
			continue
		}
		// One statement that fails undoes them all, so each worker finds out about its own.
		go func() { e.carried <- t.inTurn(e.ctx, func() error { return t.runAlone(e) }) }()
	}
}

func (t *trips) takeWaiting() []*errand {
	t.mu.Lock()
	defer t.mu.Unlock()
	var taken []*errand
	for len(t.waiting) > 0 && len(taken) < maxSharers {
		next := t.waiting[0]
		t.waiting = t.waiting[1:]
		if next.ctx.Err() == nil { // Otherwise the destination may be another replica's by now.
			taken = append(taken, next)
		}
	}
	return taken
}

func (t *trips) runAlone(e *errand) error { return t.db.SendBatch(e.ctx, e.batch).Close() }

func (t *trips) runTogether(errands []*errand) error {
	ctx, cancel := context.WithTimeout(context.Background(), sharedTimeout)
	defer cancel()
	var all pgx.Batch
	all.Queue(sharedLimit)
	for _, e := range errands {
		for _, statement := range e.batch.QueuedQueries {
			all.Queue(statement.SQL, statement.Arguments...).Fn = statement.Fn
		}
	}
	return t.db.SendBatch(ctx, &all).Close()
}

// selectInto has a batch's query store its rows. The columns fill the fields in order.
func selectInto[T any](into *[]T, query *pgx.QueuedQuery) {
	query.Query(func(rows pgx.Rows) error {
		var err error
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
}
