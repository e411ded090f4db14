package ledger_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/seeds"
)

func numbered(prefix string, count int) []string {
	uris := make([]string, count)
	for i := range uris {
		uris[i] = fmt.Sprint(prefix, i)
	}
	return uris
}

// A repair links each chain whole, and so has nothing to change if linking stretches gave the same.
func TestALongChainIsLinkedAsIfWhole(t *testing.T) {
	t.Parallel()
	styles := slices.Sorted(maps.Keys(chainStyles))
	for _, seed := range seeds.Draw(t, 3) {
		f := newFixture(t)
		random := rand.New(rand.NewPCG(seed, 0))
		chain := numbered("m", 70)
		var facts []booking.Fact
		for i, move := range f.moves(chain...) {
			chainStyles[styles[random.IntN(len(styles))]](chain[0], &move)
			switch random.IntN(16) {
			case 0:
				continue // lost
			case 1:
				move.From = chain[max(i-2, 0)] // a fork
			case 2:
				earlier := move
				earlier.At = move.At.Add(-300 * time.Millisecond)
				earlier.State = booking.Pending
				facts = append(facts, earlier)
			case 3:
				cancellation := f.canceled(move.URI)
				cancellation.Chain = chain[0]
				facts = append(facts, cancellation)
			}
			facts = append(facts, move)
		}
		random.Shuffle(len(facts), func(a, b int) { facts[a], facts[b] = facts[b], facts[a] })
		for batch := range slices.Chunk(facts, 8) {
			f.apply(batch...)
			f.requireNothingToRepair()
		}
		positioned, err := pg.Column[int](t.Context(), f.db, `SELECT count(*) FROM bookings WHERE chain_position > 0`)
		require.NoError(t, err)
		require.Greater(t, positioned[0], 30)
		f.requireEventsAgree()

		// A move that is dated before the booking that it names takes the positions away.
		backdated := f.confirmed("backdated", 0, "bob")
		backdated.At = booked
		backdated.Chain = chain[0]
		backdated.From = uris(f.list(ledger.Filter{Appointment: new(booking.ID(chain[0]))}))[20]
		f.apply(backdated)
		f.requireNothingToRepair()
	}
}

func TestAMoveDoesNotReadTheMiddleOfALongChain(t *testing.T) {
	for name, style := range chainStyles {
		t.Run(name, func(t *testing.T) {
			f := open(t)
			chain := numbered("m", 30)
			moves := f.moves(chain...)
			for i := range moves {
				style(chain[0], &moves[i])
			}
			f.apply(moves[:29]...)
			_, err := f.db.Exec(t.Context(), `UPDATE bookings SET record = 'unreadable' WHERE uri = 'm20'`)
			require.NoError(t, err)
			f.apply(moves[29])
			last, err := f.ByURI(t.Context(), "m28", "m29")
			require.NoError(t, err)
			require.Equal(t, canceled, last[0].Status)
			require.Equal(t, booking.ID("m0"), last[1].AppointmentID)
		})
	}
}
