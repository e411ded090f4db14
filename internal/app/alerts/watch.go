package alerts

import (
	"bytes"
	"context"

	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/pg"
)

// selectClues gives a digest of what alerts follow from, in one query where a review takes dozens. The change log
// stands for the ledger, and the audit log for all that people do. What it lacks is found by each minute's review.
const selectClues = `
	SELECT sha256(convert_to(ROW(
		(SELECT revision FROM changelog_head),
		(SELECT (id, outcome) FROM audit_entries ORDER BY id DESC LIMIT 1),
		(SELECT now() FROM inbox ORDER BY id LIMIT 1),
		(SELECT id FROM deliveries WHERE outcome <> 'applied' AND outcome = 'failed' ORDER BY id DESC LIMIT 1),
		ARRAY(SELECT (source, cause, run) FROM refusals ORDER BY source, cause),
		ARRAY(SELECT (id, failures, disabled) FROM destinations ORDER BY id),
		ARRAY(SELECT (source, refusal, outage, repaired_at, host_addresses) FROM sync_sources ORDER BY source),
		ARRAY(SELECT (source, failures, import_from) FROM sync_passes ORDER BY source, span),
		ARRAY(SELECT (id, read_trouble, write_trouble) FROM mirror_targets
		      WHERE read_trouble IS NOT NULL OR write_trouble IS NOT NULL ORDER BY id),
		ARRAY(SELECT (id, wanted, proof->'problem') FROM channels WHERE proof ? 'alarm' ORDER BY id),
		ARRAY(SELECT (source, failures) FROM protected_sources ORDER BY source),
		ARRAY(SELECT (source, since) FROM unread_sources ORDER BY source),
		ARRAY(SELECT (server, kind, message) FROM server_conditions ORDER BY server, kind)
	)::text, 'UTF8'))`

// Watch has the alerts reviewed whenever something has happened that may bear on them, until ctx ends.
func (m *Monitor) Watch(ctx context.Context) {
	var reviewed []byte
	pg.Every(ctx, reviewInterval, func() {
		ctx, cancel := context.WithTimeout(ctx, reviewInterval)
		defer cancel()
		var clues []byte
		err := m.db.QueryRow(ctx, selectClues).Scan(&clues)
		if err == nil && bytes.Equal(clues, reviewed) {
			return
		}
		// Without clues there is a review too, and that reports what is wrong with the database.
		if m.jobs.Enqueue(ctx, job.Job{Kind: jobKind}) == nil {
			reviewed = clues
		}
	})
}
