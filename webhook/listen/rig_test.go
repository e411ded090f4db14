package listen_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/webhook/listen"
	"slotkeeper/webhook/outbox"
	"slotkeeper/webhook/source"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// clinic is a server with a source and a reader's token.
type clinic struct {
	*apptest.App
	t      *testing.T
	source *apptest.Source
	token  string
	next   time.Time
}

func newClinic(t *testing.T) *clinic {
	c := &clinic{App: apptest.Start(t, apptest.WithSenders), t: t, next: time.Date(2130, 3, 4, 10, 0, 0, 0, time.UTC)}
	c.source = c.NewSource(t, "clinic", "calcom", source.Settings{})
	token, err := c.Tokens.Add(t.Context(), auth.Operator, "laptop", auth.Reader)
	require.NoError(t, err)
	c.token = token.Secret
	return c
}

// book makes one event for each guest.
func (c *clinic) book(guests ...string) {
	for _, guest := range guests {
		c.bookAt(guest, c.next, c.next.Add(time.Hour))
		c.next = c.next.Add(time.Hour)
	}
}

func (c *clinic) bookAt(guest string, start, end time.Time) bodies.Booking {
	b := bodies.Booking{
		ID: guest, Title: "<Visit> & more", Start: start, End: end, Made: time.Now(),
		Hosts:   []bodies.Person{{Name: "Dr Lee", Email: "lee@example.com"}},
		Invitee: bodies.Person{Name: guest, Email: guest + "@example.com"},
	}
	c.send(b.CalcomCreated())
	return b
}

func (c *clinic) send(body bodies.Body) {
	require.Equal(c.t, http.StatusAccepted, c.source.Send(c.t, body.JSON()))
	c.Settle(c.t)
}

// config is that of a listener with a state folder of its own.
func (c *clinic) config(to *handler) listen.Config {
	stateDir := filepath.Join(c.t.TempDir(), "state")
	return listen.Config{Server: c.URL, Token: c.token, ForwardTo: to.URL, StateDir: stateDir}
}

// front is an address at which one server can take another's place. With none, it answers 502.
type front struct {
	*httptest.Server
	behind atomic.Pointer[url.URL]
}

func newFront(t *testing.T, first *clinic) *front {
	f := &front{}
	f.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(f.behind.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(f.Close)
	f.serve(t, first.URL)
	return f
}

func (f *front) serve(t *testing.T, address string) {
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	f.behind.Store(parsed)
	f.CloseClientConnections()
}

type request struct {
	header http.Header
	body   []byte
}

// handler keeps the requests that it takes. While status is set, it refuses them with that.
type handler struct {
	*httptest.Server
	t      *testing.T
	status atomic.Int32
	taken  chan request
}

func newHandler(t *testing.T) *handler {
	h := &handler{t: t, taken: make(chan request, 100)}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := h.status.Load(); status != 0 {
			http.Error(w, "no such table", int(status))
			return
		}
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		h.taken <- request{header: r.Header, body: body}
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *handler) nextEvent() (changelog.Event, booking.Booking) {
	h.t.Helper()
	var event changelog.Event
	require.NoError(h.t, json.Unmarshal(receive(h.t, h.taken).body, &event))
	b, err := booking.DecodeEventData(event.Data)
	require.NoError(h.t, err)
	return event, b
}

// expect checks that the next events are those of these guests.
func (h *handler) expect(guests ...string) {
	h.t.Helper()
	for _, guest := range guests {
		_, b := h.nextEvent()
		require.Equal(h.t, guest, b.Invitee.Name)
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(apptest.Patience):
		t.Fatalf("no %T came", value)
	}
	return value
}

// run is a listener at work.
type run struct {
	t        *testing.T
	started  chan listen.Start
	failures chan outbox.Attempt
	notices  chan string
	ended    chan error
	start    listen.Start
	stop     func()
}

func (r *run) Started(start listen.Start) { r.started <- start }
func (r *run) Notice(text string)         { r.notices <- text }

func (r *run) Attempted(_ changelog.Event, attempt outbox.Attempt) {
	if attempt.Outcome != outbox.Sent {
		r.failures <- attempt
	}
}

func newRun(t *testing.T) *run {
	return &run{
		t:        t,
		started:  make(chan listen.Start, 1),
		failures: make(chan outbox.Attempt, 100),
		notices:  make(chan string, 100),
		ended:    make(chan error, 1),
	}
}

// begin returns once the listener has its position.
func begin(t *testing.T, cfg listen.Config) *run {
	t.Helper()
	r := newRun(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		r.ended <- listen.Run(ctx, cfg, r)
		close(r.ended)
	}()
	r.stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-r.ended)
	})
	t.Cleanup(r.stop)
	select {
	case r.start = <-r.started:
	case err := <-r.ended:
		t.Fatalf("the listener has ended: %v", err)
	}
	return r
}

func (r *run) awaitNotice(part string) {
	r.t.Helper()
	for !strings.Contains(receive(r.t, r.notices), part) {
		continue
	}
}
