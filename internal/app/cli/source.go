package cli

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/webhook/source"
)

type sourceCommands struct {
	Add     sourceAddCmd     `cmd:"" help:"Add a source, and print its webhook URL and secret. It calls no provider."`
	List    sourceListCmd    `cmd:"" help:"List the sources."`
	Set     sourceSetCmd     `cmd:"" help:"Change a source's settings."`
	Rotate  sourceRotateCmd  `cmd:"" help:"Replace a source's secret. The old one works for a day more."`
	Connect sourceConnectCmd `cmd:"" help:"Check a source's API token, subscribe at the provider, and import its bookings."`
	Sync    sourceSyncCmd    `cmd:"" help:"Compare a source with its provider now."`
	Protect sourceProtectCmd `cmd:"" help:"Have a source's provider block the times that are taken elsewhere, and check that it does."`
	Remove  sourceRemoveCmd  `cmd:"" help:"Unsubscribe and forget a source. Its bookings stay."`
}

type sourceFlags struct {
	Scheme       string        `help:"How a custom source signs: standard (default), stripe or unifyport."`
	Tolerance    time.Duration `placeholder:"5m" help:"How far a signed time may lie from this machine's clock (default: 5m)."`
	APITokenFile string        `placeholder:"FILE" help:"File with the provider's API token; - is standard input."`
	APIUser      string        `placeholder:"ID" help:"The user id that goes with the API token, for Acuity."`
	APIURL       string        `name:"api-url" placeholder:"URL" help:"Address of the provider's API, if self-hosted."`
}

func (f *sourceFlags) settings(e *env) (source.Settings, error) {
	token, err := e.readSecret(f.APITokenFile)
	if err != nil {
		return source.Settings{}, err
	}
	return source.Settings{
		Scheme:    f.Scheme,
		Tolerance: f.Tolerance,
		APIToken:  token,
		APIUser:   f.APIUser,
		APIURL:    f.APIURL,
	}, nil
}

type sourceAddCmd struct {
	Name       string      `arg:"" help:"A short name; it becomes part of the webhook URL."`
	Provider   string      `required:"" placeholder:"NAME" help:"One of: ${providers}."`
	SecretFile string      `placeholder:"FILE" help:"File with the signing secret; - is standard input (default: a new secret)."`
	Flags      sourceFlags `embed:""`
}

func (c *sourceAddCmd) Run(e *env, svc *app.App) error {
	if c.SecretFile == standardStream && c.Flags.APITokenFile == standardStream {
		return apperr.Invalid.Errorf("only one of the secret and the API token can come from standard input")
	}
	settings, err := c.Flags.settings(e)
	if err != nil {
		return err
	}
	settings.Secret, err = e.readSecret(c.SecretFile)
	if err != nil {
		return err
	}
	added, err := svc.Sources.Add(e.ctx, auth.Operator, c.Name, c.Provider, settings)
	if err != nil {
		return err
	}
	e.warn(added.Warning)
	lines := append(describeSource(added), "")
	if added.HasAPIToken {
		lines = append(lines, "To subscribe and import, run: slotkeeper source connect "+added.Name)
		return e.print(added, lines...)
	}
	for i, step := range added.Info.Setup {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, step))
	}
	return e.print(added, lines...)
}

func describeSource(s service.Source) []string {
	secret := s.Secret
	if s.Info.TokenSigns {
		secret = "the API key"
	}
	return []string{
		row("Source", s.Name+" ("+s.Info.Title+")"),
		row("Webhook URL", s.WebhookURL),
		row("Secret", secret),
	}
}

type sourceListCmd struct{}

func (sourceListCmd) Run(e *env, svc *app.App) error {
	sources, err := svc.Sources.List(e.ctx, auth.Operator)
	if err != nil {
		return err
	}
	lines := []string{row("NAME", "PROVIDER", "WEBHOOK URL", "LAST DELIVERY")}
	for _, s := range sources {
		last := "none yet"
		if s.LastDeliveryAt != nil {
			last = s.LastDeliveryAt.Format(time.RFC3339)
		}
		lines = append(lines, row(s.Name, s.Provider, s.WebhookURL, last))
	}
	return e.print(sources, lines...)
}

type sourceSetCmd struct {
	Name    string       `arg:"" help:"The source."`
	Flags   sourceFlags  `embed:""`
	Confirm confirmFlags `embed:""`
}

func (c *sourceSetCmd) Run(e *env, svc *app.App) error {
	settings, err := c.Flags.settings(e)
	if err != nil {
		return err
	}
	change := service.SourceChange{Settings: settings}
	if c.Confirm.isGiven() {
		change.ConfirmWhenFree = &c.Confirm.ConfirmWhenFree
	}
	if change == (service.SourceChange{}) {
		return errNoSetting("source")
	}
	changed, err := svc.Sources.Change(e.ctx, auth.Operator, c.Name, change)
	if err != nil {
		return err
	}
	e.warn(changed.Warning)
	text := "Changed the source " + changed.Name + "."
	if c.Confirm.isGiven() {
		text += " " + describeConfirming(changed)
	}
	return e.print(changed, text)
}

type sourceRotateCmd struct {
	Name       string `arg:"" help:"The source."`
	SecretFile string `placeholder:"FILE" help:"File with the new secret; - is standard input (default: a new secret)."`
}

func (c *sourceRotateCmd) Run(e *env, svc *app.App) error {
	secret, err := e.readSecret(c.SecretFile)
	if err != nil {
		return err
	}
	rotated, err := svc.Sources.Rotate(e.ctx, auth.Operator, c.Name, secret)
	if err != nil {
		return err
	}
	e.warn(rotated.Warning)
	return e.print(rotated, append(describeSource(rotated), "", "The old secret works for one day more.")...)
}

type sourceRemoveCmd struct {
	Name         string `arg:"" help:"The source."`
	WithBookings bool   `help:"Also delete its bookings, deliveries and hosts, for good, as after a trial. Works for a source that was removed before."`
}

func (c *sourceRemoveCmd) Run(e *env, svc *app.App) error {
	removal, err := svc.Sources.Delete(e.ctx, auth.Operator, c.Name, c.WithBookings)
	e.warn(removal.Warning)
	if err != nil {
		return err
	}
	if !c.WithBookings {
		return e.print(removal, row("Removed the source "+c.Name+"."))
	}
	text := fmt.Sprintf("Removed the source %s, and %s.", c.Name, english.Plural(*removal.Bookings, "booking", ""))
	if *removal.HandedOver > 0 {
		text += fmt.Sprintf(" Kept %s that another source has too.", english.Plural(*removal.HandedOver, "booking", ""))
	}
	return e.print(removal, text)
}
