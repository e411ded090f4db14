package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/pg"
)

// OpenConflict is a meeting that is in conflict and not yet over.
type OpenConflict struct {
	MeetingID uuid.UUID
	End       time.Time
}

// selectOpenConflicts selects up to $2 meetings in conflict that end after $1. A meeting has a slot for each host.
const selectOpenConflicts = `
	SELECT DISTINCT meeting_id, ends_at FROM slots
	WHERE status = 'conflict' AND ends_at > $1
	ORDER BY ends_at, meeting_id
	LIMIT $2`

// OpenConflicts lists up to limit meetings in conflict that are not over by now, soonest first.
func (l *Ledger) OpenConflicts(ctx context.Context, now time.Time, limit int) ([]OpenConflict, error) {
	return l.OpenConflictsOf(ctx, 0, now, limit)
}

// BookingsInConflict returns the ids of the bookings in conflict, in the meetings that OpenConflicts lists.
func (l *Ledger) BookingsInConflict(ctx context.Context, now time.Time, limit int) ([]uuid.UUID, error) {
	ids, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowTo[uuid.UUID], `
		SELECT id FROM (`+seatsOf(selectOpenConflicts)+`) seats WHERE status = 'conflict'`, now, limit)
	if err != nil {
		return nil, fmt.Errorf("list the bookings in conflict: %w", err)
	}
	return ids, nil
}

// seatsOf selects the bookings of the meetings whose meeting_id a query selects.
// OFFSET 0 keeps the planner from choosing any index but that on meeting_id.
func seatsOf(meetings string) string {
	return `
		SELECT seat.* FROM (` + meetings + `) meeting,
		LATERAL (SELECT uri, record, id, status FROM bookings WHERE meeting_id = meeting.meeting_id OFFSET 0) seat`
}

// CountConflicts counts, up to limit, the meetings in conflict that are not over by now.
func (l *Ledger) CountConflicts(ctx context.Context, now time.Time, limit int) (int, error) {
	counts, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowTo[int],
		`SELECT count(*) FROM (`+selectOpenConflicts+`) open_conflicts`, now, limit)
	if err != nil {
		return 0, fmt.Errorf("count the open conflicts: %w", err)
	}
	return counts[0], nil
}
