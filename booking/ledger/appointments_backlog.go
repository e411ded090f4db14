package ledger

import (
	"context"
	"fmt"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/pg"
)

// TraceOlderAppointments gives the later moves that an earlier version stored their appointment, and logs
// no event. It must run after an upgrade, before anything reads or changes a booking. Otherwise it does nothing.
func (l *Ledger) TraceOlderAppointments(ctx context.Context) error {
	for {
		waiting, err := pg.Column[string](ctx, l.db, `SELECT uri FROM appointments_backlog LIMIT 1`)
		if err != nil {
			return fmt.Errorf("look for moves without an appointment: %w", err)
		}
		if len(waiting) == 0 {
			return nil
		}
		if err := l.write(ctx, func(tx *changelog.Tx, p *setup) error { return l.traceOlderPage(ctx, tx, p) }); err != nil {
			return fmt.Errorf("give older moves their appointment: %w", err)
		}
	}
}

func (l *Ledger) traceOlderPage(ctx context.Context, tx *changelog.Tx, p *setup) error {
	uris, err := pg.Column[string](ctx, tx, `
		DELETE FROM appointments_backlog
		WHERE uri = ANY(ARRAY(SELECT uri FROM appointments_backlog ORDER BY uri LIMIT $1))
		RETURNING uri`, pageSize)
	if err != nil {
		return fmt.Errorf("take a page of the backlog: %w", err)
	}
	c := l.newChange(tx, p, "", len(uris))
	if err := c.markUnrelated(ctx, uris); err != nil {
		return err
	}
	if _, err := c.traceAppointments(ctx, uris); err != nil {
		return err
	}
	return c.storeRecords(ctx)
}

// markUnrelated loads the given bookings, and sets Link.Unrelated in their chains.
// It leaves the rest of each link as it is, since a change to that would need an event.
func (c *change) markUnrelated(ctx context.Context, uris []string) error {
	if err := c.loadBookings(ctx, uris); err != nil {
		return err
	}
	for _, tracked := range c.records {
		tracked.dirty = true
	}
	if err := c.linkChains(ctx); err != nil {
		return err
	}
	for _, tracked := range c.records {
		link := tracked.before.link
		link.Unrelated = link.Unrelated || tracked.Link.Unrelated
		tracked.Link = link
		tracked.dirty = link != tracked.before.link
	}
	return nil
}
