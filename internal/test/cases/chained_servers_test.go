//go:build long

package cases

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/webhook/source"
)

func TestOneSlotkeeperFeedsAnother(t *testing.T) {
	r := serve(t)
	downstream := apptest.Start(t)
	s := downstream.NewSource(t, "branch", "custom", source.Settings{})
	for seed := range uint64(4) {
		m := newModel(r.world(t), seed)
		for range 30 {
			m.step()
		}
		for _, d := range m.unsent {
			r.postAll(t, 1, d)
		}
	}
	for _, event := range slices.Backward(r.changeLog(t)) {
		body, err := json.Marshal(event)
		require.NoError(t, err)
		require.Equal(t, http.StatusAccepted, s.Send(t, body))
	}

	// Which of two rivals is the conflict is for each ledger to decide.
	describe := func(b booking.Booking) string {
		return fmt.Sprint(b.Status.Confirmed(), b.Status.Live(), booking.Or(b.CancelKind), b.NoShow, b.Invitee, b.Title,
			scheduleOf(booking.Or(b.StartsAt), booking.Or(b.EndsAt), hostsOf(b)))
	}
	want, got := map[string]string{}, map[string]string{}
	for uri, b := range r.Ledger(t) {
		want["branch:"+uri] = describe(b)
	}
	for uri, b := range downstream.Ledger(t) {
		got[uri] = describe(b)
	}
	require.NotEmpty(t, want)
	assert.Equal(t, want, got)
	downstream.Sound(t)
}
