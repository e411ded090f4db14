package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
)

func TestAnAppointmentIsListedAcrossItsMoves(t *testing.T) {
	f := newClinic(t)
	first := f.book("bob", lee, ten)
	second := first
	second.ID = "bob-moved"
	second.From = &first
	second.Start = first.Start.Add(time.Hour)
	second.End = first.End.Add(time.Hour)
	second.Made = first.Made.Add(time.Second)
	f.send(second.CalcomCreated())

	id := booking.ID(first.CalcomURI())
	moves := all[booking.Booking](f, "/bookings?appointment_id=%20"+strings.ToUpper(id.String())+"&")
	require.Len(t, moves, 2)
	assert.Equal(t, second.CalcomURI(), moves[1].URI)
	assert.Equal(t, id, moves[1].AppointmentID)
	assert.Equal(t, moves[1:], all[booking.Booking](f, "/bookings?status=active&appointment_id="+id.String()+"&"))
	assert.Empty(t, all[booking.Booking](f, "/bookings?appointment_id="+moves[1].ID.String()+"&"))
	assert.Contains(t, f.get("/bookings?appointment_id=calcom:bob").problem(t, http.StatusBadRequest), "id of a booking")

	here := f.bookHere(visit("Ann", "2130-07-04 15:00", "2130-07-04 16:00"))
	moved := f.call(auth.Staff, "POST /bookings/"+here.ID.String()+"/move", `{"starts_at": "2130-07-05 15:00"}`)
	assert.Equal(t, here.ID, decode[booking.Booking](t, moved).AppointmentID)
	assert.Len(t, all[booking.Booking](f, "/bookings?appointment_id="+here.ID.String()+"&"), 1)
}
