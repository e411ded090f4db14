package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// maxNotices is how many stored notices are listed at once.
const maxNotices = 100

// Notice is something that staff should look into.
type Notice struct {
	ID     uuid.UUID `json:"id"`
	Source string    `json:"source"`
	Text   string    `json:"text"`
	// Booking is the one that it is about, or uuid.Nil.
	Booking uuid.UUID `json:"booking,omitzero"`
	// Invitee is that booking's.
	Invitee booking.Invitee `json:"-"`
	At      time.Time       `json:"at"`
	// Dismissible is false for a problem of the source, which goes when its cause does.
	Dismissible bool `json:"dismissible"`
}

// noticeKind is the column kind of sync_notices.
type noticeKind string

const (
	// noticeUnknown is about a booking that the provider will not show.
	noticeUnknown noticeKind = "unknown"
	// noticeUnusable is about a booking that the provider describes in a way that the ledger cannot take.
	noticeUnusable noticeKind = "unusable"
	// noticeAdvice is about a change that a webhook hints at, for a source that has no token to ask with.
	noticeAdvice noticeKind = "advice"
	// noticeRepaired is about a subscription that had to be made anew.
	noticeRepaired noticeKind = "repaired"
)

// storedNotice is a row of sync_notices. A Ref has at most one of each kind.
type storedNotice struct {
	Source string
	// Ref is empty if the notice is about the whole source.
	Ref  string
	Kind noticeKind
	Text string
}

func (n storedNotice) id() uuid.UUID {
	return booking.ID(n.Source + " " + string(n.Kind) + " " + n.Ref)
}

// saveNotices adds notices. One that exists is shown again, even if it was dismissed, unless it is
// unknown or unusable. Those last as long as their cause, so finding that again is no news.
func saveNotices(ctx context.Context, q pg.Querier, notices ...storedNotice) error {
	if len(notices) == 0 {
		return nil
	}
	var ids []uuid.UUID
	var sources, refs, kinds, texts []string
	for _, notice := range notices {
		ids = append(ids, notice.id())
		sources = append(sources, notice.Source)
		refs = append(refs, notice.Ref)
		kinds = append(kinds, string(notice.Kind))
		texts = append(texts, notice.Text)
	}
	// DISTINCT drops repeats, since one statement may not write a row twice.
	_, err := q.Exec(ctx, `
		INSERT INTO sync_notices (id, source, ref, kind, text)
		SELECT DISTINCT ON (id) id, source, ref, kind, text
		FROM unnest($1::uuid[], $2::text[], $3::text[], $4::text[], $5::text[]) notice (id, source, ref, kind, text)
		ON CONFLICT (id) DO UPDATE SET text = excluded.text, at = now(), dismissed = false
		WHERE excluded.kind NOT IN ($6, $7)`,
		ids, sources, refs, kinds, texts, noticeUnknown, noticeUnusable)
	if err != nil {
		return fmt.Errorf("store notices for staff: %w", err)
	}
	return nil
}

// replaceNotices leaves only the current notices about Refs that the provider has just described.
func replaceNotices(
	ctx context.Context, tx *changelog.Tx, sourceName string, refs []string, current []storedNotice,
) error {
	isCurrent := map[uuid.UUID]bool{}
	for _, notice := range current {
		isCurrent[notice.id()] = true
	}
	var outdated []uuid.UUID
	for _, ref := range refs {
		for _, kind := range []noticeKind{noticeUnknown, noticeUnusable, noticeAdvice} {
			id := storedNotice{Source: sourceName, Ref: ref, Kind: kind}.id()
			if !isCurrent[id] {
				outdated = append(outdated, id)
			}
		}
	}
	if _, err := tx.Exec(ctx, `DELETE FROM sync_notices WHERE id = ANY($1)`, outdated); err != nil {
		return fmt.Errorf("withdraw the notices of %s: %w", sourceName, err)
	}
	return saveNotices(ctx, tx, current...)
}

// noticeWithheld tells staff of a Ref that the provider will not show.
func (r *Reconciler) noticeWithheld(ctx context.Context, a *account, ref string) error {
	text := fmt.Sprintf("%[1]s does not know a booking, or will not show it to this source's token. "+
		"Nothing was changed here. Look it up in %[1]s, and release it if it is gone.", a.title)
	return saveNotices(ctx, r.db, storedNotice{Source: a.source.Name, Ref: ref, Kind: noticeUnknown, Text: text})
}

// Notices lists what is wrong with the sources, and then the stored notices, newest first.
func (r *Reconciler) Notices(ctx context.Context) ([]Notice, error) {
	var statuses []Status
	var stored []Notice
	if err := pg.Together(ctx, pg.Read(ctx, &statuses, r.Statuses), pg.Read(ctx, &stored, r.openNotices)); err != nil {
		return nil, err
	}
	var notices []Notice
	for _, status := range statuses {
		for _, text := range status.problems() {
			notices = append(notices, Notice{
				ID:     booking.ID(status.Source + text),
				Source: status.Source,
				Text:   text,
				At:     time.Now().UTC(),
			})
		}
	}
	return append(notices, stored...), nil
}

// openNotices lists the stored notices that are still shown, and dismisses those that have been dealt with.
func (r *Reconciler) openNotices(ctx context.Context) ([]Notice, error) {
	type row struct {
		storedNotice
		At time.Time
	}
	rows, err := pg.Select[row](ctx, r.db, `
		SELECT source, ref, kind, text, at FROM sync_notices WHERE NOT dismissed ORDER BY at DESC, id LIMIT $1`,
		maxNotices)
	if err != nil {
		return nil, fmt.Errorf("list the notices: %w", err)
	}
	refs := make([]string, len(rows))
	for i, row := range rows {
		refs[i] = row.Ref
	}
	bookings, err := r.bookingsOf(ctx, refs)
	if err != nil {
		return nil, err
	}
	var notices []Notice
	for _, row := range rows {
		b := bookings[row.Ref]
		if row.Kind == noticeUnknown && b.Status == booking.StatusCanceled {
			// Staff have released it, or a webhook has canceled it.
			if err := r.Dismiss(ctx, row.id()); err != nil {
				return nil, err
			}
			continue
		}
		notices = append(notices, Notice{
			ID:          row.id(),
			Source:      row.Source,
			Text:        row.Text,
			Booking:     b.ID,
			Invitee:     b.Invitee,
			At:          row.At,
			Dismissible: true,
		})
	}
	return notices, nil
}

// bookingsOf returns, for each Ref that stands for any, a booking: its own, or else one of its meeting, live if it can.
func (r *Reconciler) bookingsOf(ctx context.Context, refs []string) (map[string]booking.Booking, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	var byRef map[string]booking.Booking
	var seats []booking.Booking
	err := pg.Together(ctx,
		pg.Into(&byRef, func() (map[string]booking.Booking, error) { return r.bookingsByURI(ctx, refs) }),
		pg.Into(&seats, func() ([]booking.Booking, error) { return r.ledger.ByMeeting(ctx, refs...) }),
	)
	if err != nil {
		return nil, err
	}
	for _, seat := range seats {
		chosen, found := byRef[seat.Meeting]
		isBetter := chosen.URI != seat.Meeting && seat.Status.Live() && !chosen.Status.Live()
		if !found || isBetter {
			byRef[seat.Meeting] = seat
		}
	}
	return byRef, nil
}

// Dismiss hides a notice.
func (r *Reconciler) Dismiss(ctx context.Context, id uuid.UUID) error {
	tag, err := r.db.Exec(ctx, `UPDATE sync_notices SET dismissed = true WHERE id = $1`, id)
	if err != nil {
		return fmt.Errorf("dismiss the notice %s: %w", id, err)
	}
	if tag.RowsAffected() == 0 {
		return apperr.NotFound.Errorf("there is no such notice, or it cannot be dismissed")
	}
	return nil
}
