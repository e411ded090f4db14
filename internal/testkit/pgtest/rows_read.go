package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
)

// OneConnection is New with a pool of one, which RowsRead needs.
func OneConnection(t testing.TB) *pgxpool.Pool {
	t.Helper()
	return open(t, URL(t)+"&pool_max_conns=1")
}

// RowsRead counts the rows and index entries of a table that fn reads through db.
func RowsRead(t testing.TB, db *pgxpool.Pool, table string, fn func()) int {
	count := func() (n int) {
		_, err := db.Exec(t.Context(), `SELECT pg_stat_force_next_flush()`)
		require.NoError(t, err)
		require.NoError(t, db.QueryRow(t.Context(), `
			SELECT pg_stat_get_tuples_returned($1::regclass) + sum(pg_stat_get_tuples_returned(indexrelid))
			FROM pg_index WHERE indrelid = $1::regclass`, table).Scan(&n))
		return n
	}
	before := count()
	fn()
	return count() - before
}
