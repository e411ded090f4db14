package booking

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"
)

// EntryKind says what a line of history is about.
type EntryKind string

// The kinds of history entry.
const (
	EntryDelivery EntryKind = "delivery"
	EntryRepeat   EntryKind = "repeat"
	EntryReplay   EntryKind = "replay"
	EntryImport   EntryKind = "import"
	EntrySync     EntryKind = "sync"
	// EntryAction is the provider's answer to something that staff did there.
	EntryAction EntryKind = "action"
	// EntryAutomatic says that Slotkeeper set out to confirm a request by itself.
	EntryAutomatic EntryKind = "automatic"
	// EntryDesk is something that staff did to a booking made here.
	EntryDesk     EntryKind = "desk"
	EntryDecision EntryKind = "decision"
	EntryUndo     EntryKind = "undo"
	EntryLapse    EntryKind = "lapse"
	// EntryEffect is a change that came from another booking or from a host.
	EntryEffect  EntryKind = "effect"
	EntryErasure EntryKind = "erasure"
)

// maxHistory bounds a record's size.
const maxHistory = 200

// Entry is one line of a booking's history.
type Entry struct {
	At   time.Time `json:"at"`
	Kind EntryKind `json:"kind"`
	// Event is the provider's name for the delivery.
	Event    string    `json:"event_type,omitzero"`
	Delivery uuid.UUID `json:"delivery_id,omitzero"`
	Outcome  Outcome   `json:"outcome,omitzero"`
	// Asked is the state that a refused delivery asked for, and Was is the state that the booking had.
	Asked   State        `json:"asked,omitzero"`
	Was     State        `json:"was,omitzero"`
	Repeats int          `json:"repeats,omitzero"`
	Action  DecisionKind `json:"action,omitzero"`
	Actor   string       `json:"actor,omitzero"`
	// Change and Status are the event that it caused, and the status after.
	Change EventType `json:"change,omitzero"`
	Status Status    `json:"status,omitzero"`
	// CancelKind is set if the change canceled the booking, or changed how it was canceled.
	CancelKind CancelKind `json:"cancel_kind,omitzero"`
	// PreviousStart is when it began before a change of time.
	PreviousStart time.Time `json:"previous_starts_at,omitzero"`
	// Retaken says that a decision lapsed because the booking was canceled and taken again.
	Retaken bool `json:"retaken,omitzero"`
	// TimeOff says that the conflict which began or ended was with time off.
	TimeOff bool `json:"time_off,omitzero"`
	// Moved says that a booking made here was given another time or host.
	Moved bool `json:"moved,omitzero"`
	// NoShow is set if the no-show mark was set or lifted, and says which.
	NoShow *bool `json:"no_show,omitzero"`
	// RefundDetails says that nothing changed but who canceled, the request to reschedule or the payment's id.
	RefundDetails bool `json:"refund_details,omitzero"`
	// RescheduleRequested says that the guest came to be asked for another time.
	RescheduleRequested bool `json:"reschedule_requested,omitzero"`
	// Forced lists the kinds of obstacle in spite of which it was booked or moved here.
	Forced []string `json:"forced,omitzero"`
	// Text is the entry in words. It is not stored: see Sentence.
	Text string `json:"text,omitzero"`
}

// AddHistory adds an entry to the history. If that is full, the oldest of the
// entries that matter least makes room. The very first always stays.
func (r *Record) AddHistory(e Entry) {
	if len(r.History) >= maxHistory {
		leastImportant := 1
		for i := 2; i < len(r.History); i++ {
			if r.History[i].importance() < r.History[leastImportant].importance() {
				leastImportant = i
			}
		}
		r.History = slices.Delete(r.History, leastImportant, leastImportant+1)
	}
	r.History = append(r.History, e)
}

// importance is highest for what a person did, and lowest for a message that changed nothing.
func (e *Entry) importance() int {
	switch {
	case e.Actor != "":
		return 2
	case e.Change != "":
		return 1
	}
	return 0
}

// HistoryOf returns the history of r, one of seats, oldest first. A decision on
// a whole meeting is recorded on one of its bookings, and belongs to the history of all.
func HistoryOf(r *Record, seats []*Record) []Entry {
	history := slices.Clone(r.History)
	for _, seat := range seats {
		for _, e := range seat.History {
			if seat != r && e.Action.OnMeeting() {
				history = append(history, e)
			}
		}
	}
	slices.SortStableFunc(history, func(a, b Entry) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.placeInMoment(), b.placeInMoment()))
	})
	return history
}

// placeInMoment puts what staff did at the desk before the decisions that this made or ended, which are written first.
func (e *Entry) placeInMoment() int {
	if e.Kind == EntryDesk {
		return 0
	}
	return 1
}

// Describe adds to the entry what changed from before, which is nil for a booking first seen, to after.
func (e *Entry) Describe(before, after *Booking) {
	if before == nil {
		before = &noBooking
	}
	if Or(after.CancelKind) != Or(before.CancelKind) {
		e.CancelKind = Or(after.CancelKind)
	}
	if !Or(before.StartsAt).Equal(Or(after.StartsAt)) {
		e.PreviousStart = Or(before.StartsAt)
	}
	if after.NoShow != before.NoShow {
		e.NoShow = new(after.NoShow)
	}
	e.RescheduleRequested = after.AwaitsNewTime() && !before.RescheduleRequested
	e.RefundDetails = differOnlyInRefundDetails(before, after)
}
