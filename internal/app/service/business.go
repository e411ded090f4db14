package service

import (
	"context"
	"time"

	"slotkeeper/booking/business"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/scope"
	"slotkeeper/internal/platform/input"
)

// Business manages the business's name, time zone and working hours.
type Business struct {
	audit  *audit.Log
	ledger *ledger.Ledger
}

// Get returns the business's profile.
func (svc *Business) Get(ctx context.Context, who auth.Actor) (business.Profile, error) {
	b, err := svc.Whole(ctx, who)
	if err != nil {
		return business.Profile{}, err
	}
	return b.Profile, nil
}

// Whole returns all of the business at once, for a page that draws hours, rooms and time off. It must not be changed.
func (svc *Business) Whole(ctx context.Context, who auth.Actor) (*business.Business, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	whole, err := svc.ledger.Business(ctx)
	if err != nil {
		return nil, err
	}
	return view.Business(whole), nil
}

// Time reads a date or a time as people type it. Without an offset, it is in the business's zone.
func (svc *Business) Time(ctx context.Context, who auth.Actor, typed string) (time.Time, error) {
	if err := who.NeedOrHost(auth.Reader); err != nil {
		return time.Time{}, err
	}
	return input.TimeIn(typed, func() (*time.Location, error) {
		profile, err := svc.Get(ctx, who)
		return profile.Timezone.Location(), err
	})
}

// Set changes the settings that are given.
func (svc *Business) Set(
	ctx context.Context, who auth.Actor, settings ledger.ProfileSettings,
) (business.Profile, error) {
	op := audit.Operation{Role: auth.Admin, Action: "change", Subject: audit.Subject{Kind: audit.Business}}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (business.Profile, error) {
		profile, err := svc.ledger.SetProfile(ctx, settings)
		if err != nil {
			return business.Profile{}, err
		}
		results["name"] = profile.Name
		results["timezone"] = profile.Timezone.String()
		results["hours"] = profile.Hours.String()
		return profile, nil
	})
}
