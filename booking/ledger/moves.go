package ledger

import (
	"context"
	"slices"
)

// relink updates what follows from reschedules for the dirty bookings: their links within
// a chain, the details that they inherit from the booking they replaced, and their appointment.
func (c *change) relink(ctx context.Context) error {
	if err := c.linkChains(ctx); err != nil {
		return err
	}
	if err := c.inherit(ctx); err != nil {
		return err
	}
	c.joinAppointments()
	return nil
}

// inherit passes details from each changed booking on to its successors, as far as that changes anything.
func (c *change) inherit(ctx context.Context) error {
	var changed []*trackedRecord
	for _, tracked := range c.records {
		if tracked.dirty || tracked.Link != tracked.before.link {
			changed = append(changed, tracked)
		}
	}
	// The number of passes is bounded, because moves can run in a circle.
	for pass := 0; len(changed) > 0 && pass <= len(c.records); pass++ {
		heirs, err := c.loadHeirs(ctx, changed)
		if err != nil {
			return err
		}
		changed = nil
		for _, tracked := range heirs {
			inheritanceChanged := tracked.Inherit(c.find, c.setup.erasures)
			if inheritanceChanged {
				tracked.dirty = true
				changed = append(changed, tracked)
			}
			// The booking that an erased one replaced may have arrived only now.
			earlier := c.byURI[tracked.Predecessor()]
			if earlier != nil && earlier.FollowErasureBack(tracked.Record) {
				earlier.dirty = true
				changed = append(changed, earlier)
			}
		}
	}
	return nil
}

// loadHeirs returns the bookings whose inheritance a change to the records can affect: their successors,
// and those of the records themselves that may have a predecessor. It loads the predecessors of all these.
func (c *change) loadHeirs(ctx context.Context, records []*trackedRecord) ([]*trackedRecord, error) {
	var uris []string
	for _, tracked := range records {
		if len(tracked.Predecessors()) > 0 || tracked.before.predecessor != "" {
			uris = append(uris, tracked.URI)
		}
		uris = append(uris, tracked.Successors()...)
	}
	slices.Sort(uris)
	uris = slices.Compact(uris)
	if err := c.loadBookings(ctx, uris); err != nil {
		return nil, err
	}
	var heirs []*trackedRecord
	for _, uri := range uris {
		if heir := c.byURI[uri]; heir != nil {
			heirs = append(heirs, heir)
			for _, predecessor := range heir.Predecessors() {
				c.requestBooking(predecessor)
			}
		}
	}
	if err := c.loadRequested(ctx); err != nil {
		return nil, err
	}
	return heirs, nil
}
