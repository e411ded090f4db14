package main

import "fmt"

// steadyRate is in deliveries a second. Both handlers keep up with it easily.
const steadyRate = 2000

// measureTail times the slowest answers in the two cases that the bursts of intake do not show.
func measureTail(l *lab) {
	fresh := newBookings(0, l.burst/2)
	steady := fresh[:l.burst/10]
	var oursNew, textbookNew, oursSteady, textbookSteady []float64
	for range l.runs {
		textbookNew = append(textbookNew, l.tailOnNewServer((*lab).startTextbook, fresh))
		oursNew = append(oursNew, l.tailOnNewServer((*lab).startOurs, fresh))
		textbookSteady = append(textbookSteady, l.tailAtSteadyRate((*lab).startTextbook, steady))
		oursSteady = append(oursSteady, l.tailAtSteadyRate((*lab).startOurs, steady))
	}
	l.reportTimes("Time to answer a new PostgreSQL's first burst, 99th percentile, against the textbook",
		target{}, oursNew, textbookNew)
	l.reportTimes(fmt.Sprintf("Time to answer %d deliveries a second, 99th percentile, against the textbook", steadyRate),
		target{}, oursSteady, textbookSteady)
}

// starter starts a handler that lasts as long as run, and returns its address.
type starter func(l *lab, run *scope) string

func (l *lab) startOurs(run *scope) string {
	p := l.startProduct()
	run.Cleanup(p.close)
	return p.Address
}

// tailOnNewServer sends a burst while PostgreSQL has to create each WAL file, since it has none to reuse yet.
func (l *lab) tailOnNewServer(start starter, deliveries []delivery) float64 {
	run := l.scope.child()
	defer run.close()
	address := start(newLab(run, l.sizes, l.binary), run)
	return percentile(send(address, sign(run, deliveries), burstConnections), 0.99)
}

func (l *lab) tailAtSteadyRate(start starter, deliveries []delivery) float64 {
	run := l.scope.child()
	defer run.close()
	address := start(l, run)
	requests := sign(run, deliveries)
	l.checkpoint()
	return percentile(sendAtRate(address, requests, steadyRate), 0.99)
}
