// Package alerts tells people what needs them. It compares the conditions that
// hold now with the alerts that are open, so that each is raised once and
// cleared once, whichever replica notices and however often.
package alerts

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/booking/alert"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/hours"
	"slotkeeper/internal/platform/job"
)

const (
	jobKind = "alerts"
	// reviewInterval is the time between reviews while something is going on.
	reviewInterval = 2 * time.Second
	// quietInterval is the time between them otherwise, when only the clock can change what is wrong.
	quietInterval = time.Minute
	// badSignaturesPause is how long an alert of bad signatures stays cleared. Anybody can
	// send those, and could otherwise raise it again after each good delivery.
	badSignaturesPause = 10 * time.Minute
)

// Present is what is wrong just now.
type Present struct {
	Conditions []alert.Condition
	Conflicts  []Conflict
	// Zone is the business's, in which messages give times.
	Zone hours.Zone
}

// Finder returns what is wrong as of now.
type Finder func(ctx context.Context, now time.Time) (Present, error)

// Monitor keeps the alerts in step with the present.
type Monitor struct {
	db      *pgxpool.Pool
	changes *changelog.Log
	jobs    *job.Runner
	find    Finder
}

// New returns a monitor that calls find on one replica at a time, while jobs runs: each
// minute, and when Watch sees a reason to. If find fails, the alerts stay as they are.
func New(db *pgxpool.Pool, changes *changelog.Log, jobs *job.Runner, find Finder) *Monitor {
	m := &Monitor{db: db, changes: changes, jobs: jobs, find: find}
	jobs.Handle(job.Kind{
		Name:    jobKind,
		Every:   quietInterval,
		Backoff: func(int) time.Duration { return 5 * reviewInterval },
		Handler: func(ctx context.Context, _ job.Run) error { return m.review(ctx, time.Now()) },
	})
	return m
}

// Review raises and clears alerts at once, as if the time were now.
func (m *Monitor) Review(ctx context.Context, now time.Time) error {
	return m.jobs.Do(ctx, job.Job{Kind: jobKind}, func(ctx context.Context, _ job.Run) error {
		return m.review(ctx, now)
	})
}

// review returns what a job's handler does.
func (m *Monitor) review(ctx context.Context, now time.Time) error {
	present, err := m.present(ctx, now)
	if err != nil {
		return err
	}
	if err := m.update(ctx, present, now); err != nil {
		return err
	}
	mayFallDue := func(c Conflict) bool { return now.Sub(c.Since) <= maxWait }
	if slices.ContainsFunc(present.Conflicts, mayFallDue) {
		return job.Snooze(reviewInterval)
	}
	return nil
}

// update makes the stored alerts agree with the present.
func (m *Monitor) update(ctx context.Context, present Present, now time.Time) error {
	// Most reviews change nothing, and so need not take the ledger's lock.
	open, err := loadOpen(ctx, m.db)
	if err != nil {
		return err
	}
	if len(diff(open, present, now)) == 0 {
		return nil
	}
	// The comparison is repeated under the lock, as a replica that lost its lease may be doing the same.
	return m.changes.Write(ctx, func(tx *changelog.Tx) error {
		open, err := loadOpen(ctx, tx)
		if err != nil {
			return err
		}
		for _, change := range diff(open, present, now) {
			if err := change.store(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// present joins what the finder sees with what servers have reported, and leaves out what is paused.
func (m *Monitor) present(ctx context.Context, now time.Time) (Present, error) {
	present, err := m.find(ctx, now)
	if err != nil {
		return Present{}, err
	}
	pausedSources, err := m.clearedSince(ctx, alert.BadSignatures, now.Add(-badSignaturesPause))
	if err != nil {
		return Present{}, err
	}
	reported, err := m.reported(ctx)
	if err != nil {
		return Present{}, err
	}
	isPaused := func(c alert.Condition) bool {
		return c.Kind == alert.BadSignatures && slices.Contains(pausedSources, c.Subject)
	}
	present.Conditions = slices.DeleteFunc(slices.Concat(present.Conditions, reported), isPaused)
	return present, nil
}
