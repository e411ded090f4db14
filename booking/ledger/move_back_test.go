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
// The first fact has a payment, a phone number and metadata. The first fact of another booking may add a key.
func (f *fixture) wander(seed uint64) []booking.Fact {
	random := rand.New(rand.NewPCG(seed, 0))
	var facts []booking.Fact
	visited := map[int]bool{}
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
			if !visited[at] && random.IntN(2) == 0 {
				fact.Metadata = map[string]string{fmt.Sprint("step", step): "set"}
			}
		}
		facts = append(facts, fact)
		visited[at] = true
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
