//go:build long

package staff_test

import (
	"bufio"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/api"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/app/staff"
	"slotkeeper/internal/testkit/stafftest"
)

// walk tries every mounted route with the ids, filters and bodies that lead towards the
// planted guest. It lists no routes itself, so one that is added later is tried too.
type walk struct {
	*sharedRoom
	secrets []string
	// found has, for each secret that an answer had, the first request that got it.
	found map[string]string
}

func (w *sharedRoom) newWalk(secrets ...[]string) *walk {
	return &walk{sharedRoom: w, secrets: slices.Concat(secrets...), found: map[string]string{}}
}

// mounted returns the routes that mount adds, those that only read first.
func mounted(mount func(*echo.Echo)) []*echo.Route {
	router := echo.New()
	mount(router)
	routes := router.Routes()
	order := []string{http.MethodGet, http.MethodHead, http.MethodPatch, http.MethodPost, http.MethodDelete}
	slices.SortFunc(routes, func(a, b *echo.Route) int {
		if a.Method != b.Method {
			return slices.Index(order, a.Method) - slices.Index(order, b.Method)
		}
		return strings.Compare(b.Path, a.Path) // so a booking is moved and kept before it is canceled
	})
	return routes
}

var pathParameter = regexp.MustCompile(`:[a-z]+`)

// paths fills a route's parameters in every way that names something.
func (w *walk) paths(pattern string) []string {
	parameter := pathParameter.FindString(pattern)
	values := []string{"Pool", "clinic", w.ownHost, w.anotherHost, w.theirs[0].ID.String()}
	switch {
	case parameter == "":
		return []string{pattern}
	case parameter == ":deed":
		values = []string{"confirm", "cancel"}
	case parameter == ":note":
		values = values[:1]
	case strings.Contains(pattern, "/bookings/:"):
		values = nil
		for _, b := range []booking.Booking{w.lost, w.won, w.coHosted, w.request, w.madeHere, w.theirs[0], w.theirs[5]} {
			values = append(values, b.ID.String())
		}
	case strings.Contains(pattern, "/time-off/:"):
		values = []string{w.ownOff.String(), w.othersOff.String()}
	}
	var paths []string
	for _, value := range values {
		paths = append(paths, w.paths(strings.Replace(pattern, parameter, value, 1))...)
	}
	return paths
}

func day(days int) string { return stafftest.At(days, 0).Format(time.DateOnly) }

func (w *walk) queries(pattern string) []string {
	if strings.Contains(pattern, ":") {
		return []string{"", "deed=confirm", "host=" + w.anotherHost}
	}
	period := "from=" + day(0) + "&to=" + day(9)
	return []string{
		"", "q=zel", "q=quarr&when=all", "q=0199", "q=maya", "host=" + w.anotherHost, "room=Pool", "status=conflict",
		"uri=" + url.QueryEscape(w.theirs[0].URI), "meeting=" + url.QueryEscape(w.theirs[0].Meeting),
		"date=" + day(1), "date=" + day(2) + "&location=Elsewhere", "date=" + day(4), "date=" + day(7),
		"view=week&date=" + day(1), "view=week&date=" + day(7), period, period + "&by=service", "minutes=30",
		"after=0&limit=1000",
	}
}

// forms are for the page, and bodies for the API. Most ask for the room while the planted guest has it.
func (w *walk) forms() []string {
	taken := "&name=Ada&service=Consultation&date=" + day(3) + "&start=10:00&end=11:00&first_day=" + day(1)
	own := "key=a&host=" + w.ownHost + "&who=" + w.ownHost + taken
	return []string{
		own + "&seen=earlier&text=A+note",
		own + "&seen=" + url.QueryEscape(w.ownHost+"@"+w.madeHere.StartsAt.UTC().Format(time.RFC3339)) + "&force=yes",
		"key=b&seen=earlier&host=" + w.anotherHost + "&who=" + w.anotherHost + taken,
	}
}

func (w *walk) bodies() []string {
	start := fmt.Sprintf(`"starts_at": %q`, stafftest.At(3, 10).Format(time.RFC3339))
	period := fmt.Sprintf(`%s, "ends_at": %q`, start, stafftest.At(3, 11).Format(time.RFC3339))
	visit := period + `, "service": "Consultation", "invitee": {"name": "Ada"}`
	bodies := []string{`{}`, `{"force": true}`, `{"text": "A note"}`, `{` + start + `}`}
	bodies = append(bodies, `{`+period+`, "room": "Pool"}`)
	for _, host := range []string{w.ownHost, w.anotherHost} {
		bodies = append(bodies, `{"host": `+host+`}`, `{"host": `+host+`, `+period+`}`, `{"host": `+host+`, `+visit+`}`)
	}
	return bodies
}

// try notes the secrets in an answer, but for those that the request itself had.
// It reports whether the caller's role may use the route at all.
func (w *walk) try(v *visitor, method, target, body string) bool {
	got := v.do(method, target, body)
	if got.header.Get("Content-Type") == "text/event-stream" && strings.Contains(target, "/api/") {
		return true // streamed reads these
	}
	request := method + " " + target + " " + body
	assert.NotEqual(w.t, http.StatusInternalServerError, got.status, request)
	w.search(request, got.body+fmt.Sprint(got.header))
	if next := got.header.Get("Location"); got.status == http.StatusSeeOther && method == http.MethodPost {
		w.search(request, v.get(next).body) // it has the message
	}
	return got.status != http.StatusForbidden || !strings.Contains(got.body, " role, and ")
}

func (w *walk) search(request, text string) {
	asked, _ := url.QueryUnescape(request)
	for _, secret := range w.secrets {
		if w.found[secret] == "" && strings.Contains(text, secret) && !strings.Contains(asked, secret) {
			w.found[secret] = request
		}
	}
}

// routes tries each of the routes. With no bodies, it only reads.
func (w *walk) routes(v *visitor, routes []*echo.Route, bodies []string) {
	for _, route := range routes {
		if route.Path == "/logout" {
			continue
		}
		w.route(v, route, bodies)
	}
}

func (w *walk) route(v *visitor, route *echo.Route, bodies []string) {
	for _, path := range w.paths(route.Path) {
		if route.Method == http.MethodGet {
			for _, query := range w.queries(route.Path) {
				if !w.try(v, route.Method, path+"?"+query, "") {
					return
				}
			}
			continue
		}
		for _, body := range bodies {
			if !w.try(v, route.Method, path, body) {
				return
			}
		}
	}
}

func (w *walk) pages(v *visitor, forms []string) {
	w.routes(v, mounted(func(e *echo.Echo) { staff.Mount(e, w.Server.App) }), forms)
}

func (w *walk) api(v *visitor, bodies []string) {
	routes := mounted(func(e *echo.Echo) {
		api.Mount(e, w.Server.App)
		api.MountFeeds(e, w.Server.App)
	})
	w.routes(v.with("Content-Type", "application/json"), routes, bodies)
	w.search("the stream of events", w.streamed(v))
}

// streamed returns all of the change log that a stream gives, up to a booking of the host's that it makes.
func (w *sharedRoom) streamed(v *visitor) string {
	response := v.open(http.MethodGet, "/api/v1/events/stream?after=0", "")
	defer response.Body.Close()
	require.Equal(w.t, http.StatusOK, response.StatusCode)
	w.lastDay++
	last := w.BookHere(w.t, booking.Invitee{Name: "Last"}, stafftest.At(20+w.lastDay, 9))
	var text strings.Builder
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() && !strings.Contains(lines.Text(), last.ID.String()) {
		text.WriteString(lines.Text() + "\n")
	}
	require.Contains(w.t, lines.Text(), last.ID.String())
	return text.String()
}

// references are the ids and URIs of others' bookings.
func (w *sharedRoom) references() []string {
	var references []string
	for _, b := range w.theirs {
		references = append(references, b.ID.String(), b.URI)
	}
	return references
}

func TestAHostFindsAColleaguesGuestInNoAnswer(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"page", "API"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			w := newSharedRoom(t)
			before := w.Ledger(t)
			walk := w.newWalk(plantedNames, plantedContact, plantedText, w.references(), []string{"Maya"})
			if way == "page" {
				walk.pages(w.signedIn(), walk.forms())
			} else {
				walk.api(w.hostToken(), walk.bodies())
			}
			assert.Contains(t, walk.found, "Maya", "their own guest")
			delete(walk.found, "Maya")
			assert.Empty(t, walk.found)

			after := w.Ledger(t)
			for _, b := range w.theirs {
				was, is := before[b.URI], after[b.URI]
				assert.Equal(t, was.StartsAt, is.StartsAt)
				assert.Equal(t, was.Hosts, is.Hosts)
				assert.Contains(t, []booking.Status{was.Status, booking.StatusActive}, is.Status, "it may only gain its time")
			}
			assert.Contains(t, w.token("check", auth.Staff).call("GET /time-off", "").body, "Chemotherapy")
		})
	}
}

func TestATokenFindsWhatItsLevelLeavesOutInNoAnswer(t *testing.T) {
	t.Parallel()
	all := slices.Concat(plantedNames, plantedContact, plantedText)
	for level, want := range map[string][]string{
		"names":   plantedNames,
		"contact": slices.Concat(plantedNames, plantedContact),
		"full":    all, // this shows that the walk would find each
	} {
		t.Run(level, func(t *testing.T) {
			t.Parallel()
			w := newSharedRoom(t)
			walk := w.newWalk(all)
			bodies := []string{`{}`, `{"text": "A note"}`}
			walk.api(w.token("crm", auth.Staff, service.WithDetail(level)), bodies)
			assert.ElementsMatch(t, want, slices.Collect(maps.Keys(walk.found)), "%v", walk.found)
		})
	}
}

func TestAHostIsOfferedOnlyWhatTheyMayOpen(t *testing.T) {
	t.Parallel()
	w := newSharedRoom(t)
	v := w.signedIn()
	// One link of each shape is followed, and every link to a booking.
	shapeOf := func(link string) string {
		path, query, _ := strings.Cut(link, "?")
		return path + regexp.MustCompile(`=[^&]*`).ReplaceAllString(query, "")
	}
	queue := []string{"/", "/calendar?date=" + day(1), "/calendar?host=" + w.ownHost + "&date=" + day(4)}
	seen := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		got := v.get(queue[i])
		assert.Contains(t, []int{http.StatusOK, http.StatusSeeOther}, got.status, "%s: %s", queue[i], got.text())
		for _, link := range got.links("/") {
			link, _, _ = strings.Cut(link, "#")
			if !seen[shapeOf(link)] {
				seen[shapeOf(link)] = true
				queue = append(queue, link)
			}
		}
	}
	assert.Subset(t, queue, []string{"/my", "/reports", "/time-off", pathOf(w.lost)})
}
