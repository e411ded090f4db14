package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
	"slotkeeper/webhook/outbox"
	"slotkeeper/webhook/signature"
)

// admin makes a request that should answer 200, and returns its body.
func (f *fixture) admin(route, body string) string {
	f.t.Helper()
	return string(decode[json.RawMessage](f.t, f.call(auth.Admin, route, body)))
}

var serverAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// sameAsCommand checks that a list has what a command prints with --json, which may name another replica.
func (f *fixture) sameAsCommand(path, command string) {
	f.t.Helper()
	listed := parse[struct{ Data json.RawMessage }](f.t, f.admin("GET "+path, ""))
	printed := serverAddress.ReplaceAllString(f.run("", command+" --json"), "")
	assert.JSONEq(f.t, printed, serverAddress.ReplaceAllString(string(listed.Data), ""))
}

// doneByAdminToken lists the actions that the audit log has as done by the admin's token, oldest first.
func (f *fixture) doneByAdminToken() string {
	f.t.Helper()
	var actions string
	for _, entry := range parse[page[audit.Entry]](f.t, f.admin("GET /audit?who=admin", "")).Data {
		if entry.Outcome == audit.Done {
			actions = entry.Action + " " + actions
		}
	}
	return strings.TrimSpace(actions)
}

func (f *fixture) addStandIn(name string, provider *standin.Server) {
	f.t.Helper()
	body := fmt.Sprintf(`{"name": %q, "provider": "Cal.com", "api_token": %q, "api_url": %q}`,
		name, standin.Token, provider.URL)
	f.call(auth.Admin, "POST /sources", body).created(f.t)
}

func TestASourceAndAFeedWorkAtOnceOnAnotherReplica(t *testing.T) {
	f := newFixture(t)
	other := f.Replica(t)
	added := parse[service.Source](t, f.call(auth.Admin, "POST /sources",
		`{"name": " Studio", "provider": "calcom", "tolerance": "10 M", "scheme": null}`).created(t))
	assert.Equal(t, f.URL+"/webhooks/studio", added.WebhookURL)
	signWith := func(secret string) {
		f.clinic.Secret = secret
		f.clinic.WebhookURL = other.URL + "/webhooks/studio"
	}
	signWith(added.Secret)
	f.book("ann", lee, ten)
	rotated := parse[service.Source](t, f.admin("POST /sources/studio/rotate", ""))
	require.NotEqual(t, added.Secret, rotated.Secret)
	signWith(rotated.Secret)
	f.book("bob", kim, ten)
	assert.NotContains(t, f.admin("GET /sources/studio", "")+f.admin("PATCH /sources/studio", `{}`), "secret")
	f.sameAsCommand("/sources", "source list")

	feed := parse[service.Feed](t, f.call(auth.Admin, "POST /feeds",
		`{"name": "lee", "host": 1, "details": true, "exclude_source": "clinic"}`).created(t))
	atOther := func(url string) string { return other.URL + strings.TrimPrefix(url, f.URL) }
	events, _ := summaries(t, atOther(feed.URL))
	assert.Len(t, events, 1)
	feed.Detail = "standard"
	assert.Equal(t, feed, parse[service.Feed](t, f.admin("PATCH /feeds/lee", `{"details": false}`)))
	feed.Host = ""
	assert.Equal(t, feed, parse[service.Feed](t, f.admin("PATCH /feeds/lee", `{"host": "", "busy_only": false}`)))
	f.sameAsCommand("/feeds", "feed list")
	newURL := parse[service.Feed](t, f.admin("POST /feeds/lee/rotate", "")).URL
	events, _ = summaries(t, atOther(newURL))
	assert.Len(t, events, 2)
	assert.Equal(t, http.StatusNotFound, ask(t, http.MethodGet, atOther(feed.URL)).status)
	assert.Equal(t, http.StatusNoContent, f.call(auth.Admin, "DELETE /feeds/lee", "").status)

	assert.JSONEq(t, `{"replayed": 2, "changed": 0, "failed": 0}`, f.admin("POST /replay", `{"since": "2 Days"}`))
	assert.JSONEq(t, `{"removed": "studio"}`, f.admin("DELETE /sources/Studio", ""))
	assert.JSONEq(t, `{"removed": "studio", "bookings": 2, "handed_over": 0}`,
		f.admin("DELETE /sources/studio?with_bookings=true", ""))
	assert.Equal(t, "add rotate-secret change add change change rotate-secret remove replay remove remove-bookings",
		f.doneByAdminToken())
	assert.NotContains(t, f.admin("GET /audit", ""), `"not_found"`, "the source was removed before its bookings")
	for _, secret := range []string{added.Secret, rotated.Secret, strings.TrimPrefix(newURL, f.URL)} {
		assert.NotContains(t, f.admin("GET /audit", ""), secret)
	}
}

func TestRemovingASourceWithItsBookingsRecordsNoFailure(t *testing.T) {
	f := newFixture(t)
	f.call(auth.Admin, "POST /sources", `{"name": "unused", "provider": "calcom"}`).created(t)
	assert.JSONEq(t, `{"removed": "unused", "bookings": 0, "handed_over": 0}`,
		f.admin("DELETE /sources/unused?with_bookings=true", ""))
	assert.NotContains(t, f.admin("GET /audit", ""), `"failed"`)

	assert.Equal(t, http.StatusNotFound, f.call(auth.Admin, "DELETE /sources/unused?with_bookings=true", "").status)
	assert.Contains(t, f.admin("GET /audit", ""), `"failed"`)
}

func TestConnectSyncAndChangeASource(t *testing.T) {
	f := newFixture(t)
	calcom := standin.Calcom(t)
	soon := time.Now().Truncate(time.Hour).Add(48 * time.Hour)
	calcom.Book(standin.Meeting{Start: soon}, "Ann Ito")
	f.addStandIn("online", calcom)

	connected := parse[service.Connected](t, f.admin("POST /sources/online/connect", `{"days_back": 7}`))
	assert.True(t, connected.Subscribed)
	assert.Equal(t, 1, connected.Imported)
	assert.False(t, connected.Unfinished)
	assert.JSONEq(t, `{"checked": 1, "changed": 0}`, f.admin("POST /sources/online/sync", ""))

	// A sync that outlasts its caller's patience is finished by the server.
	calcom.Book(standin.Meeting{Start: soon.Add(time.Hour)}, "Bob Roy")
	synced, err := f.Sync.NowWithin(t.Context(), auth.Operator, "online", 0)
	require.NoError(t, err)
	assert.True(t, synced.Unfinished)
	wait.For(t, "the server to sync", func() bool { return len(f.Ledger(t)) == 2 })

	changed := parse[service.Source](t, f.admin("PATCH /sources/online", `{"confirm_when_free": ["Visit, long"]}`))
	assert.Equal(t, []string{"Visit, long"}, changed.ConfirmWhenFree)
	assert.Contains(t, f.admin("PATCH /sources/online", `{"tolerance": "1h"}`), "Visit, long")
	assert.Contains(t, f.admin("PATCH /sources/online", `{"confirm_when_free": []}`), `"confirm_when_free":[]`)

	elsewhere := standin.Calcom(t)
	moved := f.call(auth.Admin, "PATCH /sources/online", fmt.Sprintf(`{"api_url": %q}`, elsewhere.URL))
	assert.Contains(t, moved.problem(t, http.StatusBadRequest), "not passed on to another server")
	assert.Zero(t, elsewhere.Calls(""))
	f.admin("PATCH /sources/online", fmt.Sprintf(`{"api_url": %q, "api_token": %q}`, elsewhere.URL, standin.Token))
	assert.NotContains(t, f.admin("GET /audit", "")+f.admin("GET /sources", ""), standin.Token)
}

func TestARemovalIsFinishedWhenItsClientHangsUp(t *testing.T) {
	f := newFixture(t)
	calcom := standin.Calcom(t)
	f.addStandIn("online", calcom)
	f.admin("POST /sources/online/connect", "")

	asked := make(chan struct{}, 1)
	release := make(chan struct{})
	calcom.Spoil("DELETE ", standin.Delay(asked, release))
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		<-asked
		hangUp()
	}()
	req, err := http.NewRequestWithContext(ctx, http.MethodDelete, f.URL+"/api/v1/sources/online", nil)
	require.NoError(t, err)
	req.Header.Set("Authorization", "Bearer "+f.tokens[auth.Admin])
	_, err = client.Do(req) //nolint:bodyclose // No answer comes.
	require.ErrorIs(t, err, context.Canceled)
	f.admin("GET /sources/online", "") // Meanwhile the server notices that the client has gone.
	close(release)

	wait.For(t, "the removal", func() bool { return strings.HasSuffix(f.doneByAdminToken(), "remove") })
	f.call(auth.Admin, "GET /sources/online", "").problem(t, http.StatusNotFound)
}

func TestADestinationFromAddingToRemoval(t *testing.T) {
	f := newFixture(t, apptest.WithSenders)
	type message struct {
		header http.Header
		body   []byte
	}
	received := make(chan message, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- message{r.Header, body}
	}))
	t.Cleanup(receiver.Close)
	f.book("ann", lee, ten)

	hook := `{"name": "crm", "kind": "webhook", "url": "` + receiver.URL + `/hidden", "events": "booking.created"`
	refused := f.call(auth.Admin, "POST /destinations", hook+`}`)
	assert.Contains(t, refused.problem(t, http.StatusBadRequest), "(allow_private)")
	allowed := f.call(auth.Admin, "POST /destinations", hook+`, "allow_private": true}`)
	added := parse[outbox.Credential](t, allowed.created(t))
	rotated := parse[outbox.Credential](t, f.admin("POST /destinations/crm/rotate", ""))
	for _, secret := range []string{added.Secret, rotated.Secret} {
		require.Equal(t, outbox.Sent, parse[outbox.Attempt](t, f.admin("POST /destinations/crm/test", "")).Outcome)
		got := <-received
		_, err := signature.Standard.Verify(got.header, got.body, []string{secret})
		assert.NoError(t, err)
	}
	newest := parse[page[outbox.Attempt]](t, f.admin("GET /destinations/crm/attempts?limit=1", ""))
	require.NotNil(t, newest.Next)
	oldest := parse[page[outbox.Attempt]](t, f.admin("GET /destinations/crm/attempts?limit=1&cursor="+*newest.Next, ""))
	assert.Less(t, oldest.Data[0].ID, newest.Data[0].ID)
	assert.Nil(t, oldest.Next)

	assert.NotEmpty(t, parse[outbox.Destination](t, f.admin("POST /destinations/crm/disable", "")).Disabled)
	f.sameAsCommand("/destinations", "destination list")
	assert.JSONEq(t, `{"queued": 1}`, f.admin("POST /destinations/crm/fill", ""))
	assert.JSONEq(t, `{"queued": 1, "skipped_imports": 0, "incomplete": false}`,
		f.admin("POST /replay", `{"since": "2020-01-01", "destination": "crm"}`))
	assert.Empty(t, parse[outbox.Destination](t, f.admin("POST /destinations/crm/enable", "")).Disabled)
	f.admin("POST /destinations/crm/retry", "")
	f.admin("POST /destinations/crm/dismiss", "")
	shown := f.admin("GET /destinations/crm", "") + f.admin("GET /audit", "")
	for _, secret := range []string{added.Secret, rotated.Secret, "hidden"} {
		assert.NotContains(t, shown, secret)
	}
	assert.Equal(t, http.StatusNoContent, f.call(auth.Admin, "DELETE /destinations/crm", "").status)
	assert.Equal(t, "add rotate-secret test test disable fill replay enable retry dismiss-undelivered remove",
		f.doneByAdminToken())
}

func TestChangesAtOneMomentAllHold(t *testing.T) {
	f := newFixture(t, apptest.WithSenders)
	f.book("ann", lee, ten)
	f.call(auth.Admin, "POST /feeds", `{"name": "desk"}`).created(t)
	f.call(auth.Admin, "POST /destinations",
		`{"name": "crm", "kind": "webhook", "url": "`+f.URL+`/healthz", "allow_private": true}`).created(t)

	var changes sync.WaitGroup
	for path, bodies := range map[string][]string{
		"/feeds/desk":       {`{"host": 1}`, `{"detail": "Busy"}`, `{"exclude_source": "clinic"}`},
		"/destinations/crm": {`{"detail": "names"}`, `{"imports": true}`, `{"events": ["booking.canceled"]}`},
	} {
		for _, body := range bodies {
			changes.Go(func() { assert.Equal(t, http.StatusOK, f.call(auth.Admin, "PATCH "+path, body).status) })
		}
	}
	changes.Wait()

	assert.Equal(t, service.FeedSpec{Name: "desk", Host: lee.Email, Detail: "busy", ExcludeSource: "clinic"},
		parse[service.FeedSpec](t, f.admin("GET /feeds/desk", "")))
	assert.Equal(t,
		outbox.Options{Events: []string{"booking.canceled"}, Imports: true, AllowPrivate: true, Detail: "names"},
		parse[outbox.Options](t, f.admin("GET /destinations/crm", "")))
}

func TestSetupMistakesNameTheirMember(t *testing.T) {
	f := newFixture(t, apptest.WithSenders)
	own := strings.TrimPrefix(f.URL, "http://")
	f.call(auth.Admin, "POST /feeds", `{"name": "desk"}`).created(t)
	f.call(auth.Admin, "POST /destinations", `{"name": "mail", "kind": "email", "url": "smtp://desk@`+own+`",
		"password": "a mail password", "allow_private": true, "from": "desk@example.com", "to": ["invitee"]}`).created(t)

	for _, c := range []struct {
		route, body string
		status      int
		cause       string
	}{
		{"POST /sources", `{"name": "Clinic", "provider": "calcom"}`, 409, "already"},
		{"POST /sources", `{"name": "a"}`, 400, "provider"},
		{"POST /sources", `{"name": "a", "provider": "acuity"}`, 400, "(api_token)"},
		{"POST /sources", `{"name": "a", "provider": "calcom", "secret_file": "key"}`, 400, "body.secret_file"},
		{"POST /sources", `{"name": "a", "provider": "calcom", "secret": " "}`, 400, "secret is given, but empty"},
		{"POST /sources", `{"name": "a", "provider": "calcom", "name": "b"}`, 400, `"name"`},
		{"PATCH /sources/clinic", `{"tolerance": 300}`, 400, "body.tolerance"},
		{"PATCH /sources/clinic", `{"tolerance": "0s"}`, 400, "tolerance: "},
		{"PATCH /sources/clinic", `{"tolerance": "1h", "confirm_when_free": "Visit"}`, 409, "other settings are saved"},
		{"PATCH /sources/nobody", `{}`, 404, "GET /api/v1/sources"},
		{"POST /sources/clinic/sync", "", 409, "PATCH /api/v1/sources/clinic with api_token"},
		{"POST /sources/clinic/connect", `{"days_back": 0}`, 400, "body.days_back"},
		{"DELETE /sources/nobody?with_bookings=true", "", 404, "nobody"},
		{"POST /feeds", `{"name": "desk"}`, 409, "exists already"},
		{"POST /feeds", `{"name": "a", "busy_only": true, "details": true}`, 400, "only one of"},
		{"PATCH /feeds/desk", `{"room": "Gym"}`, 400, "Gym"},
		{"PATCH /feeds/desk", `{"detail": ""}`, 400, "detail is given, but empty"},
		{"PATCH /feeds/nobody", `{}`, 404, "nobody"},
		{"PATCH /destinations/mail", `{"url": "smtp://other@` + own + `"}`, 400, "remove the password (no_password)"},
		{"PATCH /destinations/mail", `{"events": [1]}`, 400, "body.events"},
		{"PATCH /destinations/mail", `{"kind": "slack"}`, 400, "body.kind"},
		{"POST /replay", `{"since": ""}`, 400, "since is given, but empty"},
		{"POST /replay", `{"since": "1h", "until": "soon"}`, 400, "until: "},
		{"POST /replay", `{"since": "1h", "no_imports": true}`, 400, "no_imports goes with destination"},
		{"POST /replay", `{"since": "1h", "destination": "nobody"}`, 400, "nobody"},
	} {
		detail := f.call(auth.Admin, c.route, c.body).problem(t, c.status)
		assert.Contains(t, detail, c.cause, c.route)
		assert.NotContains(t, detail, "--", c.route)
	}
}
