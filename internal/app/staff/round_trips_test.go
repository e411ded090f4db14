//go:build long

package staff_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/staff"
	"slotkeeper/internal/testkit/relay"
	"slotkeeper/internal/testkit/stafftest"
)

const (
	// maxRoundTrips is how often a page may wait for the database.
	maxRoundTrips = 12
	// maxRoundTripsToFetch is that for a page that first fetches its booking from the provider.
	// It also counts each call against the rate limit, and writes the answer to the ledger.
	maxRoundTripsToFetch = 30
)

var fetchingPages = []string{"{online}/at-provider/cancel", "{request}/at-provider/confirm"}

// countedPages has, with the other two lists, every route that takes a GET. crowdedPractice fills in the names.
var countedPages = []string{
	"/", "/account", "/my", "/my/feeds/n0/rotate", "/my/feeds/n0/remove",
	"/calendar?date={tomorrow}", "/calendar?date={tomorrow}&host={host}", "/calendar?date={tomorrow}&view=week",
	"/find", "/find?host={host}&minutes=660", "/find?minutes=660", "/find?minutes=600", "/find?service=n0",
	"/book", "/guests?q=rhea", "/reports", "/reports.csv",
	"/bookings", "/bookings?q=rhea&status=conflict&host={host}&service=n0", "/bookings?q=rhea", "/bookings.csv",
	"{lost}", "{request}", "{moved}", "{seat}", "{desk}", "{lost}/guest", "{moved}/guest",
	"{desk}/move", "{desk}/move?host=any", "{lost}/move?at=2090-03-01T10:00:00Z",
	"{lost}/ask-to-move", "{moved}/ask-to-move", "{desk}/ask-to-move", "{lost}/erase",
	"{desk}/at-provider/cancel",
	"/time-off", "/time-off/new", "/time-off/new?host={host}&date={tomorrow}",
	"{off}", "{off}/calls", "{off}/ask-all", "{off}/cancel-all", "{off}/remove",
	"/deliveries", "/deliveries/dismiss", "{delivery}", "/repairs",
	"/protection", "/protection/sources/calcom", "/protection/sources/calcom/off", "/protection/sources/calcom/give-up",
	"/settings", "/settings/business", "/settings/mail-template", "/settings/audit",
	"/settings/services", "/settings/service?name=n0", "/settings/service/remove?name=n0",
	"/settings/rooms", "/settings/room", "/settings/rooms/1", "/settings/rooms/1/remove",
	"/settings/sources", "/settings/source?provider=acuity", "/settings/sources/calcom",
	"/settings/sources/calcom/rotate", "/settings/sources/calcom/remove",
	"/settings/calendars", "/settings/calendar?account=work", "/settings/calendars/n0", "/settings/calendars/n0/remove",
	"/settings/calendar-account?kind=google&method=shared", "/settings/calendar-accounts/work",
	"/settings/calendar-accounts/work/remove",
	"/settings/feeds", "/settings/feeds/n0/rotate", "/settings/feeds/n0/remove",
	"/settings/destinations", "/settings/destination?kind=email", "/settings/destinations/n0",
	"/settings/destinations/n0/dismiss", "/settings/destinations/n0/rotate", "/settings/destinations/n0/remove",
	"/settings/hosts", "/settings/hosts/{host}", "/settings/hosts/{host}/remove",
	"/settings/hosts/merge?from=n0@example.com&into={host}", "/settings/hosts/shared",
	"/settings/users", "/settings/users/remove?email=sam@example.com", "/settings/users/unlink?email=sam@example.com",
	"/settings/sso", "/settings/sso/remove", "/settings/tokens", "/settings/tokens/n0/remove",
	"/settings/privacy", "/settings/privacy/erase?email=rhea.regular@example.com",
	"/live", "/static/app.css", "/login",
}

// countedRefusals are the pages that need a token which works once. They are tried without one.
var countedRefusals = []string{
	"/link/used", "/connect/link/used", "/connect/return?state=used&code=used",
	"/sso/start", "/sso/return?state=used&code=used",
}

func TestNoCrowdedPageMakesManyRoundTrips(t *testing.T) {
	t.Parallel()
	p := newCrowdedPractice(t)
	p.names["tomorrow"] = stafftest.At(1, 0).Format("2006-01-02")
	site := newCountedSite(t, p.Desk, stafftest.Admin, stafftest.Staff, hostUser)

	for _, page := range countedPages {
		assert.True(t, site.visit(p.fill(page), maxRoundTrips), "%s is shown to nobody", page)
	}
	for _, page := range fetchingPages {
		assert.True(t, site.visit(p.fill(page), maxRoundTripsToFetch), "%s is shown to nobody", page)
	}
	for _, page := range countedRefusals {
		site.visit(page, maxRoundTrips)
	}
	for _, route := range site.router.Routes() {
		if route.Method == http.MethodGet {
			assert.True(t, site.visited[route.Path], "countedPages lacks %s", route.Path)
		}
	}
}

func TestNoEmptyPageMakesManyRoundTrips(t *testing.T) {
	t.Parallel()
	site := newCountedSite(t, stafftest.Start(t), stafftest.Admin, stafftest.Staff)
	for _, page := range slices.Concat(countedPages, []string{"/calendar", "/calendar?view=week"}) {
		if !strings.Contains(page, "{") {
			site.visit(page, maxRoundTrips)
		}
	}
}

// countedSite serves the pages and does no background work, so all that passes its relay is a page's.
type countedSite struct {
	t      *testing.T
	desk   *stafftest.Desk
	relay  *relay.Relay
	router *echo.Echo
	// users is by address, and visited by route.
	users   map[string]*visitor
	visited map[string]bool
}

func newCountedSite(t *testing.T, desk *stafftest.Desk, emails ...string) *countedSite {
	site := &countedSite{
		t:       t,
		desk:    desk,
		relay:   relay.Start(t, desk.Config.DatabaseURL),
		router:  echo.New(),
		users:   map[string]*visitor{},
		visited: map[string]bool{},
	}
	cfg := desk.Config
	// With one connection, a page hangs if it keeps that while it waits for a shared read.
	cfg.DatabaseURL = site.relay.URL + "&pool_max_conns=1"
	instance, err := app.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(instance.Close)
	staff.Mount(site.router, instance)
	server := httptest.NewServer(site.router)
	t.Cleanup(server.Close)

	for _, email := range emails {
		link, err := instance.Users.SignInLink(t.Context(), auth.Operator, email)
		require.NoError(t, err)
		site.users[email] = stranger(t, server.URL)
		require.Equal(t, done, site.users[email].post(strings.TrimPrefix(link.URL, instance.PublicURL()), "").status)
	}
	return site
}

// visit checks the round trips of a path for each user, and reports whether any of them is shown it.
func (site *countedSite) visit(path string, limit int) (wasShown bool) {
	t := site.t
	c := site.router.NewContext(nil, nil)
	site.router.Router().Find(http.MethodGet, strings.Split(path, "?")[0], c)
	site.visited[c.Path()] = true

	for email, user := range site.users {
		// A page costs most just after a change, when nothing that the server remembers holds any more.
		_, err := site.desk.DB.Exec(t.Context(), `
			UPDATE directory_version SET token = gen_random_uuid();
			UPDATE changelog_head SET revision = revision + 1`)
		require.NoError(t, err)
		site.relay.Take()
		got := user.get(path)
		trips := onWarmConnections(site.relay.Take())
		assert.LessOrEqual(t, len(trips), limit, "%s for %s:\n%s", path, email, strings.Join(trips, "\n"))
		assert.Less(t, got.status, http.StatusInternalServerError, "%s for %s", path, email)
		wasShown = wasShown || got.status < http.StatusBadRequest
		t.Logf("%d round trips: %s for %s (%d)", len(trips), path, email, got.status)
	}
	return wasShown
}

// onWarmConnections describes round trips, without those that only a new or a long idle connection makes.
func onWarmConnections(trips []relay.RoundTrip) []string {
	var described []string
	for _, trip := range trips {
		text := trip.String()
		if text == "" || text == "-- ping" || strings.Contains(text, "default_transaction_isolation") {
			continue
		}
		var statements []string
		for _, sql := range trip {
			if !strings.Contains(sql, "set_config") {
				statements = append(statements, fmt.Sprintf("%.90s", relay.RoundTrip{sql}))
			}
		}
		described = append(described, fmt.Sprintf("%d: %s", len(statements), strings.Join(slices.Compact(statements), "; ")))
	}
	return described
}
