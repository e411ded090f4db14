package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"slotkeeper/booking"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/harness"
)

// smallLedger is how many coming bookings both servers hold.
const smallLedger = 1000

// measureScale compares two servers that hold the same coming bookings. The large one also has a long past.
func measureScale(l *lab) {
	small := l.startProduct()
	defer small.close()
	large := l.startProduct()
	defer large.close()

	large.fillPast(l.large - smallLedger)
	coming, last := comingBookings()
	beforeComing := time.Now()
	small.sendBurst(coming)
	large.sendBurst(coming)
	large.expect(l.large, `SELECT count(*) FROM bookings`)
	l.measureStorage(large)
	l.checkpoint()

	l.measureReads(small, large, last)
	l.measureOwnFilters(small, large, beforeComing)
	l.measureFreeTimesWhenFull(small, large)
	l.measureExport(large)
	l.measureIntakeWhenFull(large)
}

// fillPast stores bookings that ended months ago, oldest first. They go in batches, which bounds this program's memory.
func (p *product) fillPast(bookings int) {
	const batch = 50_000
	const endOfPast = -100_000
	for first := endOfPast - bookings; first < endOfPast; first += batch {
		p.sendBurst(newBookings(first, min(batch, endOfPast-first)))
	}
}

// comingBookings returns the small ledger, and its last booking. Twenty guests share a rare name, a number,
// an address, metadata and a service, and ten clash.
func comingBookings() (deliveries []delivery, last bodies.Booking) {
	random := rand.New(rand.NewPCG(4, 4))
	for n := range smallLedger {
		slot := n
		if n%100 == 1 {
			slot = n - 1
		}
		last = appointment(random, slot)
		body := last.CalendlyCreated()
		if n%50 == 7 {
			body.With("payload.name", "Zoë Quackenbush")
			body.With("payload.email", rareEmail)
			body.With("payload.tracking.utm_content", rareUserID)
			body.With("payload.text_reminder_number", "+44 7700 900123")
			body.With("payload.scheduled_event.name", "Sauna")
			body.With("payload.scheduled_event.event_type", "https://api.calendly.com/event_types/sauna")
		}
		deliveries = append(deliveries, fromCalendly(body))
	}
	return deliveries, last
}

func (l *lab) measureStorage(large *product) {
	total := large.queryNumber(`SELECT pg_database_size(current_database())`)
	neverPruned := large.queryNumber(`
		SELECT pg_total_relation_size('bookings')
			+ pg_total_relation_size('slots')
			+ pg_total_relation_size('processed_bookings')`)
	l.report(row{
		work:  "Stored for a booking, with its delivery and event",
		value: float64(total / l.large),
		unit:  " bytes",
		from:  fmt.Sprintf("%d after pruning", neverPruned/l.large),
	})
}

// compareReads times one request at both servers in turn. A feed's path and a cursor differ between the two.
func (l *lab) compareReads(small, large *product, name, smallPath, largePath string) {
	var smallTimes, largeTimes []float64
	for range 10 * l.runs {
		smallTimes = append(smallTimes, small.timeUncached(smallPath))
		largeTimes = append(largeTimes, large.timeUncached(largePath))
	}
	work := fmt.Sprintf("%s: time with %d stored, against %d", name, l.large, smallLedger)
	l.reportTimes(work, atMost(3, 1.5), largeTimes, smallTimes)
}

func (l *lab) measureReads(small, large *product, last bodies.Booking) {
	small.signIn()
	large.signIn()
	compare := func(name, smallPath, largePath string) { l.compareReads(small, large, name, smallPath, largePath) }
	comparePath := func(name, path string) { compare(name, path, path) }

	oneHost := host(3).Email
	compare("A host's feed, built anew",
		small.addFeed("host", "--host", oneHost), large.addFeed("host", "--host", oneHost))
	comparePath("API, first page", "/api/v1/bookings")
	compare("API, last page", small.lastPage(last), large.lastPage(last))
	comparePath("API, one host", "/api/v1/bookings?limit=20&host="+oneHost)
	comparePath("API, one host's cancellations", "/api/v1/bookings?status=canceled&host="+oneHost)
	comparePath("API, conflicts", "/api/v1/bookings?status=conflict")
	comparePath("API, deliveries", "/api/v1/deliveries")
	comparePath("Search for a rare name", "/bookings?q=zoe+quack")
	comparePath("Search for a common word", "/bookings?q=mail")
	comparePath("Search for a phone number", "/bookings?q=07700+900123")
	comparePath("API, a rare service", "/api/v1/bookings?service=Sauna")
	month := "/api/v1/reports/summary?from=" + tomorrow.Format(time.DateOnly) +
		"&to=" + tomorrow.AddDate(0, 1, 0).Format(time.DateOnly)
	expectSameTotals(small, large, month)
	comparePath("A month's report, on the same rows", month)
	comparePath("Page: a guest", "/bookings/"+booking.ID(last.CalendlyURI()).String()+"/guest")
	comparePath("Page: needs attention", "/")
	comparePath("Page: calendar", "/calendar?date="+tomorrow.Format(time.DateOnly))
	comparePath("Page: bookings", "/bookings")
	comparePath("Page: a booking", "/bookings/"+booking.ID(last.CalendlyURI()).String())
	comparePath("Page: deliveries", "/deliveries")
}

// expectSameTotals ends the benchmark unless a report counts the same bookings at both servers.
func expectSameTotals(small, large *product, path string) {
	type summary struct {
		Total struct {
			Visits int `json:"visits"`
		} `json:"total"`
	}
	inSmall := harness.Fetch[summary](small.Client, path).Total.Visits
	inLarge := harness.Fetch[summary](large.Client, path).Total.Visits
	if inSmall == 0 || inSmall != inLarge {
		failf("%s counts %d visits in the small ledger and %d in the large", path, inSmall, inLarge)
	}
}

// lastPage returns the path of a page of the API's list that begins shortly before the last booking.
func (p *product) lastPage(last bodies.Booking) string {
	from := last.Start.Add(-slotSpacing).Format(time.RFC3339)
	page := harness.Fetch[harness.Page[struct{}]](p.Client, "/api/v1/bookings?limit=1&from="+from)
	return "/api/v1/bookings?cursor=" + page.NextCursor
}

// timeUncached times one request, after it has made the server's caches out of date.
func (p *product) timeUncached(path string) float64 {
	must(p.db.Exec(p.scope.Context(), `UPDATE changelog_head SET revision = revision + 1`))
	return seconds(func() { p.download(path, "", io.Discard) })
}

// lineCounter counts the lines that are written to it, and keeps none.
type lineCounter struct{ lines int }

func (c *lineCounter) Write(text []byte) (int, error) {
	c.lines += bytes.Count(text, []byte{'\n'})
	return len(text), nil
}

func (l *lab) measureExport(large *product) {
	// After a restart, the peak of memory is the export's.
	large.Stop()
	large.Start()
	var export lineCounter
	took := seconds(func() { large.download("/bookings.csv?when=all", "", &export) })
	if export.lines != l.large+1 {
		failf("the export has %d lines, not a heading and %d bookings", export.lines, l.large)
	}
	l.report(row{
		work:   fmt.Sprintf("Server memory, exporting %d rows", l.large),
		value:  megabytes(large.Process.PeakMemory()),
		unit:   " MB",
		target: atMost(150, 80),
		from:   fmt.Sprintf("peak resident; %.0f s", took),
	})
}

func (l *lab) measureIntakeWhenFull(large *product) {
	var emptyRate, fullRate []float64
	for run := range l.runs {
		deliveries := newBookings(smallLedger+run*l.burst, l.burst)
		empty := l.startProduct()
		l.checkpoint()
		emptyRate = append(emptyRate, empty.sendBurst(deliveries).rate())
		empty.close()
		l.checkpoint()
		fullRate = append(fullRate, large.sendBurst(deliveries).rate())
	}
	l.report(row{
		work:   fmt.Sprintf("Intake with %d bookings stored, against an empty ledger", l.large),
		value:  ratio(fullRate, emptyRate),
		unit:   "x",
		target: atLeast(0.7, 0.9),
		from:   fmt.Sprintf("%.0f and %.0f a second", median(fullRate), median(emptyRate)),
	})
}
