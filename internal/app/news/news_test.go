package news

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
	after := func(statement string) News {
		t.Helper()
		_, err := db.Exec(t.Context(), statement)
		require.NoError(t, err)
		found, err := Read(t.Context(), db)
		require.NoError(t, err)
		return found
	}
	quiet := after(`SELECT`)
	assert.False(t, quiet.JobsDue)
	assert.False(t, quiet.DeliveriesQueued)
	assert.Equal(t, quiet, after(`INSERT INTO jobs (kind, key, queue, run_at) VALUES ('a', '', '', 'infinity')`))

	assert.True(t, after(`INSERT INTO jobs (kind, key, queue, run_at) VALUES ('b', '', '', now())`).JobsDue)
	assert.True(t, after(`INSERT INTO inbox (bytes, deliveries) VALUES (0, '{}')`).DeliveriesQueued)
	assert.Equal(t, quiet.Revision+1, after(`UPDATE changelog_head SET revision = revision + 1`).Revision)

	added := after(`INSERT INTO sources (name, provider, sealed, id, added_at) VALUES ('clinic', 'calcom', 'a', 1, now())`)
	assert.NotEqual(t, quiet.Sources, added.Sources)
	assert.NotEqual(t, added.Sources, after(`UPDATE sources SET sealed = 'b'`).Sources)
	assert.Equal(t, quiet.Sources, after(`DELETE FROM sources`).Sources)
}
