package staff_test

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/hours"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/stafftest"
)

// bookingForm is a fresh form for Dana tomorrow at ten, with some fields changed.
func (f frontDesk) bookingForm(edits string) string {
	return f.sam.page("/book?host=1&start=10:00&date="+date(1)).filledForm(f.t, "/book", edits)
}

func TestANameIsEnoughAndAFormBooksOnce(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	form := f.bookingForm("name=Ada+Park")
	var presses sync.WaitGroup
	for range 5 {
		presses.Go(func() { assert.Equal(t, done, f.sam.post("/book", form).status) })
	}
	presses.Wait()
	assert.Regexp(t, `Booked Ada Park: .*, 10:00 – 10:30 with Dana Whitfield\.`, f.sam.submit("/book", form).text())
	require.Len(t, f.bookedHere(), 1)

	changed := f.sam.post("/book", strings.Replace(form, "host=1", "host=2", 1))
	assert.Equal(t, http.StatusUnprocessableEntity, changed.status)
	assert.Contains(t, changed.text(), "This form has made a booking already")
	require.Len(t, f.bookedHere(), 1)
	f.sam.fillIn(changed, "/book", "")
	assert.Len(t, f.bookedHere(), 2)
	assert.Equal(t, stale, f.sam.post("/book", f.bookingForm("name=Ada+Park")).status, "a fresh form is no repeat")
}

func TestTheEndIsAsTypedOrTheServicesLength(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	f.setHours("")
	require.NoError(t, f.Catalog.Add(t.Context(), auth.Operator, "Massage", hours.MinutesOf(45)))
	for i, c := range []struct {
		edits   string
		minutes float64
	}{
		{"service=MASSAGE", 45},
		{"service=Something+new", 30},
		{"service=Massage&end=11:10", 70},
		{"minutes=45&end=10:20", 20},
		{"start=23:30&end=00:30", 60},
		{"minutes=1500&end=11:00", 1500},
	} {
		f.sam.submit("/book", f.bookingForm("name=Ada&date="+date(2+3*i)+"&"+c.edits))
		booked := f.bookedHere()[i]
		assert.InDelta(t, c.minutes, booked.EndsAt.Sub(*booked.StartsAt).Minutes(), 0, c.edits)
	}
}

func TestBadInputIsNamedAndKeptAndBooksNothing(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	for edits, cause := range map[string]string{
		"name=+":                                "The guest's name is missing",
		"host=":                                 "Say which host",
		"host=99":                               "There is no host",
		"email=ada":                             "is not an e-mail address",
		"start=":                                "Give the date and the start",
		"start=25:00":                           "is not a time of day",
		"end=09:00":                             "must end after it starts",
		"end=10:00":                             "must end after it starts",
		"date=2031-02-30":                       "that month has no such day",
		"date=2031-03-09&start=02:30":           "does not exist in America/New_York",
		"date=2031-03-09&start=01:30&end=02:15": "does not exist in America/New_York",
		"date=2031-11-02&start=01:30":           "happens twice",
	} {
		form, err := url.ParseQuery(f.bookingForm("name=Ada&note=Left+knee"))
		require.NoError(t, err)
		changes, err := url.ParseQuery(edits)
		require.NoError(t, err)
		maps.Copy(form, changes)
		refused := f.sam.post("/book", form.Encode())
		assert.Contains(t, []int{invalid, missing}, refused.status, edits)
		assert.Contains(t, refused.text(), cause, edits)
		assert.Contains(t, refused.text(), "Note Left knee", edits)
	}
	assert.Empty(t, f.bookedHere())
}

func TestALinkBooksItsOwnTimeWhateverTheClocksDo(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	f.setHours("")
	secondHalfPastOne := time.Date(2031, 11, 2, 6, 30, 0, 0, time.UTC)
	form := f.sam.page("/book?host=1&minutes=20&at=" + secondHalfPastOne.Format(time.RFC3339))
	assert.Equal(t, "start=01%3A30", form.field("start"))
	f.sam.setCookie("slotkeeper_clock", "Asia/Tokyo|24") // the browser names another zone before the form is sent
	f.sam.fillIn(form, "/book", "name=Night+Owl")
	assert.WithinDuration(t, secondHalfPastOne, *f.bookedHere()[0].StartsAt, 0)
	assert.WithinDuration(t, secondHalfPastOne.Add(20*time.Minute), *f.bookedHere()[0].EndsAt, 0)
}

func TestATakenTimeOffersOthersAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	taken := f.visit("Bo Reyes", "1", stafftest.At(1, 10), "", "")
	typed := url.Values{}
	for _, field := range []string{"name", "phone", "service", "location", "note"} {
		typed.Set(field, marked(field))
	}
	refused := f.sam.post("/book", f.bookingForm(typed.Encode()+"&end=10:45"))
	require.Equal(t, stale, refused.status)
	assertInert(t, "/book", refused)
	assert.Regexp(t, `That time is not free Dana Whitfield is booked with Bo Reyes .*, 10:00 – 11:00`, refused.text())
	assert.Contains(t, refused.links("/bookings/"), taken)
	assert.Contains(t, refused.text(), marked("note"))
	require.Len(t, refused.buttons("instead"), 3)
	assert.Contains(t, refused.text(), "Tomorrow, 11:00 – 11:45")

	page := f.sam.fillIn(refused, "/book", refused.suggestion(t, "Tomorrow, 11:00"))
	assertInert(t, "the booking", page)
	for _, field := range []string{"name", "phone", "service", "location"} {
		assert.Contains(t, page.text(), marked(field))
	}
	assert.Contains(t, page.text(), "11:00 – 11:45 (45 min)")
	for _, path := range []string{tomorrowsPage, "/find", "/book"} {
		assertInert(t, path, f.sam.page(path))
	}
}

func TestForceCoversOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	f.visit("Bo Reyes", "1", stafftest.At(1, 9.25), "", "")
	first := f.sam.post("/book", f.bookingForm("name=Ada+Park"))
	f.visit("Cy Novak", "1", stafftest.At(1, 10.25), "", "")

	second := f.sam.post("/book", first.filledForm(t, "/book", first.field("force")))
	require.Equal(t, stale, second.status)
	assert.Regexp(t, "booked with Bo Reyes .* booked with Cy Novak", second.text())
	assert.Contains(t, f.sam.fillIn(second, "/book", second.field("force")).text(), "in spite of another booking")
	f.Sound(t)
}

func TestATimeThatCannotBeCheckedIsRefusedAndForcedOnlyIfFree(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	f.visit("Bo Reyes", "2", stafftest.At(1, 10), "", "")
	// No job goes with this change, so it stays unfinished.
	_, err := f.DB.Exec(t.Context(), `INSERT INTO reviews (from_at) VALUES (now())`)
	require.NoError(t, err)

	waiting := f.sam.post("/book", f.bookingForm("name=Ada+Park"))
	require.Equal(t, http.StatusServiceUnavailable, waiting.status)
	assert.Regexp(t, "The time could not be checked Nothing was done.* Book all the same", waiting.text())
	taken := f.sam.post("/book", waiting.filledForm(t, "/book", waiting.field("force")+"&host=2"))
	assert.Contains(t, taken.text(), "Luis Ortega is booked with Bo Reyes")
	assert.Contains(t, f.sam.fillIn(waiting, "/book", waiting.field("force")).text(), "Booked Ada Park")
}

func TestATimeThatHasPassedIsPointedOutFirst(t *testing.T) {
	t.Parallel()
	f := openFrontDesk(t)
	const note = "This time has passed."
	pointedOut := f.sam.post("/book", f.bookingForm("name=Ada&date="+date(-1)))
	assert.Contains(t, pointedOut.text(), note)
	another := f.sam.post("/book", pointedOut.filledForm(t, "/book", "date="+date(-2)))
	assert.Contains(t, another.text(), note)
	require.Empty(t, f.bookedHere())
	f.sam.fillIn(another, "/book", "")

	fromTheDay := f.sam.page(f.sam.page("/calendar?date=" + date(-1)).links("/book?at")[0])
	assert.Contains(t, fromTheDay.text(), note)
	f.sam.fillIn(fromTheDay, "/book", "name=Bo")
	assert.Len(t, f.bookedHere(), 2)
}
