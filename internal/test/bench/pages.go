package main

import (
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"slotkeeper/booking"
	"slotkeeper/internal/app/demo/bodies"
)

const (
	// shownConflicts is as many as the home page shows.
	shownConflicts = 20
	// loadsPerPage is enough for one load to meet neither a new connection nor the server's own queries.
	loadsPerPage = 20
)

// measurePages counts the round trips of the main pages of a busy clinic. The staff package's tests try every page.
func measurePages(l *lab) {
	p := l.startRelayed(0)
	defer p.close()
	p.setHours()
	p.addRooms()
	lost := "/bookings/" + booking.ID(p.fillWithConflicts().CalendlyURI()).String()
	p.signIn()

	day := "/calendar?date=" + tomorrow.Format(time.DateOnly)
	paths := map[string]string{
		"needs attention": "/",
		"a day":           day,
		"a week":          day + "&view=week",
		"find a time":     "/find",
		"bookings":        "/bookings",
		"a search":        "/bookings?q=mail",
		"a booking":       lost,
		"a guest":         lost + "/guest",
		"ask to move":     lost + "/ask-to-move",
		"reports":         "/reports",
		"protection":      "/protection",
		"deliveries":      "/deliveries",
		"sources":         "/settings/sources",
		"destinations":    "/settings/destinations",
	}
	var counts []float64
	worst, most := "", 0
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		trips := p.roundTripsOf(paths[name])
		counts = append(counts, float64(trips))
		if trips > most {
			worst, most = name, trips
		}
	}
	l.report(row{
		work:   fmt.Sprintf("Round trips to the database for a page, with %d conflicts", shownConflicts),
		value:  float64(most),
		target: atMost(12, 4),
		from:   fmt.Sprintf("%s, the worst of %d pages; their median is %.0f", worst, len(paths), median(counts)),
	})
}

// fillWithConflicts stores the small ledger in rooms, books some of its times again, and returns the last of those.
func (p *product) fillWithConflicts() (lost bodies.Booking) {
	random := rand.New(rand.NewPCG(6, 6))
	var first, second []delivery
	for slot := range smallLedger {
		first = append(first, inRoom(appointment(random, slot), slot%roomCount))
	}
	for n := range shownConflicts {
		lost = appointment(random, n*(hostCount-1))
		lost.Made = time.Now()
		second = append(second, fromCalendly(lost.CalendlyCreated()))
	}
	p.sendBurst(first)
	p.sendBurst(second)
	p.expect(shownConflicts, `SELECT count(*) FROM bookings WHERE status = 'conflict'`)
	return lost
}

// roundTripsOf returns the fewest of several loads, since the server's own queries pass the relay too.
func (r relayed) roundTripsOf(path string) int {
	fewest := math.MaxInt
	for range loadsPerPage {
		r.relay.Take()
		r.download(path, "", io.Discard)
		fewest = min(fewest, len(r.relay.Take()))
	}
	return fewest
}
