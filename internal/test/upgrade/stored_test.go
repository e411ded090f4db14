//go:build upgrade

package upgrade

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
)

// nora's booking comes with the upgrade. Whatever else has changed, the upgrade did.
var nora = visit("Nora Novel", otherDana, at(10, 9))

// The three ways take turns at one address, to which the providers' subscriptions lead.
func TestAllThatTheReleaseStoredSurvivesTheUpgrade(t *testing.T) {
	t.Parallel()
	p := newPractice(t)
	before := takeSnapshot(t, p.server, p.feeds)
	eventsBefore := events(p.server)
	backup := filepath.Join(t.TempDir(), "backup.gz")
	p.server.Run("backup", backup)
	stop(t, p.server)
	key, err := os.ReadFile(filepath.Join(p.server.DataDir, "secret.key"))
	require.NoError(t, err)

	// successor is the practice's server on another, empty database.
	successor := func(t *testing.T) *harness.Instance {
		server := harness.New(t, pgtest.EmptyURL(t))
		server.Address = p.server.Address
		server.Client = harness.NewClient(t, p.server.URL, p.server.Token)
		server.SecretKey = strings.TrimSpace(string(key))
		return server
	}
	norasBody := nora.Custom("active", nora.Made)
	verify := func(t *testing.T, server *harness.Instance) {
		defer p.takeDestinationsDown()
		server.Settle()
		assertSame(t, before, takeSnapshot(t, server, p.feeds).without(t, `(?i)nora.novel`))
		checkSearch(t, server)
		checkAppointments(t, server)
		server.Run("check")
		u := upgraded{practice: p, server: server, eventsBefore: eventsBefore}
		u.checkAccess(t)
		u.checkDedupeKeys(t)
		u.checkNoEvents(t)
		u.checkOwedMessages(t)
		u.checkMending(t)
		u.checkOldBookingsGoOn(t)
		u.checkHosts(t)
		server.Run("check")
		stop(t, server)
	}

	t.Run("its data folder", func(t *testing.T) {
		server := successor(t)
		server.DatabaseURL = ""
		server.DataDir = p.server.DataDir
		assert.Contains(t, server.Fail("check"), "run `slotkeeper serve` once")
		upgrade(server)
		deliver(t, server, p.branch, norasBody)
		verify(t, server)
	})

	t.Run("its backup", func(t *testing.T) {
		server := successor(t)
		server.Run("restore", backup, "--moved")
		// The sync that follows a restore would mend bookings before they are compared.
		_, err := connect(t, server.DatabaseURL).Exec(t.Context(),
			`UPDATE jobs SET run_at = now() + interval '1 hour' WHERE kind IN ('sync.pass', 'sync.watch')`)
		require.NoError(t, err)
		upgrade(server)
		deliver(t, server, p.branch, norasBody)
		verify(t, server)
	})

	t.Run("its spool", func(t *testing.T) {
		server := successor(t)
		server.Binary = p.server.Binary
		server.Run("restore", backup)
		server.Start()
		server.WaitForDatabase()
		endOutage := cutOff(t, server.DatabaseURL)
		deliver(t, server, p.branch, norasBody)
		deliver(t, server, p.branch, invoicePaid) // a repeat, which only the database can tell
		server.Kill()

		// It starts during the outage, on the copy of the sources that 0.1.0 made.
		server.Binary = ""
		server.Start()
		deliver(t, server, p.branch, norasBody)
		endOutage()
		server.WaitForDatabase()
		verify(t, server)
	})
}
