package api

import (
	"context"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/webhook/outbox"
)

// DestinationFields is the part of a body that a new destination and a change share. What is left out stays as it is.
type DestinationFields struct {
	Password     *string   `json:"password,omitempty" doc:"The password of the URL's user"`
	NoPassword   bool      `json:"no_password,omitempty" doc:"Remove the user name and password"`
	AllowPrivate *bool     `json:"allow_private,omitempty" doc:"Allow a private, loopback or link-local address"`
	Events       *textList `json:"events,omitempty" doc:"The whole list of types to send, such as booking.created or alert.*. Empty means the kind's default"`
	Before       *textList `json:"before,omitempty" doc:"The whole list of lead times, such as 24h, at which to send booking.upcoming; for email, a reminder to guests booked here. Empty means none"`
	Ended        *bool     `json:"ended,omitempty" doc:"Add booking.ended to the events, or take it out"`
	Imports      *bool     `json:"imports,omitempty" doc:"Also send the events that an import causes"`
	Host         *hostRef  `json:"host,omitempty" doc:"For caldav: only the meetings of the host with this id or e-mail; empty means everyone's"`
	Detail       *string   `json:"detail,omitempty" doc:"For caldav: busy, standard (the default) or full. For webhook: names, contact or full (the default)"`
	From         *string   `json:"from,omitempty" doc:"For email: the sender; by default the URL's user"`
	To           *textList `json:"to,omitempty" doc:"For email: the whole list of host (the default), invitee and addresses"`
}

func (f DestinationFields) change(url *string) (service.DestinationChange, error) {
	if err := refuseBlank(members{"url": url, "password": f.Password}); err != nil {
		return service.DestinationChange{}, err
	}
	return service.DestinationChange{
		URL:          booking.Or(url),
		Password:     booking.Or(f.Password),
		NoPassword:   f.NoPassword,
		AllowPrivate: f.AllowPrivate,
		Imports:      f.Imports,
		Events:       (*[]string)(f.Events),
		Before:       (*[]string)(f.Before),
		Ended:        f.Ended,
		Host:         (*string)(f.Host),
		Detail:       f.Detail,
		From:         f.From,
		To:           (*[]string)(f.To),
	}, nil
}

type newDestinationRequest struct{ Body newDestinationBody }

type newDestinationBody struct {
	Name string `json:"name" doc:"A short name"`
	Kind string `json:"kind" example:"webhook" doc:"webhook, caldav, email or slack"`
	URL  string `json:"url" doc:"Where to send: https://…, or for email smtp://user@host:587"`
	DestinationFields
}

func (a *api) createDestination(
	ctx context.Context, who auth.Actor, in *newDestinationRequest,
) (outbox.Credential, error) {
	change, err := in.Body.change(&in.Body.URL)
	if err != nil {
		return outbox.Credential{}, err
	}
	added, err := a.app.Destinations.Add(ctx, who, in.Body.Name, in.Body.Kind, change.ApplyTo(outbox.Options{}))
	return added, unknownInBody(err)
}

type destinationRequest struct {
	DestinationPath
	Body destinationBody
}

type destinationBody struct {
	URL *string `json:"url,omitempty" doc:"For another server or user, give password or no_password too"`
	DestinationFields
}

func (a *api) changeDestination(
	ctx context.Context, who auth.Actor, in *destinationRequest,
) (outbox.Destination, error) {
	change, err := in.Body.change(in.Body.URL)
	if err != nil {
		return outbox.Destination{}, err
	}
	// An unknown destination is a 404, unlike an unknown host.
	if _, err := a.app.Destinations.Get(ctx, who, in.Name); err != nil {
		return outbox.Destination{}, err
	}
	changed, err := a.app.Destinations.Change(ctx, who, in.Name, change)
	return changed, unknownInBody(err)
}
