package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"slotkeeper/internal/app/demo/bodies"
)

// measureCrowds checks that the work grows no faster than the input, where many deliveries bear on each other.
func measureCrowds(l *lab) {
	l.measureCrowdedTimes()
	l.measureLongChain()
	l.measureListedClass()
}

// measureCrowdedTimes checks that one meeting, or one hour, with ten times the bookings takes about ten times as long.
func (l *lab) measureCrowdedTimes() {
	p := l.startProduct()
	defer p.close()
	p.sendBurst(newBookings(-1000, 1000)) // warms connections and caches

	random := rand.New(rand.NewPCG(3, 3))
	slot := 0
	// timeCrowd books a slot that no earlier crowd has used.
	timeCrowd := func(size int, oneMeeting bool) float64 {
		slot++
		crowd := make([]delivery, size)
		for i := range crowd {
			b := appointment(random, slot)
			if oneMeeting {
				b.Group = fmt.Sprint("class", slot)
			}
			crowd[i] = fromCalendly(b.CalendlyCreated())
		}
		time.Sleep(20 * time.Millisecond) // lets the server finish with the crowd before
		return p.sendBurst(crowd).total
	}
	compare := func(work string, oneMeeting bool) {
		var small, large []float64
		for range 3 * l.runs {
			small = append(small, timeCrowd(100, oneMeeting))
			large = append(large, timeCrowd(1000, oneMeeting))
		}
		l.reportTimes(work, atMost(15, 10), large, small)
	}
	compare("A Calendly meeting of 1,000 seats, time against 100", true)
	compare("1,000 bookings on one host and hour, time against 100", false)
}

// maxSlowRuns bounds the runs of a row that takes many seconds each time.
const maxSlowRuns = 3

func (l *lab) measureLongChain() {
	p := l.startProduct()
	defer p.close()
	random := rand.New(rand.NewPCG(4, 4))
	slot := 0
	chains := 0
	timeChain := func(moves int) float64 {
		took := p.sendBurst(chainOfMoves(random, slot, moves)).total
		slot += 1 + moves
		chains++
		p.expect(chains, `SELECT count(*) FROM bookings WHERE status <> 'canceled'`)
		return took
	}
	timeChain(100) // warms connections and caches
	var small, large []float64
	for range min(l.runs, maxSlowRuns) {
		small = append(small, timeChain(200))
		large = append(large, timeChain(2000))
	}
	l.reportTimes("A Cal.com chain of 2,000 moves, against 200", atMost(15, 10), large, small)
}

// chainOfMoves books a slot at Cal.com, and moves that booking to each of the following slots in turn.
func chainOfMoves(random *rand.Rand, slot, moves int) []delivery {
	last := appointment(random, slot)
	deliveries := []delivery{fromCalcom(last.CalcomCreated())}
	for i := range moves {
		previous := last
		last = appointment(random, slot+1+i)
		last.From = &previous
		last.Invitee = previous.Invitee
		last.Made = previous.Made.Add(time.Second)
		deliveries = append(deliveries, fromCalcom(last.CalcomCreated()))
	}
	return deliveries
}

func (l *lab) measureListedClass() {
	p := l.startProduct()
	defer p.close()
	random := rand.New(rand.NewPCG(5, 5))
	slot := 0
	booked := 0
	timeClass := func(seats int) float64 {
		slot++
		took := p.sendBurst(listedClass(random, slot, seats)).total
		booked += seats
		p.expect(booked, `SELECT count(*) FROM bookings WHERE status = 'active'`)
		return took
	}
	timeClass(30) // warms connections and caches
	var small, large []float64
	for range min(l.runs, maxSlowRuns) {
		small = append(small, timeClass(100))
		large = append(large, timeClass(400))
	}
	l.report(row{
		work:   "A class of 400 whose every body lists all seats so far, against 100",
		value:  ratio(large, small),
		unit:   "x",
		target: atMost(24, 16),
		from: fmt.Sprintf("%s, for 16x the input; at most %.0f MB resident",
			inMilliseconds(large, small), megabytes(p.Process.PeakMemory())),
	})
}

// listedClass books the seats of a class at Cal.com, each with a body that lists the earlier guests too.
func listedClass(random *rand.Rand, slot, seats int) []delivery {
	seat := appointment(random, slot)
	seat.Seated = true
	var guests []bodies.Person
	deliveries := make([]delivery, seats)
	for i := range deliveries {
		seat.Invitee = bodies.Person{Name: randomName(random, 3), Email: fmt.Sprintf("guest%d@mail.example", i)}
		seat.Made = seat.Made.Add(time.Second)
		guests = append(guests, seat.Invitee)
		deliveries[i] = fromCalcom(seat.CalcomCreated().With("payload.attendees", bodies.CalcomAttendees(guests...)))
	}
	return deliveries
}
