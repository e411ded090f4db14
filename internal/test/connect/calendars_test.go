//go:build long

package connect_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/ledger"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/wait"
)

// withGoogle adds a service account, with which Ana has shared her calendar.
func (c *clinic) withGoogle() (*calendars.Server, *calendars.Calendar) {
	google := calendars.Google(c.t)
	c.addAccount(google)
	return google, google.AddCalendar(ana)
}

func TestWritingIsTurnedOnAndOff(t *testing.T) {
	c := newClinic(t)
	google, hers := c.withGoogle()
	c.book(ana, 10)
	c.connectAna("--mode", " Read ", "--test")
	c.sync("ana")
	assert.Zero(t, hers.Writes())

	c.Run("calendar", "set", "ana", "--mode", "both", "--detail", "standard")
	c.sync("ana")
	require.Len(t, hers.Written(), 1)
	assert.Contains(t, hers.Written()[0].Summary, "Gus")
	google.AddCalendar(ben)
	assert.Contains(t, c.Fail("calendar", "set", "ana", "--calendar-id", ben), "would stay behind")

	hers.SetRights(calendars.ReadOnly)
	off := harness.RunJSON[service.Calendar](c.Instance, "calendar", "set", "ana", "--mode", "read")
	assert.Contains(t, off.Warning, "could not all be removed")
	assert.Equal(t, service.CalendarFailing, off.State)
	hers.SetRights(calendars.ReadWrite)
	assert.Equal(t, mirror.Result{Removed: 1}, c.sync("ana"))

	c.Run("calendar", "set", "ana", "--mode", "write")
	c.sync("ana")
	off = harness.RunJSON[service.Calendar](c.Instance, "calendar", "set", "ana", "--mode", "read")
	assert.Empty(t, off.Warning)
	assert.Empty(t, hers.Events())
	c.Run("calendar", "set", "ana", "--calendar-id", ben)
}

func TestARemovalThatFailsSaysSo(t *testing.T) {
	c := newClinic(t)
	_, hers := c.withGoogle()
	c.book(ana, 10)
	connectAndLoseAccess := func() {
		hers.SetRights(calendars.ReadWrite)
		c.connectAna()
		c.sync("ana")
		hers.SetRights(calendars.NoRights)
		assert.Contains(t, c.Fail("calendar", "remove", "ana"), "could not be removed")
		assert.Equal(t, service.CalendarRemoving, c.calendars()[0].State)
	}
	connectAndLoseAccess()
	assert.Contains(t, c.Fail("calendar", "add", "again", "--host", ana, "--account", "work"), "still being removed")
	hers.SetRights(calendars.ReadWrite)
	c.Run("calendar", "remove", "ana")
	assert.Empty(t, hers.Events())

	connectAndLoseAccess()
	removed := harness.RunJSON[service.RemovedCalendar](c.Instance, "calendar", "remove", "ana", "--leave-entries")
	assert.Contains(t, removed.Warning, "still in the calendar")
	assert.Len(t, hers.Written(), 1)
	assert.Empty(t, c.calendars())

	// One that never worked holds nothing, and so can go.
	c.connectAna("--calendar-id", "mistyped@example.com")
	c.Fail("calendar", "sync", "ana")
	c.Run("calendar", "remove", "ana")
}

func TestCalendlyIsLeftOutEvenIfItsSourceComesLater(t *testing.T) {
	c := newClinic(t)
	google, hers := c.withGoogle()
	google.AddCalendar("gym@example.com")
	c.Run("room", "add", "Gym")
	c.connectAna()
	c.Run("calendar", "add", "gym", "--room", "gym", "--account", "work", "--calendar-id", "gym@example.com")
	c.serve()
	c.awaitState("ana", service.CalendarWorking)

	visit := func(id string, hour int) bodies.Booking {
		return bodies.Booking{
			ID: id, Title: "Check-up", Start: at(hour), End: at(hour + 1), Made: time.Now(),
			Hosts:   []bodies.Person{{Name: "Ana Ruiz", Email: ana}},
			Invitee: bodies.Person{Name: "Gus", Email: "gus@example.com"},
		}
	}
	deliver := func(source harness.Source, body bodies.Body) {
		wait.For(t, "the source to be known", func() bool { return c.Deliver(source, body.JSON()).Acknowledged() })
	}
	later := c.AddSource("later", "calendly", "")
	c.sync("ana") // the server would hear of the source only at its next poll
	deliver(later, visit("one", 9).CalendlyCreated())
	deliver(c.AddSource("studio", "calcom", ""), visit("two", 11).CalcomCreated())
	c.Settle()
	awaitEntries(t, hers, 1)
	c.sync("ana")
	assert.Equal(t, []calendars.Span{{Start: at(11), End: at(12)}}, hers.Busy(at(0), at(24)))
	assert.Equal(t, 1, hers.Writes(), "Calendly's booking was never there")
	listed := c.calendars()
	assert.Equal(t, []string{"later"}, listed[0].LeavesOut)
	assert.Empty(t, listed[1].LeavesOut, "a room's calendar leaves out nothing")

	assert.Contains(t, c.Fail("calendar", "set", "ana", "--exclude-source", "stduio"), "stduio")
	c.Run("calendar", "set", "ana", "--exclude-source", "Studio")
	awaitEntries(t, hers, 0)
	c.Run("calendar", "set", "ana", "--exclude-source", "", "--exclude-provider", "")
	awaitEntries(t, hers, 2)
}

func TestACalendarIsNotConnectedTwice(t *testing.T) {
	c := newClinic(t)
	google, _ := c.withGoogle()
	c.Run("host", "add", ben)
	c.Run(append([]string{"calendar-account", "add", "second", "--delegate"}, google.AccountFlags()...)...)
	c.connectAna()
	for _, flags := range [][]string{
		{"--host", ana, "--account", "work"},
		{"--host", ana, "--account", "second", "--calendar-id", "primary"},
		{"--host", ben, "--account", "work", "--calendar-id", " Ana@Example.com", "--mode", "read"},
	} {
		assert.Contains(t, c.Fail(append([]string{"calendar", "add", "twice"}, flags...)...), "connected already, as ana")
	}

	// Several may read one calendar, but then none can start to write.
	c.Run("calendar", "set", "ana", "--mode", "read")
	shared := harness.RunJSON[service.Calendar](c.Instance,
		"calendar", "add", "ben", "--host", ben, "--account", "work", "--calendar-id", ana, "--mode", "read")
	assert.Contains(t, shared.Warning, "also read as ana")
	assert.Contains(t, c.Fail("calendar", "set", "ana", "--mode", "both"), "connected already, as ben")
}

func TestACalendarStaysWithItsHostOrRoom(t *testing.T) {
	c := newClinic(t)
	google, hers := c.withGoogle()
	gym := google.AddCalendar("gym@example.com")
	c.Run("host", "add", ben, "--name", "Ben")
	c.Run("room", "add", "Gym")
	c.connectAna()
	c.Run("calendar", "add", "gym", "--room", "Gym", "--account", "work", "--calendar-id", gym.ID)
	c.book(ben, 10)
	c.serve()

	identity := harness.Fetch[ledger.Host](c.Client, "/api/v1/hosts/"+ana).Identities[0]
	c.Run("host", "merge", ben, ana)
	awaitEntries(t, hers, 1)
	c.Run("host", "split", identity.Source, identity.Key)
	awaitEntries(t, hers, 0)
	assert.Equal(t, ana, c.calendars()[0].Host.Email)

	c.Run("time-off", "add", "--everyone", "--from", at(48).Format(time.RFC3339), "--to", at(72).Format(time.RFC3339))
	awaitEntries(t, hers, 1)
	awaitEntries(t, gym, 1)
	c.Run("host", "remove", ana)
	c.Run("room", "remove", "Gym")
	c.Run("room", "add", "Gym")
	awaitEntries(t, hers, 0)
	awaitEntries(t, gym, 0)
	c.awaitState("gym", service.CalendarOwnerless)
	assert.Contains(t, c.awaitAlerts(2)[0].Message, "remove the calendar too")
}

func TestARestoredBackupCarriesOn(t *testing.T) {
	c := newClinic(t)
	_, hers := c.withGoogle()
	c.book(ana, 10)
	c.connectAna()
	c.sync("ana")
	backup := filepath.Join(t.TempDir(), "backup")
	c.Run("backup", backup)

	restored := &clinic{Instance: harness.New(t, pgtest.URL(t)), t: t}
	restored.SecretKey = c.SecretKey
	restored.Run("restore", backup)
	assert.Equal(t, mirror.Result{}, restored.sync("ana"))
	restored.Run("check")
	restored.Run("calendar", "remove", "ana")
	assert.Empty(t, hers.Events())
}
