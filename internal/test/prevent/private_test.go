//go:build long

package prevent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

// An event at the very times of a confirmed booking counts as its provider's copy. At a request's it must not.
func TestARequestWaitsForAPrivateAppointmentAtItsVeryTimes(t *testing.T) {
	t.Parallel()
	c := openClinic(t)
	wanted := standin.Meeting{Host: doctor, Service: doctors.request, Start: firstDay, Pending: true}
	dentist := c.calendars[doctor].Add(calendars.Event{Summary: "Dentist", Start: wanted.Start, End: wanted.End()})
	seat := c.calcom.Book(wanted, "Ada Park")
	c.calcom.Flush()
	c.Settle()
	c.protect()

	type shown struct {
		Status       booking.Status
		WaitsBecause string `json:"waits_because"`
	}
	read := func() shown { return harness.Fetch[shown](c.Client, "/api/v1/bookings/"+booking.ID(seat.URI).String()) }
	assert.Contains(t, read().WaitsBecause, "Ann Archer is busy in another calendar")

	c.calendars[doctor].Delete(dentist)
	c.Run("calendar", "sync", "host-0")
	wait.For(t, "the request to be confirmed", func() bool { return read().Status == booking.StatusActive })
}
