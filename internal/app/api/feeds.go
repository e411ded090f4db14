package api

import (
	"context"
	"maps"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"slotkeeper/calendar/feed"
	"slotkeeper/internal/app"
)

// MountFeeds adds the route of the feeds.
func MountFeeds(e *echo.Echo, instance *app.App) {
	a := &api{app: instance}
	e.Match([]string{http.MethodGet, http.MethodHead}, feed.Prefix+":file", a.serveFeed)
}

func (a *api) serveFeed(c echo.Context) error {
	token := strings.TrimSuffix(c.Param("file"), feed.Suffix)
	document, err := a.feedDocument(c.Request().Context(), token)
	if err != nil {
		// The answer must not be an empty calendar, on which an app would delete every event.
		problem := a.problem("get-feed", err)
		maps.Copy(c.Response().Header(), problem.GetHeaders())
		return c.String(problem.Status, problem.Detail+"\n")
	}
	document.ServeHTTP(c.Response(), c.Request())
	return nil
}

func (a *api) feedDocument(ctx context.Context, token string) (*feed.Document, error) {
	if busyToken, isBusy := strings.CutPrefix(token, feed.BusyMark); isBusy {
		return a.app.Protection.Feed(ctx, busyToken)
	}
	return a.app.Feeds.Document(ctx, token)
}
