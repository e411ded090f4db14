package outbox

import (
	"context"
	"fmt"
	"time"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/pg"
)

// Attempt is one try at a message, as it is listed.
type Attempt struct {
	ID int64 `json:"id"`
	Ref
	At      time.Time `json:"at"`
	Millis  int64     `json:"millis"`
	Outcome Outcome   `json:"outcome" enum:"sent,skipped,failed,given_up"`
	// Status is the HTTP or SMTP status, or 0 if there was none.
	Status int    `json:"status"`
	Cause  string `json:"cause"`
	// Reply is the start of what the destination said.
	Reply string `json:"reply"`
}

// Attempts returns a destination's attempts, newest first. If before is not 0, only those with a lower id count.
func (o *Outbox) Attempts(ctx context.Context, name string, before int64, limit int) ([]Attempt, error) {
	row, err := findRow(ctx, o.db, name)
	if err != nil {
		return nil, err
	}
	attempts, err := pg.Select[Attempt](ctx, o.db, `
		SELECT id, subject, seq, type, at, millis, outcome, status, cause, reply
		FROM attempts
		WHERE destination = $1 AND ($2::bigint = 0 OR id < $2)
		ORDER BY id DESC
		LIMIT $3`,
		row.ID, before, limit)
	if err != nil {
		return nil, fmt.Errorf("list the attempts of %s: %w", row.Name, err)
	}
	return attempts, nil
}

// Undelivered is a message that has failed and is still kept.
type Undelivered struct {
	Ref
	Attempts int `json:"attempts"`
	// RetryAt is nil once it has run out of attempts.
	RetryAt *time.Time `json:"retry_at"`
}

// Undelivered returns a destination's failed messages, those given up first.
func (o *Outbox) Undelivered(ctx context.Context, name string, limit int) ([]Undelivered, error) {
	row, err := findRow(ctx, o.db, name)
	if err != nil {
		return nil, err
	}
	messages, err := pg.Select[Undelivered](ctx, o.db, `
		SELECT subject, seq, type, attempts, due_at
		FROM outbox
		WHERE destination = $1 AND (attempts > 0 OR due_at IS NULL)
		ORDER BY due_at DESC NULLS FIRST, seq DESC
		LIMIT $2`,
		row.ID, limit)
	if err != nil {
		return nil, fmt.Errorf("list the failed messages of %s: %w", row.Name, err)
	}
	return messages, nil
}

// Retry makes every failed message due now, and gives those given up a fresh start.
func (o *Outbox) Retry(ctx context.Context, name string) error {
	return o.change(ctx, name, func(tx *changelog.Tx, to *Target) error {
		_, err := tx.Exec(ctx, `UPDATE outbox SET due_at = $2, attempts = 0 WHERE destination = $1 AND due_at IS NULL`,
			to.ID, dueFirst)
		if err != nil {
			return fmt.Errorf("restart the messages that %s gave up: %w", to.Name, err)
		}
		return retryNow(ctx, tx, to.ID)
	})
}

// Dismiss drops the messages that were given up, which lets the change log be pruned
// past them. If no other message waits, the destination no longer counts as failing.
func (o *Outbox) Dismiss(ctx context.Context, name string) error {
	return o.change(ctx, name, func(tx *changelog.Tx, to *Target) error {
		_, err := tx.Exec(ctx, `
			WITH dropped AS (DELETE FROM outbox WHERE destination = $1 AND due_at IS NULL RETURNING seq)
			UPDATE destinations SET failures = 0, last_cause = ''
			WHERE id = $1 AND EXISTS (SELECT FROM dropped)
			  AND NOT EXISTS (SELECT FROM outbox WHERE destination = $1 AND due_at IS NOT NULL)`, to.ID)
		if err != nil {
			return fmt.Errorf("drop the messages that %s gave up: %w", to.Name, err)
		}
		return nil
	})
}
