package service

import (
	"context"

	"slotkeeper/booking/alert"
	"slotkeeper/internal/app/alerts"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/webhook/outbox"
)

// Alerts lists what needs a person.
type Alerts struct {
	monitor *alerts.Monitor
	outbox  *outbox.Outbox
}

// clearedAlertsShown is how many of the cleared alerts List returns.
const clearedAlertsShown = 20

// AlertList is what needs a person, and what lately did.
type AlertList struct {
	Open, Cleared []alert.Alert
	// ReachNobody says that no working destination gets alerts.
	ReachNobody bool
}

// List returns the open alerts and the last that were cleared.
func (svc *Alerts) List(ctx context.Context, who auth.Actor) (AlertList, error) {
	if err := who.Need(auth.Reader); err != nil {
		return AlertList{}, err
	}
	var open, cleared []alert.Alert
	var reachSomebody bool
	ctx = pg.WithReads(ctx)
	err := pg.Together(ctx,
		pg.Read(ctx, &open, svc.monitor.Open),
		pg.Into(&cleared, func() ([]alert.Alert, error) { return svc.monitor.Cleared(ctx, clearedAlertsShown) }),
		pg.Read(ctx, &reachSomebody, svc.outbox.AnyGetsAlerts),
	)
	if err != nil {
		return AlertList{}, err
	}
	return AlertList{Open: open, Cleared: cleared, ReachNobody: !reachSomebody}, nil
}
