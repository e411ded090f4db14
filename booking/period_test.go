package booking_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/seeds"
)

func TestPeriodsAgreeWithCountingEachMinute(t *testing.T) {
	random := rand.New(rand.NewPCG(seeds.Draw(t, 1)[0], 0))
	const minutes = 30
	at := func(minute int) time.Time { return time.Unix(int64(minute)*60, 0) }
	draw := func() []booking.Period {
		periods := make([]booking.Period, random.IntN(8))
		for i := range periods {
			start := random.IntN(minutes)
			periods[i] = booking.Period{Start: at(start), End: at(start + 1 + random.IntN(minutes-start))}
		}
		return periods
	}
	covering := func(periods []booking.Period, minute int) int {
		misses := func(p booking.Period) bool { return p.Start.After(at(minute)) || !p.End.After(at(minute)) }
		return len(slices.DeleteFunc(slices.Clone(periods), misses))
	}
	for range 500 {
		periods := draw()
		holes := draw()
		count := 1 + random.IntN(3)
		left := booking.Without(booking.Covered(periods, count), booking.Covered(holes, 1))
		for minute := range minutes {
			wanted := covering(periods, minute) >= count && covering(holes, minute) == 0
			require.Equal(t, wanted, covering(left, minute) == 1, "minute %d of %v without %v", minute, periods, holes)
		}
		whole := booking.Period{Start: at(0), End: at(minutes)}
		for minute := range minutes {
			require.Equal(t, covering(holes, minute) == 0, covering(whole.Without(holes), minute) == 1, holes)
		}
		for i := 1; i < len(left); i++ {
			require.True(t, left[i].Start.After(left[i-1].End), "periods that touch are joined")
		}
	}
}
