package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/internal/platform/pg"
)

// Detail is one booking with all that its page shows.
type Detail struct {
	booking.Booking
	// History is oldest first.
	History []booking.Entry `json:"history" nullable:"false"`
	// Undoable is the decision that undo would take back.
	Undoable *booking.Decision `json:"undoable"`
	// Stamp goes with a decision, which is refused if the booking or its rivals have changed since.
	Stamp string `json:"stamp"`
	// WaitsBecause is left for the caller to fill in.
	WaitsBecause string `json:"waits_because" doc:"Why a request for a service that is confirmed when free still waits"`

	// Claim is since when its meeting has been confirmed for this time.
	Claim time.Time `json:"-"`
	// Chain is the run of reschedules that it is part of, oldest first, or empty.
	Chain []booking.Booking `json:"-"`
	// Rivals are the bookings that ConflictsWith names.
	Rivals []booking.Booking `json:"-"`
	// Others are the other live bookings of its meeting.
	Others []booking.Booking `json:"-"`
	// StillExpected says that it is released, and that its guest has not been told.
	StillExpected bool `json:"-"`
	// Erased says that its guest's details were erased.
	Erased bool `json:"-"`
	// InTheWay, for a request, is what keeps it from being confirmed.
	InTheWay []availability.Obstacle `json:"-"`
	// TimeOff is that which its meeting overlaps without staff having allowed it.
	TimeOff []booking.Absence `json:"-"`
}

// Booking returns one booking.
func (l *Ledger) Booking(ctx context.Context, id uuid.UUID) (Detail, error) {
	seats, record, err := seatsWith(ctx, l.db, id)
	if err != nil {
		return Detail{}, err
	}
	detail := Detail{
		Booking:       record.Booking(),
		History:       booking.HistoryOf(record, seats),
		Claim:         record.MeetingState.Claim,
		StillExpected: record.StillExpected(),
		Erased:        record.Erased,
		TimeOff:       record.MeetingState.UnexcusedTimeOff(),
	}
	if holder, last := booking.LastDecision(record, seats); holder != nil {
		detail.Undoable = &last
	}
	for _, other := range seats {
		if other != record && other.Status.Live() {
			detail.Others = append(detail.Others, other.Booking())
		}
	}
	var standings []Standing
	err = pg.Together(ctx,
		func() error { return l.addOverlaps(ctx, &detail, record) },
		pg.Into(&standings, func() ([]Standing, error) { return l.readStandings(ctx, []*booking.Record{record}) }),
		pg.Into(&detail.Chain, func() ([]booking.Booking, error) { return l.RescheduleChain(ctx, detail.Booking) }),
	)
	if err != nil {
		return Detail{}, err
	}
	detail.InTheWay = standings[0].InTheWay
	return detail, nil
}

// seatsWith returns all the records of a booking's meeting, and the booking's own among them.
func seatsWith(ctx context.Context, q pg.Batcher, id uuid.UUID) ([]*booking.Record, *booking.Record, error) {
	seats, err := pg.QueryWithHints(ctx, q, pg.ByIndex, scanRecord, `
		SELECT uri, record FROM bookings
		WHERE meeting_id = (SELECT meeting_id FROM bookings WHERE id = $1)
		ORDER BY uri`, id)
	if err != nil {
		return nil, nil, fmt.Errorf("read the meeting of booking %s: %w", id, err)
	}
	index := slices.IndexFunc(seats, func(r *booking.Record) bool { return r.Status != "" && booking.ID(r.URI) == id })
	if index < 0 {
		return nil, nil, errNoBooking
	}
	return seats, seats[index], nil
}

// readBooking returns one booking, without the rest of its Detail.
func readBooking(ctx context.Context, q pg.Batcher, id uuid.UUID) (booking.Booking, error) {
	_, record, err := seatsWith(ctx, q, id)
	if err != nil {
		return booking.Booking{}, err
	}
	bookings, err := bookingsWithRivals(ctx, q, []*booking.Record{record})
	if err != nil {
		return booking.Booking{}, err
	}
	return bookings[0], nil
}

// addOverlaps fills in the parts of a detail that depend on the other meetings at the booking's time.
func (l *Ledger) addOverlaps(ctx context.Context, detail *Detail, record *booking.Record) error {
	around, err := timelineAround(ctx, l.db, record)
	if err != nil {
		return err
	}
	detail.Stamp = decisionStamp(record, around)
	finder := rivalFinder{timeline: around}
	finder.add(&detail.Booking, &record.MeetingState)
	if err := finder.fillConflictsWith(ctx, l.db); err != nil {
		return err
	}
	detail.Rivals, err = l.ByURI(ctx, detail.ConflictsWith...)
	return err
}

// ByURI returns those of the bookings that exist, in the order asked, without ConflictsWith.
func (l *Ledger) ByURI(ctx context.Context, uris ...string) ([]booking.Booking, error) {
	if len(uris) == 0 {
		return nil, nil
	}
	records, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, scanRecord, `
		SELECT uri, record FROM bookings
		WHERE id = ANY($1) AND status <> ''
		ORDER BY array_position($1, id)`, idsOf(uris))
	if err != nil {
		return nil, fmt.Errorf("read bookings by URI: %w", err)
	}
	bookings := make([]booking.Booking, len(records))
	for i, record := range records {
		bookings[i] = record.Booking()
	}
	return bookings, nil
}
