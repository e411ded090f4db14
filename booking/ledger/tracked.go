package ledger

import (
	"github.com/google/uuid"

	"slotkeeper/booking"
)

// trackedRecord is a booking's record while a change works on it. It remembers how the record was
// when it was loaded and what has happened to it since, which decides what is stored and logged.
type trackedRecord struct {
	*booking.Record
	// hasRow says that the record was loaded from the database, and not created by this change.
	hasRow bool
	// before is how the record was when it was loaded. It is zero for a new one.
	before recordSnapshot

	// dirty says that the record has to be stored.
	dirty bool
	// input is the delivery or API reply that was about this booking. See hasInput.
	input pendingInput
	// inputFact is what the input said about this booking. It is nil for a replay.
	inputFact *booking.Fact
	// factsChanged says that the input changed the record's facts, which a repeat does not.
	factsChanged bool
	// historyWritten says that an entry already explains the change, such as that of a decision.
	historyWritten bool
}

// recordSnapshot is what a change needs to know about a record's past to tell what has changed.
type recordSnapshot struct {
	// booking is what users saw. It is nil if they could not see the booking yet.
	booking       *booking.Booking
	meetingState  booking.MeetingState
	link          booking.Link
	meeting       string
	chain         string
	predecessor   string
	chainTraits   booking.ChainTraits
	descent       booking.Descent
	appointment   uuid.UUID
	endedInSeries bool
}

func snapshotOf(record *booking.Record) recordSnapshot {
	snapshot := recordSnapshot{
		meetingState:  record.MeetingState,
		link:          record.Link,
		meeting:       record.Meeting(),
		chain:         record.Chain(),
		predecessor:   record.Predecessor(),
		chainTraits:   record.ChainTraits(),
		descent:       record.Descent(),
		appointment:   record.Appointment,
		endedInSeries: record.EndedInSeries(),
	}
	if record.Status != "" {
		snapshot.booking = new(record.Booking())
	}
	return snapshot
}

// status is the booking's status, or empty if users could not see it.
func (s *recordSnapshot) status() booking.Status {
	if s.booking == nil {
		return ""
	}
	return s.booking.Status
}

// hasInput reports whether an input was about this booking. If none was,
// any change to it comes from staff, or from another booking.
func (t *trackedRecord) hasInput() bool { return t.input.Input != nil }

// setInput records that an input was about this booking, and whether it changed the booking's facts.
func (t *trackedRecord) setInput(input pendingInput, fact *booking.Fact, factsChanged bool) {
	t.dirty = true
	t.input = input
	t.factsChanged = t.factsChanged || factsChanged
	// Of several facts, the first that states the booking's own state is kept. Only such a fact can be refused.
	if t.inputFact == nil || t.inputFact.State == "" || t.inputFact.Implied {
		t.inputFact = fact
	}
}

// markEditedByStaff marks a record that staff have changed, and whose history already says so.
func (t *trackedRecord) markEditedByStaff() {
	t.dirty = true
	t.historyWritten = true
}
