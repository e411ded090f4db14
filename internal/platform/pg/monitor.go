package pg

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// pingTimeout is how long the database may take to answer before it counts as down.
const pingTimeout = 3 * time.Second

// Monitor notices an outage and ends the work that waits on it. A hung
// connection gives no error by itself.
type Monitor struct {
	mu     sync.Mutex
	alive  context.Context
	cancel context.CancelFunc

	// wasReplaced says that the last Check found another database at the address.
	wasReplaced bool
}

// NewMonitor returns a monitor that takes the database to be down until Set says otherwise.
func NewMonitor() *Monitor {
	alive, cancel := context.WithCancel(context.Background())
	cancel()
	return &Monitor{alive: alive, cancel: cancel}
}

// Alive returns a context that ends with the next outage, or has ended during one.
func (m *Monitor) Alive() context.Context {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.alive
}

// Guard returns a context that ends with ctx, or with an outage.
func (m *Monitor) Guard(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stopWatching := context.AfterFunc(m.Alive(), cancel)
	return ctx, func() {
		stopWatching()
		cancel()
	}
}

// Set records whether the database is up, and reports whether that is a change.
func (m *Monitor) Set(up bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	wasUp := m.alive.Err() == nil
	if up == wasUp {
		return false
	}
	if up {
		m.alive, m.cancel = context.WithCancel(context.Background())
	} else {
		m.cancel()
	}
	return true
}

// Check calls check on probe, a pool that no slow query can exhaust. Only one goroutine may call it.
// After a failure it drops the connections of both pools, which may lead to a dead primary.
func (m *Monitor) Check(
	ctx context.Context, check func(context.Context, Querier) error, probe, main *pgxpool.Pool, log *slog.Logger,
) {
	ping := func() error {
		ctx, cancel := context.WithTimeout(ctx, pingTimeout)
		defer cancel()
		return check(ctx, probe)
	}
	err := ping()
	if err != nil {
		probe.Reset()
		main.Reset()
		if !errors.Is(err, context.DeadlineExceeded) {
			err = ping() // one broken connection is no outage, so try a fresh one
		}
	}
	if ctx.Err() != nil {
		return
	}
	changed := m.Set(err == nil)
	// Another database at the address is logged even during an outage, since only a person can fix that.
	replaced := errors.Is(err, ErrReplaced)
	newlyReplaced := replaced && !m.wasReplaced
	m.wasReplaced = replaced
	switch {
	case err != nil && (changed || newlyReplaced):
		log.Error("the database cannot be used; deliveries go to the spool", "error", err)
	case changed:
		log.Info("the database is back")
	}
}
