package ledger

import (
	"context"
	"time"

	"github.com/google/uuid"

	"slotkeeper/internal/platform/pg"
)

// maxEventsToLookUp is how many events a list reads to learn which bookings have changed.
const maxEventsToLookUp = 20_000

// filterByChange keeps the bookings that have had an event since the given time, unless that is zero.
//
// No index has the time of a change, since each delivery would pay for it. The change log names the bookings
// instead. If it has too many, or no longer reaches back so far, each booking's own row is checked.
func (l *Ledger) filterByChange(ctx context.Context, q *bookingQuery, since time.Time) error {
	if since.IsZero() {
		return nil
	}
	// Each event moves revised_at, which is in whole seconds and can run ahead of the clock.
	q.args["changed_since"] = since.Truncate(time.Second)
	q.where("b.revised_at >= @changed_since")

	subjects, complete, err := l.log.SubjectsSince(ctx, since, maxEventsToLookUp)
	if err != nil || !complete {
		return err
	}
	ids := []uuid.UUID{}
	for _, subject := range subjects {
		// The subject of an event that is not about a booking is no id, or that of no booking.
		if id, err := uuid.Parse(subject); err == nil {
			ids = append(ids, id)
		}
	}
	const condition = "b.id = ANY(@changed)"
	q.args["changed"] = ids
	if q.lookup != "" {
		q.where(condition)
		return nil
	}
	q.lookup = condition
	q.hints = pg.ByIndex
	return nil
}

// asOf returns Page.AsOf, and must be called before the page is read.
func (l *Ledger) asOf(ctx context.Context, f Filter) (time.Time, error) {
	if f.UpdatedSince.IsZero() || f.Cursor != "" {
		return time.Time{}, nil
	}
	return l.log.Settled(ctx)
}
