package app

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A poll that fails has each worker look for itself, so no test of a whole server would notice a broken query.
func TestAPollFindsWhatOthersHaveDoneAndNothingElse(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t)
	after := func(statement string) news {
		t.Helper()
		_, err := db.Exec(t.Context(), statement)
		require.NoError(t, err)
		found, err := readNews(t.Context(), db)
		require.NoError(t, err)
		return found
	}
	quiet := after(`SELECT`)
	assert.False(t, quiet.jobsDue)
	assert.False(t, quiet.deliveriesQueued)
	assert.Equal(t, quiet, after(`INSERT INTO jobs (kind, key, queue, run_at) VALUES ('a', '', '', 'infinity')`))

	assert.True(t, after(`INSERT INTO jobs (kind, key, queue, run_at) VALUES ('b', '', '', now())`).jobsDue)
	assert.True(t, after(`INSERT INTO inbox (bytes, deliveries) VALUES (0, '{}')`).deliveriesQueued)
	assert.Equal(t, quiet.revision+1, after(`UPDATE changelog_head SET revision = revision + 1`).revision)

	added := after(`INSERT INTO sources (name, provider, sealed, id, added_at) VALUES ('clinic', 'calcom', 'a', 1, now())`)
	assert.NotEqual(t, quiet.sources, added.sources)
	assert.NotEqual(t, added.sources, after(`UPDATE sources SET sealed = 'b'`).sources)
	assert.Equal(t, quiet.sources, after(`DELETE FROM sources`).sources)
}
