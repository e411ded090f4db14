package staff

import (
	"fmt"
	"slices"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
)

// attentionPage is the home page, "Needs attention".
type attentionPage struct {
	frame
	todo
	// Unready says that nothing can be booked yet, since there is neither a source nor a host.
	Unready bool
	// Question asks an admin for the business's zone and hours. It is no thing to do, and so is not counted.
	Question   *profileForm
	FirstSteps []firstStep
	Upcoming   []upcomingCard
	Unmatched  []unmatchedCalendar
	Repairs    repairs
	// Own is set for a host.
	Own *ownDay
}

// upcomingCard is about a meeting to come. Exactly one of its pointers is set.
type upcomingCard struct {
	Conflict *conflictCard
	Request  *requestCard
	Released *releasedCard
	Untold   *untoldCard
	Notice   *ledger.Notice
	start    time.Time
}

// requestCard is a booking that waits to be confirmed or declined.
type requestCard struct {
	ledger.Standing
	Obstacles []requestObstacle
	Actions   []actionLink
}

// requestObstacle is something in a request's way, with its time in words.
type requestObstacle struct {
	availability.Obstacle
	When string
}

// releasedCard is a guest who was released here, but is still booked at the provider.
type releasedCard struct {
	ledger.Released
	Provider string
	Actions  []actionLink
}

// MadeHere reports whether it was booked here, and so has no provider.
func (card *releasedCard) MadeHere() bool { return card.Source == booking.Desk }

// unmatchedCalendar is a provider's calendar, with the hosts whom it may belong to.
type unmatchedCalendar struct {
	Calendar reconcile.Person
	Choices  []option
}

func (r *request) attentionPage() error {
	hosts, err := r.app.Hosts.List(r.ctx, r.who)
	if err != nil {
		return fmt.Errorf("list the hosts: %w", err)
	}
	page := &attentionPage{frame: liveFrame("Needs attention", "attention")}
	fillRest := func() error { return r.fillBusinessState(page, hosts) }
	if r.who.IsHost() {
		fillRest = pg.Into(&page.Own, r.loadOwnDay)
	}
	if err := pg.Together(r.ctx, func() error { return r.fillTodo(page, optionsOf(hosts)) }, fillRest); err != nil {
		return err
	}
	return r.render("attention", page)
}

// fillTodo adds the things to do, and their cards.
func (r *request) fillTodo(page *attentionPage, hosts []option) error {
	things, err := r.loadTodo()
	if err != nil {
		return err
	}
	page.todo = things
	page.showTodo(things)
	for _, match := range things.unmatchedCalendars {
		page.Unmatched = append(page.Unmatched, newUnmatchedCalendar(match, hosts))
	}
	page.Upcoming, err = r.upcomingCards(things, hosts)
	return err
}

// fillBusinessState adds what a host is not shown: how far the set-up has come, and what sync has put right.
func (r *request) fillBusinessState(page *attentionPage, hosts []ledger.Host) error {
	var sources []service.Source
	var profile profileForm
	err := pg.Together(r.ctx,
		pg.Into(&page.Repairs, func() (repairs, error) { return r.loadRepairs(repairsOnHomePage) }),
		pg.Into(&sources, r.listSources),
		pg.Into(&profile, r.loadProfileForm),
	)
	if err != nil {
		return err
	}
	page.Unready = len(sources) == 0 && len(hosts) == 0
	if r.who.Can(auth.Admin) && profile.isOpenQuestion() {
		page.Question = &profile
	}
	page.FirstSteps, err = r.firstSteps(profile, sources, hosts)
	return err
}

// upcomingCards returns the cards for conflicts, requests, released guests and notices, soonest first.
func (r *request) upcomingCards(things todo, hosts []option) ([]upcomingCard, error) {
	var conflicts, untold, requests, released []upcomingCard
	err := pg.Together(r.ctx,
		pg.Into(&conflicts, func() ([]upcomingCard, error) { return r.conflictCards(things.conflicts, hosts) }),
		pg.Into(&untold, func() ([]upcomingCard, error) { return r.untoldCards(things.untold) }),
		pg.Into(&requests, func() ([]upcomingCard, error) { return r.requestCards(things.requests) }),
		pg.Into(&released, func() ([]upcomingCard, error) { return pg.Map(r.ctx, things.released, r.newReleasedCard) }),
	)
	if err != nil {
		return nil, err
	}
	cards := slices.Concat(conflicts, untold, requests, released)
	for _, notice := range things.notices {
		cards = append(cards, upcomingCard{Notice: &notice, start: notice.Start})
	}
	slices.SortStableFunc(cards, func(a, b upcomingCard) int { return a.start.Compare(b.start) })
	return cards, nil
}

func (r *request) newReleasedCard(released ledger.Released) (upcomingCard, error) {
	actions, err := r.actionLinks(released.Booking, provider.Cancel)
	if err != nil {
		return upcomingCard{}, err
	}
	card := &releasedCard{Released: released, Provider: r.providerTitle(released.Provider), Actions: actions}
	return upcomingCard{Released: card, start: booking.Or(released.StartsAt)}, nil
}

// requestCards adds to each request what is in its way, and how it can be answered.
func (r *request) requestCards(requests []booking.Booking) ([]upcomingCard, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	meetings := make([]string, len(requests))
	for i, b := range requests {
		meetings[i] = b.Meeting
	}
	standings, err := r.app.Bookings.Standings(r.ctx, r.who, meetings...)
	if err != nil {
		return nil, fmt.Errorf("find what is in the way of the requests: %w", err)
	}
	// The meetings may also have bookings that are not among the requests.
	standings = slices.DeleteFunc(standings, func(standing ledger.Standing) bool {
		return !slices.ContainsFunc(requests, func(b booking.Booking) bool { return b.ID == standing.ID })
	})
	return pg.Map(r.ctx, standings, r.newRequestCard)
}

func (r *request) newRequestCard(standing ledger.Standing) (upcomingCard, error) {
	whole, err := r.wholeBusiness()
	if err != nil {
		return upcomingCard{}, err
	}
	actions, err := r.actionLinks(standing.Booking, provider.Confirm, provider.Decline)
	if err != nil {
		return upcomingCard{}, err
	}
	card := &requestCard{Standing: standing, Actions: actions}
	for _, obstacle := range standing.InTheWay {
		when := r.clock.Span(obstacle.StartsAt, obstacle.EndsAt)
		if obstacle.Kind == availability.TimeOff {
			when = clocksFor(r.clock, whole, obstacle.Resource).words(obstacle.StartsAt, obstacle.EndsAt)
		}
		card.Obstacles = append(card.Obstacles, requestObstacle{Obstacle: obstacle, When: when})
	}
	return upcomingCard{Request: card, start: booking.Or(standing.StartsAt)}, nil
}

// newUnmatchedCalendar offers every other host for a calendar, the suggested ones first.
func newUnmatchedCalendar(match reconcile.Match, hosts []option) unmatchedCalendar {
	choices := []option{{Text: "Choose a host…"}}
	for i, suggested := range match.Suggestions {
		choices = append(choices, option{
			Value:  suggested.ID.String(),
			Text:   hostName(suggested.Name, suggested.Email) + " (suggested)",
			Chosen: i == 0,
		})
	}
	for _, host := range hosts {
		if host.Value != match.Calendar.ID.String() && !hasOption(choices, host.Value) {
			choices = append(choices, host)
		}
	}
	return unmatchedCalendar{Calendar: match.Calendar, Choices: choices}
}
