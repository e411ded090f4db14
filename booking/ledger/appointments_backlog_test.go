package ledger_test

import (
	"bytes"
	"log/slog"
	"maps"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
)

// forgetAppointments leaves the bookings as the migration that added appointments does.
func (f *fixture) forgetAppointments() {
	f.Helper()
	_, err := f.db.Exec(f.Context(), `
		UPDATE bookings SET appointment_id = NULL, record = regexp_replace(record, '"appointment":"[^"]*",', '');
		INSERT INTO appointments_backlog SELECT uri FROM bookings`)
	require.NoError(f, err)
}

func TestOlderMovesGetTheirAppointmentWithNoEvent(t *testing.T) {
	f := open(t)
	f.apply(f.moves("a", "b", "c", "d")...)
	logged := len(f.events())
	var said bytes.Buffer
	log := slog.New(slog.NewTextHandler(&said, nil))
	atStart := func() error { return f.TraceOlderAppointments(t.Context(), log) }
	inRestore := func() error {
		return pgx.BeginFunc(t.Context(), f.db, func(tx pgx.Tx) error {
			return ledger.TraceRestoredAppointments(t.Context(), tx, log)
		})
	}
	for _, trace := range []func() error{atStart, inRestore} {
		said.Reset()
		f.forgetAppointments()
		require.NotEmpty(t, f.faults())
		require.NoError(t, trace())
		require.Equal(t, []string{"a", "b", "c", "d"}, f.appointment("a"))
		require.Len(t, f.events(), logged)
		require.Contains(t, said.String(), "left=4")
	}
	f.apply(f.canceled("d"))
	f.requireEventsAgree()

	f.forgetAppointments()
	require.NoError(t, f.Repair(t.Context()))
	require.Equal(t, []string{"a", "b", "c", "d"}, f.appointment("a"))
}

func TestAnUnreadableRecordDoesNotHoldUpAnUpgrade(t *testing.T) {
	f := open(t)
	f.apply(f.moves("a", "b", "c", "d")...)
	// In each style of chain, one has its first booking damaged, and another its second.
	var chains [][]string
	var damaged []string
	for _, name := range slices.Sorted(maps.Keys(chainStyles)) {
		for position, suffix := range []string{" first ", " second "} {
			chain := numbered(name+suffix, 4)
			moves := f.moves(chain...)
			for i := range moves {
				chainStyles[name](chain[0], &moves[i])
			}
			f.apply(moves...)
			chains = append(chains, chain)
			damaged = append(damaged, chain[position])
		}
	}
	f.forgetAppointments()
	_, err := f.db.Exec(t.Context(), `UPDATE bookings SET record = '!' || record WHERE uri = ANY($1)`, damaged)
	require.NoError(t, err)
	_, err = f.db.Exec(t.Context(), `UPDATE bookings SET words = ''; INSERT INTO words_backlog DEFAULT VALUES`)
	require.NoError(t, err)

	var said bytes.Buffer
	require.NoError(t, f.TraceOlderAppointments(t.Context(), slog.New(slog.NewTextHandler(&said, nil))))
	require.NoError(t, f.IndexOlderBookings(t.Context()))
	require.Equal(t, []string{"a", "b", "c", "d"}, f.appointment("a"))
	for _, uri := range damaged {
		require.Contains(t, said.String(), booking.ID(uri).String())
	}
	unindexed, err := pg.Column[string](t.Context(), f.db, `SELECT uri FROM bookings WHERE words = ''`)
	require.NoError(t, err)
	require.ElementsMatch(t, damaged, unindexed)

	_, err = f.db.Exec(t.Context(), `UPDATE bookings SET record = ltrim(record, '!')`)
	require.NoError(t, err)
	require.NoError(t, f.Repair(t.Context()))
	for _, chain := range chains {
		require.Equal(t, chain, f.appointment(chain[0]))
	}
	require.Empty(t, f.faults())
}
