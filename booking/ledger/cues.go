package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/pg"
)

// cueHorizon is how far ahead Cues looks for the next one, and so how often an idle reader asks.
const cueHorizon = 10 * time.Minute

// selectCues finds the confirmed bookings that start, or else end, after $1 and up to $2.
// No index has every booking's end, but one that lasts up to a day starts within a day of it.
const selectCues = `
	SELECT b.id, b.at
	FROM (` + distinctSources + `) sources, unnest(ARRAY['active', 'conflict']) wanted_status, LATERAL (
		SELECT id, starts_at AS at FROM bookings
		WHERE NOT $3 AND source = sources.name AND status = wanted_status AND starts_at > $1 AND starts_at <= $2
		UNION ALL
		SELECT id, ends_at FROM bookings
		WHERE $3 AND source = sources.name AND status = wanted_status
		  AND starts_at > $1 - interval '24 hours' AND starts_at <= $2
		  AND ends_at > $1 AND ends_at <= $2 AND ends_at <= starts_at + interval '24 hours'
		OFFSET 0
	) b
	UNION ALL
	SELECT id, ends_at
	FROM (
		SELECT id, ends_at, status FROM bookings
		WHERE $3 AND ends_at - starts_at > interval '24 hours' AND ends_at > $1 AND ends_at <= $2
		OFFSET 0
	) long
	WHERE status IN ('active', 'conflict')`

// Cues returns, in order, the cues of a schedule that have fallen due after a time, which is given for
// each lead, and are not too late. next is when to ask again, unless a booking gains an earlier cue.
func (l *Ledger) Cues(
	ctx context.Context, schedule timed.Schedule, after map[timed.Lead]time.Time, now time.Time,
) (due []timed.Cue, next time.Time, err error) {
	next = now.Add(cueHorizon)
	for lead, from := range after {
		if tooLate := now.Add(-schedule.Patience(lead)); from.Before(tooLate) {
			from = tooLate
		}
		ahead := time.Duration(lead)
		scan := func(row pgx.CollectableRow) (timed.Cue, error) {
			cue := timed.Cue{Lead: lead}
			err := row.Scan(&cue.Booking, &cue.At)
			cue.At = cue.At.Add(-ahead)
			return cue, err
		}
		cues, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, scan, selectCues,
			from.Add(ahead), next.Add(ahead), lead == timed.AtEnd)
		if err != nil {
			return nil, time.Time{}, fmt.Errorf("find the bookings that are due a %s: %w", lead.EventType(), err)
		}
		for _, cue := range cues {
			if !cue.At.After(now) {
				due = append(due, cue)
			} else if cue.At.Before(next) {
				next = cue.At
			}
		}
	}
	slices.SortFunc(due, timed.Cue.Compare)
	return due, next, nil
}

// EachDue calls handle, in batches and in order, with those of the cues that are owed an event, and their bookings.
func (l *Ledger) EachDue(
	ctx context.Context, schedule timed.Schedule, cues []timed.Cue, handle func([]timed.Due) error,
) error {
	for batch := range slices.Chunk(cues, pageSize) {
		due, err := l.owedAmong(ctx, schedule, batch)
		if err != nil {
			return err
		}
		if err := handle(due); err != nil {
			return err
		}
	}
	return nil
}

func (l *Ledger) owedAmong(ctx context.Context, schedule timed.Schedule, cues []timed.Cue) ([]timed.Due, error) {
	ids := make([]uuid.UUID, len(cues))
	for i, cue := range cues {
		ids[i] = cue.Booking
	}
	records, err := recordsByID(ctx, l.db, ids)
	if err != nil {
		return nil, err
	}
	bookings, err := bookingsWithRivals(ctx, l.db, records)
	if err != nil {
		return nil, err
	}
	places := make(map[uuid.UUID]int, len(bookings))
	for i, b := range bookings {
		places[b.ID] = i
	}
	now := l.log.Clock()
	var due []timed.Due
	for _, cue := range cues {
		i, exists := places[cue.Booking]
		if exists && schedule.WhyNot(cue, bookings[i], now) == "" && !timed.HeldSince(records[i]).After(cue.At) {
			due = append(due, timed.Due{Cue: cue, Booking: bookings[i]})
		}
	}
	return due, nil
}

// BookingAlone returns one booking, without the rest of its Detail.
func (l *Ledger) BookingAlone(ctx context.Context, id uuid.UUID) (booking.Booking, error) {
	return readBooking(ctx, l.db, id)
}
