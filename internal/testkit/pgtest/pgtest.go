// Package pgtest gives each test a database of its own, on one throw-away
// PostgreSQL for the test binary. It never uses DATABASE_URL.
package pgtest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/platform/localpg"
	"slotkeeper/internal/platform/pg"
)

// NoLog is for migrations whose progress no test reads.
var NoLog = slog.New(slog.DiscardHandler)

// migrated is the database that has the schema. Copying it is quicker than migrating each test's.
const migrated = "migrated"

// minParallel is how many tests run at once even with fewer cores, since many of them mostly wait.
const minParallel = 5

var (
	inMain bool
	// server is nil until a test has asked for a database.
	server    *Server
	databases atomic.Int64
	dropping  sync.WaitGroup

	startOnce   = sync.OnceValue(startShared)
	migrateOnce = sync.OnceValue(createMigrated)
)

// Main is the body of TestMain. The server starts when a test first asks for a
// database, and is removed after the last test.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is Main for a caller that has more to clean up. It returns the exit code.
func Run(m *testing.M) int {
	localpg.Supervise()
	inMain = true
	debug.SetGCPercent(400) // With small heaps, the default spends a sixth of the tests' time on collections.
	// The command line is parsed later, so a -parallel there still counts.
	if err := flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), minParallel))); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return 1
	}
	code := m.Run()
	if server == nil {
		return code
	}
	dropping.Wait()
	if err := server.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return 1
	}
	return code
}

// New returns a pool on a fresh, migrated database.
func New(t testing.TB) *pgxpool.Pool {
	t.Helper()
	return open(t, URL(t))
}

// open returns a pool that lasts as long as the test.
func open(t testing.TB, url string) *pgxpool.Pool {
	t.Helper()
	pool, err := pg.Open(context.Background(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// URL returns the URL of a fresh, migrated database.
func URL(t testing.TB) string {
	t.Helper()
	require.NoError(t, startOnce())
	require.NoError(t, migrateOnce())
	return copyOf(t, migrated)
}

// EmptyURL returns the URL of a fresh database with no schema.
func EmptyURL(t testing.TB) string {
	t.Helper()
	require.NoError(t, startOnce())
	return copyOf(t, "template0")
}

func copyOf(t testing.TB, template string) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", databases.Add(1))
	// Without fsync, copying files is quicker than the default, which logs each page.
	require.NoError(t, server.Exec("CREATE DATABASE "+name+" TEMPLATE "+template+" STRATEGY FILE_COPY"))
	t.Cleanup(func() {
		// Dropping only saves disk space, so the next test need not wait for it, and a failure does no harm.
		dropping.Go(func() { _ = server.Drop(name) })
	})
	return server.URL(name)
}

func startShared() error {
	if !inMain {
		return errors.New("this package needs `func TestMain(m *testing.M) { pgtest.Main(m) }`")
	}
	var err error
	server, err = StartServer(context.Background())
	if err != nil {
		return err
	}
	// No test's data has to survive a crash of the machine.
	return server.Exec(
		"ALTER SYSTEM SET fsync = off",
		"ALTER SYSTEM SET full_page_writes = off",
		"SELECT pg_reload_conf()",
	)
}

func createMigrated() error {
	if err := server.Exec("CREATE DATABASE " + migrated); err != nil {
		return err
	}
	pool, err := pg.Open(context.Background(), server.URL(migrated))
	if err != nil {
		return fmt.Errorf("connect to the template database: %w", err)
	}
	defer pool.Close()
	if err := pg.Migrate(context.Background(), pool, true, NoLog); err != nil {
		return fmt.Errorf("migrate the template database: %w", err)
	}
	return nil
}
