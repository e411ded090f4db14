package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/webhook/inbox"
)

func TestAQuietSourceCostsNoWalkThroughABusyOne(t *testing.T) {
	t.Parallel()
	db := pgtest.OneConnection(t)
	_, err := db.Exec(t.Context(), `
		ALTER TABLE deliveries SET (autovacuum_enabled = off);
		INSERT INTO sources SELECT unnest('{busy,quiet,unused}'::text[]), '', '', 0, '-infinity';
		INSERT INTO refusals VALUES ('unused', 'bad_signature', 1, 1, now(), '');
		INSERT INTO deliveries (id, received_at, source, provider, event_type, booking_uri, event_id, outcome, cause, stale)
		SELECT lpad(to_hex(n), 32, '0')::uuid, now(), 'busy', '', '', '', '',
		       CASE WHEN n % 2 = 0 THEN 'applied' ELSE 'ignored' END, '', false FROM generate_series(1, 10000) n;
		ANALYZE deliveries;
		UPDATE deliveries SET source = 'quiet' WHERE id <= lpad(to_hex(20), 32, '0')::uuid`)
	require.NoError(t, err)
	in := inbox.New(db, nil, nil, nil, nil, nil)

	require.Less(t, pgtest.RowsRead(t, db, "deliveries", func() {
		last, err := in.LastAccepted(t.Context())
		require.NoError(t, err)
		require.Len(t, last, 2)
		refusals, err := in.Refusals(t.Context())
		require.NoError(t, err)
		require.Len(t, refusals, 1)
	}), 100)
	for _, outcome := range []booking.Outcome{"", booking.Applied} {
		require.Less(t, pgtest.RowsRead(t, db, "deliveries", func() {
			page, err := in.Deliveries(t.Context(), inbox.Filter{Source: "Quiet", Outcome: outcome, Limit: 10})
			require.NoError(t, err)
			require.Len(t, page.Deliveries, 10)
		}), 100, outcome)
	}
}

func TestAReplayGetsPastADeliveryThatCannotBeApplied(t *testing.T) {
	app, src := start(t)
	began := time.Now()
	exec(t, app, `
		ALTER TABLE bookings
		ADD CONSTRAINT mended CHECK (uri NOT LIKE '%visit1'),
		ADD CONSTRAINT poison CHECK (uri NOT LIKE '%visit2')`)
	sendTogether(t, src, 4)
	require.Len(t, parked(t, app), 2)
	exec(t, app, `ALTER TABLE bookings DROP CONSTRAINT mended`)

	done, err := app.Deliveries.ReplayRange(t.Context(), auth.Operator, began, time.Time{})
	require.NoError(t, err)
	require.Equal(t, inbox.Replayed{Read: 4, Changed: 1, Failed: 1}, done)
	require.Len(t, parked(t, app), 1)
	app.Sound(t)
}
