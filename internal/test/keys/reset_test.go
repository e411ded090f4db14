//go:build long

package keys_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/davtest"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/smtptest"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

// practice has a secret of every kind.
type practice struct {
	*world
	calcom, acuity          *standin.Server
	google                  *calendars.Server
	mail                    *smtptest.Server
	crmURL, icsURL, feedURL string
}

var (
	ann = standin.Email(standin.HostName(0))
	ben = standin.Email(standin.HostName(1))
)

func newPractice(t *testing.T) *practice {
	p := &practice{calcom: standin.Calcom(t), acuity: standin.Acuity(t), google: calendars.Google(t)}
	p.mail = smtptest.Start(t)
	p.crmURL = stafftest.Receiver(t, http.StatusOK, "") + "/hook-path"
	dav := davtest.NewServer(t)
	holidays := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(davtest.File()))
	}))
	t.Cleanup(holidays.Close)
	p.icsURL = holidays.URL + "/private-path.ics"
	p.google.AddCalendar(ann)
	p.google.AddCalendar(ben)

	p.world = newWorld(t, pgtest.URL(t))
	p.book("Ada")
	p.calcom.Book(standin.Meeting{Host: 0, Start: stafftest.At(3, 9)}, "Gil Guest")
	p.calcom.Book(standin.Meeting{Host: 1, Start: stafftest.At(3, 9)}, "Hal Guest")
	p.connect("online", p.calcom)
	p.connect("studio", p.acuity, "--api-user", standin.User)
	p.Run("source", "protect", "online", "--host", ben, "--api-token-file", harness.File(t, standin.HostToken(1)))
	p.Run("destination", "add", "crm", "--kind", "webhook", "--url", p.crmURL, "--allow-private")
	p.addMail(p.mail)
	p.Run(append([]string{"calendar-account", "add", "work"}, p.google.AccountFlags()...)...)
	p.Run("calendar", "add", "anns", "--host", ann, "--account", "work")
	p.Run("calendar-account", "add", "own", "--kind", "google", "--credentials-file", p.google.ClientFile(),
		"--api-url", p.google.APIURL, "--token-url", p.google.TokenURL, "--auth-url", p.google.AuthURL)
	p.Run("calendar", "add", "bens", "--host", ben, "--account", "own")
	p.consent("bens")
	p.Run("calendar", "add", "holidays", "--host", ann, "--ics-url", p.icsURL, "--allow-private")
	p.Run("calendar", "add", "dav", "--host", ann, "--allow-private", "--mode", "read", "--caldav-url", dav.Work)
	p.Run("sso", "set", "--issuer", issuer(t), "--client-id", "slotkeeper", "--allow-private",
		"--client-secret-file", harness.File(t, "sign-on-secret"))
	p.feedURL = harness.RunJSON[[]struct{ URL string }](p.Instance, "feed", "list")[0].URL
	return p
}

// issuer only describes itself, which is all that setting up single sign-on asks of it.
func issuer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"issuer": "%[1]s", "authorization_endpoint": "%[1]s/auth", "token_endpoint": "%[1]s/token",
			"jwks_uri": "%[1]s/keys", "id_token_signing_alg_values_supported": ["RS256"]}`, "http://"+r.Host)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (w *world) connect(name string, api *standin.Server, flags ...string) {
	flags = append(flags, "--api-url", api.URL, "--api-token-file", harness.File(w.t, standin.Token))
	w.Run(append([]string{"source", "add", name, "--provider", api.Name}, flags...)...)
	w.Run("source", "connect", name)
	w.WaitForStatus("/webhooks/"+name, http.StatusOK)
}

func (w *world) addMail(server *smtptest.Server) {
	w.Run("destination", "add", "mail", "--kind", "email", "--url", server.URL, "--allow-private",
		"--from", "desk@example.com", "--to", "invitee")
}

// beginConsent returns the owner's browser, and where it has been sent to.
func (p *practice) beginConsent(calendar string) (browser, string) {
	link := harness.RunJSON[struct{ URL string }](p.Instance, "calendar", "link", calendar)
	owner := p.signIn()
	staying := *owner.client
	staying.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := staying.PostForm(link.URL, url.Values{}) //nolint:noctx // the client has a timeout
	require.NoError(p.t, err)
	body, _ := io.ReadAll(resp.Body)
	require.NoError(p.t, resp.Body.Close())
	require.Equal(p.t, http.StatusSeeOther, resp.StatusCode, string(body))
	return owner, resp.Header.Get("Location")
}

func (p *practice) consent(calendar string) {
	owner, consentURL := p.beginConsent(calendar)
	owner.get(p.google.Consent(consentURL).RequestURI())
}

// requireWorking uses every secret.
func (p *practice) requireWorking(guest string) {
	p.t.Helper()
	before := len(p.bookings())
	wait.For(p.t, "the shop's secret", func() bool { return p.Deliver(p.shop, visit(guest)).Acknowledged() })
	for hour, api := range []*standin.Server{p.calcom, p.acuity} {
		api.Book(standin.Meeting{Start: stafftest.At(4, float64(9+hour)).AddDate(0, 0, before)}, guest+" "+api.Name)
		api.Flush()
	}
	wait.For(p.t, "the webhooks' bookings", func() bool { return len(p.bookings()) == before+3 })
	wait.For(p.t, "the mail", func() bool { return len(p.mail.To(standin.Email(guest))) == 1 })
	p.Run("destination", "test", "crm")
	p.Run("source", "protect", "online", "--host", ben)
	for _, calendar := range []string{"anns", "bens", "holidays", "dav"} {
		p.Run("calendar", "sync", calendar)
	}
	assert.Contains(p.t, harness.ReadURL(p.t, p.feedURL), "VEVENT")
	p.Run("check")
}

func TestEveryKindOfSecretIsRotatedAndCanBeEnteredAgain(t *testing.T) {
	t.Parallel()
	p := newPractice(t)
	db := p.db()
	p.beginConsent("bens")

	_, key := p.rotate()
	assert.Subset(t, requireOnlyKey(t, db, key), []string{
		"sources.sealed", "destinations.sealed", "feeds.sealed_token", "calendar_accounts.sealed", "calendars.sealed",
		"calendar_consents.sealed", "calendar_links.sealed_token", "calendar_links.sealed_attempt",
		"channels.sealed_key", "channels.sealed_token", "sign_on.sealed_secret",
	})
	p.requireWorking("Bea")

	var inTheClear string
	require.NoError(t, db.QueryRow(t.Context(), `SELECT concat(
		(SELECT json_agg(without_secrets) FROM sources), (SELECT json_agg(without_secrets) FROM calendars),
		(SELECT json_agg(without_secrets) FROM calendar_accounts))`).Scan(&inTheClear))
	for _, secret := range []string{shopSecret, standin.Token, davtest.Password, calendars.Secret, "private-path",
		"PRIVATE KEY", "credentials"} {
		assert.NotContains(t, inTheClear, secret)
	}

	// The key is lost. The server that still runs is not handed the next one.
	kept := p.bookings()
	p.SecretKey = keyring.NewKey()
	assert.Contains(t, p.Fail("check"), "slotkeeper key reset")
	for _, answer := range []string{"", "no\n"} {
		code, _, stderr := p.Try(answer, "key", "reset")
		assert.Equal(t, 1, code)
		assert.Contains(t, stderr, "nothing was changed")
	}
	requireOnlyKey(t, db, key)
	code, _, stderr := p.Try("Yes\n", "key", "reset")
	require.Zero(t, code, stderr)
	p.Log.WaitFor("restart this server with the new one")
	done := harness.RunJSON[app.KeyReset](p.Instance, "key", "reset", "--yes") // a second one forgets nothing
	p.stop()
	p.Start()
	p.WaitForDatabase()
	assert.Equal(t, kept, p.bookings())
	assert.Contains(t, harness.ReadURL(t, p.feedURL), "VEVENT")
	assert.Equal(t, http.StatusUnauthorized, p.Deliver(p.shop, visit("Refused")).Status)
	assert.Contains(t, p.Fail("destination", "test", "crm"), "was lost")
	assert.Contains(t, p.Fail("destination", "enable", "crm"), "was lost")
	assert.Contains(t, p.Fail("calendar", "sync", "dav"), "was lost")
	p.mendAll(done)
	p.requireWorking("Cleo")
}

// mendAll runs each command as it is listed, and sees its item leave the page.
func (p *practice) mendAll(done app.KeyReset) {
	t := p.t
	blanks := map[string]string{
		"sso set --client-secret-file": harness.File(t, "sign-on-secret"),
		"source rotate shop":           harness.File(t, shopSecret),
		"source set online":            harness.File(t, standin.Token),
		"source set studio":            harness.File(t, standin.Token),
		"source protect online":        harness.File(t, standin.HostToken(1)),
		"destination set crm":          p.crmURL,
		"destination rotate crm":       "",
		"destination set mail":         p.mail.URL,
		"calendar-account set work":    p.google.KeyFile(),
		"calendar-account set own":     p.google.ClientFile(),
		"calendar link bens":           "",
		"calendar set holidays":        p.icsURL,
		"calendar set dav":             harness.File(t, davtest.Password),
	}
	page := p.signIn()
	for _, path := range []string{"/settings/feeds", "/settings/calendars", "/settings/sources", "/protection"} {
		page.get(path)
	}
	for _, lost := range done.Lost {
		assert.Contains(t, page.get("/"), lost.Title)
		page.get(strings.TrimPrefix(lost.URL, p.URL))
		args := strings.Fields(lost.Command)[1:]
		name := strings.Join(args[:3], " ")
		require.Contains(t, blanks, name)
		if name == "destination set mail" {
			args = args[:len(args)-2] // this server takes no password
		}
		if blanks[name] != "" {
			args[len(args)-1] = blanks[name]
		}
		delete(blanks, name)
		p.Run(args...)
		if name == "calendar link bens" {
			p.consent("bens")
		}
		assert.NotContains(t, page.get("/"), lost.Title)
	}
	assert.Empty(t, blanks, "these were not listed")
	assert.NotContains(t, page.get("/"), "lost with Slotkeeper's secret key")
}

func TestARestoreWithoutTheKeyKeepsEveryBooking(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pgtest.URL(t))
	w.book("Ada")
	kept := w.bookings()
	file := w.backUp()
	w.stop()

	hosted := w.successor(pgtest.EmptyURL(t))
	hosted.SecretKey = keyring.NewKey()
	assert.Contains(t, hosted.Fail("restore", file), "--without-key")
	for next, args := range map[*world][]string{
		hosted:          {"restore", file, "--without-key"},
		w.successor(""): {"restore", file},
	} {
		assert.Contains(t, next.Run(args...), "slotkeeper source rotate shop --secret-file FILE")
		next.Start()
		assert.Equal(t, kept, next.bookings())
		next.signIn().await("The source shop needs its signing secret again")
		next.Run("source", "rotate", "shop", "--secret-file", harness.File(t, shopSecret))
		wait.For(t, "the secret", func() bool { return next.Deliver(w.shop, visit("Bea")).Acknowledged() })
		next.stop()
	}

	// The flag drops nothing that the key opens.
	right := w.successor(pgtest.EmptyURL(t))
	assert.Nil(t, harness.RunJSON[app.Restored](right.Instance, "restore", file, "--without-key").Reset)
}
