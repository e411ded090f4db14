package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/pg"
)

// The table slots has no index over all its rows. Each index is partial, on active slots or on others,
// and PostgreSQL uses one only for a query that repeats its condition on status. Queries here therefore
// ask for each kind by itself, and join the answers with UNION ALL.

// slotColumns are the columns that scanSlot reads.
const slotColumns = `resource_id, starts_at, ends_at, status, meeting, kept_at, claim, excuses, capacity`

// idsPerRoom is how many values of resource_id each room has: one for each unit, and one for the slots that have none.
const idsPerRoom = 128

// resourceID is the slot's resource_id. A host's is their id, and those of a room are negative.
func resourceID(resource booking.Resource, unit int) int32 {
	if resource.IsRoom() {
		return int32(resource)*idsPerRoom - int32(unit)
	}
	return int32(resource)
}

func scanSlot(row pgx.CollectableRow) (booking.Slot, error) {
	var slot booking.Slot
	var resourceID int32
	// pgx scans into built-in types without reflection.
	err := row.Scan(
		&resourceID,
		&slot.Start,
		&slot.End,
		(*string)(&slot.Status),
		&slot.Meeting,
		&slot.KeptAt,
		&slot.Claim,
		(*string)(&slot.Excuses),
		&slot.Capacity,
	)
	slot.Resource = booking.Resource(resourceID)
	if slot.Resource.IsRoom() {
		slot.Resource = booking.Resource(resourceID / idsPerRoom)
		slot.Unit = int(-resourceID % idsPerRoom)
	}
	return slot, err
}

// selectOverlappingSlots finds the slots that take up time within any of the spans $1, $2 and $3.
// slot_area turns a host and a time into a box, so that && finds overlaps in a GiST index.
//
// The condition on the last earlier slot changes no result. Active slots never overlap each other, so if
// the last one that starts before the span's end is over by its start, none overlaps the span. That takes
// one B-tree lookup, and for a free time it spares the slower GiST search.
//
// OFFSET 0 keeps the planner from merging the subquery into a join, so it runs once for each span.
const selectOverlappingSlots = `
	SELECT found.*
	FROM unnest($1::int[], $2::timestamptz[], $3::timestamptz[]) span (host, starts, ends),
	LATERAL (
		SELECT ` + slotColumns + ` FROM slots
		WHERE status = 'active'
		  AND slot_area(resource_id, starts_at, ends_at) && slot_area(span.host, span.starts, span.ends)
		  AND span.starts < (
			SELECT ends_at FROM slots last_earlier
			WHERE status = 'active' AND resource_id = span.host AND starts_at < span.ends
			ORDER BY starts_at DESC
			LIMIT 1
		  )
		UNION ALL
		SELECT ` + slotColumns + ` FROM slots
		WHERE status IN ('conflict', 'allowed')
		  AND slot_area(resource_id, starts_at, ends_at) && slot_area(span.host, span.starts, span.ends)
		OFFSET 0
	) found`

// selectOverlappingRoomSlots is selectOverlappingSlots for rooms. Its box spans all of a room's units.
const selectOverlappingRoomSlots = `
	SELECT found.*
	FROM unnest($1::int[], $2::timestamptz[], $3::timestamptz[]) span (room, starts, ends),
	LATERAL (
		SELECT bound_box(slot_area(room, starts, ends), slot_area(room - $4, starts, ends)) AS area OFFSET 0
	) units,
	LATERAL (
		SELECT ` + slotColumns + ` FROM slots
		WHERE status = 'active' AND slot_area(resource_id, starts_at, ends_at) && area
		UNION ALL
		SELECT ` + slotColumns + ` FROM slots
		WHERE status IN ('conflict', 'allowed') AND slot_area(resource_id, starts_at, ends_at) && area
		OFFSET 0
	) found`

// selectOverlappingRequests finds the slots of requests, none of which has a unit.
const selectOverlappingRequests = `
	SELECT found.*
	FROM unnest($1::int[], $2::timestamptz[], $3::timestamptz[]) span (resource, starts, ends),
	LATERAL (
		SELECT ` + slotColumns + ` FROM slots
		WHERE status = 'pending'
		  AND slot_area(resource_id, starts_at, ends_at) && slot_area(span.resource, span.starts, span.ends)
		OFFSET 0
	) found`

// takenSlotsOverlapping returns the stored slots of confirmed meetings that
// overlap any of the given slots. It may return one more than once.
func takenSlotsOverlapping(ctx context.Context, q pg.Batcher, slots []booking.Slot) ([]booking.Slot, error) {
	return findSlots(ctx, q, slots, queueTakenSlots)
}

// requestedSlotsOverlapping is takenSlotsOverlapping for the slots of requests.
func requestedSlotsOverlapping(ctx context.Context, q pg.Batcher, slots []booking.Slot) ([]booking.Slot, error) {
	return findSlots(ctx, q, slots, queueRequestedSlots)
}

// liveSlotsOverlapping is takenSlotsOverlapping for both the confirmed and the requested slots.
func liveSlotsOverlapping(ctx context.Context, q pg.Batcher, slots []booking.Slot) ([]booking.Slot, error) {
	return findSlots(ctx, q, slots, queueTakenSlots, queueRequestedSlots)
}

// slotSearch adds queries to a batch, which append to found the slots of one kind that overlap a timeline.
type slotSearch func(batch *pgx.Batch, timeline booking.Timeline, found *[]booking.Slot)

// findSlots runs searches for what overlaps the given slots, in one round trip.
func findSlots(
	ctx context.Context, q pg.Batcher, slots []booking.Slot, searches ...slotSearch,
) ([]booking.Slot, error) {
	if len(slots) == 0 {
		return nil, nil
	}
	timeline := booking.NewTimeline(slots)
	var found []booking.Slot
	batch := &pgx.Batch{}
	batch.Queue(pg.ByIndex)
	for _, search := range searches {
		search(batch, timeline, &found)
	}
	if err := pg.ReadBatch(ctx, q, batch); err != nil {
		return nil, fmt.Errorf("look for overlapping slots: %w", err)
	}
	return found, nil
}

func queueTakenSlots(batch *pgx.Batch, timeline booking.Timeline, found *[]booking.Slot) {
	rooms := timeline.Rooms()
	spansOf(timeline[len(rooms):]).queue(batch, found, selectOverlappingSlots)
	spansOf(rooms).queue(batch, found, selectOverlappingRoomSlots, booking.MaxCapacity)
}

func queueRequestedSlots(batch *pgx.Batch, timeline booking.Timeline, found *[]booking.Slot) {
	spansOf(timeline).queue(batch, found, selectOverlappingRequests)
}

// queue adds a query for the slots in the spans, which are its first three parameters.
func (spans timeSpans) queue(batch *pgx.Batch, found *[]booking.Slot, sql string, more ...any) {
	if len(spans.resources) == 0 {
		return
	}
	args := append([]any{spans.resources, spans.starts, spans.ends}, more...)
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*found, err = pgx.AppendRows(*found, rows, scanSlot)
		return err
	})
}

// timeSpans are stretches of hosts' or rooms' time, as three arrays for a query.
type timeSpans struct {
	resources []int32
	starts    []time.Time
	ends      []time.Time
}

// spansOf joins the slots of each resource that overlap or touch, so that one search covers them.
func spansOf(timeline booking.Timeline) timeSpans {
	var spans timeSpans
	for _, cluster := range timeline {
		resource := resourceID(cluster.Resource, 0)
		last := len(spans.resources) - 1
		if last >= 0 && spans.resources[last] == resource && spans.ends[last].Equal(cluster.Start) {
			spans.ends[last] = cluster.End
			continue
		}
		spans.resources = append(spans.resources, resource)
		spans.starts = append(spans.starts, cluster.Start)
		spans.ends = append(spans.ends, cluster.End)
	}
	return spans
}

// distinctSlots keeps the first slot of each meeting on each resource. It edits the list in place.
func distinctSlots(slots []booking.Slot) []booking.Slot {
	type resourceAndMeeting struct {
		resource booking.Resource
		meeting  string
	}
	seen := make(map[resourceAndMeeting]bool, len(slots))
	return slices.DeleteFunc(slots, func(slot booking.Slot) bool {
		key := resourceAndMeeting{resource: slot.Resource, meeting: slot.Meeting}
		isRepeat := seen[key]
		seen[key] = true
		return isRepeat
	})
}

// timelineAround returns the timeline of the stored slots at the times of the records' confirmed meetings.
func timelineAround(ctx context.Context, q pg.Batcher, records ...*booking.Record) (booking.Timeline, error) {
	var own []booking.Slot
	for _, record := range records {
		own = append(own, record.MeetingState.Contested(record.Meeting())...)
	}
	slots, err := takenSlotsOverlapping(ctx, q, own)
	if err != nil {
		return nil, err
	}
	return booking.NewTimeline(distinctSlots(slots)), nil
}
