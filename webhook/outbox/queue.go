package outbox

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/pg"
)

// The types of message that carry a current state, rather than an event.
const (
	// MirrorType is a calendar entry.
	MirrorType = "meeting"
	// FillType is a booking that Fill sends to a webhook.
	FillType = "booking"
)

// dueFirst is the due time of a new message. Being the epoch, it sorts ahead of every retry.
var dueFirst = time.Unix(0, 0)

// Ref names a message to one destination.
type Ref struct {
	// Subject starts with the id of a booking, meeting, alert or delivery.
	// After a slash, it may name one of several readers.
	Subject string `json:"subject"`
	// Seq is the event's number, or 0 for a current state, a timed event or a test.
	Seq  int64  `json:"seq"`
	Type string `json:"type"`
}

// entry is a message that is about to be queued.
type entry struct {
	Ref
	// movedFrom and movedTo are the subjects before and after it in a chain of reschedules, or empty.
	// A timed message has that of its booking as movedFrom.
	movedFrom, movedTo string
}

// queued is a row of the outbox.
type queued struct {
	Ref
	Attempts int
	// Round changes when the message is queued again, so that an attempt from before then cannot complete it.
	Round   int
	Untried bool
	// ScheduledAt is when a retry was due before it was brought forward.
	ScheduledAt *time.Time
}

// insertMessages adds the messages that messageArgs describes, or gives those that exist a fresh start.
// It follows a WITH query named locked, which returns the destination's id: every writer locks the
// destination's row before its messages, so that no two can deadlock.
//
// The round is random, not counted: a database that goes back in time gives out
// event numbers again, and an attempt from before must not complete their messages.
const insertMessages = `
	INSERT INTO outbox (destination, subject, seq, type, due_at, round, moved_from, moved_to)
	SELECT DISTINCT ON (subject, seq)
	       id, subject, seq, type, @due_at::timestamptz, (random() * 1e9)::int,
	       nullif(moved_from, ''), nullif(moved_to, '')
	FROM locked, unnest(@subjects::text[], @seqs::bigint[], @types::text[], @moved_from::text[], @moved_to::text[])
	     m (subject, seq, type, moved_from, moved_to)
	ON CONFLICT (destination, subject, seq) DO UPDATE
	SET due_at = least(outbox.due_at, excluded.due_at), attempts = 0, round = excluded.round,
	    scheduled_at = NULL, not_before = NULL`

func messageArgs(destination int32, dueAt time.Time, entries []entry) pgx.NamedArgs {
	var subjects, types, movedFrom, movedTo []string
	var seqs []int64
	for _, message := range entries {
		subjects = append(subjects, message.Subject)
		seqs = append(seqs, message.Seq)
		types = append(types, message.Type)
		movedFrom = append(movedFrom, message.movedFrom)
		movedTo = append(movedTo, message.movedTo)
	}
	return pgx.NamedArgs{
		"destination": destination,
		"due_at":      dueAt,
		"subjects":    subjects,
		"seqs":        seqs,
		"types":       types,
		"moved_from":  movedFrom,
		"moved_to":    movedTo,
	}
}

// enqueue adds messages, or gives those that exist a fresh start.
func enqueue(ctx context.Context, q pg.Querier, destination int32, dueAt time.Time, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	_, err := q.Exec(ctx,
		`WITH locked AS (SELECT id FROM destinations WHERE id = @destination FOR NO KEY UPDATE)`+insertMessages,
		messageArgs(destination, dueAt, entries))
	if err != nil {
		return fmt.Errorf("queue messages: %w", err)
	}
	return nil
}

func subjectsOf(entries []entry) []string {
	subjects := make([]string, len(entries))
	for i, message := range entries {
		subjects[i] = message.Subject
	}
	return subjects
}

// queueView is one look at a destination's queue.
type queueView struct {
	destination int32
	now         time.Time
	// busy are the subjects to leave out, and room is how many messages are wanted.
	busy []string
	room int

	// due are the messages that may be sent now.
	due []queued
	// nextDue is when the first retry after now is due, if there is one.
	nextDue *time.Time
}

func (v *queueView) isFull() bool { return len(v.due) == v.room }

// read has a batch fill in due and nextDue. A message that has been given up has no due_at, and holds up no other.
func (v *queueView) read(batch *pgx.Batch) {
	// OFFSET 0 keeps the planner from merging a subquery into the query around it. Each then stays a
	// look-up by primary key. Otherwise, stale statistics can make it scan the index on due_at for each row.
	due := batch.Queue(`
		SELECT subject, seq, type, attempts, round, due_at = 'epoch', scheduled_at
		FROM outbox m
		WHERE destination = $1 AND due_at <= $2 AND subject <> ALL (coalesce($3::text[], '{}'))
		  -- One that a replay has put beyond the cursor waits for the events before it.
		  AND seq <= (SELECT seen FROM destinations WHERE id = $1)
		  -- It is the first of its subject.
		  AND seq = (
			SELECT seq
			FROM (
				SELECT seq, due_at FROM outbox WHERE destination = $1 AND subject = m.subject ORDER BY seq OFFSET 0
			) same_subject
			WHERE due_at IS NOT NULL
			LIMIT 1)
		  -- No earlier message waits for the booking before or after it in a chain of reschedules.
		  -- A timed one, which has no number, waits for all of its own booking's.
		  AND (coalesce(moved_from, moved_to) IS NULL OR NOT EXISTS (
			SELECT
			FROM unnest(ARRAY[m.moved_from, m.moved_to]) neighbor,
			     LATERAL (SELECT seq, due_at FROM outbox WHERE destination = $1 AND subject = neighbor OFFSET 0) other
			WHERE (other.seq < m.seq OR m.seq = 0) AND other.due_at IS NOT NULL))
		ORDER BY due_at, seq
		LIMIT $4`,
		v.destination, v.now, v.busy, v.room)
	selectInto(&v.due, due)
	next := batch.Queue(`SELECT min(due_at) FROM outbox WHERE destination = $1 AND due_at > $2`, v.destination, v.now)
	next.QueryRow(func(row pgx.Row) error { return row.Scan(&v.nextDue) })
}
