package followup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
)

// Case is where things stand with the guest of one booking.
type Case struct {
	NeedsNewTime bool                    `json:"needs_new_time" doc:"It is in conflict, and not over"`
	Movable      bool                    `json:"movable" doc:"It can be moved from here"`
	MovingTo     *time.Time              `json:"moving_to" doc:"The start reserved for a move whose outcome is not known"`
	Suggestions  []availability.FreeTime `json:"suggestions" nullable:"false" doc:"Up to three, its own host's first"`
	Notes        []Note                  `json:"notes" nullable:"false" doc:"Oldest first"`
	Mails        []Mail                  `json:"mails" nullable:"false" doc:"Oldest first"`

	// Asked is the latest mail that asks to move from its present time, and Notice the
	// latest that tells of it as it is now. Either may be nil.
	Asked  *Mail `json:"-"`
	Notice *Mail `json:"-"`
	// Mailto opens the mail that asks to move. It is set only if there is no mail destination.
	Mailto string `json:"-"`
}

// Cases returns the case of each booking, by its id.
func (d *Desk) Cases(ctx context.Context, bookings []booking.Booking) (map[uuid.UUID]Case, error) {
	if len(bookings) == 0 {
		return nil, nil
	}
	ids := idsOf(bookings)
	var (
		notes  []Note
		mails  map[uuid.UUID][]Mail
		moves  []ledger.PendingMove
		offers map[uuid.UUID][]availability.FreeTime
		known  freedoms
		writer *drafter
	)
	err := pg.Together(ctx,
		pg.Into(&notes, func() ([]Note, error) { return notesOn(ctx, d.db, ids) }),
		pg.Into(&mails, func() (map[uuid.UUID][]Mail, error) { return mailsOf(ctx, d.db, ids) }),
		pg.Read(ctx, &moves, d.cfg.Ledger.PendingMoves),
		pg.Into(&offers, func() (map[uuid.UUID][]availability.FreeTime, error) { return d.suggest(ctx, bookings) }),
		pg.Into(&known, func() (freedoms, error) { return d.freedomsOf(ctx, bookings) }),
		pg.Into(&writer, func() (*drafter, error) { return d.mailtoDrafter(ctx, bookings) }),
	)
	if err != nil {
		return nil, err
	}
	notesByBooking := map[uuid.UUID][]Note{}
	for _, note := range notes {
		notesByBooking[note.Booking] = append(notesByBooking[note.Booking], note)
	}

	cases := make(map[uuid.UUID]Case, len(bookings))
	for _, b := range bookings {
		c := Case{
			NeedsNewTime: NeedsNewTime(b),
			Movable:      known[b.Source].Movable && b.Status.Live() && len(b.Hosts) > 0,
			Suggestions:  append([]availability.FreeTime{}, offers[b.ID]...),
			Notes:        append([]Note{}, notesByBooking[b.ID]...),
			Mails:        append([]Mail{}, mails[b.ID]...),
			Asked:        latestAsk(mails[b.ID], b),
			Notice:       latestNotice(mails[b.ID], b),
		}
		for _, move := range moves {
			if move.Booking == b.ID {
				c.MovingTo = &move.Start
			}
		}
		if c.NeedsNewTime && writer != nil {
			c.Mailto = writer.draft(b, c.Suggestions, "").Mailto
		}
		cases[b.ID] = c
	}
	return cases, nil
}

// Case is Cases for one booking. Its notes and mails include
// those of the bookings that it was moved from, as far as isShown accepts those.
func (d *Desk) Case(ctx context.Context, b booking.Booking, isShown func(booking.Booking) bool) (Case, error) {
	var cases map[uuid.UUID]Case
	var earlier Case
	err := pg.Together(ctx,
		pg.Into(&cases, func() (map[uuid.UUID]Case, error) { return d.Cases(ctx, []booking.Booking{b}) }),
		pg.Into(&earlier, func() (Case, error) { return d.beforeMoves(ctx, b, isShown) }),
	)
	if err != nil {
		return Case{}, err
	}
	c := cases[b.ID]
	c.Notes = append(c.Notes, earlier.Notes...)
	c.Mails = append(c.Mails, earlier.Mails...)
	slices.SortStableFunc(c.Notes, func(a, b Note) int { return a.At.Compare(b.At) })
	slices.SortStableFunc(c.Mails, func(a, b Mail) int { return a.AskedAt.Compare(b.AskedAt) })
	return c, nil
}

// beforeMoves returns only the notes and mails of the bookings that one was moved from.
func (d *Desk) beforeMoves(ctx context.Context, b booking.Booking, isShown func(booking.Booking) bool) (Case, error) {
	chain, err := d.cfg.Ledger.RescheduleChain(ctx, b)
	if err != nil {
		return Case{}, err
	}
	var ids []uuid.UUID
	for _, earlier := range chain {
		if earlier.ID == b.ID {
			break
		}
		if isShown(earlier) {
			ids = append(ids, earlier.ID)
		}
	}
	var c Case
	if len(ids) == 0 {
		return c, nil
	}
	err = pg.Together(ctx,
		pg.Into(&c.Notes, func() ([]Note, error) { return notesOn(ctx, d.db, ids) }),
		pg.Into(&c.Mails, func() ([]Mail, error) { return selectMails(ctx, d.db, `booking_id = ANY($1)`, ids) }),
	)
	return c, err
}

// mailtoDrafter returns nil unless a guest needs a new time, and staff must write from their own mail program.
func (d *Desk) mailtoDrafter(ctx context.Context, bookings []booking.Booking) (*drafter, error) {
	if !slices.ContainsFunc(bookings, NeedsNewTime) {
		return nil, nil
	}
	mailing, err := d.cfg.Outbox.Mailing(ctx)
	if err != nil || mailing.Destination != "" {
		return nil, err
	}
	writer, err := d.newDrafter(ctx)
	return &writer, err
}

func byStart(a, b booking.Booking) int {
	return cmp.Or(booking.Or(a.StartsAt).Compare(booking.Or(b.StartsAt)), cmp.Compare(a.URI, b.URI))
}

func idsOf(bookings []booking.Booking) []uuid.UUID {
	ids := make([]uuid.UUID, len(bookings))
	for i, b := range bookings {
		ids[i] = b.ID
	}
	return ids
}
