package outbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
)

// eventsPerRead is how many events are read from the log at a time.
const eventsPerRead = 256

// fanOut turns the next events between the cursor seen and the log's head into messages,
// reads view anew, and returns the new cursor.
func (o *Outbox) fanOut(ctx context.Context, to *Target, seen, head int64, view *queueView) (int64, error) {
	events, err := o.readLog(ctx, seen, min(head, seen+eventsPerRead))
	if apperr.KindOf(err) == apperr.Gone {
		return o.skipPruned(ctx, to, view)
	}
	if err != nil {
		return 0, err
	}
	if len(events) == 0 {
		return seen, nil
	}
	return o.queueEvents(ctx, to, seen, events, view)
}

// readLog reads the change log. Workers that ask for the same events at once share them, so none may change one.
// The event through must have been logged: otherwise a read that began too early could pass for a complete one.
func (o *Outbox) readLog(ctx context.Context, after, through int64) ([]changelog.Event, error) {
	// With the position in the key, no read from before an erasure or a rewind serves a worker that knows of it.
	position, _ := o.cfg.Log.Watch()
	key := fmt.Sprint(position, after, through)
	shared, err, _ := o.logReads.Do(key, func() (any, error) {
		var events []changelog.Event
		err := o.trips.inTurn(context.WithoutCancel(ctx), func() (err error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sharedTimeout)
			defer cancel()
			events, err = o.cfg.Log.Read(ctx, after, int(through-after))
			return err
		})
		return events, err
	})
	events, _ := shared.([]changelog.Event)
	return events, err
}

// skipPruned moves the cursor past the events that were pruned while the destination was disabled.
func (o *Outbox) skipPruned(ctx context.Context, to *Target, view *queueView) (int64, error) {
	var seen int64
	var batch pgx.Batch
	skip := batch.Queue(`
		UPDATE destinations SET seen = greatest(seen, (SELECT pruned FROM changelog_head))
		WHERE id = $1
		RETURNING seen`, to.ID)
	skip.QueryRow(func(row pgx.Row) error { return row.Scan(&seen) })
	view.read(&batch)
	if err := o.trips.run(ctx, &batch); err != nil {
		return 0, fmt.Errorf("move the cursor past the pruned events: %w", err)
	}
	return seen, nil
}

// queueEvents queues the messages of the events that follow seen, moves the
// cursor past them, reads view anew, and returns where the cursor is.
func (o *Outbox) queueEvents(
	ctx context.Context, to *Target, seen int64, events []changelog.Event, view *queueView,
) (int64, error) {
	entries, err := o.entriesFor(ctx, to, events)
	if err != nil {
		return 0, err
	}
	last := events[len(events)-1]
	var moved bool
	var batch pgx.Batch
	moveCursor(&batch, to.ID, seen, last, entries).QueryRow(func(row pgx.Row) error { return row.Scan(&moved) })
	if err := heedNewCues(&batch, to, events); err != nil {
		return 0, err
	}
	if len(entries) > 0 {
		holdRestored(&batch, to, seen, last.Seq)
		retryBlockers(&batch, to.ID, subjectsOf(entries))
	}
	view.read(&batch)
	if err := o.trips.run(ctx, &batch); err != nil {
		return 0, fmt.Errorf("queue the messages of the events up to %d: %w", last.Seq, err)
	}
	if !moved {
		return seen, nil
	}
	o.cursors.set(to.ID, last.Seq)
	return last.Seq, nil
}

// entriesFor returns the messages that events cause. Only a router or a mirror needs the database for that.
func (o *Outbox) entriesFor(ctx context.Context, to *Target, events []changelog.Event) ([]entry, error) {
	_, isRouter := to.kind.(Router)
	mirror, isMirror := to.kind.(Mirror)
	if !isRouter && !isMirror {
		return to.entries(ctx, events)
	}
	var entries []entry
	err := o.trips.inTurn(ctx, func() (err error) {
		entries, err = to.entries(ctx, events)
		if err != nil || !isMirror {
			return err
		}
		subjects, err := mirror.Showing(ctx, to.ID, events)
		entries = append(entries, stateEntries(MirrorType, subjects)...)
		return err
	})
	return entries, err
}

// moveCursor moves a destination's cursor from seen to the event last, and queues entries. It does neither,
// and answers false, if the cursor is elsewhere by now or the database has gone back in time since the event was read.
func moveCursor(
	batch *pgx.Batch, destination int32, seen int64, last changelog.Event, entries []entry,
) *pgx.QueuedQuery {
	args := messageArgs(destination, dueFirst, entries)
	args["seen"] = seen
	args["last"] = last.Seq
	args["logged_at"] = last.Timestamp
	// The number may be another event's by now, so the time of the chunk that holds it is compared.
	return batch.Queue(`
		WITH locked AS (
			UPDATE destinations SET seen = @last
			WHERE id = @destination AND seen = @seen
			  AND (SELECT at FROM changelog WHERE last_seq >= @last ORDER BY last_seq LIMIT 1) = @logged_at
			RETURNING id
		), queued AS (`+insertMessages+`)
		SELECT EXISTS (SELECT FROM locked)`, args)
}

// eventsOf returns the events that messages refer to, by number, leaving out pruned ones. They
// are read afresh for each attempt, so that an erasure reaches what is still to be sent.
func (o *Outbox) eventsOf(ctx context.Context, messages []queued) (map[int64]changelog.Event, error) {
	var unread []int64
	for _, message := range messages {
		if message.Seq > 0 {
			unread = append(unread, message.Seq)
		}
	}
	slices.Sort(unread)
	found := make(map[int64]changelog.Event, len(unread))
	for len(unread) > 0 {
		// One read serves all the numbers that lie within eventsPerRead of the first.
		first := unread[0]
		count, _ := slices.BinarySearch(unread, first+eventsPerRead)
		wanted := unread[:count]
		events, err := o.readLog(ctx, first-1, wanted[count-1])
		if apperr.KindOf(err) == apperr.Gone {
			unread = unread[1:] // only the first is known to be pruned
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			if slices.Contains(wanted, event.Seq) {
				found[event.Seq] = event
			}
		}
		unread = unread[count:]
	}
	return found, nil
}
