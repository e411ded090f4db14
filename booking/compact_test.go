package booking_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
)

func TestEndlessUpdatesLeaveARecordSmall(t *testing.T) {
	const updates = 600
	history := facts{pending(0, title("Request")), confirmed(1, byGus)}
	for n := 2; n < updates; n++ {
		history = append(history, confirmed(n, title(fmt.Sprint("Title ", n))))
	}
	history[300].NoShow = &booking.NoShow{Set: true, At: minute(300)}
	for i := range history[500:] {
		moved(&history[500+i])
	}
	for range 2 {
		r := record("a", history...)
		require.LessOrEqual(t, len(r.Facts), 64)
		b := shown(r)
		require.Equal(t, []string{"active", "Title 599", "Gustav"}, []string{string(b.Status), b.Title, b.Invitee.Name})
		require.True(t, b.NoShow)
		require.Equal(t, minute(500), r.MeetingState.Claim)
		require.True(t, r.AddFact(canceled(400)))
		require.Equal(t, booking.StatusCanceled, shown(r).Status)

		// Then each up to 25 places from its turn.
		random := rand.New(rand.NewPCG(1, 2))
		for start := 0; start < updates; start += 25 {
			part := history[start : start+25]
			random.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
		}
	}
}

func TestLargeUpdatesLeaveARecordSmall(t *testing.T) {
	for name, grow := range map[string]func(f *booking.Fact, text string){
		"answers": func(f *booking.Fact, text string) { f.Answers = []booking.Answer{{Question: "Why?", Answer: text}} },
		"hosts":   func(f *booking.Fact, text string) { f.Hosts = []booking.Identity{{Key: "ann", Name: text}} },
	} {
		var history facts
		for n := range 64 {
			f := confirmed(n)
			grow(&f, fmt.Sprint(n, strings.Repeat("x", 300_000)))
			history = append(history, f)
		}
		history[3].Invitee.Phone = "5550100"
		r := record("a", history...)
		stored, err := json.Marshal(r.Facts)
		require.NoError(t, err)
		require.Less(t, len(stored), 1<<20, name)
		b := shown(r)
		require.Equal(t, "5550100", b.Invitee.Phone, name)
		require.Contains(t, fmt.Sprint(b.Answers, b.Hosts), "63xxx", name)
		require.False(t, r.AddFact(history[10]), "a repeat is not new")
	}
}

// A seat gets a fact from each later booking of its class, if the provider lists all the seats each time.
func TestALateCancellationAmongListingsGivesTheSameClaim(t *testing.T) {
	for _, seats := range []int{12, 30, 63, 100} {
		var listings facts
		for n := range seats {
			listings = append(listings, confirmed(2*n, revivable))
		}
		oldest := 0
		if seats >= 64 {
			oldest = seats - 32
		}
		for n := oldest; n < seats-1; n++ {
			late := record("a", append(slices.Clone(listings), canceled(2*n+1, revivable))...)
			require.Equal(t, booking.StatusActive, shown(late).Status)
			require.Equal(t, minute(2*n+2), late.MeetingState.Claim, "%d seats, canceled after listing %d", seats, n)
		}
	}
}
