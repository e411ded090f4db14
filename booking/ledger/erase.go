package ledger

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/pg"
)

// Erased says what an erasure found.
type Erased struct {
	// Bookings counts those that it changed.
	Bookings int
	// Own are the URIs of the person's bookings.
	Own []string
	// Shared are the URIs of their meetings and of all the seats in them, whose messages can hold the person's name.
	Shared []string
	// Erasures recognizes the person's address, for whoever else holds their details.
	Erasures booking.Erasures
}

// Erasures returns the erased people as tx sees them.
func (l *Ledger) Erasures(ctx context.Context, tx *changelog.Tx) (booking.Erasures, error) {
	p, err := l.setupToWrite(ctx, tx)
	if err != nil {
		return nil, err
	}
	return p.erasures, nil
}

// AnyErased reports whether any of the given bookings, or any booking of the given meetings, is an erased person's.
func (l *Ledger) AnyErased(ctx context.Context, tx *changelog.Tx, bookings, meetings []string) (bool, error) {
	records, err := queryRecords(ctx, tx, `
		SELECT uri, record FROM bookings WHERE id = ANY($1)
		UNION ALL
		SELECT uri, record FROM bookings WHERE meeting_id = ANY($2)`, idsOf(bookings), idsOf(meetings))
	if err != nil {
		return false, fmt.Errorf("look for erased bookings: %w", err)
	}
	return slices.ContainsFunc(records, isErased), nil
}

// erasure is one run of Erase or EraseBooking.
type erasure struct {
	ledger *Ledger
	actor  string
	// isOwn picks the person's bookings in the meetings that the erasure starts from.
	isOwn func(*booking.Record) bool
	// hasAddress picks them among the bookings that moves lead to from there.
	hasAddress func(*booking.Record) bool
	found      Erased

	// The rest is collected from the bookings, to find the person's events in the change log.

	// ownIDs holds the ids of the person's bookings.
	ownIDs map[string]bool
	// classmateTitles holds, by booking id, the present title of each other booking in the person's meetings.
	classmateTitles map[string]string
	// heirs holds, by id, other people's bookings that moves have led to from the person's.
	heirs map[string]heir
	// quotedMeetingIDs are the provider's ids of those meetings, in quotes as a logged webhook body has them.
	quotedMeetingIDs [][]byte
}

// Erase removes a person from the facts, the hosts and the change log, and
// keeps their slots. The erasure is stored first, so that whatever arrives
// meanwhile is scrubbed on its way in; the search then needs no lock. If it is
// interrupted, running it again finishes it.
func (l *Ledger) Erase(ctx context.Context, email, actor string) (Erased, error) {
	email = booking.NormalEmail(email)
	digest := booking.EmailDigest(email)
	var person booking.Erasures
	err := l.write(ctx, func(tx *changelog.Tx, p *setup) error {
		person = booking.Erasures{digest: tx.Now}
		if err := forgetReasons(ctx, tx, p, email, person); err != nil {
			return err
		}
		p.ForgetAddress(email)
		p.erasures[digest] = tx.Now
		p.token = uuid.Nil // saveSetup then stores a new token, which tells the other replicas
		_, err := tx.Exec(ctx, `
			INSERT INTO erasures VALUES ($1, $2)
			ON CONFLICT (digest) DO UPDATE SET at = excluded.at`, digest[:], tx.Now)
		return err
	})
	if err != nil {
		return Erased{}, fmt.Errorf("record the erasure: %w", err)
	}
	// Bookings that are erased already are taken too: they may be this person's, from a run that was interrupted.
	const erasedMark = `"erased":true`
	mayConcernPerson := func(record []byte) bool {
		return person.Mentioned(record) || bytes.Contains(record, []byte(erasedMark))
	}
	// The query is only a rough filter, which spares sending most records. With COLLATE "C",
	// lower changes only ASCII letters, which is quick and is all that the pattern needs.
	meetings, err := pg.FilterIDs(ctx, l.db, "bookings", mayConcernPerson, `
		SELECT meeting_id, record FROM bookings
		WHERE id > $1 AND id <= $2 AND (lower(record COLLATE "C") LIKE $3 OR strpos(record, $4) > 0)`,
		booking.EmailPattern(email), erasedMark)
	if err != nil {
		return Erased{}, err
	}
	e := erasure{
		ledger:     l,
		actor:      person.RedactEmails(actor),
		isOwn:      person.AreInviteeOf,
		hasAddress: person.AreInviteeOf,
		found:      Erased{Erasures: person},
	}
	return e.run(ctx, meetings)
}

// EraseBooking is Erase for whoever made one booking, who may have given no
// address. It covers the booking and its moves, and no other of theirs.
func (l *Ledger) EraseBooking(ctx context.Context, id uuid.UUID, actor string) (Erased, error) {
	guest, err := l.Guest(ctx, id)
	if err != nil {
		return Erased{}, err
	}
	chosen := guest.record
	email := booking.NormalEmail(chosen.Invitee().Email)
	e := erasure{
		ledger:     l,
		actor:      actor,
		isOwn:      func(r *booking.Record) bool { return r.URI == chosen.URI },
		hasAddress: func(r *booking.Record) bool { return email != "" && booking.NormalEmail(r.Invitee().Email) == email },
	}
	return e.run(ctx, []uuid.UUID{booking.ID(chosen.Meeting())})
}

// run erases the person from the given meetings and then from the change log, a page in each transaction.
func (e *erasure) run(ctx context.Context, meetings []uuid.UUID) (Erased, error) {
	e.ownIDs = map[string]bool{}
	e.classmateTitles = map[string]string{}
	e.heirs = map[string]heir{}
	for page := range slices.Chunk(meetings, pageSize) {
		err := e.ledger.write(ctx, func(tx *changelog.Tx, p *setup) error {
			return e.ledger.editMeetings(ctx, tx, p, changelog.Staff, page, func(c *change) error {
				return e.scrubBookings(ctx, c)
			})
		})
		if err != nil {
			return Erased{}, fmt.Errorf("erase from the bookings: %w", err)
		}
	}
	if err := e.redactLog(ctx); err != nil {
		return Erased{}, fmt.Errorf("erase from the change log: %w", err)
	}
	return e.found, nil
}

// scrubBookings removes the person from the bookings of a change.
func (e *erasure) scrubBookings(ctx context.Context, c *change) error {
	own, err := e.ownBookings(ctx, c)
	if err != nil {
		return err
	}
	changed := map[*trackedRecord]bool{}
	for _, tracked := range own {
		for _, name := range tracked.ServicesNamedAfterInvitee() {
			c.setup.Services.Forget(name)
		}
		for _, seat := range c.storedSeats[tracked.Meeting()] {
			hadName := seat.ForgetName(tracked.Invitee().Name)
			if hadName {
				changed[c.byURI[seat.URI]] = true
			}
		}
	}
	for _, tracked := range c.records {
		text, err := json.Marshal(tracked.Record)
		if err != nil {
			return fmt.Errorf("encode booking %s: %w", booking.ID(tracked.URI), err)
		}
		if e.found.Erasures.Mentioned(text) {
			e.found.Erasures.Erase(tracked.Record)
			changed[tracked] = true
		}
	}
	for _, tracked := range own {
		if !tracked.Erased {
			tracked.EraseInvitee()
			changed[tracked] = true
		}
	}
	var changedIDs []uuid.UUID
	for tracked := range changed {
		changedIDs = append(changedIDs, booking.ID(tracked.URI))
		tracked.AddHistory(booking.Entry{At: c.tx.Now, Kind: booking.EntryErasure, Actor: e.actor})
		tracked.markEditedByStaff()
		if tracked.Status != "" {
			e.found.Bookings++
		}
	}
	e.rememberOwn(c, own)
	heirIDs, err := e.disinherit(ctx, c, own)
	if err != nil {
		return err
	}
	return forgetAnswers(ctx, c.tx, append(changedIDs, heirIDs...))
}

// rememberOwn notes the person's bookings and their classmates', whose events and stored bodies are scrubbed next.
func (e *erasure) rememberOwn(c *change, own []*trackedRecord) {
	for _, tracked := range own {
		e.ownIDs[booking.ID(tracked.URI).String()] = true
		e.found.Own = append(e.found.Own, tracked.URI)
		e.found.Shared = append(e.found.Shared, tracked.Meeting())
		quotedID := strconv.Quote(booking.ProviderID(tracked.Meeting()))
		e.quotedMeetingIDs = append(e.quotedMeetingIDs, []byte(quotedID))
		for _, seat := range c.storedSeats[tracked.Meeting()] {
			e.found.Shared = append(e.found.Shared, seat.URI)
			if !seat.Erased {
				e.classmateTitles[booking.ID(seat.URI).String()] = seat.Booking().Title
			}
		}
	}
}
