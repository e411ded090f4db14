package staff

import (
	"fmt"
	"slices"
	"strconv"

	"slotkeeper/booking"
	"slotkeeper/booking/directory"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider/reconcile"
)

// maxTodoPerKind is how many double bookings, requests, released guests and notices the home page lists, of each.
const maxTodoPerKind = 20

// todo is all that a person must act on. The home page shows it, and every other page's menu counts it.
type todo struct {
	Troubles        []trouble
	SharedAddresses []directory.SharedAddress
	// Truncated says that only the soonest of some kind were loaded.
	Truncated         bool
	AlertsReachNobody bool

	conflicts          []ledger.Conflict
	requests           []booking.Booking
	released           []ledger.Released
	notices            []ledger.Notice
	untold             []followup.Untold
	unmatchedCalendars []reconcile.Match
}

func (r *request) loadTodo() (todo, error) {
	var things todo
	loaders := []func(*todo) error{r.loadConflicts, r.loadRequests, r.loadReleased, r.loadNotices, r.loadUntold}
	if !r.who.IsHost() {
		loaders = append(loaders, r.loadHostQuestions, r.loadTroubles)
	}
	tasks := make([]func() error, len(loaders))
	for i, load := range loaders {
		tasks[i] = func() error { return load(&things) }
	}
	err := pg.Together(r.ctx, tasks...)
	return things, err
}

// firstToDo cuts a list down to what the home page shows, and notes if it had more.
func firstToDo[T any](things *todo, items []T) []T {
	if len(items) > maxTodoPerKind {
		things.Truncated = true
		return items[:maxTodoPerKind]
	}
	return items
}

func (r *request) loadConflicts(things *todo) error {
	var count int
	err := pg.Together(r.ctx,
		pg.Into(&things.conflicts, func() ([]ledger.Conflict, error) {
			return r.app.Bookings.Conflicts(r.ctx, r.who, maxTodoPerKind)
		}),
		pg.Into(&count, func() (int, error) { return r.app.Bookings.CountConflicts(r.ctx, r.who, maxTodoPerKind+1) }),
	)
	if err != nil {
		return fmt.Errorf("list the conflicts: %w", err)
	}
	things.Truncated = things.Truncated || count > maxTodoPerKind
	return nil
}

func (r *request) loadRequests(things *todo) error {
	pending := []booking.Status{booking.StatusPending}
	filter := ledger.Filter{Statuses: pending, From: r.clock.Now, Limit: maxTodoPerKind + 1}
	requests, err := r.app.Bookings.List(r.ctx, r.who, filter)
	if err != nil {
		return fmt.Errorf("list the requests: %w", err)
	}
	things.requests = firstToDo(things, requests.Bookings)
	return nil
}

func (r *request) loadReleased(things *todo) error {
	released, err := r.app.Bookings.StillExpected(r.ctx, r.who, maxTodoPerKind+1)
	if err != nil {
		return fmt.Errorf("list the released guests: %w", err)
	}
	things.released = firstToDo(things, released)
	return nil
}

func (r *request) loadNotices(things *todo) error {
	notices, err := r.app.Desk.Notices(r.ctx, r.who, maxTodoPerKind+1)
	if err != nil {
		return fmt.Errorf("list the overlaps with time taken elsewhere: %w", err)
	}
	things.notices = firstToDo(things, notices)
	return nil
}

func (r *request) loadUntold(things *todo) error {
	untold, err := r.app.FollowUp.Untold(r.ctx, r.who, ledger.MaxLimit)
	if err != nil {
		return fmt.Errorf("list the guests who have not been told: %w", err)
	}
	things.untold = untold
	return nil
}

// loadHostQuestions adds what staff have yet to say about who is who.
func (r *request) loadHostQuestions(things *todo) error {
	var err error
	things.unmatchedCalendars, err = r.app.Hosts.UnmatchedCalendars(r.ctx, r.who)
	if err != nil {
		return fmt.Errorf("list the unmatched calendars: %w", err)
	}
	things.SharedAddresses, err = r.app.Hosts.SharedAddresses(r.ctx, r.who)
	if err != nil {
		return fmt.Errorf("list the shared addresses: %w", err)
	}
	return nil
}

func (r *request) loadTroubles(things *todo) error {
	var alerts service.AlertList
	var ofSources, ofRecovery []trouble
	err := pg.Together(r.ctx,
		pg.Into(&alerts, func() (service.AlertList, error) { return r.app.Alerts.List(r.ctx, r.who) }),
		pg.Into(&ofSources, r.sourceTroubles),
		pg.Into(&ofRecovery, r.recoveryTroubles),
	)
	if err != nil {
		return fmt.Errorf("list the troubles: %w", err)
	}
	things.Troubles = slices.Concat(ofRecovery, ofSources, r.alertTroubles(alerts.Open, ofRecovery))
	things.AlertsReachNobody = alerts.ReachNobody
	return nil
}

// badge is the number of things to do, or empty if there are none.
func (t todo) badge() string {
	total := len(t.Troubles) + len(t.SharedAddresses) + len(t.untold) + len(t.conflicts) +
		len(t.requests) + len(t.released) + len(t.notices) + len(t.unmatchedCalendars)
	switch {
	case t.Truncated:
		return strconv.Itoa(total) + "+"
	case total > 0:
		return strconv.Itoa(total)
	default:
		return ""
	}
}
