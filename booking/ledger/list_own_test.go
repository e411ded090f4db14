package ledger_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/testkit/wait"
)

func (f *fixture) listed(filter ledger.Filter) string {
	f.Helper()
	filter.Limit = 2
	return strings.Join(uris(f.list(filter)), " ")
}

func TestEmailAndMetadataMatchExactly(t *testing.T) {
	f := open(t)
	type pairs = map[string]string
	many := pairs{"user": "42"}
	for i := range 300 {
		many[fmt.Sprint("key", i)] = "value"
	}
	for i, guest := range []struct {
		email    string
		metadata pairs
	}{
		{"Ann.Lee@Mail.example", pairs{"user": "42", "plan": "o'pro \\ (new)", "site": "a"}},
		{"ann-lee@mail.example", pairs{"user": "421", "site": "a"}},
		{"lee.ann@mail.example", pairs{"use": "r42", "site": "a"}},
		{"ann.lee@mail.example", many},
		{"zoë+o'b@mail.example", pairs{"user": "Ab", "site": "a"}},
		{"ann.lee@mail.example", pairs{"site": "a"}},
	} {
		fact := f.confirmed(fmt.Sprint(i), 60*i, "ann")
		fact.Invitee.Email = guest.email
		fact.Guests = []string{"friend@mail.example"}
		fact.Metadata = guest.metadata
		f.apply(fact)
	}
	assert.Equal(t, "0 3 5", f.listed(ledger.Filter{Email: "  ann.lee@mail.example "}))
	for email, want := range map[string]string{
		"ANN.LEE@mail.example": "0 3 5", "ann-lee@mail.example": "1", "Zoë+o'b@mail.example": "4",
		"zoe+o'b@mail.example": "", "ann@mail.example": "", "friend@mail.example": "", "@": "",
		"ZOE\u0308+o'b@mail.example": "4",
	} {
		assert.Equal(t, want, f.listed(ledger.Filter{Email: email}), email)
	}
	for _, c := range []struct {
		metadata pairs
		want     string
	}{
		{pairs{"user": "42"}, "0 3"},
		{pairs{"user": "42", "plan": "o'pro \\ (new)"}, "0"},
		{pairs{"user": "4"}, ""},
		{pairs{"user": "ab"}, ""},
		{pairs{"key299": "value"}, "3"},
		{pairs{"site": "a"}, "0 1 2 4 5"},
	} {
		assert.Equal(t, c.want, f.listed(ledger.Filter{Metadata: c.metadata}), c.metadata)
	}
	assert.Equal(t, "0 5", f.listed(ledger.Filter{Email: "ann.lee@mail.example", Metadata: pairs{"site": "a"}}))

	_, err := f.Erase(t.Context(), "ann.lee@mail.example", "desk")
	require.NoError(t, err)
	assert.Empty(t, f.listed(ledger.Filter{Email: "ann.lee@mail.example"}))
	assert.Empty(t, f.listed(ledger.Filter{Metadata: pairs{"user": "42"}}))
	assert.Empty(t, f.faults())
}

func TestUpdatedSinceGoesByWhenTheLedgerChanged(t *testing.T) {
	f := open(t)
	start := time.Now().UTC().Truncate(time.Second)
	now := f.stopClock(start)
	late := f.confirmed("late", 60, "ann")
	f.apply(f.confirmed("still", 0, "bob"), f.confirmed("loser", 90, "ann"), f.confirmed("gone", 600, "ann"))

	// The first is dated long ago, and puts a booking in conflict of which its provider has said nothing new.
	*now = start.Add(time.Minute)
	f.apply(late)
	*now = start.Add(2 * time.Minute)
	f.apply(f.canceled("gone"))

	check := func() {
		t.Helper()
		for after, want := range map[time.Duration]string{
			-time.Hour: "still late loser gone", time.Minute: "late loser gone", 2 * time.Minute: "gone", time.Hour: "",
		} {
			assert.Equal(t, want, f.listed(ledger.Filter{UpdatedSince: start.Add(after)}), after)
		}
		since := start.Add(time.Minute)
		assert.Equal(t, "loser", f.listed(ledger.Filter{UpdatedSince: since, Statuses: []booking.Status{conflict}}))
		assert.Equal(t, "late", f.listed(ledger.Filter{UpdatedSince: since, Email: "late@guests.example"}))
		assert.Empty(t, f.listed(ledger.Filter{UpdatedSince: since, URI: "still"}))
		assert.Empty(t, f.listed(ledger.Filter{UpdatedSince: since, Host: "bob@hosts.example"}))
	}
	check()
	for _, cutoff := range []time.Duration{90 * time.Second, time.Hour} {
		pruned, err := f.log.Prune(t.Context(), start.Add(cutoff), 1000)
		require.NoError(t, err)
		require.True(t, pruned)
		check()
	}
}

func TestAPollMissesNoWriteThatWasUnderWay(t *testing.T) {
	f := open(t)
	fact := f.confirmed("slow", 0, "ann")
	require.NoError(t, fact.Clean())
	polled := make(chan ledger.Page, 1)
	require.NoError(t, f.log.Write(t.Context(), func(tx *changelog.Tx) error {
		_, err := f.Apply(t.Context(), tx, []ledger.Input{webhookInput("clinic", fact)})
		go func() {
			page, err := f.Bookings(t.Context(), ledger.Filter{UpdatedSince: booked})
			assert.NoError(t, err)
			polled <- page
		}()
		wait.For(t, "the poll to wait for the write", func() (waits bool) {
			require.NoError(t, f.db.QueryRow(t.Context(), `
				SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`).
				Scan(&waits))
			return waits
		})
		return err
	}))
	first := <-polled
	assert.Equal(t, []string{"slow"}, uris(first.Bookings))

	f.stopClock(time.Now().Add(-3 * time.Second)) // as on a replica whose clock is behind
	f.apply(f.confirmed("next", 120, "ann"))
	require.NotZero(t, first.AsOf)
	assert.Contains(t, f.listed(ledger.Filter{UpdatedSince: first.AsOf}), "next")
}
