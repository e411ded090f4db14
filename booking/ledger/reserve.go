package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/changelog"
)

// reservationLife is how long a request keeps its time while its provider is
// asked to confirm it. It outlasts the call, and the fetches after one that got no answer.
const reservationLife = 3 * time.Minute

// ErrTakenMeanwhile refuses a reservation for which more is in the way than its caller saw.
var ErrTakenMeanwhile = errors.New("the time has just been taken")

// ErrEndedMeanwhile refuses a reservation for a request that was canceled or released since its caller saw it.
var ErrEndedMeanwhile = errors.New("the request has just been withdrawn or answered")

// Reserve holds the time of requests that are about to be confirmed at their
// provider, which cannot be asked under the ledger's lock. Each request may
// overlap what its Standing has in its way, and nothing else.
func (l *Ledger) Reserve(ctx context.Context, requests []Standing, actor string) error {
	meetings := meetingsOfStandings(requests)
	return l.write(ctx, func(tx *changelog.Tx, p *setup) error {
		if err := checkReviewed(ctx, tx); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE FROM reservations WHERE expires_at < now() OR meeting_id = ANY($1)`, meetings)
		if err != nil {
			return fmt.Errorf("drop old reservations: %w", err)
		}
		tx.Touch()
		return l.editMeetings(ctx, tx, p, changelog.Staff, meetings, func(c *change) error {
			return c.reserve(ctx, requests, actor)
		})
	})
}

func (c *change) reserve(ctx context.Context, requests []Standing, actor string) error {
	records := make([]*booking.Record, len(requests))
	for i, request := range requests {
		records[i] = c.findOrCreate(request.URI).Record
	}
	current, err := standingsOf(ctx, c.tx, c.setup.Business, c.tx.Now, records)
	if err != nil {
		return err
	}
	for i, record := range records {
		isReleasedSince := requests[i].Status.Live() && !current[i].Status.Live()
		if current[i].State == booking.Canceled || isReleasedSince {
			return ErrEndedMeanwhile
		}
		if actor == booking.Automatic {
			c.noteAutomatic(record.Meeting())
		}
		if obstacles := current[i].obstacles; len(obstacles) > 0 {
			if stampOf(obstacles) != stampOf(requests[i].obstacles) {
				return ErrTakenMeanwhile
			}
			// The provider's webhook can come before its answer, and must find the overlap allowed.
			record.AllowInAdvance(c.storedSeats[record.Meeting()], availability.Excuses(obstacles, c.tx.Now), actor, c.tx.Now)
			c.byURI[record.URI].markEditedByStaff()
		}
	}
	_, err = c.tx.Exec(ctx, `INSERT INTO reservations (meeting_id, expires_at) SELECT unnest($1::uuid[]), now() + $2`,
		meetingsOfStandings(requests), reservationLife)
	if err != nil {
		return fmt.Errorf("reserve the requests' time: %w", err)
	}
	return nil
}

// noteAutomatic says in the history of a meeting's requests that Slotkeeper confirms them by itself.
func (c *change) noteAutomatic(meeting string) {
	for _, seat := range c.storedSeats[meeting] {
		if seat.ProviderState() == booking.Pending && seat.NoteAutomatic(c.tx.Now) {
			c.byURI[seat.URI].markEditedByStaff()
		}
	}
}

// Unreserve takes back what Reserve did, for requests that were not confirmed.
// If one still might be, keepTime leaves its time reserved until that runs out.
func (l *Ledger) Unreserve(ctx context.Context, requests []Standing, actor string, keepTime bool) error {
	meetings := meetingsOfStandings(requests)
	return l.write(ctx, func(tx *changelog.Tx, p *setup) error {
		if !keepTime {
			if _, err := tx.Exec(ctx, `DELETE FROM reservations WHERE meeting_id = ANY($1)`, meetings); err != nil {
				return fmt.Errorf("drop the reservations: %w", err)
			}
		}
		tx.Touch()
		return l.editMeetings(ctx, tx, p, changelog.Staff, meetings, func(c *change) error {
			for _, request := range requests {
				tracked := c.findOrCreate(request.URI)
				withdrawn := tracked.WithdrawAdvance(actor, tx.Now)
				if withdrawn {
					tracked.markEditedByStaff()
				}
			}
			return nil
		})
	})
}

func meetingsOfStandings(standings []Standing) []uuid.UUID {
	ids := make([]uuid.UUID, len(standings))
	for i, s := range standings {
		ids[i] = booking.ID(s.Meeting)
	}
	return ids
}

// reservationEnds says until when each meeting's time is reserved, if it is still a request. There are only ever a few.
type reservationEnds = map[uuid.UUID]time.Time

func queueReservations(batch *pgx.Batch, ends reservationEnds) {
	const query = `SELECT meeting_id, expires_at - now() FROM reservations WHERE expires_at > now()`
	batch.Queue(query).Query(func(rows pgx.Rows) error {
		var meeting uuid.UUID
		var left time.Duration
		_, err := pgx.ForEachRow(rows, []any{&meeting, &left}, func() error {
			ends[meeting] = time.Now().Add(left) // the database's clock may differ from this one
			return nil
		})
		return err
	})
}
