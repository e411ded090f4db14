package ledger_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/testkit/pgtest"
)

func TestEveryFilterPagesLikeAPlainScan(t *testing.T) {
	f := open(t)
	random := rand.New(rand.NewPCG(1, 1))
	for _, source := range []string{"one", "two"} {
		var facts []booking.Fact
		for i := range 150 {
			fact := f.confirmed(fmt.Sprint(source, i), 30*random.IntN(60), []string{"ann", "bob", "cy"}[random.IntN(3)])
			states := []booking.State{booking.Confirmed, booking.Confirmed, booking.Pending, booking.Canceled}
			fact.State = states[random.IntN(len(states))]
			if i%75 == 0 {
				fact.Invitee.Name = "Rare Guest"
			}
			facts = append(facts, fact)
		}
		f.applyFrom(source, facts...)
	}
	all := f.list(ledger.Filter{Limit: ledger.MaxLimit})
	require.Len(t, all, 300)
	require.True(t, slices.IsSortedFunc(all, func(a, b booking.Booking) int { return a.StartsAt.Compare(*b.StartsAt) }))

	for range 60 {
		filter := ledger.Filter{
			Host:       []string{"", "Ann@hosts.example"}[random.IntN(2)],
			Source:     []string{"", "", "two"}[random.IntN(3)],
			Query:      []string{"", "", "gue", "rare gu"}[random.IntN(4)],
			Descending: random.IntN(2) == 0,
			Limit:      1 + random.IntN(60),
			Statuses:   [][]booking.Status{nil, {active}, {conflict}, {booking.StatusPending, canceled}}[random.IntN(4)],
		}
		if random.IntN(2) == 0 {
			filter.From, filter.To = day.Add(5*time.Hour), day.Add(20*time.Hour)
		}
		want := slices.DeleteFunc(slices.Clone(all), func(b booking.Booking) bool {
			return filter.Host != "" && b.Hosts[0].Name != "ann" ||
				filter.Source != "" && b.Source != filter.Source ||
				filter.Statuses != nil && !slices.Contains(filter.Statuses, b.Status) ||
				strings.HasPrefix(filter.Query, "rare") && b.Invitee.Name != "Rare Guest" ||
				!filter.From.IsZero() && (b.StartsAt.Before(filter.From) || !b.StartsAt.Before(filter.To))
		})
		if filter.Descending {
			slices.Reverse(want)
		}
		require.Equal(t, uris(want), uris(f.list(filter)), "%+v", filter)
	}

	require.Equal(t, []string{"two7"}, uris(f.list(ledger.Filter{URI: " two7 "})))
	_, err := f.Bookings(t.Context(), ledger.Filter{Cursor: "nonsense"})
	require.Equal(t, apperr.Invalid, apperr.KindOf(err))
}

func TestSearchFindsTheStartOfAnyWord(t *testing.T) {
	f := open(t)
	for i, who := range []booking.Invitee{
		{Name: "Zoë Müller-Østergård", Email: "Zoe.M@Post.example"},
		{Name: "Seán O’Brien", Email: "sob@mail.example"},
		{Name: "Ирина Straße", Email: "irina+tag@mail.example"},
	} {
		fact := f.confirmed(fmt.Sprint(i), 60*i, "ann")
		fact.Invitee = who
		f.apply(fact)
	}
	for query, want := range map[string]string{
		"zoe": "0", "MÜL": "0", "mul": "0", "oster": "0", "zoe.m@post.ex": "0", "  müller   zoë ": "0",
		"sean": "1", "o'brien": "1", "obri": "1", "brien": "1", "ИРИ": "2", "strasse": "2", "irina+tag@": "2", "mail": "12",
		"ller": "", "zoe brien": "", "%": "", "_": "", "' | !": "", "a\x00b": "",
	} {
		require.Equal(t, want, strings.Join(uris(f.list(ledger.Filter{Query: query})), ""), query)
	}
}

func TestAWindowHoldsTheLongMeetingsThatReachIntoIt(t *testing.T) {
	f := open(t)
	long, over := f.confirmed("long", -60*24*40, "ann"), f.confirmed("over", -120, "bob")
	long.End = day.Add(time.Hour)
	f.apply(long, over, f.confirmed("night", -30, "bob"), f.confirmed("gone", 300, "bob"), f.canceled("gone"))
	for host, want := range map[string][]string{
		"":                  {"long", "night"},
		"ann@hosts.example": {"long"},
		"bob@hosts.example": {"night"},
	} {
		var got []string
		for m, err := range f.Meetings(t.Context(), host, day, time.Time{}) {
			require.NoError(t, err)
			got = append(got, m.URI)
		}
		require.Equal(t, want, got, host)
	}
}

func TestAPileUpIsOneBoundedConflict(t *testing.T) {
	f := open(t)
	var facts []booking.Fact
	for i := range 30 {
		facts = append(facts, f.confirmed(fmt.Sprintf("b%02d", i), 600, "ann", "bob"))
	}
	f.apply(facts...)
	bestTen := []string{"b00", "b01", "b02", "b03", "b04", "b05", "b06", "b07", "b08", "b09"}
	require.Equal(t, bestTen, f.get("b29").ConflictsWith)
	conflicts, err := f.Conflicts(t.Context(), day, 100)
	require.NoError(t, err)
	require.Len(t, conflicts, 1)
	require.Equal(t, 20, conflicts[0].More)
	count, err := f.CountConflicts(t.Context(), day, 1000)
	require.NoError(t, err)
	require.Equal(t, 29, count)

	conflicts, err = f.Conflicts(t.Context(), day.Add(11*time.Hour), 100)
	require.NoError(t, err)
	require.Empty(t, conflicts, "its time has passed")
}

func TestASearchOfOnlyPunctuationMatchesNothingBesideOtherFilters(t *testing.T) {
	f := open(t)
	f.apply(f.confirmed("a", 600, "ann"))
	for _, filter := range []ledger.Filter{{URI: "a"}, {Meeting: "a"}, {Host: "ann@hosts.example"}} {
		require.Len(t, f.list(filter), 1, "%+v", filter)
		filter.Query = "%"
		require.Empty(t, f.list(filter), "%+v", filter)
	}
}

func TestAHostsPageReadsLittleBeforeThereAreStatistics(t *testing.T) {
	t.Parallel()
	db := pgtest.OneConnection(t)
	_, err := db.Exec(t.Context(), `ALTER TABLE slots SET (autovacuum_enabled = off)`)
	require.NoError(t, err)
	f := fixtureOn(t, db)
	var facts []booking.Fact
	for i := range 1000 {
		facts = append(facts, f.confirmed(fmt.Sprint(i), 60*i, "ann"))
	}
	f.applyFrom("one", facts...)

	for _, descending := range []bool{false, true} {
		read := pgtest.RowsRead(t, db, "slots", func() {
			page, err := f.Bookings(t.Context(), ledger.Filter{Host: "ann@hosts.example", Limit: 10, Descending: descending})
			require.NoError(t, err)
			require.Len(t, page.Bookings, 10)
		})
		require.Less(t, read, 100)
	}
}
