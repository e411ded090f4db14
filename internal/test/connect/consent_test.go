//go:build long

package connect_test

import (
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/harness"
)

// invite starts a server, and adds Ana's calendar by consent. It returns her link.
func (c *clinic) invite(server *calendars.Server) string {
	c.serve()
	assert.Contains(c.t, c.addConsentAccount(server), "http://"+c.Address+"/connect/return")
	added := c.connectAna()
	require.Equal(c.t, service.CalendarAwaitingConsent, added.State)
	return added.Link.URL
}

func TestAnOwnerGivesConsentAndGivesItAgainWhenItHasLapsed(t *testing.T) {
	for kind, start := range map[string]func(calendars.T) *calendars.Server{
		"google": calendars.Google, "microsoft": calendars.Microsoft,
	} {
		t.Run(kind, func(t *testing.T) {
			c := newClinic(t)
			server := start(t)
			hers := server.AddCalendar(ana)
			link := c.invite(server)
			c.book(ana, 10)
			assert.Contains(t, c.Fail("calendar", "sync", "ana"), "has yet to allow")

			owner := newBrowser(t)
			_, page := owner.get(link)
			assert.Contains(t, page, "Ana Ruiz")
			assert.Zero(t, server.Calls(""))
			status, page := owner.consent(server, link)
			require.Equal(t, http.StatusOK, status, page)
			c.awaitState("ana", service.CalendarWorking)
			awaitEntries(t, hers, 1)
			status, _ = owner.get(link)
			assert.Equal(t, http.StatusGone, status, "a link ends with its consent")
			assert.Equal(t, "give-consent", harness.List[audit.Entry](c.Client, "/api/v1/audit")[0].Action)

			server.RevokeConsent()
			c.book(ana, 11)
			assert.Contains(t, c.awaitAlerts(1)[0].Message, "connect the calendar again")
			replaced := harness.RunJSON[service.ConsentLink](c.Instance, "calendar", "link", "ana")
			renewed := harness.RunJSON[service.ConsentLink](c.Instance, "calendar", "link", "ana")
			status, _ = owner.get(replaced.URL)
			assert.Equal(t, http.StatusGone, status)
			status, page = owner.consent(server, renewed.URL)
			require.Equal(t, http.StatusOK, status, page)
			awaitEntries(t, hers, 2)
			c.awaitAlerts(0)
		})
	}
}

func TestConsentThatFallsShortConnectsNothing(t *testing.T) {
	c := newClinic(t)
	google := calendars.Google(t)
	google.AddCalendar(ana)
	his := google.AddCalendar(ben)
	link := c.invite(google)
	owner := newBrowser(t)

	for says, behavior := range map[string]calendars.Behavior{
		"signed in as its owner":  {SignInAs: ben},
		"Access was not allowed":  {DenyConsent: true},
		"allow all that is asked": {WithholdScope: true},
	} {
		google.Set(func(b *calendars.Behavior) { *b = behavior })
		status, page := owner.consent(google, link)
		assert.Equal(t, http.StatusConflict, status, says)
		assert.Contains(t, page, says)
		assert.Contains(t, page, "Try again")
	}
	assert.Equal(t, service.CalendarAwaitingConsent, c.calendars()[0].State)
	assert.Zero(t, his.Writes())
	c.Run("calendar", "remove", "ana")
	status, _ := owner.get(link)
	assert.Equal(t, http.StatusGone, status)
}

func TestAnAnswerWorksOnceAndOnlyInTheBrowserThatAsked(t *testing.T) {
	c := newClinic(t)
	google := calendars.Google(t)
	google.AddCalendar(ana)
	link := c.invite(google)
	owner := newBrowser(t)
	consentURL := owner.begin(link)
	assert.Contains(t, consentURL, "code_challenge_method=S256")
	back := google.Consent(consentURL)

	status, _ := newBrowser(t).get(back.String())
	assert.Equal(t, http.StatusGone, status)
	assert.Zero(t, google.Calls(calendars.SignIn))

	// The browser is given its cookie back, so that only the server can refuse the repeat.
	cookies := owner.client.Jar.Cookies(back)
	google.Spoil(calendars.SignIn, calendars.Status(http.StatusServiceUnavailable))
	status, _ = owner.get(back.String())
	assert.Equal(t, http.StatusConflict, status)
	owner.client.Jar.SetCookies(&url.URL{Scheme: back.Scheme, Host: back.Host}, cookies)
	status, _ = owner.get(back.String())
	assert.Equal(t, http.StatusGone, status)
	assert.Equal(t, 1, google.Calls(calendars.SignIn))
}

func TestProcessesTakeTurnsAtARotatingToken(t *testing.T) {
	c := newClinic(t)
	microsoft := calendars.Microsoft(t)
	hers := microsoft.AddCalendar(ana)
	microsoft.Set(func(b *calendars.Behavior) { b.StrictRotation = true })
	status, page := newBrowser(t).consent(microsoft, c.invite(microsoft))
	require.Equal(t, http.StatusOK, status, page)
	c.awaitState("ana", service.CalendarWorking)

	// Each command opens the calendar by itself. The delay has their renewals overlap.
	microsoft.Set(func(b *calendars.Behavior) { b.Delay = 300 * time.Millisecond })
	var commands sync.WaitGroup
	for range 3 {
		commands.Go(func() {
			code, _, stderr := c.Try("", "calendar", "test", "ana")
			assert.Zero(t, code, stderr)
		})
	}
	commands.Wait()

	// The token that the server last had is revoked by now.
	microsoft.Set(func(b *calendars.Behavior) { b.Delay = 0 })
	microsoft.ExpireTokens()
	assert.NoError(t, c.Call(http.MethodPost, "/api/v1/calendars/ana/sync", "").Expect(http.StatusOK))
	c.book(ana, 10)
	awaitEntries(t, hers, 1)
}
