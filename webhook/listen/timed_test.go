package listen_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/wait"
)

// soon is a whole second that has not begun yet.
func soon() time.Time { return time.Now().Truncate(time.Second).Add(2 * time.Second) }

func (h *handler) expectEvent(eventType, guest string) {
	h.t.Helper()
	event, b := h.nextEvent()
	require.Equal(h.t, eventType+" "+guest, event.Type+" "+b.Invitee.Name)
}

func TestATimedEventThatFellDueBetweenRunsComesOnce(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	h := newHandler(t)
	cfg := c.config(h)
	cfg.Options.Before = []string{"1 hour"}
	r := begin(t, cfg)
	c.book("first")
	h.expect("first")
	r.stop()

	due := soon()
	c.bookAt("ann", due.Add(time.Hour), due.Add(2*time.Hour))
	wait.For(t, "the lead time to pass", func() bool { return time.Since(due) > time.Second })
	r = begin(t, cfg)
	h.expectEvent(booking.EventCreated, "ann")
	event, _ := h.nextEvent()
	assert.Equal(t, timed.Upcoming, event.Type)
	assert.Equal(t, "1h", event.Before)
	r.stop()

	assert.EqualValues(t, 2, begin(t, cfg).start.After)
	for _, guest := range []string{"bob", "cy"} {
		c.book(guest)
		h.expectEvent(booking.EventCreated, guest)
	}
}

func TestARefusedTimedEventIsDroppedOnceItMakesNoSense(t *testing.T) {
	t.Parallel()
	c := newClinic(t)
	h := newHandler(t)
	h.status.Store(http.StatusInternalServerError)
	cfg := c.config(h)
	cfg.Options.Events = []string{booking.EventCanceled, timed.Ended}
	r := begin(t, cfg)

	end := soon()
	ann := c.bookAt("ann", end.Add(-time.Hour), end)
	assert.Equal(t, timed.Ended, receive(t, r.failures).Type)
	r.awaitNotice("To skip the timed events that are due, start again with --after 1.")
	c.send(ann.Calcom(bodies.Canceled, time.Now()))
	assert.Equal(t, booking.EventCanceled, receive(t, r.failures).Type)
	h.status.Store(0)
	h.expectEvent(booking.EventCanceled, "ann")

	end = soon()
	c.bookAt("bob", end.Add(-time.Hour), end)
	h.expectEvent(timed.Ended, "bob")
}
