package outbox

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
)

// Period chooses the events to replay.
type Period struct {
	// Until is exclusive. Zero means now.
	Since, Until time.Time
	// NoImports leaves out the events that an import caused.
	NoImports bool
}

// endedBy reports whether the period is over at the time of event.
func (p Period) endedBy(event changelog.Event) bool {
	return !p.Until.IsZero() && !event.Timestamp.Before(p.Until)
}

// Replayed is what a replay came to.
type Replayed struct {
	// Queued counts the messages that will be sent.
	Queued int `json:"queued"`
	// SkippedImports counts those left out because an import caused them.
	SkippedImports int `json:"skipped_imports"`
	// Incomplete says that the period may begin before the oldest event that is still kept.
	Incomplete bool `json:"incomplete"`
}

// Replay sends a destination the retained events of its choice from a period,
// with their ids. A webhook gets imported bookings too, whether or not it takes
// them as they happen.
func (o *Outbox) Replay(ctx context.Context, name string, period Period) (Replayed, error) {
	if !period.Until.IsZero() && period.Until.Before(period.Since) {
		return Replayed{}, apperr.Invalid.Errorf("the end of the replay is before its start")
	}
	row, to, err := o.load(ctx, o.db, name)
	if err != nil {
		return Replayed{}, err
	}
	head, err := o.cfg.Log.Head(ctx)
	if err != nil {
		return Replayed{}, err
	}
	start, err := o.cfg.Log.Before(ctx, period.Since)
	if err != nil {
		return Replayed{}, err
	}
	_, isWebhook := to.kind.(Webhook)
	to.Options.Imports = true // the replay leaves imports out by itself, so that it can count them
	progress := replay{
		outbox:      o,
		row:         row,
		to:          to,
		period:      period,
		withImports: !period.NoImports && (isWebhook || row.Options.Imports),
		result:      Replayed{Incomplete: head.Pruned > 0 && start == head.Pruned},
	}
	for after := start; after < head.Seq; after += eventsPerRead {
		events, err := o.cfg.Log.Read(ctx, after, int(min(eventsPerRead, head.Seq-after)))
		if err != nil {
			return Replayed{}, err
		}
		if err := progress.queue(ctx, events); err != nil {
			return Replayed{}, err
		}
		if len(events) == 0 || period.endedBy(events[len(events)-1]) {
			break
		}
	}
	return progress.result, nil
}

// replay is one call of Replay.
type replay struct {
	outbox      *Outbox
	row         destinationRow
	to          *Target
	period      Period
	withImports bool
	result      Replayed
}

// queue queues the messages of one batch of events, and counts them.
func (r *replay) queue(ctx context.Context, events []changelog.Event) error {
	var chosen []changelog.Event
	// The worker has yet to reach these events. Queuing them here as well could send them twice.
	leftToWorker := map[int64]bool{}
	for _, event := range events {
		if r.period.endedBy(event) {
			continue
		}
		imported := event.Origin == changelog.Import
		if imported && !r.withImports {
			r.result.SkippedImports += len(r.to.subjects(event))
			continue
		}
		chosen = append(chosen, event)
		leftToWorker[event.Seq] = event.Seq > r.row.Seen && (!imported || r.row.Options.Imports)
	}
	entries, err := r.to.entries(ctx, chosen)
	if err != nil {
		return err
	}
	r.result.Queued += len(entries)
	entries = slices.DeleteFunc(entries, func(message entry) bool { return leftToWorker[message.Seq] })
	return r.outbox.requeue(ctx, r.to, dueFirst, entries)
}

// Resend sends one message again. Its Type is not needed.
func (o *Outbox) Resend(ctx context.Context, name string, ref Ref) error {
	_, to, err := o.load(ctx, o.db, name)
	if err != nil {
		return err
	}
	if _, isWebhook := to.kind.(Webhook); isWebhook {
		to.Options.Imports = true // as in a replay
	}
	entries, err := o.entriesToResend(ctx, to, ref)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return apperr.NotFound.Errorf("that is not an event that %s gets", to.Name)
	}
	return o.requeue(ctx, to, dueFirst, entries)
}

// entriesToResend returns the messages that ref names. Without a subject, those are all of its event's.
func (o *Outbox) entriesToResend(ctx context.Context, to *Target, ref Ref) ([]entry, error) {
	if _, cue, isTimed := splitTimed(ref.Subject); isTimed {
		return o.timedToResend(ctx, to, ref.Subject, cue)
	}
	_, isMirror := to.kind.(Mirror)
	_, isWebhook := to.kind.(Webhook)
	subjectIsID := uuid.Validate(ref.Subject) == nil
	switch {
	case isMirror && subjectIsID:
		return stateEntries(MirrorType, []string{ref.Subject}), nil
	case isWebhook && subjectIsID && ref.Seq == 0:
		return stateEntries(FillType, []string{ref.Subject}), nil
	case ref.Seq <= 0:
		return nil, nil
	}
	events, err := o.cfg.Log.Read(ctx, ref.Seq-1, 1)
	if apperr.KindOf(err) == apperr.Gone {
		return nil, apperr.Gone.Errorf("event %d is no longer kept", ref.Seq)
	}
	if err != nil {
		return nil, err
	}
	entries, err := to.entries(ctx, events)
	if err != nil {
		return nil, err
	}
	if ref.Subject == "" {
		return entries, nil
	}
	return slices.DeleteFunc(entries, func(message entry) bool { return message.Subject != ref.Subject }), nil
}

// requeue queues messages that somebody has asked for. A mirror writes them even if it seems to be up to date.
func (o *Outbox) requeue(ctx context.Context, to *Target, dueAt time.Time, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	if mirror, isMirror := to.kind.(Mirror); isMirror {
		if err := mirror.Invalidate(ctx, to.ID, subjectsOf(entries)); err != nil {
			return err
		}
	}
	return o.change(ctx, to.Name, func(tx *changelog.Tx, locked *Target) error {
		return enqueue(ctx, tx, locked.ID, dueAt, entries)
	})
}
