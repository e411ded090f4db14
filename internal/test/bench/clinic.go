package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"slotkeeper/internal/app/demo/bodies"
)

const (
	roomCount = 5
	// roomCapacity lets the rooms take all the hosts at once.
	roomCapacity = hostCount / roomCount
	// everyRoom is a service that needs all the rooms.
	everyRoom = "Check-up"
)

// call sends a request to the API, which must answer with the given status.
func (p *product) call(method, path string, body bodies.Body, status int) {
	check(p.Call(method, "/api/v1"+path, string(must(json.Marshal(body)))).Expect(status))
}

// treatment names the service that needs one of the rooms.
func treatment(room int) string { return fmt.Sprint("Treatment ", room) }

// addRooms adds the rooms, each of which is needed by its own treatment and by everyRoom.
func (p *product) addRooms() {
	for room := range roomCount {
		p.call(http.MethodPost, "/rooms", bodies.Body{
			"name":     fmt.Sprint("Room ", room),
			"capacity": roomCapacity,
			"services": []string{treatment(room), everyRoom},
		}, http.StatusCreated)
	}
}

// setHours opens the business for ten hours of every day.
func (p *product) setHours() {
	p.call(http.MethodPatch, "/business", bodies.Body{"timezone": "Europe/London", "hours": "mon-sun 08:00-18:00"},
		http.StatusOK)
}

// inRoom is the delivery of a booking for the treatment of one of the rooms.
func inRoom(b bodies.Booking, room int) delivery {
	b.Title = treatment(room)
	eventType := fmt.Sprint("https://api.calendly.com/event_types/treatment-", room)
	return fromCalendly(b.CalendlyCreated().With("payload.scheduled_event.event_type", eventType))
}

// visitWith is an appointment with any host at any time.
func visitWith(random *rand.Rand, hostNumber int, start time.Time) bodies.Booking {
	visit := appointment(random, 0)
	visit.Hosts = []bodies.Person{host(hostNumber)}
	visit.Start = start
	visit.End = start.Add(30 * time.Minute)
	return visit
}

// firstVisits returns a booking at one time for each of some hosts, which makes them known.
func firstVisits(firstHost, count int, start time.Time) []delivery {
	random := rand.New(rand.NewPCG(5, 5))
	deliveries := make([]delivery, count)
	for i := range deliveries {
		deliveries[i] = fromCalendly(visitWith(random, firstHost+i, start).CalendlyCreated())
	}
	return deliveries
}

func (p *product) removeRooms() {
	for room := range roomCount {
		check(p.Call(http.MethodDelete, fmt.Sprint("/api/v1/rooms/Room%20", room), "").Expect(http.StatusNoContent))
	}
}
