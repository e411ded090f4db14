package ledger

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

var errNoBooking = apperr.NotFound.Errorf("there is no such booking")

// scanRecord reads a row whose first columns are uri and record. Unlike Scan, it lets others follow.
func scanRecord(row pgx.CollectableRow) (*booking.Record, error) {
	columns := row.RawValues()
	return booking.DecodeRecord(string(columns[0]), columns[1])
}

// queryRecords runs a query that selects the columns uri and record.
func queryRecords(ctx context.Context, q pg.Querier, sql string, args ...any) ([]*booking.Record, error) {
	rows, _ := q.Query(ctx, sql, args...) // CollectRows reports the error
	return pgx.CollectRows(rows, scanRecord)
}

// recordsOfMeetings returns all the records of the given meetings, also those that users do not see.
func recordsOfMeetings(ctx context.Context, q pg.Batcher, ids []uuid.UUID) ([]*booking.Record, error) {
	records, err := pg.QueryWithHints(ctx, q, pg.ByIndex, scanRecord,
		`SELECT uri, record FROM bookings WHERE meeting_id = ANY($1)`, ids)
	if err != nil {
		return nil, fmt.Errorf("read the meetings' bookings: %w", err)
	}
	return records, nil
}

// meetingOfBooking returns the id of a booking's meeting, or errNoBooking.
func meetingOfBooking(ctx context.Context, q pg.Querier, id uuid.UUID) (uuid.UUID, error) {
	meetings, err := pg.Column[uuid.UUID](ctx, q, `SELECT meeting_id FROM bookings WHERE id = $1 AND status <> ''`, id)
	if err != nil {
		return uuid.Nil, fmt.Errorf("find the meeting of booking %s: %w", id, err)
	}
	if len(meetings) == 0 {
		return uuid.Nil, errNoBooking
	}
	return meetings[0], nil
}

func idsOf(uris []string) []uuid.UUID {
	ids := make([]uuid.UUID, len(uris))
	for i, uri := range uris {
		ids[i] = booking.ID(uri)
	}
	return ids
}

// indexedValues are the columns of a booking's row that repeat parts of its record, so that queries can find it.
type indexedValues struct {
	ID      uuid.UUID
	Meeting uuid.UUID
	// Chain is zero, and stored as NULL, for a booking that is in no chain or is the first of one.
	Chain uuid.UUID
	// ChainPosition is zero except in a long chain.
	ChainPosition int64
	// Appointment is zero, and stored as NULL, as in the record.
	Appointment uuid.UUID
	Start       time.Time
	End         time.Time
	Source      string
	Status      string
	Words       string
}

// indexedColumns names the columns of indexedValues, in the order of its fields.
const indexedColumns = `id, meeting_id, chain_id, chain_position, appointment_id,
	starts_at, ends_at, source, status, words`

func indexedValuesOf(record *booking.Record) indexedValues {
	values := indexedValues{
		ID:            booking.ID(record.URI),
		Meeting:       booking.ID(record.Meeting()),
		ChainPosition: record.Link.Position,
		Appointment:   record.Appointment,
		Start:         record.MeetingState.Start,
		End:           record.MeetingState.End,
		Source:        record.Source(),
		Status:        string(record.Status),
		Words:         searchWords(record),
	}
	chain := record.Chain()
	if chain != "" && chain != record.URI {
		values.Chain = booking.ID(chain)
	}
	return values
}

// storeRecords writes the dirty records, by deleting their old rows and copying in new ones. An UPDATE
// would write as much, since nearly every change moves an index entry, and COPY is the cheapest way to insert.
func (c *change) storeRecords(ctx context.Context) error {
	const (
		table       = `bookings (` + indexedColumns + `, updated_at, revised_at, uri, record)`
		columnCount = 14
	)
	var (
		replacedIDs []uuid.UUID
		updateTimes []time.Time
		encoded     bytes.Buffer
	)
	rows := &c.ledger.copyBuffer
	rows.Reset()
	for _, tracked := range c.records {
		if !tracked.dirty {
			continue
		}
		c.shareProcessor()
		encoded.Reset()
		if err := tracked.Encode(&encoded); err != nil {
			return err
		}
		indexed := indexedValuesOf(tracked.Record)
		rows.Row(columnCount).
			UUID(indexed.ID).
			UUID(indexed.Meeting).
			UUID(indexed.Chain).
			BigInt(indexed.ChainPosition).
			UUID(indexed.Appointment).
			Time(indexed.Start).
			Time(indexed.End).
			Text(indexed.Source).
			Text(indexed.Status).
			Text(indexed.Words).
			Time(tracked.UpdatedAt).
			Time(tracked.Revision.RevisedAt).
			Text(tracked.URI).
			Bytes(encoded.Bytes())
		if tracked.hasRow {
			replacedIDs = append(replacedIDs, indexed.ID)
			updateTimes = append(updateTimes, tracked.UpdatedAt)
		}
		c.tx.Touch()
	}
	if len(replacedIDs) > 0 {
		// A row must never be replaced by an older one. Such a row is not deleted, so the primary key fails the write.
		_, err := c.tx.Exec(ctx, `
			DELETE FROM bookings stored
			USING unnest($1::uuid[], $2::timestamptz[]) replacement (id, updated_at)
			WHERE stored.id = replacement.id AND stored.updated_at <= replacement.updated_at`,
			replacedIDs, updateTimes)
		if err != nil {
			return fmt.Errorf("delete the old rows of the changed bookings: %w", err)
		}
	}
	return rows.Copy(ctx, c.tx, table)
}
