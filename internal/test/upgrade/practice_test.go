//go:build upgrade

package upgrade

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

// The hosts of every stand-in, as indexes into standin.Hosts.
const (
	ann = iota
	ben
	cleo
)

const (
	admin     = "robin@example.com"
	staff     = "sam@example.com"
	deskEmail = "desk@example.com"
)

// The hosts whom only webhooks name.
var (
	dana = person("Dana Whitfield")
	eli  = person("Eli Evans")
	// otherDana is Dana under another name and address.
	otherDana = bodies.Person{Name: "Dr Whitfield", Email: "dw@branch.example"}
)

// The bookings that the tests come back to.
var (
	// percy's has reached every destination, and olive's is owed to them.
	percy = visit("Percy Prior", person("Ann Archer"), at(5, 9))
	olive = visit("Olive Owed", person("Ann Archer"), at(9, 9))
	// erin is erased.
	erin = visit("Erin Erased", dana, at(5, 13))
	// stan's delivery was signed at the wrong time, and is parked.
	stan = visit("Stan Stale", dana, at(8, 11))
)

// invoicePaid is an event about no booking.
var invoicePaid = bodies.Body{"id": "paid-1", "type": "invoice.paid", "data": bodies.Body{"sum": 5}}

// failing names the destinations that are down.
var failing = []string{"crm", "hosts", "ann"}

// practice is an installation of version 0.1.0 with every kind of thing in it, and the world around it.
type practice struct {
	server *harness.Instance

	// The sources clinic, studio and salon have an API token for these.
	calendly, calcom, acuity *standin.Server
	// These sources have none. branch has been given a new secret, and formerBranch signs with the old one.
	annex, school, branch, formerBranch harness.Source

	// crm, mail and calendar are down and owed messages. paused is switched off.
	crm, mail, calendar, paused *receiver

	// feeds holds each feed's path by its name.
	feeds       map[string]string
	readerToken string
	session     browser
	invitation  string

	// series is the occurrences of a Cal.com series, which version 0.1.0 takes for moves of one booking.
	series []*standin.Seat
	// percysEntry is how Percy's booking was written to the calendar.
	percysEntry message
	// repeats are bodies that have been delivered.
	repeats []repeat
}

type repeat struct {
	to   harness.Source
	body []byte
}

// newPractice returns one on a private PostgreSQL, with its server running.
func newPractice(t *testing.T) *practice {
	p := &practice{calendly: standin.Calendly(t), calcom: standin.Calcom(t), acuity: standin.Acuity(t)}
	p.server = newReleased(t, "")
	p.server.Start()
	p.addAccess(t)
	p.addSources(t)
	p.addDestinations(t)
	p.bookAtProviders(t)
	p.bookByWebhook(t)
	p.arrangeHosts(t)
	p.makeConflicts(t)
	p.spoilDeliveries(t)
	p.ageConflicts(t)
	p.oweMessages(t)
	return p
}

func (p *practice) addAccess(t *testing.T) {
	server := p.server
	server.Token = server.AddToken("operator", "admin")
	p.readerToken = server.AddToken("reports", "reader")
	passwordFile := harness.File(t, password)
	server.Run("user", "add", admin, "--role", "admin", "--password-file", passwordFile)
	server.Run("user", "add", staff, "--password-file", passwordFile)
	p.session = signIn(t, server, admin)
	invited := harness.RunJSON[struct{ URL string }](server, "user", "add", "kim@example.com")
	p.invitation = strings.TrimPrefix(invited.URL, server.URL)
}

func (p *practice) addSources(t *testing.T) {
	server := p.server
	p.annex = server.AddSource("annex", "calendly", "")
	p.school = server.AddSource("school", "calcom", "")
	p.formerBranch = server.AddSource("branch", "custom", "")
	p.branch = p.formerBranch
	p.branch.Secret = harness.RunJSON[struct{ Secret string }](server, "source", "rotate", "branch").Secret

	tokenFile := harness.File(t, standin.Token)
	for i, source := range []struct {
		name string
		api  *standin.Server
	}{{"clinic", p.calendly}, {"studio", p.calcom}, {"salon", p.acuity}} {
		// Each has a booking with each host, which comes by the import.
		source.api.Fill(len(standin.Hosts), at(0, 9+i))
		args := []string{"source", "add", source.name, "--provider", source.api.Name,
			"--api-url", source.api.URL, "--api-token-file", tokenFile}
		if source.api == p.acuity {
			args = append(args, "--api-user", standin.User)
		}
		server.Run(args...)
		server.Run("source", "connect", source.name)
		require.Len(t, source.api.Subscribed(), 1, "the subscriptions of %s", source.name)
	}
}

func (p *practice) addDestinations(t *testing.T) {
	p.crm = addWebhook(t, p.server, "crm")
	p.mail = addMail(t, p.server, "hosts")
	p.calendar = addCalendar(t, p.server, "ann", "--host", standin.Email("Ann Archer"))
	p.paused = addWebhook(t, p.server, "paused", "--events", "booking.*")
}

// bookAtProviders makes bookings of each status and shape, which come by the stand-ins' webhooks.
func (p *practice) bookAtProviders(t *testing.T) {
	for i, api := range []*standin.Server{p.calendly, p.calcom, p.acuity} {
		day := i + 1
		canceled := api.Book(standin.Meeting{Start: at(day, 9), Host: ben}, "Carl Canceled")
		moved := api.Book(standin.Meeting{Start: at(day, 10), Host: ann, Location: "1 High Street"}, "Mia Moved")
		absent := api.Book(standin.Meeting{Start: at(-day-3, 9), Host: cleo}, "Abe Absent")
		class := api.Book(standin.Meeting{Start: at(day, 14), Host: cleo, Group: true}, "Faye First")
		api.Join(class.Meeting, "Seth Second")
		leaver := api.Join(class.Meeting, "Lea Leaver")
		api.Flush()
		waitForStatus(t, p.server, leaver.URI, "active")

		api.Cancel(canceled, "ill")
		api.Move(api.Move(moved, at(day, 11), ann), at(day, 12), ann)
		api.Mark(absent, true)
		api.Cancel(leaver, "away")
		api.Flush()
		waitForStatus(t, p.server, canceled.URI, "canceled")
		waitForStatus(t, p.server, leaver.URI, "canceled")
	}

	p.calcom.Book(standin.Meeting{Start: at(4, 9), Host: ben, Pending: true}, "Pia Pending")
	for week := range 3 {
		occurrence := standin.Meeting{Start: at(4+7*week, 15), Host: ben, Series: "weekly"}
		p.series = append(p.series, p.calcom.Book(occurrence, "Wes Weekly"))
	}
	p.calcom.Flush()
	waitForStatus(t, p.server, p.series[2].URI, "active")

	dropped := p.calendly.Book(standin.Meeting{Start: at(4, 11), Host: ben}, "Drew Dropped")
	p.calendly.Flush()
	decide(t, p.server, dropped.URI, "cancel")
	p.calendly.Flush()
}

func (p *practice) bookByWebhook(t *testing.T) {
	p.deliverTwice(t, p.branch, percy.Custom("active", percy.Made))
	p.deliverTwice(t, p.annex, visit("Rita Repeat", dana, at(5, 10)).CalendlyCreated())
	p.deliverTwice(t, p.school, visit("Rolf Repeat", eli, at(5, 11)).CalcomCreated())
	p.deliverTwice(t, p.branch, invoicePaid)

	declined := visit("Dee Declined", dana, at(5, 15))
	deliver(t, p.server, p.school, declined.Calcom(bodies.Requested, declined.Made))
	deliver(t, p.server, p.school, declined.Calcom(bodies.Rejected, declined.Made.Add(time.Second)))

	// A late message, which is refused.
	late := visit("Lars Late", dana, at(5, 12))
	deliver(t, p.server, p.annex, late.CalendlyCanceled(late.Made.Add(time.Second), "changed my mind"))
	p.server.Settle()
	deliver(t, p.server, p.annex, late.CalendlyCreated())

	deliver(t, p.server, p.annex, erin.CalendlyCreated())
	p.server.Settle()
	p.server.Run("erase", erin.Invitee.Email)

	// A source that is gone, and whose booking stays.
	popup := p.server.AddSource("popup", "custom", "")
	orphan := visit("Otto Orphan", eli, at(5, 14))
	wait.For(t, "the server to know a new source", func() bool {
		return p.server.Deliver(popup, orphan.Custom("active", orphan.Made).JSON()).Acknowledged()
	})
	p.server.Settle()
	p.server.Run("source", "remove", "popup")
}

func (p *practice) deliverTwice(t *testing.T, to harness.Source, body bodies.Body) {
	deliver(t, p.server, to, body)
	require.NoError(t, p.server.Deliver(to, body.JSON()).Expect(http.StatusOK))
	p.repeats = append(p.repeats, repeat{to, body.JSON()})
}

// arrangeHosts joins and parts hosts in every way, and makes feeds on the way.
func (p *practice) arrangeHosts(t *testing.T) {
	server := p.server
	// Two users who show the front desk's address become one host.
	for i, name := range []string{"Hal Hughes", "Ida Ito"} {
		lesson := visit("Pupil of "+name, person(name), at(6, 9+i))
		deliver(t, server, p.school, lesson.CalcomCreated().With("payload.organizer.email", deskEmail))
	}
	checkUp := visit("Milo Merged", otherDana, at(6, 11))
	deliver(t, server, p.branch, checkUp.Custom("active", checkUp.Made))
	server.Settle()

	annsCalendar := findIdentity(t, server, "salon", "Ann Archer")
	bensCalendar := findIdentity(t, server, "salon", "Ben Baker")
	cleoAtStudio := findIdentity(t, server, "studio", "Cleo Cole")
	server.Run("host", "split", "studio", cleoAtStudio.Key)
	cleoAtStudio = findIdentity(t, server, "studio", "Cleo Cole")

	p.feeds = map[string]string{}
	for name, flags := range map[string][]string{
		"everyone":      {"--details"},
		"ann":           {"--host", standin.Email("Ann Archer")},
		"ben-busy":      {"--host", standin.Email("Ben Baker"), "--busy-only", "--exclude-source", "clinic"},
		"anns-calendar": {"--host", annsCalendar.host},
		"bens-calendar": {"--host", bensCalendar.host},
		"cleo":          {"--host", standin.Email("Cleo Cole")},
		"cleo-studio":   {"--host", cleoAtStudio.host},
		"dr-whitfield":  {"--host", otherDana.Email},
		"desk":          {"--host", deskEmail},
		"newcomer":      {"--host", standin.Email("Noel Newcomer")},
	} {
		p.feeds[name] = addFeed(server, name, flags...)
	}

	// Of the three calendars, Ann's is matched, Ben's is nobody else, and Cleo's is an open question.
	server.Run("host", "merge", standin.Email("Ann Archer"), annsCalendar.host)
	p.session.submit(t, server, "/settings/hosts/apart", url.Values{"from": {bensCalendar.host}})
	server.Run("host", "merge", dana.Email, otherDana.Email)
	server.Run("host", "set", eli.Email, "--allow-overlap")
}

// makeConflicts leaves one open, and settles one in each way.
func (p *practice) makeConflicts(t *testing.T) {
	clash := func(guest string, host bodies.Person, hour int) string {
		first := visit("Before "+guest, host, at(7, hour))
		deliver(t, p.server, p.annex, first.CalendlyCreated())
		second := visit(guest, host, at(7, hour).Add(15*time.Minute))
		second.Made = first.Made.Add(time.Second)
		deliver(t, p.server, p.school, second.CalcomCreated())
		return second.CalcomURI()
	}
	waitForStatus(t, p.server, clash("Connie Conflict", dana, 8), "conflict")
	decide(t, p.server, clash("Kip Kept", dana, 10), "keep")
	decide(t, p.server, clash("Alice Allowed", dana, 12), "allow-overlap")
	decide(t, p.server, clash("Rex Released", dana, 14), "release")
	undone := clash("Una Undone", dana, 16)
	decide(t, p.server, undone, "allow-overlap")
	decide(t, p.server, undone, "undo")
	waitForStatus(t, p.server, clash("Paula Parallel", eli, 8), "active")

	// A class that is allowed through one of its seats, over two meetings.
	clash("Under Class", dana, 18)
	var seat bodies.Booking
	for _, guest := range []string{"Yara Yoga", "Yves Yoga"} {
		seat = visit(guest, dana, at(7, 18).Add(30*time.Minute))
		seat.Group = "yoga"
		seat.Made = seat.Made.Add(2 * time.Second)
		deliver(t, p.server, p.annex, seat.CalendlyCreated())
	}
	decide(t, p.server, seat.CalendlyURI(), "allow-overlap")
}

// spoilDeliveries leaves parked and dismissed deliveries, and refused requests.
func (p *practice) spoilDeliveries(t *testing.T) {
	server := p.server
	deliver(t, server, p.school, visit("Dora Dismissed", dana, at(8, 9)).CalcomCreated().Without("payload.startTime"))
	server.Settle()
	parked := harness.List[struct{ ID string }](server.Client, "/api/v1/deliveries?outcome=failed")
	require.Len(t, parked, 1)
	p.session.submit(t, server, "/deliveries/"+parked[0].ID+"/dismiss", nil)

	deliver(t, server, p.school, visit("Parker Parked", dana, at(8, 10)).CalcomCreated().Without("payload.startTime"))
	stale := stan.CalendlyCreated().JSON()
	req := server.Delivery(p.annex, stale)
	req.Header = p.annex.Header(t, stale, time.Now().Add(-time.Hour))
	require.NoError(t, harness.Do(req).Expect(http.StatusUnauthorized))

	refuseFiveTimes(t, server, p.annex)
	waitForEvent(t, server, "alert.raised bad_signatures annex")
	waitForEvent(t, server, "alert.raised unreadable_deliveries school")
}

// refuseFiveTimes sends as many requests with a wrong secret as it takes for an alert.
func refuseFiveTimes(t *testing.T, server *harness.Instance, to harness.Source) {
	to.Secret = "a secret of another source"
	for range 5 {
		require.NoError(t, server.Deliver(to, []byte(`{}`)).Expect(http.StatusUnauthorized))
	}
}

func waitForEvent(t *testing.T, server *harness.Instance, description string) {
	t.Helper()
	wait.For(t, description, func() bool { return slices.Contains(describe(events(server)), description) })
}

// ageConflicts spares the test the minute that a conflict must last before its alert.
// It is the only change to the practice that a user would not make.
func (p *practice) ageConflicts(t *testing.T) {
	stop(t, p.server)
	since := time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
	p.server.Run("psql", "-c", `UPDATE bookings
		SET record = regexp_replace(record, '"conflict_since":"[^"]+"', '"conflict_since":"`+since+`"')`)
	p.server.Start()
	waitForEvent(t, p.server, "alert.raised double_booking")
}

// oweMessages takes the destinations down once they have had all else, and then makes and changes one booking.
func (p *practice) oweMessages(t *testing.T) {
	waitUntilSent(t, p.server)
	entries := p.calendar.take()
	percys := func(m message) bool { return strings.Contains(m.id, booking.ID(percy.CustomURI("branch")).String()) }
	require.True(t, slices.ContainsFunc(entries, percys), "the calendar has an entry for Percy")
	p.percysEntry = entries[slices.IndexFunc(entries, percys)]

	p.server.Run("destination", "disable", "paused")
	p.takeDestinationsDown()
	deliver(t, p.server, p.branch, olive.Custom("active", olive.Made))
	p.server.Settle()
	deliver(t, p.server, p.branch, olive.Custom("active", time.Now()).
		With("data.invitee.phone", "+44 20 7946 0000").With("data.metadata.user_id", "42"))

	// After five failures the next alert is at twenty, so the few that come with the upgrade raise none.
	wait.For(t, "each destination to fail five times", func() bool {
		enough := true
		for _, d := range destinations(p.server) {
			if slices.Contains(failing, d.Name) && d.Failures < 5 {
				p.server.Run("destination", "retry", d.Name)
				enough = false
			}
		}
		return enough
	})
	for _, name := range failing {
		waitForEvent(t, p.server, "alert.raised destination_failing "+name+" at level 5")
	}
}

func (p *practice) takeDestinationsDown() {
	for _, r := range []*receiver{p.crm, p.mail, p.calendar, p.paused} {
		r.setDown(true)
		r.take()
	}
}
