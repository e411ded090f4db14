//go:build upgrade

package upgrade

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/harness"
)

// checkSearch looks for a number and for metadata, which version 0.1.0 did not index, and for an address.
func checkSearch(t *testing.T, server *harness.Instance) {
	for _, query := range []string{"q=020-7946-0000", "metadata.user_id=42", "email=" + olive.Invitee.Email} {
		found := harness.List[booking.Booking](server.Client, "/api/v1/bookings?updated_since=2020-01-01&"+query)
		if assert.Len(t, found, 1, query) {
			assert.Equal(t, olive.CustomURI("branch"), found[0].URI)
		}
	}
}
