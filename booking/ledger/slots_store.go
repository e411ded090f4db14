package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/pg"
)

// slotKeys identifies stored slots, as three arrays for slotsByKey.
type slotKeys struct {
	resources []int32
	starts    []time.Time
	meetings  []uuid.UUID
}

func (k *slotKeys) add(slot booking.Slot) {
	k.resources = append(k.resources, resourceID(slot.Resource, slot.Unit))
	k.starts = append(k.starts, slot.Start)
	k.meetings = append(k.meetings, booking.ID(slot.Meeting))
}

// slotsByKey is a FROM clause that gives, as "found", the slots whose keys are in $1, $2 and $3.
// OFFSET 0 keeps the planner from merging the subquery into a join, so each key is two index lookups.
const slotsByKey = `
	unnest($1::int[], $2::timestamptz[], $3::uuid[]) wanted (host, starts, id),
	LATERAL (
		SELECT ctid, * FROM slots
		WHERE status = 'active' AND resource_id = wanted.host AND starts_at = wanted.starts AND meeting_id = wanted.id
		UNION ALL
		SELECT ctid, * FROM slots
		WHERE status <> 'active' AND resource_id = wanted.host AND starts_at = wanted.starts AND meeting_id = wanted.id
		OFFSET 0
	) found`

func readSlots(ctx context.Context, q pg.Batcher, keys slotKeys) ([]booking.Slot, error) {
	slots, err := pg.QueryWithHints(ctx, q, pg.ByIndex, scanSlot,
		`SELECT `+slotColumns+` FROM `+slotsByKey, keys.resources, keys.starts, keys.meetings)
	if err != nil {
		return nil, fmt.Errorf("read the meetings' slots: %w", err)
	}
	return slots, nil
}

func deleteSlots(ctx context.Context, q pg.Querier, keys slotKeys) error {
	if len(keys.resources) == 0 {
		return nil
	}
	// The table has no primary key, so rows are deleted by ctid, their physical address.
	// With the addresses in an array, PostgreSQL goes straight to each row.
	_, err := q.Exec(ctx, `DELETE FROM slots WHERE ctid = ANY(ARRAY(SELECT found.ctid FROM `+slotsByKey+`))`,
		keys.resources, keys.starts, keys.meetings)
	if err != nil {
		return fmt.Errorf("delete the old slots: %w", err)
	}
	return nil
}

// storeSlots writes those of the meetings' slots that have changed. It deletes all the old ones before it
// inserts any, because two meetings that swap times would otherwise break the constraints halfway.
func (c *change) storeSlots(ctx context.Context, meetings []*trackedMeeting) error {
	const (
		table       = `slots (` + slotColumns + `, units, meeting_id)`
		columnCount = 11
	)
	var outdated slotKeys
	rows := &c.ledger.copyBuffer
	rows.Reset()
	for _, meeting := range meetings {
		before := meeting.before.Slots(meeting.uri)
		after := meeting.after.Slots(meeting.uri)
		for _, slot := range before {
			if !slices.Contains(after, slot) {
				outdated.add(slot)
			}
		}
		for _, slot := range after {
			if slices.Contains(before, slot) {
				continue
			}
			rows.Row(columnCount).
				Int(resourceID(slot.Resource, slot.Unit)).
				Time(slot.Start).
				Time(slot.End).
				Text(string(slot.Status)).
				Text(slot.Meeting).
				Time(slot.KeptAt).
				Time(slot.Claim).
				Text(string(slot.Excuses)).
				Int(int32(slot.Capacity)).
				Int(int32(c.unitsFor(&slot))).
				UUID(booking.ID(slot.Meeting))
		}
	}
	if err := deleteSlots(ctx, c.tx, outdated); err != nil {
		return err
	}
	return rows.Copy(ctx, c.tx, table)
}
