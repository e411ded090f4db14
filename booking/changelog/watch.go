package changelog

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"slotkeeper/internal/platform/pg"
)

// checkpoint is a position with the time of its last event. After a restore, another
// event can get the same number, and the time tells the two apart.
type checkpoint struct {
	Position
	loggedAt time.Time // zero if there is no event, or it has been pruned
}

// isAfter reports whether c was read later than other. Revisions compare only between two rewinds.
func (c checkpoint) isAfter(other checkpoint) bool {
	if c.Rewinds != other.Rewinds {
		return c.Rewinds > other.Rewinds
	}
	return c.Revision > other.Revision
}

// watch holds the newest checkpoint that this process has seen.
type watch struct {
	mu      sync.Mutex
	seen    checkpoint
	changed chan struct{} // closed and replaced when seen changes
}

func (w *watch) last() checkpoint {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

// advance records head and wakes the watchers, unless a later checkpoint is known.
func (w *watch) advance(head checkpoint) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if head.isAfter(w.seen) {
		w.seen = head
		close(w.changed)
		w.changed = make(chan struct{})
	}
}

// Head reads the log's position from the database, so it is never stale.
func (l *Log) Head(ctx context.Context) (Position, error) {
	head, err := l.readHead(ctx, l.db)
	if err != nil {
		return Position{}, err
	}
	return head.Position, nil
}

// readHead reads the log's position, and counts a rewind if the last event that this process
// saw is gone. Comparing numbers would not do: new writes may have passed the old position already.
func (l *Log) readHead(ctx context.Context, q pg.Querier) (checkpoint, error) {
	seen := l.watch.last()
	var head checkpoint
	var headLoggedAt, seenLoggedAt pgtype.Timestamptz
	err := q.QueryRow(ctx, `
		SELECT seq, revision, pruned,
		       (SELECT at FROM changelog WHERE last_seq = seq),
		       (SELECT at FROM changelog WHERE last_seq = $1)
		FROM changelog_head WHERE single`, seen.Seq).
		Scan(&head.Seq, &head.Revision, &head.Pruned, &headLoggedAt, &seenLoggedAt)
	if err != nil {
		return checkpoint{}, fmt.Errorf("read the change log's position: %w", err)
	}
	head.loggedAt = headLoggedAt.Time
	head.Rewinds = seen.Rewinds
	seenEventIsGone := seen.Seq > head.Pruned && !seenLoggedAt.Time.Equal(seen.loggedAt)
	if seenEventIsGone || head.Revision < seen.Revision {
		head.Rewinds++
	}
	l.watch.advance(head)
	return head, nil
}

// completeHead adds the last event's time and the count of rewinds to the position that a write has
// read under the lock. It costs a query only if another process has written since this one last looked.
func (l *Log) completeHead(ctx context.Context, tx *Tx) error {
	seen := l.watch.last()
	if seen.Revision == tx.head.Revision && seen.Seq == tx.head.Seq {
		tx.head.loggedAt = seen.loggedAt
		tx.head.Rewinds = seen.Rewinds
		return nil
	}
	head, err := l.readHead(ctx, tx)
	if err != nil {
		return err
	}
	tx.head = head
	return nil
}

// Watch returns the newest position that this process has seen, and a channel
// that closes when it sees another. It costs no query. Head lets it see other processes' writes.
func (l *Log) Watch() (Position, <-chan struct{}) {
	l.watch.mu.Lock()
	defer l.watch.mu.Unlock()
	return l.watch.seen.Position, l.watch.changed
}
