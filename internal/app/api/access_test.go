package api_test

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/api"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
)

// open marks a route that takes no API token.
const open auth.Role = ""

// needs is the least role for every route that the package mounts.
var needs = map[string]auth.Role{
	"GET /api/v1/bookings":                    auth.Reader,
	"GET /api/v1/bookings/:id":                auth.Reader,
	"POST /api/v1/bookings/:id/keep":          auth.Staff,
	"POST /api/v1/bookings/:id/allow-overlap": auth.Staff,
	"POST /api/v1/bookings/:id/guest-knows":   auth.Staff,
	"POST /api/v1/bookings/:id/release":       auth.Staff,
	"POST /api/v1/bookings/:id/undo":          auth.Staff,
	"POST /api/v1/bookings/:id/cancel":        auth.Staff,
	"POST /api/v1/bookings/:id/refresh":       auth.Staff,
	"POST /api/v1/bookings/:id/confirm":       auth.Staff,
	"POST /api/v1/bookings/:id/decline":       auth.Staff,
	"POST /api/v1/bookings/:id/no-show":       auth.Staff,
	"GET /api/v1/bookings/:id/preview":        auth.Staff,
	"GET /api/v1/sync":                        auth.Reader,
	"GET /api/v1/reports/summary":             auth.Reader,
	"GET /api/v1/bookings/:id/guest":          auth.Reader,
	"GET /api/v1/protection":                  auth.Reader,
	"POST /api/v1/protection/check":           auth.Staff,
	"POST /api/v1/sources/:name/protect":      auth.Admin,
	"GET /api/v1/hosts":                       auth.Reader,
	"POST /api/v1/hosts":                      auth.Admin,
	"GET /api/v1/hosts/:host":                 auth.Reader,
	"PATCH /api/v1/hosts/:host":               auth.Admin,
	"DELETE /api/v1/hosts/:host":              auth.Admin,
	"GET /api/v1/business":                    auth.Reader,
	"PATCH /api/v1/business":                  auth.Admin,
	"GET /api/v1/services":                    auth.Reader,
	"POST /api/v1/services":                   auth.Admin,
	"PATCH /api/v1/services/:name":            auth.Admin,
	"DELETE /api/v1/services/:name":           auth.Admin,
	"GET /api/v1/rooms":                       auth.Reader,
	"POST /api/v1/rooms":                      auth.Admin,
	"POST /api/v1/rooms/preview":              auth.Admin,
	"GET /api/v1/rooms/:name":                 auth.Reader,
	"PATCH /api/v1/rooms/:name":               auth.Admin,
	"POST /api/v1/rooms/:name/preview":        auth.Admin,
	"DELETE /api/v1/rooms/:name":              auth.Admin,
	"GET /api/v1/time-off":                    auth.Reader,
	"POST /api/v1/time-off":                   auth.Staff,
	"POST /api/v1/time-off/preview":           auth.Staff,
	"PATCH /api/v1/time-off/:id":              auth.Staff,
	"DELETE /api/v1/time-off/:id":             auth.Staff,
	"GET /api/v1/availability":                auth.Reader,
	"GET /api/v1/notices":                     auth.Reader,
	"POST /api/v1/notices/:id/accept":         auth.Staff,
	"POST /api/v1/bookings":                   auth.Staff,
	"POST /api/v1/bookings/:id/move":          auth.Staff,
	"DELETE /api/v1/bookings/:id/no-show":     auth.Staff,
	"GET /api/v1/deliveries":                  auth.Reader,
	"GET /api/v1/status":                      auth.Reader,
	"GET /api/v1/events":                      auth.Reader,
	"GET /api/v1/events/stream":               auth.Reader,
	"GET /api/v1/calendars":                   auth.Admin,
	"GET /api/v1/calendars/:name":             auth.Admin,
	"POST /api/v1/calendars/:name/sync":       auth.Admin,
	"GET /api/v1/calendar-accounts":           auth.Admin,
	"GET /api/v1/audit":                       auth.Admin,
	"GET /api/v1/bookings/:id/follow-up":      auth.Reader,
	"POST /api/v1/bookings/:id/notes":         auth.Staff,
	"DELETE /api/v1/bookings/:id/notes/:note": auth.Staff,
	"GET /api/v1/bookings/:id/ask-to-move":    auth.Reader,
	"POST /api/v1/bookings/:id/ask-to-move":   auth.Staff,
	"POST /api/v1/bookings/:id/notify":        auth.Staff,
	"GET /api/v1/time-off/:id/calls":          auth.Reader,
	"POST /api/v1/time-off/:id/ask-all":       auth.Staff,
	"POST /api/v1/time-off/:id/cancel-all":    auth.Staff,
	"GET /api/v1/mail-template":               auth.Reader,
	"PATCH /api/v1/mail-template":             auth.Admin,
	"GET /api/v1/sources":                     auth.Admin,
	"POST /api/v1/sources":                    auth.Admin,
	"GET /api/v1/sources/:name":               auth.Admin,
	"PATCH /api/v1/sources/:name":             auth.Admin,
	"DELETE /api/v1/sources/:name":            auth.Admin,
	"POST /api/v1/sources/:name/rotate":       auth.Admin,
	"POST /api/v1/sources/:name/connect":      auth.Admin,
	"POST /api/v1/sources/:name/sync":         auth.Admin,
	"GET /api/v1/feeds":                       auth.Admin,
	"POST /api/v1/feeds":                      auth.Admin,
	"GET /api/v1/feeds/:name":                 auth.Admin,
	"PATCH /api/v1/feeds/:name":               auth.Admin,
	"DELETE /api/v1/feeds/:name":              auth.Admin,
	"POST /api/v1/feeds/:name/rotate":         auth.Admin,
	"GET /api/v1/destinations":                auth.Admin,
	"POST /api/v1/destinations":               auth.Admin,
	"GET /api/v1/destinations/:name":          auth.Admin,
	"PATCH /api/v1/destinations/:name":        auth.Admin,
	"DELETE /api/v1/destinations/:name":       auth.Admin,
	"GET /api/v1/destinations/:name/attempts": auth.Admin,
	"POST /api/v1/destinations/:name/rotate":  auth.Admin,
	"POST /api/v1/destinations/:name/test":    auth.Admin,
	"POST /api/v1/destinations/:name/fill":    auth.Admin,
	"POST /api/v1/destinations/:name/retry":   auth.Admin,
	"POST /api/v1/destinations/:name/dismiss": auth.Admin,
	"POST /api/v1/destinations/:name/disable": auth.Admin,
	"POST /api/v1/destinations/:name/enable":  auth.Admin,
	"POST /api/v1/replay":                     auth.Admin,
	"GET /api/openapi.json":                   open,
	"GET /feeds/:file":                        open,
	"HEAD /feeds/:file":                       open,
}

// forHosts are the routes that a host's token can call, for what is their own.
var forHosts = []string{
	"GET /bookings", "POST /bookings", "GET /bookings/:id", "GET /bookings/:id/guest", "GET /bookings/:id/preview",
	"POST /bookings/:id/keep", "POST /bookings/:id/allow-overlap", "POST /bookings/:id/guest-knows",
	"POST /bookings/:id/release", "POST /bookings/:id/undo", "POST /bookings/:id/cancel", "POST /bookings/:id/refresh",
	"POST /bookings/:id/confirm", "POST /bookings/:id/decline", "POST /bookings/:id/move",
	"POST /bookings/:id/no-show", "DELETE /bookings/:id/no-show",
	"GET /bookings/:id/follow-up", "POST /bookings/:id/notes", "DELETE /bookings/:id/notes/:note",
	"GET /bookings/:id/ask-to-move", "POST /bookings/:id/ask-to-move", "POST /bookings/:id/notify",
	"GET /time-off", "POST /time-off", "POST /time-off/preview", "PATCH /time-off/:id", "DELETE /time-off/:id",
	"GET /time-off/:id/calls", "POST /time-off/:id/ask-all", "POST /time-off/:id/cancel-all",
	"GET /hosts", "GET /hosts/:host", "PATCH /hosts/:host",
	"GET /calendars", "GET /calendars/:name", "POST /calendars/:name/sync",
	"GET /business", "GET /services", "GET /rooms", "GET /rooms/:name", "GET /availability",
	"GET /notices", "POST /notices/:id/accept", "GET /reports/summary", "GET /events", "GET /events/stream",
}

func mayCall(role auth.Role, route string) bool {
	if role == auth.Host {
		return slices.Contains(forHosts, strings.Replace(route, "/api/v1", "", 1))
	}
	return auth.Actor{Role: role}.Can(needs[route])
}

// refusedHere has the status of the routes whose subject the test does not make.
var refusedHere = map[string]int{
	"GET /api/v1/time-off/:id/calls":          http.StatusNotFound,
	"GET /api/v1/bookings/:id/ask-to-move":    http.StatusConflict,
	"DELETE /api/v1/bookings/:id/notes/:note": http.StatusNotFound,
}

// bodyFor is a body that a route takes. A request without one is refused before its role is looked at.
func bodyFor(route string) string {
	const period = `"starts_at": "2130-03-05", "ends_at": "2130-03-06"`
	switch strings.Replace(route, "/api/v1", "", 1) {
	case "POST /bookings":
		return `{"host": 1, "invitee": {"name": "Bob"}, ` + period + `}`
	case "POST /time-off", "POST /time-off/preview":
		return `{"host": 1, "starts_at": "2130-04-05", "ends_at": "2130-04-06"}`
	case "POST /hosts":
		return `{"email": "kim@example.com"}`
	case "POST /rooms", "POST /rooms/preview":
		return `{"name": "Van"}`
	case "POST /services":
		return `{"name": "Massage", "minutes": 30}`
	case "PATCH /services/:name":
		return `{"minutes": 30}`
	}
	return `{}`
}

// turnOf puts reading first, while all that the paths name is still there.
// Removing the host comes last, since that suspends their token.
func turnOf(route *echo.Route) int {
	switch {
	case route.Method == http.MethodGet:
		return 0
	case route.Method == http.MethodDelete && route.Path == "/api/v1/hosts/:host":
		return 2
	}
	return 1
}

func TestEveryRouteWithEachRoleAndNone(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	id := strings.TrimPrefix(pathOf(f.book("ann", lee, ten)), "/bookings/")
	feed, err := f.Feeds.Add(ctx, auth.Operator, service.FeedSpec{Name: "all"})
	require.NoError(t, err)
	revoked, err := f.Tokens.Add(ctx, auth.Operator, "revoked", auth.Admin)
	require.NoError(t, err)
	require.NoError(t, f.Tokens.Remove(ctx, auth.Operator, "revoked"))
	f.call(auth.Admin, "POST /rooms", `{"name": "Gym"}`).created(t)
	lees, err := f.Tokens.Add(ctx, auth.Operator, "host", auth.Host, service.ForHost("1"))
	require.NoError(t, err)
	f.tokens[auth.Host] = lees.Secret
	fill := strings.NewReplacer(":id", id, ":host", "1", ":name", "gym",
		"/feeds/:file", strings.TrimPrefix(feed.URL, f.URL))

	e := echo.New()
	api.Mount(e, f.Server.App)
	api.MountFeeds(e, f.Server.App)
	assert.Equal(t, len(needs), len(e.Routes()), "routes in the table and routes mounted")
	routes := e.Routes()
	slices.SortFunc(routes, func(a, b *echo.Route) int {
		return cmp.Or(cmp.Compare(turnOf(a), turnOf(b)), cmp.Compare(a.Method+a.Path, b.Method+b.Path))
	})
	for _, route := range routes {
		name, url := route.Method+" "+route.Path, f.URL+fill.Replace(route.Path)
		need, listed := needs[name]
		require.True(t, listed, "%s is missing from the table", name)
		if need == open {
			assert.Equal(t, http.StatusOK, ask(t, route.Method, url).status, name)
			continue
		}
		for _, header := range []string{"", "Bearer", "Bearer " + revoked.Secret, "Basic " + f.tokens[auth.Admin]} {
			got := ask(t, route.Method, url+"?nonsense", "Authorization", header)
			assert.Contains(t, got.problem(t, http.StatusUnauthorized), "token add", name)
			assert.Equal(t, "Bearer", got.header.Get("WWW-Authenticate"))
		}
		if route.Path == "/api/v1/availability" {
			url += "?minutes=30"
		}
		for _, role := range auth.Roles {
			got := send(t, route.Method, url, bodyFor(name), "Authorization", "bearer "+f.tokens[role])
			switch {
			case !mayCall(role, name):
				assert.Contains(t, got.problem(t, http.StatusForbidden), "has the "+string(role)+" role", name)
			case refusedHere[name] != 0:
				assert.Equal(t, refusedHere[name], got.status, "%s as %s", name, role)
			case need == auth.Reader:
				assert.Equal(t, http.StatusOK, got.status, "%s as %s", name, role)
			default: // the subject's state may refuse the action, but the role must not
				allowed := []int{http.StatusOK, http.StatusBadRequest, http.StatusConflict}
				if !strings.HasPrefix(route.Path, "/api/v1/bookings/") {
					allowed = append(allowed, http.StatusCreated, http.StatusNoContent, http.StatusNotFound)
				}
				assert.Contains(t, allowed, got.status, "%s as %s", name, role)
			}
		}
	}
}

func TestOnlyAdminsManageAccessAndFeeds(t *testing.T) {
	f, ctx, who := newFixture(t), t.Context(), auth.Actor{Name: "sam@example.com", Role: auth.Staff}
	spec := service.FeedSpec{Name: "all"}
	for i, err := range []error{
		second(f.Users.List(ctx, who)), second(f.Users.Add(ctx, who, who.Name, auth.Admin, "long enough")),
		second(f.Users.Invite(ctx, who, who.Name, auth.Admin)), second(f.Users.ResetLink(ctx, who, who.Name)),
		second(f.Users.SignInLink(ctx, who, who.Name)), f.Users.Set(ctx, who, who.Name, auth.Admin, ""),
		f.Users.Remove(ctx, who, who.Name),
		second(f.Tokens.List(ctx, who)), second(f.Tokens.Add(ctx, who, "mine", auth.Admin)),
		f.Tokens.SetRole(ctx, who, "reader", auth.Admin), f.Tokens.Remove(ctx, who, "admin"),
		second(f.Feeds.List(ctx, who)), second(f.Feeds.Get(ctx, who, "all")), second(f.Feeds.Add(ctx, who, spec)),
		second(f.Feeds.Change(ctx, who, "all", service.FeedChange{})),
		second(f.Feeds.Rotate(ctx, who, "all")), f.Feeds.Remove(ctx, who, "all"),
	} {
		assert.ErrorContains(t, err, "needs the admin role", "call %d", i)
	}
}

func second[T any](_ T, err error) error { return err }
