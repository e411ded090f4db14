package service

import (
	"context"
	"maps"
	"slices"

	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/webhook/outbox"
)

// DestinationChange is what to change of a destination. What is nil or empty stays as it is.
type DestinationChange struct {
	URL        string
	Password   string
	NoPassword bool

	AllowPrivate *bool
	Imports      *bool
	Events       *[]string
	Before       *[]string
	Ended        *bool
	Host         *string
	Detail       *string
	From         *string
	To           *[]string
}

// ApplyTo returns the settings of a destination that has had these options.
func (c DestinationChange) ApplyTo(options outbox.Options) outbox.Settings {
	setIfGiven(&options.AllowPrivate, c.AllowPrivate)
	setIfGiven(&options.Imports, c.Imports)
	if c.Before != nil && len(options.Events) > 1 {
		// The new lead times bring it back, if there are any. Were it the only type, none would mean the defaults.
		isUpcoming := func(eventType string) bool { return eventType == timed.Upcoming }
		options.Events = slices.DeleteFunc(slices.Clone(options.Events), isUpcoming)
	}
	setIfGiven(&options.Events, c.Events)
	setIfGiven(&options.Before, c.Before)
	options.Ended = c.Ended
	setIfGiven(&options.Host, c.Host)
	setIfGiven(&options.Detail, c.Detail)
	setIfGiven(&options.From, c.From)
	setIfGiven(&options.To, c.To)
	return outbox.Settings{URL: c.URL, Password: c.Password, NoPassword: c.NoPassword, Options: options}
}

// Change changes some of a destination's settings, and returns it as it then is.
func (svc *Destinations) Change(
	ctx context.Context, who auth.Actor, name string, change DestinationChange,
) (outbox.Destination, error) {
	op := audit.Operation{Role: auth.Admin, Action: "change", Subject: audit.Destination.Named(name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (outbox.Destination, error) {
		return changelog.RedoIfOvertaken(func() (outbox.Destination, error) {
			old, err := svc.outbox.Get(ctx, name)
			if err != nil {
				return outbox.Destination{}, err
			}
			settings := change.ApplyTo(old.Options)
			settings.Replaces = &old.Options
			maps.Copy(results, destinationDetails(settings))
			if err := svc.set(ctx, name, settings); err != nil {
				return outbox.Destination{}, err
			}
			return svc.outbox.Get(ctx, name)
		})
	})
}

// Filled is the answer to a Fill.
type Filled struct {
	Queued int `json:"queued" doc:"How many messages will be sent"`
}
