// Package relay stands between a program and PostgreSQL, on loopback. It notes
// the queries that pass, and can make the database seem far away.
package relay

import (
	"context"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// T is what a relay needs of a test, or of the benchmark.
type T interface {
	require.TestingT
	Cleanup(func())
}

// RoundTrip is the SQL that a client sent before it waited for an answer. It is
// empty if the client only had a statement described, as it does once on each connection.
type RoundTrip []string

// Relay passes connections on to one database.
type Relay struct {
	// URL is the database's URL by way of the relay.
	URL string

	delay atomic.Int64
	mu    sync.Mutex
	trips []RoundTrip
}

// Start returns a relay to a database that does without TLS. It stops when the test ends.
func Start(t T, databaseURL string) *Relay {
	database, err := pgconn.ParseConfig(databaseURL)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	relayed := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(database.User, database.Password),
		Host:     listener.Addr().String(),
		Path:     database.Database,
		RawQuery: "sslmode=disable",
	}
	r := &Relay{URL: relayed.String()}

	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(func() {
		stop()
		_ = listener.Close()
	})
	network, address := pgconn.NetworkAddress(database.Host, database.Port)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(ctx, client, network, address)
		}
	}()
	return r
}

// SetDelay adds a time to every round trip from now on.
func (r *Relay) SetDelay(delay time.Duration) { r.delay.Store(int64(delay)) }

// Take returns the round trips of all connections since the last Take, oldest first.
func (r *Relay) Take() []RoundTrip {
	r.mu.Lock()
	defer r.mu.Unlock()
	trips := r.trips
	r.trips = nil
	return trips
}

func (r *Relay) note(trip RoundTrip) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trips = append(r.trips, trip)
}

// String gives the SQL on one line.
func (trip RoundTrip) String() string {
	return strings.Join(strings.Fields(strings.Join(trip, "; ")), " ")
}
