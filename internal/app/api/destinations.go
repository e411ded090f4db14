package api

import (
	"context"
	"strconv"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/webhook/outbox"
)

func (a *api) destinationRoutes() {
	const all = "/destinations"
	const one = "/destinations/{name}"
	setupRoute(a, get(all, "list-destinations", "List the destinations and how they are doing, by name"),
		a.listDestinations)
	setupRoute(a, create(all, "create-destination", "Add a destination, and get a webhook's secret"), a.createDestination)
	setupRoute(a, get(one, "get-destination", "Get a destination"), a.getDestination)
	setupRoute(a, patch(one, "change-destination", "Change a destination's settings"), a.changeDestination)
	emptyRoute(a, a.forAdmins(remove(one, "remove-destination", "Forget a destination, and what it is still owed")),
		a.removeDestination)
	setupRoute(a, post(one+"/rotate", "rotate-destination", "Replace a webhook's secret; the old one signs too for a day"),
		a.rotateDestination)
	setupRoute(a, post(one+"/test", "test-destination", "Try a destination now; the outcome says if that failed"),
		a.testDestination)
	setupRoute(a, get(one+"/attempts", "list-attempts", "List a destination's attempts, newest first"), a.listAttempts)
	setupRoute(a, post(one+"/fill", "fill-destination", "Send a webhook or a calendar every booking that is not canceled"),
		a.fillDestination)
	setupRoute(a, post(one+"/retry", "retry-destination", "Retry all that has failed, now"), a.retryDestination)
	setupRoute(a, post(one+"/dismiss", "dismiss-undelivered", "Drop the messages that ran out of attempts"),
		a.dismissUndelivered)
	setupRoute(a, post(one+"/disable", "disable-destination", "Stop sending to a destination"), a.disableDestination)
	setupRoute(a, post(one+"/enable", "enable-destination", "Send to a destination again, with what it missed"),
		a.enableDestination)
}

// DestinationPath is the part of a request that names a destination.
type DestinationPath struct {
	Name string `path:"name" doc:"The destination's name"`
}

func (a *api) listDestinations(ctx context.Context, who auth.Actor, q *Paging) (list[outbox.Destination], error) {
	destinations, err := a.app.Destinations.List(ctx, who)
	if err != nil {
		return list[outbox.Destination]{}, err
	}
	return pageOf(destinations, *q, func(i int) string { return destinations[i].Name })
}

func (a *api) getDestination(ctx context.Context, who auth.Actor, in *DestinationPath) (outbox.Destination, error) {
	return a.app.Destinations.Get(ctx, who, in.Name)
}

func (a *api) removeDestination(ctx context.Context, who auth.Actor, in *DestinationPath) error {
	return inAPITerms(a.app.Destinations.Remove(ctx, who, in.Name))
}

func (a *api) rotateDestination(ctx context.Context, who auth.Actor, in *DestinationPath) (outbox.Credential, error) {
	return a.app.Destinations.Rotate(ctx, who, in.Name)
}

func (a *api) testDestination(ctx context.Context, who auth.Actor, in *DestinationPath) (outbox.Attempt, error) {
	return a.app.Destinations.Test(ctx, who, in.Name)
}

type attemptsQuery struct {
	DestinationPath
	Paging
}

// listAttempts has as its cursor the id of the last attempt on the page before.
func (a *api) listAttempts(ctx context.Context, who auth.Actor, q *attemptsQuery) (list[outbox.Attempt], error) {
	before, err := parseSeq(q.Cursor, 0)
	if err != nil {
		return list[outbox.Attempt]{}, apperr.Invalid.Errorf("the cursor is not one that this list gave out; start again")
	}
	attempts, err := a.app.Destinations.Attempts(ctx, who, q.Name, before, q.Limit+1)
	if err != nil {
		return list[outbox.Attempt]{}, err
	}
	if len(attempts) <= q.Limit {
		return listOf(attempts, ""), nil
	}
	last := attempts[q.Limit-1]
	return listOf(attempts[:q.Limit], strconv.FormatInt(last.ID, 10)), nil
}

func (a *api) fillDestination(ctx context.Context, who auth.Actor, in *DestinationPath) (service.Filled, error) {
	queued, err := a.app.Destinations.Fill(ctx, who, in.Name)
	return service.Filled{Queued: queued}, err
}

func (a *api) retryDestination(ctx context.Context, who auth.Actor, in *DestinationPath) (outbox.Destination, error) {
	if err := a.app.Destinations.Retry(ctx, who, in.Name); err != nil {
		return outbox.Destination{}, err
	}
	return a.getDestination(ctx, who, in)
}

func (a *api) dismissUndelivered(ctx context.Context, who auth.Actor, in *DestinationPath) (outbox.Destination, error) {
	if err := a.app.Destinations.DismissUndelivered(ctx, who, in.Name); err != nil {
		return outbox.Destination{}, err
	}
	return a.getDestination(ctx, who, in)
}

func (a *api) disableDestination(ctx context.Context, who auth.Actor, in *DestinationPath) (outbox.Destination, error) {
	if err := a.app.Destinations.Enable(ctx, who, in.Name, false); err != nil {
		return outbox.Destination{}, err
	}
	return a.getDestination(ctx, who, in)
}

func (a *api) enableDestination(ctx context.Context, who auth.Actor, in *DestinationPath) (outbox.Destination, error) {
	if err := a.app.Destinations.Enable(ctx, who, in.Name, true); err != nil {
		return outbox.Destination{}, err
	}
	return a.getDestination(ctx, who, in)
}
