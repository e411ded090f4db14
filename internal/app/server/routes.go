package server

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/api"
	"slotkeeper/internal/app/staff"
)

// newHandler routes every request. The routes that must work without the database have
// their own router, so that no middleware of the pages or the API lies in a delivery's way.
func newHandler(stopping context.Context, s *app.Server, opts Options) http.Handler {
	intake := intakeRoutes(s, opts)
	pages := newEcho(opts)
	api.MountFeeds(pages, s.App)
	staff.Mount(pages, s.App)
	// The API's schemas take megabytes, and many teams never call it.
	apiRouter := sync.OnceValue(func() *echo.Echo {
		e := newEcho(opts)
		api.Mount(e, s.App)
		return e
	})

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isIntakePath(r.URL.Path) {
			intake.ServeHTTP(w, r)
			return
		}
		databaseUp := s.Alive()
		if databaseUp.Err() != nil {
			unavailable(w, r)
			return
		}
		// Every request ends when the database goes down. A GET, which may be an
		// endless stream and changes nothing, also ends when the server stops.
		ctx, cancel := context.WithCancel(requestContext(r))
		defer cancel()
		stopWatchingDatabase := context.AfterFunc(databaseUp, cancel)
		defer stopWatchingDatabase()
		if r.Method == http.MethodGet {
			stopWatchingServer := context.AfterFunc(stopping, cancel)
			defer stopWatchingServer()
		}
		router := pages
		if isAPIPath(r.URL.Path) {
			router = apiRouter()
		}
		router.ServeHTTP(w, r.WithContext(ctx))
	})
}

// requestContext ends when the client hangs up, unless the request must not be left half done.
func requestContext(r *http.Request) context.Context {
	if api.OutlastsClient(r) {
		return context.WithoutCancel(r.Context())
	}
	return r.Context()
}

func isIntakePath(path string) bool {
	return strings.HasPrefix(path, "/webhooks/") || path == "/healthz" || path == "/readyz" || path == "/metrics"
}

func isAPIPath(path string) bool { return strings.HasPrefix(path, "/api/") }

func intakeRoutes(s *app.Server, opts Options) *echo.Echo {
	e := newEcho(opts)
	getAndHead := []string{http.MethodGet, http.MethodHead}
	for _, path := range []string{"/webhooks/:source", "/webhooks/:source/"} {
		e.POST(path, s.Receiver().Handle)
		e.Match(getAndHead, path, s.Receiver().HandleProbe)
	}
	e.GET("/metrics", echo.WrapHandler(s.Metrics()))
	e.Match(getAndHead, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.Match(getAndHead, "/readyz", func(c echo.Context) error {
		if s.Ready() != nil {
			return c.String(http.StatusServiceUnavailable, "neither the database nor the spool can store a delivery\n")
		}
		return c.String(http.StatusOK, "ready\n")
	})
	return e
}

func unavailable(w http.ResponseWriter, r *http.Request) {
	const message = "The database cannot be reached just now. Bookings are still being received; try again in a moment."
	w.Header().Set(echo.HeaderRetryAfter, "5")
	if !isAPIPath(r.URL.Path) {
		http.Error(w, message, http.StatusServiceUnavailable)
		return
	}
	w.Header().Set(echo.HeaderContentType, "application/problem+json")
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = w.Write([]byte(`{"title":"Service Unavailable","status":503,"detail":"` + message + `"}`))
}

// newEcho returns a router that believes X-Forwarded-For only from the trusted proxies.
func newEcho(opts Options) *echo.Echo {
	e := echo.New()
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range opts.TrustedProxies {
		network := &net.IPNet{IP: proxy.Addr().AsSlice(), Mask: net.CIDRMask(proxy.Bits(), proxy.Addr().BitLen())}
		trust = append(trust, echo.TrustIPRange(network))
	}
	e.IPExtractor = echo.ExtractIPFromXFFHeader(trust...)
	return e
}
