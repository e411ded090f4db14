package outbox

import (
	"context"
	"fmt"
	"time"

	"slotkeeper/booking/changelog"
)

// Refresh has every mirror compared with the whole ledger, after a change that caused no event.
func (o *Outbox) Refresh(ctx context.Context) error {
	var mirrorKinds []string
	for name, kind := range o.cfg.Kinds {
		if _, isMirror := kind.(Mirror); isMirror {
			mirrorKinds = append(mirrorKinds, name)
		}
	}
	return o.cfg.Log.Write(ctx, func(tx *changelog.Tx) error {
		tx.Touch()
		_, err := tx.Exec(ctx, `UPDATE destinations SET stale = true, revision = revision + 1 WHERE kind = ANY ($1)`,
			mirrorKinds)
		if err != nil {
			return fmt.Errorf("mark the calendars as stale: %w", err)
		}
		return nil
	})
}

// backfill queues everything that a stale mirror should hold, behind new changes. If
// the destination is changed meanwhile it stays stale, and this runs again.
// The caller holds a turn.
func (o *Outbox) backfill(ctx context.Context, to *Target, revision int) error {
	if mirror, isMirror := to.kind.(Mirror); isMirror {
		err := mirror.Existing(ctx, to, func(subjects []string) error {
			o.trips.giveWay()
			return enqueue(ctx, o.db, to.ID, time.Now(), stateEntries(MirrorType, subjects))
		})
		if err != nil {
			return err
		}
	}
	_, err := o.db.Exec(ctx, `UPDATE destinations SET stale = false WHERE id = $1 AND revision = $2`, to.ID, revision)
	if err != nil {
		return fmt.Errorf("mark %s as up to date: %w", to.Name, err)
	}
	return nil
}
