//go:build long

package prevent_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

func TestOneOfTwoRequestsIsConfirmedThoughTheServerDiesWhileAsking(t *testing.T) {
	t.Parallel()
	api := standin.Calcom(t)
	server := harness.New(t, pgtest.URL(t))
	server.Token = server.AddToken("test", "admin")
	server.AddSource("studio", api.Name, "", "--api-url", api.URL, "--api-token-file", harness.File(t, standin.Token))
	server.Start()
	server.Run("source", "connect", "studio")

	const pairs = 4
	var seats []*standin.Seat
	for i := range 2 * pairs {
		wanted := standin.Meeting{Service: doctors.request, Start: dayStart(i / 2), Pending: true}
		seats = append(seats, api.Book(wanted, "Guest "+strconv.Itoa(i)))
		time.Sleep(2 * time.Millisecond) // Cal.com counts milliseconds
	}
	api.Flush()
	server.Settle()

	// Cal.com confirms the first request, and neither its answer nor its webhook arrives.
	confirmed := make(chan struct{}, 1)
	api.Spoil("/confirm", standin.Delay(confirmed, nil))
	server.Run("source", "set", "studio", "--confirm-when-free", doctors.request.Name)
	wait.For(t, "Cal.com to be asked", func() bool { return len(confirmed) > 0 })
	server.Kill()
	replica := server.Replica()
	replica.Start()
	server.Start()

	active := func() []booking.Booking {
		return harness.List[booking.Booking](replica.Client, "/api/v1/bookings?status=active")
	}
	wait.For(t, "a request of each pair to be confirmed", func() bool { return len(active()) >= pairs })
	api.Edit(func() {
		for i, seat := range seats {
			assert.Equal(t, i%2 == 1, seat.Meeting.Pending, "whether %s waits", seat.Name)
		}
	})
	assert.Equal(t, pairs, api.Calls("/confirm"))
	history := replica.Read("/api/v1/bookings/" + booking.ID(seats[0].URI).String())
	assert.Contains(t, history, "automatically asked Cal.com to confirm it")
	replica.Run("check")
}
