//go:build long

package keys_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/wait"
)

// rotate gives the commands a new key. The servers' variables keep the one that they started with.
func (w *world) rotate() (app.Rotated, *keyring.Key) {
	w.t.Helper()
	file := harness.File(w.t, keyring.NewKey()+"\n")
	done := harness.RunJSON[app.Rotated](w.Instance, "key", "rotate", "--new-key-file", file)
	key := readKey(w.t, file)
	w.SecretKey = key.Text()
	return done, key
}

func (w *world) replica() *world {
	other := &world{Instance: w.Replica(), t: w.t, shop: w.shop}
	other.Start()
	other.WaitForDatabase()
	return other
}

func TestARotationUnderLoadLosesNothing(t *testing.T) {
	t.Parallel()
	var told sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		told.Store(r.Header.Get("Webhook-Id"), true)
	}))
	t.Cleanup(receiver.Close)
	w := newWorld(t, pgtest.URL(t))
	w.Run("destination", "add", "crm", "--kind", "webhook", "--url", receiver.URL, "--allow-private",
		"--events", "booking.created")
	servers := []*world{w, w.replica()}
	firstKey := w.SecretKey
	firstBackup := w.backUp()
	assert.Contains(t, w.Fail("key", "rotate"), "--new-key-file")

	// Each server takes deliveries, stores secrets, and opens those that the other has stored.
	var delivered, feeds atomic.Int64
	var isOver atomic.Bool
	var load sync.WaitGroup
	endLoad := func() {
		isOver.Store(true)
		load.Wait()
	}
	defer endLoad()
	for _, server := range servers {
		page := server.signIn()
		load.Go(func() {
			for !isOver.Load() {
				guest := fmt.Sprint("Guest", delivered.Add(1))
				body := server.Deliver(w.shop, visit(guest))
				assert.True(t, body.Acknowledged(), body)
				page.get("/settings/sources/shop")
			}
		})
		load.Go(func() {
			for !isOver.Load() {
				page.post("/settings/feeds", url.Values{"name": {fmt.Sprint("feed", feeds.Add(1))}, "detail": {"busy"}})
			}
		})
	}
	var key *keyring.Key
	for range 2 {
		var done app.Rotated
		done, key = w.rotate()
		require.Len(t, done.Servers, 2)
		assert.True(t, done.Servers[0].HasKey && done.Servers[1].HasKey)
		requireOnlyKey(t, w.db(), key)
	}
	endLoad()

	w.Settle()
	servers[1].Settle()
	assert.Len(t, w.bookings(), int(delivered.Load()))
	wait.For(t, "every booking to be sent", func() bool {
		var count int64
		for range told.Range {
			count++
		}
		return count == delivered.Load()
	})
	listed := harness.RunJSON[[]struct{ URL string }](w.Instance, "feed", "list")
	assert.Len(t, listed, int(feeds.Load())+1)
	assert.Contains(t, harness.ReadURL(t, listed[len(listed)-1].URL), "VEVENT")
	requireOnlyKey(t, w.db(), key)
	for _, server := range servers {
		assert.NotContains(t, server.Log.Text(), "level=ERROR")
	}

	// A server starts again with the new key, or with both, and not with the old.
	servers[1].stop()
	assert.Contains(t, servers[1].Fail("serve", "--listen", servers[1].Address), "fingerprint "+key.Fingerprint())
	servers[1].SecretKey = firstKey + "," + key.Text()
	servers[1].Start()
	servers[1].book("Late")

	// Each backup needs the key of its time.
	restored := harness.New(t, pgtest.EmptyURL(t))
	restored.SecretKey = firstKey
	assert.Contains(t, restored.Fail("restore", w.backUp()), "wrong secret key")
	restored.Run("restore", firstBackup)
	assert.Contains(t, restored.Run("feed", "list"), listed[0].URL[strings.LastIndex(listed[0].URL, "/"):])
}

func TestAServerThatMissesRotationsCatchesUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pgtest.URL(t))
	old, err := keyring.ParseKey(w.SecretKey)
	require.NoError(t, err)
	db := w.db()
	w.Process.Signal(syscall.SIGSTOP)
	defer w.Process.Signal(syscall.SIGCONT)
	// A frozen server could hold a lock, which one that is cut off would lose.
	_, err = db.Exec(t.Context(), `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	require.NoError(t, err)
	w.rotate()
	done, key := w.rotate()
	assert.False(t, done.Servers[0].HasKey)
	_, err = db.Exec(t.Context(), `UPDATE feeds SET sealed_token = $1`, old.Seal("feed/all", nil))
	require.ErrorContains(t, err, "the secret key has been replaced")

	w.Process.Signal(syscall.SIGCONT)
	w.Log.WaitFor("fingerprint=" + key.Fingerprint())
	w.WaitForDatabase()
	w.signIn().post("/settings/feeds", url.Values{"name": {"later"}, "detail": {"busy"}})
	requireOnlyKey(t, db, key)
}

// killAt kills a command once it has reached a step: the moment at which a trigger fires.
// What it has asked of the database by then is carried out.
func (w *world) killAt(db *pgxpool.Pool, table, trigger string, args ...string) {
	t := w.t
	_, err := db.Exec(t.Context(), `
		CREATE OR REPLACE FUNCTION halt() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN PERFORM pg_advisory_xact_lock(17); RETURN NEW; END';
		CREATE `+trigger+` EXECUTE FUNCTION halt()`)
	require.NoError(t, err)
	gate, err := db.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = gate.Rollback(t.Context()) }()
	_, err = gate.Exec(t.Context(), `SELECT pg_advisory_xact_lock(17)`)
	require.NoError(t, err)

	command := harness.Spawn(t, w.Command(args...), harness.NewLog(t, "the command"))
	command.WaitFor("the step", func() error {
		return db.QueryRow(t.Context(), `SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted`).Scan()
	})
	command.Kill()
	require.NoError(t, gate.Rollback(t.Context()))
	_, err = db.Exec(t.Context(), `DROP TRIGGER halt ON `+table)
	require.NoError(t, err)
}

const (
	beforeCommit = `TRIGGER halt AFTER UPDATE OF key_check ON instance FOR EACH ROW`
	atCommit     = `CONSTRAINT TRIGGER halt AFTER UPDATE OF key_check ON instance INITIALLY DEFERRED FOR EACH ROW`
)

func TestARotationSurvivesAKillAtEachStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	db := w.db()
	feeds := w.Run("feed", "list")
	for i, step := range []struct {
		name, table, trigger string
		hasBegun             bool
	}{
		{"with the new key written", "instance", beforeCommit, false},
		{"with the database changed, and not the file", "instance", atCommit, true},
		{"as the old key is refused", "instance",
			`TRIGGER halt AFTER UPDATE ON instance FOR EACH ROW WHEN (cardinality(NEW.accepted_keys) = 1)`, true},
		{"halfway through the secrets", "sources", `TRIGGER halt AFTER UPDATE ON sources FOR EACH ROW`, true},
		{"as the old key is forgotten", "instance",
			`TRIGGER halt AFTER UPDATE ON instance FOR EACH ROW WHEN (NEW.sealed_old_key IS NULL)`, false},
	} {
		t.Log("killed", step.name)
		_, err := db.Exec(t.Context(), `DELETE FROM jobs WHERE kind = 'key.finish'`) // so that the server does not help
		require.NoError(t, err)
		w.killAt(db, step.table, step.trigger, "key", "rotate")
		w.book(fmt.Sprint("Running", i))
		w.Kill()
		halfway := w.backUp()
		w.Start()
		w.WaitForDatabase()
		w.book(fmt.Sprint("Restarted", i))
		assert.Equal(t, feeds, w.Run("feed", "list"))

		restored := harness.New(t, pgtest.EmptyURL(t))
		restored.SecretKey = readKey(t, w.keyFile()).Text()
		restored.Run("restore", halfway)
		assert.Equal(t, feeds, restored.Run("feed", "list"))

		done := harness.RunJSON[app.Rotated](w.Instance, "key", "rotate")
		assert.Equal(t, step.hasBegun, done.Resumed)
		requireOnlyKey(t, db, readKey(t, w.keyFile()))
		assert.Equal(t, done.OldFingerprint, readKey(t, done.OldKeyFile).Fingerprint())
		assert.NoFileExists(t, w.keyFile()+".next")
		assert.Contains(t, w.Fail("check", "--secret-key-file", done.OldKeyFile), "wrong secret key")
	}

	// If nobody runs the command again, the server finishes.
	w.killAt(db, "instance", atCommit, "key", "rotate")
	w.Run("check")
	wait.ForSuccess(t, "the server to finish", func() error {
		return db.QueryRow(t.Context(), `
			WITH hurried AS (UPDATE jobs SET run_at = now() WHERE kind = 'key.finish' AND lease IS NULL)
			SELECT FROM instance WHERE sealed_old_key IS NULL`).Scan()
	})
	requireOnlyKey(t, db, readKey(t, w.keyFile()))
	assert.Len(t, w.bookings(), 10)
}

func TestAResetSurvivesAKill(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	db := w.db()
	w.book("Ada")
	require.NoError(t, os.Remove(w.keyFile()))
	assert.Contains(t, w.Fail("check"), "slotkeeper key reset")

	w.killAt(db, "instance", beforeCommit, "key", "reset", "--yes")
	assert.Contains(t, w.Fail("check"), "slotkeeper key reset")
	w.book("Bea")

	w.killAt(db, "instance", atCommit, "key", "reset", "--yes")
	w.Run("check")
	key := readKey(t, w.keyFile())
	w.Log.WaitFor("fingerprint=" + key.Fingerprint())
	w.signIn().await("The source shop needs its signing secret again")
	requireOnlyKey(t, db, key)
	assert.Len(t, w.bookings(), 2)
}
