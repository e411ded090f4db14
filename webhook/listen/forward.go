package listen

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"slotkeeper/booking/changelog"
	"slotkeeper/webhook/outbox"
)

// errNotTaken ends a stream. The next try reads the event from a new one,
// so that the server can drop the timed events that have lost their sense meanwhile.
var errNotTaken = errors.New("the handler has not taken an event")

// stuckEvent is an event whose attempts have failed so far.
type stuckEvent struct {
	id        uuid.UUID
	failures  int
	lastCause string
}

// forward makes one attempt with a frame's event, if that was asked for. Unless it fails, the position moves on.
func (l *listener) forward(ctx context.Context, next frame) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if next.body == nil {
		l.at.Frame = next.id
		return l.file.save(l.at)
	}
	if !l.handler.Wants(next.event) {
		l.at = l.at.past(next)
		return nil
	}
	// An attempt that is under way is seen through, so that Ctrl-C causes no repeat.
	attempt := l.handler.Post(context.WithoutCancel(ctx), next.event, next.body)
	if attempt.Outcome != outbox.Sent {
		l.noteFailure(next.event, attempt)
		return errNotTaken
	}
	l.stuck = stuckEvent{}
	l.at = l.at.past(next)
	err := l.file.save(l.at)
	l.report.Attempted(next.event, attempt)
	return err
}

// noteFailure reports a failure, unless it only repeats the one before.
func (l *listener) noteFailure(event changelog.Event, attempt outbox.Attempt) {
	if l.stuck.id != event.ID {
		l.stuck = stuckEvent{id: event.ID}
	}
	if attempt.Cause != l.stuck.lastCause {
		l.report.Attempted(event, attempt)
	}
	l.stuck.lastCause = attempt.Cause
	l.stuck.failures++
	switch {
	case l.stuck.failures > 1:
	case event.Origin == changelog.Clock:
		l.report.Notice(fmt.Sprintf("That is tried again while it makes sense, and later events wait. "+
			"To skip the timed events that are due, start again with --after %d.", l.at.Seq))
	default:
		l.report.Notice(fmt.Sprintf("Event %d is tried again until the handler answers 2xx, and later ones wait. "+
			"To skip it, start again with --after %[1]d.", event.Seq))
	}
}
