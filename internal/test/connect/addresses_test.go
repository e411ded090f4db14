//go:build long

package connect_test

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/davtest"
	"slotkeeper/internal/testkit/harness"
)

const secretPath = "/private-k7x2m9/basic.ics"

// publish serves a calendar with one event at secretPath, redirects /moved to it, and counts the requests.
func publish(t *testing.T) (origin string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	event := fmt.Sprintf("UID:dentist | DTSTART:%s | DURATION:PT1H", at(8).Format("20060102T150405Z"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path != secretPath {
			http.Redirect(w, r, secretPath, http.StatusFound)
			return
		}
		fmt.Fprint(w, davtest.File(event))
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func (c *clinic) addByAddress(name string, flags ...string) []string {
	return append([]string{"calendar", "add", name, "--host", ana}, flags...)
}

func TestAnICSAddressIsGuardedAndOnlyRead(t *testing.T) {
	c := newClinic(t)
	origin, requests := publish(t)
	for _, flag := range []string{"--ics-url", "--caldav-url"} {
		for _, address := range []string{origin, strings.Replace(origin, "127.0.0.1", "localhost", 1)} {
			assert.Contains(t, c.Fail(c.addByAddress("own", flag, address+secretPath, "--test")...), "--allow-private")
		}
	}
	assert.Zero(t, requests.Load())
	assert.Contains(t, c.Fail(c.addByAddress("own", "--ics-url", origin, "--allow-private", "--mode", "both")...),
		"can only be read")
	assert.Contains(t, c.Fail(c.addByAddress("own", "--caldav-url", origin+"/moved", "--allow-private", "--test")...),
		"a redirect that is not followed")

	c.Run(c.addByAddress("own", "--ics-url", origin+"/moved", "--allow-private")...)
	assert.Equal(t, mirror.Result{Busy: 1}, c.sync("own"))
	assert.Contains(t, c.Fail("calendar", "set", "own", "--no-allow-private"), "--allow-private")

	feed := harness.RunJSON[service.Feed](c.Instance, "feed", "add", "all", "--public-url", origin)
	assert.Contains(t, c.Fail(c.addByAddress("echo", "--ics-url", feed.URL, "--allow-private")...), "own feed all")
}

// withoutPassword returns an address of the stand-in with only its user's name.
func withoutPassword(t *testing.T, address string) string {
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	parsed.User = url.User("lee")
	return parsed.String()
}

func TestACalDAVPasswordStaysWithItsServer(t *testing.T) {
	c := newClinic(t)
	dav := davtest.NewServer(t)
	work := withoutPassword(t, dav.Work)
	c.book(ana, 10)
	assert.Contains(t, c.Fail(c.addByAddress("dav", "--caldav-url", dav.Work)...), "would send the password unencrypted")
	c.Run(c.addByAddress("dav", "--caldav-url", work, "--password-file", harness.File(t, "wrong"), "--allow-private")...)
	assert.Contains(t, c.Fail("calendar", "sync", "dav"), "check the user name in the address, and the password")
	assert.Empty(t, c.calendars()[0].ExcludeProviders)

	c.Run("calendar", "set", "dav", "--password-file", harness.File(t, davtest.Password+"\r\n"))
	elsewhere := withoutPassword(t, davtest.NewServer(t).Work)
	assert.Contains(t, c.Fail("calendar", "set", "dav", "--caldav-url", elsewhere), "is not passed on")
	c.Run("calendar", "set", "dav", "--caldav-url", withoutPassword(t, dav.Other))
	assert.Equal(t, mirror.Result{Written: 1}, c.sync("dav"))
}

func TestACalDAVCalendarIsNotConnectedTwice(t *testing.T) {
	c := newClinic(t)
	dav := davtest.NewServer(t)
	c.book(ana, 10)
	c.Run(c.addByAddress("dav", "--caldav-url", dav.Work, "--allow-private")...)
	c.sync("dav")
	again := func(address string, flags ...string) string {
		return c.Fail(append(c.addByAddress("twice", "--caldav-url", address, "--allow-private"), flags...)...)
	}
	assert.Contains(t, again(strings.TrimSuffix(dav.Work, "/")), "connected already, as dav")
	assert.Contains(t, again(strings.Replace(dav.Work, "127.0.0.1", "localhost", 1), "--test"),
		"connected already, as dav", "under another name it is known by the entries in it")

	destination := []string{"destination", "add", "copy", "--kind", "caldav", "--allow-private", "--url"}
	assert.Contains(t, c.Fail(append(destination, dav.Work)...), "connected already, as dav")
	c.Run(append(destination, dav.Other)...)
	assert.Contains(t, again(dav.Other), "the destination copy writes to that calendar")
}

func TestNoSecretIsStoredInTheClearOrShown(t *testing.T) {
	c := newClinic(t)
	microsoft := calendars.Microsoft(t)
	microsoft.AddCalendar(ana)
	link := c.invite(microsoft)
	status, _ := newBrowser(t).consent(microsoft, link)
	require.Equal(t, http.StatusOK, status)
	origin, _ := publish(t)
	shown := c.Run(append([]string{"calendar-account", "add", "google"}, calendars.Google(t).AccountFlags()...)...)
	shown += c.Run(c.addByAddress("ics", "--ics-url", origin+secretPath, "--allow-private", "--test")...)
	shown += c.Run(c.addByAddress("dav", "--caldav-url", davtest.NewServer(t).Work, "--allow-private", "--test")...)
	shown += c.Run("calendar", "list") + c.Run("calendar-account", "list") + c.Log.Text()
	for _, path := range []string{"calendars", "calendar-accounts", "audit"} {
		shown += c.Read("/api/v1/" + path)
	}
	assert.Contains(t, shown, "/calendars/lee/work/")

	db, err := pg.Open(t.Context(), c.DatabaseURL)
	require.NoError(t, err)
	defer db.Close()
	tables, err := pg.Column[string](t.Context(), db,
		`SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`)
	require.NoError(t, err)
	var stored strings.Builder
	for _, table := range tables {
		rows, err := pg.Column[string](t.Context(), db, `SELECT t::text FROM `+table+` t`)
		require.NoError(t, err)
		stored.WriteString(strings.Join(rows, "\n"))
	}
	assert.Contains(t, stored.String(), "Ana Ruiz")
	for _, secret := range []string{
		calendars.Secret, "PRIVATE KEY", "refresh-", "k7x2m9", davtest.Password, url.QueryEscape(davtest.Password),
	} {
		assert.NotContains(t, shown, secret)
		assert.False(t, strings.Contains(stored.String(), secret), secret)
		assert.False(t, strings.Contains(stored.String(), hex.EncodeToString([]byte(secret))), secret)
	}
}
