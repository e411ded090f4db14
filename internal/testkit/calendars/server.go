// Package calendars imitates Google Calendar and Microsoft Graph on loopback, for tests and the benchmark.
// It follows the services' documents, shares no code with the adapters, and can be as awkward as the real ones.
//
//	google := calendars.Google(t)
//	ana := google.AddCalendar("ana@example.com")
//	ana.Add(calendars.Event{Summary: "Dentist", Start: nine, End: ten})
//	args := append([]string{"calendar-account", "add", "work"}, google.AccountFlags()...)
//	google.Spoil(calendars.Creation, calendars.LoseReply)
//	busy := ana.Busy(monday, friday)
//
// All methods are safe for concurrent use.
package calendars

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"slotkeeper/internal/testkit/script"
)

// T is what a stand-in needs of testing.TB. A harness.T will do, so the benchmark can start one too.
type T interface {
	Helper()
	TempDir() string
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// Server is one service, with its sign-in and one organization's calendars.
type Server struct {
	script.Script[Fault]

	// Kind is google or microsoft.
	Kind string
	// APIURL, TokenURL and AuthURL stand for the service's own. The last redirects at once, as if consent was given.
	APIURL   string
	TokenURL string
	AuthURL  string

	t       T
	dialect dialect
	routes  *http.ServeMux

	mu        sync.Mutex
	behavior  Behavior
	calendars []*Calendar
	grants    grants
	lastID    int
	// running counts the calls under way for each mailbox.
	running  map[string]int
	crowding int
}

// Behavior is how a service acts. The zero value is a good day. Change it with Server.Set.
type Behavior struct {
	// Delay passes before each call is dealt with. Calls wait side by side.
	Delay time.Duration
	// Outage answers every call with 503.
	Outage bool
	// ClockAhead is how far the service's clock is ahead of this machine's. Raising it lets time pass.
	ClockAhead time.Duration

	// PageSize, if set, caps a page of events, whatever was asked for.
	PageSize int
	// EmptyPages puts an empty page, with a way to the next, before each page of events.
	EmptyPages bool
	// Terse leaves out of replies all that the documents do not promise.
	Terse bool

	// RefuseRevival has Google answer 403 to an update of an event that its user deleted.
	RefuseRevival bool
	// Repeats is what Graph does with a transaction id that it has seen. The documents leave that open.
	Repeats Repeats

	// TokenLife is how long an access token lasts. The default is an hour.
	TokenLife time.Duration
	// StrictRotation has each refresh give a new refresh token and revoke the old one.
	// Without it Microsoft gives a new one and keeps the old, and Google gives none.
	StrictRotation bool
	// BadCredentials refuses the key as deleted, and the client secret as expired.
	BadCredentials bool
	// NoAdminGrant has Google refuse delegation, and Microsoft refuse the app every mailbox.
	NoAdminGrant bool
	// SignInAs is who gives consent. The default is the login hint, or else the owner of the first calendar.
	SignInAs string
	// DenyConsent has them refuse, and WithholdScope has them agree to all but the calendar.
	DenyConsent   bool
	WithholdScope bool
}

// Repeats is how long Graph remembers a transaction id.
type Repeats int

// The possibilities.
const (
	// WhileItExists forgets it with its event.
	WhileItExists Repeats = iota
	// ForEver goes on answering with the first event, even when that has been deleted.
	ForEver
	// NotAtAll makes a second event, as after a long time.
	NotAtAll
)

// dialect is what differs between the services.
type dialect interface {
	addRoutes(mux *http.ServeMux)
	// refuse answers with an error in the form of the calendar API.
	refuse(w http.ResponseWriter, status int, code, message string)
	// throttle answers in one of the forms of the rate limit, counted from 0.
	throttle(w http.ResponseWriter, form int)
	// mailboxOf names whose limit of calls at once a call counts against, or is "" if there is no such limit.
	mailboxOf(r *http.Request) string
	// identify gives a new event the ids that it lacks.
	identify(event *Event, number int)
	occurrenceID(series string, start time.Time) string
	accountFlags() []string
}

// maxCallsAtOnce is Graph's limit for one app and mailbox.
const maxCallsAtOnce = 4

// start serves a dialect until the test ends, and returns the server with its origin.
func start(t T, kind string, newDialect func(*Server) dialect) (*Server, string) {
	s := &Server{Kind: kind, t: t, routes: http.NewServeMux(), grants: newGrants(), running: map[string]int{}}
	s.dialect = newDialect(s)
	s.dialect.addRoutes(s.routes)
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return s, server.URL
}

// serve records a call, and answers it unless something is in the way.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	behavior, fault, leave := s.admit(r)
	defer leave()
	// A call that has arrived is carried out, even if the caller has gone meanwhile.
	time.Sleep(behavior.Delay)
	w.Header().Set("Date", time.Now().Add(behavior.ClockAhead).UTC().Format(http.TimeFormat))
	fault(exchange{server: s, w: w, r: r})
}

// admit decides how a call is answered. It counts as under way until leave is called.
func (s *Server) admit(r *http.Request) (behavior Behavior, fault Fault, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Record(r)
	mailbox := s.dialect.mailboxOf(r)
	s.running[mailbox]++
	leave = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running[mailbox]--
	}
	switch {
	case s.behavior.Outage:
		return s.behavior, Status(http.StatusServiceUnavailable), leave
	case mailbox != "" && s.running[mailbox] > maxCallsAtOnce:
		s.crowding++
		return s.behavior, Throttle(0), leave
	}
	return s.behavior, s.TakeFault(r, Pass), leave
}

// answer writes the usual reply. It holds the lock, so no handler has to.
func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes.ServeHTTP(w, r)
}

// Set changes how the service acts from now on. change must not call the server.
func (s *Server) Set(change func(*Behavior)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.behavior)
}

// Crowded counts the calls that Graph refused because four were under way for the mailbox.
func (s *Server) Crowded() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.crowding
}

func (s *Server) now() time.Time { return time.Now().Add(s.behavior.ClockAhead) }

func (s *Server) nextID() int {
	s.lastID++
	return s.lastID
}
