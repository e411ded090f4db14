//go:build long

// Package keys_test changes the key of real servers, and restores their backups.
package keys_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/localpg"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/wait"
)

func TestMain(m *testing.M) {
	harness.SetParallel(3) // these tests mostly wait
	harness.Main(m)
}

const (
	shopSecret = "whsec_c2hvcC1zZWNyZXQtb2YtdGhlLWtleS10ZXN0cw=="
	admin      = "robin@example.com"
)

// world is an installation with a custom source, a feed and an admin.
type world struct {
	*harness.Instance
	t    *testing.T
	shop harness.Source
}

func newWorld(t *testing.T, databaseURL string) *world {
	w := &world{Instance: harness.New(t, databaseURL), t: t}
	w.Start()
	w.Token = w.AddToken("test", "admin")
	w.shop = w.AddSource("shop", "custom", shopSecret, "--scheme", "stripe")
	w.Run("feed", "add", "all")
	w.Run("user", "add", admin, "--role", "admin", "--password-file", harness.File(t, stafftest.Password))
	w.WaitForStatus("/webhooks/shop", http.StatusOK)
	return w
}

// successor is the same server on another, empty database.
func (w *world) successor(databaseURL string) *world {
	next := &world{Instance: harness.New(w.t, databaseURL), t: w.t, shop: w.shop}
	next.Address = w.Address
	next.Client = harness.NewClient(w.t, w.URL, w.Token)
	next.SecretKey = w.SecretKey
	return next
}

func (w *world) stop() {
	w.t.Helper()
	harness.CloseIdleConnections()
	require.Zero(w.t, w.Stop())
}

func (w *world) db() *pgxpool.Pool {
	address := w.DatabaseURL
	if address == "" {
		private, err := localpg.Start(w.t.Context(), w.DataDir)
		require.NoError(w.t, err)
		w.t.Cleanup(func() { _ = private.Close() })
		require.NoError(w.t, private.Wait(w.t.Context()))
		address = private.URL()
	}
	db, err := pg.Open(w.t.Context(), address)
	require.NoError(w.t, err)
	w.t.Cleanup(db.Close)
	return db
}

func (w *world) keyFile() string { return filepath.Join(w.DataDir, "secret.key") }

func readKey(t *testing.T, path string) *keyring.Key {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	key, err := keyring.ParseKey(string(text))
	require.NoError(t, err)
	return key
}

func (w *world) backUp() string {
	file := filepath.Join(w.t.TempDir(), "backup.gz")
	w.Run("backup", file)
	return file
}

// visit is the body of a guest's booking with a host of their own, so that none is in conflict.
func visit(guest string) []byte {
	b := stafftest.Visit(guest, "Host of "+guest, stafftest.At(3, 9))
	return b.Custom("active", b.Made).JSON()
}

func (w *world) book(guest string) {
	w.t.Helper()
	require.True(w.t, w.Deliver(w.shop, visit(guest)).Acknowledged())
	w.Settle()
}

func (w *world) bookings() []booking.Booking {
	return harness.List[booking.Booking](w.Client, "/api/v1/bookings")
}

// browser is signed in as the admin.
type browser struct {
	w      *world
	client *http.Client
}

func (w *world) signIn() browser {
	jar, _ := cookiejar.New(nil)
	b := browser{w: w, client: &http.Client{Jar: jar, Timeout: time.Minute}}
	b.post("/login", url.Values{"email": {admin}, "password": {stafftest.Password}})
	return b
}

func (b browser) read(resp *http.Response, err error) string {
	b.w.t.Helper()
	require.NoError(b.w.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(b.w.t, err)
	require.Equal(b.w.t, http.StatusOK, resp.StatusCode, "%s: %s", resp.Request.URL, body)
	return strings.ReplaceAll(string(body), "&#39;", "'")
}

func (b browser) get(path string) string {
	b.w.t.Helper()
	return b.read(b.client.Get(b.w.URL + path)) //nolint:noctx // the client has a timeout
}

func (b browser) post(path string, form url.Values) {
	b.w.t.Helper()
	b.read(b.client.PostForm(b.w.URL+path, form)) //nolint:noctx // the client has a timeout
}

func (b browser) await(text string) {
	b.w.t.Helper()
	wait.For(b.w.t, "the page to say "+text, func() bool { return strings.Contains(b.get("/"), text) })
}

// requireOnlyKey fails if any sealed value is another key's, and returns the columns that hold values.
func requireOnlyKey(t *testing.T, db *pgxpool.Pool, key *keyring.Key) (filled []string) {
	t.Helper()
	type column struct{ Table, Name string }
	columns, err := pg.Select[column](t.Context(), db, `
		SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = current_schema() AND column_name ~ 'sealed|key_check'`)
	require.NoError(t, err)
	for _, c := range columns {
		values, err := pg.Column[[]byte](t.Context(), db, `SELECT `+c.Name+` FROM `+c.Table+` WHERE `+c.Name+` IS NOT NULL`)
		require.NoError(t, err)
		for _, value := range values {
			require.Equal(t, key.Header(), value[:len(key.Header())], "%v", c)
		}
		if len(values) > 0 {
			filled = append(filled, c.Table+"."+c.Name)
		}
	}
	require.NotContains(t, filled, "instance.sealed_old_key")
	return filled
}
