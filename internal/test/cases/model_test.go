//go:build long

package cases

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"slotkeeper/internal/app/demo/bodies"
)

// model plays the providers and the staff: it changes its own calendar one step
// at a time, in order, and notes the webhooks that each step sends. It knows nothing of facts.
type model struct {
	*world
	rand     *rand.Rand
	meetings []*meeting
	// unsent are the webhooks of the steps since the last delivery, and sent, all before.
	unsent, sent []delivery
	steps        []string
	keeps        int
	erased       map[bodies.Person]bool
	// returned holds the erased people who have taken a booking again.
	returned map[bodies.Person]bool
}

func newModel(w *world, seed uint64) *model {
	return &model{
		world: w, rand: rand.New(rand.NewPCG(seed, 0)),
		erased: map[bodies.Person]bool{}, returned: map[bodies.Person]bool{},
	}
}

type meetingKind int

const (
	calendlySingle meetingKind = iota
	calendlyGroup
	calcomSingle
	calcomSeated
	customSingle
	meetingKinds
)

func (k meetingKind) source() string {
	return [...]string{"calendly", "calendly", "calcom", "calcom", "custom"}[k]
}

type meeting struct {
	kind       meetingKind
	id         string
	start, end time.Time
	hosts      []bodies.Person
	guests     []*guest
	// series is the first occurrence, whose iCalUID all of a series bear.
	series *meeting
	// claim is since when it has had a confirmed guest, at this time and with these hosts.
	claim time.Time
	// keep is the number of the Keep that is in force on it, or 0.
	keep int
	// excused holds the meetings that it may overlap, each with the claim that it had then.
	excused map[*meeting]time.Time
}

type guest struct {
	meeting  *meeting
	made     bodies.Booking
	state    string // at the provider; active stands for confirmed
	noShow   bool
	released bool
	next     *guest // the booking that replaced it
}

func (m *meeting) confirmed() bool {
	return slices.ContainsFunc(m.guests, func(g *guest) bool { return g.state == active })
}

func (m *meeting) holdsTime() bool {
	return slices.ContainsFunc(m.guests, func(g *guest) bool { return g.state == active && !g.released })
}

func (m *meeting) uri() string {
	b := m.guests[0].made
	return [...]string{
		b.CalendlyEventURI(), b.CalendlyEventURI(), b.CalcomURI(), b.CalcomURI(), b.CustomURI("custom"),
	}[m.kind]
}

func (g *guest) uri() string {
	switch g.meeting.kind {
	case calendlySingle, calendlyGroup:
		return g.made.CalendlyURI()
	case calcomSeated:
		sum := sha256.Sum256([]byte(g.made.ID + "\n" + g.made.Invitee.Email))
		return fmt.Sprintf("%s/%x", g.meeting.uri(), sum[:12])
	}
	return g.meeting.uri()
}

// booking is the guest's booking as its provider would describe it now.
func (g *guest) booking() bodies.Booking {
	b := g.made
	b.Start, b.End, b.Hosts = g.meeting.start, g.meeting.end, g.meeting.hosts
	return b
}

// confirm starts a life of the booking, and of its meeting if that had nobody.
func (g *guest) confirm(at time.Time) {
	if !g.meeting.confirmed() {
		g.meeting.claim, g.meeting.keep, g.meeting.excused = at, 0, nil
	}
	if g.state != pending {
		g.released = false
	}
	g.state, g.next = active, nil
}

// changeSchedule follows a change of the meeting's time or hosts, which ends every decision on it.
func (m *meeting) changeSchedule(at time.Time) {
	m.claim, m.keep, m.excused = at, 0, nil
	for _, g := range m.guests {
		g.released = false
	}
}

// inTheWay returns the meetings that put own in conflict.
func (m *model) inTheWay(own *meeting) []*meeting {
	return slices.DeleteFunc(slices.Clone(m.meetings), func(other *meeting) bool {
		rank := cmp.Or(own.keep-other.keep, other.claim.Compare(own.claim), strings.Compare(other.uri(), own.uri()))
		overlaps := other.start.Before(own.end) && own.start.Before(other.end) &&
			slices.ContainsFunc(other.hosts, func(h bodies.Person) bool { return slices.Contains(own.hosts, h) })
		excused := own.excused[other].Equal(other.claim) || other.excused[own].Equal(own.claim)
		return !other.holdsTime() || rank >= 0 || !overlaps || excused
	})
}

// stateOf is what the ledger must say of a guest.
func (m *model) stateOf(g *guest) string {
	switch {
	case g.released && (g.state == active || g.state == pending):
		return "released"
	case g.state == active && len(m.inTheWay(g.meeting)) > 0:
		return conflict
	}
	return g.state
}

func (m *model) guests() []*guest {
	var all []*guest
	for _, meeting := range m.meetings {
		all = append(all, meeting.guests...)
	}
	return all
}

// tick is a new moment, in the milliseconds that Cal.com counts. A sync compares it with the real clock.
func (m *model) tick() time.Time {
	time.Sleep(2 * time.Millisecond)
	m.clock = time.Now().UTC().Truncate(time.Millisecond)
	return m.clock
}

func (m *model) log(g *guest, what string) {
	b := g.booking()
	m.steps = append(m.steps, fmt.Sprintf("%s %s %s: %s, %s",
		m.clock.Format("05.000"), g.meeting.kind.source(), what, labelOf(b), scheduleOf(b.Start, b.End, emailsOf(b.Hosts))))
}
