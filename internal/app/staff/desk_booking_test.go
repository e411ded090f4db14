package staff_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/business"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/standin"
)

// assertNoProvider fails if the page of a booking made here reads like that of a provider's.
func assertNoProvider(t *testing.T, page answer) {
	t.Helper()
	for _, word := range []string{"provider", "desk", "release", "check with", "%!"} {
		assert.NotContains(t, strings.ToLower(page.text()), word)
	}
}

func TestABookingMadeHereIsMarkedAndCanceledHere(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	form := f.sam.page("/book?host=1&start=10:00&date=" + date(-1))
	path := f.sam.post("/book", form.filledForm(t, "/book", "name=Ada+Park&note=Left+knee")).header.Get("Location")
	page := f.sam.page(path)
	assert.Regexp(t, "Note Left knee Booked here .* sam@example.com booked it here", page.text())
	assertNoProvider(t, page)

	act := func(action string) string {
		asked := f.sam.page(path + "/at-provider/" + action)
		assertNoProvider(t, asked)
		result := f.sam.fillIn(asked, path+"/at-provider/"+action, "")
		assertNoProvider(t, result)
		return result.text()
	}
	require.Len(t, page.links(path+"/at-provider/"), 2)
	assert.Regexp(t, "Lift the no-show .* Did not turn up .* Ada Park: Marked as a no-show.", act("no-show"))
	assert.Contains(t, f.sam.page("/calendar?date="+date(-1)).text(), "Ada Park 10:00 · No-show")
	assert.NotContains(t, f.sam.submit(path+"/lift-no-show", "").text(), "Did not turn up")
	assert.Contains(t, act("cancel"), "Ada Park: Canceled.")
	assert.Empty(t, f.sam.page(path).links(path+"/move"))
	assert.Contains(t, f.sam.get(path+"/move").text(), "cannot be moved")
	assert.Equal(t, done, f.sam.get(path+"/at-provider/cancel").status)
	assert.Contains(t, f.sam.page(path).text(), "Nothing was done: it is canceled already.")
}

func TestMovingToAFreeTimeOfAnotherHost(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	path := f.visit("Ada Park", "1", stafftest.At(1, 9), "", "")
	f.visit("Bo Reyes", "1", stafftest.At(1, 10.5), "", "")
	move := path + "/move"
	own := f.sam.page(move)
	assert.Equal(t, "Dana Whitfield 09:15 09:30", own.column(t, "free-"+date(1)+"-1").text(), "it is not in its own way")
	assert.NotContains(t, own.body, "free-"+date(1)+"-2")

	robin := signedIn(t, f.Desk, stafftest.Admin)
	robinsForm := f.pickTime(own, move, "1", 1)
	form := f.pickTime(f.sam.page(move+"?host=any"), move, "2", 2)
	assert.Regexp(t, "Moved Ada Park to .*, 09:00 – 10:00 with Luis Ortega", f.sam.fillIn(form, move, "").text())
	assert.Contains(t, f.sam.fillIn(form, move, "").text(), "Ada Park has that time already")
	assert.Contains(t, robin.fillIn(robinsForm, move, "").text(), "Nothing was done. That booking has been moved")
	assert.WithinDuration(t, stafftest.At(2, 9), *f.bookedHere()[1].StartsAt, 0)
}

func TestAMoveIsRefusedAsABookingIs(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	move := f.visit("Ada Park", "1", stafftest.At(1, 9), "", "") + "/move"
	f.visit("Bo Reyes", "2", stafftest.At(1, 9), "", "")
	form := func() answer { return f.sam.page(f.sam.page(move).links(move + "?at=")[0]) }
	assert.Contains(t, f.sam.post(move, form().filledForm(t, move, "date="+date(-1))).text(), "This time has passed")

	refused := f.sam.post(move, form().filledForm(t, move, "host=2"))
	require.Equal(t, stale, refused.status)
	assert.Contains(t, refused.text(), "Luis Ortega is booked with Bo Reyes")
	instead := f.sam.fillIn(refused, move, refused.suggestion(t, "Tomorrow, 11:00"))
	assert.Regexp(t, "Moved Ada Park to .*, 11:00 – 12:00 with Luis Ortega", instead.text())

	refused = f.sam.post(move, form().filledForm(t, move, "start=09:00"))
	assert.Contains(t, f.sam.fillIn(refused, move, refused.field("force")).text(), "moved it, in spite of another booking")
	f.Sound(t)
}

func TestAConflictsPageSaysItsCauses(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	f.addRoom("Shockwave machine", business.RoomSettings{Services: &[]string{"Shockwave"}})
	here := f.visit("Ada Park", "1", stafftest.At(1, 9), "Shockwave", "")
	online := bookService(t, f.Desk, "Bo Reyes", "Dana Whitfield", "Shockwave", stafftest.At(1, 9.5))

	page := f.sam.page(here)
	assert.Contains(t, page.text(),
		"Dana Whitfield has another booking at this time. Both need the Shockwave machine. Keep this one Allow overlap")
	assertNoProvider(t, page)
	assert.Regexp(t, "Release this one Ada Park .* booked here", f.sam.page(online).text())

	f.addTimeOff(ledger.NewTimeOff{Host: "1", Start: stafftest.At(1, 0), End: stafftest.At(2, 0)})
	for _, path := range []string{here, online} {
		page = f.sam.page(path)
		assert.Regexp(t, `falls in time off Dana Whitfield has time off: [^.]*, all day\.`, page.text())
		assert.NotContains(t, page.text(), "Keep")
	}
	allowed := f.sam.fillIn(page, online+"/allow-overlap", "")
	assert.Contains(t, allowed.text(), "The overlap is allowed for Bo Reyes.")

	list := f.sam.page("/bookings?source=@desk")
	assert.Equal(t, []string{here}, list.links("/bookings/"))
	assert.Contains(t, list.text(), "Shockwave Dana Whitfield · booked here")
}

func TestARequestInTimeOffLinksToNoBooking(t *testing.T) {
	t.Parallel()
	api := standin.Calcom(t)
	seat := api.Book(standin.Meeting{Start: stafftest.At(2, 9), Pending: true}, "Ada Park")
	f := openFrontDesk(t)
	f.Connect(t, "online", api)
	f.addTimeOff(ledger.NewTimeOff{Everyone: true, Start: stafftest.At(2, 0), End: stafftest.At(4, 0)})
	for _, path := range []string{"", "/at-provider/confirm"} {
		page := f.sam.page(stafftest.Path(seat.URI) + path)
		assert.Regexp(t, `This time is taken.* Everyone has time off:? \w+ \d+ [^,]* – \w+ \d+`, page.text())
		assert.Empty(t, page.links("/bookings/00000000"))
	}
}
