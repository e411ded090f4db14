package mirror

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/calendar/busy"
	"slotkeeper/internal/platform/pg"
)

// targetRow is a row of mirror_targets, whose migration explains the columns.
type targetRow struct {
	Supplier     string
	Target       Target
	SetAt        time.Time
	Abandoned    bool
	Changes      int64
	Urgent       bool
	Since        time.Time
	Listing      busy.Listing
	ReadDue      time.Time
	BusyDigest   []byte
	PausedUntil  time.Time
	ReadTrouble  *Trouble
	WriteTrouble *Trouble
}

// errStartOver says that a run's target has new settings or is gone, or that the database has gone back in time.
var errStartOver = errors.New("the calendar's settings have changed")

// loadTarget reports false if there is no such target.
func (e *Engine) loadTarget(ctx context.Context, id uuid.UUID) (targetRow, bool, error) {
	rows, _ := pg.Reader(ctx, e.cfg.DB).Query(ctx, `
		SELECT supplier, settings, set_at, abandoned, changes, urgent, since, listing,
		       read_due, busy_digest, paused_until, read_trouble, write_trouble
		FROM mirror_targets WHERE id = $1`, id) // CollectOneRow reports the error
	row, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[targetRow])
	if errors.Is(err, pgx.ErrNoRows) {
		return targetRow{}, false, nil
	}
	if err != nil {
		return targetRow{}, false, fmt.Errorf("read a calendar's state: %w", err)
	}
	return row, true, nil
}

// lookForChanges notes whether the follower has told the target of anything since the run last asked.
func (r *run) lookForChanges(ctx context.Context) error {
	var changes int64
	var since time.Time
	err := r.cfg.DB.QueryRow(ctx, `
		SELECT changes, since FROM mirror_targets WHERE id = $1 AND set_at = $2 AND NOT abandoned`, r.id, r.row.SetAt).
		Scan(&changes, &since)
	position, _ := r.cfg.Log.Watch()
	if errors.Is(err, pgx.ErrNoRows) || position.Rewinds != r.startRewinds {
		return errStartOver
	}
	if err != nil {
		return fmt.Errorf("look for changes to a calendar: %w", err)
	}
	// An earlier since needs records that this run has not loaded. The next run loads them.
	r.isPartial = r.isPartial || since.Before(r.from)
	r.isOutdated = r.isOutdated || changes != r.row.Changes
	r.row.Changes = changes
	return nil
}

// saveListing stores a whole read. The listing is large, so it is written only if it differs.
func (r *run) saveListing(ctx context.Context, listing busy.Listing) error {
	var changed *busy.Listing
	if !listing.Equal(r.row.Listing) {
		changed = &listing
	}
	_, err := r.cfg.DB.Exec(ctx, `
		UPDATE mirror_targets SET listing = coalesce($2, listing), read_at = $3, read_trouble = NULL WHERE id = $1`,
		r.id, changed, r.now())
	if err != nil {
		return fmt.Errorf("store what a calendar holds: %w", err)
	}
	r.row.Listing = listing
	r.row.ReadTrouble = nil
	return nil
}

// saveState stores how the target stands. It counts as compared only if nothing has changed meanwhile.
func (r *run) saveState(ctx context.Context) error {
	isWhole := r.hasPlan() && !r.isOutdated && !r.isPartial
	isSettled := isWhole && r.owed() == 0
	var readDue *time.Time
	if r.hasRead {
		readDue = &r.row.ReadDue
	}
	_, err := r.cfg.DB.Exec(ctx, `
		UPDATE mirror_targets SET
			compared = CASE WHEN $3 THEN $5 ELSE compared END,
			urgent = urgent AND changes <> $5,
			since = CASE WHEN $4 AND changes = $5 THEN $6 ELSE since END,
			compared_at = CASE WHEN $4 AND $7 THEN $6 ELSE compared_at END,
			read_due = coalesce($8, read_due),
			owed = CASE WHEN $3 THEN $9 ELSE greatest(owed, $9) END,
			busy = coalesce($10, busy), busy_digest = $11, paused_until = $12, read_trouble = $13, write_trouble = $14
		WHERE id = $1 AND set_at = $2`,
		r.id, r.row.SetAt, isWhole, isSettled, r.row.Changes, r.plannedAt, r.isVerified(), readDue,
		r.owed(), r.busyCount(), r.row.BusyDigest, r.row.PausedUntil, r.row.ReadTrouble, r.row.WriteTrouble)
	if err != nil {
		return fmt.Errorf("store a calendar's state: %w", err)
	}
	return nil
}

// deleteTarget deletes the target with its records, unless it has been supplied anew.
func (r *run) deleteTarget(ctx context.Context) error {
	r.discard(r.id)
	_, err := r.cfg.DB.Exec(ctx, `DELETE FROM mirror_targets WHERE id = $1 AND set_at = $2`, r.id, r.row.SetAt)
	if err != nil {
		return fmt.Errorf("delete a calendar's state: %w", err)
	}
	return nil
}
