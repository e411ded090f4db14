package booking

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/seeds"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomFact varies all that the fold's state, links and claim depend on, but not the fact's time.
func randomFact(random *rand.Rand, start time.Time) Fact {
	rarely := func() bool { return random.IntN(5) == 0 }
	start = start.Add(oneOf(random, 0, 0, time.Hour))
	return Fact{
		Meeting:    oneOf(random, "class", "class", "other", ""),
		Version:    oneOf[int64](random, 0, 0, 0, 0, 1, 2),
		State:      oneOf(random, "", Pending, Confirmed, Confirmed, Canceled),
		CanceledBy: oneOf(random, "", ByHost, ByInvitee),
		From:       oneOf(random, "", "", "b"),
		To:         oneOf(random, "", "", "b"),
		Start:      start,
		End:        start.Add(time.Hour),
		Hosts:      []Identity{{Key: oneOf(random, "ann", "ann", "bob")}},
		CoHosts:    oneOf(random, nil, []Identity{{Key: "cy"}}),
		Unassigned: oneOf(random, nil, nil, []string{"cy"}),
		Details:    Details{Payment: oneOf(random, nil, &Payment{Amount: 5}, &Payment{Paid: true})},
		NoShow:     oneOf(random, nil, &NoShow{Set: true}, &NoShow{}),
		Revivable:  !rarely(),
		Hint:       rarely(),
		Restated:   rarely(),
		Fetched:    rarely(),
		Implied:    rarely(),
		IfLive:     rarely(),
	}
}

func TestARestatementBearsOnNothing(t *testing.T) {
	start := time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	restatements := 0
	for _, seed := range seeds.Draw(t, 5000) {
		random := rand.New(rand.NewPCG(seed, 0))
		kinds := []Fact{randomFact(random, start), randomFact(random, start), randomFact(random, start)}
		whole := &Record{URI: "a"}
		for range 8 {
			fact := oneOf(random, kinds...)
			fact.At = start.Add(time.Duration(random.IntN(12)) * reviveDelay / 3)
			whole.Facts = append(whole.Facts, fact)
		}
		whole.sortAndSetFacts(whole.Facts)

		ordered := inOrder(whole.Facts)
		for i := 1; i < len(ordered); i++ {
			fact := *ordered[i].Fact
			if restates(fact, *ordered[i-1].Fact) {
				restatements++
				others := slices.DeleteFunc(slices.Clone(whole.Facts), func(f Fact) bool { return sameFact(f, fact) })
				require.True(t, equivalentRecords(whole, &Record{URI: "a", Facts: others}), "seed %d, fact %d", seed, i)
			}
		}
	}
	require.Greater(t, restatements, 1000)
}
