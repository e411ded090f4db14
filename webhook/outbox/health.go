package outbox

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking/alert"
	"slotkeeper/internal/platform/pg"
)

// The reasons why a destination is disabled.
const (
	switchedOff  = "it was switched off"
	answeredGone = "it answered 410 Gone"
)

// recordHealth stores what the unrecorded attempts show of the destination.
func (w *worker) recordHealth(batch *pgx.Batch) {
	var (
		lastSuccess *time.Time
		failures    int // since that success
		lastCause   string
		disabled    string
	)
	for _, done := range w.unrecorded {
		switch {
		case done.sent():
			lastSuccess = &done.at
			failures = 0
			lastCause = ""
		case done.failed():
			failures++
			lastCause = done.Cause
			if done.Status == http.StatusGone {
				disabled = answeredGone
			}
		}
	}
	// Attempts under settings that have since changed, as the revision shows, neither pause nor disable it.
	batch.Queue(`
		UPDATE destinations SET
			last_success = coalesce($3, last_success),
			failures     = CASE WHEN $3 IS NULL THEN failures ELSE 0 END + $4,
			last_cause   = CASE WHEN $3 IS NULL AND $4 = 0 THEN last_cause ELSE $5 END,
			disabled     = CASE WHEN revision = $2 AND disabled = '' THEN $6 ELSE disabled END,
			paused_until = CASE WHEN revision = $2 THEN $7::timestamptz END
		WHERE id = $1`,
		w.id, w.revision, lastSuccess, failures, lastCause, disabled, w.pace.pausedUntil)
}

// resetHealth forgets a destination's failures, and enables it again if a 410 had
// disabled it. lastSuccess is when it was last reached, if that is known.
func resetHealth(ctx context.Context, q pg.Querier, destination int32, lastSuccess *time.Time) error {
	_, err := q.Exec(ctx, `
		UPDATE destinations SET
			failures     = 0,
			last_cause   = '',
			last_success = $2,
			stale        = stale OR disabled = $3,
			disabled     = CASE WHEN disabled = $3 THEN '' ELSE disabled END
		WHERE id = $1`,
		destination, lastSuccess, answeredGone)
	if err != nil {
		return fmt.Errorf("clear the destination's failures: %w", err)
	}
	return nil
}

// healthRow is what decides whether a destination deserves an alert.
type healthRow struct {
	Name, Disabled, LastCause string
	Failures                  int
	// HasHeld is about the messages that HoldOwed keeps back.
	HasGivenUp, HasHeld bool
}

// Conditions returns what is wrong with the destinations.
func (o *Outbox) Conditions(ctx context.Context) ([]alert.Condition, error) {
	rows, err := pg.Select[healthRow](ctx, o.db, `
		SELECT name, disabled, last_cause, failures,
		       EXISTS (SELECT FROM outbox WHERE destination = d.id AND due_at IS NULL AND attempts > 0),
		       EXISTS (SELECT FROM outbox WHERE destination = d.id AND due_at IS NULL AND attempts = 0)
		FROM destinations d
		WHERE disabled <> $1`, switchedOff)
	if err != nil {
		return nil, fmt.Errorf("read the destinations' health: %w", err)
	}
	var conditions []alert.Condition
	for _, row := range rows {
		add := func(kind alert.Kind, level int, what string) {
			conditions = append(conditions, alert.Condition{
				Kind:    kind,
				Subject: row.Name,
				Level:   level,
				Message: fmt.Sprintf("Destination %s %s.", row.Name, what),
			})
		}
		level, howOften := alert.Streak(row.Failures)
		switch {
		case row.Disabled != "":
			add(alert.DestinationDisabled, 0, "is disabled, because "+row.Disabled)
		case level > 0:
			add(alert.DestinationFailing, level, "has failed "+howOften+": "+row.LastCause)
		}
		switch {
		case row.HasGivenUp:
			add(alert.DestinationUndelivered, 0, "has messages that ran out of attempts; retry or dismiss them")
		case row.HasHeld:
			add(alert.DestinationUndelivered, 0, "holds back messages that the restored backup had as unsent, "+
				"as they may have gone out since; retry or dismiss them")
		}
	}
	return conditions, nil
}
