package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/scope"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
)

// Actions does things to a booking at its provider or, if it was made here, in the ledger.
type Actions struct {
	scoper
	reconciler *reconcile.Reconciler
	catchUp    *catchUp
}

// Offered lists what the actor could do to a booking at its provider. It calls no provider.
func (svc *Actions) Offered(ctx context.Context, who auth.Actor, b booking.Booking) ([]provider.Action, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	if !who.Can(auth.Host) || !view.Owns(b) {
		return nil, nil
	}
	if b.Source == booking.Desk {
		return offeredAtDesk(b), nil
	}
	return svc.reconciler.OfferedActions(ctx, b)
}

// CanRefresh reports whether some source has an API token with which to ask about a booking.
func (svc *Actions) CanRefresh(ctx context.Context, who auth.Actor, b booking.Booking) (bool, error) {
	if _, err := scope.Of(ctx, svc.ledger, who, auth.Reader); err != nil {
		return false, err
	}
	src, err := svc.reconciler.SourceFor(ctx, b)
	return src != nil, err
}

// Preview asks the provider whom an action would reach. It changes nothing there.
func (svc *Actions) Preview(
	ctx context.Context, who auth.Actor, id uuid.UUID, action provider.Action,
) (reconcile.Preview, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Staff)
	if err != nil {
		return reconcile.Preview{}, err
	}
	b, err := view.FindBooking(ctx, id)
	if err != nil {
		return reconcile.Preview{}, err
	}
	return svc.preview(ctx, view, b, action)
}

func (svc *Actions) preview(
	ctx context.Context, view scope.View, b booking.Booking, action provider.Action,
) (preview reconcile.Preview, err error) {
	if b.Source == booking.Desk {
		preview, err = previewAtDesk(b, action)
	} else {
		preview, err = svc.reconciler.Preview(pg.WithoutReads(ctx), b, action) // it stores what the provider says
	}
	if err != nil {
		return reconcile.Preview{}, err
	}
	return view.Preview(preview)
}

// keepToOwn asks the provider whom a host's action would reach, and holds the request to that answer.
func (svc *Actions) keepToOwn(
	ctx context.Context, view scope.View, b booking.Booking, request reconcile.ActionRequest,
) (reconcile.ActionRequest, error) {
	if view.Host() == 0 {
		return request, nil
	}
	preview, err := svc.preview(ctx, view, b, request.Action)
	if err != nil {
		return reconcile.ActionRequest{}, err
	}
	request.Force = request.Force && !preview.ForStaff
	request.Stamp = cmp.Or(request.Stamp, preview.Stamp)
	return request, nil
}

// Do acts at the provider, and returns the booking as it then is.
func (svc *Actions) Do(
	ctx context.Context, who auth.Actor, id uuid.UUID, request reconcile.ActionRequest,
) (booking.Booking, error) {
	var others []string
	for _, other := range request.Affected {
		if other != id {
			others = append(others, other.String())
		}
	}
	// The reason stays out of the entry, as it may be about the guest.
	op := audit.Operation{
		Role:    auth.Staff,
		Action:  string(request.Action) + "-at-provider",
		Subject: audit.Booking.WithID(id.String()),
		Details: audit.Details{"other_bookings": strings.Join(others, ", ")},
	}
	op.Details.Flag("force", request.Force)
	op.Details.Flag("automatic", who.Kind == auth.KindAutomatic)
	if detail, err := svc.ledger.Booking(ctx, id); err == nil && detail.Source == booking.Desk {
		op.Action = string(request.Action)
	}
	return svc.changeBooking(ctx, who, op, func(view scope.View, _ audit.Details) (booking.Booking, error) {
		return svc.callProvider(ctx, view, id, func(b booking.Booking) error {
			if b.Source == booking.Desk {
				return svc.doAtDesk(ctx, who.Name, b, request)
			}
			if request.Action == provider.Confirm {
				if err := svc.catchUp.wait(ctx, request.Force); err != nil {
					return err
				}
			}
			request, err := svc.keepToOwn(ctx, view, b, request)
			if err != nil {
				return err
			}
			return svc.reconciler.Do(ctx, who.Name, b, request)
		})
	})
}

// Refresh fetches a booking from its provider, and returns it as it then is.
func (svc *Actions) Refresh(ctx context.Context, who auth.Actor, id uuid.UUID) (booking.Booking, error) {
	op := audit.Operation{Role: auth.Staff, Action: "refresh", Subject: audit.Booking.WithID(id.String())}
	return svc.changeBooking(ctx, who, op, func(view scope.View, _ audit.Details) (booking.Booking, error) {
		return svc.callProvider(ctx, view, id, func(b booking.Booking) error {
			if b.Source == booking.Desk {
				return nil // there is nobody else to ask
			}
			return svc.reconciler.Refresh(ctx, b)
		})
	})
}

// callProvider gives call a booking as it is now, and returns it as it is afterwards.
func (svc *Actions) callProvider(
	ctx context.Context, view scope.View, id uuid.UUID, call func(booking.Booking) error,
) (booking.Booking, error) {
	before, err := view.Find(ctx, id)
	if err != nil {
		return booking.Booking{}, err
	}
	if err := call(before.Booking); err != nil {
		return before.Booking, err
	}
	after, err := svc.ledger.Booking(ctx, id)
	if err != nil {
		return booking.Booking{}, fmt.Errorf("after calling the provider: %w", err)
	}
	return after.Booking, nil
}
