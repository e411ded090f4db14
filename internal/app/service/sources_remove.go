package service

import (
	"context"
	"fmt"

	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/source"
)

// SourceRemoval is what deleting a source came to. The counts are there if its bookings were to go too.
type SourceRemoval struct {
	Source     string `json:"removed"`
	Bookings   *int   `json:"bookings,omitempty" doc:"How many were deleted"`
	HandedOver *int   `json:"handed_over,omitempty" doc:"How many stay, because another source has them too"`
	Warning    string `json:"warning,omitempty" doc:"What could not be done at the provider"`
}

// Delete is Remove and, if withBookings is set, RemoveBookings, which also works for a source that was removed earlier.
func (svc *Sources) Delete(ctx context.Context, who auth.Actor, name string, withBookings bool) (SourceRemoval, error) {
	removal := SourceRemoval{Source: input.NormalName(name)}
	// This looks first, so that the audit log shows no failure for a step that was not needed.
	_, err := svc.sources.Find(ctx, name)
	onlyBookings := withBookings && apperr.KindOf(err) == apperr.NotFound
	if !onlyBookings {
		removal.Warning, err = svc.Remove(ctx, who, name)
		if err != nil {
			return SourceRemoval{}, err
		}
	}
	if !withBookings {
		return removal, nil
	}
	bookings, err := svc.removeBookings(ctx, who, name, onlyBookings)
	if err != nil {
		return removal, err
	}
	removal.Bookings = &bookings.Deleted
	removal.HandedOver = &bookings.HandedOver
	return removal, nil
}

// Remove ends a source's protection, unsubscribes and forgets it. Its bookings
// stay. The warning says what could not be done at the provider.
func (svc *Sources) Remove(ctx context.Context, who auth.Actor, name string) (warning string, err error) {
	op := audit.Operation{Role: auth.Admin, Action: "remove", Subject: audit.Source.Named(name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(audit.Details) (string, error) {
		stored, err := svc.sources.Find(ctx, name)
		if err != nil {
			return "", err
		}
		if err := svc.reconciler.NoteAccounts(ctx); err != nil {
			return "", err
		}
		leftovers, err := svc.protector.Release(ctx, stored)
		if err != nil {
			return "", fmt.Errorf("end the protection of %s: %w", stored.Name, err)
		}
		err = svc.reconciler.Disconnect(ctx, stored.Name)
		warning, err := asWarning(err, "the webhook subscription could not be removed; remove it at the provider")
		if err != nil {
			return "", fmt.Errorf("unsubscribe %s: %w", stored.Name, err)
		}
		if err := svc.sources.Remove(ctx, stored); err != nil {
			return "", err
		}
		if err := svc.protector.ReadNow(ctx, stored.Name); err != nil {
			return "", fmt.Errorf("forget the blocks and classes of %s: %w", stored.Name, err)
		}
		return joinWarnings(warning, leftovers), nil
	})
}

// RemoveBookings deletes what a source that has been removed left behind: its deliveries, its
// identities, and the bookings that no other source has. It is NotFound if there is nothing.
func (svc *Sources) RemoveBookings(ctx context.Context, who auth.Actor, name string) (ledger.Removed, error) {
	return svc.removeBookings(ctx, who, name, true)
}

func (svc *Sources) removeBookings(
	ctx context.Context, who auth.Actor, name string, mustFindSome bool,
) (ledger.Removed, error) {
	op := audit.Operation{Role: auth.Admin, Action: "remove-bookings", Subject: audit.Source.Named(name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (ledger.Removed, error) {
		name, err := input.Name(name)
		if err != nil {
			return ledger.Removed{}, err
		}
		_, notFound := svc.sources.Find(ctx, name)
		if notFound == nil {
			return ledger.Removed{}, apperr.Conflict.Errorf("remove the source %s first, or its bookings would come back", name)
		}
		if apperr.KindOf(notFound) != apperr.NotFound {
			return ledger.Removed{}, notFound
		}
		deliveries, err := svc.inbox.RemoveDeliveries(ctx, name)
		if err != nil {
			return ledger.Removed{}, err
		}
		remains, err := svc.ledger.RemainsOf(ctx, name)
		if err != nil {
			return ledger.Removed{}, err
		}
		if !remains.Any && deliveries == 0 {
			if mustFindSome {
				return ledger.Removed{}, notFound
			}
			return ledger.Removed{}, nil
		}
		removed, err := svc.removeRemains(ctx, name, remains)
		results.Count("bookings", removed.Deleted) // Some may be gone even after an error.
		return removed, err
	})
}

func (svc *Sources) removeRemains(ctx context.Context, name string, remains ledger.Remains) (ledger.Removed, error) {
	listers, err := svc.reconciler.ListersInPlaceOf(ctx, remains)
	if err != nil {
		return ledger.Removed{}, err
	}
	removed, err := svc.ledger.RemoveBookings(ctx, name, listers)
	if err != nil {
		return removed, err
	}
	if err := svc.followUp.DropOrphans(ctx); err != nil {
		return removed, err
	}
	if err := svc.outbox.Refresh(ctx); err != nil {
		return removed, fmt.Errorf("update the destinations: %w", err)
	}
	return removed, nil
}

// claimName refuses a new source the name of a removed one on another account. Hosts
// are known by their source's name and their id there, so it would take the old one's for its own.
func (svc *Sources) claimName(
	ctx context.Context, name, providerName string, settings source.Settings,
) (warning string, err error) {
	draft, err := svc.sources.Draft(name, providerName, settings)
	if err != nil {
		return "", err
	}
	if _, err := svc.sources.Find(ctx, draft.Name); apperr.KindOf(err) != apperr.NotFound {
		return "", err // adding it will say that the name is taken
	}
	remains, err := svc.ledger.RemainsOf(ctx, draft.Name)
	if err != nil {
		return "", err
	}
	if !remains.Any {
		if remains.Account == "" {
			return "", nil
		}
		// The new source must not pass for one on the old one's account.
		return "", svc.ledger.SetAccounts(ctx, map[string]string{draft.Name: ""})
	}
	otherwise := "choose another name, or first run `slotkeeper source remove " + draft.Name + " --with-bookings`"
	if !reconcile.Continues(draft, remains) {
		return "", apperr.Conflict.Errorf("the name %s still has the bookings and hosts of a removed source, "+
			"which was on another account; %s", draft.Name, otherwise)
	}
	if draft.Account() != "" && draft.Account() == remains.Account {
		return "", nil
	}
	return "this source carries on with the bookings and hosts of the removed source of its name; " +
		"if its ids mean other ones, " + otherwise, nil
}
