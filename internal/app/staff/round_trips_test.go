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

// countedPages has every route that takes a GET. crowdedPractice fills in the names.
var countedPages = []string{
	"/", "/account", "/my", "/my/feeds/n0/rotate", "/my/feeds/n0/remove",
	"/calendar?date={tomorrow}", "/calendar?date={tomorrow}&host={host}", "/calendar?date={tomorrow}&view=week",
	"/find", "/find?host={host}&minutes=660", "/book", "/guests?q=rhea", "/reports", "/reports.csv",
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
	"/live", "/static/app.css",
}

// countedRefusals are the pages that need a token which works once. They are tried without one.
var countedRefusals = []string{
	"/link/used", "/connect/link/used", "/connect/return?state=used&code=used",
	"/sso/start", "/sso/return?state=used&code=used",
}

func TestNoPageMakesManyRoundTrips(t *testing.T) {
	t.Parallel()
	p := newCrowdedPractice(t)
	p.names["tomorrow"] = stafftest.At(1, 0).Format("2006-01-02")

	// This instance does no background work, so all that passes the relay is a page's.
	counter := relay.Start(t, p.Config.DatabaseURL)
	cfg := p.Config
	cfg.DatabaseURL = counter.URL
	instance, err := app.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(instance.Close)
	router := echo.New()
	staff.Mount(router, instance)
	site := httptest.NewServer(router)
	t.Cleanup(site.Close)

	untried := map[string]bool{}
	for _, route := range router.Routes() {
		if route.Method == http.MethodGet {
			untried[route.Path] = true
		}
	}
	users := map[string]*visitor{}
	for _, email := range []string{stafftest.Admin, stafftest.Staff, hostUser} {
		link, err := instance.Users.SignInLink(t.Context(), auth.Operator, email)
		require.NoError(t, err)
		users[email] = stranger(t, site.URL)
		require.Equal(t, done, users[email].post(strings.TrimPrefix(link.URL, instance.PublicURL()), "").status)
	}
	users[stafftest.Admin].page("/") // The first page loads the business, and looks for overlaps with busy time.

	for _, page := range slices.Concat(countedPages, fetchingPages, countedRefusals, []string{"/login"}) {
		path := p.fill(page)
		c := router.NewContext(nil, nil)
		router.Router().Find(http.MethodGet, strings.Split(path, "?")[0], c)
		delete(untried, c.Path())

		limit := maxRoundTrips
		if slices.Contains(fetchingPages, page) {
			limit = maxRoundTripsToFetch
		}
		wasShown := slices.Contains(countedRefusals, page)
		for email, user := range users {
			counter.Take()
			got := user.get(path)
			trips := onWarmConnections(counter.Take())
			assert.LessOrEqual(t, len(trips), limit, "%s for %s:\n%s", page, email, strings.Join(trips, "\n"))
			assert.Less(t, got.status, http.StatusInternalServerError, "%s for %s", page, email)
			wasShown = wasShown || got.status < http.StatusBadRequest
			t.Logf("%d round trips: %s for %s (%d)", len(trips), page, email, got.status)
		}
		assert.True(t, wasShown, "%s is shown to nobody", page)
	}
	assert.Empty(t, untried, "routes that countedPages lacks")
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
