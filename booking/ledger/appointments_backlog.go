package ledger

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/pg"
)

// progressInterval is how often the tracing of older appointments says how much is left.
const progressInterval = 5 * time.Second

// TraceOlderAppointments gives the later moves that an earlier version stored their appointment, and logs
// no event. It must run after an upgrade, before anything reads or changes a booking. Otherwise it does nothing.
// Each page is a transaction, so the next start goes on where an interrupted one stopped.
func (l *Ledger) TraceOlderAppointments(ctx context.Context, log *slog.Logger) error {
	return workOffAppointments(ctx, l.db, log, func() error {
		return l.write(ctx, func(tx *changelog.Tx, p *setup) error { return l.traceOlderPage(ctx, tx, p, log) })
	})
}

// TraceRestoredAppointments is TraceOlderAppointments within the transaction of a restore.
// A server that is waiting for the restore goes on at once, without a new start.
func TraceRestoredAppointments(ctx context.Context, restore pgx.Tx, log *slog.Logger) error {
	var l Ledger // nobody else sees the tables yet, so it needs no pool and no lock
	return workOffAppointments(ctx, restore, log, func() error {
		p, err := loadSetup(ctx, restore)
		if err != nil {
			return err
		}
		return l.traceOlderPage(ctx, &changelog.Tx{Tx: restore}, p, log)
	})
}

// workOffAppointments calls tracePage until the backlog is empty.
func workOffAppointments(ctx context.Context, q pg.Querier, log *slog.Logger, tracePage func() error) error {
	var reportedAt time.Time
	for {
		var waiting int
		if err := q.QueryRow(ctx, `SELECT count(*) FROM appointments_backlog`).Scan(&waiting); err != nil {
			return fmt.Errorf("count the moves without an appointment: %w", err)
		}
		if waiting == 0 {
			return nil
		}
		if time.Since(reportedAt) >= progressInterval {
			log.Info("giving older moves their appointment_id", "left", waiting)
			reportedAt = time.Now()
		}
		if err := tracePage(); err != nil {
			return fmt.Errorf("give older moves their appointment: %w", err)
		}
	}
}

func (l *Ledger) traceOlderPage(ctx context.Context, tx *changelog.Tx, p *setup, log *slog.Logger) error {
	uris, err := pg.Column[string](ctx, tx, `
		DELETE FROM appointments_backlog
		WHERE uri = ANY(ARRAY(SELECT uri FROM appointments_backlog ORDER BY uri LIMIT $1))
		RETURNING uri`, pageSize)
	if err != nil {
		return fmt.Errorf("take a page of the backlog: %w", err)
	}
	c := l.newChange(tx, p, "", len(uris))
	c.onUnreadable = func(err error) {
		log.Warn("a booking is unreadable, so those that replaced it may not share its appointment_id; "+
			"once it is mended, run slotkeeper check --repair", "error", err)
	}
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
