package staff_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/hours"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/standin"
)

// frontDesk is a business that works from 9 to 12 every day. Dana Whitfield is its host 1, and Luis Ortega its host 2.
type frontDesk struct {
	*stafftest.Desk
	t   *testing.T
	sam *visitor
}

func openFrontDesk(t *testing.T) frontDesk {
	d := stafftest.Start(t).AddSources(t)
	f := frontDesk{Desk: d, t: t, sam: signedIn(t, d, stafftest.Staff)}
	zone, err := hours.ParseZone(stafftest.Zone.String())
	require.NoError(t, err)
	_, err = d.Business.Set(t.Context(), auth.Operator, ledger.ProfileSettings{Timezone: &zone})
	require.NoError(t, err)
	f.setHours("mon-sun 9-12")
	f.addHost("Dana Whitfield", ledger.HostSettings{})
	f.addHost("Luis Ortega", ledger.HostSettings{})
	return f
}

func (f frontDesk) week(spec string) *hours.Week {
	week, err := hours.Parse(spec)
	require.NoError(f.t, err)
	return &week
}

func (f frontDesk) setHours(spec string) {
	_, err := f.Business.Set(f.t.Context(), auth.Operator, ledger.ProfileSettings{Hours: f.week(spec)})
	require.NoError(f.t, err)
}

func (f frontDesk) addHost(name string, settings ledger.HostSettings) {
	settings.Name = &name
	_, err := f.Hosts.Add(f.t.Context(), auth.Operator, standin.Email(name), settings)
	require.NoError(f.t, err)
}

func (f frontDesk) addRoom(name string, settings business.RoomSettings) {
	change := ledger.RoomChange{Name: name, New: true, RoomSettings: settings}
	_, err := f.Rooms.Change(f.t.Context(), auth.Operator, change)
	require.NoError(f.t, err)
}

func (f frontDesk) addTimeOff(off ledger.NewTimeOff) {
	_, err := f.TimeOff.Add(f.t.Context(), auth.Operator, off)
	require.NoError(f.t, err)
}

// visit books an hour here, whatever is in the way, and returns the path of its page.
func (f frontDesk) visit(guest, host string, start time.Time, service, location string) string {
	booked, err := f.Desk.Desk.Book(f.t.Context(), auth.Operator, ledger.NewBooking{
		Host:     host,
		Start:    start,
		End:      start.Add(time.Hour),
		Service:  service,
		Location: location,
		Invitee:  booking.Invitee{Name: guest},
		Override: ledger.Override{Force: true},
	})
	require.NoError(f.t, err)
	return "/bookings/" + booked.ID.String()
}

// bookedHere lists the bookings that were made here, by start.
func (f frontDesk) bookedHere() []booking.Booking {
	page, err := f.Bookings.List(f.t.Context(), auth.Operator, ledger.Filter{Source: booking.Desk})
	require.NoError(f.t, err)
	return page.Bookings
}

// column is the part of a page with the given id.
func (a answer) column(t *testing.T, id string) answer {
	t.Helper()
	for _, n := range a.nodes() {
		if attr(n, "id") == id {
			var part strings.Builder
			require.NoError(t, html.Render(&part, n))
			return answer{body: part.String()}
		}
	}
	t.Fatalf("nothing has the id %s: %s", id, a.text())
	return answer{}
}

// buttons returns, as a form would send it, each button with that name.
func (a answer) buttons(name string) (found []string) {
	for _, n := range a.nodes() {
		if n.Data == "button" && attr(n, "name") == name {
			found = append(found, url.Values{name: {attr(n, "value")}}.Encode())
		}
	}
	return found
}

// suggestion is the press of the button that offers a time. Its place among the others depends on the hour of the test.
func (a answer) suggestion(t *testing.T, start string) string {
	t.Helper()
	for _, n := range a.nodes() {
		if n.Data == "button" && attr(n, "name") == "instead" && strings.HasPrefix(n.FirstChild.Data, start) {
			return url.Values{"instead": {attr(n, "value")}}.Encode()
		}
	}
	require.FailNow(t, "no button offers "+start, a.text())
	return ""
}
