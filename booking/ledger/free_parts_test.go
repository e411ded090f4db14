package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/hours"
	"slotkeeper/booking/ledger"
)

// A long search for many hosts goes in parts, and skips the time in which nobody works.
func TestALongSearchLosesAndRepeatsNoTime(t *testing.T) {
	f := open(t)
	const hosts = 40
	for i := range hosts {
		f.apply(f.confirmed(fmt.Sprint("visit", i), 0, fmt.Sprint("host", i)))
	}
	zone, err := hours.ParseZone("Europe/London")
	require.NoError(t, err)
	week, err := hours.Parse("tue 09:10-13:00")
	require.NoError(t, err)
	_, err = f.SetProfile(t.Context(), ledger.ProfileSettings{Timezone: &zone, Hours: &week})
	require.NoError(t, err)

	// The clocks go forward on 28 March, and everybody is away from 6 April at 11:00 until the 21st.
	at := func(month time.Month, day, hour, minute int) time.Time {
		return time.Date(2060, month, day, hour, minute, 0, 0, zone.Location())
	}
	_, err = f.AddTimeOff(t.Context(), ledger.NewTimeOff{Everyone: true, Start: at(4, 6, 11, 0), End: at(4, 21, 0, 0)})
	require.NoError(t, err)
	want := map[int64]int{}
	for _, tuesday := range []int{23, 30, 31 + 6, 31 + 27} {
		closes := at(3, tuesday, 13, 0)
		if tuesday == 31+6 {
			closes = at(3, tuesday, 11, 0)
		}
		for start := at(3, tuesday, 9, 10); !start.Add(time.Hour).After(closes); start = start.Add(15 * time.Minute) {
			want[start.Unix()] = hosts
		}
	}

	for _, limit := range []int{33, ledger.DefaultLimit, ledger.MaxLimit} {
		got := map[int64]int{}
		search := ledger.Search{Length: hours.Minutes(time.Hour), From: at(3, 17, 0, 0), To: at(5, 1, 0, 0), Limit: limit}
		for _, free := range f.freeTimes(search) {
			got[free.StartsAt.Unix()]++
		}
		assert.Equal(t, want, got, "in pages of %d", limit)
	}
}
