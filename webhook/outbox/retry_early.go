package outbox

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/pg"
)

// The functions in this file bring retries forward. An early attempt that fails
// is not counted, and its message goes back to its schedule, so it is still
// retried for the full three days.

const retryNowSQL = `
	UPDATE outbox SET due_at = $2, scheduled_at = coalesce(scheduled_at, due_at), not_before = NULL
	WHERE destination = $1 AND due_at > $2`

// retryNow makes every waiting retry due now.
func retryNow(ctx context.Context, q pg.Querier, destination int32) error {
	_, err := q.Exec(ctx, retryNowSQL, destination, time.Now())
	if err != nil {
		return fmt.Errorf("retry what waits: %w", err)
	}
	return nil
}

// retryAfterSuccess brings the waiting retries forward, each as far as its not_before allows.
// It then moves not_before to the scheduled time. updateQueue keeps that if the destination
// rejects the message, so that a bad message is not sent again after every good one.
func retryAfterSuccess(batch *pgx.Batch, destination int32) {
	// "due_at > $2" follows from the last condition, but lets the index on due_at narrow the search.
	batch.Queue(`
		UPDATE outbox SET
			due_at       = greatest($2, not_before),
			scheduled_at = coalesce(scheduled_at, due_at),
			not_before   = coalesce(scheduled_at, due_at)
		WHERE destination = $1 AND due_at > $2 AND due_at > greatest($2, not_before)`,
		destination, time.Now())
}

// retryBlockers brings forward the retries that new messages of these subjects have to wait
// for. Without it, a destination that is back might go unnoticed, since no other message may be sent to it.
func retryBlockers(batch *pgx.Batch, destination int32, subjects []string) {
	// The recursion follows chains of reschedules in both directions. OFFSET 0 keeps each step a look-up
	// by primary key, and ARRAY has the chain worked out once rather than joined with the whole queue.
	batch.Queue(`
		WITH RECURSIVE chain (subject) AS (
			SELECT unnest($3::text[])
			UNION
			SELECT neighbor
			FROM chain, LATERAL (
				SELECT unnest(ARRAY[moved_from, moved_to]) AS neighbor FROM outbox
				WHERE destination = $1 AND subject = chain.subject OFFSET 0
			) m
			WHERE neighbor IS NOT NULL
		)
		UPDATE outbox SET due_at = greatest($2, not_before), scheduled_at = coalesce(scheduled_at, due_at)
		WHERE destination = $1 AND due_at > $2 AND due_at > greatest($2, not_before)
		  AND subject = ANY (ARRAY(SELECT subject FROM chain))`,
		destination, time.Now(), subjects)
}
