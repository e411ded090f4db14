//go:build long

package prevent_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/standin"
)

// The clinic has a doctor, who is host 0, and three therapists, who share a room for two.
const (
	hostCount    = 4
	doctor       = 0
	roomCapacity = 2
)

const day = 24 * time.Hour

// menu is the services of one kind of host.
type menu struct{ visit, request, class standin.Service }

var (
	doctors = menu{
		visit:   standin.Service{ID: 1, Name: "Consultation"},
		request: standin.Service{ID: 2, Name: "Second opinion", NeedsConfirmation: true},
		class:   standin.Service{ID: 3, Name: "Back school", Length: 45 * time.Minute},
	}
	therapists = menu{
		visit:   standin.Service{ID: 4, Name: "Physiotherapy", Length: 45 * time.Minute},
		request: standin.Service{ID: 5, Name: "Massage", NeedsConfirmation: true},
		class:   standin.Service{ID: 6, Name: "Pilates", Length: 45 * time.Minute},
	}
)

func (m menu) all() []standin.Service { return []standin.Service{m.visit, m.request, m.class} }

func menuOf(host int) menu {
	if host == doctor {
		return doctors
	}
	return therapists
}

func emailOf(host int) string { return standin.Email(standin.HostName(host)) }

// clinic is a server, with a source named after each of its three providers, and a calendar for each host.
type clinic struct {
	*harness.Instance
	t *testing.T

	calendly, calcom, acuity *standin.Server
	google, microsoft        *calendars.Server
	calendars                []*calendars.Calendar
}

func (c *clinic) providers() []*standin.Server {
	return []*standin.Server{c.calendly, c.acuity, c.calcom}
}

// openClinic sets up all that is needed to catch double bookings, and nothing that prevents them.
func openClinic(t *testing.T) *clinic {
	c := &clinic{
		t:         t,
		calendly:  standin.Calendly(t),
		calcom:    standin.Calcom(t),
		acuity:    standin.Acuity(t),
		google:    calendars.Google(t),
		microsoft: calendars.Microsoft(t),
	}
	for host := range hostCount {
		c.calendars = append(c.calendars, c.calendarServerOf(host).AddCalendar(emailOf(host)))
	}
	c.calendly.Edit(func() { c.calendly.Calendar = c.readCalendar })

	c.Instance = harness.New(t, pgtest.URL(t))
	c.Token = c.AddToken("test", "admin")
	for _, api := range c.providers() {
		c.addSource(api)
	}
	c.Start()
	for _, api := range c.providers() {
		c.Run("source", "connect", api.Name)
	}
	c.matchAcuityCalendars()

	room := []string{"room", "add", "Gym", "--capacity", strconv.Itoa(roomCapacity)}
	for _, service := range therapists.all() {
		room = append(room, "--service", service.Name)
	}
	for host := doctor + 1; host < hostCount; host++ {
		room = append(room, "--blocks", emailOf(host))
	}
	c.Run(room...)
	return c
}

func (c *clinic) calendarServerOf(host int) *calendars.Server {
	if host%2 == 0 {
		return c.google
	}
	return c.microsoft
}

// addSource adds a provider at which each host has had a visit.
func (c *clinic) addSource(api *standin.Server) {
	api.Edit(func() { api.HostCount = hostCount })
	lastWeek := time.Now().Add(-7 * day).Add(time.Duration(slices.Index(c.providers(), api)) * time.Hour)
	for host := range hostCount {
		api.Book(standin.Meeting{Host: host, Start: lastWeek}, "Early Bird")
	}
	api.Take()
	flags := []string{"--api-url", api.URL, "--api-token-file", harness.File(c.t, standin.Token)}
	if api == c.acuity {
		flags = append(flags, "--api-user", standin.User)
	}
	c.Run(append([]string{"source", "add", api.Name, "--provider", api.Name}, flags...)...)
}

// matchAcuityCalendars says whose each is, as Acuity's appointments name their hosts without an address.
func (c *clinic) matchAcuityCalendars() {
	type host struct {
		ID          json.RawMessage
		Name, Email string
	}
	for _, listed := range harness.List[host](c.Client, "/api/v1/hosts") {
		if listed.Email == "" {
			c.Run("host", "merge", standin.Email(listed.Name), plain(listed.ID))
		}
	}
	require.Len(c.t, harness.List[host](c.Client, "/api/v1/hosts"), len(c.calendars))
}

// plain is an id without its quotes, if it has any.
func plain(id json.RawMessage) string { return strings.Trim(string(id), `"`) }

// protect turns on each provider's channel, and confirm-when-free.
func (c *clinic) protect() {
	for _, server := range []*calendars.Server{c.google, c.microsoft} {
		c.Run(append([]string{"calendar-account", "add", server.Kind}, server.AccountFlags()...)...)
	}
	for host := range hostCount {
		name := "host-" + strconv.Itoa(host)
		c.Run("calendar", "add", name, "--host", emailOf(host), "--account", c.calendarServerOf(host).Kind)
		c.Run("calendar", "sync", name)
		key := harness.File(c.t, standin.HostToken(host))
		c.Run("source", "protect", c.calcom.Name, "--host", emailOf(host), "--api-token-file", key)
	}
	c.Run("source", "protect", c.acuity.Name)
	c.Run("source", "sync", c.acuity.Name) // no webhook tells of a new class, so it would take up to a minute
	c.Run("source", "set", c.calcom.Name,
		"--confirm-when-free", doctors.request.Name, "--confirm-when-free", therapists.request.Name)
}

// readCalendar is how Calendly sees a host's calendar.
func (c *clinic) readCalendar(host int, _, _ time.Time) []standin.BusyTime {
	var busy []standin.BusyTime
	for _, event := range c.calendars[host].Events() {
		if event.ShowAs != calendars.Free {
			busy = append(busy, standin.BusyTime{ID: event.ID, Start: event.Start, End: event.End})
		}
	}
	return busy
}

// writeCopies has Calendly write its own bookings into the hosts' calendars.
func (c *clinic) writeCopies() {
	c.calendly.WriteCopies(func(written standin.Copy) string {
		calendar := c.calendars[written.Host]
		if written.Canceled {
			calendar.Delete(written.ID)
			return ""
		}
		return calendar.Add(calendars.Event{
			Summary: written.Summary, Description: written.Description, Start: written.Start, End: written.End,
		})
	})
}

// addTimeOff returns the path by which to remove it. whose is a member of a JSON object.
func (c *clinic) addTimeOff(whose string, during span) string {
	resp := c.Call(http.MethodPost, "/api/v1/time-off", fmt.Sprintf(`{%s, %s}`, whose, during.members()))
	require.NoError(c.t, resp.Expect(http.StatusCreated))
	var added struct{ ID json.RawMessage }
	require.NoError(c.t, json.Unmarshal([]byte(resp.Body), &added))
	return "/api/v1/time-off/" + plain(added.ID)
}

// members gives a span as the API takes it.
func (s span) members() string {
	return fmt.Sprintf(`"starts_at": %q, "ends_at": %q`, s.start.Format(time.RFC3339), s.end.Format(time.RFC3339))
}

// awaitBlocks returns once all that the ledger knows has been written out. It does not know what that is, which is
// for the guests to find out. It adds time off after the month, and removes it: each channel is written by one run
// after another, so the run that takes that mark away begins after the end of one that had seen all the rest.
func (c *clinic) awaitBlocks() {
	mark := span{firstDay.Add(35 * day), firstDay.Add(35*day + time.Hour)}
	path := c.addTimeOff(`"everyone": true`, mark)
	c.awaitMark(mark, true)
	require.NoError(c.t, c.Call(http.MethodDelete, path, "").Expect(http.StatusNoContent))
	c.awaitMark(mark, false)
}

// awaitMark leaves out Cal.com, whose feed is made when it is asked for.
func (c *clinic) awaitMark(mark span, isWanted bool) {
	c.Process.WaitFor("the channels to be written", func() error {
		for host := range hostCount {
			inCalendar := len(c.calendars[host].Busy(mark.start, mark.end)) > 0
			atAcuity := slices.ContainsFunc(c.acuity.Blocks(host), func(block standin.Block) bool {
				return mark.overlaps(span{block.Start, block.End})
			})
			if inCalendar != isWanted || atAcuity != isWanted {
				return fmt.Errorf("host %d has the mark in their calendar: %t, and at Acuity: %t", host, inCalendar, atAcuity)
			}
		}
		return nil
	})
}
