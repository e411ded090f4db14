//go:build long

package cases

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
)

// step makes one random change at a provider.
func (m *model) step() {
	at := m.tick()
	all := m.guests()
	if len(all) == 0 || m.rand.IntN(4) == 0 {
		m.bookAnew(at)
		return
	}
	g := all[m.rand.IntN(len(all))]
	kind, dice := g.meeting.kind, m.rand.IntN(6)
	switch {
	case g.state == pending && dice < 3:
		g.confirm(at)
		m.send(g, "confirm", m.calcomBody(g, bodies.Created, at).Without("payload.iCalUID").
			With("payload.team.members", []bodies.Body{}))
	case g.state == pending && dice < 5:
		g.state = "rejected"
		m.send(g, "reject", m.calcomBody(g, bodies.Rejected, at).Without("payload.iCalUID"))
	case g.state == pending:
		m.book(m.target(g), g, at)
	case dice < 2 && (kind == calendlyGroup || kind == calcomSeated):
		m.book(g.meeting, nil, at)
	case g.state != active && (kind == calcomSeated || kind == customSingle):
		g.confirm(at)
		m.returned[g.made.Invitee] = m.erased[g.made.Invitee]
		m.send(g, "return", m.whole(g, bodies.Created, at))
	case g.state != active:
	case dice < 3:
		m.cancel(g, at)
	case dice == 3:
		m.markNoShow(g, at)
	case dice == 4 && kind >= calcomSingle:
		m.changeInPlace(g, at)
	default:
		m.book(m.target(g), g, at)
	}
}

// bookAnew books one meeting, a series, or two meetings in the same instant.
func (m *model) bookAnew(at time.Time) {
	switch m.rand.IntN(6) {
	case 0:
		first := m.open(calcomSingle)
		first.series = first
		m.book(first, nil, at)
		for range 2 {
			next := m.open(calcomSingle)
			next.series = first
			m.book(next, nil, m.tick())
		}
	case 1:
		m.book(m.open(meetingKind(m.rand.IntN(int(meetingKinds)))), nil, at)
		fallthrough
	default:
		m.book(m.open(meetingKind(m.rand.IntN(int(meetingKinds)))), nil, at)
	}
}

// open starts a meeting somewhere in a short day, so that many overlap.
func (m *model) open(kind meetingKind) *meeting {
	hosts := [][]bodies.Person{{m.host}, {m.host}, {m.cohost}, {m.host, m.cohost}}[m.rand.IntN(4)]
	opened := &meeting{kind: kind, id: fmt.Sprint(m.name, "-m", len(m.meetings)), hosts: hosts}
	m.schedule(opened)
	m.meetings = append(m.meetings, opened)
	return opened
}

func (m *model) schedule(meeting *meeting) {
	meeting.start = day.Add(time.Duration(m.rand.IntN(16)) * 30 * time.Minute)
	meeting.end = meeting.start.Add(time.Duration(1+m.rand.IntN(3)) * 30 * time.Minute)
}

// target picks where a guest moves to: for a seat, perhaps a meeting that exists.
func (m *model) target(g *guest) *meeting {
	for _, o := range m.meetings {
		present := slices.ContainsFunc(o.guests, func(other *guest) bool { return other.made.Invitee == g.made.Invitee })
		if o.kind == calcomSeated && g.meeting.kind == calcomSeated && !present && m.rand.IntN(2) == 0 {
			return o
		}
	}
	opened := m.open(g.meeting.kind)
	opened.series = g.meeting.series
	return opened
}

// book adds a guest to a meeting, in place of an old booking if one is given.
func (m *model) book(meeting *meeting, old *guest, at time.Time) {
	name := fmt.Sprint("g", len(m.steps))
	g := &guest{meeting: meeting, made: bodies.Booking{
		ID: meeting.id, Seated: meeting.kind == calcomSeated, Title: "Visit", Invitee: m.person(name), Made: at,
	}}
	if meeting.kind == calendlyGroup {
		g.made.ID, g.made.Group = m.name+"-"+name, meeting.id
	}
	if old != nil {
		g.made.From, g.made.Invitee = new(old.booking()), old.made.Invitee
		old.state, old.next = rescheduled, g
	}
	meeting.guests = append(meeting.guests, g)
	// Within a series no webhook tells which booking a request replaces.
	if meeting.kind == calcomSingle && meeting.series == nil && m.rand.IntN(3) == 0 {
		g.state = pending
		m.send(g, "request", m.calcomBody(g, bodies.Requested, at))
		return
	}
	g.confirm(at)
	switch {
	case meeting.kind.source() == "calendly":
		m.send(g, "book", g.booking().CalendlyCreated())
		if old != nil && m.rand.IntN(4) > 0 { // either half is enough
			m.send(old, "move", old.booking().CalendlyMoved(g.booking()))
		}
	case old != nil:
		m.send(g, "move here", m.whole(g, bodies.Rescheduled, at))
	default:
		m.send(g, "book", m.whole(g, bodies.Created, at))
	}
}

func (m *model) cancel(g *guest, at time.Time) {
	g.state = canceled
	if g.meeting.kind.source() == "calendly" {
		m.send(g, "cancel", g.booking().CalendlyCanceled(at, ""))
	} else {
		m.send(g, "cancel", m.whole(g, bodies.Canceled, at))
	}
}

func (m *model) markNoShow(g *guest, at time.Time) {
	g.noShow = !g.noShow
	switch g.meeting.kind.source() {
	case "calendly":
		m.send(g, "no-show", g.booking().CalendlyNoShow(g.noShow, at))
	case "calcom":
		m.send(g, "no-show", g.booking().CalcomNoShow(g.noShow, at))
	default:
		m.send(g, "no-show", m.whole(g, "", at))
	}
}

// changeInPlace moves a class or a custom booking, or hands an unseated Cal.com one to the other host.
func (m *model) changeInPlace(g *guest, at time.Time) {
	before, meeting := g.booking(), g.meeting
	switch {
	case meeting.kind != calcomSingle:
		m.schedule(meeting)
		if !meeting.start.Equal(before.Start) || !meeting.end.Equal(before.End) {
			meeting.changeSchedule(at)
		}
		m.send(g, "move in place", m.whole(g, bodies.Rescheduled, at).With("payload.rescheduleUid", meeting.id))
	case len(meeting.hosts) == 1:
		meeting.hosts = []bodies.Person{m.host}
		if before.Hosts[0] == m.host {
			meeting.hosts[0] = m.cohost
		}
		meeting.changeSchedule(at)
		m.send(g, "reassign", m.calcomBody(g, bodies.Reassigned, at))
	}
}

// whole is a body with all of the guest's booking: a custom source's, or else Cal.com's for the trigger.
func (m *model) whole(g *guest, trigger string, at time.Time) bodies.Body {
	if g.meeting.kind == customSingle {
		return g.booking().Custom(g.state, at).With("data.no_show", g.noShow)
	}
	return m.calcomBody(g, trigger, at)
}

func (m *model) calcomBody(g *guest, trigger string, at time.Time) bodies.Body {
	body := g.booking().Calcom(trigger, at).With("payload.bookerUrl", "https://cal.example")
	if g.meeting.kind == calcomSeated && (trigger == bodies.Created || trigger == bodies.Rescheduled) {
		body.With("payload.attendeeSeatId", g.made.Invitee.Name)
	}
	if first := g.meeting.series; first != nil {
		body.With("payload.iCalUID", first.id+"@Cal.com")
		if trigger == bodies.Created {
			body.With("payload.recurringEvent", bodies.Body{"freq": 2, "count": 3})
		}
	}
	if trigger == bodies.Rescheduled {
		body.Without("payload.iCalUID")
	}
	return body
}

func (m *model) send(g *guest, what string, body bodies.Body) {
	m.unsent = append(m.unsent, delivery{g.meeting.kind.source(), body.JSON()})
	m.log(g, what)
}

// staffStep has staff decide on a booking or erase its guest. The ledger must be up to date.
func (m *model) staffStep() {
	all := slices.DeleteFunc(m.guests(), func(g *guest) bool { return g.state != active || g.released })
	if len(all) == 0 {
		return
	}
	g := all[m.rand.IntN(len(all))]
	meeting, inTheWay := g.meeting, m.inTheWay(g.meeting)
	var action booking.DecisionKind
	switch dice := m.rand.IntN(8); {
	case dice == 0:
		m.erased[g.made.Invitee] = true
		m.returned[g.made.Invitee] = false
		m.log(g, "erase")
		_, err := m.Privacy.Erase(m.t.Context(), auth.Operator, g.made.Invitee.Email)
		require.NoError(m.t, err)
		return
	case dice == 1 || len(inTheWay) == 0 && dice == 2:
		action, g.released = booking.Release, true
	case len(inTheWay) == 0:
		return
	case dice < 5:
		m.keeps++
		action, meeting.keep = booking.Keep, m.keeps
	default:
		action = booking.AllowOverlap
		meeting.excuse(inTheWay)
	}
	m.log(g, string(action))
	_, err := m.Bookings.Decide(m.t.Context(), auth.Operator, booking.ID(g.uri()), action, "")
	require.NoError(m.t, err)
}

func (m *meeting) excuse(others []*meeting) {
	if m.excused == nil {
		m.excused = map[*meeting]time.Time{}
	}
	for _, other := range others {
		m.excused[other] = other.claim
	}
}
