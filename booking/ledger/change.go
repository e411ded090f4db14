package ledger

import (
	"context"
	"runtime"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
)

// change is the part of the ledger that one write works on. A write loads bookings into it, edits
// their records in memory, and calls save. A change always holds whole meetings, because a meeting's
// time, hosts and claim depend on all of its bookings.
type change struct {
	ledger *Ledger
	tx     *changelog.Tx
	setup  *setup
	// origin is that of the events that no input caused directly.
	origin changelog.Origin

	records []*trackedRecord
	byURI   map[string]*trackedRecord
	// storedSeats lists, by meeting, the bookings that users saw in it before this change.
	storedSeats map[string][]*booking.Record

	bookingQueue loadQueue
	meetingQueue loadQueue
	chainQueue   loadQueue

	// distrustsLinks has each chain linked whole, however long it is.
	distrustsLinks bool
	// ancestors are the bookings whose appointment may have to be passed on to others.
	ancestors []string

	// onUnreadable, if set, is told of each record that cannot be read, and the change goes on as if there were none.
	onUnreadable func(error)

	// postponed is shared by the rounds of a batch, and is nil for any other change.
	postponed postponedRecords

	// steps counts the calls of shareProcessor.
	steps int
}

// newChange returns an empty change, with room for about the given number of meetings.
func (l *Ledger) newChange(tx *changelog.Tx, p *setup, origin changelog.Origin, size int) *change {
	return &change{
		ledger:       l,
		tx:           tx,
		setup:        p,
		origin:       origin,
		byURI:        make(map[string]*trackedRecord, size),
		storedSeats:  map[string][]*booking.Record{},
		bookingQueue: loadQueue{requested: make(map[string]bool, size)},
		meetingQueue: loadQueue{requested: make(map[string]bool, size)},
		chainQueue:   loadQueue{requested: map[string]bool{}},
	}
}

// editMeetings loads the given meetings into a change, runs edit on it, and saves it.
// With a nil edit it only brings the meetings up to date, as after a change to their hosts.
func (l *Ledger) editMeetings(
	ctx context.Context, tx *changelog.Tx, p *setup, origin changelog.Origin,
	meetings []uuid.UUID, edit func(*change) error,
) error {
	c := l.newChange(tx, p, origin, len(meetings))
	if err := c.loadMeetings(ctx, meetings); err != nil {
		return err
	}
	if edit != nil {
		if err := edit(c); err != nil {
			return err
		}
	}
	conflictSides, err := c.save(ctx)
	if err != nil {
		return err
	}
	return enqueueSides(ctx, tx, conflictSides)
}

// save ranks the change's meetings, logs an event for each booking that changed, and writes the
// rows, all within the transaction. It returns the URIs of the meetings on both sides of each new conflict.
func (c *change) save(ctx context.Context) ([]string, error) {
	ranked, err := c.rankMeetings(ctx)
	if err != nil {
		return nil, err
	}
	c.bringBackBookedHosts()
	if err := c.publish(ctx, ranked); err != nil {
		return nil, err
	}
	c.postponeQuietRecords()
	if err := c.storeRecords(ctx); err != nil {
		return nil, err
	}
	if err := c.storeSlots(ctx, ranked.meetings); err != nil {
		return nil, err
	}
	return ranked.newConflicts(), nil
}

// bringBackBookedHosts puts removed hosts on the lists again, if they have been booked since.
func (c *change) bringBackBookedHosts() {
	for _, tracked := range c.records {
		if tracked.factsChanged && tracked.Status.Live() {
			for _, host := range tracked.MeetingState.Hosts {
				c.setup.NoteMeeting(host.Source, host.Key, tracked.MeetingState.Start)
			}
		}
	}
}

// find returns the record of a booking that the change holds, or nil.
func (c *change) find(uri string) *booking.Record {
	tracked := c.byURI[uri]
	if tracked == nil {
		return nil
	}
	return tracked.Record
}

// findOrCreate returns a booking that the change holds, or else starts an empty record for it.
// The booking must have been requested and loaded, or a stored one would be taken for a new one.
func (c *change) findOrCreate(uri string) *trackedRecord {
	if tracked := c.byURI[uri]; tracked != nil {
		return tracked
	}
	return c.track(&booking.Record{URI: uri})
}

// track adds a record to the change.
func (c *change) track(record *booking.Record) *trackedRecord {
	record.KeepPremises(c.setup)
	tracked := &trackedRecord{Record: record}
	c.records = append(c.records, tracked)
	c.byURI[record.URI] = tracked
	c.bookingQueue.requested[record.URI] = true
	return tracked
}

// stepsPerTurn is how many steps of work a change does before it lets other goroutines run.
const stepsPerTurn = 16

// shareProcessor counts one step of work, and now and then lets waiting requests run.
// A large batch would otherwise keep a processor for milliseconds, and delay the answers to webhooks.
func (c *change) shareProcessor() {
	c.steps++
	if c.steps%stepsPerTurn == 0 {
		runtime.Gosched()
	}
}
