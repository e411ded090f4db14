package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// JobIndexOlderBookings calls IndexOlderBookings. The migration that made the table words_backlog enqueues it.
const JobIndexOlderBookings = "bookings.index"

// pagesPerSearch is how many pages of the backlog a search works off. So a small ledger is never short, even
// if no server has run since the upgrade.
const pagesPerSearch = 3

// ErrStillIndexing refuses a list that could lack bookings, where that would go unnoticed.
var ErrStillIndexing = apperr.Unavailable.Errorf("older bookings are still being indexed after the upgrade, " +
	"the latest first: try again in a few minutes, or choose later dates")

// IndexOlderBookings brings up to date the words of the bookings that an earlier version stored, the
// latest first. It changes no record and logs no event. Deliveries are applied between its pages.
func (l *Ledger) IndexOlderBookings(ctx context.Context) error {
	for {
		position, unfinished, err := l.wordsBacklog(ctx)
		if err != nil || !unfinished {
			return err
		}
		if err := l.indexPage(ctx, position); err != nil {
			return err
		}
	}
}

// lacksWords reports whether any booking that starts at or after from may have its old words still.
func (l *Ledger) lacksWords(ctx context.Context, from time.Time) (bool, error) {
	for pages := 0; ; pages++ {
		position, unfinished, err := l.wordsBacklog(ctx)
		if err != nil || !unfinished {
			return false, err
		}
		reached, err := decodeCursor(position)
		if err == nil && reached.start.Before(from) {
			return false, nil
		}
		if pages == pagesPerSearch {
			return true, nil
		}
		if err := l.indexPage(pg.WithoutReads(ctx), position); err != nil {
			return false, err
		}
	}
}

// wordsBacklog returns the cursor of the next page to index, which is empty for the first.
func (l *Ledger) wordsBacklog(ctx context.Context) (position string, unfinished bool, err error) {
	positions, err := pg.Column[string](ctx, l.db, `SELECT position FROM words_backlog`)
	if err != nil {
		return "", false, fmt.Errorf("read how far the bookings are indexed: %w", err)
	}
	if len(positions) == 0 {
		return "", false, nil
	}
	return positions[0], true, nil
}

// reindexedRow is a booking's row with the words that it should have.
type reindexedRow struct {
	cursor
	// version is the row's xmin, which any write changes.
	version string
	words   string
}

func scanReindexedRow(row pgx.CollectableRow) (reindexedRow, error) {
	var reindexed reindexedRow
	if err := row.Scan(nil, nil, &reindexed.start, &reindexed.id, &reindexed.version, &reindexed.words); err != nil {
		return reindexedRow{}, err
	}
	// An unreadable record keeps its words, so that it does not hold up all earlier bookings. Check names it.
	if record, err := scanRecord(row); err == nil {
		reindexed.words = searchWords(record)
	}
	return reindexed, nil
}

// indexPage reads a page without the lock, and takes that only to write.
func (l *Ledger) indexPage(ctx context.Context, position string) error {
	// The empty status is that of the records which users do not see.
	statuses := append(slices.Clone(booking.Statuses), "")
	query, err := l.planQuery(ctx, Filter{Statuses: statuses, Descending: true, Cursor: position})
	if err != nil {
		return err
	}
	query.args["limit"] = pageSize
	rows, err := pg.QueryWithHints(ctx, l.db, query.hints, scanReindexedRow,
		query.selectInOrder("uri, record, starts_at, id, xmin::text, words"), query.args)
	if err != nil {
		return fmt.Errorf("read a page of bookings to index: %w", err)
	}
	return l.log.Write(ctx, func(tx *changelog.Tx) error {
		if err := storeWords(ctx, tx, rows); err != nil {
			return err
		}
		// If somebody else has done this page meanwhile, the position is theirs to move.
		if len(rows) < pageSize {
			tx.Touch()
			_, err = tx.Exec(ctx, `DELETE FROM words_backlog WHERE position = $1`, position)
		} else {
			next := rows[len(rows)-1].encode()
			_, err = tx.Exec(ctx, `UPDATE words_backlog SET position = $2 WHERE position = $1`, position, next)
		}
		if err != nil {
			return fmt.Errorf("store how far the bookings are indexed: %w", err)
		}
		return nil
	})
}

// storeWords leaves alone a row that has been written since it was read, perhaps by an erasure. Its words are newer.
func storeWords(ctx context.Context, tx *changelog.Tx, rows []reindexedRow) error {
	var ids []uuid.UUID
	var versions, words []string
	for _, row := range rows {
		ids = append(ids, row.id)
		versions = append(versions, row.version)
		words = append(words, row.words)
	}
	_, err := tx.Exec(ctx, `
		UPDATE bookings b SET words = fresh.words
		FROM unnest($1::uuid[], $2::text[], $3::text[]) fresh (id, version, words)
		WHERE b.id = fresh.id AND b.xmin::text = fresh.version AND b.words <> fresh.words`, ids, versions, words)
	if err != nil {
		return fmt.Errorf("store the bookings' words: %w", err)
	}
	return nil
}
