package cases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-ical"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/harness"
)

// day is when the stories' meetings happen.
var day = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 7)

// world is two hosts and their guests, whom nothing else on the server touches.
type world struct {
	*rig
	t            *testing.T
	name         string
	host, cohost bodies.Person
	clock        time.Time
	// asGiven marks the world whose deliveries come in the story's own order.
	asGiven bool
}

func (r *rig) world(t *testing.T) *world {
	r.worlds++
	w := &world{rig: r, t: t, name: fmt.Sprintf("w%04dw", r.worlds), clock: day.AddDate(0, 0, -9)}
	w.host, w.cohost = w.person("ann"), w.person("cat")
	return w
}

func (w *world) person(name string) bodies.Person {
	return bodies.Person{Name: name, Email: name + "@" + w.name + ".example"}
}

// next is a moment after all that happened so far.
func (w *world) next() time.Time {
	w.clock = w.clock.Add(time.Minute)
	return w.clock
}

// booking makes a booking with the first host, between two times of day.
func (w *world) booking(name, start, end string) bodies.Booking {
	at := func(clock string) time.Time {
		t, err := time.Parse(time.DateOnly+"15:04", day.Format(time.DateOnly)+clock)
		require.NoError(w.t, err)
		return t
	}
	return bodies.Booking{
		ID: w.name + "-" + name, Title: "Visit " + name, Location: "Room 1", Start: at(start), End: at(end),
		Hosts: []bodies.Person{w.host}, Invitee: w.person("guest-" + name), Made: w.next(),
	}
}

func (w *world) seat(meeting, guest, start, end string) bodies.Booking {
	b := w.booking(meeting, start, end)
	b.Seated, b.Invitee = true, w.person(guest)
	return b
}

func (w *world) moved(from bodies.Booking, name, start, end string) bodies.Booking {
	b := w.booking(name, start, end)
	b.From, b.Seated, b.Invitee = &from, from.Seated, from.Invitee
	return b
}

// labelOf names a booking the same way at every provider: by its meeting and its invitee.
func labelOf(b bodies.Booking) string { return cmp.Or(b.Group, b.ID) + " " + b.Invitee.Email }

// bookings returns all that the ledger has of this world, by label.
func (w *world) bookings() map[string]booking.Booking {
	found := map[string]booking.Booking{}
	for b, err := range w.Bookings.All(w.t.Context(), auth.Operator, ledger.Filter{Query: w.name}) {
		require.NoError(w.t, err)
		label := b.Meeting[strings.LastIndexAny(b.Meeting, ":/")+1:] + " " + b.Invitee.Email
		require.NotContains(w.t, found, label, "one guest has two bookings in one meeting")
		found[label] = b
	}
	return found
}

func (w *world) get(b bodies.Booking) booking.Booking {
	found := w.bookings()
	require.Contains(w.t, found, labelOf(b))
	return found[labelOf(b)]
}

// A state is a booking's status or, once canceled, the kind of cancellation.
const (
	active      = "active"
	conflict    = "conflict"
	pending     = "pending"
	canceled    = "canceled"
	rescheduled = "rescheduled"
)

func stateOf(b booking.Booking) string {
	return cmp.Or(string(booking.Or(b.CancelKind)), string(b.Status))
}

type expectation struct {
	bodies.Booking
	state string
}

func is(b bodies.Booking, state string) expectation { return expectation{b, state} }

// expect checks that the world holds just these bookings, in these states, and
// that those which are live have the given time and hosts.
func (w *world) expect(expectations ...expectation) {
	w.t.Helper()
	describe := func(state string, start, end time.Time, hosts []string) string {
		if state != active && state != conflict && state != pending {
			return state
		}
		return state + ", " + scheduleOf(start, end, hosts)
	}
	want, got := map[string]string{}, map[string]string{}
	for _, e := range expectations {
		want[labelOf(e.Booking)] = describe(e.state, e.Start, e.End, emailsOf(e.Hosts))
	}
	for label, b := range w.bookings() {
		got[label] = describe(stateOf(b), booking.Or(b.StartsAt), booking.Or(b.EndsAt), hostsOf(b))
	}
	assert.Equal(w.t, want, got)
}

func scheduleOf(start, end time.Time, hosts []string) string {
	return fmt.Sprint(start.Format(time.DateTime), " to ", end.Format(time.DateTime),
		" with ", slices.Sorted(slices.Values(hosts)))
}

func emailsOf(people []bodies.Person) []string {
	return each(func(p bodies.Person) string { return strings.ToLower(p.Email) }, people)
}

func hostsOf(b booking.Booking) []string {
	return each(func(h booking.BookedHost) string { return h.Email }, b.Hosts)
}

func (w *world) linked(from, to bodies.Booking) {
	w.t.Helper()
	a, b := w.get(from), w.get(to)
	assert.Equal(w.t, []string{b.URI, a.URI}, []string{booking.Or(a.RescheduledTo), booking.Or(b.RescheduledFrom)})
	assert.Equal(w.t, a.AppointmentID, b.AppointmentID)
}

func (w *world) decide(b bodies.Booking, action booking.DecisionKind) {
	_, err := w.Bookings.Decide(w.t.Context(), auth.Operator, w.get(b).ID, action, "")
	require.NoError(w.t, err)
}

// outcomes lists what the booking's history says of each delivery that was stored.
func (w *world) outcomes(b bodies.Booking) []booking.Outcome {
	detail, err := w.Bookings.Get(w.t.Context(), auth.Operator, w.get(b).ID)
	require.NoError(w.t, err)
	var outcomes []booking.Outcome
	for _, entry := range detail.History {
		if entry.Kind == booking.EntryDelivery {
			outcomes = append(outcomes, entry.Outcome)
		}
	}
	return outcomes
}

// events lists the types of the booking's events in the change log.
func (w *world) events(b bodies.Booking) []string {
	var types []string
	id := w.get(b).ID.String()
	for _, event := range w.changeLog(w.t) {
		if event.Subject == id {
			types = append(types, event.Type)
		}
	}
	return types
}

func (r *rig) changeLog(t *testing.T) []changelog.Event {
	events, err := changelog.New(r.DB).Read(t.Context(), 0, 100_000)
	require.NoError(t, err)
	return events
}

// feed returns the status of each event in the first host's feed, by summary.
func (w *world) feed() map[string]string {
	added, err := w.Feeds.Add(w.t.Context(), auth.Operator, service.FeedSpec{Name: w.name, Host: w.host.Email})
	require.NoError(w.t, err)
	calendar, err := ical.NewDecoder(strings.NewReader(harness.ReadURL(w.t, added.URL))).Decode()
	require.NoError(w.t, err)
	statuses := map[string]string{}
	for _, event := range calendar.Events() {
		summary := event.Props.Get(ical.PropSummary).Value
		require.NotContains(w.t, statuses, summary)
		statuses[summary] = event.Props.Get(ical.PropStatus).Value
	}
	return statuses
}
