package booking

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Record is all that the ledger keeps of one booking. The fields from Status on are derived:
// from the facts, the link, what it inherited, the decisions, and the other meetings at its time.
type Record struct {
	URI       string           `json:"-"`
	Facts     []Fact           `json:"facts"`
	Link      Link             `json:"link,omitzero"`
	Inherited Inherited        `json:"inherited,omitzero"`
	Decisions []StoredDecision `json:"decisions,omitzero"`
	// Lapsed are the decisions made before the booking was canceled and taken again. They are
	// kept because a late fact can show that the meeting was never empty, and they then stand again.
	Lapsed  []StoredDecision `json:"lapsed,omitzero"`
	History []Entry          `json:"history,omitzero"`
	// Appointment is zero wherever AppointmentID follows from the rest of the record.
	Appointment uuid.UUID `json:"appointment,omitzero"`
	// Departures are oldest first.
	Departures []Departure `json:"departures,omitzero"`
	// Owner is the booking's source, once the facts would name another than the one that users have seen.
	Owner string `json:"owner,omitzero"`
	// Erased marks a booking whose invitee's details must never come back.
	Erased bool `json:"erased,omitzero"`
	// ErasedEmail is a digest of the erased invitee's address, to recognize them in this booking's moves.
	ErasedEmail string `json:"erased_email,omitzero"`
	// BookedAnewAt is when an erased person took this booking again, and so gave their details anew.
	BookedAnewAt time.Time `json:"booked_anew_at,omitzero"`

	// Status is empty while no fact has described the booking itself. Users do not see such a record,
	// which only keeps what arrived early, such as a no-show mark.
	Status       Status       `json:"status,omitzero"`
	MeetingState MeetingState `json:"hold,omitzero"`
	Version      int          `json:"version,omitzero"`
	UpdatedAt    time.Time    `json:"updated_at,omitzero"`
	Revision     Revision     `json:"revision,omitzero"`

	// premises, if set, tell an erasure what to leave.
	premises Premises
	// summary caches the folded facts. It is reset to nil when they change.
	summary *summary
}

// Outcome is what became of a delivery.
type Outcome string

// The outcomes of a delivery.
const (
	Waiting   Outcome = "waiting"
	Applied   Outcome = "applied"
	Unchanged Outcome = "unchanged"
	Refused   Outcome = "refused"
	Ignored   Outcome = "ignored"
	Failed    Outcome = "failed"
)

// Outcomes lists every Outcome.
var Outcomes = []Outcome{Waiting, Applied, Unchanged, Refused, Ignored, Failed}

// AddFact adds a fact, and reports whether it was new. A repeat is not new,
// and neither is an API reply that agrees with what is known.
func (r *Record) AddFact(f Fact) bool {
	f.URI = ""
	// A record from an earlier version may have its ties in another order, so a binary search could miss a repeat.
	if slices.ContainsFunc(r.Facts, func(known Fact) bool { return sameFact(known, f) }) {
		return false
	}
	position, _ := slices.BinarySearchFunc(r.Facts, f, compareFacts)
	// Clip makes Insert copy the list, which leaves r.Facts as it is if the fact is not kept.
	facts := slices.Insert(slices.Clip(r.Facts), position, f)
	if f.Fetched && r.folded().agrees(fold(r.URI, facts)) {
		return false
	}
	facts = compact(r.URI, facts)
	if slices.EqualFunc(facts, r.Facts, sameFact) {
		return false // it repeats a fact that compact had dropped or shortened before
	}
	r.setFacts(facts)
	return true
}

// ReplaceFacts replaces the facts of one delivery, and reports whether that changed the record's facts.
func (r *Record) ReplaceFacts(delivery uuid.UUID, facts []Fact) bool {
	before := r.Facts
	fromDelivery := func(f Fact) bool { return f.Delivery == delivery }
	r.setFacts(slices.DeleteFunc(slices.Clone(before), fromDelivery))
	for _, f := range facts {
		r.AddFact(f)
	}
	return !slices.EqualFunc(before, r.Facts, sameFact)
}

func (r *Record) setFacts(facts []Fact) {
	r.Facts = facts
	r.summary = nil
}

// sortAndSetFacts is setFacts for facts that were edited, which can change their order.
func (r *Record) sortAndSetFacts(facts []Fact) {
	slices.SortFunc(facts, compareFacts)
	r.setFacts(facts)
}

// Refuses takes a fact that has been added. It returns the booking's state at
// its provider, and whether the fact asked for another, which the booking has left behind.
func (r *Record) Refuses(f *Fact) (State, bool) {
	state := r.ProviderState()
	refused := f.State != "" && !f.Hint && f.State != state
	return state, refused
}

// ProviderState is the booking's state at its provider, whatever staff decided here.
func (r *Record) ProviderState() State {
	if r.Link.Next != "" {
		return Canceled
	}
	return r.folded().state
}

// Described reports whether any fact has described the booking itself. Only then is it a seat of its meeting.
func (r *Record) Described() bool { return r.folded().described }

// Meeting is the URI of the booking's meeting.
func (r *Record) Meeting() string { return r.folded().meeting }

// NewestFact is the time of the booking's newest fact.
func (r *Record) NewestFact() time.Time { return r.folded().newestFactAt }

// Source is the name of the source that first told of the booking.
func (r *Record) Source() string { return cmp.Or(r.Owner, r.folded().source) }

// Invitee is the person who booked.
func (r *Record) Invitee() Invitee { return r.Inherited.Invitee.CompletedBy(r.folded().Invitee) }

// effectiveState is the booking's state here. That is the state that its facts give,
// unless a later booking of its chain has replaced it or staff have released it.
func (r *Record) effectiveState() (State, CancelKind) {
	s := r.folded()
	switch {
	case !s.described:
		return "", ""
	case r.Link.Next != "":
		return Canceled, KindRescheduled
	case s.state != Canceled && r.hasDecision(Release):
		return Canceled, KindReleased
	}
	return s.state, s.cancelKind
}
