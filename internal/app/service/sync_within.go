package service

import (
	"context"
	"fmt"
	"time"

	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/provider/reconcile"
)

// Synced is what a sync or an import did while its caller waited.
type Synced struct {
	reconcile.Tally
	Unfinished bool `json:"unfinished,omitempty" doc:"The server goes on with it; the counts are those so far"`
}

// Connected is what connecting a source and importing its bookings came to.
type Connected struct {
	reconcile.Connection
	Imported   int  `json:"imported"`
	Unfinished bool `json:"unfinished,omitempty" doc:"The server goes on importing; imported is the count so far"`
}

// NowWithin is Now for a caller who cannot wait for long. When patience
// runs out, or the caller leaves, a server goes on from where it stopped.
func (svc *Sync) NowWithin(ctx context.Context, who auth.Actor, name string, patience time.Duration) (Synced, error) {
	return svc.compareWithin(ctx, who, syncOperation(name), patience, svc.reconciler.Sync)
}

// ConnectWithin is Connect and then Import, which it leaves to a server as NowWithin does.
func (svc *Sync) ConnectWithin(
	ctx context.Context, who auth.Actor, name string, options reconcile.ConnectOptions, patience time.Duration,
) (Connected, error) {
	deadline := time.Now().Add(patience)
	connection, err := svc.Connect(ctx, who, name, options)
	if err != nil {
		return Connected{}, err
	}
	imported, err := svc.compareWithin(ctx, who, importOperation(name), time.Until(deadline), svc.reconciler.Import)
	if err != nil {
		return Connected{}, withRemark(err, "the source is connected, and the server goes on trying to import")
	}
	return Connected{Connection: connection, Imported: imported.Checked, Unfinished: imported.Unfinished}, nil
}

func (svc *Sync) compareWithin(
	ctx context.Context, who auth.Actor, op audit.Operation, patience time.Duration, run comparison,
) (Synced, error) {
	name := op.Subject.Name
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (Synced, error) {
		limited, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		tally, err := svc.compare(limited, name, run, results)
		if err == nil || limited.Err() == nil {
			return Synced{Tally: tally}, err
		}
		if err := svc.reconciler.Request(context.WithoutCancel(ctx), name); err != nil {
			return Synced{}, fmt.Errorf("hand the sync of %s to the background: %w", name, err)
		}
		results.Flag("left_to_server", true)
		return Synced{Tally: tally, Unfinished: true}, nil
	})
}
