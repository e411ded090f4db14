// Package standin imitates the providers' APIs and webhooks on loopback, for
// tests. It shares no code with the clients, and can be as awkward as the real ones.
package standin

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"slotkeeper/internal/testkit/script"
)

// The credentials that every stand-in accepts.
const (
	Token = "stand-in-api-token"
	User  = "4711"
)

// Server is one account at one provider. Change its fields inside Edit.
type Server struct {
	script.Script[Fault]

	// Name is the provider's.
	Name string
	// URL is the address of its API.
	URL string
	// Close stops it. Only the benchmark needs this: it passes a nil test, and so cannot use Send either.
	Close func()

	// Admin says that the token may see the whole organization.
	Admin bool
	// Revoked refuses the token.
	Revoked bool
	// NoWebhookScope refuses all calls about subscriptions.
	NoWebhookScope bool
	// LowPlan refuses all calls, as Acuity does below its top plan.
	LowPlan bool
	// Unreachable refuses the address of any new subscription.
	Unreachable bool
	// Limit is the calls a minute that replies claim to allow.
	Limit int
	// Ceiling, if set, silently caps the rows of a listing.
	Ceiling int
	// StaleTokens is how many more page tokens are refused as expired.
	StaleTokens   int
	Subscriptions []*Subscription
	// HostCount is how many hosts the account has. It starts as the number of Hosts.
	HostCount int
	Channels

	t       testing.TB
	dialect dialect
	routes  *http.ServeMux
	// limitHeader is the header that states Limit.
	limitHeader string

	mu sync.Mutex
	// meetings are in the order of their starts.
	meetings     []*Meeting
	meetingsByID map[int]*Meeting
	seatsByID    map[int]*Seat
	lastID       int
	unsent       [][]byte
}

// dialect is what differs between providers.
type dialect interface {
	channel
	addRoutes(mux *http.ServeMux)
	// addChannelRoutes adds those by which time is blocked and bookings are moved.
	addChannelRoutes(mux *http.ServeMux)
	authorized(r *http.Request) bool
	// refuse answers with an error in the provider's form.
	refuse(w http.ResponseWriter, status int, message string)
	// throttle answers as the provider does past its rate limit.
	throttle(w http.ResponseWriter)
	// uri is what the ledger will call a booking.
	uri(seat *Seat) string
	// webhooks returns the bodies that a change sends.
	webhooks(what change, seat *Seat) [][]byte
	sign(header http.Header, secret string, body []byte)
}

// start serves an API under the path prefix.
func start(t testing.TB, name, prefix string, newDialect func(*Server) dialect) *Server {
	s := &Server{
		Name:         name,
		Admin:        true,
		Limit:        1_000_000,
		HostCount:    len(Hosts),
		t:            t,
		routes:       http.NewServeMux(),
		limitHeader:  "X-RateLimit-Limit",
		meetingsByID: map[int]*Meeting{},
		seatsByID:    map[int]*Seat{},
	}
	s.dialect = newDialect(s)
	s.dialect.addRoutes(s.routes)
	s.dialect.addChannelRoutes(s.routes)
	server := httptest.NewServer(http.StripPrefix(prefix, http.HandlerFunc(s.serve)))
	s.URL = server.URL + prefix
	s.Close = server.Close
	if t != nil {
		t.Cleanup(s.Close)
	}
	return s
}

// serve records a call, and answers it unless a fault is planned for it.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.Record(r)
	fault := s.TakeFault(r, Pass)
	fault(exchange{server: s, w: w, r: r})
}

// answer writes the usual reply. It holds the lock, so no handler has to.
func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set(s.limitHeader, strconv.Itoa(s.Limit))
	switch {
	case s.LowPlan:
		s.dialect.refuse(w, http.StatusForbidden, "API access is only available on Powerhouse plans")
	case s.Revoked || !s.dialect.authorized(r):
		s.dialect.refuse(w, http.StatusUnauthorized, "The access token is invalid")
	case s.NoWebhookScope && strings.Contains(r.URL.Path, "webhook"):
		s.dialect.refuse(w, http.StatusForbidden, "Insufficient scope")
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// Edit runs fn while no call is being answered.
func (s *Server) Edit(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

func (s *Server) nextID() int {
	s.lastID++
	return s.lastID
}

func hasBearerToken(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+Token }
