package ledger

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// MeetingHead is enough of a meeting to tell whether a copy of it is current.
type MeetingHead struct {
	ID         uuid.UUID
	Source     string
	Start, End time.Time
	RevisedAt  time.Time
}

// MeetingHeads lists, by start, the live meetings that end after from and start
// before to, which may be zero. host is an id or e-mail, or empty for everyone.
func (l *Ledger) MeetingHeads(ctx context.Context, host string, from, to time.Time) ([]MeetingHead, error) {
	// Bookings are indexed by their start. The first half of the union takes all that start up to a
	// day early. One that starts before that can only reach from if it lasts over a day, and the second
	// half finds those in the index bookings_over_a_day. OFFSET 0 hides the other conditions from it,
	// so that it uses that index.
	query, err := l.planQuery(ctx, Filter{Host: host, From: from.Add(-24 * time.Hour), To: to})
	if err != nil {
		return nil, err
	}
	query.args["ends_after"] = from
	const columns = "b.starts_at, b.id, b.ends_at, b.meeting_id, b.source, b.status, b.revised_at"
	// Canceled bookings are read too, because one of them may carry the meeting's latest revision.
	heads, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowToStructByPos[MeetingHead], `
		SELECT meeting_id, min(source), starts_at, ends_at, max(revised_at)
		FROM (
			`+query.selectMatches(columns)+`
			UNION ALL
			SELECT * FROM (
				SELECT `+columns+` FROM bookings b
				WHERE ends_at - starts_at > interval '24 hours' AND ends_at > @ends_after
				OFFSET 0
			) b
			WHERE starts_at < @from AND `+query.hostCondition+`
		) seats
		WHERE ends_at > @ends_after
		GROUP BY starts_at, meeting_id, ends_at
		HAVING bool_or(status <> 'canceled')
		ORDER BY starts_at, meeting_id`, query.args)
	if err != nil {
		return nil, fmt.Errorf("list the meetings: %w", err)
	}
	return heads, nil
}

// MeetingsByID returns those of the meetings that exist, live or not, in the order asked.
func (l *Ledger) MeetingsByID(ctx context.Context, ids []uuid.UUID) ([]booking.Meeting, error) {
	return meetingsByID(ctx, l.db, ids)
}

func meetingsByID(ctx context.Context, q pg.Batcher, ids []uuid.UUID) ([]booking.Meeting, error) {
	seats, err := seatsByMeeting(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	meetings := make([]booking.Meeting, 0, len(seats))
	for _, id := range ids {
		if len(seats[id]) > 0 {
			meetings = append(meetings, booking.MeetingOf(seats[id]))
		}
	}
	return meetings, nil
}

// Meeting returns one meeting, live or not.
func (l *Ledger) Meeting(ctx context.Context, id uuid.UUID) (booking.Meeting, error) {
	meetings, err := l.MeetingsByID(ctx, []uuid.UUID{id})
	if err != nil {
		return booking.Meeting{}, err
	}
	if len(meetings) == 0 {
		return booking.Meeting{}, apperr.NotFound.Errorf("there is no such meeting")
	}
	return meetings[0], nil
}

// Meetings yields the meetings that MeetingHeads lists, reading a page at a time. It ends after an error.
func (l *Ledger) Meetings(ctx context.Context, host string, from, to time.Time) iter.Seq2[booking.Meeting, error] {
	return func(yield func(booking.Meeting, error) bool) {
		heads, err := l.MeetingHeads(ctx, host, from, to)
		if err != nil {
			yield(booking.Meeting{}, err)
			return
		}
		for page := range slices.Chunk(heads, pageSize) {
			ids := make([]uuid.UUID, len(page))
			for i, head := range page {
				ids[i] = head.ID
			}
			meetings, err := l.MeetingsByID(ctx, ids)
			if err != nil {
				yield(booking.Meeting{}, err)
				return
			}
			for _, meeting := range meetings {
				if !meeting.Status.Live() {
					continue // it has been canceled since it was listed
				}
				if !yield(meeting, nil) {
					return
				}
			}
		}
	}
}

// ByMeeting returns, by start, all the bookings of the meetings with the given URIs, without ConflictsWith.
func (l *Ledger) ByMeeting(ctx context.Context, uris ...string) ([]booking.Booking, error) {
	records, err := l.visibleSeats(ctx, uris)
	bookings := make([]booking.Booking, len(records))
	for i, record := range records {
		bookings[i] = record.Booking()
	}
	return bookings, err
}

// visibleSeats returns, by start, the records that users see of the meetings with the given URIs.
func (l *Ledger) visibleSeats(ctx context.Context, uris []string) ([]*booking.Record, error) {
	records, err := recordsOfMeetings(ctx, l.db, idsOf(uris))
	records = slices.DeleteFunc(records, func(r *booking.Record) bool { return r.Status == "" })
	slices.SortFunc(records, byStart)
	return records, err
}

// seatsByMeeting returns, by meeting id, the bookings that users see in the given meetings.
func seatsByMeeting(ctx context.Context, q pg.Batcher, ids []uuid.UUID) (map[uuid.UUID][]*booking.Record, error) {
	records, err := recordsOfMeetings(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	return groupByMeeting(records), nil
}

// groupByMeeting leaves out the records that users do not see.
func groupByMeeting(records []*booking.Record) map[uuid.UUID][]*booking.Record {
	seats := map[uuid.UUID][]*booking.Record{}
	for _, record := range records {
		if record.Status != "" {
			id := booking.ID(record.Meeting())
			seats[id] = append(seats[id], record)
		}
	}
	return seats
}

// RoomMeetingHeads is MeetingHeads for the meetings that need a room.
func (l *Ledger) RoomMeetingHeads(ctx context.Context, room booking.RoomID, from, to time.Time) ([]MeetingHead, error) {
	if to.IsZero() {
		to = endOfTime
	}
	span := []booking.Slot{{Resource: room.Resource(), Start: from, End: to}}
	slots, err := liveSlotsOverlapping(ctx, l.db, span)
	if err != nil {
		return nil, err
	}
	var ids []uuid.UUID
	for _, slot := range slots {
		ids = append(ids, booking.ID(slot.Meeting))
	}
	heads, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowToStructByPos[MeetingHead], `
		SELECT meeting_id, min(source), starts_at, ends_at, max(revised_at) FROM bookings
		WHERE meeting_id = ANY($1) AND status <> ''
		GROUP BY starts_at, meeting_id, ends_at
		ORDER BY starts_at, meeting_id`, ids)
	if err != nil {
		return nil, fmt.Errorf("list the room's meetings: %w", err)
	}
	return heads, nil
}
