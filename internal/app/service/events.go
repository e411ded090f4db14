package service

import (
	"context"

	"slotkeeper/booking/changelog"
	"slotkeeper/booking/changelog/tail"
	"slotkeeper/booking/ledger"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/scope"
	"slotkeeper/internal/platform/apperr"
)

// Events reads and follows the change log.
type Events struct {
	changes *changelog.Log
	tail    *tail.Tail
	ledger  *ledger.Ledger
}

// Range returns how far the change log reaches, at either end.
func (svc *Events) Range(ctx context.Context, who auth.Actor) (changelog.Position, error) {
	if _, err := scope.Of(ctx, svc.ledger, who, auth.Reader); err != nil {
		return changelog.Position{}, err
	}
	return svc.changes.Head(ctx)
}

// List returns the events in the actor's view among the next limit after a number, oldest first. next is the
// number to go on from, or zero at the end of the log. It refuses a position from which some would be missed.
func (svc *Events) List(
	ctx context.Context, who auth.Actor, after int64, limit int,
) (events []changelog.Event, next int64, err error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, 0, err
	}
	head, err := svc.changes.Head(ctx)
	if err != nil {
		return nil, 0, err
	}
	if after > head.Seq {
		return nil, 0, apperr.Conflict.Errorf("there is no event %d yet, as the last is %d; "+
			"if a backup was restored, read the bookings afresh, then continue after %[2]d", after, head.Seq)
	}
	events, err = svc.changes.Read(ctx, after, limit)
	if err != nil {
		return nil, 0, err
	}
	if last := after + int64(len(events)); last < head.Seq {
		next = last
	}
	events, err = view.Events(ctx, events)
	return events, next, err
}

// Follow sends every event in the actor's view numbered above after to sink, until ctx ends or something fails.
func (svc *Events) Follow(ctx context.Context, who auth.Actor, after int64, sink tail.Sink) error {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return err
	}
	if view.IsWhole() {
		return svc.tail.Follow(ctx, sink, after)
	}
	return svc.tail.FollowFiltered(ctx, sink, after, svc.filterFor(who))
}

// FollowTimed is Follow with the timed events of a schedule too.
func (svc *Events) FollowTimed(
	ctx context.Context, who auth.Actor, from tail.Place, schedule timed.Schedule, sink tail.Sink,
) error {
	filterDue := func(ctx context.Context, due []timed.Due) ([]timed.Due, error) {
		view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
		if err != nil {
			return nil, err
		}
		return view.Due(ctx, due)
	}
	wanted := tail.Timed{Ledger: svc.ledger, Schedule: schedule, Filter: svc.filterFor(who), FilterDue: filterDue}
	return svc.tail.FollowTimed(ctx, sink, from, wanted)
}

func (svc *Events) filterFor(who auth.Actor) tail.Filter {
	return func(ctx context.Context, events []changelog.Event) ([]changelog.Event, error) {
		// A host can be split or removed while their stream is open.
		view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
		if err != nil {
			return nil, err
		}
		return view.Events(ctx, events)
	}
}

// Watch returns the newest revision that this process has seen, and a channel
// that closes when anything that a page shows changes, on any replica.
func (svc *Events) Watch() (changelog.Position, <-chan struct{}) { return svc.changes.Watch() }
