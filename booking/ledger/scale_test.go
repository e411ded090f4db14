//go:build long

package ledger_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/testkit/pgtest"
)

// crowds are meetings in one room, in the order of their arrival, each given by the minute at which its hour starts.
var crowds = []struct {
	name     string
	size     int
	capacity int
	// active is how many of a crowd of the full size have the room.
	active int
	starts func(size int) []int
}{
	{"pile-up", 1000, 3, 3, func(size int) []int { return make([]int, size) }},
	{"run", 5000, 2, 5000, runOf},
	{"shuffled run", 5000, 2, 5000, func(size int) []int {
		starts := runOf(size)
		rand.New(rand.NewPCG(1, 1)).Shuffle(size, func(i, j int) { starts[i], starts[j] = starts[j], starts[i] })
		return starts
	}},
}

func runOf(size int) []int {
	starts := make([]int, size)
	for i := range starts {
		starts[i] = 40 * i
	}
	return starts
}

// fillRoom delivers a crowd in batches, changes its room and back, and returns the audit.
func fillRoom(tb testing.TB, l *ledger.Ledger, log *changelog.Log, capacity int, starts []int) ledger.Audit {
	ctx := tb.Context()
	setCapacity := func(capacity int, isNew bool) {
		settings := business.RoomSettings{Capacity: &capacity, Services: &[]string{"pool"}}
		_, err := l.ChangeRoom(ctx, ledger.RoomChange{Name: "pool", New: isNew, RoomSettings: settings})
		require.NoError(tb, err)
	}
	setCapacity(capacity, true)
	var facts fixture
	var inputs []ledger.Input
	for i, start := range starts {
		fact := facts.confirmed(fmt.Sprint("m", i), start, fmt.Sprint("host", start/40%4+i%10*4))
		fact.Service = "pool"
		require.NoError(tb, fact.Clean())
		inputs = append(inputs, webhookInput("clinic", fact))
	}
	for batch := range slices.Chunk(inputs, 250) {
		require.NoError(tb, log.Write(ctx, func(tx *changelog.Tx) error {
			_, err := l.Apply(ctx, tx, batch)
			return err
		}))
	}
	setCapacity(capacity-1, false)
	setCapacity(capacity, false)
	audit, err := l.Check(ctx)
	require.NoError(tb, err)
	return audit
}

func TestLargeCrowdsInOneRoom(t *testing.T) {
	t.Parallel()
	for _, crowd := range crowds {
		t.Run(crowd.name, func(t *testing.T) {
			f := open(t)
			audit := fillRoom(t, f.Ledger, f.log, crowd.capacity, crowd.starts(crowd.size))
			require.Empty(t, audit.Faults)
			require.Equal(t, crowd.size-crowd.active, audit.Conflicts)
			require.Len(t, f.list(ledger.Filter{Statuses: []booking.Status{active}}), crowd.active)
		})
	}
}

// The time for each meeting should grow little from a quarter of a crowd to all of it.
func BenchmarkCrowdsInOneRoom(b *testing.B) {
	for _, crowd := range crowds {
		for _, size := range []int{crowd.size / 4, crowd.size} {
			b.Run(fmt.Sprint(crowd.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					db := pgtest.New(b)
					log := changelog.New(db)
					b.StartTimer()
					fillRoom(b, ledger.New(db, log), log, crowd.capacity, crowd.starts(size))
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/meeting")
			})
		}
	}
}
