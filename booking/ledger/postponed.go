package ledger

import (
	"context"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
)

// postponedRecords holds, by URI, the records that a batch stores only after its last round.
// Where each delivery lists a whole class, every round would otherwise write every seat again.
type postponedRecords map[string]*booking.Record

// postponeQuietRecords spares the change from storing the records whose rows can wait.
func (c *change) postponeQuietRecords() {
	if c.postponed == nil {
		return
	}
	for _, tracked := range c.records {
		switch {
		case !tracked.dirty:
		case tracked.changedQuietly():
			c.postponed[tracked.URI] = tracked.Record
			tracked.dirty = false
		default:
			delete(c.postponed, tracked.URI)
		}
	}
}

// changedQuietly reports whether the record's old row still shows the same booking, and is found by the same queries.
func (t *trackedRecord) changedQuietly() bool {
	return t.before.booking != nil &&
		t.Version == t.before.booking.Version &&
		t.Status == t.before.status() &&
		t.Link == t.before.link &&
		t.Chain() == t.before.chain &&
		t.MeetingState.Equal(&t.before.meetingState)
}

func (l *Ledger) storePostponed(ctx context.Context, tx *changelog.Tx, p *setup, postponed postponedRecords) error {
	if len(postponed) == 0 {
		return nil
	}
	c := l.newChange(tx, p, "", len(postponed))
	for _, record := range postponed {
		tracked := c.track(record)
		tracked.hasRow = true
		tracked.dirty = true
	}
	return c.storeRecords(ctx)
}
