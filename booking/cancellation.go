package booking

import (
	"reflect"

	"slotkeeper/internal/platform/input"
)

// Party is a side of a booking. The empty one is not known.
type Party string

// The host's side includes staff, and the invitee's those whom they bring along.
const (
	ByInvitee Party = "invitee"
	ByHost    Party = "host"
)

// Parties lists every Party.
var Parties = []Party{ByInvitee, ByHost}

// PartyNamed returns the party that a word names, or the empty one.
func PartyNamed(word string) Party {
	party := Party(input.Word(word))
	if party != ByInvitee && party != ByHost {
		return ""
	}
	return party
}

// applyCanceler takes over who canceled, and whether they asked for another time. The first to cancel
// counts, since a provider can overwrite that when the rest of a series or a class is canceled.
// Only a webhook about a booking whose newest fact decides can correct it.
func (s *summary) applyCanceler(fact *Fact) {
	corrects := fact.Revivable && !fact.Fetched && fact.CanceledBy != ""
	if s.canceledBy == "" || corrects {
		s.canceledBy = fact.CanceledBy
	}
	if fact.RescheduleRequested != nil {
		s.rescheduleRequested = *fact.RescheduleRequested
	}
}

// canceler is who brought about a cancellation of the given kind. Only the host's side can decline or release.
func (s *summary) canceler(kind CancelKind) Party {
	if s.canceledBy == "" && (kind == KindRejected || kind == KindReleased) {
		return ByHost
	}
	return s.canceledBy
}

// AwaitsNewTime reports whether the guest was asked to reschedule, and has not done so yet.
func (b Booking) AwaitsNewTime() bool {
	return b.RescheduleRequested && Or(b.CancelKind) == KindCanceled
}

// differOnlyInRefundDetails reports whether a change is to nothing but who canceled,
// whether they asked for another time, or the payment's id.
func differOnlyInRefundDetails(before, after *Booking) bool {
	unchanged := Or(before.CanceledBy) == Or(after.CanceledBy) &&
		before.RescheduleRequested == after.RescheduleRequested &&
		Or(before.Payment).ID == Or(after.Payment).ID
	if unchanged || before.Status != after.Status {
		return false
	}
	return reflect.DeepEqual(before.withoutRefundDetails(), after.withoutRefundDetails())
}

func (b Booking) withoutRefundDetails() Booking {
	b = b.forComparison()
	b.Version = 0
	b.CanceledBy = nil
	b.RescheduleRequested = false
	b.Payment = b.Payment.withoutID()
	return b
}
