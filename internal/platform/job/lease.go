package job

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/pg"
)

// claimed is a job under this process's lease.
type claimed struct {
	Key, Queue string
	Failures   int
	Lease      uuid.UUID
}

// claim takes the lease on the due jobs of each lane, oldest first, as far as it has room.
func (r *Runner) claim(ctx context.Context, room map[lane]int) (map[lane][]claimed, error) {
	claims := map[lane][]claimed{}
	var batch pgx.Batch
	for l, limit := range room {
		// ARRAY makes the subquery run exactly once. With IN, the planner may run it again and claim more than the limit.
		query := batch.Queue(`
			UPDATE jobs SET lease = gen_random_uuid(), run_at = now() + $4, rerun_at = NULL
			WHERE kind = $1 AND key = ANY (ARRAY(
				SELECT key FROM jobs WHERE kind = $1 AND queue = $2 AND run_at <= now()
				ORDER BY run_at LIMIT $3 FOR UPDATE SKIP LOCKED
			))
			RETURNING key, queue, failures, lease`, l.Kind, l.Queue, limit, r.lease)
		query.Query(func(rows pgx.Rows) (err error) {
			claims[l], err = pgx.CollectRows(rows, pgx.RowToStructByPos[claimed])
			return err
		})
	}
	if err := r.db.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, fmt.Errorf("claim jobs: %w", err)
	}
	return claims, nil
}

// claimNow takes the lease on one job, whether or not it exists or is due. It
// returns nothing while another process holds the lease.
func (r *Runner) claimNow(ctx context.Context, job Job) ([]claimed, error) {
	claims, err := pg.Select[claimed](ctx, r.db, `
		INSERT INTO jobs (kind, key, queue, run_at, lease) VALUES ($1, $2, $3, now() + $4, gen_random_uuid())
		ON CONFLICT (kind, key) DO UPDATE SET lease = excluded.lease, run_at = excluded.run_at, rerun_at = NULL
		WHERE jobs.lease IS NULL OR jobs.run_at <= now()
		RETURNING key, queue, failures, lease`, job.Kind, job.Key, job.Queue, r.lease)
	if err != nil {
		return nil, fmt.Errorf("claim a %s job: %w", job.Kind, err)
	}
	return claims, nil
}

// release gives up the lease. If that fails, the lease runs out and the job runs again.
func (r *Runner) release(ctx context.Context, kind string, job claimed, next nextRun) error {
	ctx, cancel := r.leaseQueryContext(ctx)
	defer cancel()
	if next.after == nil {
		// A job that was enqueued again while it ran is not deleted, but rescheduled below.
		tag, err := r.db.Exec(ctx, `DELETE FROM jobs WHERE kind = $1 AND key = $2 AND lease = $3 AND rerun_at IS NULL`,
			kind, job.Key, job.Lease)
		if err != nil {
			return fmt.Errorf("delete a finished %s job: %w", kind, err)
		}
		if tag.RowsAffected() > 0 {
			return nil
		}
	}
	_, err := r.db.Exec(ctx, `
		UPDATE jobs SET lease = NULL, run_at = least(rerun_at, now() + $4), rerun_at = NULL, failures = $5
		WHERE kind = $1 AND key = $2 AND lease = $3`,
		kind, job.Key, job.Lease, next.after, next.failures)
	if err != nil {
		return fmt.Errorf("reschedule a %s job: %w", kind, err)
	}
	return nil
}

// leaseQueryContext returns a context for a query on leases, which outlives ctx. Canceling
// such a query would close its connection, and could leave a job waiting for its lease to run out.
func (r *Runner) leaseQueryContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), r.lease/2)
}
