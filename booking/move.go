package booking

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Inherited is what a booking has from the one that it replaced, because its own facts do not say.
type Inherited struct {
	// From is the predecessor, if a PerhapsFrom turned out to hold.
	From   string `json:"from,omitzero"`
	Series bool   `json:"series,omitzero"`
	Details
}

// predecessor is the booking that the fact says its own replaced, or may have. It is empty if there was no move.
func (f *Fact) predecessor() string { return cmp.Or(f.From, f.PerhapsFrom) }

// Implication returns the cancellation of the booking that f replaces, if it replaces one.
// The old booking is thereby canceled even if its own cancellation never arrives.
func (f *Fact) Implication() (Fact, bool) {
	predecessor := f.predecessor()
	if predecessor == "" {
		return Fact{}, false
	}
	at := f.At
	if f.Fetched && !f.MadeAt.IsZero() {
		at = f.MadeAt // the predecessor ended then, not at each fetch
	}
	return Fact{
		URI:          predecessor,
		At:           at,
		State:        Canceled,
		CancelKind:   KindRescheduled,
		CanceledBy:   f.MovedBy,
		To:           f.URI,
		Implied:      true,
		IfLive:       f.From == "",
		Restated:     f.Restated,
		Afterthought: f.Restated && f.State == Canceled,
		Revivable:    f.Revivable,
		Source:       f.Source,
		Provider:     f.Provider,
		Delivery:     f.Delivery,
		Fetched:      f.Fetched,
	}, true
}

// Predecessors lists the bookings that this one may have replaced.
func (r *Record) Predecessors() []string {
	var uris []string
	for i := range r.Facts {
		from := r.Facts[i].predecessor()
		if from != "" {
			uris = append(uris, from)
		}
	}
	if r.Link.Previous != "" {
		uris = append(uris, r.Link.Previous)
	}
	return uris
}

// Successors lists the bookings that may have replaced this one.
func (r *Record) Successors() []string {
	var uris []string
	for i := range r.Facts {
		if to := r.Facts[i].To; to != "" {
			uris = append(uris, to)
		}
	}
	if r.Link.Next != "" {
		uris = append(uris, r.Link.Next)
	}
	slices.Sort(uris)
	return slices.Compact(uris)
}

// Predecessor is the booking that this one replaced, or empty.
func (r *Record) Predecessor() string {
	return cmp.Or(r.Inherited.From, r.folded().from, r.Link.Previous)
}

// Successor is the booking that replaced this one, or empty.
func (r *Record) Successor() string { return cmp.Or(r.folded().to, r.Link.Next) }

// Inherit brings up to date what the record has from its predecessor, and
// reports whether that changed. find returns a record among Predecessors, or nil.
func (r *Record) Inherit(find func(uri string) *Record, erasures Erasures) bool {
	before := r.Inherited
	erasureChanged := false
	r.Inherited = Inherited{From: r.confirmedPerhapsFrom(find)}
	predecessor := find(r.Predecessor())
	if predecessor != nil {
		r.Inherited.Series = predecessor.inSeries()
		erasureChanged = r.FollowErasure(predecessor, erasures)
		r.Inherited.Details = r.gapsFilledBy(predecessor, find)
	}
	after := r.Inherited
	return erasureChanged ||
		before.From != after.From ||
		before.Series != after.Series ||
		!before.equal(&after.Details)
}

// confirmedPerhapsFrom returns the booking that the record last replaced, if only a PerhapsFrom names it.
func (r *Record) confirmedPerhapsFrom(find func(uri string) *Record) string {
	s := r.folded()
	for _, fact := range slices.Backward(s.meetingFacts) {
		if fact.From != "" || fact.countsAt.Before(s.revivedAt) {
			break
		}
		candidate := find(fact.PerhapsFrom)
		if candidate != nil && candidate.folded().to == r.URI {
			return candidate.URI
		}
	}
	return ""
}

// gapsFilledBy returns those of the predecessor's details that outlast a move and that the record lacks.
func (r *Record) gapsFilledBy(predecessor *Record, find func(uri string) *Record) Details {
	own := r.folded()
	old := r.broughtAlong(predecessor, find)
	var gaps Details
	if own.Payment == nil {
		gaps.Payment = old.Payment
	}
	if r.Erased {
		gaps.Payment = gaps.Payment.withoutID()
		return gaps
	}
	gaps.Metadata = own.metadataCompletedBy(old.Metadata)
	if own.Invitee.isOtherThan(old.Invitee) {
		return gaps // the rest is another person's
	}
	completed := own.Invitee.CompletedBy(old.Invitee)
	if completed != own.Invitee {
		gaps.Invitee = completed
	}
	// An API gives only the names of a form's fields. The predecessor's webhook had the questions in full.
	lacksWording := own.webhookAnswers == nil && sameReplies(own.Answers, old.Answers)
	needsAnswers := own.Answers == nil || lacksWording
	if needsAnswers && len(old.Answers) > 0 && !slices.Equal(own.Answers, old.Answers) {
		gaps.Answers = old.Answers
	}
	// A link that ends in the old booking's id works for the new one with its id.
	base, endsInID := strings.CutSuffix(old.RescheduleURL, "/"+ProviderID(predecessor.URI))
	if own.RescheduleURL == "" && endsInID {
		gaps.RescheduleURL = base + "/" + ProviderID(r.URI)
	}
	return gaps
}

// maxInheritedKeys keeps metadata from growing without end along a chain whose every booking adds a key.
const maxInheritedKeys = 200

// metadataCompletedBy returns the booking's metadata with the keys that only its predecessor has, or nil if
// that adds none. A link to reschedule can have tracking fields of its own, which must not push out the others.
func (s *summary) metadataCompletedBy(old map[string]string) map[string]string {
	if len(old) == 0 {
		return nil
	}
	if s.Metadata == nil {
		return old
	}
	completed := maps.Clone(old)
	maps.Copy(completed, s.Metadata)
	if len(completed) == len(s.Metadata) || len(completed) > maxInheritedKeys {
		return nil
	}
	return completed
}

// ProviderID is the end of a URI, which is the id that the provider itself uses.
func ProviderID(uri string) string { return uri[strings.LastIndexAny(uri, ":/")+1:] }

// details are the booking's own and those that it inherited.
func (r *Record) details() Details {
	s := r.folded()
	d := s.Details
	d.Title = s.title()
	d.merge(&r.Inherited.Details)
	return d
}

func (r *Record) inSeries() bool { return r.folded().series || r.Inherited.Series }

// EndedInSeries reports whether the booking is an occurrence of a series that a
// webhook has canceled or declined. The provider may have ended others too, without a webhook.
func (r *Record) EndedInSeries() bool {
	return r.inSeries() && slices.ContainsFunc(r.Facts, func(f Fact) bool {
		return f.State == Canceled && !f.Implied && !f.Fetched
	})
}
