package secrets

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/testkit/pgtest"
)

func TestAServerThatHasCrashedStopsCounting(t *testing.T) {
	db := pgtest.New(t)
	key, err := keyring.ParseKey(keyring.NewKey())
	require.NoError(t, err)
	join := func(server string) *Holder {
		holder, err := NewHolder(nil, db, key, server)
		require.NoError(t, err)
		require.NoError(t, holder.Join(t.Context()))
		return holder
	}
	live := func() (count int) {
		require.NoError(t, db.QueryRow(t.Context(), `SELECT `+LiveServers).Scan(&count))
		return count
	}
	survivor, silent := join("survivor"), join("silent")
	assert.Equal(t, 2, live())

	_, err = db.Exec(t.Context(), `UPDATE key_holders SET joined_at = joined_at - interval '3 minutes'`)
	require.NoError(t, err)
	require.NoError(t, survivor.Renew(t.Context()))
	assert.Equal(t, 1, live())

	require.NoError(t, silent.Renew(t.Context()))
	assert.Equal(t, 2, live(), "it was only cut off")
}
