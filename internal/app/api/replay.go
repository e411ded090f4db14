package api

import (
	"context"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/webhook/inbox"
	"slotkeeper/webhook/outbox"
)

func (a *api) replayRoutes() {
	const summary = "Read a period's deliveries again, or send a destination its events again"
	setupRoute(a, post("/replay", "replay", summary), a.replay)
}

type replayRequest struct{ Body replayBody }

type replayBody struct {
	Since       string  `json:"since" example:"2h" doc:"A time ago, or a date or a time; in the business's zone unless it has an offset"`
	Until       *string `json:"until,omitempty" doc:"Likewise, and itself left out; by default now"`
	Destination *string `json:"destination,omitempty" doc:"Send this destination its events again, instead of reading deliveries"`
	NoImports   bool    `json:"no_imports,omitempty" doc:"With destination: leave out the events that an import caused"`
}

// DeliveriesReplayed is the answer to a replay without a destination.
type DeliveriesReplayed inbox.Replayed

// EventsReplayed is the answer to a replay to a destination.
type EventsReplayed outbox.Replayed

// replayed has the members of the one that is not nil.
type replayed struct {
	*DeliveriesReplayed
	*EventsReplayed
}

// Schema implements huma.SchemaProvider.
func (replayed) Schema(schemas huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{
		schemas.Schema(reflect.TypeFor[DeliveriesReplayed](), true, ""),
		schemas.Schema(reflect.TypeFor[EventsReplayed](), true, ""),
	}}
}

func (a *api) replay(ctx context.Context, who auth.Actor, in *replayRequest) (replayed, error) {
	period, err := a.replayPeriod(ctx, who, in.Body)
	if err != nil {
		return replayed{}, err
	}
	if in.Body.Destination != nil {
		done, err := a.app.Destinations.Replay(ctx, who, *in.Body.Destination, period)
		return replayed{EventsReplayed: new(EventsReplayed(done))}, unknownInBody(err)
	}
	if period.NoImports {
		return replayed{}, apperr.Invalid.Errorf("no_imports goes with destination")
	}
	done, err := a.app.Deliveries.ReplayRange(ctx, who, period.Since, period.Until)
	return replayed{DeliveriesReplayed: new(DeliveriesReplayed(done))}, err
}

func (a *api) replayPeriod(ctx context.Context, who auth.Actor, body replayBody) (outbox.Period, error) {
	err := refuseBlank(members{"since": &body.Since, "until": body.Until, "destination": body.Destination})
	if err != nil {
		return outbox.Period{}, err
	}
	period := outbox.Period{NoImports: body.NoImports}
	period.Since, err = a.timeOrAgo(ctx, who, "since", body.Since)
	if err != nil || body.Until == nil {
		return period, err
	}
	period.Until, err = a.timeOrAgo(ctx, who, "until", *body.Until)
	return period, err
}

func (a *api) timeOrAgo(ctx context.Context, who auth.Actor, member, text string) (time.Time, error) {
	if then, isAgo := input.Ago(text); isAgo {
		return then, nil
	}
	return a.localTime(ctx, who, member, text)
}
