package pg

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// ReadSnapshot sends a batch whose queries must all see the same moment, in one round trip.
// If db is a transaction, the caller sees to it that the tables do not change meanwhile.
func ReadSnapshot(ctx context.Context, db Batcher, batch *pgx.Batch) error {
	if _, isTransaction := db.(pgx.Tx); isTransaction {
		return db.SendBatch(ctx, batch).Close()
	}
	// If a query fails, COMMIT is skipped, and the pool closes the connection rather than use it again.
	whole := &pgx.Batch{}
	whole.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	whole.QueuedQueries = append(whole.QueuedQueries, batch.QueuedQueries...)
	whole.Queue(`COMMIT`)
	return db.SendBatch(ctx, whole).Close()
}
