//go:build upgrade

package upgrade

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/harness"
)

// checkAppointments follows Mia, who has moved twice at each provider. Only Acuity keeps her booking's id.
func checkAppointments(t *testing.T, server *harness.Instance) {
	for source, count := range map[string]int{"clinic": 3, "studio": 3, "salon": 1} {
		moves := harness.List[booking.Booking](server.Client, "/api/v1/bookings?q=mia+moved&source="+source)
		if assert.Len(t, moves, count, source) {
			listed := harness.List[booking.Booking](server.Client, "/api/v1/bookings?appointment_id="+moves[0].ID.String())
			assert.Equal(t, moves, listed, source)
		}
	}
}
