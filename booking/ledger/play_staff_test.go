package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/booking/hours"
	"slotkeeper/booking/ledger"
)

func (r *room) isPresent() bool { return !r.versions[len(r.versions)-1].removed }

// changeRoom adds, changes or removes a room.
func (p *play) changeRoom() {
	present := filter(p.rooms, (*room).isPresent)
	version := roomVersion{
		capacity:  pick(p, 1, 2, 2, 2, 3),
		gap:       pick(p, 0, 0, tick, 3*tick),
		services:  pick(p, nil, []string{"LASER"}, []string{"Laser", "sauna"}, []string{"Laser", "sauna"}),
		locations: pick(p, nil, nil, nil, []string{"room 1"}, []string{"Room 10", "high street"}),
	}
	switch {
	case len(present) == 0 || len(present) < 3 && p.oneIn(3):
		r := &room{name: fmt.Sprint("room-", len(p.rooms))}
		p.rooms = append(p.rooms, r)
		p.setRoomVersion(r, version)
	case p.oneIn(8):
		r := pick(p, present...)
		r.versions = append(r.versions, roomVersion{madeAt: p.now, removed: true})
		require.NoError(p, p.RemoveRoom(p.Context(), r.name))
		p.note("%s is removed", r.name)
	default:
		p.setRoomVersion(pick(p, present...), version)
	}
}

func (p *play) setRoomVersion(r *room, version roomVersion) {
	change := ledger.RoomChange{Name: r.name, New: len(r.versions) == 0, RoomSettings: business.RoomSettings{
		Capacity:  &version.capacity,
		Gap:       new(hours.Minutes(version.gap)),
		Services:  &version.services,
		Locations: &version.locations,
	}}
	version.madeAt = p.now
	r.versions = append(r.versions, version)
	effect, err := p.PreviewRoom(p.Context(), change)
	require.NoError(p, err)
	p.requireEffect(effect, func() {
		_, err := p.ChangeRoom(p.Context(), change)
		require.NoError(p, err)
		p.note("%s takes %d, gap %s, %q %q", r.name, version.capacity, version.gap, version.services, version.locations)
	})
}

// requireEffect makes a change, and checks that it puts as many meetings in conflict as its preview said.
func (p *play) requireEffect(effect ledger.Effect, change func()) {
	wasActive := map[string]bool{}
	for _, b := range p.list(ledger.Filter{Statuses: []booking.Status{active}}) {
		wasActive[b.Meeting] = true
	}
	changedAt := p.now
	change()
	var conflicted []string
	for _, b := range p.list(ledger.Filter{Statuses: []booking.Status{conflict}}) {
		// One that has ended can lose its room to one that is still under way. The preview leaves that out.
		if wasActive[b.Meeting] && b.EndsAt.After(changedAt) {
			conflicted = append(conflicted, b.Meeting)
		}
	}
	require.Len(p, distinct(conflicted), effect.NewConflicts, "the preview")
}

// changeTimeOff adds, moves or removes a time off.
func (p *play) changeTimeOff() {
	next := &timeOff{madeAt: p.now}
	next.start, next.end = p.someTime()
	standing := filter(p.timeOff, func(off *timeOff) bool { return off.retiredAt.IsZero() })
	if len(standing) == 0 || len(standing) < 4 && p.oneIn(2) {
		p.addTimeOff(next)
		return
	}
	old := pick(p, standing...)
	old.retiredAt = p.now
	if p.oneIn(2) || next.start.Equal(old.start) {
		require.NoError(p, p.RemoveTimeOff(p.Context(), old.id))
		p.note("time off %s is removed", old.id)
		return
	}
	next.id, next.user, next.room = old.id, old.user, old.room
	p.timeOff = append(p.timeOff, next)
	_, err := p.SetTimeOff(p.Context(), old.id, ledger.TimeOffSettings{Start: &next.start, End: &next.end})
	require.NoError(p, err)
	p.note("time off %s moves to %s-%s", old.id, next.start, next.end)
}

func (p *play) addTimeOff(off *timeOff) {
	asked := ledger.NewTimeOff{Start: off.start, End: off.end, Reason: fmt.Sprint("number ", len(p.timeOff))}
	switch present := filter(p.rooms, (*room).isPresent); {
	case p.oneIn(6):
		asked.Everyone = true
	case p.oneIn(4) && len(present) > 0:
		off.room = pick(p, present...)
		asked.Room = off.room.name
	default:
		off.user = pick(p, p.users...)
		asked.Host = off.user.email()
	}
	p.timeOff = append(p.timeOff, off)
	effect, err := p.PreviewTimeOff(p.Context(), asked)
	require.NoError(p, err)
	p.requireEffect(effect, func() {
		added, err := p.AddTimeOff(p.Context(), asked)
		require.NoError(p, err)
		off.id = added.ID
		p.note("time off %s: %+v", off.id, asked)
	})
}

// mergeOrSplit makes a user one person with their namesake at the other source, or two again.
func (p *play) mergeOrSplit() {
	i := p.rand.IntN(len(p.users))
	u, namesake := p.users[i], p.users[i^1]
	if u.mergedWith == nil {
		u.mergedWith, namesake.mergedWith = namesake, u
		require.NoError(p, p.MergeHosts(p.Context(), u.email(), namesake.email()))
		p.note("%s is merged into %s", namesake.key, u.key)
		return
	}
	u.mergedWith, namesake.mergedWith = nil, nil
	p.split(u.source, u.key)
	p.note("%s is split off", u.key)
}

func (p *play) setOverlaps() {
	u := pick(p, p.users...)
	u.overlaps = new(!p.oneIn(3))
	if u.mergedWith != nil {
		u.mergedWith.overlaps = u.overlaps
	}
	p.allowOverlaps(u.email(), *u.overlaps)
	p.note("%s allows overlaps: %t", u.key, *u.overlaps)
}

// makeDecision decides on a meeting that is in conflict, or takes a decision back.
func (p *play) makeDecision() {
	p.deliverAll()
	undo := p.oneIn(5)
	candidates := filter(p.meetings, func(m *meeting) bool {
		if undo {
			return m.has(booking.Confirmed) && len(m.decisions) > 0
		}
		return m.confirmed() && len(p.judge(m).causes) > 0
	})
	if len(candidates) == 0 {
		return
	}
	m := pick(p, candidates...)
	v := p.judge(m)
	kind := booking.AllowOverlap
	switch {
	case undo:
		kind = booking.Undo
		m.decisions = m.decisions[:len(m.decisions)-1]
	case p.oneIn(6) && len(m.guests) == 1:
		kind = booking.Release
		m.decisions = append(m.decisions, decision{kind: kind})
	case p.oneIn(2) && len(v.timeOff) == 0:
		kind = booking.Keep
		m.decisions = append(m.decisions, decision{kind: kind, at: p.now})
	default:
		m.allow(v.meetings, v.timeOff)
	}
	seat := slices.IndexFunc(m.guests, func(g *guest) bool { return g.state == booking.Confirmed })
	require.NoError(p, p.decide(m.guests[seat].uri, kind, ""))
	p.note("%s: %s", kind, m)
}

func (m *meeting) allow(others []*meeting, timeOff []*timeOff) {
	claims := map[*meeting]time.Time{}
	for _, other := range others {
		claims[other] = other.claim
	}
	m.decisions = append(m.decisions, decision{kind: booking.AllowOverlap, meetings: claims, timeOff: timeOff})
}

// bookAtDesk asks for a meeting, and reports whether it was booked, which must be as the oracle says.
func (p *play) bookAtDesk(m *meeting, force bool) bool {
	return p.takeAtDesk(m, force, func() error {
		made, err := p.Book(p.Context(), ledger.NewBooking{
			Host: m.hosts[0].email(), Start: m.start, End: m.end, Service: m.service, Location: m.location,
			Invitee: booking.Invitee{Name: "Ada"}, Override: ledger.Override{Force: force},
		}, "desk")
		if err == nil {
			require.Equal(p, active, made.Status, m)
			m.uri = made.URI
			m.guests = []*guest{{uri: made.URI, state: booking.Confirmed}}
			p.meetings = append(p.meetings, m)
		}
		return err
	})
}

func (p *play) moveAtDesk(m *meeting, force bool) {
	before := *m
	m.start, _ = p.someTime()
	m.end = m.start.Add(before.end.Sub(before.start))
	m.hosts = []*user{pick(p, p.users...)}
	moved := !m.start.Equal(before.start) && p.takeAtDesk(m, force, func() error {
		move := ledger.Move{Booking: booking.ID(m.uri), Start: m.start, Host: m.hosts[0].email()}
		move.Force = force
		_, err := p.Move(p.Context(), move, "desk")
		return err
	})
	if !moved {
		*m = before
	}
}

func (p *play) cancelAtDesk(m *meeting) {
	m.guests[0].state = booking.Canceled
	_, err := p.CancelAtDesk(p.Context(), booking.ID(m.uri), booking.ByHost, "", "desk")
	require.NoError(p, err)
	p.note("the desk cancels %s", m)
}

// takeAtDesk checks what the ledger answers when it is asked to give a meeting its time.
func (p *play) takeAtDesk(m *meeting, force bool, ask func() error) bool {
	kinds, overlapped := p.obstaclesTo(m)
	err := ask()
	defer p.note("the desk asks for %s, force %t: %v", m, force, err)
	if len(kinds) > 0 && !force {
		p.requireRefusal(err, m, kinds)
		return false
	}
	require.NoError(p, err, m)
	p.beginAnew(m)
	if timeOff := p.timeOffOver(m); len(overlapped)+len(timeOff) > 0 {
		m.allow(overlapped, timeOff)
	}
	return true
}

func (p *play) requireRefusal(err error, m *meeting, want []availability.Kind) {
	taken, isTaken := errors.AsType[*ledger.TakenError](err)
	require.True(p, isTaken, "%s must be refused for %v, but the answer is %v", m, want, err)
	var kinds []availability.Kind
	for _, obstacle := range taken.Obstacles {
		kinds = append(kinds, obstacle.Kind)
	}
	if len(kinds) < booking.MaxRivals {
		require.Equal(p, want, distinct(kinds), m)
	}
	start, end := m.start, m.end
	for _, suggested := range taken.Suggestions {
		m.start, m.end = suggested.StartsAt, suggested.EndsAt
		inTheWay, _ := p.obstaclesTo(m)
		require.Empty(p, inTheWay, "the suggestion %s", m)
		require.False(p, m.start.Before(p.now), "the suggestion %s", m)
		require.Equal(p, end.Sub(start), m.end.Sub(m.start))
	}
	m.start, m.end = start, end
}

func (p *play) workAtDesk() {
	p.deliverAll()
	own := filter(p.meetings, func(m *meeting) bool { return m.isAtDesk() && m.confirmed() })
	switch {
	case len(own) == 0 || p.oneIn(2):
		p.bookAtDesk(p.imagine(pick(p, p.users...)), p.oneIn(2))
	case p.oneIn(4):
		p.cancelAtDesk(pick(p, own...))
	default:
		p.moveAtDesk(pick(p, own...), p.oneIn(2))
	}
}
