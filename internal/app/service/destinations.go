package service

import (
	"context"
	"strconv"
	"strings"

	"slotkeeper/booking/ledger"
	"slotkeeper/calendar/connected"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/input"
	"slotkeeper/webhook/outbox"
)

// Destinations manages where changes are sent.
type Destinations struct {
	audit     *audit.Log
	ledger    *ledger.Ledger
	outbox    *outbox.Outbox
	calendars *connected.Store
}

// List lists the destinations with their settings.
func (svc *Destinations) List(ctx context.Context, who auth.Actor) ([]outbox.Destination, error) {
	if err := who.Need(auth.Admin); err != nil {
		return nil, err
	}
	return svc.outbox.List(ctx)
}

// Get returns one destination.
func (svc *Destinations) Get(ctx context.Context, who auth.Actor, name string) (outbox.Destination, error) {
	if err := who.Need(auth.Admin); err != nil {
		return outbox.Destination{}, err
	}
	return svc.outbox.Get(ctx, name)
}

// Health says how each destination is doing.
func (svc *Destinations) Health(ctx context.Context, who auth.Actor) ([]outbox.Health, error) {
	if err := who.NeedRole(auth.Reader); err != nil {
		return nil, err
	}
	destinations, err := svc.outbox.List(ctx)
	if err != nil {
		return nil, err
	}
	health := make([]outbox.Health, len(destinations))
	for i, destination := range destinations {
		health[i] = destination.Health
	}
	return health, nil
}

// Events returns the types of event that a kind of destination may choose, and those it gets otherwise.
func (svc *Destinations) Events(who auth.Actor, kind string) (offered, defaults []string, err error) {
	if err := who.Need(auth.Admin); err != nil {
		return nil, nil, err
	}
	return svc.outbox.Events(kind)
}

// Add adds a destination, which gets the events from now on.
func (svc *Destinations) Add(
	ctx context.Context, who auth.Actor, name, kind string, settings outbox.Settings,
) (outbox.Credential, error) {
	op := audit.Operation{
		Role:    auth.Admin,
		Action:  "add",
		Subject: audit.Destination.Named(name),
		Details: destinationDetails(settings),
	}
	op.Details["kind"] = input.Word(kind)
	return audit.DoValue(ctx, svc.audit, who, op, func(audit.Details) (outbox.Credential, error) {
		settings, err := svc.withHostID(ctx, settings)
		if err != nil {
			return outbox.Credential{}, err
		}
		if err := svc.refuseConnected(ctx, settings.URL); err != nil {
			return outbox.Credential{}, err
		}
		return svc.outbox.Add(ctx, name, kind, settings)
	})
}

// Set replaces a destination's options and, if given, its URL and password.
func (svc *Destinations) Set(ctx context.Context, who auth.Actor, name string, settings outbox.Settings) error {
	op := audit.Operation{
		Role:    auth.Admin,
		Action:  "change",
		Subject: audit.Destination.Named(name),
		Details: destinationDetails(settings),
	}
	return svc.audit.Do(ctx, who, op, func(audit.Details) error {
		return svc.set(ctx, name, settings)
	})
}

func (svc *Destinations) set(ctx context.Context, name string, settings outbox.Settings) error {
	settings, err := svc.withHostID(ctx, settings)
	if err != nil {
		return err
	}
	if err := svc.refuseConnected(ctx, settings.URL); err != nil {
		return err
	}
	return svc.outbox.Set(ctx, name, settings)
}

// destinationDetails describes settings for the audit log. The recipients of mail stay out, as one may be a guest.
func destinationDetails(settings outbox.Settings) audit.Details {
	details := audit.Details{
		"events": strings.Join(settings.Events, ", "),
		"before": strings.Join(settings.Before, ", "),
		"host":   settings.Host,
		"detail": settings.Detail,
	}
	details.Server("server", settings.URL)
	details.Flag("new_password", settings.Password != "")
	details.Flag("password_removed", settings.NoPassword)
	if settings.Ended != nil {
		details["ended"] = strconv.FormatBool(*settings.Ended)
	}
	details.Flag("imports", settings.Imports)
	details.Flag("allow_private", settings.AllowPrivate)
	return details
}

// withHostID replaces the host's e-mail with an identity's id, which outlasts a merge, a new address or an erasure.
func (svc *Destinations) withHostID(ctx context.Context, settings outbox.Settings) (outbox.Settings, error) {
	settings.Host = strings.TrimSpace(settings.Host)
	if settings.Host == "" {
		return settings, nil
	}
	identity, _, err := svc.ledger.PinHost(ctx, settings.Host)
	if err != nil {
		return outbox.Settings{}, err
	}
	settings.Host = identity.String()
	return settings, nil
}

// Rotate gives a webhook a new secret.
func (svc *Destinations) Rotate(ctx context.Context, who auth.Actor, name string) (outbox.Credential, error) {
	op := audit.Operation{Role: auth.Admin, Action: "rotate-secret", Subject: audit.Destination.Named(name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(audit.Details) (outbox.Credential, error) {
		return svc.outbox.Rotate(ctx, name)
	})
}

// Enable starts or stops sending to a destination.
func (svc *Destinations) Enable(ctx context.Context, who auth.Actor, name string, on bool) error {
	op := audit.Operation{Role: auth.Admin, Action: "disable", Subject: audit.Destination.Named(name)}
	if on {
		op.Action = "enable"
	}
	return svc.audit.Do(ctx, who, op, func(audit.Details) error {
		return svc.outbox.Enable(ctx, name, on)
	})
}

// Remove forgets a destination and what it is owed.
func (svc *Destinations) Remove(ctx context.Context, who auth.Actor, name string) error {
	op := audit.Operation{Role: auth.Admin, Action: "remove", Subject: audit.Destination.Named(name)}
	return svc.audit.Do(ctx, who, op, func(audit.Details) error {
		return svc.outbox.Remove(ctx, name)
	})
}

// Test tries a destination now. A failure is the attempt's outcome, not an error.
func (svc *Destinations) Test(ctx context.Context, who auth.Actor, name string) (outbox.Attempt, error) {
	op := audit.Operation{Role: auth.Admin, Action: "test", Subject: audit.Destination.Named(name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (outbox.Attempt, error) {
		attempt, err := svc.outbox.Test(ctx, name)
		if err != nil {
			return outbox.Attempt{}, err
		}
		results["attempt"] = string(attempt.Outcome)
		return attempt, nil
	})
}

// Attempts lists a destination's attempts, newest first, from below the id before if that is not 0.
func (svc *Destinations) Attempts(
	ctx context.Context, who auth.Actor, name string, before int64, limit int,
) ([]outbox.Attempt, error) {
	if err := who.Need(auth.Admin); err != nil {
		return nil, err
	}
	return svc.outbox.Attempts(ctx, name, before, limit)
}

// Undelivered lists a destination's failed messages, those given up first.
func (svc *Destinations) Undelivered(
	ctx context.Context, who auth.Actor, name string, limit int,
) ([]outbox.Undelivered, error) {
	if err := who.Need(auth.Admin); err != nil {
		return nil, err
	}
	return svc.outbox.Undelivered(ctx, name, limit)
}

// Resend sends a destination one message again.
func (svc *Destinations) Resend(ctx context.Context, who auth.Actor, name string, message outbox.Ref) error {
	op := audit.Operation{Role: auth.Admin, Action: "resend", Subject: audit.Destination.Named(name)}
	if message.Seq > 0 {
		op.Details = audit.Details{"event": strconv.FormatInt(message.Seq, 10)}
	}
	return svc.audit.Do(ctx, who, op, func(audit.Details) error {
		return svc.outbox.Resend(ctx, name, message)
	})
}

// Replay sends a destination its events of a stretch of time again.
func (svc *Destinations) Replay(
	ctx context.Context, who auth.Actor, name string, period outbox.Period,
) (outbox.Replayed, error) {
	op := audit.Operation{
		Role:    auth.Admin,
		Action:  "replay",
		Subject: audit.Destination.Named(name),
		Details: periodDetails(period.Since, period.Until),
	}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (outbox.Replayed, error) {
		replayed, err := svc.outbox.Replay(ctx, name, period)
		if err != nil {
			return replayed, err
		}
		results.Count("messages", replayed.Queued)
		return replayed, nil
	})
}

// Fill sends a webhook or a calendar every booking that is not canceled, as it is now.
func (svc *Destinations) Fill(ctx context.Context, who auth.Actor, name string) (int, error) {
	op := audit.Operation{Role: auth.Admin, Action: "fill", Subject: audit.Destination.Named(name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (int, error) {
		queued, err := svc.outbox.Fill(ctx, name)
		if err != nil {
			return queued, err
		}
		results.Count("messages", queued)
		return queued, nil
	})
}

// Retry retries now all that has failed, also what ran out of attempts.
func (svc *Destinations) Retry(ctx context.Context, who auth.Actor, name string) error {
	op := audit.Operation{Role: auth.Admin, Action: "retry", Subject: audit.Destination.Named(name)}
	return svc.audit.Do(ctx, who, op, func(audit.Details) error {
		return svc.outbox.Retry(ctx, name)
	})
}

// DismissUndelivered drops a destination's messages that ran out of attempts.
func (svc *Destinations) DismissUndelivered(ctx context.Context, who auth.Actor, name string) error {
	op := audit.Operation{Role: auth.Admin, Action: "dismiss-undelivered", Subject: audit.Destination.Named(name)}
	return svc.audit.Do(ctx, who, op, func(audit.Details) error {
		return svc.outbox.Dismiss(ctx, name)
	})
}
