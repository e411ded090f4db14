package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/internal/platform/pg"
)

// isOutsideStill is the SQL condition that the outside time t is no class for which somebody has signed up since.
const isOutsideStill = `NOT EXISTS (
	SELECT FROM bookings WHERE meeting_id = t.key AND status IN ('active', 'conflict', 'pending'))`

// OutsideTimes lists, by start, the outside busy time and the classes with no
// sign-up that overlap a period, for the given hosts and rooms or else for all.
func (l *Ledger) OutsideTimes(
	ctx context.Context, from, to time.Time, resources ...booking.Resource,
) ([]availability.OutsideTime, error) {
	b, err := l.Business(ctx)
	if err != nil {
		return nil, err
	}
	return outsideTimes(ctx, l.db, b, b.ReadersOf(resources...), booking.Period{Start: from, End: to})
}

func outsideTimes(
	ctx context.Context, q pg.Batcher, b *business.Business, readers []business.OutsideReader, period booking.Period,
) ([]availability.OutsideTime, error) {
	if len(readers) == 0 {
		return nil, nil
	}
	var times []availability.OutsideTime
	batch := &pgx.Batch{}
	batch.Queue(pg.ByIndex)
	queueOutsideTimes(batch, b, readers, func(booking.Resource) booking.Period { return period }, &times)
	if err := pg.ReadBatch(ctx, q, batch); err != nil {
		return nil, fmt.Errorf("read the time that is taken elsewhere: %w", err)
	}
	return times, nil
}

// queueOutsideTimes asks for what each reader has found in the period of its host or room.
func queueOutsideTimes(
	batch *pgx.Batch, b *business.Business, readers []business.OutsideReader,
	periodOf func(booking.Resource) booking.Period, times *[]availability.OutsideTime,
) {
	if len(readers) == 0 {
		return
	}
	var names, classesOf []string
	var resources []int32
	var starts, ends []time.Time
	for _, reader := range readers {
		resource := b.ReaderResource(reader)
		period := periodOf(resource)
		names = append(names, reader.Name)
		resources = append(resources, int32(resource))
		classesOf = append(classesOf, reader.ClassesOf)
		starts = append(starts, period.Start)
		ends = append(ends, period.End)
	}
	batch.Queue(`
		SELECT r.resource, t.key, t.starts_at, t.ends_at, r.classes_of, t.reader, t.seen_at, t.accepted
		FROM unnest($1::text[], $2::int[], $3::text[], $4::timestamptz[], $5::timestamptz[])
		AS r (name, resource, classes_of, starts, ends)
		JOIN outside_times t ON t.reader = r.name AND t.ends_at > r.starts AND t.starts_at < r.ends
		WHERE r.classes_of = '' OR `+isOutsideStill+`
		ORDER BY t.starts_at, t.ends_at, t.key`, names, resources, classesOf, starts, ends).Query(collectInto(times))
}

// queueOutsideTimesFor asks for the outside time of the hosts and rooms that the meetings need, while they need them.
func queueOutsideTimesFor(
	batch *pgx.Batch, b *business.Business, meetings []availability.Meeting, times *[]availability.OutsideTime,
) {
	if len(b.OutsideReaders) == 0 {
		return
	}
	periods := map[booking.Resource]booking.Period{}
	for i, m := range meetings {
		for _, resource := range resourcesOf(b, meetings[i:i+1]) {
			periods[resource] = periods[resource].Spanning(booking.Period{Start: m.Start, End: m.End})
		}
	}
	if len(periods) == 0 {
		return // to ReadersOf, none would mean all
	}
	readers := b.ReadersOf(slices.Collect(maps.Keys(periods))...)
	periodOf := func(resource booking.Resource) booking.Period { return periods[resource] }
	queueOutsideTimes(batch, b, readers, periodOf, times)
}

// resourcesOf returns the hosts and rooms that the meetings need.
func resourcesOf(b *business.Business, meetings []availability.Meeting) []booking.Resource {
	var resources []booking.Resource
	for _, m := range meetings {
		for _, host := range m.Hosts {
			resources = append(resources, host.ID.Resource())
		}
		for _, room := range b.RoomVersionsFor(m.Purpose, m.End) {
			resources = append(resources, room.ID.Resource())
		}
	}
	return resources
}
