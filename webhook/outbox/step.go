package outbox

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// step records the attempts that have finished and starts those that it may. It
// returns when more will be due, or else blocked.
func (w *worker) step(ctx context.Context, stopping bool) (time.Time, error) {
	w.collectFinished()
	view := w.newView()
	maySend := !stopping && view.room > 0
	heldUntil := w.heldUntil(view.now)

	// All that a step usually needs goes in one round trip.
	var batch pgx.Batch
	var rows []destinationRow
	w.record(&batch)
	selectInto(&rows, batch.Queue(selectDestinations+`WHERE id = $1`, w.id))
	if maySend && heldUntil.IsZero() {
		view.read(&batch)
	}
	if err := w.trips.run(ctx, &batch); err != nil {
		return blocked, fmt.Errorf("record what was sent, and read what is due: %w", err)
	}
	w.forgetRecorded()

	w.inactive = len(rows) == 0 || rows[0].Disabled != ""
	if w.inactive {
		w.unload()
		return blocked, nil
	}
	row := rows[0]
	if w.hasChanged(row) || w.wasRewound(row) || row.Stale {
		// The view is out of date after this, so the next step follows at once.
		return view.now, w.trips.inTurn(ctx, func() error { return w.catchUp(ctx, row) })
	}
	w.to.heldThrough = row.HeldThrough
	switch {
	case !maySend:
		return blocked, nil
	case !heldUntil.IsZero():
		return heldUntil, nil
	}
	return w.startAttempts(ctx, row, view)
}

// newView prepares a look at the queue as it will be once the finished attempts are recorded.
func (w *worker) newView() *queueView {
	underWay := maps.Clone(w.busy)
	for _, done := range w.unrecorded {
		delete(underWay, done.Subject)
	}
	return &queueView{
		destination: w.id,
		now:         time.Now(),
		busy:        slices.Collect(maps.Keys(underWay)),
		room:        w.pace.window - len(underWay),
	}
}

// heldUntil returns the end of a pause or of a throttle's gap, or zero if neither holds.
func (w *worker) heldUntil(now time.Time) time.Time {
	switch {
	case now.Before(w.pace.pausedUntil):
		return w.pace.pausedUntil
	case now.Before(w.throttledUntil):
		return w.throttledUntil
	}
	return time.Time{}
}

// unload leaves the worker without room for any attempt, until it has loaded the destination afresh.
func (w *worker) unload() {
	w.pace = newPace(w.timing, 0, false)
	w.revision = -1 // matches no row
}

func (w *worker) hasChanged(row destinationRow) bool {
	// The revision alone would not do: it repeats after the database has gone back in time.
	return row.Revision != w.revision || !bytes.Equal(row.Sealed, w.sealed)
}

// catchUp deals with a destination that has been changed or set back, or is stale.
func (w *worker) catchUp(ctx context.Context, row destinationRow) error {
	if w.hasChanged(row) {
		if err := w.switchTo(row); err != nil {
			return err
		}
	}
	if err := w.repairAfterRewind(ctx, w.to, &row); err != nil {
		return err
	}
	w.to.alarm = time.Time{}
	if row.Stale {
		return w.backfill(ctx, w.to, row.Revision)
	}
	return nil
}

// switchTo makes the worker use a destination's new settings, with fresh connections and a fresh pace.
func (w *worker) switchTo(row destinationRow) error {
	to, err := w.openTarget(row)
	if err != nil {
		return err
	}
	w.disconnect()
	w.to = to
	w.revision = row.Revision
	w.sealed = row.Sealed
	w.pace = newPace(w.timing, to.kind.Concurrency(), row.Failures > 0)
	if row.PausedUntil != nil {
		w.pace.pausedUntil = *row.PausedUntil
	}
	return nil
}

// startAttempts starts as many attempts as view has room for, and returns what step does. The log is read only as
// far as they need, so a destination that is slow or down costs next to nothing while it falls behind.
func (w *worker) startAttempts(ctx context.Context, row destinationRow, view *queueView) (time.Time, error) {
	// New events go ahead of retries and of a mirror's backfill. So more of the log
	// is read, unless messages that were never tried take up all the room already.
	fullOfUntried := view.isFull() && view.due[view.room-1].Untried
	seen := row.Seen
	if seen < row.Head && !fullOfUntried {
		var err error
		seen, err = w.fanOut(ctx, w.to, seen, row.Head, view)
		if err != nil {
			return blocked, err
		}
	}
	// Timed events wait for the log, so that none goes ahead of its booking's creation.
	hasTimers := len(w.to.schedule) > 0
	if hasTimers && seen >= row.Head && !view.now.Before(w.to.alarm) {
		return view.now, w.trips.inTurn(ctx, func() error { return w.queueTimed(ctx) })
	}
	w.leaveOutOverdue(view)
	events, err := w.eventsOf(ctx, view.due)
	if err != nil {
		return blocked, err
	}
	for _, message := range view.due {
		w.busy[message.Subject] = true
		go w.send(ctx, w.to, message, events[message.Seq])
	}
	switch {
	case view.isFull():
		return blocked, nil
	case row.Seen < seen && seen < row.Head:
		return view.now, nil // the cursor has moved, and there is more of the log to read
	case seen < row.Head:
		return view.now.Add(errorInterval), nil // it could not be moved
	case hasTimers && (view.nextDue == nil || w.to.alarm.Before(*view.nextDue)):
		return w.to.alarm, nil
	case view.nextDue != nil:
		return *view.nextDue, nil
	}
	return view.now.Add(maxIdle), nil
}
