package alerts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/pgtest"
)

// Without clues there is a review each time, so no test of the alerts themselves would notice a broken query.
func TestTheCluesChangeOnlyWhenSomethingHasHappened(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	after := func(statement string) (clues []byte) {
		t.Helper()
		_, err := db.Exec(t.Context(), statement)
		require.NoError(t, err)
		require.NoError(t, db.QueryRow(t.Context(), selectClues).Scan(&clues))
		return clues
	}
	quiet := after(`SELECT`)
	reported := after(`INSERT INTO server_conditions (server, kind, subject, message) VALUES ('a', 'b', 'c', 'd')`)
	assert.NotEqual(t, quiet, reported)
	assert.Equal(t, reported, after(`UPDATE server_conditions SET reported_at = now()`))
	assert.Equal(t, quiet, after(`DELETE FROM server_conditions`))

	queued := after(`INSERT INTO inbox (bytes, deliveries) VALUES (0, '{}')`)
	assert.NotEqual(t, queued, after(`SELECT`), "a delivery that waits grows older")
}
