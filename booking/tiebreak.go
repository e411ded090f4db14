package booking

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// compareFacts orders facts by time. Of two with one time, the one that is further
// along counts as the later. The remaining ties are broken field by field, in a way that
// means nothing, but is the same wherever and whenever the facts arrive. Facts
// that differ only in the delivery that brought them are equal.
//
// The order decides what a booking shows, so a new field goes at the end.
func compareFacts(a, b Fact) int {
	if order := a.At.Compare(b.At); order != 0 {
		return order
	}
	return cmp.Or(
		cmp.Compare(a.State.progress(), b.State.progress()),
		compareBools(Or(a.Payment).Paid, Or(b.Payment).Paid),

		strings.Compare(a.Meeting, b.Meeting),
		cmp.Compare(a.Version, b.Version),
		a.MadeAt.Compare(b.MadeAt),
		cmp.Compare(a.State, b.State),
		compareBools(a.Hint, b.Hint),
		compareBools(a.Revivable, b.Revivable),
		cmp.Compare(a.CancelKind, b.CancelKind),
		strings.Compare(a.CancelReason, b.CancelReason),
		strings.Compare(a.From, b.From),
		compareBools(a.Restated, b.Restated),
		strings.Compare(a.PerhapsFrom, b.PerhapsFrom),
		strings.Compare(a.To, b.To),
		strings.Compare(a.Chain, b.Chain),
		cmp.Compare(a.ChainRole, b.ChainRole),
		compareBools(a.Series, b.Series),
		a.Start.Compare(b.Start),
		a.End.Compare(b.End),
		compareLists(a.Hosts, b.Hosts, compareIdentities),
		compareLists(a.CoHosts, b.CoHosts, compareIdentities),
		compareLists(a.Unassigned, b.Unassigned, strings.Compare),
		compareDetails(&a.Details, &b.Details),
		strings.Compare(a.Fallback.Title, b.Fallback.Title),
		strings.Compare(a.Fallback.CancelReason, b.Fallback.CancelReason),
		compareOptional(a.NoShow, b.NoShow, compareNoShows),
		strings.Compare(a.Source, b.Source),
		strings.Compare(a.Provider, b.Provider),
		compareBools(a.Fetched, b.Fetched),
		compareBools(a.Implied, b.Implied),
		compareBools(a.IfLive, b.IfLive),
		compareBools(a.Afterthought, b.Afterthought),
		strings.Compare(a.ServiceID, b.ServiceID),
		cmp.Compare(a.CanceledBy, b.CanceledBy),
		compareOptional(a.RescheduleRequested, b.RescheduleRequested, compareBools),
		strings.Compare(Or(a.Payment).ID, Or(b.Payment).ID),
	)
}

func sameFact(a, b Fact) bool { return compareFacts(a, b) == 0 }

func compareDetails(a, b *Details) int {
	return cmp.Or(
		strings.Compare(a.Title, b.Title),
		strings.Compare(a.Service, b.Service),
		strings.Compare(a.EventType, b.EventType),
		cmp.Compare(a.Location.Kind, b.Location.Kind),
		strings.Compare(a.Location.Text, b.Location.Text),
		strings.Compare(a.Location.JoinURL, b.Location.JoinURL),
		strings.Compare(a.RescheduleURL, b.RescheduleURL),
		strings.Compare(a.Invitee.Name, b.Invitee.Name),
		strings.Compare(a.Invitee.Email, b.Invitee.Email),
		strings.Compare(a.Invitee.Phone, b.Invitee.Phone),
		strings.Compare(a.Invitee.Timezone, b.Invitee.Timezone),
		compareLists(a.Guests, b.Guests, strings.Compare),
		compareLists(a.Answers, b.Answers, compareAnswers),
		compareMetadata(a.Metadata, b.Metadata),
		compareOptional(a.Payment, b.Payment, comparePayments),
	)
}

func compareIdentities(a, b Identity) int {
	return cmp.Or(
		strings.Compare(a.Key, b.Key),
		strings.Compare(a.Name, b.Name),
		strings.Compare(a.Email, b.Email),
		strings.Compare(a.Timezone, b.Timezone),
	)
}

func compareAnswers(a, b Answer) int {
	return cmp.Or(strings.Compare(a.Question, b.Question), strings.Compare(a.Answer, b.Answer))
}

// comparePayments leaves out Paid and ID, which compareFacts compares.
func comparePayments(a, b Payment) int {
	return cmp.Or(cmp.Compare(a.Amount, b.Amount), strings.Compare(a.Currency, b.Currency))
}

func compareNoShows(a, b NoShow) int {
	return cmp.Or(compareBools(a.Set, b.Set), a.At.Compare(b.At), strings.Compare(a.Email, b.Email))
}

func compareMetadata(a, b map[string]string) int {
	if maps.Equal(a, b) {
		return compareBools(a != nil, b != nil)
	}
	keysA := slices.Sorted(maps.Keys(a))
	keysB := slices.Sorted(maps.Keys(b))
	return slices.CompareFunc(keysA, keysB, func(keyA, keyB string) int {
		return cmp.Or(strings.Compare(keyA, keyB), strings.Compare(a[keyA], b[keyB]))
	})
}

// compareLists puts a list that is not said, which is nil, before one that is said to be empty.
func compareLists[T any](a, b []T, compare func(T, T) int) int {
	return cmp.Or(compareBools(a != nil, b != nil), slices.CompareFunc(a, b, compare))
}

func compareOptional[T any](a, b *T, compare func(T, T) int) int {
	if a == nil || b == nil {
		return compareBools(a != nil, b != nil)
	}
	return compare(*a, *b)
}

// compareBools puts false first.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
