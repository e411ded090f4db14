package booking

import (
	"cmp"
	"maps"
	"slices"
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
			details = r.ownDetailsOf(replaced)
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

// ownDetailsOf returns what the facts of a later booking say, without a guest of whom it is not clear who they are.
func (r *Record) ownDetailsOf(later *Record) Details {
	details := later.folded().Details
	if details.Invitee.Email != "" {
		return details
	}
	own := r.folded().Invitee
	if later.Predecessor() == r.URI && !details.Invitee.isOtherThan(own) {
		details.Invitee.Email = own.Email
	} else {
		details.Invitee = Invitee{}
		details.Answers = nil
	}
	return details
}

// EverReplaced reports whether a move has led from the other booking to this one, even if more moves followed.
func (r *Record) EverReplaced(other *Record) bool {
	return other.Successor() == r.URI ||
		r.Predecessor() == other.URI ||
		slices.ContainsFunc(r.Facts, func(f Fact) bool { return f.From == other.URI })
}

// replacedSoFar lists the bookings that the record's facts say it has replaced, oldest move first.
func (r *Record) replacedSoFar(find func(uri string) *Record) []*Record {
	var replaced []*Record
	for i := range r.Facts {
		other := find(r.Facts[i].predecessor())
		if other != nil && r.EverReplaced(other) {
			replaced = append(replaced, other)
		}
	}
	return replaced
}

func (r *Record) isBookedAfter(other *Record) bool {
	return cmp.Or(r.BookedAt().Compare(other.BookedAt()), strings.Compare(r.URI, other.URI)) > 0
}
