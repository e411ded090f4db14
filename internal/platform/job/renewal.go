package job

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"slotkeeper/internal/platform/pg"
)

// heldLeases are the leases of the jobs that this process is running.
type heldLeases struct {
	mu      sync.Mutex
	byLease map[uuid.UUID]heldLease
	// renewing says that the next renewal is scheduled.
	renewing bool
}

type heldLease struct {
	kind string
	job  claimed
	// expiry ends the job's run.
	expiry *time.Timer
}

// safeTime is how long a job may go on after its lease was renewed. Soon after, another replica may take it.
func (r *Runner) safeTime() time.Duration { return r.lease * 7 / 8 }

// keepLease has a lease renewed until the function that it returns is called.
// It calls onLost when the lease is gone, or has gone unrenewed for too long.
func (r *Runner) keepLease(kind string, job claimed, onLost func()) (stop func()) {
	r.held.mu.Lock()
	defer r.held.mu.Unlock()
	expiry := time.AfterFunc(r.safeTime(), onLost)
	r.held.byLease[job.Lease] = heldLease{kind: kind, job: job, expiry: expiry}
	if !r.held.renewing {
		r.scheduleRenewal()
	}
	return func() {
		r.held.mu.Lock()
		defer r.held.mu.Unlock()
		expiry.Stop()
		delete(r.held.byLease, job.Lease)
	}
}

// scheduleRenewal needs held.mu. With no lease held, the renewals end.
func (r *Runner) scheduleRenewal() {
	r.held.renewing = len(r.held.byLease) > 0
	if r.held.renewing {
		time.AfterFunc(r.lease/4, r.renewAll)
	}
}

// renewAll renews the leases in one statement, however many there are.
func (r *Runner) renewAll() {
	r.held.mu.Lock()
	leases := maps.Clone(r.held.byLease)
	r.scheduleRenewal() // beforehand, so that a connection that hangs does not delay the next
	r.held.mu.Unlock()
	if len(leases) == 0 {
		return
	}
	// Waiting for one row that is locked would put all the other leases at risk.
	renewed, err := r.renew(slices.Collect(maps.Values(leases)), "SKIP LOCKED")
	if err != nil {
		return // the next renewal may still come before the expiry
	}
	for _, lease := range renewed {
		delete(leases, lease)
	}
	for _, lockedOrLost := range leases {
		go r.renewAlone(lockedOrLost)
	}
}

// renewAlone waits for the job's row, and ends its run if the lease is gone.
func (r *Runner) renewAlone(lease heldLease) {
	renewed, err := r.renew([]heldLease{lease}, "")
	if err == nil && len(renewed) == 0 {
		lease.expiry.Reset(0)
	}
}

// renew extends leases, and returns those that it has. ifLocked follows FOR UPDATE.
func (r *Runner) renew(leases []heldLease, ifLocked string) ([]uuid.UUID, error) {
	ctx, cancel := r.leaseQueryContext(context.Background())
	defer cancel()
	var kinds, keys []string
	var ids []uuid.UUID
	expiries := map[uuid.UUID]*time.Timer{}
	for _, lease := range leases {
		kinds = append(kinds, lease.kind)
		keys = append(keys, lease.job.Key)
		ids = append(ids, lease.job.Lease)
		expiries[lease.job.Lease] = lease.expiry
	}
	began := time.Now()
	renewed, err := pg.Column[uuid.UUID](ctx, r.db, `
		WITH ours AS MATERIALIZED (
			SELECT kind, key
			FROM jobs JOIN unnest($1::text[], $2::text[], $3::uuid[]) held (kind, key, lease) USING (kind, key, lease)
			FOR UPDATE OF jobs `+ifLocked+`)
		UPDATE jobs SET run_at = now() + $4 FROM ours WHERE (jobs.kind, jobs.key) = (ours.kind, ours.key)
		RETURNING lease`, kinds, keys, ids, r.lease)
	for _, lease := range renewed {
		expiries[lease].Reset(r.safeTime() - time.Since(began))
	}
	return renewed, err
}
