package sync_test

import (
	"net/http"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
)

func (w *world) do(seat *standin.Seat, req reconcile.ActionRequest) (booking.Booking, error) {
	return w.Actions.Do(w.t.Context(), staff, booking.ID(seat.URI), req)
}

func (w *world) preview(seat *standin.Seat, action provider.Action) (names []string, ids []uuid.UUID) {
	for _, a := range w.previewOf(seat, action).Affected {
		names, ids = append(names, a.Name), append(ids, a.ID)
	}
	return names, ids
}

func TestCancelResolvesAConflictForReal(t *testing.T) {
	eachProvider(t, func(t *testing.T, open opener) {
		w := connected(t, open)
		first, second := w.book(standin.Meeting{Start: soon}, "Ann A"), w.book(standin.Meeting{Start: soon}, "Bob B")
		require.Equal(t, booking.StatusConflict, w.booking(second).Status)
		cancel, before := reconcile.ActionRequest{Action: provider.Cancel, Reason: "Double booked"}, w.Ledger(t)

		_, err := w.Actions.Do(t.Context(), auth.Actor{Name: "token", Role: auth.Reader}, booking.ID(first.URI), cancel)
		assert.Equal(t, apperr.Forbidden, apperr.KindOf(err))
		w.api.Spoil("/cancel", standin.Status(http.StatusInternalServerError))
		_, err = w.do(first, cancel)
		assert.Equal(t, apperr.Upstream, apperr.KindOf(err))
		assert.Equal(t, before, w.Ledger(t))

		for range 2 {
			b, err := w.do(first, cancel)
			require.NoError(t, err)
			assert.Equal(t, "Double booked", b.CancelReason)
			assert.Equal(t, new(booking.ByHost), b.CanceledBy)
		}
		assert.Equal(t, 2, w.api.Calls("/cancel"))
		w.api.Edit(func() { assert.Equal(t, "Double booked", first.Reason) })
		assert.Equal(t, booking.StatusActive, w.booking(second).Status)
		detail, err := w.Bookings.Get(t.Context(), staff, booking.ID(first.URI))
		require.NoError(t, err)
		assert.Contains(t, detail.History[len(detail.History)-1].Text, staff.Name)

		// It was canceled at the provider, and no webhook said so.
		w.api.Cancel(second, "")
		_, err = w.do(second, cancel)
		require.NoError(t, err)

		past := w.book(standin.Meeting{Start: soon.Add(-5 * day)}, "Cleo C")
		for range 2 {
			b, err := w.do(past, reconcile.ActionRequest{Action: provider.MarkNoShow})
			require.NoError(t, err)
			assert.True(t, b.NoShow)
		}
		w.assertMirrors()
	})
}

func TestCancellingInAGroup(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]string{
		"calendly": {"Ann A", "Bob B", "Cleo C"}, "calcom": {"Ann A"}, "acuity": {"Ann A"},
	} {
		w := connected(t, providers[name])
		ann := w.book(standin.Meeting{Start: soon, Group: true}, "Ann A")
		w.api.Join(ann.Meeting, "Bob B")
		w.deliver()
		_, seen := w.preview(ann, provider.Cancel)
		w.api.Join(ann.Meeting, "Cleo C") // after the preview, and without a webhook
		if len(want) > 1 {
			_, err := w.do(ann, reconcile.ActionRequest{Action: provider.Cancel, Affected: seen})
			assert.Equal(t, apperr.Conflict, apperr.KindOf(err))
			require.ErrorContains(t, err, "Cleo C")
			assert.Zero(t, w.api.Calls("/cancel"))
		}
		names, seen := w.preview(ann, provider.Cancel)
		assert.Equal(t, want, names)
		_, err := w.do(ann, reconcile.ActionRequest{Action: provider.Cancel, Affected: seen})
		require.NoError(t, err)
		for _, seat := range w.api.Seats() {
			if seat.Canceled {
				assert.Equal(t, booking.StatusCanceled, w.booking(seat).Status)
			}
			assert.Equal(t, len(want) > 1 || seat == ann, seat.Canceled, "%s at %s", seat.Name, name)
		}
	}
}

func TestConfirmAndDecline(t *testing.T) {
	t.Parallel()
	w := connected(t, standin.Calcom)
	single := w.book(standin.Meeting{Start: soon, Host: 1, Pending: true}, "Ann A")
	assert.Equal(t, []provider.Action{provider.Confirm, provider.Decline}, w.offered(single))

	b, err := w.do(single, reconcile.ActionRequest{Action: provider.Decline, Reason: "Away"})
	require.NoError(t, err)
	assert.Equal(t, booking.KindRejected, booking.Or(b.CancelKind))
	_, err = w.do(single, reconcile.ActionRequest{Action: provider.Confirm})
	assert.Equal(t, apperr.Conflict, apperr.KindOf(err))

	series := w.bookWeekly(standin.Meeting{Start: soon, Pending: true}, "Bob B", 3)
	_, affected := w.preview(series[0], provider.Confirm)
	assert.Len(t, affected, 3)
	b, err = w.do(series[0], reconcile.ActionRequest{Action: provider.Confirm, Affected: affected})
	require.NoError(t, err)
	assert.Equal(t, booking.StatusActive, b.Status)
	wait.For(t, "the series to be fetched", func() bool { return w.booking(series[2]).Status == booking.StatusActive })
	w.assertMirrors()
}
