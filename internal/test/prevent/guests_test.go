//go:build long

package prevent_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/standin"
)

const desk = "the desk"

// anything is one of the things that happen for a day.
func (m *month) anything(workingDay int) {
	wanted := m.wish(workingDay)
	switch roll := m.random.IntN(100); {
	case roll < 33:
		m.bookAt(m.anyProvider(), wanted)
	case roll < 42:
		m.race(wanted)
	case roll < 50:
		m.bookAt(m.calcom, asRequest(wanted))
	case roll < 57:
		m.requestTwice(asRequest(wanted))
	case roll < 65:
		m.bookByPhone(wanted)
	case roll < 70:
		m.takeTimeOff(wanted)
	case roll < 80:
		m.joinOrStartClass(workingDay, wanted)
	case roll < 94:
		m.move(workingDay, wanted.Start)
	default:
		if api, seat := m.anySeat(workingDay); seat != nil {
			api.Cancel(seat, "")
			m.tally["canceled"]++
		}
	}
}

// wish is a visit with any host, at any time of a day.
func (m *month) wish(workingDay int) standin.Meeting {
	host := m.random.IntN(hostCount)
	start := dayStart(workingDay).Add(time.Duration(m.random.IntN(startsADay)) * step)
	return standin.Meeting{Host: host, Service: menuOf(host).visit, Start: start}
}

// wishForTakenTime is a wish for a time that was booked elsewhere, if the day has one.
func (m *month) wishForTakenTime(api *standin.Server, workingDay int) standin.Meeting {
	for _, e := range m.diary() {
		if e.kind == visit && e.where != api.Name && isOn(workingDay, e.start) {
			return standin.Meeting{Host: e.host, Service: menuOf(e.host).visit, Start: e.start}
		}
	}
	return m.wish(workingDay)
}

func isOn(workingDay int, at time.Time) bool {
	return at.Truncate(day).Equal(dayStart(workingDay).Truncate(day))
}

func asRequest(wanted standin.Meeting) standin.Meeting {
	wanted.Service = menuOf(wanted.Host).request
	wanted.Pending = true
	return wanted
}

func (m *month) anyProvider() *standin.Server {
	return m.providers()[m.random.IntN(len(m.providers()))]
}

func (m *month) nextGuest() string {
	m.guests++
	return "Guest " + strconv.Itoa(m.guests)
}

// noteRefusal counts a guest who was turned away, and remembers one whose time was free.
func (m *month) noteRefusal(wanted entry, doing string, cause error) {
	m.tally["refused at "+wanted.where]++
	switch {
	case m.diary().isFreeFor(wanted):
		m.turnedAway = append(m.turnedAway, fmt.Sprintf("%s, in round %d: %s: %v", doing, m.round, wanted, cause))
	case m.diary().isFreeFor(wanted.outOfRoom()):
		m.tally["refused for the room alone"]++
	}
}

// bookAt returns nil if the provider refuses.
func (m *month) bookAt(api *standin.Server, wanted standin.Meeting) *standin.Seat {
	seat, err := api.TryBook(wanted, m.nextGuest())
	if err != nil {
		m.noteRefusal(entryAt(api.Name, &wanted), "booking", err)
		return nil
	}
	m.tally["booked at "+api.Name]++
	return seat
}

// race has two guests want one time at two providers, before either has sent its webhook. The second may be a request.
func (m *month) race(wanted standin.Meeting) {
	first := m.random.IntN(2) // not Cal.com
	api := m.providers()[first]
	seat := m.bookAt(api, wanted)
	if m.random.IntN(2) == 0 {
		m.bookAt(m.providers()[first+1], wanted)
		return
	}
	if m.bookAt(m.calcom, asRequest(wanted)) != nil && seat != nil && api == m.acuity {
		m.acuityIsSlow = true
	}
}

// requestTwice has two guests ask Cal.com for one time, which it lets both do.
func (m *month) requestTwice(wanted standin.Meeting) {
	isFree := m.diary().isFreeFor(entryAt(m.calcom.Name, &wanted))
	pair := []*standin.Seat{m.bookAt(m.calcom, wanted)}
	time.Sleep(2 * time.Millisecond) // Cal.com counts milliseconds
	pair = append(pair, m.bookAt(m.calcom, wanted))
	if isFree && !slices.Contains(pair, nil) {
		m.twins = append(m.twins, pair)
		m.tally["pairs of requests for a free time"]++
	}
}

func (m *month) noteAtDesk(what kind, wanted standin.Meeting) {
	e := entryAt(desk, &wanted)
	e.name = strconv.Itoa(len(m.atDesk))
	e.kind = what
	e.inRoom = e.inRoom && what == visit
	e.round = m.round
	m.atDesk = append(m.atDesk, e)
}

func (m *month) bookByPhone(wanted standin.Meeting) {
	e := entryAt(desk, &wanted)
	resp := m.Call(http.MethodPost, "/api/v1/bookings", fmt.Sprintf(
		`{"host": %q, %s, "service": %q, "invitee": {"name": %q}}`,
		emailOf(wanted.Host), e.members(), wanted.Service.Name, m.nextGuest()))
	if resp.Status == http.StatusConflict {
		m.noteRefusal(e, "calling", errors.New(resp.Body))
		return
	}
	require.NoError(m.t, resp.Expect(http.StatusCreated))
	m.noteAtDesk(visit, wanted)
	m.tally["booked by phone"]++
}

// takeTimeOff does so only if the host has no visit then, since nothing could prevent that clash.
func (m *month) takeTimeOff(wanted standin.Meeting) {
	e := entryAt(desk, &wanted).outOfRoom()
	if m.diary().withoutKinds(request).isFreeFor(e) {
		m.addTimeOff(fmt.Sprintf(`"host": %q`, emailOf(wanted.Host)), e.span)
		m.noteAtDesk(timeOff, wanted)
	}
}

// joinOrStartClass has a guest join the day's class. If there is none, they are the first in one.
func (m *month) joinOrStartClass(workingDay int, wanted standin.Meeting) {
	i := slices.IndexFunc(m.classes, func(c class) bool { return isOn(workingDay, c.Start) })
	if i < 0 {
		api := []*standin.Server{m.calendly, m.calcom}[m.random.IntN(2)]
		wanted.Service = menuOf(wanted.Host).class
		wanted.Group = true
		if seat := m.bookAt(api, wanted); seat != nil {
			m.classes = append(m.classes, class{seat.Meeting, api})
		}
		return
	}
	m.join(m.classes[i])
}

func (m *month) join(c class) {
	if _, err := c.api.TryJoin(c.Meeting, m.nextGuest()); err != nil {
		m.noteRefusal(entryAt(c.api.Name, c.Meeting), "joining", err)
		return
	}
	m.tally["joined a class"]++
}

// anySeat returns a live booking on a day that is no seat in a class, or nil.
func (m *month) anySeat(workingDay int) (*standin.Server, *standin.Seat) {
	for _, i := range m.random.Perm(len(m.providers())) {
		api := m.providers()[i]
		seats := api.Seats()
		api.Edit(func() {
			seats = slices.DeleteFunc(seats, func(seat *standin.Seat) bool {
				return seat.Canceled || seat.Meeting.Group || !isOn(workingDay, seat.Meeting.Start)
			})
		})
		if len(seats) > 0 {
			return api, seats[m.random.IntN(len(seats))]
		}
	}
	return nil, nil
}

// move has a guest ask for another time: mostly one that overlaps their own, which a careless block would close.
func (m *month) move(workingDay int, start time.Time) {
	api, seat := m.anySeat(workingDay)
	if seat == nil {
		return
	}
	var own entry
	api.Edit(func() { own = entryAt(api.Name, seat.Meeting) })
	if nudge := m.random.IntN(3) - 1; nudge != 0 {
		start = own.start.Add(time.Duration(nudge) * step)
	}
	wanted := own // by its name, it is not in its own way
	wanted.span = span{start, start.Add(own.end.Sub(own.start))}
	moved, err := api.TryMove(seat, start)
	if err != nil {
		m.noteRefusal(wanted, "moving", err)
		return
	}
	if own.kind == visit {
		m.movedFrom[entryAt(api.Name, moved.Meeting).name] = own.span
	}
	m.tally["moved"]++
	if wanted.overlaps(own.span) {
		m.tally["moved over their own time"]++
	}
}
