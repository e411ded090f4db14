package ledger_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/testkit/seeds"
)

// wander returns the facts of a guest who moves among four bookings, and may return to any.
// The first fact has a payment, a phone number and metadata. Any other may bring a key of its own.
func (f *fixture) wander(seed uint64) []booking.Fact {
	random := rand.New(rand.NewPCG(seed, 0))
	var facts []booking.Fact
	at := 0
	for step := range 2 + random.IntN(6) {
		fact := f.confirmed(fmt.Sprint(seed, "/", at), 60*at, fmt.Sprint("host", seed))
		fact.Invitee = booking.Invitee{Email: "ann@guests.example"}
		fact.Revivable = true
		if step == 0 {
			fact.Payment = &booking.Payment{ID: "pi_1"}
			fact.Invitee.Phone = "555 0100"
			fact.Metadata = map[string]string{"user": "7"}
		} else {
			fact.From = facts[step-1].URI
			if random.IntN(2) == 0 {
				fact.Metadata = map[string]string{fmt.Sprint("step", step): "set"}
			}
		}
		facts = append(facts, fact)
		at = (at + 1 + random.IntN(3)) % 4
	}
	return facts
}

func TestMovesBackAndForthKeepTheSameDetailsInAnyOrder(t *testing.T) {
	t.Parallel()
	inOrder, shuffled := newFixture(t), newFixture(t)
	var stories, mixedStories [][]booking.Fact
	for _, seed := range seeds.Draw(t, 300) {
		story := inOrder.wander(seed)
		mixed := slices.Clone(story)
		rand.New(rand.NewPCG(seed, 1)).Shuffle(len(mixed), func(a, b int) { mixed[a], mixed[b] = mixed[b], mixed[a] })
		stories = append(stories, story)
		mixedStories = append(mixedStories, mixed)
	}
	inOrder.applyStepByStep(stories)
	shuffled.applyStepByStep(mixedStories)

	want, got := inOrder.list(ledger.Filter{}), shuffled.list(ledger.Filter{})
	require.Equal(t, uris(want), uris(got))
	for i, b := range got {
		assert.Equal(t, want[i].Metadata, b.Metadata, b.URI)
		assert.Equal(t, "7", b.Metadata["user"], b.URI)
		assert.Equal(t, "pi_1", booking.Or(b.Payment).ID, b.URI)
		assert.Equal(t, "555 0100", b.Invitee.Phone, b.URI)
	}
}

// applyStepByStep applies the first fact of every story in one batch, then the second, and so on.
func (f *fixture) applyStepByStep(stories [][]booking.Fact) {
	for step := 0; ; step++ {
		var batch []booking.Fact
		for _, story := range stories {
			if step < len(story) {
				batch = append(batch, story[step])
			}
		}
		if len(batch) == 0 {
			return
		}
		f.apply(batch...)
	}
}

// movesAlong returns the facts of moves from each booking to the next. The last invitee serves for the rest.
func (f *fixture) movesAlong(uris []string, invitees ...booking.Invitee) []booking.Fact {
	facts := make([]booking.Fact, len(uris))
	for i, uri := range uris {
		facts[i] = f.confirmed(uri, 60*i, "lee")
		facts[i].Revivable = true
		facts[i].Invitee = invitees[min(i, len(invitees)-1)]
		if i > 0 {
			facts[i].From = uris[i-1]
		}
	}
	return facts
}

func TestAMoveBackGivesAGuestOnlyTheirOwnDetails(t *testing.T) {
	f := open(t)
	ann := booking.Invitee{Email: "ann@guests.example"}
	bob := booking.Invitee{Name: "Bob", Email: "bob@guests.example", Phone: "555 0102"}
	phone := booking.Invitee{Phone: "555 0103"}

	f.apply(f.movesAlong([]string{"a1", "b1", "a1"}, booking.Invitee{Name: "Ann"}, bob, booking.Invitee{Name: "Ann"})...)
	assert.Equal(t, booking.Invitee{Name: "Ann"}, f.get("a1").Invitee)

	f.apply(f.movesAlong([]string{"a2", "b2", "c2", "d2", "b2"}, ann, ann, bob, phone, ann)...)
	assert.Equal(t, ann, f.get("b2").Invitee)

	f.apply(f.movesAlong([]string{"a3", "b3", "a3"}, ann, phone, booking.Invitee{})...)
	assert.Equal(t, phone.CompletedBy(ann), f.get("a3").Invitee)
}

func TestAMoveBackByAnotherGuestSwapsNoDetails(t *testing.T) {
	f := open(t)
	facts := f.movesAlong([]string{"a", "b", "a"}, kim, booking.Invitee{Phone: kim.Phone}, lou)
	facts[0].Answers = kimsAnswers
	facts[1].Answers = kimsAnswers
	f.applyEach(facts...)
	assert.Equal(t, lou, f.get("a").Invitee)
	assert.Empty(t, f.get("a").Answers)
	assert.Equal(t, kim, f.get("b").Invitee)
}

func TestAGuestWhoGetsABookingBackKeepsTheirDetails(t *testing.T) {
	f := open(t)
	addressOnly := booking.Invitee{Email: kim.Email}
	f.applyEach(f.movesAlong([]string{"z", "a", "b", "a"}, kim, addressOnly, lou, addressOnly)...)
	assert.Equal(t, kim, f.get("a").Invitee)
}
