package app

import (
	"bytes"
	"context"
	"os"
	"time"

	"slotkeeper/booking/alert"
	"slotkeeper/internal/app/alerts"
	"slotkeeper/internal/app/secrets"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/pg"
)

const (
	// followTimeout bounds a look for a new key, for which a request may be waiting.
	followTimeout = 2 * time.Second
	// leaveTimeout is short, as a server that stops during an outage only leaves a harmless row.
	leaveTimeout = 500 * time.Millisecond
	// renewTimeout is short too, as the renewal takes a connection from the deliveries.
	renewTimeout = time.Second
	// resumePause is how often a server that lacks the key sees whether its jobs can go on.
	resumePause = 250 * time.Millisecond
)

// keyWatch is what a server knows of its database's key. Once connected, only checkDatabase changes it.
type keyWatch struct {
	holder *secrets.Holder
	// held is up while the server has the database's key.
	held *pg.Monitor
	// followed is the key check that the server has last caught up with.
	followed []byte
	// fingerprint is that of the key which it last found in use.
	fingerprint string
	// reportedAt is when it last said that it lacks the key, or zero if it has it.
	reportedAt time.Time
}

// holdKey makes the server one that rotations hand their keys to.
func (s *Server) holdKey() error {
	holder, err := secrets.NewHolder(s.site, s.intake, s.key, s.name())
	if err != nil {
		return err
	}
	s.keys = keyWatch{holder: holder, held: pg.NewMonitor()}
	s.keys.held.Set(true)
	s.parts.Jobs.Handle(job.Kind{Name: secrets.JobFinish, Handler: func(ctx context.Context, _ job.Run) error {
		if err := holder.Follow(ctx); err != nil {
			return err
		}
		return secrets.Finish(ctx, s.db, s.key)
	}})
	return nil
}

// joinKeyHolders is the part of holdKey that needs the database.
func (s *Server) joinKeyHolders(ctx context.Context) {
	s.keys.fingerprint = s.key.Fingerprint()
	// Another process may seal with a new key before this one has noticed it.
	s.key.FindMoreWith(func() {
		ctx, cancel := context.WithTimeout(ctx, followTimeout)
		defer cancel()
		_ = s.keys.holder.Follow(ctx) // The value that does not open gives the error.
	})
	// A read-only database is no reason not to start.
	if err := s.keys.holder.Join(ctx); err != nil {
		s.log.Warn("cannot prepare for a change of the secret key", "error", err)
	}
	if err := s.parts.Sources.KeepSettings(ctx); err != nil {
		s.log.Warn("cannot keep the sources' settings apart from their secrets", "error", err)
	}
}

// stayAmongKeyHolders shows the other servers that this one runs, until ctx ends.
func (s *Server) stayAmongKeyHolders(ctx context.Context) {
	pg.Every(ctx, secrets.RenewEvery, func() {
		ctx, cancel := context.WithTimeout(ctx, renewTimeout)
		defer cancel()
		_ = s.keys.holder.Renew(ctx) // At worst the others poll as slowly as a lone server does.
	})
}

func (s *Server) leaveKeyHolders() {
	if s.Alive().Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = s.keys.holder.Leave(ctx)
}

// checkDatabase fails unless the database answers and is the right one.
// The same query shows whether its key has changed.
func (s *Server) checkDatabase(ctx context.Context, q pg.Querier) error {
	keyCheck, err := s.site.VerifiedKeyCheck(ctx, q)
	if err != nil {
		s.keys.followed = nil // What comes back may be a restored database, which does not know this server.
		return err
	}
	if bytes.Equal(keyCheck, s.keys.followed) {
		return nil
	}
	err = s.keys.holder.Follow(ctx)
	if apperr.KindOf(err) == apperr.Invalid {
		s.reportMissingKey(ctx, err)
	}
	if err != nil {
		return nil //nolint:nilerr // Deliveries can still be stored, and the next poll tries again.
	}
	if fingerprint := s.key.Fingerprint(); fingerprint != s.keys.fingerprint {
		s.keys.fingerprint = fingerprint
		s.log.Info("changed over to the database's new secret key", "fingerprint", fingerprint)
	}
	s.keys.held.Set(true)
	if !s.keys.reportedAt.IsZero() && s.alerts.Withdraw(ctx, s.name(), alert.KeyMissing) == nil {
		s.keys.reportedAt = time.Time{}
	}
	if s.keys.holder.Join(ctx) == nil {
		s.keys.followed = keyCheck
	}
	return nil
}

func (s *Server) reportMissingKey(ctx context.Context, cause error) {
	s.keys.held.Set(false)
	if time.Since(s.keys.reportedAt) < alerts.ReportEvery {
		return
	}
	s.keys.reportedAt = time.Now()
	s.log.Error("the database's secret key has changed: restart this server with the new one", "error", cause)
	host, _ := os.Hostname()
	message := "The server on " + host + " lacks the new secret key. It still stores deliveries, " +
		"but does little else until it is restarted with that key."
	// It is in the log already, and is reported again in a while.
	_ = s.alerts.Report(ctx, s.name(), alert.Condition{Kind: alert.KeyMissing, Subject: host, Message: message})
}

// runJobs leaves the jobs to other servers while this one lacks the key that they need.
func (s *Server) runJobs(ctx context.Context) {
	for ctx.Err() == nil {
		if s.keys.held.Alive().Err() == nil {
			whileHeld, cancel := s.keys.held.Guard(ctx)
			s.parts.Jobs.Run(whileHeld)
			cancel()
		}
		select {
		case <-ctx.Done():
		case <-time.After(resumePause):
		}
	}
}

// name tells this server from the others.
func (s *Server) name() string {
	host, _ := os.Hostname() // The name only helps to find the server, so it may be missing.
	return host + ":" + s.cfg.DataDir
}
