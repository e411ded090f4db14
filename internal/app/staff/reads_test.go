//go:build long

package staff_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/wait"
)

func TestAConflictOfANewHostMayAriseWhileThePageIsRead(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	d := stafftest.Start(t).AddSources(t)
	d.Stop() // so that only the page waits for the lock
	sam := newCountedSite(t, d, stafftest.Staff).users[stafftest.Staff]

	clash := ledger.Input{Source: "clinic", Provider: "calendly", Origin: changelog.Webhook}
	for _, guest := range []string{"Ann", "Bob"} {
		fact := booking.Fact{URI: guest, At: time.Now(), State: booking.Confirmed}
		fact.Start = stafftest.At(2, 10)
		fact.End = stafftest.At(2, 11)
		fact.Invitee.Name = guest
		fact.Hosts = []booking.Identity{{Key: "luis", Name: "Luis Ortega"}}
		require.NoError(t, fact.Clean())
		clash.Facts = append(clash.Facts, fact)
	}

	page := make(chan answer, 1)
	log := changelog.New(d.DB)
	require.NoError(t, log.Write(ctx, func(tx *changelog.Tx) error {
		// The page gets as far as the conflicts, and has read the hosts by then.
		_, err := tx.Exec(ctx, `LOCK slots`)
		require.NoError(t, err)
		go func() { page <- sam.get("/") }()
		wait.For(t, "the page to wait", func() (isWaiting bool) {
			require.NoError(t, tx.QueryRow(ctx, `
				SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid)))`,
			).Scan(&isWaiting))
			return isWaiting
		})
		_, err = ledger.New(d.DB, log).Apply(ctx, tx, []ledger.Input{clash})
		return err
	}))
	got := <-page
	assert.Equal(t, http.StatusOK, got.status)
	assert.Contains(t, got.text(), "Luis Ortega is double-booked")
}
