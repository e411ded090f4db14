package api

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
)

var decisionSummaries = map[booking.DecisionKind]string{
	booking.Keep:         "Rank this booking's meeting first in its conflict",
	booking.AllowOverlap: "Make this booking's meeting active beside what is in its way now",
	booking.Release:      "Treat this booking as canceled here, without telling the provider",
	booking.GuestKnows:   "Record that the guest of this released booking has been told",
	booking.Undo:         "Take back the latest decision on this booking",
}

func (a *api) bookingRoutes() {
	route(a, get("/bookings", "list-bookings", "List bookings by start time"), a.listBookings)
	route(a, get("/bookings/{id}", "get-booking", "Get a booking with its history"), a.getBooking)
	for _, decision := range booking.DecisionKinds {
		op := post("/bookings/{id}/"+string(decision), string(decision)+"-booking", decisionSummaries[decision])
		route(a, op, func(ctx context.Context, who auth.Actor, in *decisionQuery) (bookingDetail, error) {
			return in.answer(a.app.Bookings.Decide(ctx, who, in.id(), decision, in.Stamp))
		})
	}
}

// BookingPath is the part of a request that names a booking.
type BookingPath struct {
	ID string `path:"id" doc:"The booking's id"`
}

// id is uuid.Nil if the path holds no id. The service is called even then, so that
// it checks the role first; it finds no such booking, and explain says why.
func (p *BookingPath) id() uuid.UUID {
	id, err := uuid.Parse(strings.TrimSpace(p.ID))
	if err != nil {
		return uuid.Nil
	}
	return id
}

// explain improves the error for a path that holds no id, and leaves others alone.
func (p *BookingPath) explain(err error) error {
	if p.id() == uuid.Nil && apperr.KindOf(err) == apperr.NotFound {
		return apperr.NotFound.Errorf("%q is not a booking's id; to find one by its URI, use %s/bookings?uri=", p.ID, base)
	}
	return err
}

// bookingDetail has a name of its own in the API's description.
type bookingDetail struct{ ledger.Detail }

// answer turns what a service returned for the booking into a handler's result.
func (p *BookingPath) answer(detail ledger.Detail, err error) (bookingDetail, error) {
	if err != nil {
		return bookingDetail{}, p.explain(err)
	}
	if detail.History == nil {
		detail.History = []booking.Entry{}
	}
	return bookingDetail{Detail: detail}, nil
}

func (a *api) getBooking(ctx context.Context, who auth.Actor, in *BookingPath) (bookingDetail, error) {
	return in.answer(a.app.Bookings.Get(ctx, who, in.id()))
}

type decisionQuery struct {
	BookingPath
	Stamp string `query:"stamp" doc:"The booking's stamp as you last read it. If the booking or its rivals have changed since, the answer is 409"`
}

type bookingQuery struct {
	Status  []string `query:"status,explode" doc:"pending, active, conflict or canceled; several with commas or by repeating it"`
	Host    string   `query:"host" doc:"A host's id or e-mail"`
	Source  string   `query:"source" doc:"A source's name, or @desk for the bookings made here"`
	From    string   `query:"from" doc:"Starting at or after this date or time; UTC unless it has an offset"`
	To      string   `query:"to" doc:"Starting before this date or time. A date's own day is left out: for all of March, use 2027-04-01"`
	URI     string   `query:"uri" doc:"The booking's uri"`
	Meeting string   `query:"meeting" doc:"The meeting that the bookings belong to"`
	Query   string   `query:"q" doc:"The start of words in a guest's name or e-mail, or a phone number"`
	Service string   `query:"service" doc:"A service's name"`
	Room    string   `query:"room" doc:"A room's name"`
	NoShow  string   `query:"no_show" doc:"true for only the no-shows, or false to leave them out"`

	OwnFilters
	Paging
}

func (q *bookingQuery) filter() (ledger.Filter, error) {
	statuses, err := parseStatuses(q.Status)
	if err != nil {
		return ledger.Filter{}, err
	}
	source, err := parseSourceName(q.Source)
	if err != nil {
		return ledger.Filter{}, err
	}
	from, err := parseTime("from", q.From)
	if err != nil {
		return ledger.Filter{}, err
	}
	to, err := parseTime("to", q.To)
	if err != nil {
		return ledger.Filter{}, err
	}
	if err := checkPeriod(from, to); err != nil {
		return ledger.Filter{}, err
	}
	noShow, err := input.OptionalBool(q.NoShow, "a value for no_show")
	if err != nil {
		return ledger.Filter{}, err
	}
	return ledger.Filter{
		Statuses: statuses,
		Host:     parseHost(q.Host),
		Source:   source,
		From:     from,
		To:       to,
		URI:      q.URI,
		Meeting:  q.Meeting,
		Query:    q.Query,
		Service:  strings.TrimSpace(q.Service),
		Room:     strings.TrimSpace(q.Room),
		NoShow:   noShow,
		Cursor:   q.Cursor,
		Limit:    q.Limit,
	}, nil
}

// parseStatuses reads values that may each hold several statuses, with commas between.
func parseStatuses(values []string) ([]booking.Status, error) {
	var statuses []booking.Status
	for text := range strings.SplitSeq(strings.Join(values, ","), ",") {
		status, err := parseKeyword("a status", text, booking.Statuses)
		if err != nil {
			return nil, err
		}
		if status != "" {
			statuses = append(statuses, status)
		}
	}
	return statuses, nil
}

// bookingList is a list that can say that a search was short.
type bookingList struct {
	Data       []booking.Booking `json:"data" nullable:"false"`
	NextCursor *string           `json:"next_cursor" doc:"Null on the last page"`
	Partial    bool              `json:"partial,omitempty" doc:"q may miss older bookings: an upgrade is indexing them"`
	AsOf       time.Time         `json:"as_of,omitzero" required:"false" doc:"On the first page of a list by updated_since: the updated_since of your next poll"`
}

func (a *api) listBookings(ctx context.Context, who auth.Actor, q *bookingQuery) (bookingList, error) {
	filter, err := q.filter()
	if err != nil {
		return bookingList{}, err
	}
	if err := q.addTo(&filter); err != nil {
		return bookingList{}, err
	}
	page, err := a.app.Bookings.List(ctx, who, filter)
	if err != nil {
		return bookingList{}, err
	}
	found := listOf(page.Bookings, page.Next)
	return bookingList{Data: found.Data, NextCursor: found.NextCursor, Partial: page.Partial, AsOf: page.AsOf}, nil
}
