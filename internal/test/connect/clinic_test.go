//go:build long

// Package connect_test connects calendars through the real binary, against stand-ins on loopback.
package connect_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking/alert"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/wait"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	ana = "ana@example.com"
	ben = "ben@example.com"
)

var nextWeek = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 7)

func at(hour int) time.Time { return nextWeek.Add(time.Duration(hour) * time.Hour) }

// clinic is an installation with the host Ana. No server runs until serve is called.
type clinic struct {
	*harness.Instance
	t *testing.T
}

func newClinic(t *testing.T) *clinic {
	t.Parallel()
	c := &clinic{Instance: harness.New(t, pgtest.URL(t)), t: t}
	c.Run("host", "add", ana, "--name", "Ana Ruiz")
	return c
}

func (c *clinic) serve() {
	c.Token = c.AddToken("test", "admin")
	c.Start()
	c.WaitForDatabase()
}

// addAccount adds the account "work", with a service account's key or with client credentials.
func (c *clinic) addAccount(server *calendars.Server, flags ...string) string {
	return c.Run(slices.Concat([]string{"calendar-account", "add", "work"}, server.AccountFlags(), flags)...)
}

// addConsentAccount adds the account "work", for which each owner signs in.
func (c *clinic) addConsentAccount(server *calendars.Server) string {
	if server.Kind == "microsoft" {
		return c.addAccount(server, "--consent", "--auth-url", server.AuthURL)
	}
	return c.Run("calendar-account", "add", "work", "--kind", "google", "--credentials-file", server.ClientFile(),
		"--api-url", server.APIURL, "--token-url", server.TokenURL, "--auth-url", server.AuthURL)
}

// connectAna adds her main calendar in that account, as "ana".
func (c *clinic) connectAna(flags ...string) service.AddedCalendar {
	args := append([]string{"calendar", "add", "ana", "--host", ana, "--account", "work"}, flags...)
	return harness.RunJSON[service.AddedCalendar](c.Instance, args...)
}

// book takes an hour of a host's at the desk.
func (c *clinic) book(host string, hour int) {
	c.Run("booking", "add", "Gus Guest", "--host", host, "--start", at(hour).Format(time.RFC3339), "--minutes", "60")
}

func (c *clinic) sync(name string) mirror.Result {
	c.t.Helper()
	return harness.RunJSON[mirror.Result](c.Instance, "calendar", "sync", name)
}

func (c *clinic) calendars() []service.Calendar {
	c.t.Helper()
	return harness.RunJSON[[]service.Calendar](c.Instance, "calendar", "list")
}

// awaitState asks the API until a calendar is in a state, and returns it.
func (c *clinic) awaitState(name string, state service.CalendarState) service.Calendar {
	c.t.Helper()
	var found service.Calendar
	wait.For(c.t, name+" to be "+string(state), func() bool {
		found = harness.Fetch[service.Calendar](c.Client, "/api/v1/calendars/"+name)
		return found.State == state
	})
	return found
}

// awaitAlerts waits until exactly so many alerts about calendars are open, and returns them.
func (c *clinic) awaitAlerts(count int) []alert.Alert {
	c.t.Helper()
	var open []alert.Alert
	wait.For(c.t, "the alerts about calendars", func() bool {
		open = nil
		for _, event := range harness.List[struct {
			Type string
			Data json.RawMessage
		}](c.Client, "/api/v1/events") {
			var told alert.Alert
			if !strings.HasPrefix(event.Type, "alert.") {
				continue
			}
			require.NoError(c.t, json.Unmarshal(event.Data, &told))
			open = slices.DeleteFunc(open, func(a alert.Alert) bool { return a.ID == told.ID })
			if told.Kind.AboutCalendar() && told.ClearedAt == nil {
				open = append(open, told)
			}
		}
		return len(open) == count
	})
	return open
}

func awaitEntries(t *testing.T, in *calendars.Calendar, count int) {
	t.Helper()
	wait.For(t, "the entries in "+in.ID, func() bool { return len(in.Written()) == count })
}

// browser keeps cookies, and follows no redirect by itself.
type browser struct {
	t      *testing.T
	client *http.Client
}

func newBrowser(t *testing.T) browser {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return browser{t: t, client: &http.Client{Jar: jar, CheckRedirect: stay}}
}

func (b browser) get(url string) (status int, page string) {
	b.t.Helper()
	resp, err := b.client.Get(url)
	require.NoError(b.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(b.t, err)
	return resp.StatusCode, string(body)
}

// begin presses the button on a link's page, and returns the service's address that this leads to.
func (b browser) begin(link string) string {
	b.t.Helper()
	resp, err := b.client.PostForm(link, nil)
	require.NoError(b.t, err)
	defer resp.Body.Close()
	require.Equal(b.t, http.StatusSeeOther, resp.StatusCode)
	return resp.Header.Get("Location")
}

// consent goes all the way from a link, and returns the page at the end.
func (b browser) consent(server *calendars.Server, link string) (status int, page string) {
	b.t.Helper()
	return b.get(server.Consent(b.begin(link)).String())
}
