package outbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/pg"
)

// A destination has a timer for each lead of its schedule, which is to the clock what its cursor is to the log.

const (
	// overdue is the lateness that suggests an outage.
	overdue = time.Minute
	// catchUpTime is how long a worker that has just started holds overdue events back,
	// so that spooled deliveries can cancel or move their bookings. An outage ends every worker.
	catchUpTime = 10 * time.Second
)

// holdsBack reports whether a cue's event has to wait until the worker's overdueFrom.
func (w *worker) holdsBack(cue timed.Cue, now time.Time) bool {
	return now.Before(w.overdueFrom) && now.Sub(cue.At) > overdue
}

// leaveOutOverdue takes the timed messages that have to wait out of a view. They were queued before the worker started.
func (w *worker) leaveOutOverdue(view *queueView) {
	count := len(view.due)
	view.due = slices.DeleteFunc(view.due, func(message queued) bool {
		_, cue, isTimed := splitTimed(message.Subject)
		return isTimed && w.holdsBack(cue, view.now)
	})
	if len(view.due) < count && (view.nextDue == nil || w.overdueFrom.Before(*view.nextDue)) {
		view.nextDue = &w.overdueFrom
	}
}

// setTimers starts a timer for each lead that a destination has newly asked for, and drops those of the others.
func setTimers(ctx context.Context, tx *changelog.Tx, destination int32, options Options) error {
	schedule, err := options.Schedule()
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		WITH dropped AS (DELETE FROM timers WHERE destination = $1 AND lead_seconds <> ALL ($2))
		INSERT INTO timers (destination, lead_seconds, since, through)
		SELECT $1, unnest($2::bigint[]), $3, $3
		ON CONFLICT DO NOTHING`, destination, secondsOf(schedule), tx.Now)
	if err != nil {
		return fmt.Errorf("set the destination's timers: %w", err)
	}
	return nil
}

func secondsOf(leads []timed.Lead) []int64 {
	seconds := make([]int64, len(leads))
	for i, lead := range leads {
		seconds[i] = lead.Seconds()
	}
	return seconds
}

// RestartTimers drops the timed events that a restored backup has as owed, or that have fallen due since it was made.
// The lost server may have sent them, and their bookings may have been moved or canceled.
func RestartTimers(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		WITH dropped AS (DELETE FROM outbox WHERE type = ANY ($1))
		UPDATE timers SET since = $2, through = $2`, timed.EventTypes, time.Now())
	if err != nil {
		return fmt.Errorf("drop the timed events from before the restore: %w", err)
	}
	return nil
}

// heedNewCues has the worker look for the cues that bookings gain by some events. Where a timer
// has passed one already, the batch turns it back. The batch must lock the destination first.
func heedNewCues(batch *pgx.Batch, to *Target, events []changelog.Event) error {
	cues, err := to.schedule.NewCues(events)
	if err != nil || len(cues) == 0 {
		return err
	}
	to.alarm = timed.Earliest(cues, to.alarm)
	var leads []int64
	var times []time.Time
	for _, cue := range cues {
		leads = append(leads, cue.Lead.Seconds())
		times = append(times, cue.At)
	}
	batch.Queue(`
		UPDATE timers t SET through = greatest(since, first.at - interval '1 second')
		FROM (SELECT lead_seconds, min(at) AS at FROM unnest($2::bigint[], $3::timestamptz[]) c (lead_seconds, at)
		      GROUP BY lead_seconds) first
		WHERE destination = $1 AND t.lead_seconds = first.lead_seconds AND first.at <= through`,
		to.ID, leads, times)
	return nil
}

// queueTimed queues the timed events that have fallen due, and sets the alarm for the next. The caller holds a turn.
func (w *worker) queueTimed(ctx context.Context) error {
	to := w.to
	now := time.Now()
	through, err := w.readTimers(ctx, to)
	if err != nil {
		return err
	}
	cues, next, err := w.cfg.Ledger.Cues(ctx, to.schedule, through, now)
	if err != nil {
		return err
	}
	if len(cues) > 0 && w.holdsBack(cues[0], now) {
		to.alarm = w.overdueFrom
		return nil
	}
	err = w.cfg.Ledger.EachDue(ctx, to.schedule, cues, func(due []timed.Due) error {
		w.trips.giveWay()
		return w.queueDue(ctx, to, due)
	})
	if err != nil {
		return err
	}
	_, err = w.db.Exec(ctx, `
		WITH expired AS (DELETE FROM timed_messages WHERE destination = $1 AND expires_at < $3)
		UPDATE timers SET through = greatest(through, $3) WHERE destination = $1 AND lead_seconds = ANY ($2)`,
		to.ID, secondsOf(to.schedule), now)
	if err != nil {
		return fmt.Errorf("advance the timers: %w", err)
	}
	to.alarm = next
	return nil
}

// readTimers returns how far each lead has been followed.
func (o *Outbox) readTimers(ctx context.Context, to *Target) (map[timed.Lead]time.Time, error) {
	type timer struct {
		LeadSeconds int64
		Through     time.Time
	}
	timers, err := pg.Select[timer](ctx, o.db, `SELECT lead_seconds, through FROM timers WHERE destination = $1`, to.ID)
	if err != nil {
		return nil, fmt.Errorf("read the timers: %w", err)
	}
	through := map[timed.Lead]time.Time{}
	for _, t := range timers {
		if lead := timed.LeadOfSeconds(t.LeadSeconds); slices.Contains(to.schedule, lead) {
			through[lead] = t.Through
		}
	}
	return through, nil
}

// queueDue queues those messages of some timed events that have never been queued.
func (o *Outbox) queueDue(ctx context.Context, to *Target, due []timed.Due) error {
	var subjects, types, follows []string
	var expiries []time.Time
	for _, one := range due {
		event, err := one.Cue.Event(one.Booking)
		if err != nil {
			return err
		}
		for _, message := range to.timedEntries(one.Cue, event) {
			subjects = append(subjects, message.Subject)
			types = append(types, message.Type)
			follows = append(follows, message.movedFrom)
			expiries = append(expiries, one.Cue.Expiry())
		}
	}
	if len(subjects) == 0 {
		return nil
	}
	var batch pgx.Batch
	batch.Queue(`
		WITH locked AS (SELECT id FROM destinations WHERE id = $1 FOR NO KEY UPDATE),
		messages AS (
			SELECT id, m.*
			FROM locked, unnest($2::text[], $3::text[], $4::text[], $5::timestamptz[]) m (subject, type, follows, expiry)
		), fresh AS (
			INSERT INTO timed_messages (destination, expires_at, subject) SELECT id, expiry, subject FROM messages
			ON CONFLICT DO NOTHING
			RETURNING subject
		)
		INSERT INTO outbox (destination, subject, seq, type, due_at, moved_from)
		SELECT id, subject, 0, type, $6, follows FROM messages JOIN fresh USING (subject)
		ON CONFLICT DO NOTHING`,
		to.ID, subjects, types, follows, expiries, dueFirst)
	retryBlockers(&batch, to.ID, subjects)
	if err := o.db.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("queue timed events: %w", err)
	}
	return nil
}
