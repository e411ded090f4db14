package changelog

import (
	"context"
	"fmt"

	"slotkeeper/internal/platform/pg"
)

// Peek is Head for a request, whose other reads it can share a round trip with. Since its answer can be
// as old as the request, it wakes no watcher, and its count of rewinds is the one that this process knows.
func (l *Log) Peek(ctx context.Context) (Position, error) {
	position, _ := l.Watch()
	err := pg.Reader(ctx, l.db).QueryRow(ctx, `SELECT seq, revision, pruned FROM changelog_head WHERE single`).
		Scan(&position.Seq, &position.Revision, &position.Pruned)
	if err != nil {
		return Position{}, fmt.Errorf("read the change log's position: %w", err)
	}
	return position, nil
}
