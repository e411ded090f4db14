package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
)

var errNoRequest = apperr.Conflict.Errorf("this booking was made here, so it is no request to confirm or decline")

func offeredAtDesk(b booking.Booking) []provider.Action {
	var offered []provider.Action
	if b.Status.Confirmed() || booking.Or(b.CancelKind) == booking.KindReleased {
		offered = append(offered, provider.Cancel)
	}
	if b.Status.Confirmed() && !b.NoShow && booking.Or(b.StartsAt).Before(time.Now()) {
		offered = append(offered, provider.MarkNoShow)
	}
	return offered
}

func previewAtDesk(b booking.Booking, action provider.Action) (reconcile.Preview, error) {
	own := reconcile.Affected{ID: b.ID, Name: b.Invitee.Name, Email: b.Invitee.Email, StartsAt: booking.Or(b.StartsAt)}
	own.Hosts = b.Hosts
	preview := reconcile.Preview{
		Action:    action,
		Provider:  booking.DeskProvider,
		Affected:  []reconcile.Affected{own},
		Obstacles: []availability.Obstacle{},
		Stamp:     stampAtDesk(b),
	}
	switch action {
	case provider.Cancel:
		preview.Note = "The guest is told only if they are mailed."
		preview.Done = booking.Or(b.CancelKind) == booking.KindCanceled
	case provider.MarkNoShow:
		preview.Done = b.NoShow
	default:
		return reconcile.Preview{}, errNoRequest
	}
	return preview, nil
}

// stampAtDesk changes when the booking is moved.
func stampAtDesk(b booking.Booking) string {
	return fmt.Sprintf("%d.%s", booking.Or(b.StartsAt).Unix(), b.Hosts[0].ID)
}

func (svc *Actions) doAtDesk(
	ctx context.Context, actor string, b booking.Booking, request reconcile.ActionRequest,
) error {
	if request.Stamp != "" && request.Stamp != stampAtDesk(b) {
		return apperr.Conflict.Errorf("%w: the booking has been moved since the preview; look at it again",
			reconcile.ErrChanged)
	}
	err := errNoRequest
	switch request.Action {
	case provider.Cancel:
		_, err = svc.ledger.CancelAtDesk(ctx, b.ID, cmp.Or(request.CanceledBy, booking.ByHost), request.Reason, actor)
	case provider.MarkNoShow:
		_, err = svc.ledger.MarkAtDesk(ctx, b.ID, true, actor)
	}
	return err
}
