package app

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"slotkeeper/booking/alert"
	"slotkeeper/internal/app/instance"
	"slotkeeper/internal/app/metrics"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/webhook/inbox"
	"slotkeeper/webhook/inbox/spool"
	"slotkeeper/webhook/source"
)

const (
	// DefaultListen is where serve listens unless told otherwise.
	DefaultListen = "127.0.0.1:8080"
	// startTimeout is how long a server that could do without its database waits for it at start.
	startTimeout = 1500 * time.Millisecond
	// reconnectPause is the time between attempts to reach the database.
	reconnectPause = 250 * time.Millisecond
	// stopTimeout is how long Close waits for the background work.
	stopTimeout = 15 * time.Second
)

// Server is an instance with a receiver and background work.
type Server struct {
	*App
	// Failed receives an error if the database, once reached, turns out to be unusable.
	Failed <-chan error

	receiver    *inbox.Receiver
	metrics     *metrics.Metrics
	sourceCache *source.Cache
	keys        keyWatch
	// lastInstallation is the installation that was last found at the database's address, if any was.
	lastInstallation string
	stop             context.CancelFunc
	running          sync.WaitGroup
}

// Serve opens an instance for a server that listens at localURL, upgrades the
// schema and starts the background work. If the database cannot be used yet but
// a copy of the sources is at hand, it returns a server that spools meanwhile.
func Serve(ctx context.Context, cfg Config, localURL string) (*Server, error) {
	a, err := assemble(ctx, cfg, forServer)
	if err != nil {
		return nil, err
	}
	a.urls.Store(&instance.URLs{Public: a.cfg.PublicURL, Local: localURL})
	s := &Server{App: a}
	if err := s.open(); err != nil {
		pg.Close(a.intake)
		a.Close()
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// open builds what a server has beyond an App. It does not need the database.
func (s *Server) open() error {
	if err := s.holdKey(); err != nil {
		return err
	}
	return s.openReceiver()
}

// openReceiver builds all that a delivery needs while the database is away.
func (s *Server) openReceiver() error {
	var lastCopy instance.Copy
	if copies := s.site.Copies(); len(copies) > 0 {
		lastCopy = copies[0]
		s.lastInstallation = cmp.Or(lastCopy.Installation, spool.Unnamed)
	}
	opened, err := openSpools(s.cfg.DataDir, cmp.Or(s.lastInstallation, spool.Unnamed))
	if err != nil {
		return err
	}
	s.spools = opened
	s.sourceCache = source.NewCache(s.parts.Sources, s.intake, lastCopy.Path)
	s.metrics = metrics.New()
	spools := inbox.Spools{Waiting: s.spools.waiting, Rejected: s.spools.rejected}
	s.receiver = inbox.NewReceiver(s.parts.Inbox, s.intake, s.sourceCache, spools, s.metrics)
	return nil
}

// start begins the background work, and returns once deliveries can be received.
func (s *Server) start(ctx context.Context) error {
	// Without a copy of the sources no delivery can be verified, so there is no timeout.
	var timeout <-chan time.Time
	canSpool := s.sourceCache.LoadCopy() == nil
	if canSpool {
		timeout = time.After(startTimeout)
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	connected := make(chan struct{})
	failed := make(chan error, 1)
	s.Failed = failed
	s.running.Go(func() { s.receiver.Commit(background) })
	s.running.Go(func() {
		if err := s.connect(background, canSpool); err != nil {
			failed <- err
			return
		}
		close(connected)
		s.runWorkers(background)
	})
	select {
	case <-connected:
		return nil
	case <-timeout:
		s.log.Warn("the database is not ready; deliveries go to the spool until it is", "database", s.Database())
		return nil
	case err := <-failed:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// connect returns once the database is in use. If retry is set, it outlasts an outage.
func (s *Server) connect(ctx context.Context, retry bool) error {
	var lastMessage string
	for {
		err := s.tryToConnect(ctx)
		if err == nil || !retry || ctx.Err() != nil {
			return err
		}
		var message string
		switch {
		case errors.Is(err, errAwaitingRestore):
			message = "waiting for the right database; deliveries go to the spool"
		case pg.IsOutage(err):
			message = "cannot reach the database; trying on"
		default:
			return err
		}
		if message != lastMessage {
			s.log.Error(message, "error", err)
			lastMessage = message
		}
		s.db.Reset()
		time.Sleep(reconnectPause)
	}
}

func (s *Server) tryToConnect(ctx context.Context) error {
	if err := s.refuseReplacedDatabase(ctx); err != nil {
		return pg.ExplainSetup(err)
	}
	if err := s.prepare(ctx, forServer); err != nil {
		return err
	}
	s.joinKeyHolders(ctx)
	if err := s.bindInstallation(ctx); err != nil {
		return err
	}
	warnings, err := pg.Warnings(ctx, s.db)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		s.log.Warn(warning)
	}
	// A read-only database is no reason not to start: the saved URLs only serve as defaults for commands.
	if err := s.site.SaveURLs(ctx, *s.urls.Load()); err != nil {
		s.log.Warn("cannot record this server's URL", "error", err)
	}
	// The public URL may be another than before. The jobs that exist come to that by themselves, only later.
	if err := s.parts.Protector.Review(ctx); err != nil {
		s.log.Warn("cannot schedule the work at providers", "error", err)
	}
	s.log.Info("connected to the database", "most_connections", s.db.Config().MaxConns+s.intake.Config().MaxConns)
	s.receiver.Connect()
	return nil
}

// runWorkers returns when ctx ends.
func (s *Server) runWorkers(ctx context.Context) {
	s.running.Go(func() { s.alerts.Watch(ctx) })
	s.running.Go(func() { s.runJobs(ctx) })
	s.running.Go(func() { s.stayAmongKeyHolders(ctx) })
	s.running.Go(func() { s.parts.Inbox.Run(ctx, s.monitor, s.metrics) })
	s.running.Go(func() { s.parts.Confirmer.Watch(ctx) })
	s.running.Go(func() { s.sourceCache.Run(ctx, s.log) })
	s.running.Go(func() { s.receiver.Tend(ctx) })
	s.running.Go(func() { s.WatchCondition(ctx, alert.SpoolStuck, s.describeSpools) })
	s.poll(ctx)
}

// Receiver answers the webhooks.
func (s *Server) Receiver() *inbox.Receiver { return s.receiver }

// Alive returns a context that ends when the database goes down, or has ended while it is.
func (s *Server) Alive() context.Context { return s.monitor.Alive() }

// Ready says why a delivery could not be stored just now, if it could not.
func (s *Server) Ready() error { return s.receiver.Ready(s.Alive().Err() == nil) }

// Close ends the background work and lets go of everything. Call it after the last request.
func (s *Server) Close() {
	s.stop()
	stopped := make(chan struct{})
	go func() {
		s.running.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(stopTimeout):
		// The database hangs. Leaving is safe, as every acknowledged delivery is on disk.
	}
	if err := s.spools.close(); err != nil {
		s.log.Error("cannot close the spool", "error", err)
	}
	s.leaveKeyHolders()
	pg.Close(s.intake)
	s.App.Close()
}
