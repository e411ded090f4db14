package ledger

import (
	"context"
	"fmt"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/internal/platform/pg"
)

// offerFinder finds the free times that guests can be offered. However many they are, it loads
// one calendar for their own hosts' next days, and a wider one only if that leaves somebody short.
type offerFinder struct {
	ledger   *Ledger
	business *business.Business
	// hosts are all to whom a booking can go.
	hosts    []Host
	earliest time.Time
	choosers []chooser
	// wide is nil until it is needed.
	near, wide *availability.Calendar
	found      map[offerSearch][]availability.FreeTime
	// sessions holds the other sessions of a class, by the URI of the meeting that is to be left.
	sessions map[string][]availability.FreeTime
}

// offerSearch names a search, which the guests of one host and day mostly share.
type offerSearch struct {
	hosts   string
	purpose booking.Purpose
	length  time.Duration
	from    int64
	until   int64
}

// offerGrid is one search: a grid for one meeting, and its name.
type offerGrid struct {
	grid
	name offerSearch
}

func (c chooser) needsSession() bool { return c.Freedom.SessionsOnly && isSeat(c.Guest.record) }

func (l *Ledger) newOfferFinder(ctx context.Context, b *business.Business, choosers []chooser) (*offerFinder, error) {
	f := &offerFinder{
		ledger:   l,
		business: b,
		earliest: l.log.Clock().Add(offerNotice),
		choosers: choosers,
		found:    map[offerSearch][]availability.FreeTime{},
		sessions: map[string][]availability.FreeTime{},
	}
	loadNear := func() (*availability.Calendar, error) { return f.loadCalendar(ctx, f.ownHostsNear) }
	tasks := []func() error{pg.Into(&f.near, loadNear)}
	for _, c := range choosers {
		if _, isAsked := f.sessions[c.meeting.URI]; c.needsSession() && !isAsked {
			f.sessions[c.meeting.URI] = nil
			tasks = append(tasks, func() error { return f.loadSessions(ctx, c) })
		}
	}
	return f, pg.Together(ctx, tasks...)
}

type searchFunc func() ([]availability.FreeTime, error)

// searchesFor returns ever wider searches, of which the first is mostly enough.
func (f *offerFinder) searchesFor(ctx context.Context, c chooser) []searchFunc {
	if c.needsSession() {
		return []searchFunc{func() ([]availability.FreeTime, error) { return f.sessions[c.meeting.URI], nil }}
	}
	near := func() ([]availability.FreeTime, error) { return f.search(f.near, f.ownHostsNear(c)), nil }
	wider := func(gridsOf func(chooser) []offerGrid) searchFunc {
		return func() ([]availability.FreeTime, error) {
			if err := f.loadWide(ctx); err != nil {
				return nil, err
			}
			return f.search(f.wide, gridsOf(c)), nil
		}
	}
	return []searchFunc{near, wider(f.otherHostsNear), wider(f.ownHostsFar)}
}

func (f *offerFinder) ownHostsNear(c chooser) []offerGrid {
	return []offerGrid{f.gridFor(c.meeting, nearOffers)}
}

func (f *offerFinder) ownHostsFar(c chooser) []offerGrid {
	return []offerGrid{f.gridFor(c.meeting, farOffers)}
}

func (f *offerFinder) otherHostsNear(c chooser) []offerGrid {
	var grids []offerGrid
	for _, host := range f.hosts {
		if c.Freedom.AllowsHost(f.business, host) && host.ID != c.meeting.Hosts[0].ID {
			withHost := c.meeting
			withHost.Hosts = []Host{host}
			grids = append(grids, f.gridFor(withHost, nearOffers))
		}
	}
	return grids
}

// gridFor returns the times to try for a meeting like m, in a period that begins the day before it.
func (f *offerFinder) gridFor(m availability.Meeting, period time.Duration) offerGrid {
	from := m.Start.Add(-oneDay).Truncate(oneDay)
	if from.Before(f.earliest) {
		from = f.earliest
	}
	until := from.Add(period)
	name := offerSearch{purpose: m.Purpose, length: m.End.Sub(m.Start), from: from.Unix(), until: until.Unix()}
	for _, host := range m.Hosts {
		name.hosts += host.ID.String() + " "
	}
	m.URI = "" // the result serves other meetings too
	g := grid{meetings: []availability.Meeting{m}, length: name.length, step: DefaultStep, from: from, until: until}
	return offerGrid{grid: g, name: name}
}

func (f *offerFinder) loadWide(ctx context.Context) error {
	if f.wide != nil {
		return nil
	}
	var err error
	f.hosts, err = f.ledger.Hosts(ctx)
	if err != nil {
		return err
	}
	widerGrids := func(c chooser) []offerGrid { return append(f.otherHostsNear(c), f.ownHostsFar(c)...) }
	f.wide, err = f.loadCalendar(ctx, widerGrids)
	return err
}

// loadCalendar loads what bears on some grids of each guest. It returns nil if they have none.
func (f *offerFinder) loadCalendar(
	ctx context.Context, gridsOf func(chooser) []offerGrid,
) (*availability.Calendar, error) {
	var wanted []availability.Meeting
	isWanted := map[offerSearch]bool{}
	for _, c := range f.choosers {
		if c.needsSession() {
			continue
		}
		for _, g := range gridsOf(c) {
			if !isWanted[g.name] {
				isWanted[g.name] = true
				wanted = append(wanted, g.throughout()...)
			}
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	loaded, err := loadCalendar(ctx, f.ledger.db, f.business, f.ledger.log.Clock(), wanted...)
	if err != nil {
		return nil, fmt.Errorf("look for times to offer: %w", err)
	}
	return loaded.Calendar, nil
}

// search returns the free times of some grids, for which calendar was loaded.
func (f *offerFinder) search(calendar *availability.Calendar, grids []offerGrid) []availability.FreeTime {
	var free []availability.FreeTime
	for _, g := range grids {
		found, isSearched := f.found[g.name]
		if !isSearched {
			found = calendar.FreeTimes(g.meetings, g.length, g.from, g.until, g.step)
			f.found[g.name] = found
		}
		free = append(free, found...)
	}
	return free
}

// loadSessions finds the other sessions of a seat's class with its host. Only the provider knows whether one has room.
func (f *offerFinder) loadSessions(ctx context.Context, c chooser) error {
	m := c.meeting
	host := availability.FreeHost{ID: m.Hosts[0].ID, Name: m.Hosts[0].Name, Email: m.Hosts[0].Email}
	for meeting, err := range f.ledger.Meetings(ctx, host.ID.String(), f.earliest, m.Start.Add(2*nearOffers)) {
		if err != nil {
			return err
		}
		if isOtherSession(meeting, c.Guest.Booking) && meeting.Start.After(f.earliest) {
			session := availability.FreeTime{StartsAt: meeting.Start, EndsAt: meeting.End, Host: host}
			f.sessions[m.URI] = append(f.sessions[m.URI], session)
		}
	}
	return nil
}
