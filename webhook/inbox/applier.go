package inbox

import (
	"context"
	"errors"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/memory"
	"slotkeeper/internal/platform/pg"
)

const (
	// A batch, which is applied in one transaction, holds about this many deliveries and bytes at most.
	// With 300 the applier falls behind a flood. With 2,000 it is no faster and needs more memory.
	maxBatch      = 1000
	maxBatchBytes = 4 << 20
	// floodBatch is a size of batch that only a backlog or thousands of deliveries a second reach.
	// Large bodies fill a batch before that, and their garbage is left to Go.
	floodBatch = 100
	// batchGap is the least time between the starts of two batches that are not full. It lets a busy
	// applier gather enough deliveries to be worth a transaction. An idle one starts at once.
	batchGap = 8 * time.Millisecond
	// retryPause is the wait after a batch has failed.
	retryPause   = 250 * time.Millisecond
	applyTimeout = 15 * time.Second
	// stopGrace is how long the applier goes on with what is queued once the server stops.
	stopGrace = 10 * time.Second
)

// applier takes deliveries off the queue and applies them. Each server runs one.
type applier struct {
	inbox   *Inbox
	metrics Metrics
	// batchLimit is maxBatch, or less while batches run out of time.
	batchLimit int
	// timeout bounds the applying of a batch, and of one delivery alone.
	timeout time.Duration
}

func newApplier(in *Inbox, metrics Metrics) *applier {
	return &applier{inbox: in, metrics: metrics, batchLimit: maxBatch, timeout: applyTimeout}
}

// AnyQueued is an SQL expression for a server's poll. While it is true, call Wake: another replica
// may have stored a delivery and not applied it.
const AnyQueued = `(SELECT min(id) FROM inbox) IS NOT NULL`

// Wake tells the applier that there is work. It never blocks.
func (in *Inbox) Wake() {
	select {
	case in.wakeUp <- struct{}{}:
	default:
	}
}

// Run applies stored deliveries until ctx ends, and then, for a short while, those that are left.
func (in *Inbox) Run(ctx context.Context, monitor *pg.Monitor, metrics Metrics) {
	workCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })

	applier := newApplier(in, metrics)
	wasFailing := false
	for {
		// This is read before the queue is, so that the last round sees all that was stored.
		stopping := ctx.Err() != nil
		began := time.Now()
		batchCtx, release := monitor.Guard(workCtx)
		more, err := applier.applyNext(batchCtx)
		release()
		if err != nil {
			in.db.Reset() // its connections may lead to a server that is gone
			if !wasFailing && workCtx.Err() == nil {
				in.log.Error("cannot apply deliveries; they wait", "error", err)
			}
		}
		wasFailing = err != nil
		if more && err == nil {
			continue
		}
		if stopping {
			return
		}
		var retry <-chan time.Time
		if err != nil {
			retry = time.After(retryPause)
		}
		select {
		case <-in.wakeUp:
			time.Sleep(time.Until(began.Add(batchGap)))
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// applyNext applies the oldest batch, and reports whether more may be waiting.
func (a *applier) applyNext(ctx context.Context) (more bool, err error) {
	batchCtx, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	began := time.Now()
	rows, more, err := a.inbox.oldestQueued(batchCtx, a.batchLimit)
	if err != nil {
		return false, err
	}
	if !more {
		// These rows are the whole queue. An older delivery that is still
		// in the handoff after them has been applied by another replica.
		defer a.inbox.handoff.dropBefore(began.Add(-storeTimeout))
	}
	if len(rows) == 0 {
		return false, nil
	}

	// While the limit is lowered, one row can be too much by itself.
	last := rows[len(rows)-1]
	if a.batchLimit < maxBatch && len(last.Deliveries) > a.batchLimit {
		_, err := a.inbox.requeueSingly(batchCtx, last)
		return true, err
	}

	err = a.applyRows(batchCtx, rows, applyOptions{})
	if pg.IsTimeout(err) && ctx.Err() == nil {
		a.batchLimit = max(countDeliveries(rows)/4, 1) // a batch of this size might never be in time
		return true, a.applySingly(ctx, rows)
	}
	a.batchLimit = min(2*a.batchLimit, maxBatch)
	switch {
	case err == nil:
		if countDeliveries(rows) >= floodBatch {
			memory.Lull()
		}
		return more, nil
	case errors.Is(err, errTaken):
		return true, nil
	default:
		return true, a.isolate(batchCtx, rows, err)
	}
}

// applyOptions adjust applyRows. The zero value is the usual way.
type applyOptions struct {
	// parkFor, if set, is the cause for which the deliveries are parked instead.
	parkFor error
	// onceLocked, if set, runs as soon as the ledger's lock is held.
	onceLocked func(context.Context, *changelog.Tx) error
}

// applyRows applies the rows' deliveries. The rows leave the queue in the same
// transaction, so each delivery is applied once.
func (a *applier) applyRows(ctx context.Context, rows []queueRow, options applyOptions) error {
	batch, err := a.inbox.deliveriesOf(ctx, rows)
	if err != nil {
		return err
	}
	for _, d := range batch {
		d.storedOutcome = booking.Waiting // whatever its row says, since it is in the queue
		d.restored = rows[0].Restored
		if options.parkFor != nil {
			d.failure = options.parkFor
		}
	}

	var results []applyResult
	err = a.inbox.changes.Write(ctx, func(tx *changelog.Tx) error {
		if options.onceLocked != nil {
			if err := options.onceLocked(ctx, tx); err != nil {
				return err
			}
		}
		if err := dequeue(ctx, tx, rows); err != nil {
			return err
		}
		var err error
		results, err = a.inbox.apply(ctx, tx, batch, changelog.Webhook, "")
		return err
	})
	if err != nil {
		return err
	}
	a.report(batch, results)
	return nil
}

// report logs and counts a batch that has been committed.
func (a *applier) report(batch []*delivery, results []applyResult) {
	now := time.Now()
	for i, d := range batch {
		result := results[i]
		switch result.outcome {
		case booking.Failed:
			a.inbox.log.Warn("parked a delivery for staff", "delivery", d.ID, "source", d.Source, "cause", result.cause)
		case booking.Refused:
			a.inbox.log.Info("refused a transition", "delivery", d.ID, "source", d.Source, "cause", result.cause)
		}
		a.metrics.Applied(d.Source, string(result.outcome), now.Sub(d.Received))
	}
}
