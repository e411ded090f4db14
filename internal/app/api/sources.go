package api

import (
	"context"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/source"
)

func (a *api) sourceRoutes() {
	const one = "/sources/{name}"
	setupRoute(a, get("/sources", "list-sources", "List the sources, by name"), a.listSources)
	setupRoute(a, create("/sources", "create-source", "Add a source, and get its webhook URL and secret"), a.createSource)
	setupRoute(a, get(one, "get-source", "Get a source, without its secret"), a.getSource)
	setupRoute(a, patch(one, "change-source", "Change a source's settings"), a.changeSource)
	setupRoute(a, remove(one, "remove-source", "Unsubscribe and forget a source"), a.removeSource)
	setupRoute(a, post(one+"/rotate", "rotate-source", "Replace a source's secret; the old one works for a day more"),
		a.rotateSource)
	setupRoute(a, post(one+"/connect", "connect-source", "Check a source's API token, subscribe, and import"),
		a.connectSource)
	setupRoute(a, post(one+"/sync", "sync-source", "Compare a source with its provider now"), a.syncSource)
}

// SourcePath is the part of a request that names a source.
type SourcePath struct {
	Name string `path:"name" doc:"The source's name"`
}

func (a *api) listSources(ctx context.Context, who auth.Actor, q *Paging) (list[service.Source], error) {
	sources, err := a.app.Sources.List(ctx, who)
	if err != nil {
		return list[service.Source]{}, err
	}
	return pageOf(sources, *q, func(i int) string { return sources[i].Name })
}

func (a *api) getSource(ctx context.Context, who auth.Actor, in *SourcePath) (service.Source, error) {
	found, err := a.app.Sources.Get(ctx, who, in.Name)
	found.Secret = "" // As on the command line, it is shown only when it is new. Acuity's is the API key.
	return found, err
}

// SourceFields is the part of a body that a new source and a change share. What is left out stays as it is.
type SourceFields struct {
	Scheme    *string `json:"scheme,omitempty" doc:"How a custom source signs: standard (the default), stripe or unifyport"`
	Tolerance *string `json:"tolerance,omitempty" example:"5m" doc:"How far a signed time may lie from the server's clock"`
	APIToken  *string `json:"api_token,omitempty" doc:"The provider's API token"`
	APIUser   *string `json:"api_user,omitempty" doc:"The user id that goes with the API token, for Acuity"`
	APIURL    *string `json:"api_url,omitempty" doc:"The provider's API, if self-hosted. Another server needs api_token again"`
}

func (f SourceFields) settings() (source.Settings, error) {
	err := refuseBlank(members{
		"scheme": f.Scheme, "tolerance": f.Tolerance, "api_token": f.APIToken, "api_user": f.APIUser, "api_url": f.APIURL,
	})
	if err != nil {
		return source.Settings{}, err
	}
	tolerance, err := parseGiven(f.Tolerance, source.ParseTolerance)
	if err != nil {
		return source.Settings{}, apperr.Invalid.Errorf("tolerance: %w", err)
	}
	return source.Settings{
		Scheme:    booking.Or(f.Scheme),
		Tolerance: booking.Or(tolerance),
		APIToken:  booking.Or(f.APIToken),
		APIUser:   booking.Or(f.APIUser),
		APIURL:    booking.Or(f.APIURL),
	}, nil
}

type newSourceRequest struct{ Body newSourceBody }

type newSourceBody struct {
	Name     string  `json:"name" doc:"A short name; it becomes part of the webhook URL"`
	Provider string  `json:"provider" example:"calcom" doc:"calendly, calcom, acuity or custom"`
	Secret   *string `json:"secret,omitempty" doc:"The signing secret. Without it, a new one is made"`
	SourceFields
}

func (a *api) createSource(ctx context.Context, who auth.Actor, in *newSourceRequest) (service.Source, error) {
	settings, err := in.Body.settings()
	if err != nil {
		return service.Source{}, err
	}
	if err := refuseBlank(members{"secret": in.Body.Secret}); err != nil {
		return service.Source{}, err
	}
	settings.Secret = booking.Or(in.Body.Secret)
	return a.app.Sources.Add(ctx, who, in.Body.Name, in.Body.Provider, settings)
}

type sourceRequest struct {
	SourcePath
	Body sourceBody
}

type sourceBody struct {
	SourceFields
	ConfirmWhenFree   *textList `json:"confirm_when_free,omitempty" doc:"The whole list of services whose Cal.com requests are confirmed as soon as their time is free"`
	NoConfirmWhenFree bool      `json:"no_confirm_when_free,omitempty" doc:"The same as an empty list"`
}

func (a *api) changeSource(ctx context.Context, who auth.Actor, in *sourceRequest) (service.Source, error) {
	settings, err := in.Body.settings()
	if err != nil {
		return service.Source{}, err
	}
	change := service.SourceChange{Settings: settings, ConfirmWhenFree: (*[]string)(in.Body.ConfirmWhenFree)}
	if in.Body.NoConfirmWhenFree {
		if change.ConfirmWhenFree != nil {
			return service.Source{}, apperr.Invalid.Errorf("give confirm_when_free or no_confirm_when_free, not both")
		}
		change.ConfirmWhenFree = &[]string{}
	}
	return a.app.Sources.Change(ctx, who, in.Name, change)
}

type removeSourceRequest struct {
	SourcePath
	WithBookings bool `query:"with_bookings" doc:"Also delete its bookings, deliveries and hosts, for good. Works for a source that was removed before"`
}

func (a *api) removeSource(
	ctx context.Context, who auth.Actor, in *removeSourceRequest,
) (service.SourceRemoval, error) {
	return a.app.Sources.Delete(ctx, who, in.Name, in.WithBookings)
}

type rotateSourceRequest struct {
	SourcePath
	Body *rotateSourceBody
}

type rotateSourceBody struct {
	Secret *string `json:"secret,omitempty" doc:"The new secret. Without it, one is made"`
}

func (a *api) rotateSource(ctx context.Context, who auth.Actor, in *rotateSourceRequest) (service.Source, error) {
	secret := booking.Or(in.Body).Secret
	if err := refuseBlank(members{"secret": secret}); err != nil {
		return service.Source{}, err
	}
	return a.app.Sources.Rotate(ctx, who, in.Name, booking.Or(secret))
}

type connectRequest struct {
	SourcePath
	Body *connectBody
}

type connectBody struct {
	DaysBack int  `json:"days_back,omitempty" minimum:"1" maximum:"3650" doc:"How many days of the past to import; at first 30"`
	Poll     bool `json:"poll,omitempty" doc:"Do without webhooks, and ask the provider every minute"`
}

func (a *api) connectSource(ctx context.Context, who auth.Actor, in *connectRequest) (service.Connected, error) {
	body := booking.Or(in.Body)
	options := reconcile.ConnectOptions{Poll: body.Poll, DaysBack: body.DaysBack}
	return a.app.Sync.ConnectWithin(ctx, who, in.Name, options, service.WebPatience)
}

func (a *api) syncSource(ctx context.Context, who auth.Actor, in *SourcePath) (service.Synced, error) {
	return a.app.Sync.NowWithin(ctx, who, in.Name, service.WebPatience)
}
