package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/internal/platform/pg"
)

// unpaidLife is how long a request that waits for its payment closes its time.
const unpaidLife = 30 * time.Minute

// storedCalendar is a calendar, and the reservations that it has counted as taken.
type storedCalendar struct {
	*availability.Calendar
	reservations reservationEnds
}

// loadCalendar reads all that can be in the way of meetings like the given ones, between their starts and ends.
// That takes one round trip, and more only if it meets requests or moves whose outcome is not known.
func loadCalendar(
	ctx context.Context, q pg.Batcher, b *business.Business, now time.Time, meetings ...availability.Meeting,
) (storedCalendar, error) {
	var spans []booking.Slot
	var period booking.Period
	for _, m := range meetings {
		spans = append(spans, availability.Reach(b, m)...)
		period = period.Spanning(booking.Period{Start: m.Start, End: m.End})
	}
	timeline := booking.NewTimeline(spans)

	var taken, requested []booking.Slot
	var outside []availability.OutsideTime
	var moves []PendingMove
	reservations := reservationEnds{}
	batch := &pgx.Batch{}
	batch.Queue(pg.ByIndex)
	queueReservations(batch, reservations)
	batch.Queue(selectReservedMoves).Query(collectInto(&moves))
	queueTakenSlots(batch, timeline, &taken)
	queueRequestedSlots(batch, timeline, &requested)
	queueOutsideTimesFor(batch, b, meetings, &outside)
	if err := pg.ReadBatch(ctx, q, batch); err != nil {
		return storedCalendar{}, fmt.Errorf("read what takes the time: %w", err)
	}

	requested, err := weighRequests(ctx, q, requested, reservations, now)
	if err != nil {
		return storedCalendar{}, err
	}
	moves, err = keepUnseen(ctx, q, moves)
	if err != nil {
		return storedCalendar{}, err
	}
	slots := append(distinctSlots(append(taken, requested...)), reservedSlots(b, moves)...)
	calendar := availability.NewCalendar(b.Between(period.Start, period.End), slots, outside...)
	return storedCalendar{Calendar: calendar, reservations: reservations}, nil
}

// weighRequests drops the slots of requests that have gone unpaid too long, and
// counts as taken those of requests that their provider is being asked to confirm.
func weighRequests(
	ctx context.Context, q pg.Batcher, slots []booking.Slot, reservations reservationEnds, now time.Time,
) ([]booking.Slot, error) {
	if len(slots) == 0 {
		return nil, nil
	}
	ids := make([]uuid.UUID, len(slots))
	for i, slot := range slots {
		ids[i] = booking.ID(slot.Meeting)
	}
	seats, err := seatsByMeeting(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	var weighed []booking.Slot
	for i, slot := range slots {
		_, isReserved := reservations[ids[i]]
		switch {
		case isReserved:
			slot.Status = booking.SlotAllowed
		case lapseOf(seats[ids[i]]).Before(now):
			continue
		}
		weighed = append(weighed, slot)
	}
	return weighed, nil
}

// lapseOf returns until when a requested meeting closes its time: for good, unless all its seats wait for payment.
func lapseOf(seats []*booking.Record) time.Time {
	var lapse time.Time
	for _, seat := range seats {
		if !seat.Status.Live() {
			continue
		}
		if payment := seat.Booking().Payment; payment == nil || payment.Paid {
			return endOfTime
		}
		if own := seat.BookedAt().Add(unpaidLife); own.After(lapse) {
			lapse = own
		}
	}
	return lapse
}

// describe fills in the obstacles' names and texts, and keeps the first MaxRivals of them.
func describe(
	ctx context.Context, q pg.Batcher, b *business.Business, obstacles []availability.Obstacle,
) ([]availability.Obstacle, error) {
	obstacles = slices.Clone(firstN(obstacles, booking.MaxRivals))
	var ids []uuid.UUID
	for _, o := range obstacles {
		if o.Meeting != "" {
			ids = append(ids, booking.ID(o.Meeting))
		}
	}
	var meetings []booking.Meeting
	if len(ids) > 0 {
		var err error
		if meetings, err = meetingsByID(ctx, q, ids); err != nil {
			return nil, err
		}
	}
	for i := range obstacles {
		o := &obstacles[i]
		guest := ""
		for _, m := range meetings {
			if m.URI == o.Meeting && len(m.Bookings) > 0 {
				o.Booking = m.Bookings[0].ID
				guest = m.Bookings[0].Invitee.Name
			}
		}
		o.Describe(b.NameOf(o.Resource), guest)
	}
	return obstacles, nil
}

// meetingOf is a stored meeting as one that is wanted.
func meetingOf(b *business.Business, seats []*booking.Record) availability.Meeting {
	state := &seats[0].MeetingState
	m := availability.Meeting{
		URI:     seats[0].Meeting(),
		Purpose: booking.PurposeOf(seats),
		Start:   state.Start,
		End:     state.End,
	}
	for _, id := range state.HostIDs() {
		if host, found := b.Host(id); found {
			m.Hosts = append(m.Hosts, host)
		}
	}
	return m
}
