package outbox

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// HoldOwed keeps back what a restored backup has as still to be sent to people, since the lost server
// may have sent it. Staff can retry or drop it, like what has run out of attempts. A program
// can tell a repeat by its id, and a calendar takes no harm from one, so those get theirs.
func HoldOwed(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		WITH held AS (
			UPDATE destinations SET held_through = (SELECT seq FROM changelog_head)
			WHERE kind IN ('email', 'slack')
			RETURNING id)
		UPDATE outbox SET due_at = NULL, attempts = 0 WHERE destination IN (SELECT id FROM held) AND due_at IS NOT NULL`)
	if err != nil {
		return fmt.Errorf("hold back the messages that may have been sent: %w", err)
	}
	return nil
}

// holdRestored does the same for the backup's events that have only now become messages,
// if the cursor has moved from seen to last.
func holdRestored(batch *pgx.Batch, to *Target, seen, last int64) {
	if seen >= to.heldThrough {
		return
	}
	batch.Queue(`
		UPDATE outbox SET due_at = NULL
		WHERE destination = $1 AND seq > $2 AND seq <= $3 AND (SELECT seen FROM destinations WHERE id = $1) = $4`,
		to.ID, seen, to.heldThrough, last)
}
