//go:build long

// Package timed_test follows booking.upcoming and booking.ended through the real binary.
package timed_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/wait"
	"slotkeeper/webhook/outbox"
)

func TestMain(m *testing.M) {
	harness.SetParallel(10) // these tests mostly wait for the clock
	harness.Main(m)
}

const (
	day = 24 * time.Hour
	// margin is the time that a test has for a few requests, before an event falls due.
	margin = 4 * time.Second
)

// in returns the whole second that is at least so far from now.
func in(d time.Duration) time.Time {
	return time.Now().Add(d + time.Second).Truncate(time.Second).UTC()
}

type clinic struct {
	*harness.Instance
	t      *testing.T
	source harness.Source
}

func open(t *testing.T) clinic {
	t.Parallel()
	c := clinic{Instance: harness.New(t, pgtest.URL(t)), t: t}
	c.Token = c.AddToken("admin", "admin")
	c.source = c.AddSource("school", "calendly", "a-secret-of-some-length")
	c.Start()
	return c
}

// visit is an hour with a host of the guest's own, which was booked a month ago.
func visit(guest string, start time.Time) bodies.Booking {
	id := strings.ToLower(guest)
	return bodies.Booking{
		ID:      id,
		Title:   "Check-up",
		Start:   start,
		End:     start.Add(time.Hour),
		Hosts:   []bodies.Person{{Name: "Dr Lee", Email: "host-of-" + id + "@example.com"}},
		Invitee: bodies.Person{Name: guest, Email: id + "@example.com"},
		Made:    time.Now().Add(-30 * day),
	}
}

// movedTo is the booking that replaces b now.
func movedTo(b bodies.Booking, start time.Time) bodies.Booking {
	moved := visit(b.Invitee.Name, start)
	moved.ID += "-moved"
	moved.From = &b
	moved.Made = time.Now()
	return moved
}

func (c clinic) deliver(all ...bodies.Body) {
	c.t.Helper()
	for _, body := range all {
		require.True(c.t, c.Deliver(c.source, body.JSON()).Acknowledged())
	}
}

// book delivers a visit.
func (c clinic) book(guest string, start time.Time) bodies.Booking {
	c.t.Helper()
	b := visit(guest, start)
	c.deliver(b.CalendlyCreated())
	return b
}

// post calls the API, which must answer with a booking.
func (c clinic) post(path string, body bodies.Body) (b booking.Booking) {
	c.t.Helper()
	answer := c.Call(http.MethodPost, "/api/v1"+path, string(body.JSON()))
	require.Less(c.t, answer.Status, 300, answer.Body)
	require.NoError(c.t, json.Unmarshal([]byte(answer.Body), &b))
	return b
}

// bookHere books at the desk, with a new host.
func (c clinic) bookHere(guest string, start time.Time) booking.Booking {
	c.t.Helper()
	b := visit(guest, start)
	c.Run("host", "add", b.Hosts[0].Email)
	return c.post("/bookings", bodies.Body{
		"host":      b.Hosts[0].Email,
		"starts_at": b.Start,
		"ends_at":   b.End,
		"invitee":   bodies.Body{"name": guest, "email": b.Invitee.Email},
	})
}

// askedAgo makes it as if the destinations had asked for timed events long ago, and no server had run since.
func (c clinic) askedAgo(ago time.Duration) {
	db, err := pg.Open(c.t.Context(), c.DatabaseURL)
	require.NoError(c.t, err)
	defer db.Close()
	_, err = db.Exec(c.t.Context(), `UPDATE timers SET since = $1, through = $1`, time.Now().Add(-ago))
	require.NoError(c.t, err)
}

func (c clinic) waitUntil(name, what string, holds func(outbox.Destination) bool) {
	c.t.Helper()
	wait.For(c.t, name+" "+what, func() bool {
		return holds(harness.Fetch[outbox.Destination](c.Client, "/api/v1/destinations/"+name))
	})
}

func (c clinic) drain(name string) {
	c.t.Helper()
	c.waitUntil(name, "to have all", func(d outbox.Destination) bool { return d.Waiting == 0 && d.Behind == 0 })
}

type event struct {
	ID, Type, Origin, Before string
	Seq                      int64
	Timestamp                time.Time
	Data                     booking.Booking
	// Text is that of a message to Slack.
	Text string

	arrived time.Time
}

// String is like "Ann 24h" or "Ann ended" for a timed event, and otherwise like "Ann created".
func (e event) String() string {
	if e.Before != "" {
		return e.Data.Invitee.Name + " " + e.Before
	}
	return e.Data.Invitee.Name + " " + strings.TrimPrefix(e.Type, "booking.")
}

// receiver keeps the events that it takes.
type receiver struct {
	t      *testing.T
	mu     sync.Mutex
	events []event
	isDown bool
}

// receive adds a destination, which is a webhook unless the flags give a kind.
func (c clinic) receive(name string, flags ...string) *receiver {
	r := &receiver{t: c.t}
	server := httptest.NewServer(r)
	c.t.Cleanup(server.Close)
	if !slices.Contains(flags, "--kind") {
		flags = append(flags, "--kind", "webhook")
	}
	c.Run(append([]string{"destination", "add", name, "--allow-private", "--url", server.URL}, flags...)...)
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	got := event{arrived: time.Now()}
	assert.NoError(r.t, json.NewDecoder(req.Body).Decode(&got))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isDown {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	r.events = append(r.events, got)
}

func (r *receiver) setDown(isDown bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isDown = isDown
}

func (r *receiver) all() []event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// timed names the timed events so far.
func (r *receiver) timed() []string {
	var names []string
	for _, got := range r.all() {
		if got.Origin == "clock" {
			names = append(names, got.String())
		}
	}
	return names
}

// await returns the first event with a name, once that has come.
func (r *receiver) await(name string) (found event) {
	r.t.Helper()
	wait.ForSuccess(r.t, name, func() error {
		events := r.all()
		i := slices.IndexFunc(events, func(got event) bool { return got.String() == name })
		if i < 0 {
			return fmt.Errorf("there are only %v", events)
		}
		found = events[i]
		return nil
	})
	return found
}

// passTime waits for the clock, where nothing runs that could tell.
func passTime(t *testing.T, moment time.Time) {
	wait.For(t, "the time to come", func() bool { return time.Now().After(moment) })
}
