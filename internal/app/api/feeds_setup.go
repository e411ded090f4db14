package api

import (
	"context"

	"slotkeeper/calendar"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
)

func (a *api) feedSetupRoutes() {
	const one = "/feeds/{name}"
	setupRoute(a, get("/feeds", "list-feeds", "List the feeds with their URLs, by name"), a.listFeeds)
	setupRoute(a, create("/feeds", "create-feed", "Add a feed, and get its URL"), a.createFeed)
	setupRoute(a, get(one, "get-feed", "Get a feed with its URL"), a.getFeed)
	setupRoute(a, patch(one, "change-feed", "Change what a feed shows; its URL stays"), a.changeFeed)
	setupRoute(a, post(one+"/rotate", "rotate-feed", "Give a feed a new URL, and end the old one"), a.rotateFeed)
	emptyRoute(a, a.forAdmins(remove(one, "remove-feed", "Remove a feed")), a.removeFeed)
}

// FeedPath is the part of a request that names a feed.
type FeedPath struct {
	Name string `path:"name" doc:"The feed's name"`
}

func (a *api) listFeeds(ctx context.Context, who auth.Actor, q *Paging) (list[service.Feed], error) {
	feeds, err := a.app.Feeds.List(ctx, who)
	if err != nil {
		return list[service.Feed]{}, err
	}
	return pageOf(feeds, *q, func(i int) string { return feeds[i].Name })
}

func (a *api) getFeed(ctx context.Context, who auth.Actor, in *FeedPath) (service.Feed, error) {
	return a.app.Feeds.Get(ctx, who, in.Name)
}

// FeedFields is the part of a body that a new feed and a change share. What is left out stays as it is.
type FeedFields struct {
	Host          *hostRef `json:"host,omitempty" doc:"Only the meetings of the host with this id or e-mail; empty means everyone's"`
	Room          *string  `json:"room,omitempty" doc:"Only this room's meetings, in place of a host's; empty means everyone's"`
	ExcludeSource *string  `json:"exclude_source,omitempty" doc:"Leave out this source's bookings, or with @desk those made here; empty means none"`
	Detail        *string  `json:"detail,omitempty" doc:"busy, standard (the default) or full"`
	BusyOnly      *bool    `json:"busy_only,omitempty" doc:"The detail busy: times alone"`
	Standard      *bool    `json:"standard,omitempty" doc:"The detail standard: titles, names and street addresses"`
	Details       *bool    `json:"details,omitempty" doc:"The detail full: also e-mails and join links"`
}

func (f FeedFields) change() (service.FeedChange, error) {
	change := service.FeedChange{Host: (*string)(f.Host), Room: f.Room, ExcludeSource: f.ExcludeSource}
	if err := refuseBlank(members{"detail": f.Detail}); err != nil {
		return service.FeedChange{}, err
	}
	if f.Detail != nil {
		detail, err := calendar.ParseDetail(*f.Detail)
		if err != nil {
			return service.FeedChange{}, err
		}
		change.Detail = detail
	}
	switches := map[calendar.Detail]*bool{
		calendar.Busy:     f.BusyOnly,
		calendar.Standard: f.Standard,
		calendar.Full:     f.Details,
	}
	for level, isWanted := range switches {
		switch {
		case isWanted == nil:
		case !*isWanted:
			change.NotDetail = append(change.NotDetail, level)
		case change.Detail != "" && change.Detail != level:
			return service.FeedChange{}, apperr.Invalid.Errorf(
				"a feed has one level of detail: give only one of detail, busy_only, standard and details")
		default:
			change.Detail = level
		}
	}
	return change, nil
}

type newFeedRequest struct{ Body newFeedBody }

type newFeedBody struct {
	Name string `json:"name" doc:"A short name; calendar apps show it"`
	FeedFields
}

func (a *api) createFeed(ctx context.Context, who auth.Actor, in *newFeedRequest) (service.Feed, error) {
	change, err := in.Body.change()
	if err != nil {
		return service.Feed{}, err
	}
	added, err := a.app.Feeds.Add(ctx, who, change.ApplyTo(service.FeedSpec{Name: in.Body.Name}))
	return added, unknownInBody(err)
}

type feedRequest struct {
	FeedPath
	Body feedBody
}

type feedBody struct{ FeedFields }

func (a *api) changeFeed(ctx context.Context, who auth.Actor, in *feedRequest) (service.Feed, error) {
	change, err := in.Body.change()
	if err != nil {
		return service.Feed{}, err
	}
	// An unknown feed is a 404, unlike an unknown host, room or source.
	if _, err := a.app.Feeds.Get(ctx, who, in.Name); err != nil {
		return service.Feed{}, err
	}
	changed, err := a.app.Feeds.Change(ctx, who, in.Name, change)
	return changed, unknownInBody(err)
}

func (a *api) rotateFeed(ctx context.Context, who auth.Actor, in *FeedPath) (service.Feed, error) {
	return a.app.Feeds.Rotate(ctx, who, in.Name)
}

func (a *api) removeFeed(ctx context.Context, who auth.Actor, in *FeedPath) error {
	return inAPITerms(a.app.Feeds.Remove(ctx, who, in.Name))
}
