// Package app puts the program together: it opens the database, builds the
// services on it, and runs a server's background work.
package app

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/calendar/connected"
	"slotkeeper/internal/app/alerts"
	"slotkeeper/internal/app/instance"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/webhook/outbox"
	"slotkeeper/webhook/source"
)

// Config is all that an instance is made from.
type Config struct {
	instance.Location
	// PublicURL is the base of printed URLs; empty means the one that serve last used.
	PublicURL string
	Providers source.Providers
	Log       *slog.Logger
	// AdoptSpool names another installation, whose spooled deliveries a server is to take into this one.
	AdoptSpool string
	// Senders makes the kinds of destination, by name. Without it there are none.
	Senders func(outbox.Tools) map[string]outbox.Kind
	// Calendars are the kinds of calendar that can be connected.
	Calendars connected.Adapters
	// Retention is DefaultRetention if zero.
	Retention time.Duration
}

func (cfg Config) logger() *slog.Logger { return cmp.Or(cfg.Log, slog.Default()) }

// App is an open instance, and its services.
type App struct {
	*service.Set

	cfg     Config
	log     *slog.Logger
	site    *instance.Site
	db      *pgxpool.Pool
	key     *keyring.Key
	urls    atomic.Pointer[instance.URLs]
	monitor *pg.Monitor
	parts   service.Parts
	alerts  *alerts.Monitor

	// Only a server has these.
	intake *pgxpool.Pool // the receiver's own connections
	spools *spools
}

// purpose says what an instance is opened for.
type purpose int

const (
	forCommand purpose = iota
	forServer
)

// Open opens an instance for a command. It creates the schema if there is none, but upgrades none.
func Open(ctx context.Context, cfg Config) (*App, error) {
	a, err := assemble(ctx, cfg, forCommand)
	if err != nil {
		return nil, err
	}
	if err := a.prepare(ctx, forCommand); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// assemble builds the services. It does not need the database to answer, so that a server can start without it.
func assemble(ctx context.Context, cfg Config, use purpose) (*App, error) {
	publicURL, err := instance.CleanURL(cfg.PublicURL)
	if err != nil {
		return nil, err
	}
	cfg.PublicURL = publicURL
	site, key, err := instance.Open(ctx, cfg.Location)
	if err != nil {
		return nil, err
	}
	a := &App{cfg: cfg, log: cfg.logger(), site: site, key: key, monitor: pg.NewMonitor()}
	if use == forServer {
		a.intake, err = site.SplitForServer(ctx)
		if err != nil {
			a.Close()
			return nil, err
		}
	}
	a.db = site.DB
	a.urls.Store(&instance.URLs{Public: cfg.PublicURL})
	a.wire()
	return a, nil
}

// prepare waits for the database, checks its schema and key, and fills in the URLs that were not given.
func (a *App) prepare(ctx context.Context, use purpose) error {
	mayUpgrade := use == forServer
	saved, err := a.site.Prepare(ctx, a.key, mayUpgrade, a.log)
	if err != nil {
		return pg.ExplainSetup(err)
	}
	if err := a.parts.Ledger.TraceOlderAppointments(ctx, a.log); err != nil {
		return err
	}
	given := a.urls.Load()
	a.urls.Store(&instance.URLs{Public: cmp.Or(given.Public, saved.Public), Local: cmp.Or(given.Local, saved.Local)})
	a.monitor.Set(true)
	return nil
}

// Close lets go of the database.
func (a *App) Close() {
	if err := a.site.Close(); err != nil {
		a.log.Error("cannot stop the private database", "error", err)
	}
}

// Log is the instance's logger.
func (a *App) Log() *slog.Logger { return a.log }

// Database says which database is in use, without its password.
func (a *App) Database() string { return a.site.String() }

// PublicURL is the base of the URLs given to people and providers. It has no trailing slash.
func (a *App) PublicURL() string { return cmp.Or(a.urls.Load().Public, a.LocalURL()) }

// LocalURL is where serve listens, or last listened.
func (a *App) LocalURL() string { return cmp.Or(a.urls.Load().Local, "http://"+DefaultListen) }

// Providers are those that the program was built with.
func (a *App) Providers() source.Providers { return a.cfg.Providers }
