//go:build long

package timed_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/smtptest"
	"slotkeeper/internal/testkit/wait"
)

func TestMailRemindsTheGuestsBookedHere(t *testing.T) {
	c := open(t)
	box := smtptest.Start(t)
	c.Run("business", "set", "--name", "Spree Physio")
	c.Run("destination", "add", "mail", "--kind", "email", "--allow-private", "--url", box.URL,
		"--from", "desk@example.com", "--to", "host,invitee", "--events", "booking.upcoming", "--before", "24h")
	ann, bob := c.bookHere("Ann", in(5*day)), c.bookHere("Bob", in(5*day))

	start := in(margin).Add(day)
	c.book("Cy", start)
	c.post("/bookings/"+bob.ID.String()+"/move", bodies.Body{"starts_at": start})
	off := bodies.Body{"host": bob.Hosts[0].Email, "starts_at": start, "ends_at": start.Add(time.Hour)}
	require.NoError(t, c.Call(http.MethodPost, "/api/v1/time-off", string(off.JSON())).Expect(http.StatusCreated))
	c.post("/bookings/"+ann.ID.String()+"/move", bodies.Body{"starts_at": start})

	wait.For(t, "Ann's reminder", func() bool { return len(box.To("ann@example.com")) > 0 })
	c.drain("mail")
	mails := box.To("ann@example.com")
	require.Len(t, mails, 1)
	assert.Equal(t, "Reminder: Booking at Spree Physio, "+start.Format("Mon 2 Jan 15:04 MST"), mails[0].Subject)
	assert.Contains(t, mails[0].Text, "When: "+start.Format("Monday 2 January 2006, 15:04"))
	assert.NotRegexp(t, "http|Moved from", mails[0].Text)
	assert.Empty(t, box.To("host-of-ann@example.com"))
	assert.Empty(t, box.To("bob@example.com"), "his host has time off")
	assert.Empty(t, box.To("cy@example.com"), "the provider reminds her")
}

func TestSlackShowsTimedEvents(t *testing.T) {
	c := open(t)
	chat := c.receive("chat", "--kind", "slack", "--events", "booking.ended", "--before", "24h")
	due := in(time.Second)
	c.book("Ann", due.Add(day))
	c.book("Bob", due.Add(time.Second-time.Hour))
	wait.For(t, "two lines", func() bool { return len(chat.all()) == 2 })
	lines := chat.all()[0].Text + "\n" + chat.all()[1].Text
	assert.Contains(t, lines, fmt.Sprintf("Booking coming up for Dr Lee: <!date^%d^", due.Add(day).Unix()))
	assert.Contains(t, lines, "Booking ended for Dr Lee: ")
	assert.NotRegexp(t, "Ann|Bob", lines)
}
