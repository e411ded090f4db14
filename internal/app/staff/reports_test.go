package staff_test

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/business"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/stafftest"
)

// cells reads a download as a spreadsheet would.
func (a answer) cells(t *testing.T) [][]string {
	t.Helper()
	require.Equal(t, http.StatusOK, a.status, a.body)
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(a.body, "\ufeff"))).ReadAll()
	require.NoError(t, err)
	return rows
}

func TestAReportIsInTheBusinessZoneWhereverItIsRead(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	f.visit("Ada Park", "1", stafftest.At(2, 22), "=Massage <b>", "")
	f.visit("Bob Roy", "2", stafftest.At(2, 9), "=Massage <b>", "")
	f.visit("Cy Ng", "2", stafftest.At(2, 10), "", "")
	f.visit("The day after", "1", stafftest.At(3, 0), "Check-up", "")
	f.sam.setCookie("slotkeeper_clock", "Asia/Tokyo|24")
	oneDay := "?by=service&from=" + dateIn(2) + "&to=" + dateIn(2)

	page := f.sam.page("/reports" + oneDay)
	assert.Contains(t, page.column(t, "totals").text(), "Visits 3 Hours 3")
	assert.Contains(t, page.column(t, "figures").text(), "No service 1 1 0 0 0 – =Massage <b> 2 2 0 0 0")
	assert.Contains(t, page.column(t, "chart").body, "3 visits, 0 no-shows, 0 cancellations")
	assert.Contains(t, page.text(), "Times are shown for America/New York")
	assert.Equal(t, [][]string{
		{"Service", "Visits", "Hours", "No-shows", "Cancellations", "Conflicts", "Unsettled conflicts"},
		{"", "1", "1", "0", "0", "0", "0"},
		{"'=Massage <b>", "2", "2", "0", "0", "0", "0"},
	}, f.sam.get("/reports.csv"+oneDay).cells(t))

	assert.Contains(t, f.sam.page("/reports?from=2001-01-01&to=2010-12-31").text(), "Nothing to count")
	assert.Contains(t, f.sam.get("/reports?from=2001-01-01&to=2011-01-01").text(), "at most 10 years")
}

func TestTheListAndItsExportFilterByServiceRoomAndNoShow(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	f.addRoom("Blue room", business.RoomSettings{Services: &[]string{"Massage"}})
	f.visit("Ada Park", "1", stafftest.At(2, 9), "Massage", "")
	f.visit("Bob Roy", "1", stafftest.At(2, 10), "Check-up", "")
	missed := f.visit("Cy Ng", "1", stafftest.At(-2, 10), "Check-up", "")
	id := strings.TrimPrefix(missed, "/bookings/")
	code, _, problem := f.Command(t, "", "booking", "no-show", id)
	require.Zero(t, code, problem)

	for query, want := range map[string]string{
		"room=blue+room": "Ada Park", "service=check-up": "Bob Roy", "no_show=true": "Cy Ng",
		"service=Check-up&no_show=false&when=all": "Bob Roy",
	} {
		listed := f.sam.page("/bookings?"+query).column(t, "results")
		assert.Len(t, listed.links("/bookings/"), 1, query)
		assert.Contains(t, listed.text(), want, query)
		exported := f.sam.get("/bookings.csv?" + query).cells(t)
		require.Len(t, exported, 2, query)
		assert.Contains(t, exported[1], want, query)
	}
	exported := f.sam.get("/bookings.csv?room=Blue+room").cells(t)
	last := slices.Index(exported[0], "Booked at")
	assert.Equal(t, []string{"Service", "Rooms", "Booked at"}, exported[0][last-2:last+1])
	assert.Equal(t, []string{"Massage", "Blue room"}, exported[1][last-2:last])
	assert.Regexp(t, `^\d{4}-\d\d-\d\d \d\d:\d\d$`, exported[1][last])
}

func TestGoingBackKeepsTheSearchUntilSigningOut(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	path := f.visit("Zoë Park", "1", stafftest.At(2, 9), "", "")
	cancel := "affected=" + strings.TrimPrefix(path, "/bookings/")
	const search = "/bookings?host=1&q=zo%C3%AB+p"
	f.sam.page(search)
	assert.Contains(t, f.sam.page(path).links("/bookings?"), search)
	assert.Contains(t, f.sam.submit(path+"/at-provider/cancel", cancel).links("/bookings?"), search)
	assert.Contains(t, f.sam.page(path+"/guest").links("/bookings?"), search)
	f.sam.page("/bookings")
	assert.Empty(t, f.sam.page(path).links("/bookings?"))

	f.sam.page(search)
	assert.Contains(t, strings.Join(f.sam.post("/logout", "").header.Values("Set-Cookie"), "\n"), "slotkeeper_list=;")
}

func TestAGuestsPageWarnsOfTwoBookingsAtOnce(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	online := bookService(t, f.Desk, "Ada Park", "Dana Whitfield", "Massage", stafftest.At(2, 9))
	assert.Contains(t, f.sam.page(online).links(online), online+"/guest")
	assert.NotContains(t, f.sam.page(online+"/guest").text(), "twice at once")

	f.sam.submit("/book", "key=k&name=ada+park&phone=(212)+555-0142&host=2&date="+dateIn(2)+"&start=09:30")
	page := f.sam.page(online + "/guest")
	assert.Len(t, page.column(t, "clashes").links("/bookings/"), 2)
	assert.Contains(t, page.column(t, "totals").text(), "Upcoming 2")
}

func TestStaffSeeDeliveriesOnlyWhenSomethingThereNeedsThem(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	assert.Empty(t, f.sam.page("/").links("/deliveries"))
	assert.Contains(t, signedIn(t, f.Desk, stafftest.Admin).page("/calendar").links("/deliveries"), "/deliveries")

	f.Clinic.Send(t, []byte("not JSON"))
	f.Settle(t)
	assert.Contains(t, f.sam.page("/calendar").links("/deliveries"), "/deliveries")
	home := f.sam.page("/")
	assert.Contains(t, home.links("/deliveries"), "/deliveries")
	f.sam.submit(home.links("/deliveries/")[0]+"/dismiss", "")
	assert.Empty(t, f.sam.page("/calendar").links("/deliveries"))
}

func TestABookingIsFoundByAnotherGuestButItsInviteeIsNotSuggestedForThem(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	f.Clinic.Send(t, stafftest.Visit("Ada Park", "Dana Whitfield", stafftest.At(2, 9)).CalendlyCreated().
		With("payload.text_reminder_number", "+1 212 555 0142").
		With("payload.scheduled_event.event_guests", []bodies.Body{{"email": "lena@example.com"}}).
		JSON())
	f.Settle(t)
	assert.Contains(t, f.sam.page("/bookings?q=lena").column(t, "results").text(), "With lena@example.com")
	assert.NotContains(t, f.sam.get("/guests?q=lena").body, "Ada Park")
	assert.Contains(t, f.sam.get("/guests?q=555-0142").body, "Ada Park")
}
