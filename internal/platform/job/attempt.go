package job

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// nextRun is what becomes of a job after an attempt.
type nextRun struct {
	after    *time.Duration // nil if the job is done
	failures int            // in a row, so far
}

// attempt runs a claimed job and records the outcome. A snooze is not an error.
// serverCtx ends when the server begins to stop, and the handler's own context ends Kind.Grace later.
func (r *Runner) attempt(serverCtx context.Context, kind Kind, job claimed) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(serverCtx))
	defer cancel()
	stopWatching := context.AfterFunc(serverCtx, func() { time.AfterFunc(kind.Grace, cancel) })
	defer stopWatching()
	stopRenewing := r.keepLease(kind.Name, job, cancel)
	context.AfterFunc(ctx, stopRenewing)

	err := callHandler(ctx, kind.Handler, Run{
		Job:      Job{Kind: kind.Name, Key: job.Key, Queue: job.Queue},
		Failures: job.Failures,
		Stopping: serverCtx.Done(),
	})
	interrupted := ctx.Err() != nil || serverCtx.Err() != nil
	cancel()

	var next nextRun
	delay, snoozed := errors.AsType[snooze](err)
	switch {
	case snoozed:
		next.after = new(time.Duration(delay))
	case err != nil && interrupted:
		next.after = new(time.Duration(0))
		next.failures = job.Failures
	case err != nil:
		next.failures = job.Failures + 1
		next.after = new(kind.Backoff(next.failures))
	case kind.Every > 0 && job.Key == "":
		next.after = &kind.Every
	}
	releaseErr := r.release(serverCtx, kind.Name, job, next)
	if err != nil && !snoozed {
		return err
	}
	return releaseErr
}

// callHandler turns a handler's panic into an error, so that one job cannot end the server.
func callHandler(ctx context.Context, handler Handler, run Run) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return handler(ctx, run)
}
