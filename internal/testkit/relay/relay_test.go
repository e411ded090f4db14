package relay_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/relay"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestNotesAndDelaysRoundTrips(t *testing.T) {
	r := relay.Start(t, pgtest.EmptyURL(t))
	conn, err := pgx.Connect(t.Context(), r.URL+"&default_query_exec_mode=cache_describe")
	require.NoError(t, err)
	const delay = 10 * time.Millisecond
	r.SetDelay(delay)
	began := time.Now()

	_, err = conn.Exec(t.Context(), "SELECT 1")
	require.NoError(t, err)
	var batch pgx.Batch
	batch.Queue("SELECT $1::int", 2)
	batch.Queue("SELECT $1::text", "3")
	require.NoError(t, conn.SendBatch(t.Context(), &batch).Close())

	assert.Equal(t, []relay.RoundTrip{{"SELECT 1"}, nil, {"SELECT $1::int", "SELECT $1::text"}}, r.Take())
	assert.Empty(t, r.Take())
	assert.GreaterOrEqual(t, time.Since(began), 3*delay)
}
