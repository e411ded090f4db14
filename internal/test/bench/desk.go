package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"

	"slotkeeper/internal/app/demo/bodies"
)

// shortBurst is the size of one run of the groups in this file.
func (l *lab) shortBurst() int { return l.burst / 5 }

// measureDesk compares bookings made by API with the textbook handler's deliveries, each run on an empty database.
func measureDesk(l *lab) {
	deliveries := newBookings(0, l.shortBurst())
	var ours, textbook []float64
	for range l.runs {
		textbook = append(textbook, l.textbookRate(deliveries))
		ours = append(ours, l.deskRate(len(deliveries)))
	}
	l.report(row{
		work:   "Bookings made here, 64 connections on different hosts, against the textbook",
		value:  ratio(ours, textbook),
		unit:   "x",
		target: atLeast(0.25, 1),
		from:   fmt.Sprintf("%.0f and %.0f a second; each with an idempotency key", median(ours), median(textbook)),
	})
}

func (l *lab) textbookRate(deliveries []delivery) float64 {
	run := l.scope.child()
	defer run.close()
	address := l.startTextbook(run)
	requests := sign(run, deliveries)
	l.checkpoint()
	return float64(len(requests)) / seconds(func() { send(address, requests, burstConnections) })
}

func (l *lab) deskRate(count int) float64 {
	p := l.startProduct()
	defer p.close()
	p.sendBurst(firstVisits(0, burstConnections, tomorrow.AddDate(-1, 0, 0)))
	requests := p.bookingRequests(count)
	l.checkpoint()
	took := seconds(func() { send(p.Address, requests, burstConnections) })
	p.expect(count, `SELECT count(*) FROM bookings WHERE source = '@desk' AND status = 'active'`)
	p.expect(count, `SELECT count(*) FROM idempotency_keys`)
	p.expect(count, `SELECT count(DISTINCT subject_id) FROM audit_entries WHERE action = 'book' AND outcome = 'done'`)
	return float64(count) / took
}

// bookingRequests returns the bytes of requests for free times. The hosts take turns.
func (p *product) bookingRequests(count int) [][]byte {
	const format = "POST /api/v1/bookings HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n" +
		"Idempotency-Key: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
	random := rand.New(rand.NewPCG(7, 7))
	rounds := random.Perm(count/burstConnections + 1)
	requests := make([][]byte, count)
	for i := range requests {
		start := tomorrow.Add(time.Duration(rounds[i/burstConnections]) * slotSpacing)
		visit := visitWith(random, i%burstConnections, start)
		body := must(json.Marshal(bodies.Body{
			"host":      visit.Hosts[0].Email,
			"starts_at": visit.Start,
			"ends_at":   visit.End,
			"service":   visit.Title,
			"location":  visit.Location,
			"invitee":   bodies.Body{"name": visit.Invitee.Name, "email": visit.Invitee.Email},
		}))
		requests[i] = fmt.Appendf(nil, format, p.Token, visit.ID, len(body), body)
	}
	return requests
}

// measureRooms compares intake of the same deliveries with and without rooms that they need.
func measureRooms(l *lab) {
	random := rand.New(rand.NewPCG(8, 8))
	var deliveries []delivery
	for _, slot := range random.Perm(2 * l.shortBurst()) {
		deliveries = append(deliveries, inRoom(appointment(random, slot), slot%roomCount))
	}
	rate := func(withRooms bool) float64 {
		p := l.startProduct()
		defer p.close()
		slots := len(deliveries)
		if withRooms {
			p.addRooms()
			slots *= 2
		}
		l.checkpoint()
		result := p.sendBurst(deliveries)
		p.expect(slots, `SELECT count(*) FROM slots WHERE status = 'active'`)
		return result.rate()
	}
	var with, without []float64
	for range l.runs {
		without = append(without, rate(false))
		with = append(with, rate(true))
	}
	l.report(row{
		work:   "Intake with a room on every booking, against without",
		value:  ratio(with, without),
		unit:   "x",
		target: atLeast(0.6, 0.9),
		from: fmt.Sprintf("%.0f and %.0f a second; %d full rooms of %d places",
			median(with), median(without), roomCount, roomCapacity),
	})
}
