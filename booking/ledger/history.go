package ledger

import (
	"cmp"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
)

// entryKinds gives the kind of history entry for an input of each origin.
var entryKinds = map[changelog.Origin]booking.EntryKind{
	changelog.Webhook: booking.EntryDelivery,
	changelog.Replay:  booking.EntryReplay,
	changelog.Import:  booking.EntryImport,
	changelog.Sync:    booking.EntrySync,
	changelog.Staff:   booking.EntryAction,
}

// writeHistory adds to a booking's history what happened to it, and fills in the
// result of the input that was about it. eventType is empty if users see no change.
func (c *change) writeHistory(tracked *trackedRecord, eventType booking.EventType, after *booking.Booking) {
	entry := booking.Entry{At: c.tx.Now, Change: eventType, Status: tracked.Status}
	entry.Describe(tracked.before.booking, after)
	if eventType == booking.EventConflicted || eventType == booking.EventActivated {
		entry.TimeOff = len(tracked.MeetingState.UnexcusedTimeOff())+len(tracked.before.meetingState.UnexcusedTimeOff()) > 0
	}
	if tracked.factsChanged {
		tracked.recordInputOutcome(entry)
		return
	}
	// The booking's facts are the same, so any change came from staff, from another booking or from a host.
	if eventType != "" && !tracked.historyWritten {
		entry.Kind = booking.EntryEffect
		tracked.AddHistory(entry)
	}
	if tracked.hasInput() {
		tracked.recordInputOutcome(booking.Entry{At: c.tx.Now, Status: tracked.Status})
	}
}

// recordInputOutcome puts what the input did to this booking into the input's
// result and the booking's history. entry describes the change that it made, if any.
func (t *trackedRecord) recordInputOutcome(entry booking.Entry) {
	input := t.input
	result := input.result
	entry.At = cmp.Or(input.Received, entry.At)
	entry.Kind = entryKinds[input.Origin]
	if desk := input.desk; desk != nil {
		entry.Kind = booking.EntryDesk
		entry.Moved = desk.moved
		entry.Forced = desk.forcedKinds()
	}
	entry.Event = input.Event
	entry.Delivery = input.Delivery
	entry.Actor = input.Actor
	entry.Outcome = booking.Unchanged

	changed := entry.Change != ""
	if changed {
		entry.Outcome = booking.Applied
		result.Changed++
		// If another booking has refused the input, that remains its outcome.
		if result.Outcome == booking.Unchanged {
			result.Outcome = booking.Applied
		}
		if input.Fetched {
			result.Changes = append(result.Changes, Change{URI: t.URI, Entry: entry})
		}
	}

	// Only a webhook about this very booking can be refused, or is worth an entry when it changes nothing.
	isOwnWebhook := input.Origin == changelog.Webhook && !input.Fetched && !t.inputFact.Implied
	if isOwnWebhook {
		state, refused := t.Refuses(t.inputFact)
		if refused {
			entry.Outcome = booking.Refused
			entry.Asked = t.inputFact.State
			entry.Was = state
			result.Outcome = booking.Refused
			result.Asked = t.inputFact.State
			result.Was = state
			result.Newest = t.NewestFact()
		}
	}
	// A message that lists a whole class is no news in the history of each seat that was there already.
	isOneOfMany := isOwnWebhook && len(input.Facts) > 1 && t.inputFact.State != ""
	if entry.Outcome != booking.Unchanged || (isOwnWebhook && !isOneOfMany) {
		t.AddHistory(entry)
	}
}
