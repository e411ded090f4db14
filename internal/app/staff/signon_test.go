package staff_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/internal/testkit/idptest"
	"slotkeeper/internal/testkit/stafftest"
)

var (
	robinAtWork = idptest.Account{Subject: "robin-1", Email: stafftest.Admin}
	samAtWork   = idptest.Account{Subject: "sam-1", Email: stafftest.Staff}
	kimAtWork   = idptest.Account{Subject: "kim-1", Email: "kim@example.com"}
)

// office is a desk with single sign-on.
type office struct {
	*stafftest.Desk
	t   *testing.T
	idp *idptest.Provider
}

func openOffice(t *testing.T) *office {
	t.Parallel()
	o := &office{Desk: stafftest.Start(t), t: t, idp: idptest.Start(t)}
	_, err := o.SignOn.Set(t.Context(), auth.Operator, o.idp.Settings())
	require.NoError(t, err)
	return o
}

// atProvider takes a browser to the provider, and returns the path that it is sent back to.
func (o *office) atProvider(v *visitor, account idptest.Account, next string) string {
	o.t.Helper()
	o.idp.QueueUser(account)
	begun := v.get("/sso/start?next=" + url.QueryEscape(next))
	require.Equal(o.t, http.StatusSeeOther, begun.status, begun.text())
	signInURL := begun.header.Get("Location")
	require.Contains(o.t, signInURL, "code_challenge_method=S256")
	answered := stranger(o.t, signInURL).get("")
	require.Equal(o.t, http.StatusFound, answered.status, answered.body)
	return strings.TrimPrefix(answered.header.Get("Location"), o.URL)
}

func (o *office) admitted(account idptest.Account) *visitor {
	o.t.Helper()
	v := stranger(o.t, o.URL)
	got := v.get(o.atProvider(v, account, "/"))
	require.Equal(o.t, http.StatusSeeOther, got.status, got.text())
	return v
}

// refused returns what the page says.
func (o *office) refused(account idptest.Account) string {
	o.t.Helper()
	v := stranger(o.t, o.URL)
	got := v.get(o.atProvider(v, account, "/"))
	assert.False(o.t, v.isSignedIn(), "%+v", account)
	return got.text()
}

func (o *office) command(args ...string) string {
	o.t.Helper()
	code, out, errs := o.Command(o.t, "", args...)
	require.Zero(o.t, code, errs)
	return out + errs
}

func (o *office) signInEntries() []string {
	entries, err := pg.Column[string](o.t.Context(), o.DB, `
		SELECT concat_ws(' ', subject_name, outcome, details ->> 'linked') FROM audit_entries
		WHERE action = 'sign-in' AND details ? 'issuer' AND details ? 'network_address' ORDER BY id`)
	require.NoError(o.t, err)
	return entries
}

func (v *visitor) isSignedIn() bool { return v.get("/account").status == http.StatusOK }

func TestSignOnGoesByAddressOnceAndThenBySubject(t *testing.T) {
	o := openOffice(t)
	o.admitted(idptest.Account{Subject: "sam-1", Email: "Sam@Example.com"})
	renamed := o.admitted(idptest.Account{Subject: "sam-1", Email: stafftest.Admin})
	assert.Contains(t, renamed.page("/account").text(), "sam@example.com · staff")

	successor := idptest.Account{Subject: "sam-2", Email: stafftest.Staff}
	assert.Contains(t, o.refused(successor), "linked to another account")
	assert.Contains(t, o.refused(kimAtWork), "has not been invited")

	signedIn(t, o.Desk, stafftest.Admin).submit("/settings/users/unlink", "email="+stafftest.Staff)
	assert.False(t, renamed.isSignedIn())
	relinked := o.admitted(successor)

	o.command("user", "remove", stafftest.Staff)
	assert.False(t, relinked.isSignedIn())
	assert.Contains(t, o.refused(successor), "has not been invited")
	assert.Equal(t, []string{
		"sam@example.com done yes", "sam@example.com done", "sam@example.com failed", "sam@example.com done yes",
	}, o.signInEntries())
	assert.NotContains(t, o.Everything(t), o.idp.ClientSecret)
}

func TestSignOnRefusesAWrongToken(t *testing.T) {
	o := openOffice(t)
	for _, changes := range []jwt.MapClaims{
		{"iss": o.idp.Issuer() + "/other"}, {"aud": "other"}, {"azp": "other"},
		{"nonce": "other"}, {"nonce": nil}, {"exp": 1}, {"sub": ""},
	} {
		account := samAtWork
		account.Changes = changes
		assert.Contains(t, o.refused(account), "answer is not valid", changes)
	}
	for _, verified := range []*bool{new(false), nil} {
		account := samAtWork
		account.Changes = jwt.MapClaims{"email_verified": verified}
		assert.Contains(t, o.refused(account), "does not say that sam@example.com is verified")
	}

	terse := samAtWork
	terse.Changes = jwt.MapClaims{"email": nil, "email_verified": nil}
	terse.Info = jwt.MapClaims{"sub": "other", "email": stafftest.Staff, "email_verified": true}
	assert.Contains(t, o.refused(terse), "no usable e-mail")
	terse.Info["sub"] = terse.Subject
	o.admitted(terse)
}

func TestASignOnBelongsToOneBrowserAndWorksOnce(t *testing.T) {
	o := openOffice(t)
	v := stranger(t, o.URL)
	back := o.atProvider(v, samAtWork, "/bookings?q=ada")
	assert.Equal(t, gone, v.get(strings.Replace(back, "state=", "state=x", 1)).status)

	other := stranger(t, o.URL)
	assert.Equal(t, gone, other.get(back).status)
	ownWay, err := url.Parse(o.atProvider(other, robinAtWork, "/"))
	require.NoError(t, err)
	assert.Equal(t, gone, other.get(back).status)
	// A code that is slipped into another attempt fails at the provider, by PKCE.
	stolen, err := url.Parse(o.atProvider(stranger(t, o.URL), samAtWork, "/"))
	require.NoError(t, err)
	mixed := url.Values{"state": ownWay.Query()["state"], "code": stolen.Query()["code"]}
	assert.Contains(t, other.get("/sso/return?"+mixed.Encode()).text(), "invalid_grant")
	assert.False(t, other.isSignedIn())

	base, err := url.Parse(o.URL)
	require.NoError(t, err)
	cookies := v.client.Jar.Cookies(base)
	v.base = o.Replica(t).URL
	assert.Equal(t, "/bookings?q=ada", v.get(back).header.Get("Location"))
	assert.True(t, v.isSignedIn())

	copied := stranger(t, o.URL)
	copied.client.Jar.SetCookies(base, cookies)
	assert.Equal(t, gone, copied.get(back).status)

	for _, next := range []string{"https://elsewhere.example/", "//elsewhere.example", `/\elsewhere.example`} {
		v := stranger(t, o.URL)
		assert.Equal(t, "/", v.get(o.atProvider(v, samAtWork, next)).header.Get("Location"), next)
	}
}

func TestSignOnNeedsAnOpenInvitationAndKeepsTheRole(t *testing.T) {
	o := openOffice(t)
	o.command("host", "add", kimAtWork.Email)
	_, err := o.Users.Invite(t.Context(), auth.Operator, kimAtWork.Email, auth.Host, service.ForHost(kimAtWork.Email))
	require.NoError(t, err)
	_, err = o.DB.Exec(t.Context(), `UPDATE one_use_links SET expires_at = now()`)
	require.NoError(t, err)
	assert.Contains(t, o.refused(kimAtWork), "has expired or been withdrawn")

	link, err := o.Users.ResetLink(t.Context(), auth.Operator, kimAtWork.Email)
	require.NoError(t, err)
	kim := o.admitted(kimAtWork)
	assert.Contains(t, kim.page("/account").text(), "You have no password here")
	assert.Equal(t, http.StatusForbidden, kim.get("/deliveries").status)
	assert.Equal(t, gone, stranger(t, link.URL).get("").status)

	o.command("user", "unlink", kimAtWork.Email)
	kim = o.admitted(kimAtWork)
	assert.Contains(t, o.command("sso", "remove"), "`slotkeeper user reset`: kim@example.com")
	assert.False(t, kim.isSignedIn())
}

func TestPasswordsOffAndTheWayBackIn(t *testing.T) {
	o := openOffice(t)
	byPassword := url.Values{"email": {stafftest.Staff}, "password": {stafftest.Password}}.Encode()
	sam := stranger(t, o.URL)
	sam.submit("/login", byPassword)
	reset, err := o.Users.ResetLink(t.Context(), auth.Operator, stafftest.Staff)
	require.NoError(t, err)
	tooEarly := signedIn(t, o.Desk, stafftest.Admin).post("/settings/sso/passwords", "allow=no")
	assert.Contains(t, tooEarly.text(), "first sign in once")

	robin := o.admitted(robinAtWork)
	assert.Contains(t, robin.submit("/settings/sso/passwords", "allow=no").text(), "Passwords are off")
	assert.False(t, sam.isSignedIn())
	assert.Empty(t, sam.page("/login").field("password"))
	assert.Contains(t, sam.post("/login", byPassword).text(), "Passwords are switched off")
	assert.Equal(t, gone, stranger(t, reset.URL).get("").status)
	assert.Equal(t, stale, robin.post("/settings/users/link", "email="+stafftest.Staff).status)
	assert.Contains(t, robin.post("/settings/sso/remove", "").text(), "could lock you out")
	_, err = o.Users.Add(t.Context(), auth.Operator, "lee@example.com", auth.Staff, stafftest.Password)
	require.ErrorContains(t, err, "passwords are switched off")

	printed := strings.Fields(o.command("user", "add", kimAtWork.Email, "--role", "admin"))
	assert.NotContains(t, printed, "password.")
	invited := stranger(t, printed[len(printed)-1])
	assert.Empty(t, invited.page("").field("password"))
	assert.Len(t, invited.page("").links("/sso/start"), 1)
	assert.Equal(t, stale, invited.post("", "password=a+long+password").status)
	kim := o.admitted(kimAtWork)

	// An admin without a password counts as one.
	kim.submit("/settings/users/remove", "email="+stafftest.Admin)
	assert.Contains(t, kim.post("/settings/users/remove", "email="+kimAtWork.Email).text(), "last admin")

	o.idp.Stop()
	o.command("sso", "passwords", "on")
	sam.submit("/login", byPassword)
	assert.Contains(t, kim.post("/settings/sso/remove", "").text(), "first choose a password")
	kim.submit(kim.post("/account/password-link", "").header.Get("Location"), "password=a+long+password")
	assert.Contains(t, kim.submit("/settings/sso/remove", "").text(), "Single sign-on is removed")
}

func TestAServerWorksWhileTheIssuerIsDown(t *testing.T) {
	o := openOffice(t)
	o.idp.Stop()
	restarted := (&stafftest.Desk{App: o.Replica(t)}).AddSources(t)
	restarted.DoubleBook(t)
	assert.Len(t, restarted.Ledger(t), 2)
	got := stranger(t, restarted.URL).get("/sso/start")
	assert.Contains(t, got.text(), "provider cannot be reached")
	assert.NotEmpty(t, got.field("password"))
}

func TestFailedSignOnsAreLimited(t *testing.T) {
	o := openOffice(t)
	unverified := samAtWork
	unverified.Changes = jwt.MapClaims{"email_verified": false}
	for range 10 {
		assert.Contains(t, o.refused(unverified), "is verified")
	}
	assert.Contains(t, o.refused(unverified), "Too many failed sign-ins")
	assert.Len(t, o.signInEntries(), 10)
	o.admitted(samAtWork)

	v := stranger(t, o.URL)
	back := o.atProvider(v, samAtWork, "/") + "&error=access_denied"
	assert.Contains(t, v.get(back).text(), "was canceled")
	for range 100 - 12 {
		require.Equal(t, gone, v.get(back).status)
	}
	assert.Equal(t, http.StatusTooManyRequests, v.get(back).status)
}

func TestChangingTheSignOnSettings(t *testing.T) {
	o := openOffice(t)
	sam := o.admitted(samAtWork)
	robin := signedIn(t, o.Desk, stafftest.Admin)
	page := robin.page("/settings/sso")
	assert.Contains(t, page.text(), o.URL+"/sso/return")
	assert.NotContains(t, page.body+o.command("sso", "show", "--json"), o.idp.ClientSecret)

	form := url.Values{"issuer": {o.idp.Issuer() + "/"}, "client_id": {o.idp.ClientID}, "secret": {"expired"}}
	assert.Contains(t, robin.post("/settings/sso", form.Encode()).text(), "allow private addresses")
	form.Set("private", "on")
	robin.submit("/settings/sso", form.Encode())
	assert.True(t, sam.isSignedIn(), "a new secret, or a slash more, unlinks nobody")
	assert.Contains(t, o.refused(samAtWork), "refuses Slotkeeper's client id or secret")

	// The guard holds for each connection too, as when a name comes to point elsewhere.
	_, err := o.DB.Exec(t.Context(), `UPDATE sign_on SET allow_private = false`)
	require.NoError(t, err)
	assert.Contains(t, stranger(t, o.URL).get("/sso/start").text(), "cannot be reached")

	o.idp = idptest.Start(t)
	form = url.Values{"issuer": {o.idp.Issuer()}, "client_id": {o.idp.ClientID}, "private": {"on"}}
	assert.Contains(t, robin.post("/settings/sso", form.Encode()).text(), "needs its client secret too")
	o.idp.QueueError(&mockoidc.ServerError{Code: http.StatusServiceUnavailable})
	assert.Contains(t, robin.post("/settings/sso", form.Encode()).text(), "does not answer as an OpenID provider")
	code, _, errs := o.Command(t, o.idp.ClientSecret+"\r\n", "sso", "set",
		"--issuer", o.idp.Issuer(), "--client-id="+o.idp.ClientID, "--client-secret-file", "-", "--allow-private")
	require.Zero(t, code, errs)
	assert.False(t, sam.isSignedIn())
	sameSubject := o.admitted(idptest.Account{Subject: samAtWork.Subject, Email: stafftest.Admin})
	assert.Contains(t, sameSubject.page("/account").text(), "robin@example.com · admin")
}

func TestASignOnBehindAProxyGetsASecureCookie(t *testing.T) {
	const publicURL = "https://desk.example"
	o := openOffice(t)
	o.App = apptest.Start(t, func(cfg *app.Config) {
		cfg.DatabaseURL = o.Config.DatabaseURL
		cfg.SecretKey = o.Config.SecretKey
		cfg.PublicURL = publicURL
	})
	v := stranger(t, o.URL)
	back, isPublic := strings.CutPrefix(o.atProvider(v, samAtWork, "/"), publicURL)
	require.True(t, isPublic, back)
	assert.Regexp(t, `slotkeeper_session=.*; Secure`, strings.Join(v.get(back).header.Values("Set-Cookie"), "\n"))
}

func TestPasswordsStayOnWhileTheClientSecretIsLost(t *testing.T) {
	o := openOffice(t)
	o.admitted(robinAtWork)
	admin := signedIn(t, o.Desk, stafftest.Admin)
	drop := func(tx pgx.Tx) error { return auth.DropSignOnSecret(t.Context(), tx) }
	require.NoError(t, pgx.BeginFunc(t.Context(), o.DB, drop))

	assert.NotContains(t, admin.page("/settings/sso").text(), "Switch passwords off")
	code, _, stderr := o.Command(t, "", "sso", "passwords", "off")
	assert.NotZero(t, code)
	assert.Contains(t, stderr, "lock everyone out")
	assert.True(t, admin.isSignedIn())
}

func TestAUserWhoIsInvitedAgainStartsAfresh(t *testing.T) {
	o := openOffice(t)
	before := o.admitted(samAtWork)
	o.command("user", "remove", stafftest.Staff)
	o.command("host", "add", stafftest.Staff)
	o.command("user", "add", stafftest.Staff, "--role", "host", "--host", stafftest.Staff)
	assert.False(t, before.isSignedIn())

	renamed := idptest.Account{Subject: samAtWork.Subject, Email: "samuel@example.com"}
	assert.Contains(t, o.refused(renamed), "has not been invited", "the old link is gone")
	assert.Equal(t, http.StatusForbidden, o.admitted(samAtWork).get("/deliveries").status)
}
