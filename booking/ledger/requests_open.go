package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/internal/platform/pg"
)

// OpenRequest is a meeting with bookings that wait for their host's answer, and all that bears on confirming it unseen.
type OpenRequest struct {
	Meeting uuid.UUID
	Source  string
	// Bookings are the URIs of those that wait, oldest first, and AskedAt is when the first was made.
	Bookings []string
	AskedAt  time.Time
	Purpose  booking.Purpose
	Start    time.Time
	End      time.Time

	// Each of these is true if it is of any booking that waits. Unannounced says that no webhook has told of it.
	Unpaid      bool
	Unannounced bool
	Released    bool
	InSeries    bool

	// Reserved says that its provider is being asked to confirm it, or was lately.
	Reserved bool
	// NotFree says why its time is not known to be free, as a clause that names no guest. It is empty if it is free.
	NotFree string
	// ReservedUntil is when a reservation runs out that it has, or that is in its way. No change tells of that.
	ReservedUntil time.Time

	meeting   availability.Meeting
	resources []booking.Resource
	// takesTime is false of seats in a class that is confirmed already.
	takesTime bool
}

// CompetesWith reports whether two requests want one host or room at the same time.
func (r *OpenRequest) CompetesWith(other *OpenRequest) bool {
	overlap := r.Start.Before(other.End) && other.Start.Before(r.End)
	return overlap && slices.ContainsFunc(r.resources, func(wanted booking.Resource) bool {
		return slices.Contains(other.resources, wanted)
	})
}

// comingRequests selects the meetings of the requests that the sources in $1 have for after $2.
const comingRequests = `
	SELECT meeting_id FROM bookings WHERE source = ANY($1) AND status = 'pending' AND starts_at > $2`

// HasOpenRequests reports whether a source has a request for a time to come.
func (l *Ledger) HasOpenRequests(ctx context.Context, source string) (bool, error) {
	found, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowTo[uuid.UUID], comingRequests+` LIMIT 1`,
		[]string{source}, l.log.Clock())
	if err != nil {
		return false, fmt.Errorf("look for the requests of %s: %w", source, err)
	}
	return len(found) > 0, nil
}

// OpenRequests lists, oldest first, the sources' requests for times to come, and those of some further meetings.
func (l *Ledger) OpenRequests(ctx context.Context, sources []string, further []uuid.UUID) ([]*OpenRequest, error) {
	b, err := l.Business(ctx)
	if err != nil {
		return nil, err
	}
	meetings, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowTo[uuid.UUID],
		comingRequests+` UNION SELECT unnest($3::uuid[])`, sources, l.log.Clock(), further)
	if err != nil {
		return nil, fmt.Errorf("list the open requests: %w", err)
	}
	var requests []*OpenRequest
	for page := range slices.Chunk(meetings, pageSize) {
		found, err := l.openRequestsAmong(ctx, b, page)
		if err != nil {
			return nil, err
		}
		requests = append(requests, found...)
	}
	slices.SortFunc(requests, func(a, b *OpenRequest) int {
		return cmp.Or(a.AskedAt.Compare(b.AskedAt), strings.Compare(a.Bookings[0], b.Bookings[0]))
	})
	return requests, nil
}

func (l *Ledger) openRequestsAmong(
	ctx context.Context, b *business.Business, meetings []uuid.UUID,
) ([]*OpenRequest, error) {
	byMeeting, err := seatsByMeeting(ctx, l.db, meetings)
	if err != nil {
		return nil, err
	}
	var requests []*OpenRequest
	var wanted []availability.Meeting
	for _, seats := range byMeeting {
		if request := openRequestOf(b, seats); request != nil {
			requests = append(requests, request)
			wanted = append(wanted, request.meeting)
		}
	}
	if len(requests) == 0 {
		return nil, nil
	}
	calendar, err := loadCalendar(ctx, l.db, b, l.log.Clock(), wanted...)
	if err != nil {
		return nil, fmt.Errorf("read the times that requests ask for: %w", err)
	}
	for _, request := range requests {
		request.ReservedUntil, request.Reserved = calendar.reservations[request.Meeting]
		if request.takesTime && request.NotFree == "" {
			request.judgeTime(b, calendar.Calendar, calendar.reservations)
		}
	}
	return requests, nil
}

// openRequestOf returns nil if none of a meeting's bookings waits.
func openRequestOf(b *business.Business, seats []*booking.Record) *OpenRequest {
	waiting := slices.DeleteFunc(slices.Clone(seats), func(r *booking.Record) bool {
		return r.ProviderState() != booking.Pending
	})
	if len(waiting) == 0 {
		return nil
	}
	slices.SortFunc(waiting, func(a, b *booking.Record) int { return a.BookedAt().Compare(b.BookedAt()) })
	first := waiting[0]
	meeting := meetingOf(b, seats)
	request := &OpenRequest{
		Meeting:   booking.ID(meeting.URI),
		Source:    first.Source(),
		AskedAt:   first.BookedAt(),
		Purpose:   meeting.Purpose,
		Start:     meeting.Start,
		End:       meeting.End,
		meeting:   meeting,
		takesTime: isRequest(first),
	}
	for _, seat := range waiting {
		request.addSeat(seat)
	}
	for _, host := range meeting.Hosts {
		request.resources = append(request.resources, host.ID.Resource())
	}
	for _, room := range b.RoomVersionsFor(meeting.Purpose, meeting.End) {
		request.resources = append(request.resources, room.ID.Resource())
	}
	switch {
	case len(meeting.Hosts) == 0:
		request.NotFree = "its host is not known"
	case first.MeetingState.Status == booking.StatusConflict:
		request.NotFree = "its class is in conflict"
	}
	return request
}

func (r *OpenRequest) addSeat(seat *booking.Record) {
	payment := seat.Booking().Payment
	r.Bookings = append(r.Bookings, seat.URI)
	r.Unpaid = r.Unpaid || (payment != nil && !payment.Paid)
	r.Unannounced = r.Unannounced || (payment == nil && !seat.AnnouncedAsRequest())
	r.Released = r.Released || !seat.Status.Live()
	r.InSeries = r.InSeries || seat.IsOccurrence()
}

// judgeTime is stricter than a confirmation by staff, who can know more than
// the ledger: outside busy time is in the way, and so is a calendar that cannot be read.
func (r *OpenRequest) judgeTime(
	b *business.Business, calendar *availability.Calendar, reservations map[uuid.UUID]time.Time,
) {
	obstacles := append(calendar.ForConfirming().InTheWay(r.meeting), calendar.BusyOutside(r.meeting)...)
	if len(obstacles) > 0 {
		first := obstacles[0]
		first.Describe(b.NameOf(first.Resource), "")
		r.NotFree = first.Text
		// A full room names only one of the meetings in it, so any reservation may be what fills it.
		for _, end := range reservations {
			if r.ReservedUntil.IsZero() || end.Before(r.ReservedUntil) {
				r.ReservedUntil = end
			}
		}
		return
	}
	for _, reader := range b.ReadersOf(r.resources...) {
		if !reader.StaleSince.IsZero() {
			r.NotFree = "a calendar of " + b.NameOf(b.ReaderResource(reader)) + " cannot be read"
		}
	}
}
