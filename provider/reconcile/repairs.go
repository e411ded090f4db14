package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
)

// Repair is a change that sync made.
type Repair struct {
	At      time.Time `json:"at"`
	Source  string    `json:"source"`
	Booking uuid.UUID `json:"booking"`
	Text    string    `json:"text"`
	// Invitee and StartsAt say which booking it is.
	Invitee  string     `json:"invitee"`
	StartsAt *time.Time `json:"starts_at"`
}

// saveRepairs lists for staff what an update has changed. What an import, a webhook or staff brought about is left out.
func saveRepairs(ctx context.Context, tx *changelog.Tx, u *update, results []ledger.Result) error {
	var uris, texts []string
	for i, result := range results {
		if u.inputs[i].Origin != changelog.Sync {
			continue
		}
		for _, change := range result.Changes {
			uris = append(uris, change.URI)
			texts = append(texts, change.Entry.Sentence(u.account.title))
		}
	}
	if len(uris) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO sync_repairs (at, source, uri, text)
		SELECT $1, $2, uri, text FROM unnest($3::text[], $4::text[]) repair (uri, text)`,
		tx.Now, u.account.source.Name, uris, texts)
	if err != nil {
		return fmt.Errorf("store the repairs of %s: %w", u.account.source.Name, err)
	}
	return nil
}

// Repairs lists what sync changed in the last week, newest first.
func (r *Reconciler) Repairs(ctx context.Context, limit int) ([]Repair, error) {
	type row struct {
		At     time.Time
		Source string
		URI    string
		Text   string
	}
	rows, err := pg.Select[row](ctx, r.db,
		`SELECT at, source, uri, text FROM sync_repairs ORDER BY at DESC LIMIT $1`, max(limit, 0))
	if err != nil {
		return nil, fmt.Errorf("list the repairs: %w", err)
	}
	var uris []string
	for _, row := range rows {
		uris = append(uris, row.URI)
	}
	bookings, err := r.bookingsByURI(ctx, uris)
	if err != nil {
		return nil, err
	}
	var repairs []Repair
	for _, row := range rows {
		b := bookings[row.URI]
		repairs = append(repairs, Repair{
			At:       row.At,
			Source:   row.Source,
			Booking:  booking.ID(row.URI),
			Text:     row.Text,
			Invitee:  b.Invitee.Name,
			StartsAt: b.StartsAt,
		})
	}
	return repairs, nil
}

// CountRepairs counts the changes that sync has made in the last week.
func (r *Reconciler) CountRepairs(ctx context.Context) (int, error) {
	var count int
	if err := pg.Reader(ctx, r.db).QueryRow(ctx, `SELECT count(*) FROM sync_repairs`).Scan(&count); err != nil {
		return 0, fmt.Errorf("count the repairs: %w", err)
	}
	return count, nil
}
