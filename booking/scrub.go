package booking

import (
	"slices"
	"strings"
	"time"
)

// Scrub removes erased people from a fact about r, before it is added to r.
// A booking of unknown age counts as made before any erasure.
func (e Erasures) Scrub(r *Record, f *Fact) {
	if len(e) == 0 && !r.Erased && r.BookedAnewAt.IsZero() {
		return
	}
	if r.Erased && e.booksAnew(r, f) {
		r.Erased = false
		r.ErasedEmail = ""
		r.BookedAnewAt = f.At
	}
	if f.At.Before(r.BookedAnewAt) {
		// The fact is from before the person booked again, and what they gave then stays erased.
		e.scrubFact(&Record{URI: r.URI, Erased: true, premises: r.premises}, f, e.everErased())
		return
	}
	madeAt := earliestExistence(r, f)
	erased := e.erasedAfter(madeAt)
	wasErased := r.Erased
	e.scrubFact(r, f, erased)
	if madeAt.IsZero() && !f.Fetched {
		// The booking may yet turn out to have been made after the erasure, so only this fact is scrubbed.
		r.Erased = wasErased
	} else if r.Erased && !wasErased {
		// The facts that arrived earlier were kept, because they made the booking look newer than the erasure.
		e.scrubRecord(r, erased)
	}
}

// booksAnew reports whether f is a webhook in which the erased invitee of r takes the booking again.
func (e Erasures) booksAnew(r *Record, f *Fact) bool {
	isMove := f.predecessor() != ""
	if !f.isLiveWebhook() || !f.Revivable || isMove {
		return false
	}
	if e.erasedAfter(f.At).foundIn(f.Invitee.Email) {
		return false
	}
	s := r.folded()
	takenAgain := s.state == Canceled && f.At.After(s.canceledAt)
	// Only the webhook that announces a seat has the seat's own title.
	announcesSeat := f.Shape == ShapeSeat && f.Title != "" && !slices.ContainsFunc(r.Facts, Fact.isLiveWebhook)
	return takenAgain || announcesSeat
}

// isLiveWebhook reports whether the fact came by webhook and shows the booking as live.
func (f Fact) isLiveWebhook() bool { return !f.Fetched && f.State.live() }

// earliestExistence returns the earliest time at which r and f show the booking to have existed, or zero.
func earliestExistence(r *Record, f *Fact) time.Time {
	if !r.BookedAnewAt.IsZero() {
		return r.BookedAnewAt
	}
	var earliest time.Time
	for _, known := range append(slices.Clip(r.Facts), *f) {
		if known.Fetched && f.Shape == ShapeSeat {
			continue // an API dates a seat by its meeting, and does not say whether the guest moved there
		}
		existedAt := known.MadeAt
		if existedAt.IsZero() && known.State.live() {
			existedAt = known.At
		}
		if existedAt.IsZero() {
			continue
		}
		if earliest.IsZero() || existedAt.Before(earliest) {
			earliest = existedAt
		}
	}
	return earliest
}

// scrubRecord removes the erased people from the record's facts, and from what it inherited.
func (e Erasures) scrubRecord(r *Record, erased erasedSet) {
	facts := slices.Clone(r.Facts)
	for i := range facts {
		e.scrubFact(r, &facts[i], erased)
	}
	r.sortAndSetFacts(facts)
	if r.Erased {
		r.Inherited.Details = r.Inherited.impersonal(r.premises)
	} else {
		r.Inherited.Details = erased.scrubDetails(r.Inherited.Details)
	}
}

// scrubFact removes the erased people from a fact about r. If the invitee is one of them, it marks r as erased.
func (e Erasures) scrubFact(r *Record, f *Fact, erased erasedSet) {
	r.Erased = r.Erased || erased.foundIn(f.Invitee.Email)
	if r.Erased {
		f.NoShow = e.anonymousNoShow(r, f.NoShow)
		f.Details = f.impersonal(r.premises)
		f.CancelReason = ""
		f.Fallback = Fallback{}
	} else {
		if f.NoShow != nil && erased(f.NoShow.Email) {
			f.NoShow = nil
		}
		f.Details = erased.scrubDetails(f.Details)
		f.CancelReason = erased.redactEmails(f.CancelReason)
		f.Fallback.Title = erased.redactEmails(f.Fallback.Title)
		f.Fallback.CancelReason = erased.redactEmails(f.Fallback.CancelReason)
	}
	f.Hosts = erased.scrubHosts(f.Hosts)
	f.CoHosts = erased.scrubHosts(f.CoHosts)
}

// anonymousNoShow returns a no-show mark of the erased booking r without its address.
// It returns nil if the mark is about one of the other guests.
func (e Erasures) anonymousNoShow(r *Record, mark *NoShow) *NoShow {
	if mark == nil || mark.Email == "" {
		return mark
	}
	if mark.Email == NormalEmail(r.folded().Invitee.Email) || e.Holds(mark.Email) {
		return &NoShow{Set: mark.Set, At: mark.At}
	}
	return nil
}

// Premises knows which of a booking's details are the business's own, and say nothing of a guest.
type Premises interface {
	OwnLocation(Location) Location
	IsOwnService(name string) bool
}

// KeepPremises makes an erasure leave those details in the booking, so that its rooms stay taken.
func (r *Record) KeepPremises(premises Premises) { r.premises = premises }

// impersonal returns what remains of an erased person's own booking. The title goes because
// it often holds their name, and the location because it can be their number or address.
func (d Details) impersonal(premises Premises) Details {
	kept := Details{Service: d.Service, ServiceID: d.ServiceID, EventType: d.EventType, Payment: d.Payment.withoutID()}
	if premises != nil {
		kept.Location = premises.OwnLocation(d.Location)
	}
	if d.isNamedAfterInvitee(premises) {
		kept.Service = ""
	}
	return kept
}

// isNamedAfterInvitee reports whether the service may be a one-off meeting that the host named after the invitee.
func (d *Details) isNamedAfterInvitee(premises Premises) bool {
	serviceWords := strings.Fields(strings.ToLower(d.Service))
	for word := range strings.FieldsSeq(strings.ToLower(d.Invitee.Name)) {
		if slices.Contains(serviceWords, word) {
			return premises == nil || !premises.IsOwnService(d.Service)
		}
	}
	return false
}

// ServicesNamedAfterInvitee returns the names of the booking's service that erasing its invitee takes away.
func (r *Record) ServicesNamedAfterInvitee() []string {
	var names []string
	for i := range r.Facts {
		if d := &r.Facts[i].Details; d.isNamedAfterInvitee(r.premises) {
			names = append(names, d.Service)
		}
	}
	return names
}

// scrubDetails removes the erased addresses from the details of somebody else's booking.
func (erased erasedSet) scrubDetails(d Details) Details {
	texts := []*string{
		&d.Title, &d.Service, &d.RescheduleURL,
		&d.Location.Text, &d.Location.JoinURL,
		&d.Invitee.Name, &d.Invitee.Phone,
	}
	for _, text := range texts {
		*text = erased.redactEmails(*text)
	}
	if id := Or(d.Payment).ID; erased.redactEmails(id) != id {
		d.Payment = d.Payment.withoutID()
	}
	d.Guests = slices.DeleteFunc(slices.Clone(d.Guests), erased.foundIn)
	d.Answers = slices.Clone(d.Answers)
	for i, answer := range d.Answers {
		d.Answers[i].Question = erased.redactEmails(answer.Question)
		d.Answers[i].Answer = erased.redactEmails(answer.Answer)
	}
	if d.Metadata != nil {
		scrubbed := make(map[string]string, len(d.Metadata))
		for name, value := range d.Metadata {
			name = erased.redactEmails(name)
			// If two keys become one, the map's order must not decide.
			scrubbed[name] = max(scrubbed[name], erased.redactEmails(value))
		}
		d.Metadata = scrubbed
	}
	return d
}

// scrubHosts returns the hosts, with only the key left of each who is erased.
func (erased erasedSet) scrubHosts(hosts []Identity) []Identity {
	hosts = slices.Clone(hosts)
	for i, host := range hosts {
		if erased(host.Email) {
			hosts[i] = Identity{Key: host.Key}
		}
	}
	return hosts
}
