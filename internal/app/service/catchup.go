package service

import (
	"context"
	"time"

	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/inbox"
)

const (
	// catchUpPatience is how long a booking waits for the ledger to know all that Slotkeeper has been told.
	catchUpPatience = 2 * time.Second
	// fetchLife is how long a fetch that keeps failing holds up bookings. An alert tells of it by then.
	fetchLife = 5 * time.Minute
)

// catchUp keeps a time from being taken over something that has been received and is not in the ledger yet.
type catchUp struct {
	ledger     *ledger.Ledger
	inbox      *inbox.Inbox
	reconciler *reconcile.Reconciler
	draining   func() int
	// looks lets the calls of isBehind share their queries.
	looks *pg.Group[*bool]
}

func newCatchUp(p Parts) *catchUp {
	c := &catchUp{ledger: p.Ledger, inbox: p.Inbox, reconciler: p.Reconciler, draining: p.Draining}
	c.looks = pg.NewGroup(func(ctx context.Context, answers []*bool) error {
		err := c.waitUpTo(ctx, 0, false)
		timedOut := apperr.KindOf(err) == apperr.Unavailable
		for _, isBehind := range answers {
			*isBehind = timedOut
		}
		if timedOut {
			return nil
		}
		return err
	})
	return c
}

// isBehind reports whether wait would have to wait.
func (c *catchUp) isBehind(ctx context.Context) (bool, error) {
	var isBehind bool
	err := c.looks.Do(ctx, &isBehind)
	return isBehind, err
}

// wait returns once the deliveries that are stored now, their fetches, and the changes to rooms and
// time off have reached the ledger. If that takes too long it is Unavailable, unless force is set.
func (c *catchUp) wait(ctx context.Context, force bool) error {
	return c.waitUpTo(ctx, catchUpPatience, force)
}

func (c *catchUp) waitUpTo(ctx context.Context, patience time.Duration, force bool) error {
	deadline := time.Now().Add(patience)
	await := func(what string, isDone func() (bool, error)) error {
		done, err := pg.Await(ctx, time.Until(deadline), isDone)
		if err != nil || done || force {
			return err
		}
		return apperr.Unavailable.Errorf("nothing was done, because Slotkeeper is waiting for %s, "+
			"and so cannot tell whether the time is free; try again in a moment", what)
	}

	// A delivery passes these stages in this order, so each is looked at only once those before it are done.
	err := await("deliveries that came while the database was away", func() (bool, error) {
		return c.draining() == 0, nil
	})
	if err != nil {
		return err
	}
	queued, err := c.inbox.MarkQueue(ctx)
	if err != nil {
		return err
	}
	err = await("deliveries that have just come", func() (bool, error) { return c.inbox.HasApplied(ctx, queued) })
	if err != nil {
		return err
	}
	owed, err := c.reconciler.MarkFetches(ctx, time.Now().Add(-fetchLife))
	if err != nil {
		return err
	}
	err = await("a provider to say what it has just booked", func() (bool, error) {
		return c.reconciler.HasFetched(ctx, owed)
	})
	if err != nil {
		return err
	}
	return await("a change to a room or to time off", func() (bool, error) {
		count, err := c.ledger.CountReviews(ctx)
		return count == 0, err
	})
}
