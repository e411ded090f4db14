package ledger

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
)

// loadQueue collects the bookings, the meetings or the chains that a change needs, so that one query loads them all.
type loadQueue struct {
	// requested holds each URI that was ever asked for, so that none is loaded twice.
	requested map[string]bool
	// waiting are the ids that the next query is to load.
	waiting []uuid.UUID
}

// add asks for a URI. An empty one is ignored.
func (q *loadQueue) add(uri string) {
	if uri != "" && !q.requested[uri] {
		q.requested[uri] = true
		q.waiting = append(q.waiting, booking.ID(uri))
	}
}

// take empties the queue, and returns the ids that were waiting.
func (q *loadQueue) take() []uuid.UUID {
	ids := q.waiting
	q.waiting = nil
	return ids
}

func (c *change) requestBooking(uri string) { c.bookingQueue.add(uri) }

func (c *change) requestMeeting(uri string) { c.meetingQueue.add(uri) }

// requestChain asks for a chain's first booking, and for its members unless it is long. See linkLongChains.
func (c *change) requestChain(uri string) {
	c.bookingQueue.add(uri) // a chain's first booking has no chain_id, and is found by its own id
	c.chainQueue.add(uri)
}

// loadRequested loads all that has been requested, and then the other bookings of those bookings' meetings.
func (c *change) loadRequested(ctx context.Context) error {
	for {
		meetings := c.meetingQueue.take()
		bookings := c.bookingQueue.take()
		chains := c.chainQueue.take()
		if len(meetings) == 0 && len(bookings) == 0 && len(chains) == 0 {
			return nil
		}
		if meetings == nil {
			meetings = []uuid.UUID{} // nil would be sent as NULL, for which <> ALL is never true
		}
		// Each part of the union uses one index. The later two leave out what the first returns.
		rows, _ := c.tx.Query(ctx, `
			SELECT uri, record FROM bookings WHERE meeting_id = ANY($1)
			UNION ALL
			SELECT uri, record FROM bookings WHERE id = ANY($2) AND meeting_id <> ALL($1)
			UNION ALL
			SELECT uri, record FROM bookings WHERE chain_id = ANY($3) AND chain_position = 0 AND meeting_id <> ALL($1)`,
			meetings, bookings, chains)
		records, err := pgx.CollectRows(rows, c.scanStored) // it reports the query's error too
		if err != nil {
			return fmt.Errorf("load the bookings to change: %w", err)
		}
		for _, record := range records {
			if record != nil {
				c.trackStored(record)
				c.requestMeeting(record.Meeting())
			}
		}
	}
}

// scanStored is scanRecord, except that it returns a postponed record
// in place of its outdated row, and nil for one that went to onUnreadable.
func (c *change) scanStored(row pgx.CollectableRow) (*booking.Record, error) {
	if record := c.postponed[string(row.RawValues()[0])]; record != nil {
		return record, nil
	}
	record, err := scanRecord(row)
	if err != nil && c.onUnreadable != nil {
		c.onUnreadable(err)
		return nil, nil
	}
	return record, err
}

// loadBookings loads the given bookings, with their meetings.
func (c *change) loadBookings(ctx context.Context, uris []string) error {
	for _, uri := range uris {
		c.requestBooking(uri)
	}
	return c.loadRequested(ctx)
}

// loadMeetings loads all the bookings of the given meetings.
func (c *change) loadMeetings(ctx context.Context, ids []uuid.UUID) error {
	records, err := recordsOfMeetings(ctx, c.tx, ids)
	if err != nil {
		return err
	}
	for _, record := range records {
		c.trackStored(record)
		c.meetingQueue.requested[record.Meeting()] = true
	}
	return nil
}

// trackStored adds a record from the database to the change, unless the change holds that booking already.
func (c *change) trackStored(record *booking.Record) {
	if c.byURI[record.URI] != nil {
		return
	}
	tracked := c.track(record)
	tracked.hasRow = true
	tracked.before = snapshotOf(record)
	if record.Status != "" {
		meeting := record.Meeting()
		c.storedSeats[meeting] = append(c.storedSeats[meeting], record)
	}
}
