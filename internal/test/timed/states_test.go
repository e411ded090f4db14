//go:build long

package timed_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slotkeeper/booking"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/webhook/outbox"
)

// withCustomSource returns the clinic with a source whose bookings can be requests, and can be taken again.
func (c clinic) withCustomSource() clinic {
	c.source = c.AddSource("own", "custom", "whsec_YS1zZWNyZXQtb2Ytc29tZS1sZW5ndGgtYW5kLW1vcmU=")
	return c
}

// seatIn is a guest's place in a class.
func seatIn(class, guest string, start time.Time) bodies.Booking {
	seat := visit(guest, start)
	seat.Group = class
	seat.Hosts = visit(class, start).Hosts
	return seat
}

func TestOnlyABookingThatIsConfirmedInTimeGetsItsEvent(t *testing.T) {
	c := open(t).withCustomSource()
	crm := c.receive("crm", "--before", "24h")
	due := in(margin)
	start := due.Add(day)
	tell := func(b bodies.Booking, statuses ...string) {
		for i, status := range statuses {
			c.deliver(b.Custom(status, b.Made.Add(time.Duration(i)*time.Hour)))
		}
	}
	request, lateSeat := visit("Request", start), seatIn("yoga", "LateSeat", start)
	tell(request, "pending")
	tell(visit("Approved", start), "pending", "active")
	tell(visit("Retaken", start), "active", "canceled", "active")
	tell(seatIn("yoga", "Seat", start), "active")
	tell(seatIn("yoga", "OtherSeat", start), "active")
	tell(seatIn("yoga", "LeftSeat", start), "active", "canceled")
	tell(lateSeat, "pending")
	mover := seatIn("pilates", "Mover", start.Add(day))
	tell(mover, "active")
	crm.await("Seat 24h")

	late := in(0)
	passTime(t, late)
	c.deliver(request.Custom("active", late), lateSeat.Custom("active", late),
		seatIn("yoga", "Mover", start).Custom("active", late))
	tell(visit("Last", in(0).Add(day)), "active")
	crm.await("Last 24h")
	c.drain("crm")
	assert.ElementsMatch(t,
		[]string{"Approved 24h", "Retaken 24h", "Seat 24h", "OtherSeat 24h", "Last 24h"}, crm.timed())
}

func TestAGuestInConflictGetsTheEventUnlessReleased(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h")
	first := visit("First", in(margin).Add(day))
	rival := func(guest string) bodies.Booking {
		b := visit(guest, first.Start)
		b.Hosts = first.Hosts
		b.Made = first.Made.Add(time.Hour)
		return b
	}
	released := rival("Released")
	c.deliver(first.CalendlyCreated(), rival("Second").CalendlyCreated(), released.CalendlyCreated())
	c.Settle()
	c.post("/bookings/"+booking.ID(released.CalendlyURI()).String()+"/release", bodies.Body{})

	assert.Equal(t, booking.StatusActive, crm.await("First 24h").Data.Status)
	assert.Equal(t, booking.StatusConflict, crm.await("Second 24h").Data.Status)
	c.drain("crm")
	assert.Len(t, crm.timed(), 2)
}

func TestABookingThatIsMovedAwayAndBackGetsItsEventOnce(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h")
	ann := c.bookHere("Ann", in(5*day))
	start := in(margin).Add(day)
	moveAwayAndBack := func() {
		for _, to := range []time.Time{start.Add(day), start} {
			c.post("/bookings/"+ann.ID.String()+"/move", bodies.Body{"starts_at": to})
		}
	}
	moveAwayAndBack()
	moveAwayAndBack()
	crm.await("Ann 24h")
	moveAwayAndBack()
	c.book("Last", in(0).Add(day))
	crm.await("Last 24h")
	c.drain("crm")
	assert.Equal(t, []string{"Ann 24h", "Last 24h"}, crm.timed())
}

func TestADestinationThatWasOffGetsOnlyWhatStillMakesSense(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h", "--before", "2s", "--events", "booking.upcoming")
	crm.setDown(true)
	start := in(margin)
	c.book("Begun", start)
	c.waitUntil("crm", "to fail", func(d outbox.Destination) bool { return d.Retrying == 1 })
	c.Run("destination", "disable", "crm")
	crm.setDown(false)

	due := in(time.Second)
	c.book("Tomorrow", due.Add(day))
	ill := c.book("Ill", due.Add(day))
	passTime(t, start)
	passTime(t, due)
	c.deliver(ill.CalendlyCanceled(time.Now(), "ill"))
	c.Settle()
	c.Run("destination", "enable", "crm")
	crm.await("Tomorrow 24h")
	c.drain("crm")
	assert.Equal(t, []string{"Tomorrow 24h"}, crm.timed())
	assert.Contains(t, c.Run("destination", "attempts", "crm"), "the booking has begun")
}
