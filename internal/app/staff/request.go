package staff

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/app/staff/clock"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
)

const (
	sessionCookie = "slotkeeper_session"
	// clockCookie is set by app.js. It names the browser's time zone, and its 12- or 24-hour clock.
	clockCookie = "slotkeeper_clock"
	// scriptHeader marks a request from app.js.
	scriptHeader = "Slotkeeper-Script"
)

var (
	errIncomplete = apperr.Invalid.Errorf("the form is incomplete: reload the page and try again")
	errNoPage     = apperr.NotFound.Errorf("there is nothing at this address; the link may have been cut short")
)

// request is one request to a page or form. Its methods are the handlers.
type request struct {
	echo.Context
	ctx   context.Context
	app   *app.App
	who   auth.Actor
	clock clock.Clock
	// revision is the change log's. It is read before the page's data, so that a live page misses no later change.
	revision int64
	// While holdsPage is set, render leaves the page in held, since the menu's count is still being read.
	holdsPage bool
	held      *filledPage
}

// inBusinessZone makes a handler for somebody who is signed in use the business's zone, if their browser names none.
func inBusinessZone(handle handler) handler {
	return func(r *request) error {
		if r.clock.ZoneUnknown {
			whole, err := r.wholeBusiness()
			if err != nil {
				return err
			}
			r.clock = viewerIn(r.clock, whole.Profile.Timezone.Location())
		}
		return handle(r)
	}
}

// cookie returns a cookie's value, or "" if the browser sent none.
func (r *request) cookie(name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// scriptMode says why app.js made the request: "action", "filter" or "live". It is empty for any other request.
func (r *request) scriptMode() string { return r.Request().Header.Get(scriptHeader) }

// overTLS reports whether the browser is on https, even if a proxy passes its requests on without TLS.
func (r *request) overTLS() bool {
	// A browser that comes back from single sign-on sends no Origin, but was sent to the public URL.
	if r.Path() == service.SignOnReturnPath && strings.HasPrefix(r.app.PublicURL(), "https://") {
		return true
	}
	return r.Scheme() == "https" || strings.HasPrefix(r.Request().Header.Get("Origin"), "https://")
}

// field is a form's or query's value, without the spaces that pasting adds.
func (r *request) field(name string) string { return strings.TrimSpace(r.FormValue(name)) }

// has reports whether a field is filled in, or a box is ticked.
func (r *request) has(name string) bool { return r.field(name) != "" }

// pathID returns the id in the request's path.
func (r *request) pathID() (uuid.UUID, error) {
	id, err := uuid.Parse(r.Param("id"))
	if err != nil {
		return uuid.Nil, errNoPage
	}
	return id, nil
}

// parseIDs reads ids that a page put into its form.
func parseIDs(texts []string) ([]uuid.UUID, error) {
	var ids []uuid.UUID
	for _, text := range texts {
		id, err := uuid.Parse(text)
		if err != nil {
			return nil, errIncomplete
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// timeRange reads the fields of the "range" template. until is zero if it was left empty.
func (r *request) timeRange() (since, until time.Time, err error) {
	zone := r.clock.Now.Location()
	since, err = input.Time(r.field("since"), zone)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	if since.IsZero() {
		return time.Time{}, time.Time{}, apperr.Invalid.Errorf("say from when")
	}
	until, err = input.Time(r.field("until"), zone)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	return since, until, nil
}

// localPath returns path if it stays on this site, and otherwise the home page.
func localPath(path string) string {
	parsed, err := url.Parse(path)
	if err != nil || parsed.Host != "" || !strings.HasPrefix(path, "/") {
		return "/"
	}
	// A browser takes what follows two slashes for a host, and reads a backslash as a slash.
	if strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		return "/"
	}
	return path
}

// back is the page that the request came from.
func (r *request) back() string {
	from, err := url.Parse(r.Request().Referer())
	if err != nil {
		return "/"
	}
	return localPath(from.RequestURI())
}

// params are query parameters by name.
type params map[string]string

// link is the address of path with these parameters, less the empty ones.
func (p params) link(path string) string {
	query := url.Values{}
	for name, value := range p {
		if value != "" {
			query.Set(name, value)
		}
	}
	link := url.URL{Path: path, RawQuery: query.Encode()}
	return link.String()
}

// linkWith is this page's address with some parameters changed. An empty value takes its parameter out.
func (r *request) linkWith(changes params) string {
	query := params{}
	for name, values := range r.Request().URL.Query() {
		query[name] = values[0]
	}
	maps.Copy(query, changes)
	return query.link(r.Request().URL.Path)
}

// goTo sends the browser to path. app.js gets the address without a redirect,
// so that it can update the page in place if it is there already.
func (r *request) goTo(path string) error {
	if r.scriptMode() == "" {
		return r.Redirect(http.StatusSeeOther, path)
	}
	r.Response().Header().Set("Location", path)
	return r.NoContent(http.StatusOK)
}
