package booking

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

// Erasures remembers who was erased and when, by a digest of the address.
type Erasures map[[sha256.Size]byte]time.Time

// EmailDigest is the form in which an erased address is remembered.
func EmailDigest(email string) [sha256.Size]byte { return sha256.Sum256([]byte(NormalEmail(email))) }

// Holds reports whether an address was ever erased.
func (e Erasures) Holds(email string) bool { return len(e) > 0 && e.everErased()(email) }

// erasedSet is a set of erased addresses, in the form of a test for whether one is in it.
type erasedSet func(email string) bool

// erasedAfter returns the addresses that were erased after t. Those who were erased
// before a booking was made are not erased from it: they gave their details again.
func (e Erasures) erasedAfter(t time.Time) erasedSet {
	return func(email string) bool { return email != "" && e[EmailDigest(email)].After(t) }
}

// everErased returns all the erased addresses.
func (e Erasures) everErased() erasedSet { return e.erasedAfter(time.Time{}) }

// foundIn reports whether an e-mail field holds an erased address. People type several addresses into one field.
func (erased erasedSet) foundIn(field string) bool {
	return erased(field) || erased.redactEmails(field) != field
}

// Erase removes erased people from all that r holds.
func (e Erasures) Erase(r *Record) {
	if e.AreInviteeOf(r) {
		r.Erased = true
		r.BookedAnewAt = time.Time{}
	}
	e.scrubRecord(r, e.everErased())
	for i := range r.History {
		r.History[i].Actor = e.RedactEmails(r.History[i].Actor)
	}
	for _, decisions := range [][]StoredDecision{r.Decisions, r.Lapsed} {
		for i := range decisions {
			decisions[i].By = e.RedactEmails(decisions[i].By)
		}
	}
}

// AreInviteeOf reports whether an erased person booked r.
func (e Erasures) AreInviteeOf(r *Record) bool {
	erased := e.everErased()
	return erased.foundIn(r.Inherited.Invitee.Email) ||
		slices.ContainsFunc(r.Facts, func(f Fact) bool { return erased.foundIn(f.Invitee.Email) })
}

// EraseInvitee removes whoever booked r, for good, whether or not they gave an address.
func (r *Record) EraseInvitee() {
	r.ErasedEmail = shortDigest(r.Invitee().Email)
	r.Erased = true
	r.BookedAnewAt = time.Time{}
	// A record that is marked as erased loses its invitee's details, even with no address to look for.
	Erasures{}.Erase(r)
}

// shortDigest returns the digest of an address in the form of Record.ErasedEmail.
func shortDigest(email string) string {
	if email == "" {
		return ""
	}
	digest := EmailDigest(email)
	return hex.EncodeToString(digest[:16])
}

// MayBeErasedFrom reports whether a guest whom a move links to an erased booking may be the person
// who was erased from it. They need not be, since a move can hand a booking on to somebody else.
func (e Erasures) MayBeErasedFrom(erased *Record, guest Invitee) bool {
	return guest.Email == "" || shortDigest(guest.Email) == erased.ErasedEmail || e.everErased().foundIn(guest.Email)
}

// FollowErasure erases the invitee if they were erased from a booking
// that a move links to this one, and reports whether the record changed.
func (r *Record) FollowErasure(linked *Record, erasures Erasures) bool {
	if !linked.Erased || !r.BookedAnewAt.IsZero() {
		return false
	}
	changed := false
	if !r.Erased && erasures.MayBeErasedFrom(linked, r.Invitee()) {
		r.EraseInvitee()
		changed = true
	}
	// A booking that never had the address must still recognize it in the next move.
	if r.Erased && r.ErasedEmail == "" && linked.ErasedEmail != "" {
		r.ErasedEmail = linked.ErasedEmail
		changed = true
	}
	return changed
}

// FollowErasureBack is FollowErasure for a booking that the erased one replaced.
func (r *Record) FollowErasureBack(successor *Record) bool {
	// Its guest may yet turn out to be somebody else, or may have booked it after their erasure.
	guestUnknown := !r.Erased && r.Invitee() == Invitee{}
	if guestUnknown || r.isBookedAfter(successor) {
		return false
	}
	// An address that was erased everywhere is left to Scrub, which knows when that was.
	return r.FollowErasure(successor, nil)
}

// ForgetName drops the titles that hold another guest's name, and reports whether there were any.
// The title of a seat in a class can name whoever booked the class first.
func (r *Record) ForgetName(name string) bool {
	name = strings.ToLower(name)
	if name == "" || strings.Contains(strings.ToLower(r.Invitee().Name), name) {
		return false
	}
	facts := slices.Clone(r.Facts)
	found := false
	for i := range facts {
		for _, title := range []*string{&facts[i].Title, &facts[i].Fallback.Title} {
			if strings.Contains(strings.ToLower(*title), name) {
				*title = ""
				found = true
			}
		}
	}
	if found {
		r.sortAndSetFacts(facts)
	}
	return found
}

// Redact removes erased people from the copy of a booking that a logged event holds.
// own says that the booking is known to be an erased person's.
func (e Erasures) Redact(b *Booking, own bool) {
	erased := e.everErased()
	details := Details{
		Title:         b.Title,
		EventType:     b.EventType,
		RescheduleURL: b.RescheduleURL,
		Location:      Location{Kind: b.LocationKind, Text: b.Location, JoinURL: b.JoinURL},
		Service:       b.Service,
		Invitee:       b.Invitee,
		Guests:        b.Guests,
		Answers:       b.Answers,
		Metadata:      b.Metadata,
		Payment:       b.Payment,
	}
	if own || erased.foundIn(b.Invitee.Email) {
		b.setDetails(details.impersonal(nil))
		b.CancelReason = ""
	} else {
		b.setDetails(erased.scrubDetails(details))
		b.CancelReason = erased.redactEmails(b.CancelReason)
	}
	for i, host := range b.Hosts {
		if erased(host.Email) {
			b.Hosts[i] = BookedHost{ID: host.ID}
			for j, cause := range b.ConflictCauses {
				if cause.Kind != CauseRoom && cause.Name == cmp.Or(host.Name, host.Email) {
					b.ConflictCauses[j].Name = "Host " + host.ID.String()
				}
			}
		}
	}
}
