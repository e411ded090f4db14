//go:build long

package timed_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/webhook/outbox"
)

func TestTimedEventsComeOnTimeToThoseWhoAsk(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--before", "1h", "--ended")
	names := c.receive("names", "--before", "1d", "--detail", "names", "--events", "booking.upcoming")
	plain := c.receive("plain")
	starred := c.receive("starred", "--events", "booking.*")

	due := in(margin)
	c.book("Ann", due.Add(day))
	c.book("Bob", due.Add(time.Hour))
	c.book("Cy", due.Add(-time.Hour))
	retreat := visit("Di", due.Add(-3*day))
	retreat.End = due
	lastMinute := visit("Ed", due.Add(day-time.Minute))
	lastMinute.Made = time.Now()
	c.deliver(retreat.CalendlyCreated(), lastMinute.CalendlyCreated())

	for _, name := range []string{"Ann 24h", "Bob 1h", "Cy ended", "Di ended"} {
		got := crm.await(name)
		assert.Equal(t, due, got.Timestamp, name)
		assert.False(t, got.arrived.Before(due), "%s came early", name)
		assert.Zero(t, got.Seq)
	}
	full := crm.await("Ann 24h")
	assert.Equal(t, "booking.upcoming", full.Type)
	assert.Equal(t, "ann@example.com", full.Data.Invitee.Email)
	limited := names.await("Ann 24h")
	assert.Equal(t, full.ID, limited.ID)
	assert.Empty(t, limited.Data.Invitee.Email)

	for _, name := range []string{"crm", "names", "plain", "starred"} {
		c.drain(name)
	}
	assert.Len(t, crm.timed(), 4)
	assert.Len(t, names.all(), 1)
	assert.Empty(t, plain.timed())
	assert.Empty(t, starred.timed())
}

func TestTimedEventsFollowMovesAndCancellations(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--ended")
	di := c.bookHere("Di", in(5*day))
	ed := c.bookHere("Ed", in(5*day))

	first := in(margin)
	second := first.Add(2 * time.Second)
	ann := c.book("Ann", first.Add(day))
	bob := c.book("Bob", first.Add(day))
	cy := c.book("Cy", first.Add(-time.Hour))
	annLater := movedTo(ann, second.Add(day))
	c.deliver(
		ann.CalendlyMoved(annLater), annLater.CalendlyCreated(),
		bob.CalendlyCanceled(time.Now(), "ill"), cy.CalendlyCanceled(time.Now(), "ill"),
	)
	move := func(path string, start time.Time) { c.post(path+"/move", bodies.Body{"starts_at": start}) }
	move("/bookings/"+di.ID.String(), first.Add(day))
	move("/bookings/"+ed.ID.String(), first.Add(day-time.Hour)) // its lead time has passed

	assert.Equal(t, second.Add(day), *crm.await("Ann 24h").Data.StartsAt)
	crm.await("Di 24h")
	c.drain("crm")
	require.ElementsMatch(t, []string{"Ann 24h", "Di 24h"}, crm.timed())

	// A booking that has had its event gets another for a new time.
	third := in(margin)
	move("/bookings/"+di.ID.String(), third.Add(day))
	c.book("Flo", third.Add(day))
	crm.await("Flo 24h")
	c.drain("crm")
	assert.ElementsMatch(t, []string{"Ann 24h", "Di 24h", "Di 24h", "Flo 24h"}, crm.timed())
	ids := map[string]bool{}
	for _, got := range crm.all() {
		ids[got.ID] = true
	}
	assert.Len(t, ids, len(crm.all()), "each has an id of its own")
}

func TestAQueuedEventIsOvertakenByWhatHappensToItsBooking(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--events", "booking.upcoming")
	crm.setDown(true)
	start := in(time.Second).Add(day)
	ann, bob := c.book("Ann", start), c.book("Bob", start)
	c.book("Cy", start)
	c.book("Di", start)
	c.waitUntil("crm", "to fail at four", func(d outbox.Destination) bool { return d.Retrying == 4 })

	c.deliver(ann.CalendlyCanceled(time.Now(), "ill"), movedTo(bob, start.Add(day)).CalendlyCreated())
	c.Settle()
	c.Run("erase", "cy@example.com")
	crm.setDown(false)
	c.Run("destination", "retry", "crm")
	c.drain("crm")

	require.Len(t, crm.all(), 2)
	assert.Contains(t, crm.timed(), "Di 24h")
	for _, got := range crm.all() {
		assert.NotContains(t, fmt.Sprint(got.Data.Invitee), "cy@example.com")
	}
	attempts := c.Run("destination", "attempts", "crm", "--limit", "100")
	assert.Contains(t, attempts, "the booking is canceled by now")
	assert.Contains(t, attempts, "the booking has been moved")
}

func TestATimedEventWaitsForItsBookingsEarlierOnes(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--events", "booking.created")
	crm.setDown(true)
	c.book("Ann", in(time.Second).Add(day))
	c.waitUntil("crm", "to be owed two", func(d outbox.Destination) bool { return d.Waiting >= 2 && d.Retrying > 0 })
	crm.setDown(false)
	c.Run("destination", "retry", "crm")
	crm.await("Ann 24h")
	assert.Equal(t, "[Ann created Ann 24h]", fmt.Sprint(crm.all()))
	assert.Equal(t, 1, strings.Count(c.Run("destination", "attempts", "crm"), "booking.upcoming"))
}

func TestLeadTimesAreSetAndShown(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--events", "booking.created")
	c.book("Early", in(day-time.Minute))
	set := func(flags ...string) outbox.Options {
		args := append([]string{"destination", "set", "crm"}, flags...)
		return harness.RunJSON[outbox.Destination](c.Instance, args...).Options
	}
	got := set("--before", "90 min", "--before", "1D", "--ended")
	assert.Equal(t, []string{"24h", "1h30m"}, got.Before)
	assert.Equal(t, []string{"booking.created", "booking.upcoming", "booking.ended"}, got.Events)
	assert.Contains(t, c.Run("destination", "list"), " 24h,1h30m,ended ")
	assert.Equal(t, got.Before, set("--detail", "contact").Before)
	c.book("Ann", in(0).Add(day))
	crm.await("Ann 24h")
	assert.Equal(t, []string{"Ann 24h"}, crm.timed(), "a lead time starts from when it is asked for")

	got = set("--before", "none", "--no-ended")
	assert.Empty(t, got.Before)
	assert.Equal(t, []string{"booking.created"}, got.Events)

	var patched outbox.Destination
	require.NoError(t, c.Call("PATCH", "/api/v1/destinations/crm", `{"before":["2h"],"ended":true}`).Decode(&patched))
	assert.Equal(t, []string{"2h"}, patched.Before)
	assert.Contains(t, patched.Events, "booking.ended")

	set("--events", "booking.upcoming")
	const add = "add new --allow-private --kind "
	for command, want := range map[string]string{
		"set crm --before tomorrow":                                  `"tomorrow" is not a lead time`,
		"set crm --before none":                                      "needs a lead time",
		add + "email --url smtp://127.0.0.1:1 --before 1h":           "add invitee to the recipients",
		add + "email --url smtp://127.0.0.1:1 --ended":               "cannot get booking.ended",
		add + "caldav --url http://127.0.0.1:1/calendar --before 1h": "no events to choose",
	} {
		assert.Contains(t, c.Fail(strings.Fields("destination "+command)...), want, command)
	}
}
