// Package api serves the JSON API and the feeds. It calls the services, which
// check the roles. The OpenAPI description comes from the routes' own types.
package api

import (
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
)

const base = "/api/v1"

type api struct {
	huma    huma.API
	app     *app.App
	streams streams
}

// Mount adds the API's routes and its description, all below /api/.
func Mount(e *echo.Echo, instance *app.App) {
	a := &api{
		app:     instance,
		huma:    humaecho.NewV4(e, humaConfig()),
		streams: streams{byToken: map[auth.Actor]*tokenWatch{}},
	}
	e.Use(routingProblems)
	a.huma.UseMiddleware(a.authenticate, bracketMetadata, refuseLostValues, unescapePath, assumeJSON)

	a.bookingRoutes()
	a.deskRoutes()
	a.availabilityRoutes()
	a.timeOffRoutes()
	a.followUpRoutes()
	a.businessRoutes()
	a.hostRoutes()
	a.roomRoutes()
	a.serviceRoutes()
	a.actionRoutes()
	a.protectionRoutes()
	a.reportRoutes()
	a.statusRoutes()
	a.deliveryRoutes()
	a.eventRoutes()
	a.auditRoutes()
	a.calendarRoutes()
	a.setupRoutes()

	e.GET("/api/openapi.json", serveDescription(a.huma.OpenAPI()))
}

// The keys under which authenticate passes the actor and the token to a handler.
type (
	actorKey struct{}
	tokenKey struct{}
)

var errNoToken = apperr.Unauthenticated.Errorf(
	"send an API token in the header `Authorization: Bearer TOKEN`; make one with: slotkeeper token add NAME")

// authenticate runs before a request's values are read, so that a stranger learns nothing from them.
func (a *api) authenticate(ctx huma.Context, next func(huma.Context)) {
	ctx.SetHeader(echo.HeaderCacheControl, "no-store")
	refuse := func(err error) {
		writeProblem(humaecho.UnwrapV4(ctx), a.problem(ctx.Operation().OperationID, err))
	}
	scheme, token, _ := strings.Cut(ctx.Header(echo.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		refuse(errNoToken)
		return
	}
	who, err := a.app.Access.Bearer(ctx.Context(), token)
	if err != nil {
		refuse(err)
		return
	}
	ctx = huma.WithValue(ctx, actorKey{}, who)
	ctx = huma.WithValue(ctx, tokenKey{}, token)
	next(ctx)
}
