package main

import (
	"fmt"
	"time"
)

// intakeFigures has one value for each run.
type intakeFigures struct {
	// rate is in deliveries a second.
	rate []float64
	// p99 is the 99th percentile of the seconds that an answer took in a burst.
	p99 []float64
	// lone is the median of the seconds that an answer took with no other load.
	lone []float64
	// peakMemory is in megabytes.
	peakMemory []float64
}

func (f *intakeFigures) add(b burst) {
	f.rate = append(f.rate, b.rate())
	f.p99 = append(f.p99, percentile(b.answers, 0.99))
}

// measureIntake compares the product with the textbook handler, each run on an empty database.
func measureIntake(l *lab) {
	fresh := newBookings(0, l.burst)
	lone := newBookings(-200, 200)
	mixed := realisticMix(l.burst)
	// A first burst makes the WAL files that the others reuse. measureTail times such a burst.
	l.runProduct(&intakeFigures{}, lone, fresh)
	var textbook, ours, oursMixed intakeFigures
	for range l.runs {
		l.runTextbook(&textbook, lone, fresh)
		l.runProduct(&ours, lone, fresh)
		l.runProductOnMix(&oursMixed, mixed)
	}

	l.report(row{
		work:   "New bookings into the ledger, 64 connections, against the textbook",
		value:  ratio(ours.rate, textbook.rate),
		unit:   "x",
		target: atLeast(2, 4),
		from: fmt.Sprintf("%.0f and %.0f a second; bodies of %d bytes",
			median(ours.rate), median(textbook.rate), len(fresh[0].body)),
	})
	l.report(row{
		work:   "A realistic mix, against our rate for new bookings",
		value:  ratio(oursMixed.rate, ours.rate),
		unit:   "x",
		target: atLeast(0.7, 1),
		from:   fmt.Sprintf("%.0f a second", median(oursMixed.rate)),
	})
	l.reportTimes("Time to answer new bookings, 99th percentile, against the textbook",
		atMost(0.7, 0.25), ours.p99, textbook.p99)
	l.reportTimes("Time to answer the mix, 99th percentile, against the textbook",
		atMost(0.7, 0.25), oursMixed.p99, textbook.p99)
	l.reportTimes("A lone delivery's time to answer, against the textbook",
		atMost(1.1, 0.7), ours.lone, textbook.lone)
	l.report(row{
		work:   "Server memory under full load",
		value:  median(ours.peakMemory),
		unit:   " MB",
		target: atMost(150, 80),
		from:   "peak resident",
	})
}

func (l *lab) runTextbook(figures *intakeFigures, lone, fresh []delivery) {
	run := l.scope.child()
	defer run.close()
	address := l.startTextbook(run)
	figures.lone = append(figures.lone, loneAnswerTime(address, sign(run, lone)))

	requests := sign(run, fresh)
	l.checkpoint()
	// The handler writes its ledger before it answers, so nothing is left to wait for.
	var result burst
	result.total = seconds(func() { result.answers = send(address, requests, burstConnections) })
	figures.add(result)
}

func (l *lab) runProduct(figures *intakeFigures, lone, fresh []delivery) {
	p := l.startProduct()
	defer p.close()
	figures.lone = append(figures.lone, loneAnswerTime(p.Address, sign(p.scope, lone)))

	l.checkpoint()
	figures.add(p.sendBurst(fresh))
	p.expect(len(lone)+len(fresh), `SELECT count(*) FROM bookings WHERE status = 'active'`)
	figures.peakMemory = append(figures.peakMemory, megabytes(p.Process.PeakMemory()))
}

func (l *lab) runProductOnMix(figures *intakeFigures, mixed []delivery) {
	p := l.startProduct()
	defer p.close()
	l.checkpoint()
	figures.add(p.sendBurst(mixed))
	p.expect(0, `SELECT count(*) FROM deliveries WHERE outcome = 'failed'`)
}

// loneAnswerTime is the median time to answer requests that come with pauses between them.
func loneAnswerTime(address string, requests [][]byte) float64 {
	var took []float64
	for _, request := range requests {
		time.Sleep(5 * time.Millisecond)
		took = append(took, sendOne(address, request))
	}
	return median(took)
}
