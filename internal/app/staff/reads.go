package staff

import (
	"net/http"
	"slices"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// This file keeps a page's round trips to the database few. See pg.WithReads.

var (
	// streamPaths answer for a long time, so they must read anew and keep nothing.
	streamPaths = []string{"/live", "/bookings.csv"}
	// pathsWithoutCount show no menu or, as the home page, load the things to do themselves.
	pathsWithoutCount = []string{"/", "/guests", "/reports.csv", "/settings"}
)

// onlyReads reports whether a route is a page for somebody who is signed in.
func onlyReads(role auth.Role, method, path string) bool {
	return method == http.MethodGet && role != anyone && !slices.Contains(streamPaths, path)
}

// admitToPage is admit for a route that only reads.
func (r *request) admitToPage(role auth.Role) error {
	r.ctx = pg.WithReads(r.ctx)
	// Nearly all that a page asks for starts by checking whether the business has changed. That is asked here,
	// with the session, and need not be asked again. Nothing of it is shown.
	checkBusiness := func() error {
		_, err := r.app.Business.Whole(r.ctx, auth.Operator)
		return err
	}
	return pg.Together(r.ctx, func() error { return r.admit(role) }, checkBusiness)
}

// againIfNotFound reads a page anew, once, if it misses something. Its reads are of several moments, so
// a later one can name what an earlier one did not have yet, such as the host of a conflict that has just arisen.
func againIfNotFound(handle handler) handler {
	return func(r *request) error {
		err := handle(r)
		if apperr.KindOf(err) != apperr.NotFound || r.Response().Committed {
			return err
		}
		pg.Forget(r.ctx)
		return handle(r)
	}
}

// withCount loads the things to do, which the menu counts, together with the page's own data.
func withCount(handle handler) handler {
	return func(r *request) error {
		var things todo
		r.held = nil
		r.holdsPage = true
		err := pg.Together(r.ctx, func() error { return handle(r) }, pg.Into(&things, r.loadTodo))
		r.holdsPage = false
		if err != nil || r.held == nil {
			return err
		}
		r.held.data.pageFrame().showTodo(things)
		return r.send(*r.held)
	}
}
