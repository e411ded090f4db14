package ledger

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// This file has what the ledger does differently for a host who acts for themselves.

// ErrForStaff refuses a host what would go against others.
var ErrForStaff = apperr.Forbidden.Errorf(
	"nothing was changed: this concerns a colleague's guest, or time off that is not yours, so it is for staff to settle")

// ErrNoBooking says that no booking has an id.
var ErrNoBooking = errNoBooking

// checkOwnRivals refuses to put a meeting before or beside anything but the host's own meetings and time off.
func checkOwnRivals(req Request, target *booking.Record, around booking.Timeline) error {
	if req.OnlyFor == 0 || !req.Action.OnMeeting() {
		return nil
	}
	state := &target.MeetingState
	hostsTime := booking.Slot{Resource: req.OnlyFor.Resource(), Start: state.Start, End: state.End}
	own := around.Overlapping(&hostsTime, math.MaxInt)
	for _, slot := range around.InTheWay(state, target.Meeting()) {
		isOwnMeeting := slices.ContainsFunc(own, func(o *booking.Slot) bool { return o.Meeting == slot.Meeting })
		if slot.Resource != hostsTime.Resource && !isOwnMeeting {
			return ErrForStaff
		}
	}
	return nil
}

// checkNobodyDisplaced refuses a host's decision that has just put a colleague's
// meeting in conflict, as undoing a release can. The transaction is then rolled back.
func checkNobodyDisplaced(ctx context.Context, tx *changelog.Tx, req Request) error {
	if req.OnlyFor == 0 {
		return nil
	}
	_, record, err := seatsWith(ctx, tx, req.Booking)
	if err != nil {
		return err
	}
	around, err := timelineAround(ctx, tx, record)
	if err != nil {
		return err
	}
	var inConflict []uuid.UUID
	for _, own := range record.MeetingState.Contested(record.Meeting()) {
		for _, other := range around.Overlapping(&own, math.MaxInt) {
			if other.Status == booking.SlotConflict {
				inConflict = append(inConflict, booking.ID(other.Meeting))
			}
		}
	}
	if len(inConflict) == 0 {
		return nil
	}
	rivals, err := recordsOfMeetings(ctx, tx, inConflict)
	if err != nil {
		return err
	}
	for _, rival := range rivals {
		state := &rival.MeetingState
		if state.ConflictSince.Equal(tx.Now) && !slices.Contains(state.HostIDs(), req.OnlyFor) {
			return ErrForStaff
		}
	}
	return nil
}

// OpenConflictsOf is OpenConflicts for one host's meetings or, with zero, for everybody's.
func (l *Ledger) OpenConflictsOf(
	ctx context.Context, host booking.HostID, now time.Time, limit int,
) ([]OpenConflict, error) {
	sql, args := openConflictsQuery(host, now, limit)
	open, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowToStructByPos[OpenConflict], sql, args...)
	if err != nil {
		return nil, fmt.Errorf("list the open conflicts: %w", err)
	}
	return open, nil
}

func openConflictsQuery(host booking.HostID, now time.Time, limit int) (sql string, args []any) {
	if host == 0 {
		return selectOpenConflicts, []any{now, limit}
	}
	// The slot of a host who allows overlaps is never in conflict, though its meeting can be, over a room.
	return `
		SELECT DISTINCT meeting_id, ends_at FROM slots lost
		WHERE status = 'conflict' AND ends_at > $1 AND EXISTS (
			SELECT FROM slots own
			WHERE own.status <> 'active' AND own.resource_id = $3
			  AND own.starts_at = lost.starts_at AND own.meeting_id = lost.meeting_id
			OFFSET 0)
		ORDER BY ends_at, meeting_id
		LIMIT $2`, []any{now, limit, int32(host)}
}

// hostFilter is a Filter's Host for a host's id, or for zero, which means everybody.
func hostFilter(host booking.HostID) string {
	if host == 0 {
		return ""
	}
	return host.String()
}
