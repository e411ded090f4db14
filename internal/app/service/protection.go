package service

import (
	"context"
	"time"

	"slotkeeper/calendar/feed"
	"slotkeeper/calendar/protect"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/pg"
)

// WebPatience is how long a request over HTTP works at providers, before it leaves the rest to the server's jobs.
const WebPatience = 12 * time.Second

// Protection has the providers respect the time that is taken elsewhere, and says how far they do.
type Protection struct {
	audit     *audit.Log
	hosts     *Hosts
	protector *protect.Protector
}

// Feed returns the busy feed that a URL's token names. The token is all the access it takes.
func (svc *Protection) Feed(ctx context.Context, token string) (*feed.Document, error) {
	return svc.protector.Feed(ctx, token)
}

// Overview says how far each host is protected at each provider. It asks no provider.
func (svc *Protection) Overview(ctx context.Context, who auth.Actor) (protect.Overview, error) {
	ctx = pg.WithReads(ctx)
	if err := who.NeedRole(auth.Reader); err != nil {
		return protect.Overview{}, err
	}
	return svc.protector.Overview(ctx)
}

// TurnOn protects hosts at a source's provider, and asks the provider what it sees.
func (svc *Protection) TurnOn(
	ctx context.Context, who auth.Actor, req protect.Request,
) (protect.ProtectionResult, error) {
	return audit.DoValue(ctx, svc.audit, who, svc.operation(ctx, "protect", req),
		func(audit.Details) (protect.ProtectionResult, error) { return svc.protector.TurnOn(ctx, req) })
}

// TurnOff ends that, and removes all that was written at the provider.
func (svc *Protection) TurnOff(
	ctx context.Context, who auth.Actor, req protect.Request,
) (protect.ProtectionResult, error) {
	return audit.DoValue(ctx, svc.audit, who, svc.operation(ctx, "stop-protecting", req),
		func(audit.Details) (protect.ProtectionResult, error) { return svc.protector.TurnOff(ctx, req) })
}

func (svc *Protection) operation(ctx context.Context, action string, req protect.Request) audit.Operation {
	details := audit.Details{}
	if req.Host != "" {
		details["host"] = svc.hosts.subject(ctx, req.Host).ID
	}
	details.Flag("new_api_key", req.HostKey != "")
	details.Flag("new_feed_address", req.Rotate)
	return audit.Operation{Role: auth.Admin, Action: action, Subject: audit.Source.Named(req.Source), Details: details}
}

// GiveUp stops trying to remove what is left at a source's provider after protection was turned off.
func (svc *Protection) GiveUp(
	ctx context.Context, who auth.Actor, sourceName string, patience time.Duration,
) (protect.ProtectionResult, error) {
	op := audit.Operation{Role: auth.Admin, Action: "give-up-leftovers", Subject: audit.Source.Named(sourceName)}
	return audit.DoValue(ctx, svc.audit, who, op, func(audit.Details) (protect.ProtectionResult, error) {
		return svc.protector.GiveUp(ctx, sourceName, patience)
	})
}

// Check asks every provider what it sees. It reports whether it has finished within patience, which may be zero.
func (svc *Protection) Check(ctx context.Context, who auth.Actor, patience time.Duration) (bool, error) {
	op := audit.Operation{Role: auth.Staff, Action: "check-protection", Subject: audit.Subject{Kind: audit.Source}}
	return audit.DoValue(ctx, svc.audit, who, op, func(audit.Details) (bool, error) {
		return svc.protector.Check(ctx, patience)
	})
}
