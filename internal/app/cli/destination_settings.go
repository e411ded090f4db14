package cli

import (
	"cmp"
	"reflect"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/webhook/outbox"
)

// destinationFlags are nil where they are not given.
type destinationFlags struct {
	URL          string   `placeholder:"URL" xor:"url" help:"Where to send: https://…, or for email smtp://user@host:587."`
	URLFile      string   `placeholder:"FILE" xor:"url" help:"File with the URL, if that is a secret; - is standard input."`
	PasswordFile string   `placeholder:"FILE" xor:"password" help:"File with the password of the URL's user; - is standard input."`
	NoPassword   bool     `xor:"password" help:"Remove the user name and password."`
	AllowPrivate *bool    `negatable:"" help:"Allow a private, loopback or link-local address."`
	Events       *string  `placeholder:"A,B" help:"The types of event to send, such as booking.created or alert.* (default: bookings and alerts)."`
	Before       []string `env:"-" sep:"none" placeholder:"24h" help:"Send booking.upcoming this long before each booking; for email, a reminder to guests booked here. Repeat the flag to give the whole list; none stops it."`
	Ended        *bool    `negatable:"" help:"Also send booking.ended."`
	Imports      *bool    `negatable:"" help:"Also send the events that an import causes."`
	Host         *string  `placeholder:"EMAIL" help:"For caldav: only this host's meetings."`
	Detail       *string  `placeholder:"LEVEL" help:"For caldav: busy, standard (default) or full. For webhook: names, contact or full (default)."`
	From         *string  `placeholder:"ADDRESS" help:"For email: the sender (default: the URL's user)."`
	To           *string  `placeholder:"A,B" help:"For email: host (default), invitee and addresses."`
}

// change returns the flags that were given, with the secrets that they name.
func (f *destinationFlags) change(e *env) (service.DestinationChange, error) {
	if f.URLFile == standardStream && f.PasswordFile == standardStream {
		return service.DestinationChange{}, apperr.Invalid.Errorf(
			"only one of the URL and the password can come from standard input")
	}
	url, err := e.readSecret(f.URLFile)
	if err != nil {
		return service.DestinationChange{}, err
	}
	password, err := e.readSecret(f.PasswordFile)
	if err != nil {
		return service.DestinationChange{}, err
	}
	e.warn(keyring.Warning("the password", password))
	change := service.DestinationChange{
		URL:          cmp.Or(url, f.URL),
		Password:     password,
		NoPassword:   f.NoPassword,
		AllowPrivate: f.AllowPrivate,
		Imports:      f.Imports,
		Ended:        f.Ended,
		Host:         f.Host,
		Detail:       f.Detail,
		From:         f.From,
	}
	if f.Before != nil {
		change.Before = &f.Before
	}
	// The outbox splits these two at their commas.
	if f.Events != nil {
		change.Events = &[]string{*f.Events}
	}
	if f.To != nil {
		change.To = &[]string{*f.To}
	}
	return change, nil
}

type destinationAddCmd struct {
	Name  string           `arg:"" help:"A short name."`
	Kind  string           `required:"" placeholder:"KIND" help:"One of: webhook, caldav, email, slack."`
	Flags destinationFlags `embed:""`
}

func (c *destinationAddCmd) Run(e *env, svc *app.App) error {
	change, err := c.Flags.change(e)
	if err != nil {
		return err
	}
	if change.URL == "" {
		return apperr.Invalid.Errorf("say where to send, with --url or --url-file")
	}
	added, err := svc.Destinations.Add(e.ctx, auth.Operator, c.Name, c.Kind, change.ApplyTo(outbox.Options{}))
	if err != nil {
		return err
	}
	return printCredential(e, added, "To try it, run: slotkeeper destination test "+added.Name)
}

type destinationSetCmd struct {
	destinationName
	Flags destinationFlags `embed:""`
}

func (c *destinationSetCmd) Run(e *env, svc *app.App) error {
	if reflect.ValueOf(c.Flags).IsZero() {
		return errNoSetting("destination")
	}
	change, err := c.Flags.change(e)
	if err != nil {
		return err
	}
	changed, err := svc.Destinations.Change(e.ctx, auth.Operator, c.Name, change)
	if err != nil {
		return err
	}
	return e.print(changed, "Changed the destination "+changed.Name+".")
}

type destinationRotateCmd struct{ destinationName }

func (c *destinationRotateCmd) Run(e *env, svc *app.App) error {
	rotated, err := svc.Destinations.Rotate(e.ctx, auth.Operator, c.Name)
	if err != nil {
		return err
	}
	return printCredential(e, rotated, "Each earlier secret signs too, for a day from when it was replaced.")
}

func printCredential(e *env, credential outbox.Credential, advice string) error {
	lines := []string{row("Destination", credential.Name)}
	if credential.Secret != "" {
		lines = append(lines, row("Secret", credential.Secret+" (shown only now)"))
	}
	return e.print(credential, append(lines, "", advice)...)
}
