package changelog

import (
	"context"
	"fmt"
	"time"

	"slotkeeper/internal/platform/apperr"
)

// clockAllowance is how far the clocks of two replicas may differ without Settled promising too much.
const clockAllowance = 5 * time.Second

// eventsPerRead bounds how many events SubjectsSince holds at once.
const eventsPerRead = 1000

// Settled returns a time such that every change dated before it is visible to a read that begins now.
// A change is dated when its write begins, so this waits for the write that is under way.
func (l *Log) Settled(ctx context.Context) (time.Time, error) {
	now := l.Clock()
	// The lock ends with the statement, whose commit must not wait for the disk while it keeps writers out.
	_, err := l.db.Exec(ctx,
		`SELECT set_config('synchronous_commit', 'off', true) FROM changelog_head WHERE single FOR KEY SHARE`)
	if err != nil {
		return time.Time{}, fmt.Errorf("wait for the write that is under way: %w", err)
	}
	return now.Add(-clockAllowance).UTC().Truncate(time.Second), nil
}

// SubjectsSince returns the subject of each event at or after t. It reports
// false, and returns none, if there are more than most or some may have been pruned.
func (l *Log) SubjectsSince(ctx context.Context, t time.Time, most int) ([]string, bool, error) {
	var last int64
	var start *int64
	// Asking first whether the oldest chunk within reach is early enough saves going through them all in vain.
	err := l.db.QueryRow(ctx, `
		SELECT seq, CASE
			WHEN (SELECT at FROM changelog WHERE last_seq >= seq - $2 ORDER BY last_seq LIMIT 1) < $1
			THEN (SELECT last_seq FROM changelog WHERE at < $1 ORDER BY last_seq DESC LIMIT 1)
			WHEN seq <= $2 AND pruned = 0 THEN 0
		END
		FROM changelog_head WHERE single`, t, most).Scan(&last, &start)
	if err != nil {
		return nil, false, fmt.Errorf("find the events since %s: %w", t.Format(time.RFC3339), err)
	}
	if start == nil {
		return nil, false, nil
	}
	var subjects []string
	for after := *start; after < last; after += eventsPerRead {
		events, err := l.Read(ctx, after, eventsPerRead)
		if apperr.KindOf(err) == apperr.Gone {
			return nil, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		for _, event := range events {
			subjects = append(subjects, event.Subject)
		}
	}
	return subjects, true, nil
}
