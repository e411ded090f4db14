package ledger

import (
	"cmp"
	"context"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
)

// joinAppointments gives each booking whose descent has changed the appointment of its parent,
// which relink has loaded. It notes those that other bookings may descend from.
func (c *change) joinAppointments() {
	for _, tracked := range c.records {
		descent := tracked.Descent()
		if descent == tracked.before.descent {
			continue
		}
		appointment := booking.ID(cmp.Or(descent.Parent, tracked.URI))
		if parent := c.find(descent.Parent); parent != nil {
			appointment = parent.AppointmentID()
		}
		tracked.SetAppointment(appointment)
		tracked.dirty = true
		// A booking that a later one has named has a row already, if only an empty one.
		if tracked.hasRow || len(tracked.Successors()) > 0 {
			c.ancestors = append(c.ancestors, tracked.URI)
		}
	}
}

// passOnAppointments brings the appointments of the given bookings to those that replaced them, with an event
// for each that this changes. It runs once for a batch, since each of its late bookings may precede the same ones.
func (l *Ledger) passOnAppointments(
	ctx context.Context, tx *changelog.Tx, p *setup, origin changelog.Origin, ancestors []string,
) error {
	c := l.newChange(tx, p, origin, len(ancestors))
	changed, err := c.traceAppointments(ctx, ancestors)
	if err != nil || !changed {
		return err
	}
	conflictSides, err := c.save(ctx)
	if err != nil {
		return err
	}
	return enqueueSides(ctx, tx, conflictSides)
}

// traceAppointments works out anew the appointments of the given bookings
// and of all that descend from them. It reports whether any has changed.
func (c *change) traceAppointments(ctx context.Context, uris []string) (bool, error) {
	records, err := c.withDescendants(ctx, uris)
	if err != nil {
		return false, err
	}
	for _, record := range records {
		for _, parent := range record.Descent().Parents() {
			c.requestBooking(parent)
		}
	}
	if err := c.loadRequested(ctx); err != nil {
		return false, err
	}
	appointments := booking.TraceAppointments(records, c.find)
	anyChanged := false
	for _, record := range records {
		if record.SetAppointment(appointments[record.URI]) {
			c.byURI[record.URI].dirty = true
			anyChanged = true
		}
	}
	return anyChanged, nil
}

// traceAllAppointments is traceAppointments for all the moves that the change holds.
func (c *change) traceAllAppointments(ctx context.Context) error {
	var moves []string
	for _, tracked := range c.records {
		if tracked.Descent().Parent != "" || tracked.AppointmentID() != booking.ID(tracked.URI) {
			moves = append(moves, tracked.URI)
		}
	}
	_, err := c.traceAppointments(ctx, moves)
	return err
}

// withDescendants loads and returns the given bookings, and all whose appointment can follow from theirs.
func (c *change) withDescendants(ctx context.Context, uris []string) ([]*booking.Record, error) {
	var found []*booking.Record
	isFound := map[string]bool{}
	if err := c.loadBookings(ctx, uris); err != nil {
		return nil, err
	}
	for len(uris) > 0 {
		known := len(found)
		for _, uri := range uris {
			if record := c.find(uri); record != nil && !isFound[uri] {
				isFound[uri] = true
				found = append(found, record)
			}
		}
		var err error
		uris, err = c.loadChildren(ctx, found[known:])
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// loadChildren loads the bookings that can have one of the records as a parent, and returns their URIs.
func (c *change) loadChildren(ctx context.Context, parents []*booking.Record) ([]string, error) {
	var uris, successors []string
	for _, parent := range parents {
		uris = append(uris, parent.URI)
		successors = append(successors, parent.Successors()...)
	}
	for _, uri := range successors {
		c.requestBooking(uri)
	}
	children, err := c.loadChainMembers(ctx, uris)
	if err != nil {
		return nil, err
	}
	for _, uri := range successors {
		if successor := c.find(uri); successor != nil && !successor.NamesItsFirst() {
			children = append(children, uri)
		}
	}
	return children, nil
}
