package service

import (
	"context"

	"github.com/google/uuid"

	"slotkeeper/calendar/protect"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/input"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/source"
)

// Sync compares sources with their providers.
type Sync struct {
	audit      *audit.Log
	sources    *source.Store
	reconciler *reconcile.Reconciler
	protector  *protect.Protector
	publicURL  func() string
}

// CountRepairs counts the changes that sync has made in the last week.
func (svc *Sync) CountRepairs(ctx context.Context, who auth.Actor) (int, error) {
	if err := who.Need(auth.Reader); err != nil {
		return 0, err
	}
	return svc.reconciler.CountRepairs(ctx)
}

// Connect checks a source's token and subscribes it. A server then imports
// its bookings; Import does so without one.
func (svc *Sync) Connect(
	ctx context.Context, who auth.Actor, name string, options reconcile.ConnectOptions,
) (reconcile.Connection, error) {
	op := audit.Operation{Role: auth.Admin, Action: "connect", Subject: audit.Source.Named(name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (reconcile.Connection, error) {
		stored, err := svc.sources.Find(ctx, name)
		if err != nil {
			return reconcile.Connection{}, err
		}
		connection, err := svc.reconciler.Connect(ctx, stored.Name, webhookURL(svc.publicURL(), stored.Name), options)
		if err != nil {
			return reconcile.Connection{}, err
		}
		results.Flag("subscribed", connection.Subscribed)
		results.Flag("polling", !connection.Subscribed)
		return connection, nil
	})
}

func importOperation(name string) audit.Operation {
	return audit.Operation{Role: auth.Admin, Action: "import", Subject: audit.Source.Named(name)}
}

func syncOperation(name string) audit.Operation {
	return audit.Operation{Role: auth.Staff, Action: "sync", Subject: audit.Source.Named(name)}
}

// Import returns when a source's import is done, and does it if nobody else is at it.
func (svc *Sync) Import(ctx context.Context, who auth.Actor, name string) (reconcile.Tally, error) {
	return audit.DoValue(ctx, svc.audit, who, importOperation(name), func(results audit.Details) (reconcile.Tally, error) {
		return svc.compare(ctx, name, svc.reconciler.Import, results)
	})
}

// Now compares a source with its provider, and returns when done.
func (svc *Sync) Now(ctx context.Context, who auth.Actor, name string) (reconcile.Tally, error) {
	return audit.DoValue(ctx, svc.audit, who, syncOperation(name), func(results audit.Details) (reconcile.Tally, error) {
		return svc.compare(ctx, name, svc.reconciler.Sync, results)
	})
}

// comparison imports or syncs the source of this name.
type comparison func(ctx context.Context, name string) (reconcile.Tally, error)

// compare runs an import or a sync, and adds its counts to results.
func (svc *Sync) compare(
	ctx context.Context, name string, run comparison, results audit.Details,
) (reconcile.Tally, error) {
	tally, err := run(ctx, name)
	if err != nil {
		return tally, err
	}
	if err := svc.protector.ReadNow(ctx, input.NormalName(name)); err != nil {
		return tally, err
	}
	results.Count("bookings_checked", tally.Checked)
	results.Count("bookings_changed", tally.Changed)
	return tally, nil
}

// Statuses says how sync fares for each source whose provider has an API.
func (svc *Sync) Statuses(ctx context.Context, who auth.Actor) ([]reconcile.Status, error) {
	if err := who.NeedRole(auth.Reader); err != nil {
		return nil, err
	}
	return svc.reconciler.Statuses(ctx)
}

// Notices lists what sync needs staff to look into.
func (svc *Sync) Notices(ctx context.Context, who auth.Actor) ([]reconcile.Notice, error) {
	if err := who.Need(auth.Reader); err != nil {
		return nil, err
	}
	return svc.reconciler.Notices(ctx)
}

// DismissNotice hides one of the Notices.
func (svc *Sync) DismissNotice(ctx context.Context, who auth.Actor, id uuid.UUID) error {
	op := audit.Operation{Role: auth.Staff, Action: "dismiss", Subject: audit.Notice.WithID(id.String())}
	return svc.audit.Do(ctx, who, op, func(audit.Details) error {
		return svc.reconciler.Dismiss(ctx, id)
	})
}

// Repairs lists what sync changed in the last week, newest first.
func (svc *Sync) Repairs(ctx context.Context, who auth.Actor, limit int) ([]reconcile.Repair, error) {
	if err := who.Need(auth.Reader); err != nil {
		return nil, err
	}
	return svc.reconciler.Repairs(ctx, limit)
}
