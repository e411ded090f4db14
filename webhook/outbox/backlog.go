package outbox

import (
	"context"
	"fmt"
	"time"

	"slotkeeper/internal/platform/apperr"
)

// countTimeout bounds how long List spends reading the log to count what is owed.
const countTimeout = time.Second

// backlog counts the messages that a destination is owed for the events beyond
// its cursor, which are not queued yet. It keeps its last count, so that it
// reads only the events that the cursor has passed, or the log has gained, since.
type backlog struct {
	revision int
	// messages is the count for the events numbered above after, up to and including through.
	after, through int64
	messages       int
}

// countUnqueued returns how many messages the events beyond a destination's cursor make.
// An event that it has not read by the deadline counts as one, until a later call.
func (o *Outbox) countUnqueued(ctx context.Context, row destinationRow, deadline time.Time) (int, error) {
	kind, known := o.cfg.Kinds[row.Kind]
	if !known || row.Seen >= row.Head {
		return int(max(row.Head-row.Seen, 0)), nil
	}
	to := &Target{Name: row.Name, Options: row.Options, kind: kind}
	// It counts on a copy, since pg.Together allows no lock to be held while the log is read.
	counted := o.backlogOf(row.ID)
	if !counted.worthKeeping(row) {
		counted.restart(row)
	}
	for !counted.covers(row) && time.Now().Before(deadline) {
		err := counted.advance(ctx, o, to, row)
		if apperr.KindOf(err) == apperr.Gone { // the events were pruned meanwhile
			counted.restart(row)
			break
		}
		if err != nil {
			return 0, fmt.Errorf("count what %s is owed: %w", row.Name, err)
		}
	}
	o.keepBacklog(row.ID, counted)
	uncounted := int(row.Head - counted.through)
	return max(counted.messages, 0) + uncounted, nil
}

// worthKeeping reports whether the last count is still true, and is less work to update than to repeat.
func (b *backlog) worthKeeping(row destinationRow) bool {
	wentBack := row.Seen < b.after || row.Head < b.through
	if b.revision != row.Revision || wentBack {
		return false
	}
	passed := row.Seen - b.after
	remaining := b.through - row.Seen
	return passed <= remaining
}

// covers reports whether the count is for exactly the events between the cursor and the log's end.
func (b *backlog) covers(row destinationRow) bool {
	return b.after == row.Seen && b.through == row.Head
}

func (o *Outbox) backlogOf(destination int32) backlog {
	o.backlogsMu.Lock()
	defer o.backlogsMu.Unlock()
	return o.backlogs[destination]
}

func (o *Outbox) keepBacklog(destination int32, counted backlog) {
	o.backlogsMu.Lock()
	defer o.backlogsMu.Unlock()
	o.backlogs[destination] = counted
}

func (b *backlog) restart(row destinationRow) {
	b.revision = row.Revision
	b.after = row.Seen
	b.through = row.Seen
	b.messages = 0
}

// advance takes one batch of events off the count's start, or else adds one at its end.
func (b *backlog) advance(ctx context.Context, o *Outbox, to *Target, row destinationRow) error {
	if b.after < row.Seen {
		end := min(b.after+eventsPerRead, row.Seen)
		passed, err := o.countMessages(ctx, to, b.after, end)
		if err != nil {
			return err
		}
		b.after = end
		b.messages -= passed
		return nil
	}
	end := min(b.through+eventsPerRead, row.Head)
	added, err := o.countMessages(ctx, to, b.through, end)
	if err != nil {
		return err
	}
	b.through = end
	b.messages += added
	return nil
}

func (o *Outbox) countMessages(ctx context.Context, to *Target, after, through int64) (int, error) {
	events, err := o.cfg.Log.Read(ctx, after, int(through-after))
	if err != nil {
		return 0, err
	}
	count := 0
	for _, event := range events {
		count += len(to.subjects(event))
	}
	return count, nil
}
