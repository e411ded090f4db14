//go:build long

package connect_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/alert"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/harness"
)

func TestEachWayOfSigningInWithoutConsent(t *testing.T) {
	for name, way := range map[string]struct {
		start func(calendars.T) *calendars.Server
		flags []string
		// tells is what the admin must pass on to the service.
		tells []string
	}{
		"shared": {start: calendars.Google, tells: []string{calendars.ServiceAccount}},
		"delegated": {
			start: calendars.Google,
			flags: []string{"--delegate"},
			tells: []string{calendars.ServiceAccountID, "https://www.googleapis.com/auth/calendar.events.owned"},
		},
		"client credentials": {start: calendars.Microsoft, tells: []string{"Calendars.ReadWrite"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClinic(t)
			server := way.start(t)
			hers := server.AddCalendar(ana)
			dentist := hers.Add(calendars.Event{Summary: "Dentist", Start: at(8), End: at(9)})
			if name == "delegated" {
				hers.SetRights(calendars.NoRights) // It is not shared, so only acting as her opens it.
			}
			printed := c.addAccount(server, way.flags...)
			for _, text := range way.tells {
				assert.Contains(t, printed, text)
			}
			c.book(ana, 10)
			assert.Equal(t, service.CalendarStarting, c.connectAna().State)
			assert.Zero(t, server.Calls(""), "adding calls nobody")

			assert.Equal(t, mirror.Result{Written: 1, Busy: 1}, c.sync("ana"))
			assert.Equal(t, mirror.Result{Busy: 1}, c.sync("ana"))
			require.Len(t, hers.Written(), 1)
			assert.NotContains(t, hers.Written()[0].Summary, "Gus", "by default an entry names nobody")
			assert.Equal(t, service.CalendarWorking, c.calendars()[0].State)
			assert.Contains(t, c.Fail("booking", "add", "Eve", "--host", ana, "--start", at(8).Format(time.RFC3339),
				"--minutes", "30"), "not free")

			assert.Contains(t, c.Fail("calendar-account", "remove", "work"), "first remove its calendar ana")
			c.Run("calendar", "remove", "ana")
			require.Len(t, hers.Events(), 1)
			assert.Equal(t, dentist, hers.Events()[0].ID)
			assert.Empty(t, c.calendars())
			c.book(ana, 8)
			c.Run("calendar-account", "remove", "work")
		})
	}
}

func TestConnectingAllHostsSaysWhatHappenedForEach(t *testing.T) {
	c := newClinic(t)
	google := calendars.Google(t)
	hers := google.AddCalendar(ana)
	his := google.AddCalendar(ben)
	his.SetRights(calendars.ReadOnly)
	c.Run("host", "add", ben, "--name", "Ána Ruíz") // Their calendars' names would be the same.
	c.Run("host", "add", "cy@example.com")
	c.addAccount(google)

	connectAll := func() map[string]service.HostConnection {
		code, stdout, _ := c.Try("", "calendar", "connect-hosts", "--account", "work", "--json")
		assert.Equal(t, 1, code)
		var connections []service.HostConnection
		require.NoError(t, json.Unmarshal([]byte(stdout), &connections))
		byEmail := map[string]service.HostConnection{}
		for _, connection := range connections {
			byEmail[connection.Host.Email] = connection
		}
		return byEmail
	}
	first := connectAll()
	assert.Equal(t, service.NowConnected, first[ana].Outcome)
	assert.Equal(t, service.NotConnected, first[ben].Outcome)
	assert.Contains(t, first[ben].Text, "can be read, but not written")
	assert.Contains(t, first["cy@example.com"].Text, "share it with "+calendars.ServiceAccount)
	assert.Len(t, c.calendars(), 1)
	assert.NotZero(t, hers.Writes())
	assert.Empty(t, hers.Events(), "the test's entry is gone")

	his.SetRights(calendars.ReadWrite)
	second := connectAll()
	assert.Equal(t, service.AlreadyConnected, second[ana].Outcome)
	assert.Equal(t, service.NowConnected, second[ben].Outcome)
	assert.Equal(t, []string{"ana-ruiz", "ana-ruiz-2"}, []string{second[ana].Calendar, second[ben].Calendar})
}

func TestAFailingAccountRaisesAnAlertUntilItIsMended(t *testing.T) {
	c := newClinic(t)
	microsoft := calendars.Microsoft(t)
	hers := microsoft.AddCalendar(ana)
	c.addAccount(microsoft)
	c.Run("calendar-account", "set", "work", "--password-file", harness.File(t, "mistyped"))
	c.connectAna()
	c.book(ana, 10)
	c.serve()

	assert.Contains(t, c.awaitState("ana", service.CalendarFailing).Problem, "give the account its Value")
	raised := c.awaitAlerts(1)[0]
	assert.Equal(t, alert.CalendarFailing, raised.Kind)
	assert.Equal(t, "/settings/calendars/ana", raised.Path)
	assert.Contains(t, raised.Message, "give the account its Value")
	assert.Contains(t, c.Read("/metrics"), `slotkeeper_calendar_failing{calendar="ana"} 1`)

	c.Run("calendar-account", "set", "work", "--password-file", microsoft.SecretFile())
	awaitEntries(t, hers, 1)
	c.awaitState("ana", service.CalendarWorking)
	c.awaitAlerts(0)
	assert.Contains(t, c.Read("/metrics"), `slotkeeper_calendar_entries{calendar="ana"} 1`)

	c.Run("calendar-account", "set", "work", "--secret-expires", nextWeek.Format(time.DateOnly))
	assert.Equal(t, alert.CalendarSecretExpiring, c.awaitAlerts(1)[0].Kind)
	c.Run("calendar-account", "set", "work", "--password-file", microsoft.SecretFile())
	c.awaitAlerts(0)
}

func TestASecretIsNotPassedToAnotherServer(t *testing.T) {
	c := newClinic(t)
	microsoft := calendars.Microsoft(t)
	other := calendars.Microsoft(t)
	c.addAccount(microsoft)
	move := []string{"calendar-account", "set", "work", "--token-url", other.TokenURL}
	assert.Contains(t, c.Fail(move...), "give it again")
	c.Run(slices.Concat(move, []string{"--password-file", other.SecretFile()})...)
	assert.Contains(t, c.Fail(slices.Concat([]string{"calendar-account", "add", " Work"}, other.AccountFlags())...),
		"exists already")
}
