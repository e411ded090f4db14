package outbox

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/pg"
)

const (
	// blockedInterval is how often, at most, a worker that can send nothing looks for changes to its destination.
	blockedInterval = 500 * time.Millisecond
	// errorInterval is how long a worker waits after a step has failed.
	errorInterval = time.Second
	// maxIdle is how long a worker waits when nothing at all happens. Whatever gives it work changes the log.
	maxIdle = time.Hour
)

// blocked is what step returns in place of a time when no attempt could start
// even if a message were due: the destination is disabled, or has all that it can take.
var blocked = time.Time{}

// worker sends for one destination. Each attempt has a goroutine of its own. One
// goroutine does all the bookkeeping, for however many attempts have finished
// meanwhile, so a backlog is recorded in batches and a lone event is not delayed.
type worker struct {
	*Outbox
	id int32

	// The destination, as of the revision and sealed secrets that it was loaded from.
	to       *Target
	revision int
	sealed   []byte
	inactive bool // it is disabled or removed

	pace           *pace
	throttledUntil time.Time // when a Throttled destination may get its next message
	overdueFrom    time.Time // when overdue timed events may go

	busy        map[string]bool // subjects with an attempt under way or not yet recorded
	finished    chan attempt
	unrecorded  []attempt
	outageEnded bool // an unrecorded attempt has ended an outage, so all retries are to be made at once
}

func (o *Outbox) newWorker(destination int32) *worker {
	w := &worker{Outbox: o, id: destination, busy: map[string]bool{}, finished: make(chan attempt)}
	w.overdueFrom = time.Now().Add(catchUpTime)
	w.unload()
	return w
}

// runWorker is a destination's job. It returns when the destination is disabled or
// removed or the server stops, after the attempts under way.
func (o *Outbox) runWorker(ctx context.Context, run job.Run) error {
	id, err := strconv.ParseInt(run.Key, 10, 32)
	if err != nil {
		return fmt.Errorf("read the destination's id from its job: %w", err)
	}
	w := o.newWorker(int32(id))
	defer w.disconnect()
	return w.run(ctx, run.Stopping)
}

// run takes a step each time an attempt finishes, the log changes or a retry falls due.
func (w *worker) run(ctx context.Context, stop <-chan struct{}) error {
	stopping := false
	for {
		_, logChanged := w.cfg.Log.Watch()
		wakeAt, err := w.step(ctx, stopping)
		idle := len(w.busy) == 0
		var rest time.Duration
		switch {
		case err != nil:
			if !pg.IsOutage(err) && ctx.Err() == nil {
				w.cfg.Logger.Error("cannot send to a destination", "id", w.id, "error", err)
			}
			// The worker stays while it has outcomes to record, since forgetting one would repeat its message.
			if idle && stopping {
				return err
			}
			wakeAt = time.Now().Add(errorInterval)
			logChanged = nil
		case idle && w.inactive:
			return nil
		case idle && stopping:
			return job.Snooze(0) // another replica can take over at once
		case wakeAt.Equal(blocked):
			wakeAt = time.Now().Add(maxIdle)
			rest = blockedInterval // new events are of no use now, but the destination may be changed
		case wakeAt.Equal(w.pace.pausedUntil):
			rest = blockedInterval
		}
		if stopping {
			stop = nil // a closed channel would be chosen again and again
		}
		stopped := w.wait(ctx, wakeAt, rest, logChanged, stop)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		stopping = stopping || stopped
	}
}

// wait returns at wakeAt, when an attempt finishes, or when the log has changed and rest has passed.
// It also returns when stop closes, and reports that.
func (w *worker) wait(
	ctx context.Context, wakeAt time.Time, rest time.Duration, logChanged, stop <-chan struct{},
) bool {
	restedAt := time.Now().Add(rest)
	for {
		select {
		case <-logChanged:
			logChanged = nil
			if restedAt.Before(wakeAt) {
				wakeAt = restedAt
			}
			continue
		case done := <-w.finished:
			w.collect(done)
		case <-time.After(time.Until(wakeAt)):
		case <-ctx.Done():
		case <-stop:
			return true
		}
		return false
	}
}

func (w *worker) disconnect() {
	if w.to != nil {
		w.to.client.CloseIdleConnections()
	}
}

// send makes one attempt, and hands it to the goroutine that does the bookkeeping.
func (w *worker) send(ctx context.Context, to *Target, message queued, event changelog.Event) {
	done := makeAttempt(ctx, message, func(ctx context.Context) Result {
		if event.Seq != message.Seq {
			return Skip("the event is no longer kept")
		}
		if subject, cue, isTimed := splitTimed(message.Subject); isTimed {
			return w.sendTimed(ctx, to, subject, cue)
		}
		if message.Type == FillType {
			return w.sendCurrentBooking(ctx, to, message.Subject)
		}
		return to.kind.Send(ctx, to, Message{Subject: message.Subject, Event: event})
	})
	select {
	case w.finished <- done:
	case <-ctx.Done():
	}
}

// collect takes in a finished attempt, and decides what becomes of its message.
func (w *worker) collect(done attempt) {
	now := time.Now()
	throttled, isThrottled := w.to.kind.(Throttled)
	if isThrottled && done.Outcome != Skipped {
		w.throttledUntil = now.Add(throttled.Gap())
	}
	switch done.Outcome {
	case Sent:
		if w.pace.succeed() {
			w.outageEnded = true
		}
	case Failed:
		w.pace.fail(done, now)
		w.timing.reschedule(&done, now)
	}
	w.unrecorded = append(w.unrecorded, done)
}
