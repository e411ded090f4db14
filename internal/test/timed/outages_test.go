//go:build long

package timed_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/webhook/outbox"
)

func TestEachComesOnceAcrossReplicasAndRestarts(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--ended")
	other := c.Replica()
	other.Start()

	var want []string
	first := in(time.Second)
	for i := range 8 {
		due := first.Add(time.Duration(i) * time.Second)
		c.book(fmt.Sprint("Coming", i), due.Add(day))
		c.book(fmt.Sprint("Going", i), due.Add(-time.Hour))
		want = append(want, fmt.Sprint("Coming", i, " 24h"), fmt.Sprint("Going", i, " ended"))
	}
	crm.await("Coming1 24h")
	require.Zero(t, c.Stop())
	crm.await("Coming3 24h")
	require.Zero(t, other.Stop())
	passTime(t, first.Add(6*time.Second))
	c.Start()
	other.Start()
	crm.await("Going7 ended")
	c.drain("crm")
	require.ElementsMatch(t, want, crm.timed())

	c.Kill()
	other.Kill()
	c.Start()
	c.book("Last", in(0).Add(day))
	crm.await("Last 24h")
	c.drain("crm")
	assert.ElementsMatch(t, append(want, "Last 24h"), crm.timed())
}

func TestAfterADaysOutageOnlyWhatStillMakesSenseIsSent(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--before", "1h", "--ended")
	now := in(0)
	c.book("Earlier", now.Add(-2*day))
	c.book("Over", now.Add(-5*time.Hour))
	c.book("Begun", now.Add(-10*time.Minute))
	c.book("Soon", now.Add(30*time.Minute))
	c.book("Tonight", now.Add(6*time.Hour))
	c.book("Later", now.Add(2*day))
	ill := c.book("Ill", now.Add(6*time.Hour))
	c.Settle()
	c.drain("crm")
	require.Zero(t, c.Stop())
	c.askedAgo(day)

	c.Start()
	c.deliver(ill.CalendlyCanceled(now.Add(-20*time.Hour), "ill")) // the provider tries again
	want := []string{"Over ended", "Soon 1h", "Tonight 24h"}
	crm.await("Tonight 24h")
	c.drain("crm")
	require.ElementsMatch(t, want, crm.timed())

	// Word comes of two bookings that were made during the outage, one of them ahead of its lead time.
	inTime, hasty := visit("InTime", now.Add(20*time.Hour)), visit("Hasty", now.Add(20*time.Hour))
	inTime.Made = now.Add(-5 * time.Hour)
	hasty.Made = now.Add(-3 * time.Hour)
	c.deliver(hasty.CalendlyCreated(), inTime.CalendlyCreated())
	crm.await("InTime 24h")
	c.drain("crm")
	assert.ElementsMatch(t, append(want, "InTime 24h"), crm.timed())
}

func TestARestoreDropsWhatTheLostServerMayHaveSent(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--events", "booking.upcoming")
	crm.setDown(true)
	c.book("Queued", in(0).Add(day))
	c.waitUntil("crm", "to fail", func(d outbox.Destination) bool { return d.Retrying == 1 })
	due := in(margin)
	c.book("Missed", due.Add(day))
	c.Settle()
	require.Zero(t, c.Stop())
	file := filepath.Join(t.TempDir(), "backup")
	c.Run("backup", file)
	crm.setDown(false)
	passTime(t, due)

	restore := func(guest string, flags ...string) {
		restored := c
		restored.Instance = harness.New(t, pgtest.EmptyURL(t))
		restored.SecretKey = c.SecretKey
		restored.Token = c.Token
		restored.Run(append([]string{"restore", file}, flags...)...)
		restored.Start()
		restored.Run("destination", "retry", "crm")
		restored.book(guest, in(0).Add(day))
		crm.await(guest + " 24h")
		restored.drain("crm")
		require.Zero(t, restored.Stop())
	}
	restore("Restored")
	require.Equal(t, []string{"Restored 24h"}, crm.timed())
	restore("Moved", "--moved")
	assert.ElementsMatch(t, []string{"Restored 24h", "Queued 24h", "Missed 24h", "Moved 24h"}, crm.timed())
}

func TestAnOverdueEventThatWasQueuedBeforeAnOutageWaitsForCancellationsToo(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--events", "booking.upcoming")
	crm.setDown(true)
	c.askedAgo(day)
	tonight := in(6 * time.Hour)
	ill := c.book("Ill", tonight)
	c.book("Well", tonight)
	c.waitUntil("crm", "to fail at two", func(d outbox.Destination) bool { return d.Retrying == 2 })
	require.Zero(t, c.Stop())
	crm.setDown(false)
	c.Run("destination", "retry", "crm")

	c.Start()
	passTime(t, in(time.Second)) // as if the spool took that long
	c.deliver(ill.CalendlyCanceled(time.Now(), "ill"))
	crm.await("Well 24h")
	c.drain("crm")
	assert.Equal(t, []string{"Well 24h"}, crm.timed())
}
