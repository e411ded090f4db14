package app

import (
	"bytes"
	"context"
	"time"

	"slotkeeper/internal/app/news"
	"slotkeeper/internal/platform/pg"
)

// A server learns what other processes have done from one query, and wakes the workers that it concerns.
// Polling stands in for LISTEN, which does not pass through PgBouncer.

const (
	// quickPoll is the pause between polls beside other servers, and for a while after a change or a failure.
	quickPoll = 100 * time.Millisecond
	// slowPoll is the pause otherwise, when only a command or the clock can bring news.
	slowPoll = 500 * time.Millisecond
	// quickFor is that while.
	quickFor = 5 * time.Second
	// pollTimeout leaves the monitor time to tell a table that is locked from a database that hangs.
	pollTimeout = time.Second
)

func readNews(ctx context.Context, q pg.Querier) (news.News, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	return news.Read(ctx, q)
}

// poller is the state of a server's polling.
type poller struct {
	*Server
	// last is what the last poll found, or zero if it failed.
	last       news.News
	quickUntil time.Time
}

// poll keeps the monitor and the workers informed until ctx ends.
func (s *Server) poll(ctx context.Context) {
	p := &poller{Server: s}
	for ctx.Err() == nil {
		s.monitor.Check(ctx, p.check, s.intake, s.db, s.log)
		pause := slowPoll
		if p.last.Servers > 1 || time.Now().Before(p.quickUntil) {
			pause = quickPoll
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// check polls once, and fails if the database cannot be used.
func (p *poller) check(ctx context.Context, q pg.Querier) error {
	previous := p.last
	p.last = news.News{}
	found, err := readNews(ctx, q)
	if err != nil {
		p.hurry()
		return p.checkWithoutNews(ctx, q, err)
	}
	if found.Installation != previous.Installation || !bytes.Equal(found.KeyCheck, p.keys.followed) {
		if err := p.checkDatabase(ctx, q); err != nil {
			return err
		}
	}
	p.last = found

	if found.JobsDue {
		p.parts.Jobs.Wake()
	}
	if found.DeliveriesQueued {
		p.parts.Inbox.Wake()
	}
	if found.Installation != previous.Installation || !bytes.Equal(found.Sources, previous.Sources) {
		p.hurry()
		p.sourceCache.Wake()
	}
	if found.Revision != previous.Revision {
		p.hurry()
	}
	known, _ := p.parts.Changes.Watch()
	if found.Revision != known.Revision || found.Seq != known.Seq {
		p.readLogHead(ctx)
	}
	return nil
}

// checkWithoutNews follows a poll that has failed. If the cause is only
// one table, as when that is locked, each worker looks for itself.
func (p *poller) checkWithoutNews(ctx context.Context, q pg.Querier, cause error) error {
	if pg.IsOutage(cause) && !pg.IsTimeout(cause) {
		p.keys.followed = nil // What comes back may be a restored database, which does not know this server.
		return cause
	}
	if err := p.checkDatabase(ctx, q); err != nil {
		return err
	}
	p.parts.Jobs.Wake()
	p.parts.Inbox.Wake()
	p.sourceCache.Wake()
	p.readLogHead(ctx)
	return nil
}

// readLogHead wakes those who watch the change log.
func (p *poller) readLogHead(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	_, _ = p.parts.Changes.Head(ctx) // The next poll tries again.
}

func (p *poller) hurry() { p.quickUntil = time.Now().Add(quickFor) }
