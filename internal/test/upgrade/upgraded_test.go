//go:build upgrade

package upgrade

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/standin"
)

// upgraded is the practice with this checkout's server.
type upgraded struct {
	*practice
	server       *harness.Instance
	eventsBefore []event
}

func (u upgraded) newEvents() []string { return describe(events(u.server)[len(u.eventsBefore):]) }

func (u upgraded) checkAccess(t *testing.T) {
	reader := harness.NewClient(t, u.server.URL, u.readerToken)
	percys := bookingPath(percy.CustomURI("branch"))
	assert.NoError(t, reader.Get(percys).Expect(http.StatusOK))
	assert.NoError(t, reader.Call(http.MethodPost, percys+"/release", "").Expect(http.StatusForbidden))

	assert.Contains(t, u.session.open(t, u.server, "/settings/users"), staff)
	signIn(t, u.server, staff)
	invited := newBrowser(t)
	invited.submit(t, u.server, u.invitation, url.Values{"password": {password}})
	assert.Contains(t, invited.open(t, u.server, "/account"), "kim@example.com")
}

func (u upgraded) checkDedupeKeys(t *testing.T) {
	for _, r := range u.repeats {
		assert.NoError(t, u.server.Deliver(r.to, r.body).Expect(http.StatusOK), "a duplicate for %s", r.to.Name)
	}
	assert.NoError(t, u.server.Deliver(u.formerBranch, u.repeats[0].body).Expect(http.StatusOK), "the replaced secret")
}

// checkNoEvents provokes an alert. The look that raises it would raise or clear any other too.
func (u upgraded) checkNoEvents(t *testing.T) {
	refuseFiveTimes(t, u.server, u.school)
	waitForEvent(t, u.server, "alert.raised bad_signatures school")
	assert.Equal(t, []string{
		"booking.created " + nora.CustomURI("branch"),
		"alert.raised bad_signatures school",
	}, u.newEvents())
}

func (u upgraded) checkOwedMessages(t *testing.T) {
	for _, r := range []*receiver{u.crm, u.mail, u.calendar, u.paused} {
		r.setDown(false)
	}
	u.server.Run("destination", "enable", "paused")
	for _, name := range failing {
		u.server.Run("destination", "retry", name)
	}
	for _, name := range failing {
		waitForEvent(t, u.server, "alert.cleared destination_failing "+name+" at level 5")
	}
	waitUntilSent(t, u.server)

	// The webhooks get each event since Olive's booking once, under its id.
	all := events(u.server)
	first := slices.Index(describe(all), "booking.created "+olive.CustomURI("branch"))
	var forCRM, forPaused []message
	for _, e := range all[first:] {
		sent := message{id: e.ID, summary: e.String()}
		if !strings.Contains(sent.summary, "destination_failing crm") {
			forCRM = append(forCRM, sent)
		}
		if strings.HasPrefix(e.Type, "booking.") {
			forPaused = append(forPaused, sent)
		}
	}
	assert.ElementsMatch(t, forCRM, u.crm.take())
	assert.ElementsMatch(t, forPaused, u.paused.take())

	// Version 0.1.0 has tried the other two, so they must come as they did then.
	assert.Equal(t, []string{u.calendar.turnedAway()[0].id}, ids(u.calendar.take()))
	mails := u.mail.take()
	if assert.Len(t, mails, 2, "a mail about Olive, and one about Nora") {
		assert.Contains(t, ids(mails), u.mail.turnedAway()[0].id)
	}
}

// checkMending takes the steps that the changelog gives for mending what version 0.1.0 misread.
func (u upgraded) checkMending(t *testing.T) {
	seen := len(u.newEvents())
	canceler := func() booking.Party {
		late := visit("Lars Late", dana, at(5, 12))
		return booking.Or(harness.Fetch[booking.Booking](u.server.Client, bookingPath(late.CalendlyURI())).CanceledBy)
	}
	assert.Empty(t, canceler())
	u.server.Run("replay", "--since", "720h")
	assert.Equal(t, booking.ByInvitee, canceler())
	for _, source := range []string{"clinic", "studio", "salon"} {
		u.server.Run("source", "sync", source)
	}
	waitUntilSent(t, u.server)

	// Many bookings gain a detail, which no mail tells of. Two occurrences of the series come back.
	isUpdate := func(description string) bool { return strings.HasPrefix(description, "booking.updated") }
	assert.ElementsMatch(t,
		[]string{"booking.created " + u.series[0].URI, "booking.created " + u.series[1].URI},
		slices.DeleteFunc(u.newEvents()[seen:], isUpdate))
	for _, mail := range summaries(u.mail.take()) {
		assert.Contains(t, mail, "Wes Weekly")
	}
	u.calendar.take()
}

// checkOldBookingsGoOn changes what version 0.1.0 stored and sent.
func (u upgraded) checkOldBookingsGoOn(t *testing.T) {
	later := percy
	later.Start = later.Start.Add(time.Hour)
	later.End = later.End.Add(time.Hour)
	deliver(t, u.server, u.branch, later.Custom("active", time.Now()))
	waitUntilSent(t, u.server)
	assert.Equal(t, []message{u.percysEntry}, u.calendar.take(), "a move keeps the entry's name and UID")
	mails := summaries(u.mail.take())
	if assert.Len(t, mails, 1) {
		assert.Regexp(t, `^ann.archer@example.com Rescheduled`, mails[0])
	}

	// An Allow overlap goes on excusing what was in its way, and nothing that is made later.
	allowed := visit("Alice Allowed", dana, at(7, 12).Add(15*time.Minute))
	deliver(t, u.server, u.school, allowed.CalcomNoShow(true, time.Now()))
	u.server.Settle()
	waitForStatus(t, u.server, allowed.CalcomURI(), "active")
	intruder := visit("Ivo Intruder", dana, at(7, 13))
	deliver(t, u.server, u.school, intruder.CalcomCreated())
	waitForStatus(t, u.server, intruder.CalcomURI(), "conflict")
	decide(t, u.server, allowed.CalcomURI(), "undo")
	waitForStatus(t, u.server, allowed.CalcomURI(), "conflict")

	// An erased person's details do not come back with a late message.
	deliver(t, u.server, u.annex, erin.CalendlyCanceled(time.Now(), "moved away"))
	waitForStatus(t, u.server, erin.CalendlyURI(), "canceled")
	assert.NotContains(t, u.server.Read(bookingPath(erin.CalendlyURI())), erin.Invitee.Email)

	// A delivery that was parked for its time can still be accepted.
	stale := harness.List[struct{ ID string }](u.server.Client, "/api/v1/deliveries?outcome=failed&source=annex")
	require.Len(t, stale, 1)
	u.session.submit(t, u.server, "/deliveries/"+stale[0].ID+"/replay", nil)
	waitForStatus(t, u.server, stan.CalendlyURI(), "active")
}

func (u upgraded) checkHosts(t *testing.T) {
	page := u.session.open(t, u.server, "/")
	assert.Contains(t, page, "2 users of school have the address "+deskEmail)
	assert.Contains(t, page, `id="unmatched-`+findIdentity(t, u.server, "salon", "Cleo Cole").host+`"`)
	assert.NotContains(t, page, `id="unmatched-`+findIdentity(t, u.server, "salon", "Ben Baker").host+`"`)
	u.session.submit(t, u.server, "/settings/hosts/shared", url.Values{"source": {"school"}, "address": {deskEmail}})
	assert.NotEqual(t,
		findIdentity(t, u.server, "school", "Hal Hughes").host, findIdentity(t, u.server, "school", "Ida Ito").host)

	// Splitting the calendar off takes its feed along, and leaves Ann the rest.
	merged := u.feedUIDs(t, "ann")
	u.server.Run("host", "split", "salon", findIdentity(t, u.server, "salon", "Ann Archer").Key)
	calendars := u.feedUIDs(t, "anns-calendar")
	assert.Len(t, calendars, 2, "the calendar's feed has its imported and its moved booking")
	assert.ElementsMatch(t, merged, slices.Concat(calendars, u.feedUIDs(t, "ann")))

	assert.Empty(t, u.feedUIDs(t, "newcomer"))
	noel := bodies.Person{Name: "Noel", Email: standin.Email("Noel Newcomer")}
	deliver(t, u.server, u.annex, visit("First Guest", noel, at(11, 9)).CalendlyCreated())
	u.server.Settle()
	assert.Len(t, u.feedUIDs(t, "newcomer"), 1)
}

func (u upgraded) feedUIDs(t *testing.T, name string) []string {
	return feedUIDs(t, u.server, u.feeds[name])
}
