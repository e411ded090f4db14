// Package staff serves the staff page: HTML that is made on the server from the
// services' answers. It also holds the browser's side of access: cookies, the
// refusal of cross-site requests, and the content security policy.
package staff

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/staff/clock"
	"slotkeeper/internal/platform/apperr"
)

// maxFormBytes bounds a form's body. The longest field is a reason for canceling.
const maxFormBytes = 64 << 10

// pageHeaders go with every page and every answer to a form.
var pageHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options": "nosniff",
	// With no-referrer, a form's Origin would be "null", and the form would be refused.
	"Referrer-Policy":            "same-origin",
	"Cross-Origin-Opener-Policy": "same-origin",
	"Cache-Control":              "no-store",
	"X-Robots-Tag":               "noindex",
}

// handler answers one route. An error that it returns is shown by request.fail,
// which logs an internal one together with the route.
type handler func(*request) error

// anyone is the role of the routes that need no sign-in.
const anyone auth.Role = ""

// Mount adds the pages' routes, and a "not found" page for browsers.
func Mount(router *echo.Echo, application *app.App) {
	router.GET("/static/:name", serveAsset)
	addRoutes(func(role auth.Role, method, path string, handle handler) {
		router.Add(method, path, serve(application, role, method, path, handle))
	})

	notFoundPage := serve(application, anyone, "", "", func(*request) error { return errNoPage })
	previousHandler := router.HTTPErrorHandler
	router.HTTPErrorHandler = func(err error, c echo.Context) {
		wantsHTML := strings.Contains(c.Request().Header.Get("Accept"), "text/html")
		if errors.Is(err, echo.ErrNotFound) && wantsHTML {
			err = notFoundPage(c)
		}
		if err != nil {
			previousHandler(err, c)
		}
	}
}

// serve adapts a handler to echo, and runs it only for requests that pass admit.
func serve(application *app.App, role auth.Role, method, path string, handle handler) echo.HandlerFunc {
	admit := (*request).admit
	if onlyReads(role, method, path) {
		admit = (*request).admitToPage
		if !slices.Contains(pathsWithoutCount, path) {
			handle = withCount(handle)
		}
		handle = againIfNotFound(handle)
	}
	if role != anyone {
		handle = inBusinessZone(handle)
	}
	return func(c echo.Context) error {
		for name, value := range pageHeaders {
			c.Response().Header().Set(name, value)
		}
		position, _ := application.Events.Watch()
		r := &request{Context: c, ctx: c.Request().Context(), app: application, revision: position.Revision}
		r.clock = clock.Parse(r.cookie(clockCookie), time.Now())

		if err := admit(r, role); err != nil {
			return r.fail(err)
		}
		if err := handle(r); err != nil {
			return r.fail(err)
		}
		return nil
	}
}

var crossSite = http.NewCrossOriginProtection()

// admit refuses a request that must not reach a handler. The services check every role
// themselves; the check here only spares people a form that they could not send.
func (r *request) admit(role auth.Role) error {
	if crossSite.Check(r.Request()) != nil {
		return apperr.Forbidden.Errorf("this form was sent from another site, so it was refused " +
			"(behind a proxy, pass the Host header on)")
	}
	if role != anyone {
		who, err := r.app.Access.SignedIn(r.ctx, r.cookie(sessionCookie))
		if err != nil {
			return fmt.Errorf("check the session: %w", err)
		}
		r.who = who
		if err := who.Need(role); err != nil {
			return err
		}
	}
	if err := r.parseForm(); err != nil {
		return err
	}
	if isNotText(r.Request().URL.Path) {
		return errNoPage
	}
	return nil
}

// parseForm reads the query and the form, and refuses any that is too long or is not text.
func (r *request) parseForm() error {
	req := r.Request()
	req.Body = http.MaxBytesReader(r.Response(), req.Body, maxFormBytes)
	if err := req.ParseForm(); err != nil {
		return apperr.Invalid.Errorf("the form is garbled, or longer than %d KB", maxFormBytes>>10)
	}
	for name, values := range req.Form {
		if slices.ContainsFunc(values, isNotText) {
			return apperr.Invalid.Errorf("the field %q holds characters that are not text", name)
		}
	}
	return nil
}

// isNotText reports whether PostgreSQL would refuse value as text.
func isNotText(value string) bool {
	return !utf8.ValidString(value) || strings.ContainsRune(value, 0)
}
