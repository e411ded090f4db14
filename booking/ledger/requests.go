package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/internal/platform/pg"
)

// Standing is a booking with what an action at its provider depends on.
type Standing struct {
	booking.Booking
	// State is that at the provider, which a release here does not change.
	State booking.State
	// InTheWay, for a request, is what keeps it from being confirmed: time off,
	// and the meetings that are confirmed or being confirmed on its hosts and in its rooms.
	InTheWay []availability.Obstacle
	// WaitsBecause is that of a Detail, and is likewise left for the caller to fill in.
	WaitsBecause string

	meeting availability.Meeting
	// obstacles are all of those, of which InTheWay describes the first.
	obstacles []availability.Obstacle
}

// Standings returns the bookings of the given meetings, by start.
func (l *Ledger) Standings(ctx context.Context, meetings ...string) ([]Standing, error) {
	records, err := l.visibleSeats(ctx, meetings)
	if err != nil {
		return nil, err
	}
	return l.readStandings(ctx, records)
}

// isRequest is false of a request for a seat in a class that is confirmed already, which takes no more time.
func isRequest(r *booking.Record) bool {
	return r.ProviderState() == booking.Pending && !r.MeetingState.Status.Confirmed()
}

func (l *Ledger) readStandings(ctx context.Context, records []*booking.Record) ([]Standing, error) {
	var b *business.Business
	if slices.ContainsFunc(records, isRequest) {
		var err error
		if b, err = l.Business(ctx); err != nil {
			return nil, err
		}
	}
	return standingsOf(ctx, l.db, b, l.log.Clock(), records)
}

func standingsOf(
	ctx context.Context, q pg.Batcher, b *business.Business, now time.Time, records []*booking.Record,
) ([]Standing, error) {
	standings := make([]Standing, len(records))
	var wanted []availability.Meeting
	for i, r := range records {
		standings[i] = Standing{Booking: r.Booking(), State: r.ProviderState()}
		if isRequest(r) {
			standings[i].meeting = meetingOf(b, []*booking.Record{r})
			wanted = append(wanted, standings[i].meeting)
		}
	}
	if len(wanted) == 0 {
		return standings, nil
	}
	calendar, err := loadCalendar(ctx, q, b, now, wanted...)
	if err != nil {
		return nil, fmt.Errorf("read the times that requests ask for: %w", err)
	}
	var describing []func() error
	for i, r := range records {
		if !isRequest(r) {
			continue
		}
		standing := &standings[i]
		standing.obstacles = calendar.ForConfirming().InTheWay(standing.meeting)
		describing = append(describing, pg.Into(&standing.InTheWay, func() ([]availability.Obstacle, error) {
			return describe(ctx, q, b, standing.obstacles)
		}))
	}
	if err := pg.Together(ctx, describing...); err != nil {
		return nil, err
	}
	return standings, nil
}

// Taken returns the Conflict that refuses to confirm requests for what is in their way, with other times for the first.
func (l *Ledger) Taken(ctx context.Context, requests []Standing) error {
	taken := &TakenError{}
	for _, request := range requests {
		if len(taken.Obstacles) == 0 {
			taken.meeting = request.meeting
		}
		taken.Obstacles = append(taken.Obstacles, request.InTheWay...)
	}
	return l.withSuggestions(ctx, taken)
}

func byStart(a, b *booking.Record) int {
	return cmp.Or(a.MeetingState.Start.Compare(b.MeetingState.Start), strings.Compare(a.URI, b.URI))
}
