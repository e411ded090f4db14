//go:build long

package prevent_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/seeds"
	"slotkeeper/internal/testkit/standin"
)

// The month has twenty short working days, so that guests often want the same time. In each of its rounds one thing
// happens for each day, and only then do the providers send their webhooks. The next round begins once the blocks
// have landed. So two bookings can be made before either's block could land only if they are of one round.
const (
	workingDays = 20
	rounds      = 14
	step        = 15 * time.Minute
	startsADay  = 10
)

var firstDay = time.Now().UTC().Truncate(day).Add(3*day + 9*time.Hour)

// dayStart skips two days after every five.
func dayStart(workingDay int) time.Time {
	return firstDay.Add(time.Duration(workingDay+2*(workingDay/5)) * day)
}

// month is a clinic with all that has happened in it.
type month struct {
	*clinic
	random      *rand.Rand
	isProtected bool
	round       int
	guests      int

	// atDesk is what no provider has: phone bookings, time off and private appointments.
	atDesk diary
	// classes are those that guests can join. One at Acuity takes its time even with nobody in it.
	classes []class
	// firstSeen has the round of each entry at a provider.
	firstSeen map[string]int
	// movedFrom has the earlier time of each visit that was moved.
	movedFrom map[string]span
	// acuityIsSlow says that a request of this round wants a time that only Acuity's API can show to be taken.
	acuityIsSlow bool
	// twins are this round's pairs of requests for one time, which was free.
	twins [][]*standin.Seat

	clashes []clash
	// turnedAway describes each guest who was refused a time that was free.
	turnedAway []string
	tally      map[string]int
}

type class struct {
	*standin.Meeting
	api *standin.Server
}

func newMonth(t *testing.T) *month {
	m := &month{
		clinic:    openClinic(t),
		random:    rand.New(rand.NewPCG(seeds.Draw(t, 1)[0], 0)),
		firstSeen: map[string]int{},
		movedFrom: map[string]span{},
		tally:     map[string]int{},
	}
	for workingDay := range workingDays {
		wanted := m.wish(workingDay)
		switch workingDay % 4 {
		case 0:
			offered := m.acuity.OfferClass(standin.Meeting{Host: doctor, Service: doctors.class, Start: wanted.Start})
			m.classes = append(m.classes, class{offered, m.acuity})
		case 1, 2:
			m.calendars[wanted.Host].Add(calendars.Event{Summary: "Dentist", Start: wanted.Start, End: wanted.End()})
			m.noteAtDesk(private, wanted)
		}
	}
	m.diary() // these are of round 0
	return m
}

// diary reads what the providers have, and adds what the front desk knows.
func (m *month) diary() diary {
	all := slices.Clone(m.atDesk)
	for _, api := range m.providers() {
		seats := api.Seats()
		api.Edit(func() {
			var live []*standin.Meeting
			for _, offered := range m.classes {
				if offered.api == api {
					live = append(live, offered.Meeting)
				}
			}
			for _, seat := range seats {
				if !seat.Canceled && !slices.Contains(live, seat.Meeting) {
					live = append(live, seat.Meeting)
				}
			}
			for _, meeting := range live {
				all = append(all, m.dated(entryAt(api.Name, meeting)))
			}
		})
	}
	return all
}

func (m *month) dated(e entry) entry {
	if _, isKnown := m.firstSeen[e.name]; !isKnown {
		m.firstSeen[e.name] = m.round
	}
	e.round = m.firstSeen[e.name]
	e.before = m.movedFrom[e.name]
	return e
}

// entryAt describes a meeting that a provider has, or that a guest wants there.
func entryAt(where string, meeting *standin.Meeting) entry {
	e := entry{
		kind:   visit,
		where:  where,
		host:   meeting.Host,
		span:   span{meeting.Start, meeting.End()},
		inRoom: slices.Contains(therapists.all(), meeting.Service),
	}
	switch {
	case meeting.Pending:
		e.kind = request
	case meeting.Service.NeedsConfirmation:
		e.kind = confirmedRequest
	}
	e.name = fmt.Sprintf("%p/%t", meeting, meeting.Pending)
	return e
}

// play has one thing happen for each day, lets Slotkeeper hear of it all, and returns the new clashes.
func (m *month) play(happen func(workingDay int)) []clash {
	m.round++
	for workingDay := range workingDays {
		happen(workingDay)
	}
	copiesAreEarly := m.random.IntN(2) == 0
	if copiesAreEarly {
		m.writeCopies()
	}
	m.sendWebhooks()
	m.writeCopies()
	m.Settle()
	if m.isProtected {
		m.awaitConfirmations()
		m.awaitBlocks()
		m.checkTwins()
	}
	m.twins = nil
	clashes := m.diary().clashesOf(m.round)
	m.clashes = append(m.clashes, clashes...)
	return clashes
}

// sendWebhooks sends the requests last, so that Slotkeeper has been told of all the rest when it hears of one.
// It has not applied all that yet, nor asked Acuity what its webhooks mean.
func (m *month) sendWebhooks() {
	m.calendly.Flush()
	if m.acuityIsSlow && m.isProtected {
		m.acuity.Spoil("GET /appointments/", standin.Then(func() { time.Sleep(time.Second) }))
	}
	m.acuityIsSlow = false
	m.acuity.Flush()
	var requests [][]byte
	for _, body := range m.calcom.Take() {
		if bytes.Contains(body, []byte("BOOKING_REQUESTED")) {
			requests = append(requests, body)
		} else {
			m.calcom.Send(body)
		}
	}
	m.calcom.Send(requests...)
}

// awaitConfirmations fails the test if a request whose time is free stays unconfirmed.
func (m *month) awaitConfirmations() {
	m.Process.WaitFor("the free requests to be confirmed", func() error {
		all := m.diary()
		taken := all.withoutKinds(request)
		for _, e := range all {
			if e.kind == request && taken.isFreeFor(e) {
				return fmt.Errorf("%s is free", e)
			}
		}
		return nil
	})
	m.calcom.Flush()
	m.Settle()
}

// checkTwins expects that of two requests for one time, the older is confirmed and the other waits.
func (m *month) checkTwins() {
	m.calcom.Edit(func() {
		for _, pair := range m.twins {
			isPending := []bool{pair[0].Meeting.Pending, pair[1].Meeting.Pending}
			assert.Equal(m.t, []bool{false, true}, isPending, "whether %s and %s wait", pair[0].Name, pair[1].Name)
		}
	})
}

func (m *month) playAll() {
	for range rounds {
		m.play(m.anything)
	}
	m.tally["clashes in a race"] = len(m.clashes) - len(avoidable(m.clashes))
	m.tally["avoidable clashes"] = len(avoidable(m.clashes))
	for _, e := range m.diary() {
		if e.round > 0 {
			m.tally["in the end: "+string(e.kind)]++
		}
	}
	for _, what := range slices.Sorted(maps.Keys(m.tally)) {
		m.t.Logf("%4d %s", m.tally[what], what)
	}
}

func avoidable(clashes []clash) []clash {
	return slices.DeleteFunc(slices.Clone(clashes), func(c clash) bool { return c.isRace })
}

func describe(clashes []clash) string {
	var lines []string
	for _, c := range clashes {
		lines = append(lines, fmt.Sprintf("%s clashes with %s", c.entry, c.with))
	}
	return strings.Join(lines, "\n")
}
