// Package pg connects to PostgreSQL and keeps its schema current.
package pg

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/internal/platform/apperr"
)

const (
	defaultPoolSize       = 12
	defaultConnectTimeout = 5 * time.Second
	closeTimeout          = 2 * time.Second
	// pingAfter is how long a connection may lie unused before it is tested. With pgx's one
	// second, most of what an idle server does would cost two round trips.
	pingAfter = 5 * time.Second
)

// Open returns a pool for url without connecting yet.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	cfg, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	return newPool(ctx, cfg)
}

func newPool(ctx context.Context, cfg *pgxpool.Config) (*pgxpool.Pool, error) {
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("set up a pool of connections: %w", err)
	}
	return pool, nil
}

// NamesPoolSize reports whether url says how many connections to open.
func NamesPoolSize(url string) bool { return strings.Contains(url, "pool_max_conns") }

// ParseURL returns the configuration that Open uses.
func ParseURL(url string) (*pgxpool.Config, error) {
	cfg, err := pgxpool.ParseConfig(strings.TrimSpace(url))
	if err != nil {
		return nil, apperr.Invalid.Errorf(
			"the database URL should look like postgres://user:password@host:5432/name: %w", err)
	}
	if !NamesPoolSize(url) {
		cfg.MaxConns = defaultPoolSize
	}
	conn := cfg.ConnConfig
	// This mode uses unnamed statements. They pass through PgBouncer, and are planned
	// for the tables as they are now rather than as they were when empty.
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = defaultConnectTimeout
	}
	if conn.ValidateConnect == nil {
		// If the URL names several hosts, connect to the primary.
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	cfg.AfterConnect = setUpConnection
	cfg.ShouldPing = func(_ context.Context, conn pgxpool.ShouldPingParams) bool { return conn.IdleDuration > pingAfter }
	return cfg, nil
}

func setUpConnection(ctx context.Context, conn *pgx.Conn) error {
	registerTypes(conn.TypeMap())
	ctx, cancel := context.WithTimeout(ctx, conn.Config().ConnectTimeout)
	defer cancel()
	// At a stricter level, a statement that waits for a row fails instead of
	// going on. PgBouncer would refuse this as a parameter of the connection.
	_, err := conn.Exec(ctx, `
		SELECT set_config('default_transaction_isolation', 'read committed', false)
		WHERE current_setting('default_transaction_isolation') <> 'read committed'`)
	if err != nil {
		return fmt.Errorf("set the isolation level: %w", err)
	}
	return nil
}

// Sibling returns a separate pool of the given size on the same database.
func Sibling(ctx context.Context, pool *pgxpool.Pool, size int32) (*pgxpool.Pool, error) {
	cfg := pool.Config()
	cfg.MaxConns = size
	return newPool(ctx, cfg)
}

// Close closes pools, but does not wait long for a database that hangs.
func Close(pools ...*pgxpool.Pool) {
	closed := make(chan struct{})
	go func() {
		for _, pool := range pools {
			pool.Close()
		}
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(closeTimeout):
	}
}
