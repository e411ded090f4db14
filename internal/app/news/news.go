// Package news is the one query by which a server learns what other processes have done.
package news

import (
	"context"

	"github.com/google/uuid"

	"slotkeeper/internal/app/secrets"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/webhook/inbox"
	"slotkeeper/webhook/source"
)

// News is what one poll finds.
type News struct {
	Installation     uuid.UUID
	KeyCheck         []byte
	Seq              int64
	Revision         int64
	Sources          []byte
	JobsDue          bool
	DeliveriesQueued bool
	Servers          int
}

// Read asks the database once.
func Read(ctx context.Context, q pg.Querier) (News, error) {
	var n News
	err := q.QueryRow(ctx, `
		SELECT installation, (SELECT key_check FROM instance), seq, revision,
		       `+source.Digest+`, `+job.AnyDue+`, `+inbox.AnyQueued+`, `+secrets.LiveServers+`
		FROM changelog_head WHERE single`).
		Scan(&n.Installation, &n.KeyCheck, &n.Seq, &n.Revision, &n.Sources, &n.JobsDue, &n.DeliveriesQueued, &n.Servers)
	return n, err
}
