package booking

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// broughtAlong returns the details that came with the guest from the bookings that the record replaced.
//
// When a guest moves back to an earlier booking, the moves run in a circle. If each booking took all that its
// predecessor shows, a detail could live on in that circle only because it had arrived before the circle closed.
// So a booking that is taken again takes from those made after it only what their own facts say.
func (r *Record) broughtAlong(predecessor *Record, find func(uri string) *Record) Details {
	if r.folded().revivedAt.IsZero() {
		return predecessor.detailsLeftTo(r)
	}
	guest := r.folded().Invitee
	var all Details
	metadata := map[string]string{}
	for _, replaced := range append(r.replacedSoFar(find), predecessor) {
		details := replaced.detailsLeftTo(r)
		if replaced.isBookedAfter(r) {
			details = r.ownDetailsOf(replaced)
		}
		if guest.hasOtherAddressThan(details.Invitee) {
			details.dropGuest()
		}
		if details.Invitee.isOtherThan(all.Invitee) {
			all.dropGuest()
		}
		all.merge(&details)
		maps.Copy(metadata, details.Metadata)
	}
	all.Metadata = metadata
	return all
}

// detailsLeftTo returns the record's details for a booking that replaced it.
// If somebody else has taken the record again since, the guest is the one who moved away.
func (r *Record) detailsLeftTo(successor *Record) Details {
	details := r.details()
	movedAt := successor.lastTakenAt()
	if !r.folded().revivedAt.After(movedAt) {
		return details
	}
	then := r.statedUntil(movedAt)
	if then.Invitee != (Invitee{}) && details.Invitee.isOtherThan(then.Invitee) {
		details.Invitee = then.Invitee
		details.Answers = then.Answers
	}
	return details
}

// statedUntil returns what the record's own facts said of its details at a moment.
func (r *Record) statedUntil(moment time.Time) Details {
	var details Details
	for i := range r.Facts {
		if fact := &r.Facts[i]; !fact.At.After(moment) {
			details.merge(&fact.Details)
		}
	}
	return details
}

func (r *Record) lastTakenAt() time.Time { return later(r.BookedAt(), r.folded().revivedAt) }

// ownDetailsOf returns what the facts of a later booking say, without a guest of whom it is not clear who they are.
func (r *Record) ownDetailsOf(later *Record) Details {
	details := later.folded().Details
	if details.Invitee.Email != "" {
		return details
	}
	movedAway := r.statedUntil(later.lastTakenAt()).Invitee
	if later.Predecessor() == r.URI && !details.Invitee.isOtherThan(movedAway) {
		details.Invitee.Email = movedAway.Email
	} else {
		details.dropGuest()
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
