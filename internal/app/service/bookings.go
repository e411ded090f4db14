package service

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/scope"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider/autoconfirm"
	"slotkeeper/webhook/inbox"
	"slotkeeper/webhook/source"
)

// Bookings reads the ledger, and takes staff decisions.
type Bookings struct {
	scoper
	inbox     *inbox.Inbox
	confirmer *autoconfirm.Confirmer
	providers source.Providers
}

// List lists the bookings that match filter, by start time.
func (svc *Bookings) List(ctx context.Context, who auth.Actor, filter ledger.Filter) (ledger.Page, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return ledger.Page{}, err
	}
	return view.Bookings(ctx, filter)
}

// All yields every booking that matches filter, holding one page at a time.
func (svc *Bookings) All(ctx context.Context, who auth.Actor, filter ledger.Filter) iter.Seq2[booking.Booking, error] {
	filter.Limit = ledger.MaxLimit
	return func(yield func(booking.Booking, error) bool) {
		for {
			page, err := svc.List(ctx, who, filter)
			if page.Partial {
				err = ledger.ErrStillIndexing
			}
			if err != nil {
				yield(booking.Booking{}, err)
				return
			}
			for _, b := range page.Bookings {
				if !yield(b, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			filter.Cursor = page.Next
		}
	}
}

// Export is All for bookings that leave the product as a file, which the audit log records.
func (svc *Bookings) Export(
	ctx context.Context, who auth.Actor, filter ledger.Filter,
) iter.Seq2[booking.Booking, error] {
	op := audit.Operation{
		Role:    auth.Staff,
		Scoped:  true, // by List
		Action:  "export",
		Subject: audit.Subject{Kind: audit.Booking},
		Details: filterDetails(filter),
	}
	return func(yield func(booking.Booking, error) bool) {
		readerLeft := false
		err := svc.audit.Do(ctx, who, op, func(results audit.Details) error {
			exported := 0
			defer func() { results.Count("bookings", exported) }()
			for b, err := range svc.All(ctx, who, filter) {
				if err != nil {
					return err
				}
				exported++
				if !yield(b, nil) {
					readerLeft = true
					return context.Canceled
				}
			}
			return nil
		})
		if err != nil && !readerLeft {
			yield(booking.Booking{}, err)
		}
	}
}

// filterDetails describes a filter for the audit log. A search's words stay out, as they name a guest.
func filterDetails(filter ledger.Filter) audit.Details {
	var statuses []string
	for _, status := range filter.Statuses {
		statuses = append(statuses, string(status))
	}
	details := audit.Details{"host": filter.Host, "source": filter.Source, "status": strings.Join(statuses, ", ")}
	details["service"] = filter.Service
	details["room"] = filter.Room
	details.Flag("no_show", booking.Or(filter.NoShow))
	details.Time("from", filter.From)
	details.Time("to", filter.To)
	details.Flag("search", filter.Query != "")
	return details
}

// Get returns one booking, with its history in words.
func (svc *Bookings) Get(ctx context.Context, who auth.Actor, id uuid.UUID) (ledger.Detail, error) {
	ctx = pg.WithReads(ctx)
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return ledger.Detail{}, err
	}
	var detail ledger.Detail
	var repeats []booking.Entry
	err = pg.Together(ctx,
		pg.Into(&detail, func() (ledger.Detail, error) { return view.Find(ctx, id) }),
		pg.Into(&repeats, func() ([]booking.Entry, error) { return svc.inbox.Repeats(ctx, id) }),
	)
	if err != nil {
		return ledger.Detail{}, err
	}
	detail.History = append(detail.History, repeats...)
	slices.SortStableFunc(detail.History, func(a, b booking.Entry) int { return a.At.Compare(b.At) })
	providerTitle := svc.providers.Title(detail.Provider)
	for i := range detail.History {
		detail.History[i].Text = detail.History[i].Sentence(providerTitle)
	}
	if detail.Status == booking.StatusPending {
		reasons, err := svc.confirmer.Explain(ctx)
		if err != nil {
			return ledger.Detail{}, err
		}
		detail.WaitsBecause = reasons[id]
	}
	return view.Detail(ctx, detail)
}

// Decide records a staff decision, and returns the booking as it then is. stamp, if given,
// is that of the booking as the person saw it, and the decision is refused if it has changed.
func (svc *Bookings) Decide(
	ctx context.Context, who auth.Actor, id uuid.UUID, decision booking.DecisionKind, stamp string,
) (ledger.Detail, error) {
	op := audit.Operation{Role: auth.Staff, Action: string(decision), Subject: audit.Booking.WithID(id.String())}
	err := svc.do(ctx, who, op, func(view scope.View, _ audit.Details) error {
		if err := view.Check(ctx, id); err != nil {
			return err
		}
		request := ledger.Request{Booking: id, Action: decision, Actor: who.Name, Stamp: stamp, OnlyFor: view.Host()}
		return svc.ledger.Decide(ctx, request)
	})
	if err != nil {
		return ledger.Detail{}, err
	}
	return svc.Get(ctx, who, id)
}

// Conflicts returns the next double bookings that are not over, soonest first.
func (svc *Bookings) Conflicts(ctx context.Context, who auth.Actor, limit int) ([]ledger.Conflict, error) {
	ctx = pg.WithReads(ctx)
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	conflicts, err := svc.ledger.ConflictsOf(ctx, view.Host(), time.Now(), limit)
	if err != nil {
		return nil, err
	}
	return view.Conflicts(ctx, conflicts)
}

// StillExpected returns up to limit released bookings whose guests will turn up all the same, soonest first.
func (svc *Bookings) StillExpected(ctx context.Context, who auth.Actor, limit int) ([]ledger.Released, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	released, err := svc.ledger.StillExpected(ctx, time.Now(), view.ReadLimit(limit))
	if err != nil {
		return nil, err
	}
	released, err = scope.Own(ctx, view, released, func(r *ledger.Released) *booking.Booking { return &r.Booking })
	return firstN(released, limit), err
}

// Standings returns the bookings of the given meetings, each request with what is in its way.
func (svc *Bookings) Standings(ctx context.Context, who auth.Actor, meetings ...string) ([]ledger.Standing, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	var standings []ledger.Standing
	var reasons map[uuid.UUID]string
	err = pg.Together(ctx,
		pg.Into(&standings, func() ([]ledger.Standing, error) { return svc.ledger.Standings(ctx, meetings...) }),
		pg.Read(ctx, &reasons, svc.confirmer.Explain),
	)
	if err != nil {
		return nil, err
	}
	for i := range standings {
		standings[i].WaitsBecause = reasons[standings[i].ID]
		standings[i].InTheWay = view.Obstacles(standings[i].InTheWay)
	}
	return scope.Own(ctx, view, standings, func(s *ledger.Standing) *booking.Booking { return &s.Booking })
}

// CountConflicts counts, up to limit, the meetings in conflict that are not over.
func (svc *Bookings) CountConflicts(ctx context.Context, who auth.Actor, limit int) (int, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return 0, err
	}
	open, err := svc.ledger.OpenConflictsOf(ctx, view.Host(), time.Now(), limit)
	return len(open), err
}

// Meetings returns up to limit live meetings that overlap a stretch of time, by
// start. host is an id or e-mail, or empty for everyone. Of
// a colleague's meetings, a host gets only that they take a room.
func (svc *Bookings) Meetings(
	ctx context.Context, who auth.Actor, host string, from, to time.Time, limit int,
) ([]booking.Meeting, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	if host != "" {
		if host, err = view.HostRef(host); err != nil {
			return nil, err
		}
	}
	var meetings []booking.Meeting
	for meeting, err := range svc.ledger.Meetings(ctx, host, from, to) {
		if err != nil {
			return nil, err
		}
		if len(meetings) == limit {
			break
		}
		if view.OwnsMeeting(meeting) || len(meeting.Rooms) > 0 {
			meetings = append(meetings, meeting)
		}
	}
	return view.Meetings(ctx, meetings)
}

func firstN[T any](items []T, n int) []T { return items[:min(len(items), n)] }
