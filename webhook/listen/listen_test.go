package listen_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/webhook/listen"
	"slotkeeper/webhook/outbox"
)

func TestAHandlerGetsWhatADestinationGets(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	c.book("earlier")
	local, destination := newHandler(t), newHandler(t)
	settings := outbox.Settings{URL: destination.URL, Options: outbox.Options{AllowPrivate: true}}
	_, err := c.Destinations.Add(t.Context(), auth.Operator, "crm", "webhook", settings)
	require.NoError(t, err)
	cfg := c.config(local)
	secret := begin(t, cfg).start.Secret

	// The first is an event.received, which neither gets unless it asks.
	form := `{"triggerEvent": "FORM_SUBMITTED", "createdAt": "2027-01-01T10:00:00Z", "payload": {}}`
	require.Equal(t, http.StatusAccepted, c.source.Send(t, []byte(form)))
	c.book("ann")

	got, want := receive(t, local.taken), receive(t, destination.taken)
	assert.Equal(t, string(want.body), string(got.body))
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	assert.NoError(t, verifier.Verify(got.body, got.header))
	for _, differs := range []string{"Webhook-Signature", "Webhook-Timestamp"} {
		got.header.Del(differs)
		want.header.Del(differs)
	}
	assert.Equal(t, want.header, got.header)

	require.NoError(t, filepath.WalkDir(cfg.StateDir, func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, "others can read %s", path)
		if !entry.IsDir() {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.NotContains(t, string(text), c.token)
		}
		return nil
	}))
}

func TestItResumesAndLosesNothingThatTheHandlerRefused(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	h := newHandler(t)
	cfg := c.config(h)
	first := begin(t, cfg)
	first.stop()

	c.book("ann")
	cfg.Server = " " + strings.TrimPrefix(c.URL, "http://") + "/api/v1/ " // the same server, spelled otherwise
	second := begin(t, cfg)
	assert.Equal(t, first.start.Secret, second.start.Secret)
	h.expect("ann")

	h.status.Store(http.StatusInternalServerError)
	c.book("bob", "cy")
	failure := receive(t, second.failures)
	assert.Equal(t, "it answered 500 Internal Server Error", failure.Cause)
	assert.Contains(t, failure.Reply, "no such table")
	second.awaitNotice("--after 2")
	second.stop()

	third := begin(t, cfg)
	receive(t, third.failures)
	h.status.Store(0)
	h.expect("bob", "cy")

	assert.ErrorContains(t, listen.Run(t.Context(), cfg, newRun(t)), "another `slotkeeper listen`")
	other := newHandler(t)
	cfg.ForwardTo = other.URL
	cfg.After = "1"
	assert.Equal(t, first.start.Secret, begin(t, cfg).start.Secret)
	c.book("dee")
	other.expect("bob", "cy", "dee")
	h.expect("dee")
}

func TestItWaitsForTheServerButNotForARemovedToken(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	h := newHandler(t)
	address := newFront(t, c)
	cfg := c.config(h)
	cfg.Server = address.URL
	r := begin(t, cfg)

	address.serve(t, "http://"+harness.FreeAddress(t))
	r.awaitNotice("502")
	c.book("ann")
	address.serve(t, c.URL)
	r.awaitNotice("The server is back")
	h.expect("ann")

	require.NoError(t, c.Tokens.Remove(t.Context(), auth.Operator, "laptop"))
	assert.ErrorContains(t, receive(t, r.ended), "revoked")
}

func TestItGoesOnByTimeWhereTheServerLacksItsPosition(t *testing.T) {
	t.Parallel()
	// Each of the later servers has an event from before the last that was forwarded, which must not come.
	first, longer, shorter := newClinic(t), newClinic(t), newClinic(t)
	longer.book("old")
	h := newHandler(t)
	address := newFront(t, first)
	cfg := first.config(h)
	cfg.Server = address.URL
	r := begin(t, cfg)
	first.book("ann", "bob")
	h.expect("ann", "bob")
	switchTo := func(next *clinic) {
		r.stop()
		address.serve(t, next.URL)
		cfg.Token = next.token
		r = begin(t, cfg)
	}

	shorter.book("old")
	longer.book("cy", "dee")
	switchTo(longer)
	r.awaitNotice("history is not the one")
	h.expect("cy", "dee")

	shorter.book("eve")
	switchTo(shorter)
	r.awaitNotice("history is not the one")
	h.expect("eve")

	r.stop()
	shorter.book("lost", "fay")
	_, err := shorter.DB.Exec(t.Context(), `
		DELETE FROM changelog WHERE last_seq <= 3;
		UPDATE changelog_head SET pruned = 3`)
	require.NoError(t, err)
	switchTo(shorter)
	r.awaitNotice("no longer keeps all events after 2")
	h.expect("fay")
}

func TestAMistakeEndsItAtOnceWithItsCause(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	h := newHandler(t)
	metrics, err := c.Tokens.Add(t.Context(), auth.Operator, "prometheus", auth.Metrics)
	require.NoError(t, err)
	nobody := harness.FreeAddress(t)
	for cause, mistake := range map[string]func(*listen.Config){
		"check --token-file): it answered 401": func(cfg *listen.Config) { cfg.Token = "wrong" },
		"check --token-file): it answered 403": func(cfg *listen.Config) { cfg.Token = metrics.Secret },
		"an API token, and nothing else":       func(cfg *listen.Config) { cfg.Token = "API token  " + c.token },
		"connection refused":                   func(cfg *listen.Config) { cfg.Server = nobody },
		"not as Slotkeeper's API does":         func(cfg *listen.Config) { cfg.Server = newHandler(t).URL },
		"--url should be a URL":                func(cfg *listen.Config) { cfg.Server = "ftp://127.0.0.1" },
		"--forward-to should be a URL":         func(cfg *listen.Config) { cfg.ForwardTo = "3000" },
		`"booking.made" is not an event`:       func(cfg *listen.Config) { cfg.Options.Events = []string{"booking.made"} },
		"there is no event 7 yet":              func(cfg *listen.Config) { cfg.After = "7" },
		"--after takes":                        func(cfg *listen.Config) { cfg.After = "yesterday" },
	} {
		cfg := c.config(h)
		mistake(&cfg)
		assert.ErrorContains(t, listen.Run(t.Context(), cfg, newRun(t)), cause)
	}
}
