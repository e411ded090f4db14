package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"slotkeeper/internal/testkit/harness"
)

const (
	searchDays    = 30
	visitsPerHost = 200
	// pageLength is how many items the API lists unless it is told otherwise.
	pageLength = 100
)

// searchPeriod is the part of a query that asks for the days that the visits are on.
var searchPeriod = "from=" + tomorrow.Format(time.DateOnly) +
	"&to=" + tomorrow.AddDate(0, 0, searchDays).Format(time.DateOnly)

var (
	freeTimesPath   = "/api/v1/availability?minutes=30&" + searchPeriod
	clinicTimesPath = freeTimesPath + "&service=" + everyRoom
)

// measureFreeTimes searches a month in which every host has 200 visits, each in a room.
func measureFreeTimes(l *lab) {
	p := l.startProduct()
	defer p.close()
	p.setHours()
	p.addRooms()
	p.sendBurst(busyMonth())
	p.expect(2*hostCount*visitsPerHost, `SELECT count(*) FROM slots WHERE status = 'active'`)
	l.checkpoint()

	oneHost := "&host=" + host(3).Email
	allBookings := "/api/v1/bookings?limit=1000&" + searchPeriod + oneHost
	p.expectItems(visitsPerHost, allBookings)
	allTimes := freeTimesPath + "&limit=1000" + oneHost
	times := harness.Fetch[harness.Page[struct{}]](p.Client, allTimes)
	if len(times.Data) < visitsPerHost || times.NextCursor != "" {
		failf("the month's free times are not one long page: it has %d, and the cursor %q", len(times.Data), times.NextCursor)
	}
	work := fmt.Sprintf("All %d free times of a host with %d bookings in %d days, against listing those bookings",
		len(times.Data), visitsPerHost, searchDays)
	l.compareRequests(work, atMost(1, 0.3), request{p, allTimes}, request{p, allBookings})

	p.expectItems(pageLength, clinicTimesPath)
	p.expectItems(pageLength, freeTimesPath+oneHost)
	work = fmt.Sprintf("Free times for %d hosts and %d rooms, first page, against one host and no room",
		hostCount, roomCount)
	l.compareRequests(work, atMost(10, 3), request{p, clinicTimesPath}, request{p, freeTimesPath + oneHost})
}

// busyMonth gives each host their visits at random half hours of the working days.
func busyMonth() []delivery {
	const halfHoursPerDay = 18
	random := rand.New(rand.NewPCG(6, 6))
	var deliveries []delivery
	for hostNumber := range hostCount {
		for _, n := range random.Perm(searchDays * halfHoursPerDay)[:visitsPerHost] {
			opening := tomorrow.AddDate(0, 0, n/halfHoursPerDay).Add(8 * time.Hour)
			start := opening.Add(time.Duration(n%halfHoursPerDay) * 30 * time.Minute)
			deliveries = append(deliveries, inRoom(visitWith(random, hostNumber, start), hostNumber%roomCount))
		}
	}
	random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
	return deliveries
}

// measureFreeTimesWhenFull gives both ledgers hours and rooms, and takes the rooms away again afterwards.
func (l *lab) measureFreeTimesWhenFull(small, large *product) {
	for _, p := range []*product{small, large} {
		p.setHours()
		p.addRooms()
		defer p.removeRooms()
		p.expectItems(pageLength, clinicTimesPath)
	}
	work := fmt.Sprintf("Free times for %d hosts and %d rooms: time with %d stored, against %d",
		hostCount, roomCount, l.large, smallLedger)
	l.compareRequests(work, atMost(3, 1.5), request{large, clinicTimesPath}, request{small, clinicTimesPath})
}

// measureManyHosts compares two servers on which a host has the same bookings.
// One has many more hosts, each with a booking among those.
func measureManyHosts(l *lab) {
	const manyHosts = 5000
	few := l.startProduct()
	defer few.close()
	many := l.startProduct()
	defer many.close()
	coming := newBookings(0, smallLedger)
	few.sendBurst(coming)
	many.sendBurst(coming)
	many.sendBurst(firstVisits(hostCount, manyHosts-hostCount, tomorrow.Add(time.Hour)))
	many.expect(manyHosts, `SELECT count(*) FROM identities`)
	l.checkpoint()

	oneHost := host(3).Email
	list := "/api/v1/bookings?host=" + oneHost
	few.expectItems(smallLedger/hostCount, list)
	many.expectItems(smallLedger/hostCount, list)
	against := fmt.Sprintf(" with %d hosts, against %d", manyHosts, hostCount)
	l.compareRequests("A host's feed, built anew,"+against, atMost(2, 1.2),
		request{many, many.addFeed("host", "--host", oneHost)}, request{few, few.addFeed("host", "--host", oneHost)})
	l.compareRequests("A host's bookings"+against, atMost(2, 1.2), request{many, list}, request{few, list})
}

// request is a GET at one server.
type request struct {
	server *product
	path   string
}

// compareRequests times a request and its baseline in turn, with no cache to answer them.
func (l *lab) compareRequests(work string, limit target, measured, baseline request) {
	var times, baselineTimes []float64
	for range 30 * l.runs {
		times = append(times, measured.server.timeUncached(measured.path))
		baselineTimes = append(baselineTimes, baseline.server.timeUncached(baseline.path))
	}
	l.reportTimes(work, limit, times, baselineTimes)
}

// expectItems ends the benchmark unless a list of the API has so many items.
func (p *product) expectItems(want int, path string) {
	if got := len(harness.Fetch[harness.Page[struct{}]](p.Client, path).Data); got != want {
		failf("%s lists %d items, not %d", path, got, want)
	}
}
