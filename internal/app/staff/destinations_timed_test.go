package staff_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/wait"
)

func TestTimedEventsAreChosenAndSentAgainOnThePage(t *testing.T) {
	t.Parallel()
	d := stafftest.Start(t).AddSources(t)
	admin := signedIn(t, d, stafftest.Admin)
	d.AddWebhook(t, "crm", stafftest.Receiver(t, http.StatusOK, ""))
	const page, form = "/settings/destinations/crm", "private=on&chooses=yes"
	events := func() []string {
		crm, err := d.Destinations.Get(t.Context(), auth.Operator, "crm")
		require.NoError(t, err)
		return crm.Events
	}
	assert.Contains(t, admin.post(page, form+"&before=soon").text(), "is not a lead time")
	assert.Equal(t, "before=24h%2C+1h", admin.submit(page, form+"&before=1+hour,1d").field("before"))
	assert.Equal(t, []string{"booking.upcoming"}, events())

	visit := stafftest.Visit("Ada Park", "Dana Whitfield", time.Now().Add(24*time.Hour+2*time.Second))
	visit.Made = time.Now().Add(-time.Hour)
	d.Clinic.Send(t, visit.CalendlyCreated().JSON())
	again := admin.await(page, "Coming up Sent").field("subject") + "&seq=0"
	admin.submit(page+"/resend", again)
	wait.For(t, "it to be sent again", func() bool {
		attempts, err := d.Destinations.Attempts(t.Context(), auth.Operator, "crm", 0, 10)
		return err == nil && len(attempts) == 2
	})
	d.Clinic.Send(t, visit.CalendlyCanceled(time.Now(), "ill").JSON())
	d.Settle(t)
	assert.Contains(t, admin.post(page+"/resend", again).text(), "not sent again, since the booking is canceled")

	admin.submit(page, form+"&events=booking.ended&before=")
	assert.Equal(t, []string{"booking.ended"}, events())
}
