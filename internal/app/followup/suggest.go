package followup

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
)

// maxCompared is how many of the next meetings in conflict are given times before a guest who is asked about.
const maxCompared = 100

// suggest finds times for those of the bookings that need one. All guests in conflict choose
// in order of time, so that a guest has the same times on every page and in their mail.
func (d *Desk) suggest(ctx context.Context, bookings []booking.Booking) (map[uuid.UUID][]availability.FreeTime, error) {
	wanted := slices.DeleteFunc(slices.Clone(bookings), func(b booking.Booking) bool { return !NeedsNewTime(b) })
	if len(wanted) == 0 {
		return nil, nil
	}
	guests, asks, err := d.guestsInConflict(ctx, idsOf(wanted))
	if err != nil {
		return nil, err
	}
	offered := map[uuid.UUID][]availability.FreeTime{}
	for _, mail := range asks {
		if mail.applies(guests[mail.Booking].Booking) {
			offered[mail.Booking] = mail.freeTimes()
		}
	}

	last := slices.MaxFunc(wanted, byStart)
	var seeking []booking.Booking
	for id, guest := range guests {
		_, wasAsked := offered[id]
		if wasAsked || NeedsNewTime(guest.Booking) && byStart(guest.Booking, last) <= 0 {
			seeking = append(seeking, guest.Booking)
		}
	}
	slices.SortFunc(seeking, byStart)
	known, err := d.freedomsOf(ctx, seeking)
	if err != nil {
		return nil, err
	}
	seekers := make([]ledger.Seeker, len(seeking))
	for i, b := range seeking {
		seekers[i] = ledger.Seeker{
			Guest:     guests[b.ID],
			Freedom:   known[b.Source],
			Offered:   offered[b.ID],
			Bystander: byStart(b, last) > 0,
		}
	}
	return d.cfg.Ledger.Offers(ctx, seekers)
}

// guestsInConflict returns the wanted guests, the next ones in conflict, and those
// who have been asked to move. It also returns the mails that asked, oldest first.
func (d *Desk) guestsInConflict(ctx context.Context, wanted []uuid.UUID) (map[uuid.UUID]ledger.Guest, []Mail, error) {
	const isStandingAsk = `ends_at > now() AND kind = 'ask_to_move' AND state NOT IN ('failed', 'dropped')`
	var next []uuid.UUID
	var asks []Mail
	err := pg.Together(ctx,
		pg.Into(&next, func() ([]uuid.UUID, error) { return d.cfg.Ledger.BookingsInConflict(ctx, time.Now(), maxCompared) }),
		pg.Into(&asks, func() ([]Mail, error) { return selectMails(ctx, d.db, isStandingAsk) }),
	)
	if err != nil {
		return nil, nil, err
	}
	guests, err := ledger.GuestsByID(ctx, d.db, slices.Concat(wanted, next, bookingsOf(asks)))
	return guests, asks, err
}

// freedoms says, by source, where its bookings can be moved.
type freedoms map[string]ledger.Freedom

// freedomsOf asks about the first booking of each source.
func (d *Desk) freedomsOf(ctx context.Context, bookings []booking.Booking) (freedoms, error) {
	known := freedoms{}
	var tasks []func() error
	for _, b := range bookings {
		if _, isAsked := known[b.Source]; isAsked {
			continue
		}
		known[b.Source] = ledger.Freedom{}
		tasks = append(tasks, func() error {
			freedom, err := d.cfg.Reconciler.Freedom(ctx, b)
			known[b.Source] = freedom
			return err
		})
	}
	return known, pg.Together(ctx, tasks...)
}
