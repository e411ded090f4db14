package staff_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/webhook/source"
)

func TestStaffSeeThatACancellationOnlyAsksForAnotherTime(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	asking := f.NewSource(t, "asking", "calcom", source.Settings{})
	visit := stafftest.Visit("Ada Park", "Dr Lee", stafftest.At(2, 9))
	asking.Send(t, visit.Calcom(bodies.Paid, visit.Made).With("payload.metadata.externalId", "pi_1").JSON())
	asking.Send(t, visit.Calcom(bodies.Canceled, time.Now()).With("payload.requestReschedule", true).JSON())
	f.Settle(t)

	page := f.sam.page(stafftest.Path(visit.CalcomURI())).text()
	for _, want := range []string{
		"Asked to reschedule", "Payment id pi_1", "Ended by The host or staff", "canceled with a request to reschedule",
	} {
		assert.Contains(t, page, want)
	}
	exported := f.sam.get("/bookings.csv?when=all&status=canceled").cells(t)
	assert.Equal(t, []string{"host", "yes", "pi_1"}, exported[1][len(exported[1])-3:])
}

func TestTheDeskRecordsThatTheGuestCanceled(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	booked := f.sam.page("/book?host=1&start=10:00&date=" + date(2))
	path := f.sam.post("/book", booked.filledForm(t, "/book", "name=Ada+Park")).header.Get("Location")
	action := path + "/at-provider/cancel"
	form := f.sam.page(action)
	assert.Contains(t, form.text(), "The guest asked to cancel")
	f.sam.post(action, form.filledForm(t, action, "canceled_by=invitee"))
	assert.Contains(t, f.sam.page(path).text(), "Ended by The guest")
}
