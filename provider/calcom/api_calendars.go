package calcom

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/rest"
	"slotkeeper/webhook/jsonbody"
)

// These are the single calls about the calendars that the key's owner has connected.

const (
	calendarsPath = "calendars"
	// calendarsVersion is the cal-api-version of all of them, hosted or not.
	calendarsVersion = "2024-08-13"
	feedApp          = "ics-feed"
	feedIntegration  = "ics-feed_calendar"
)

// connection is what Cal.com calls a credential: here, one or more feeds that were added together.
type connection struct {
	ID          int64 `json:"credentialId"`
	Integration struct {
		Type string `json:"type"`
	} `json:"integration"`
	// Feeds are those that Cal.com could fetch just now. It does not show the others.
	Feeds []struct {
		URL      string `json:"externalId"`
		Selected bool   `json:"isSelected"`
	} `json:"calendars"`
}

// shows reports whether the connection has this feed, and no other.
func (c connection) shows(feedURL string) bool {
	return len(c.Feeds) == 1 && c.Feeds[0].URL == feedURL
}

func calendarCall(method string, body any, path ...string) rest.Call {
	return rest.Call{Method: method, Path: path, Header: versionHeader(calendarsVersion), Body: body}
}

// listFeedConnections returns the owner's connections to feeds, and leaves out those to other calendars.
func (c client) listFeedConnections(ctx context.Context) ([]connection, error) {
	var reply struct {
		Data struct {
			Connections []connection `json:"connectedCalendars"`
		} `json:"data"`
	}
	if _, err := c.api.Do(ctx, calendarCall(http.MethodGet, nil, calendarsPath), &reply); err != nil {
		return nil, err
	}
	if reply.Data.Connections == nil {
		return nil, c.api.Unreadable("it holds no list of calendars")
	}
	var feeds []connection
	for _, connected := range reply.Data.Connections {
		if connected.Integration.Type == feedIntegration {
			feeds = append(feeds, connected)
		}
	}
	return feeds, nil
}

// connectFeed returns the id of a new connection. Each call makes another.
func (c client) connectFeed(ctx context.Context, feedURL string) (int64, error) {
	var reply struct {
		Data struct {
			ID int64 `json:"id"`
		} `json:"data"`
	}
	body := map[string][]string{"urls": {feedURL}}
	_, err := c.api.Do(ctx, calendarCall(http.MethodPost, body, calendarsPath, feedApp, "save"), &reply)
	if rest.Says(err, "could not add ics feed") {
		return 0, c.feedUnreachable()
	}
	if err != nil {
		return 0, err
	}
	if reply.Data.ID == 0 {
		return 0, c.api.UnreadableAfterWrite("it names no credential")
	}
	return reply.Data.ID, nil
}

func (c client) feedUnreachable() error {
	return apperr.Upstream.Errorf("%w by %s; --public-url must be an address that it can reach",
		provider.ErrFeedUnreachable, c.api.Title)
}

// selectFeed has bookings checked against a feed. If they are already, it changes nothing.
func (c client) selectFeed(ctx context.Context, id int64, feedURL string) error {
	type body struct {
		Integration string `json:"integration"`
		URL         string `json:"externalId"`
		ID          int64  `json:"credentialId"`
	}
	selection := body{Integration: feedIntegration, URL: feedURL, ID: id}
	_, err := c.api.Do(ctx, calendarCall(http.MethodPost, selection, "selected-calendars"), nil)
	return err
}

// disconnect removes a connection, and with it the selection that was made through it.
func (c client) disconnect(ctx context.Context, id int64) error {
	body := map[string]int64{"id": id}
	_, err := c.api.Do(ctx, calendarCall(http.MethodPost, body, calendarsPath, feedApp, "disconnect"), nil)
	if errors.Is(err, provider.ErrMissing) && rest.Says(err, "credential") {
		return nil
	}
	return err
}

// readBusyTimes returns what Cal.com reads from a feed, selected or not, for the dates of a span and perhaps others.
func (c client) readBusyTimes(
	ctx context.Context, id int64, feedURL string, within booking.Period,
) ([]booking.Period, error) {
	call := calendarCall(http.MethodGet, nil, calendarsPath, "busy-times")
	call.Query = url.Values{
		"timeZone":                         {"UTC"},
		"loggedInUsersTz":                  {"UTC"}, // what older servers call it
		"dateFrom":                         {within.Start.UTC().Format(time.DateOnly)},
		"dateTo":                           {within.End.UTC().AddDate(0, 0, 1).Format(time.DateOnly)},
		"calendarsToLoad[0][credentialId]": {strconv.FormatInt(id, 10)},
		"calendarsToLoad[0][externalId]":   {feedURL},
	}
	var reply struct {
		Times []struct {
			Start jsonbody.Time `json:"start"`
			End   jsonbody.Time `json:"end"`
		} `json:"data"`
	}
	_, err := c.api.Do(ctx, call, &reply)
	switch {
	case rest.Says(err, "do not belong to you"):
		// This is a 401, though the key is good: the connection has just been removed.
		return nil, c.feedNotConnected()
	case errors.Is(err, provider.ErrMissing):
		// Cal.com's own words would quote the request, and so the feed's secret URL.
		return nil, apperr.Upstream.Errorf("%s does not tell busy times: %w", c.api.Title, provider.ErrMissing)
	case err != nil:
		return nil, err
	case reply.Times == nil:
		return nil, c.api.Unreadable("it holds no list of busy times")
	}
	busy := make([]booking.Period, len(reply.Times))
	for i, listed := range reply.Times {
		if listed.Start.At.IsZero() || listed.End.At.IsZero() {
			return nil, c.api.Unreadable("a busy time lacks its start or its end")
		}
		busy[i] = booking.Period{Start: listed.Start.At, End: listed.End.At}
	}
	return busy, nil
}

func (c client) feedNotConnected() error {
	return apperr.Upstream.Errorf("%w: it is not among this host's calendars at %s", provider.ErrFeedOff, c.api.Title)
}
