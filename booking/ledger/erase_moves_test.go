package ledger_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
)

var (
	kim         = booking.Invitee{Name: "Kim", Email: "kim@guests.example", Phone: "555 0111"}
	lou         = booking.Invitee{Name: "Lou", Email: "lou@guests.example"}
	cy          = booking.Invitee{Name: "Cy", Phone: "555 0104"}
	kimsAnswers = []booking.Answer{{Question: "Why?", Answer: "kims-reason"}}
)

// applyEach applies each fact in a batch of its own.
func (f *fixture) applyEach(facts ...booking.Fact) {
	for _, fact := range facts {
		f.apply(fact)
	}
}

func (f *fixture) eraseKim() {
	_, err := f.Erase(f.Context(), kim.Email, "admin")
	require.NoError(f, err)
}

// logText is the data of all the events in the change log.
func (f *fixture) logText() string {
	var text strings.Builder
	for _, event := range f.events() {
		text.Write(event.Data)
	}
	return text.String()
}

func TestErasingABookingReachesEveryMoveOfIt(t *testing.T) {
	f := open(t)
	for _, path := range [][]string{{"a1", "b1", "c1", "b1"}, {"a2", "b2", "a2", "c2", "a2"}} {
		f.apply(f.movesAlong(path, cy)...)
		f.erase(path[len(path)-1])
		for _, uri := range path {
			assert.Zero(t, f.get(uri).Invitee, uri)
		}
	}
	assert.Empty(t, f.faults())
}

func TestErasureTakesBackWhatAnotherGuestInherited(t *testing.T) {
	f := open(t)
	facts := f.movesAlong([]string{"a", "b", "c"}, kim, lou)
	facts[0].Metadata = map[string]string{"user": "kims-id"}
	facts[0].Payment = &booking.Payment{ID: "kims-payment", Paid: true}
	facts[1].Metadata = map[string]string{"via": "mail"}
	f.apply(facts...)
	require.Equal(t, "kims-id", f.get("c").Metadata["user"])

	f.eraseKim()
	for _, uri := range []string{"b", "c"} {
		assert.Equal(t, lou, f.get(uri).Invitee)
		assert.Equal(t, map[string]string{"via": "mail"}, f.get(uri).Metadata)
		assert.Equal(t, &booking.Payment{Paid: true}, f.get(uri).Payment)
	}
	assert.NotContains(t, f.logText(), "kims-")
	assert.Empty(t, f.faults())
}

func TestErasingABookingGoesPastAnotherGuest(t *testing.T) {
	f := open(t)
	f.applyEach(f.movesAlong([]string{"a", "b", "c"}, kim, lou, kim)...)
	f.erase("c")
	assert.Zero(t, f.get("a").Invitee)
	assert.Equal(t, lou, f.get("b").Invitee)
	assert.NotContains(t, f.logText(), kim.Phone)
	assert.Empty(t, f.faults())
}

func TestErasureReachesEarlierBookingsThatArriveLate(t *testing.T) {
	for name, guest := range map[string]booking.Invitee{"with an address": kim, "without": cy} {
		t.Run(name, func(t *testing.T) {
			f := open(t)
			facts := f.movesAlong([]string{"a", "b", "c", "d"}, lou, guest)
			f.apply(facts[3])
			f.erase("d")
			f.applyEach(facts[2], facts[1], facts[0])
			assert.Equal(t, lou, f.get("a").Invitee)
			assert.Zero(t, f.get("b").Invitee)
			assert.NotContains(t, f.logText(), guest.Phone)
			assert.Empty(t, f.faults())
		})
	}
}

func TestErasureSparesTheMovesOfWhoeverTookTheBookingOver(t *testing.T) {
	f := open(t)
	f.applyEach(f.movesAlong([]string{"a", "b", "a", "c"}, kim, lou)...)
	f.eraseKim()
	assert.Equal(t, lou, f.get("b").Invitee)
	assert.Equal(t, lou, f.get("c").Invitee)
	assert.NotContains(t, f.logText(), kim.Phone)
	assert.Empty(t, f.faults())
}

func TestErasureReachesEventsFromBeforeABookingChangedHands(t *testing.T) {
	f := open(t)
	facts := f.movesAlong([]string{"a", "b"}, kim, booking.Invitee{})
	facts[0].Answers = kimsAnswers
	handedOn := f.confirmed("b", 60, "lee")
	handedOn.Invitee = lou
	f.applyEach(append(facts, handedOn)...)
	f.erase("a")
	assert.Equal(t, lou, f.get("b").Invitee)
	logged := f.logText()
	for _, detail := range []string{kim.Email, kim.Phone, kimsAnswers[0].Answer} {
		assert.NotContains(t, logged, detail)
	}
	assert.Contains(t, logged, lou.Email)
}

func TestErasureLeavesAnotherGuestsOwnHistory(t *testing.T) {
	for name, guests := range map[string][]booking.Invitee{"before": {lou, kim}, "after": {kim, lou}} {
		t.Run(name, func(t *testing.T) {
			f := open(t)
			for _, fact := range f.movesAlong([]string{"a", "b"}, guests...) {
				if fact.Invitee != lou {
					f.apply(fact)
					continue
				}
				update := fact
				update.At = fact.At.Add(time.Microsecond)
				fact.Metadata = map[string]string{"stage": "lous-first"}
				update.Metadata = map[string]string{"stage": "lous-second"}
				f.applyEach(fact, update)
			}
			before := strings.Count(f.logText(), "lous-first")
			require.NotZero(t, before)
			f.eraseKim()
			assert.Equal(t, before, strings.Count(f.logText(), "lous-first"))
		})
	}
}

func TestABookingMadeAfterAnErasureOutlastsAMoveToAnErasedOne(t *testing.T) {
	for name, erase := range map[string]func(*fixture){
		"by address": (*fixture).eraseKim,
		"by booking": func(f *fixture) { f.erase("old") },
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t)
			facts := f.movesAlong([]string{"old", "new", "old"}, kim)
			f.apply(facts[0])
			erase(f)
			facts[1].From = ""
			facts[1].At = time.Now().Add(time.Minute).UTC().Truncate(time.Second)
			facts[2].At = facts[1].At.Add(time.Minute)
			f.applyEach(facts[1], facts[2])
			assert.Equal(t, kim, f.get("new").Invitee)
			assert.Empty(t, f.faults())
		})
	}
}

func TestErasureWaitsToLearnWhoseAnEarlierBookingIs(t *testing.T) {
	f := open(t)
	f.eraseKim()
	facts := f.movesAlong([]string{"a", "b"}, lou, kim)
	f.applyEach(facts[1], f.canceled("a"), facts[0])
	assert.Equal(t, lou, f.get("a").Invitee)
	assert.Zero(t, f.get("b").Invitee)
	assert.Empty(t, f.faults())
}
