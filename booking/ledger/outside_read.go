package ledger

import (
	"context"
	"fmt"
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
	queueOutsideTimes(batch, b, readers, period, &times)
	if err := pg.ReadBatch(ctx, q, batch); err != nil {
		return nil, fmt.Errorf("read the time that is taken elsewhere: %w", err)
	}
	return times, nil
}

func queueOutsideTimes(
	batch *pgx.Batch, b *business.Business, readers []business.OutsideReader, period booking.Period,
	times *[]availability.OutsideTime,
) {
	if len(readers) == 0 {
		return
	}
	args := append(readerColumns(b, readers), period.Start, period.End)
	batch.Queue(`
		SELECT r.resource, t.key, t.starts_at, t.ends_at, r.classes_of, t.reader, t.seen_at, t.accepted
		FROM `+readersTable+` JOIN outside_times t ON t.reader = r.name
		WHERE t.ends_at > $4 AND t.starts_at < $5 AND (r.classes_of = '' OR `+isOutsideStill+`)
		ORDER BY t.starts_at, t.ends_at, t.key`, args...).Query(collectInto(times))
}

// readersTable is a FROM clause that gives, as r, the readers whose readerColumns are in $1 to $3.
const readersTable = `unnest($1::text[], $2::int[], $3::text[]) r (name, resource, classes_of)`

func readerColumns(b *business.Business, readers []business.OutsideReader) []any {
	var names, classesOf []string
	var resources []int32
	for _, reader := range readers {
		names = append(names, reader.Name)
		resources = append(resources, int32(b.ReaderResource(reader)))
		classesOf = append(classesOf, reader.ClassesOf)
	}
	return []any{names, resources, classesOf}
}

// readersFor returns the readers of the hosts and rooms that the meetings need.
func readersFor(b *business.Business, meetings []availability.Meeting) []business.OutsideReader {
	if len(b.OutsideReaders) == 0 {
		return nil
	}
	resources := resourcesOf(b, meetings)
	if len(resources) == 0 {
		return nil // to ReadersOf, none would mean all
	}
	return b.ReadersOf(resources...)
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
