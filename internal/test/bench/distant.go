package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"slotkeeper/internal/testkit/relay"
	"slotkeeper/internal/testkit/wait"
)

const (
	// databaseDistance is the round trip to a hosted database in another region.
	databaseDistance = 20 * time.Millisecond
	manyDestinations = 100
	fewDestinations  = 5
	// idleAfter is how long after its last change a server counts as idle.
	idleAfter = 8 * time.Second
	// idleWatch takes in one round of all that a server does each minute.
	idleWatch = time.Minute
)

// measureDistant measures what counts when the database is hosted elsewhere: round trips, and queries for nothing.
func measureDistant(l *lab) {
	many := l.startRelayed(manyDestinations)
	defer many.close()
	many.relay.SetDelay(databaseDistance)
	var took []float64
	for _, request := range sign(many.scope, newBookings(0, l.runs)) {
		sendOne(many.Address, request)
		acknowledged := time.Now()
		took = append(took, latestOf(many.receiver.answered, manyDestinations).Sub(acknowledged).Seconds())
		wait.For(many.scope, "the attempts to be recorded", func() bool {
			return many.queryNumber(`SELECT count(*) FROM outbox`) == 0
		})
	}
	many.expect(manyDestinations*l.runs, `SELECT count(*) FROM attempts WHERE outcome = 'sent'`)
	many.relay.SetDelay(0)
	l.report(row{
		work:   "One booking to the last of 100 destinations, database 20 ms away",
		value:  median(took),
		unit:   " s",
		target: atMost(1.5, 0.5),
		from:   fmt.Sprintf("from acknowledgement; the first, on new connections, took %.2f s", took[0]),
	})

	few := l.startRelayed(fewDestinations)
	defer few.close()
	time.Sleep(idleAfter)
	few.relay.Take()
	many.relay.Take()
	time.Sleep(idleWatch)
	withFew := few.idleRate()
	withMany := many.idleRate()
	l.report(row{
		work:   "Queries a second of an idle server",
		value:  max(withFew, withMany),
		target: atMost(15, 5),
		from: fmt.Sprintf("%.1f with %d destinations and %.1f with %d, beside sources, a feed and a calendar",
			withFew, fewDestinations, withMany, manyDestinations),
	})
}

// relayed is a product that reaches its database through a relay.
type relayed struct {
	*product
	relay    *relay.Relay
	receiver receiver
}

// startRelayed starts a product with a feed, a connected calendar, and so many destinations on one receiver.
func (l *lab) startRelayed(destinations int) relayed {
	p := l.startProduct()
	p.addFeed("all")
	google := startWatchedGoogle(p)
	p.sendBurst([]delivery{visitOf(rand.New(rand.NewPCG(1, 1)), calendarCount, 0)})
	google.connect(calendarCount)
	wait.For(p.scope, "the calendar to be filled", func() bool {
		return p.queryNumber(`SELECT count(*) FROM mirror_entries WHERE digest IS NOT NULL`) == 1
	})

	r := relayed{product: p, relay: relay.Start(p.scope, p.DatabaseURL), receiver: startReceiver(p.scope, 0)}
	p.Stop()
	p.DatabaseURL = r.relay.URL
	p.Start()
	for n := range destinations {
		p.addWebhook(fmt.Sprint("hook", n), r.receiver)
	}
	return r
}

// idleRate is the statements a second during the idleWatch that has just ended.
func (r relayed) idleRate() float64 {
	statements := 0
	for _, trip := range r.relay.Take() {
		statements += max(len(trip), 1)
	}
	r.expect(1, `SELECT count(*) FROM mirror_targets WHERE read_at > now() - interval '62 seconds'`)
	return float64(statements) / idleWatch.Seconds()
}
