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
	"slotkeeper/internal/platform/pg"
)

// maxFaults is how many faults an Audit describes.
const maxFaults = 100

// Audit is the result of Check.
type Audit struct {
	Bookings  int `json:"bookings"`
	Slots     int `json:"slots"`
	Conflicts int `json:"conflicts"`
	// Faults describes the first faults found, and is empty for a sound ledger.
	Faults []string `json:"faults"`
}

func (a *Audit) addFault(format string, args ...any) {
	if len(a.Faults) < maxFaults {
		a.Faults = append(a.Faults, fmt.Sprintf(format, args...))
	}
}

// Check derives every status, slot and conflict again from the stored facts and decisions, and
// compares them with what is stored. It reads one snapshot, a page at a time, and blocks no writer.
// It first finishes any change to a room or to time off, whose meetings would all seem wrong,
// and likewise the indexing of older bookings.
func (l *Ledger) Check(ctx context.Context) (Audit, error) {
	if err := l.IndexOlderBookings(ctx); err != nil {
		return Audit{}, err
	}
	for {
		audit := Audit{Faults: []string{}}
		err := l.FinishReviews(ctx)
		if pg.IsOutage(err) || pg.IsTimeout(err) {
			return Audit{}, err
		}
		isStuck := err != nil
		if isStuck {
			// Damage can be what stops the change, and a repair begins only once a fault is found.
			audit.addFault("a change to a room or to time off cannot reach its meetings: %v", err)
		}
		mustWait := false
		err = pgx.BeginTxFunc(ctx, l.db, oneSnapshot, func(snapshot pgx.Tx) error {
			unfinished, err := countReviews(ctx, snapshot)
			mustWait = unfinished > 0 && !isStuck
			if err != nil || mustWait {
				return err // another change has begun meanwhile
			}
			return l.checkSnapshot(ctx, snapshot, &audit)
		})
		if err != nil {
			return Audit{}, fmt.Errorf("check the ledger: %w", err)
		}
		if !mustWait {
			return audit, nil
		}
	}
}

func (l *Ledger) checkSnapshot(ctx context.Context, snapshot pgx.Tx, audit *Audit) error {
	if _, err := snapshot.Exec(ctx, pg.NoTimeLimits); err != nil {
		return fmt.Errorf("lift the time limits: %w", err)
	}
	var storedSlots, lastLogged, lastNumbered, constraints int
	err := snapshot.QueryRow(ctx, `
		SELECT (SELECT count(*) FROM slots),
		       coalesce((SELECT max(last_seq) FROM changelog), pruned),
		       seq,
		       (SELECT count(*) FROM pg_index
		        WHERE indisvalid
		          AND indexrelid IN (to_regclass('one_booking_per_slot'), to_regclass('no_overlapping_slots')))
		FROM changelog_head`).Scan(&storedSlots, &lastLogged, &lastNumbered, &constraints)
	if err != nil {
		return fmt.Errorf("count the slots, events and constraints: %w", err)
	}
	p, err := loadSetup(ctx, snapshot)
	if err != nil {
		return err
	}
	// These changes are never saved, so they need neither the lock nor an origin.
	tx := &changelog.Tx{Tx: snapshot, Now: l.log.Clock()}
	err = l.eachPageOfMeetings(ctx, tx, p, "", func(c *change, ids []uuid.UUID) error {
		return c.checkMeetings(ctx, ids, audit)
	})
	if err != nil {
		return err
	}
	if storedSlots != audit.Slots {
		audit.addFault("the bookings call for %d slots, but %d are stored", audit.Slots, storedSlots)
	}
	if lastLogged != lastNumbered {
		audit.addFault("the change log ends at %d, but %d events were numbered", lastLogged, lastNumbered)
	}
	if constraints != 2 {
		audit.addFault("the constraint one_booking_per_slot or no_overlapping_slots is missing")
	}
	return nil
}

// eachPageOfMeetings goes through the whole ledger. It calls visit with
// a change that holds the next page of meetings, and with those meetings' ids.
func (l *Ledger) eachPageOfMeetings(
	ctx context.Context, tx *changelog.Tx, p *setup, origin changelog.Origin,
	visit func(c *change, ids []uuid.UUID) error,
) error {
	after := uuid.Nil
	for {
		ids, err := pg.QueryWithHints(ctx, tx, pg.ByIndex, pgx.RowTo[uuid.UUID], `
			SELECT DISTINCT meeting_id FROM bookings
			WHERE meeting_id > $1
			ORDER BY meeting_id
			LIMIT $2`, after, pageSize)
		if err != nil {
			return fmt.Errorf("list the next page of meetings: %w", err)
		}
		if len(ids) == 0 {
			return nil
		}
		c := l.newChange(tx, p, origin, len(ids))
		if err := c.loadMeetings(ctx, ids); err != nil {
			return err
		}
		if err := visit(c, ids); err != nil {
			return err
		}
		after = ids[len(ids)-1]
	}
}

// checkMeetings derives the state of one page of meetings again, stores nothing, and reports each difference.
func (c *change) checkMeetings(ctx context.Context, ids []uuid.UUID, audit *Audit) error {
	// Deriving loads more bookings into the change. Those are checked with their own page.
	page := slices.Clone(c.records)
	misindexed, err := c.misindexedRecords(ctx, ids)
	if err != nil {
		return err
	}
	for _, tracked := range misindexed {
		audit.addFault("booking %s is listed under another status, time or meeting than its record has",
			booking.ID(tracked.URI))
	}
	ranked, err := c.deriveAgain(ctx)
	if err != nil {
		return err
	}

	var expectedSlots []booking.Slot
	counted := map[*trackedMeeting]bool{}
	for _, tracked := range page {
		if tracked.differsFromStored() {
			audit.addFault("booking %s is stored as %q, but its facts give %q or another time, host, rank or appointment",
				booking.ID(tracked.URI), tracked.before.status(), tracked.Status)
		}
		if tracked.Status == "" {
			continue
		}
		audit.Bookings++
		meeting := ranked.byURI[tracked.Meeting()]
		if counted[meeting] {
			continue
		}
		counted[meeting] = true
		expectedSlots = append(expectedSlots, meeting.after.Slots(meeting.uri)...)
		if meeting.after.Status == booking.StatusConflict {
			audit.Conflicts++
		}
	}
	return c.checkSlots(ctx, expectedSlots, audit)
}

// checkSlots reports each of the expected slots that is not stored just so.
func (c *change) checkSlots(ctx context.Context, expected []booking.Slot, audit *Audit) error {
	var keys slotKeys
	for _, slot := range expected {
		keys.add(slot)
	}
	stored, err := readSlots(ctx, c.tx, keys)
	if err != nil {
		return err
	}
	isStored := setOf(stored)
	audit.Slots += len(expected)
	for _, slot := range expected {
		if !isStored[slot] {
			audit.addFault("meeting %s should hold %s at %s as %q, but that slot is missing or differs",
				booking.ID(slot.Meeting), slot.Resource, slot.Start.Format(time.RFC3339), slot.Status)
		}
	}
	return nil
}

// misindexedRecords returns the bookings whose indexed columns disagree with
// their record. The change must hold the meetings with the given ids, and no others.
func (c *change) misindexedRecords(ctx context.Context, ids []uuid.UUID) ([]*trackedRecord, error) {
	stored, err := pg.Select[indexedValues](ctx, c.tx,
		`SELECT `+indexedColumns+` FROM bookings WHERE meeting_id = ANY($1)`, ids)
	if err != nil {
		return nil, fmt.Errorf("read the bookings' indexed columns: %w", err)
	}
	isStored := setOf(stored)
	var misindexed []*trackedRecord
	for _, tracked := range c.records {
		if !isStored[indexedValuesOf(tracked.Record)] {
			misindexed = append(misindexed, tracked)
		}
	}
	return misindexed, nil
}

// deriveAgain links and ranks all the loaded bookings as if each had just changed. It leaves them marked as dirty.
func (c *change) deriveAgain(ctx context.Context) (*ranking, error) {
	for _, tracked := range c.records {
		tracked.dirty = true
	}
	c.distrustsLinks = true
	if err := c.relink(ctx); err != nil {
		return nil, err
	}
	if err := c.traceAllAppointments(ctx); err != nil {
		return nil, err
	}
	return c.rankMeetings(ctx)
}

// differsFromStored reports whether deriveAgain gave the booking
// another status, predecessor, appointment or meeting state.
func (t *trackedRecord) differsFromStored() bool {
	return t.Status != t.before.status() ||
		t.Predecessor() != t.before.predecessor ||
		t.Appointment != t.before.appointment ||
		!t.MeetingState.Equal(&t.before.meetingState)
}

func setOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, element := range list {
		set[element] = true
	}
	return set
}
