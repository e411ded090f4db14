//go:build long

package staff_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/calendar"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
	"slotkeeper/provider"
)

// sentMessages collects what a webhook destination is sent.
type sentMessages struct {
	mu     sync.Mutex
	bodies []string
}

func (s *sentMessages) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bodies = append(s.bodies, string(body))
}

func (s *sentMessages) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.bodies, "\n")
}

// everythingShown returns, by where it was found, the answer of every page that
// a link leads to, of every reading route of the API, of a full feed, and the database.
func everythingShown(t *testing.T, d *stafftest.Desk, admin *visitor) map[string]string {
	shown := map[string]string{"the database": d.Everything(t)}
	queue := []string{"/", "/bookings?status=canceled", "/bookings.csv", "/deliveries", "/repairs"}
	for ; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		// The calendar's links lead through all time.
		if _, seen := shown[path]; !seen && !strings.HasPrefix(path, "/calendar?") {
			page := admin.get(path)
			shown[path] = page.body
			queue = append(queue, page.links("/")...)
		}
	}

	name := fmt.Sprint("t", time.Now().UnixNano())
	token, err := d.Tokens.Add(t.Context(), auth.Operator, name, auth.Admin)
	require.NoError(t, err)
	program := stranger(t, d.URL).with("Authorization", "Bearer "+token.Secret)
	paths := []string{"/bookings", "/events?limit=1000", "/deliveries", "/hosts", "/status", "/sync"}
	for _, b := range d.Ledger(t) {
		paths = append(paths, "/bookings/"+b.ID.String())
		shown["calendar of "+b.URI] = admin.get("/calendar?date=" + b.StartsAt.In(stafftest.Zone).Format(time.DateOnly)).body
		for _, action := range provider.Actions {
			paths = append(paths, fmt.Sprintf("/bookings/%s/preview?deed=%s", b.ID, action))
		}
	}
	for _, path := range paths {
		shown["/api/v1"+path] = program.get("/api/v1" + path).body
	}
	feed, err := d.Feeds.Add(t.Context(), auth.Operator, service.FeedSpec{Name: name, Detail: calendar.Full})
	require.NoError(t, err)
	shown["the feed"] = strings.ReplaceAll(stranger(t, "").page(feed.URL).body, "\r\n ", "")
	return shown
}

func TestAnErasedPersonShowsNowhere(t *testing.T) {
	t.Parallel()
	const person = "Quentin Zaragoza"
	for name, open := range map[string]func(testing.TB) *standin.Server{
		"calendly": standin.Calendly,
		"calcom":   standin.Calcom,
		"acuity":   standin.Acuity,
	} {
		for _, byBooking := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " by booking ", byBooking), func(t *testing.T) {
				t.Parallel()
				api := open(t)
				d := stafftest.Start(t)
				d.Connect(t, "online", api)
				admin := signedIn(t, d, stafftest.Admin)
				deliver := func() {
					api.Flush()
					d.Settle(t)
				}
				single := api.Book(standin.Meeting{Start: stafftest.At(2, 9), Pending: name == "calcom"}, person)
				seat := api.Book(standin.Meeting{Start: stafftest.At(3, 9), Group: true}, person)
				leaver, stayer := api.Join(seat.Meeting, "Bo Reyes"), api.Join(seat.Meeting, "Cy Novak")
				api.Cancel(leaver, "")
				api.Mark(seat, name != "acuity")
				deliver()
				require.Contains(t, everythingShown(t, d, admin)["the feed"], person)

				if byBooking {
					admin.submit(stafftest.Path(single.URI)+"/erase", "")
					code, _, errs := d.Command(t, "", "erase", "--booking", booking.ID(seat.URI).String())
					require.Zero(t, code, errs)
				} else {
					admin.submit("/settings/privacy/erase", "email="+standin.Email(person))
				}
				sent := &sentMessages{}
				receiver := httptest.NewServer(sent)
				defer receiver.Close()
				d.AddWebhook(t, "crm", receiver.URL)

				moved := api.Move(single, stafftest.At(4, 9), 0)
				api.Cancel(stayer, "")
				deliver()
				api.Move(moved, stafftest.At(5, 9), 0)
				api.Take() // only a sync finds this one
				_, err := d.Sync.Now(t.Context(), auth.Operator, "online")
				require.NoError(t, err)
				_, err = d.Deliveries.ReplayRange(t.Context(), auth.Operator, time.Now().Add(-time.Hour), time.Time{})
				require.NoError(t, err)
				last := stafftest.At(5, 9).UTC().Format(time.RFC3339)
				wait.For(t, "the last booking to be sent", func() bool { return strings.Contains(sent.text(), last) })

				shown := everythingShown(t, d, admin)
				shown["the webhook"] = sent.text()
				for where, text := range shown {
					for line := range strings.Lines(strings.ToLower(text)) {
						assert.NotContains(t, line, "quentin", where)
						assert.NotContains(t, line, "zaragoza", where)
					}
				}
				assert.Contains(t, shown["/api/v1/bookings"], "Cy Novak")
				assert.NotContains(t, shown["the feed"], "event_types")
				d.Sound(t)
			})
		}
	}
}
