package api

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
)

var actionSummaries = map[provider.Action]string{
	provider.Cancel:     "Cancel this booking at its provider or, if it was made here, in the ledger",
	provider.Confirm:    "Confirm this request at its provider",
	provider.Decline:    "Decline this request at its provider",
	provider.MarkNoShow: "Mark this booking as a no-show at its provider or, if it was made here, in the ledger",
}

type actionRequest struct {
	BookingPath
	Body *actionBody
}

type actionBody struct {
	Reason   string      `json:"reason,omitempty" doc:"Why it is canceled or declined; the provider may pass it on to the invitee"`
	Affected []uuid.UUID `json:"affected,omitempty" doc:"The ids from the preview. If the deed reaches another booking that is not listed, the answer is 409"`
	Stamp    string      `json:"stamp,omitempty" doc:"The preview's. If the booking has moved or anything else in the preview has changed, the answer is 409"`
	Force    bool        `json:"force,omitempty" doc:"Confirm a request although its time is taken, and allow that overlap"`

	CanceledBy string `json:"canceled_by,omitempty" doc:"host (the default), or invitee for a booking made here that is canceled at the guest's wish"`
}

type previewQuery struct {
	BookingPath
	Action string `query:"deed" doc:"cancel (the default), confirm, decline or no-show"`
}

// actionRoutes registers the routes that call a booking's provider.
func (a *api) actionRoutes() {
	for _, action := range provider.Actions {
		op := post("/bookings/{id}/"+string(action), string(action)+"-booking", actionSummaries[action])
		route(a, op, func(ctx context.Context, who auth.Actor, in *actionRequest) (bookingDetail, error) {
			return a.doAction(ctx, who, action, in)
		})
	}
	route(a, post("/bookings/{id}/refresh", "refresh-booking", "Fetch this booking from its provider"), a.refreshBooking)
	route(a, get("/bookings/{id}/preview", "preview-deed", "Ask the provider whom a deed would affect"), a.previewAction)
}

func (a *api) doAction(
	ctx context.Context, who auth.Actor, action provider.Action, in *actionRequest,
) (bookingDetail, error) {
	request := reconcile.ActionRequest{Action: action}
	if in.Body != nil {
		request.Reason = in.Body.Reason
		request.Affected = in.Body.Affected
		request.Stamp = in.Body.Stamp
		request.Force = in.Body.Force
		var err error
		request.CanceledBy, err = parseKeyword("a value for canceled_by", in.Body.CanceledBy, booking.Parties)
		if err != nil {
			return bookingDetail{}, err
		}
	}
	if _, err := a.app.Actions.Do(ctx, who, in.id(), request); err != nil {
		return bookingDetail{}, in.explain(err)
	}
	return a.getBooking(ctx, who, &in.BookingPath)
}

func (a *api) refreshBooking(ctx context.Context, who auth.Actor, in *BookingPath) (bookingDetail, error) {
	if _, err := a.app.Actions.Refresh(ctx, who, in.id()); err != nil {
		return bookingDetail{}, in.explain(err)
	}
	return a.getBooking(ctx, who, in)
}

func (a *api) previewAction(ctx context.Context, who auth.Actor, in *previewQuery) (reconcile.Preview, error) {
	action, err := parseKeyword("a deed", in.Action, provider.Actions)
	if err != nil {
		return reconcile.Preview{}, err
	}
	preview, err := a.app.Actions.Preview(ctx, who, in.id(), cmp.Or(action, provider.Cancel))
	if err != nil {
		return reconcile.Preview{}, in.explain(err)
	}
	return preview, nil
}
