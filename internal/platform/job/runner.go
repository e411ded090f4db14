package job

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/internal/platform/pg"
)

const (
	// retryPause is the wait after a failure to claim jobs, or while another process has the one that is wanted.
	retryPause = 250 * time.Millisecond
	// defaultLease bounds how long a crashed replica's job waits for another.
	defaultLease = 8 * time.Second
)

// lane is one queue of one kind. Kind.Concurrency limits the running jobs of each lane.
type lane struct{ Kind, Queue string }

// Runner runs the jobs of the kinds that it was given.
type Runner struct {
	db    *pgxpool.Pool
	log   *slog.Logger
	lease time.Duration
	kinds map[string]Kind
	wake  chan struct{}
	held  heldLeases

	mu      sync.Mutex
	running map[lane]int
}

// NewRunner returns a runner that knows no kinds yet.
func NewRunner(db *pgxpool.Pool, log *slog.Logger) *Runner {
	return &Runner{
		db:      db,
		log:     log,
		lease:   defaultLease,
		kinds:   map[string]Kind{},
		wake:    make(chan struct{}, 1),
		held:    heldLeases{byLease: map[uuid.UUID]heldLease{}},
		running: map[lane]int{},
	}
}

// Handle registers a kind. Call it before Run and Do.
func (r *Runner) Handle(kind Kind) {
	kind.Concurrency = max(kind.Concurrency, 1)
	if kind.Backoff == nil {
		kind.Backoff = defaultBackoff
	}
	r.kinds[kind.Name] = kind
}

// Enqueue is the package's Enqueue outside a transaction, followed by Wake.
func (r *Runner) Enqueue(ctx context.Context, jobs ...Job) error {
	defer r.Wake()
	return Enqueue(ctx, r.db, jobs...)
}

// Wake makes Run look for due jobs now. It never blocks.
func (r *Runner) Wake() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Run starts the jobs that are due whenever it is woken, until ctx ends and all have returned. It outlasts an outage
// of the database. It does not poll: for jobs that come due by time or from another process, see AnyDue.
func (r *Runner) Run(ctx context.Context) {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	missing := r.periodicJobs()
	for ctx.Err() == nil {
		err := Ensure(ctx, r.db, missing...)
		if err == nil {
			missing = nil
			err = r.startDue(ctx, &attempts)
		}
		if err != nil && !pg.IsOutage(err) {
			r.log.Error("cannot claim background jobs", "error", err)
		}
		var retry <-chan time.Time
		if err != nil {
			retry = time.After(retryPause)
		}
		select {
		case <-r.wake:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// periodicJobs returns the one job of each kind that runs at an interval.
func (r *Runner) periodicJobs() []Job {
	var jobs []Job
	for _, kind := range r.kinds {
		if kind.Every > 0 {
			jobs = append(jobs, Job{Kind: kind.Name})
		}
	}
	return jobs
}

// startDue claims as many due jobs as their lanes have room for, and runs each in the background.
func (r *Runner) startDue(ctx context.Context, attempts *sync.WaitGroup) error {
	queryCtx, cancel := r.leaseQueryContext(ctx)
	defer cancel()
	lanes, err := r.dueLanes(queryCtx)
	if err != nil {
		return err
	}
	room := map[lane]int{}
	for _, due := range lanes {
		kind, known := r.kinds[due.Kind]
		free := kind.Concurrency - r.runningIn(due)
		if known && free > 0 {
			room[due] = free
		}
	}
	if len(room) == 0 {
		return nil
	}
	claims, err := r.claim(queryCtx, room)
	if err != nil {
		return err
	}
	for due, jobs := range claims {
		r.addRunning(due, len(jobs))
		for _, job := range jobs {
			attempts.Go(func() { r.runInLane(ctx, due, job) })
		}
	}
	return nil
}

// runInLane attempts a job, logs a failure, and makes room for the lane's next job.
func (r *Runner) runInLane(ctx context.Context, l lane, job claimed) {
	defer r.Wake()
	defer r.addRunning(l, -1)
	err := r.attempt(ctx, r.kinds[l.Kind], job)
	if err != nil && ctx.Err() == nil && !pg.IsOutage(err) {
		r.log.Warn("a background job failed and will be retried", "kind", l.Kind, "queue", l.Queue, "error", err)
	}
}

func (r *Runner) runningIn(l lane) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running[l]
}

func (r *Runner) addRunning(l lane, count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[l] += count
}

// selectDueLanes finds the lanes in which a job is due. SELECT DISTINCT would read every waiting job. The recursion
// instead jumps along the index from each lane's earliest job to the next lane's, and so reads one entry a lane.
const selectDueLanes = `
	WITH RECURSIVE earliest AS (
		(SELECT kind, queue, run_at FROM jobs ORDER BY kind, queue, run_at LIMIT 1)
		UNION ALL
		SELECT following.* FROM earliest, LATERAL (
			SELECT kind, queue, run_at FROM jobs WHERE (kind, queue) > (earliest.kind, earliest.queue)
			ORDER BY kind, queue, run_at LIMIT 1
		) following
	)
	SELECT kind, queue FROM earliest WHERE run_at <= now()`

// AnyDue is an SQL expression for a server's poll. While it is true, call Runner.Wake.
const AnyDue = `EXISTS (` + selectDueLanes + `)`

func (r *Runner) dueLanes(ctx context.Context) ([]lane, error) {
	lanes, err := pg.Select[lane](ctx, r.db, selectDueLanes)
	if err != nil {
		return nil, fmt.Errorf("look for due jobs: %w", err)
	}
	return lanes, nil
}

// Do runs one job now, in this process, whether or not Run is running, and
// returns its error. While another process runs the job, Do waits. If handler is not
// nil it replaces the kind's own, so that a command can show progress or keep a
// result. Afterwards the job is deleted, snoozed or left to be retried, as after any run.
func (r *Runner) Do(ctx context.Context, job Job, handler Handler) error {
	kind := r.kinds[job.Kind]
	if handler != nil {
		kind.Handler = handler
	}
	for {
		claims, err := r.claimNow(ctx, job)
		if err != nil {
			return err
		}
		if len(claims) > 0 {
			defer r.Wake()
			return r.attempt(ctx, kind, claims[0])
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
