package booking

import (
	"cmp"
	"maps"
	"strings"
)

// broughtAlong returns the details that came with the guest from the bookings that the record replaced.
//
// When a guest moves back to an earlier booking, the moves run in a circle. If each booking took all that its
// predecessor shows, a detail could live on in that circle only because it had arrived before the circle closed.
// So a booking that is taken again takes from those made after it only what their own facts say.
func (r *Record) broughtAlong(predecessor *Record, find func(uri string) *Record) Details {
	if r.folded().revivedAt.IsZero() {
		return predecessor.details()
	}
	var all Details
	metadata := map[string]string{}
	for _, replaced := range append(r.replacedSoFar(find), predecessor) {
		details := replaced.details()
		if replaced.isBookedAfter(r) {
			details = replaced.folded().Details
		}
		if details.Invitee.isOtherThan(all.Invitee) {
			all.Invitee = Invitee{}
			all.Answers = nil
		}
		all.merge(&details)
		maps.Copy(metadata, details.Metadata)
	}
	all.Metadata = metadata
	return all
}

// replacedSoFar lists the bookings that the record's facts say it has replaced, oldest move first.
func (r *Record) replacedSoFar(find func(uri string) *Record) []*Record {
	var replaced []*Record
	for i := range r.Facts {
		fact := &r.Facts[i]
		other := find(cmp.Or(fact.From, fact.PerhapsFrom))
		if other != nil && (fact.From != "" || other.Successor() == r.URI) {
			replaced = append(replaced, other)
		}
	}
	return replaced
}

func (r *Record) isBookedAfter(other *Record) bool {
	return cmp.Or(r.BookedAt().Compare(other.BookedAt()), strings.Compare(r.URI, other.URI)) > 0
}
