package service

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"slotkeeper/booking/ledger"
	"slotkeeper/calendar/connected"
	"slotkeeper/calendar/protect"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider/autoconfirm"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook"
	"slotkeeper/webhook/inbox"
	"slotkeeper/webhook/outbox"
	"slotkeeper/webhook/source"
)

// Sources manages where bookings come from.
type Sources struct {
	audit      *audit.Log
	ledger     *ledger.Ledger
	sources    *source.Store
	inbox      *inbox.Inbox
	reconciler *reconcile.Reconciler
	confirmer  *autoconfirm.Confirmer
	outbox     *outbox.Outbox
	protector  *protect.Protector
	calendars  *connected.Store
	followUp   *followup.Desk
	publicURL  func() string
}

// Source is a source as people see it.
type Source struct {
	Name       string `json:"name"`
	Provider   string `json:"provider"`
	WebhookURL string `json:"webhook_url"`
	// Secret is given only to an admin who asks for this one source.
	Secret          string     `json:"secret,omitempty"`
	Scheme          string     `json:"scheme"`
	HasAPIToken     bool       `json:"has_api_token"`
	LastDeliveryAt  *time.Time `json:"last_delivery_at"`
	ConfirmWhenFree []string   `json:"confirm_when_free" nullable:"false" doc:"The services whose requests are confirmed as soon as their time is free"`
	// Warning says what a change could not do at the provider.
	Warning string `json:"warning,omitempty"`

	Info      webhook.Info  `json:"-"`
	CreatedAt time.Time     `json:"-"`
	Tolerance time.Duration `json:"-"`
	APIUser   string        `json:"-"`
	APIURL    string        `json:"-"`
	// TakesRequests says that its provider has requests, which wait to be confirmed.
	TakesRequests bool `json:"-"`
	// OldSecretUntil is when the secret before the last rotation stops working.
	OldSecretUntil time.Time `json:"-"`
}

// describe leaves out the secret. lastDeliveries holds the time of each source's latest, by name.
func (svc *Sources) describe(
	stored *source.Source, lastDeliveries map[string]time.Time, choices autoconfirm.Choices,
) Source {
	view := Source{
		Name:            stored.Name,
		Provider:        stored.ProviderName(),
		WebhookURL:      webhookURL(svc.publicURL(), stored.Name),
		Scheme:          stored.SchemeName,
		HasAPIToken:     stored.APIToken != "",
		Info:            stored.Provider.Info(),
		CreatedAt:       stored.CreatedAt,
		Tolerance:       stored.Tolerance,
		APIUser:         stored.APIUser,
		APIURL:          stored.APIURL,
		OldSecretUntil:  stored.OldUntil,
		TakesRequests:   reconcile.TakesRequests(stored),
		ConfirmWhenFree: choices.Names(stored.Name),
	}
	if at, ok := lastDeliveries[stored.Name]; ok {
		view.LastDeliveryAt = &at
	}
	return view
}

// List lists the sources by name, without their secrets.
func (svc *Sources) List(ctx context.Context, who auth.Actor) ([]Source, error) {
	if err := who.NeedRole(auth.Reader); err != nil {
		return nil, err
	}
	var sources []*source.Source
	var lastDeliveries map[string]time.Time
	var choices autoconfirm.Choices
	ctx = pg.WithReads(ctx)
	err := pg.Together(ctx,
		pg.Read(ctx, &sources, svc.sources.List),
		pg.Read(ctx, &lastDeliveries, svc.inbox.LastAccepted),
		pg.Read(ctx, &choices, svc.confirmer.Choices),
	)
	if err != nil {
		return nil, err
	}
	views := make([]Source, len(sources))
	for i, stored := range sources {
		views[i] = svc.describe(stored, lastDeliveries, choices)
	}
	return views, nil
}

// Get returns one source with its secret.
func (svc *Sources) Get(ctx context.Context, who auth.Actor, name string) (Source, error) {
	if err := who.Need(auth.Admin); err != nil {
		return Source{}, err
	}
	stored, err := svc.sources.Find(ctx, name)
	if err != nil {
		return Source{}, err
	}
	return svc.describeWithSecret(ctx, stored, "")
}

func (svc *Sources) describeWithSecret(ctx context.Context, stored *source.Source, warning string) (Source, error) {
	lastDeliveries, err := svc.inbox.LastAccepted(ctx)
	if err != nil {
		return Source{}, err
	}
	choices, err := svc.confirmer.Choices(ctx)
	if err != nil {
		return Source{}, err
	}
	view := svc.describe(stored, lastDeliveries, choices)
	view.Secret = stored.Secret
	view.Warning = warning
	return view, nil
}

// Add adds a source. It calls no provider.
func (svc *Sources) Add(
	ctx context.Context, who auth.Actor, name, providerName string, settings source.Settings,
) (Source, error) {
	op := audit.Operation{
		Role:    auth.Admin,
		Action:  "add",
		Subject: audit.Source.Named(name),
		Details: sourceDetails(settings),
	}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (Source, error) {
		warning, err := svc.claimName(ctx, name, providerName, settings)
		if err != nil {
			return Source{}, err
		}
		added, err := svc.sources.Add(ctx, name, providerName, settings)
		if err != nil {
			return Source{}, err
		}
		results["provider"] = added.ProviderName()
		if err := svc.reconciler.NoteAccounts(ctx); err != nil {
			return Source{}, err
		}
		if err := svc.protector.Review(ctx); err != nil {
			return Source{}, err
		}
		if err := svc.calendars.SourcesChanged(ctx); err != nil {
			return Source{}, err
		}
		return svc.describeWithSecret(ctx, added, cmp.Or(warning, keyring.Warning("the secret", added.Secret)))
	})
}

// Set changes the settings that are given.
func (svc *Sources) Set(ctx context.Context, who auth.Actor, name string, settings source.Settings) (Source, error) {
	op := audit.Operation{
		Role:    auth.Admin,
		Action:  "change",
		Subject: audit.Source.Named(name),
		Details: sourceDetails(settings),
	}
	return audit.DoValue(ctx, svc.audit, who, op, func(audit.Details) (Source, error) {
		old, err := svc.sources.Find(ctx, name)
		if err != nil {
			return Source{}, err
		}
		if err := checkTokenStays(who, old, settings); err != nil {
			return Source{}, err
		}
		return svc.change(ctx, old, settings)
	})
}

// Rotate replaces a source's secret with the given one, or a new one. The old works for a day more.
func (svc *Sources) Rotate(ctx context.Context, who auth.Actor, name, newSecret string) (Source, error) {
	op := audit.Operation{Role: auth.Admin, Action: "rotate-secret", Subject: audit.Source.Named(name)}
	newSecret = keyring.Trim(newSecret)
	return audit.DoValue(ctx, svc.audit, who, op, func(audit.Details) (Source, error) {
		old, err := svc.sources.Find(ctx, name)
		if err != nil {
			return Source{}, err
		}
		info := old.Provider.Info()
		if info.TokenSigns && newSecret == "" {
			return Source{}, apperr.Invalid.Errorf(
				"%s signs with its API key: reset the key there, and give the new one as the secret", info.Title)
		}
		return svc.change(ctx, old, source.Settings{Secret: cmp.Or(newSecret, old.Scheme.NewSecret())})
	})
}

// change stores new settings, and tells the provider of them.
func (svc *Sources) change(ctx context.Context, old *source.Source, settings source.Settings) (Source, error) {
	proposed, err := old.With(settings)
	if err != nil {
		return Source{}, err
	}
	// The provider is asked first, so that a mistyped token does not replace one that works.
	if err := svc.reconciler.CheckCredentials(ctx, old, proposed); err != nil {
		return Source{}, err
	}
	if err := svc.protector.CheckAccount(ctx, old, proposed); err != nil {
		return Source{}, err
	}
	before, after, err := svc.sources.Set(ctx, old.Name, settings)
	if err != nil {
		return Source{}, err
	}
	if err := svc.reconciler.NoteAccounts(ctx); err != nil {
		return Source{}, err
	}
	if err := svc.protector.Review(ctx); err != nil {
		return Source{}, err
	}
	err = svc.reconciler.SettingsChanged(ctx, after.Name)
	warning, err := asWarning(err, "the provider could not be told of the change; a running server keeps trying")
	if err != nil {
		return Source{}, fmt.Errorf("tell the provider of the change to %s: %w", after.Name, err)
	}
	if before.Secret != after.Secret {
		warning = cmp.Or(keyring.Warning("the secret", after.Secret), warning)
	}
	return svc.describeWithSecret(ctx, after, warning)
}

// sourceDetails describes the settings that are given, for the audit log.
func sourceDetails(settings source.Settings) audit.Details {
	details := audit.Details{"scheme": settings.Scheme}
	if settings.Tolerance != 0 {
		details["tolerance"] = settings.Tolerance.String()
	}
	details.Flag("new_secret", settings.Secret != "")
	details.Flag("new_api_token", settings.APIToken != "")
	details.Flag("api_user_given", settings.APIUser != "")
	details.Server("api_server", settings.APIURL)
	return details
}

// asWarning turns a provider's failure into a warning, so that it does not stop
// a change to our own data. Any other error is returned as it is.
func asWarning(err error, consequence string) (string, error) {
	if apperr.KindOf(err) == apperr.Upstream {
		return fmt.Sprintf("%s (%s)", consequence, apperr.Message(err)), nil
	}
	return "", err
}

func webhookURL(baseURL, sourceName string) string { return baseURL + "/webhooks/" + sourceName }
