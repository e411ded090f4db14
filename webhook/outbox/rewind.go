package outbox

import (
	"context"
	"fmt"
	"sync"
)

// A database goes back in time when a standby that was behind takes over. The
// log then gives out the lost events' numbers again.

// cursors remembers how far this process has moved each destination's cursor.
type cursors struct {
	mu   sync.Mutex
	seen map[int32]int64
}

func (c *cursors) get(destination int32) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen[destination]
}

func (c *cursors) set(destination int32, seen int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen[destination] = seen
}

// wasRewound reports whether a destination's cursor shows that the database has gone back in time.
func (o *Outbox) wasRewound(row destinationRow) bool {
	beyondHead := row.Seen > row.Head
	movedBack := row.Seen < o.cursors.get(row.ID)
	return beyondHead || movedBack
}

// repairAfterRewind repairs a destination if the database has gone back in time, and
// updates row. A cursor beyond the log's head would pass over new events, and a
// mirror may hold changes that the ledger has lost.
func (o *Outbox) repairAfterRewind(ctx context.Context, to *Target, row *destinationRow) error {
	if !o.wasRewound(*row) {
		return nil
	}
	if mirror, isMirror := to.kind.(Mirror); isMirror {
		if err := mirror.Invalidate(ctx, row.ID, nil); err != nil {
			return err
		}
	}
	_, err := o.db.Exec(ctx, `
		WITH lost AS (DELETE FROM outbox WHERE destination = $1 AND seq > (SELECT seq FROM changelog_head))
		UPDATE destinations SET seen = least(seen, $2), stale = true WHERE id = $1`, row.ID, row.Head)
	if err != nil {
		return fmt.Errorf("move the cursor back: %w", err)
	}
	row.Seen = min(row.Seen, row.Head)
	row.Stale = true
	o.cursors.set(row.ID, row.Seen)
	return nil
}
