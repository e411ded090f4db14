// Package outbox sends the change log to destinations: at least once, in order
// for each booking and each chain of reschedules, and with no destination waiting on another.
//
// Each destination has a cursor in the log and one long-running job, so one
// replica at a time sends for it, and without destinations nothing runs.
//
// The job is a worker. It turns the events beyond the cursor into messages, which are rows of the table
// outbox (fanout.go), picks those that are due (queue.go), has the destination's Kind send each of them,
// and records the outcomes (record.go). Messages with the same subject go one at a time, in order.
// Workers share their round trips to the database (trips.go).
// A worker also queues the events that the clock causes (timers.go).
package outbox

import (
	"log/slog"
	"math"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/singleflight"

	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/netguard"
)

const (
	// Timeout bounds one attempt.
	Timeout = 10 * time.Second
	jobKind = "send"
)

// Config is what an Outbox works with.
type Config struct {
	DB     *pgxpool.Pool
	Log    *changelog.Log
	Ledger *ledger.Ledger
	Key    *keyring.Key
	Jobs   *job.Runner
	Logger *slog.Logger
	// Kinds are the kinds of destination, by name.
	Kinds map[string]Kind
	// Resolver looks up destinations' hosts. Nil means the system's.
	Resolver *net.Resolver
}

// Outbox holds the destinations and what they are owed.
type Outbox struct {
	cfg    Config
	db     *pgxpool.Pool
	guard  netguard.Guard
	timing timing
	trips  *trips
	// logReads lets workers that want the same events share one read.
	logReads singleflight.Group

	cursors    cursors
	backlogsMu sync.Mutex
	backlogs   map[int32]backlog // by destination
}

// New returns an outbox, which sends while cfg.Jobs runs.
func New(cfg Config) *Outbox {
	o := &Outbox{
		cfg:      cfg,
		db:       cfg.DB,
		guard:    netguard.Guard{Resolver: cfg.Resolver},
		timing:   defaultTiming,
		trips:    newTrips(cfg.DB),
		cursors:  cursors{seen: map[int32]int64{}},
		backlogs: map[int32]backlog{},
	}
	cfg.Jobs.Handle(job.Kind{
		Name:        jobKind,
		Handler:     o.runWorker,
		Concurrency: math.MaxInt32,
		Grace:       Timeout + 2*time.Second, // enough to finish the attempts under way, and record them
		Backoff:     func(failures int) time.Duration { return time.Duration(min(failures, 30)) * time.Second },
	})
	return o
}
