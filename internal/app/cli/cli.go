// Package cli is the command line. Its commands read their input, call the services and print the result.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/instance"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// globals are the flags that every command takes.
type globals struct {
	DataDir       string `placeholder:"DIR" help:"Folder for the private PostgreSQL, the key and the spool (default: slotkeeper in your data folder)."`
	DatabaseURL   string `placeholder:"URL" env:"SLOTKEEPER_DATABASE_URL,DATABASE_URL" help:"Use this PostgreSQL, version 15 or later, instead of a private one."`
	SecretKeyFile string `placeholder:"FILE" help:"The key that encrypts stored secrets: 64 hex digits, also as SLOTKEEPER_SECRET_KEY. Needed with a database URL."`
	PublicURL     string `placeholder:"URL" help:"The base of printed URLs (default: the one that serve last used)."`
	JSON          bool   `help:"Print one JSON value."`
}

// commands are all that can be run. A flag also reads a variable of its name, unless it has the tag env:"-".
// Those that describe a host, a room, a time or a booking have it: a SLOTKEEPER_HOST or a
// SLOTKEEPER_NAME that was set for something else must not book or rename anyone.
type commands struct {
	Globals globals `embed:""`

	Serve           serveCmd                `cmd:"" help:"Run the server: receiver, feeds, staff page and API."`
	Demo            demoCmd                 `cmd:"" help:"Run a throw-away server with a small clinic's week in it. It touches none of your data."`
	Example         exampleCmd              `cmd:"" help:"Print a webhook body for a booking tomorrow, to edit and send."`
	Send            sendCmd                 `cmd:"" help:"Sign bodies, post them to the running server, and say what became of each."`
	Source          sourceCommands          `cmd:"" help:"Manage the accounts that send bookings."`
	Business        businessCommands        `cmd:"" help:"Show or set the business's name, time zone and working hours."`
	Host            hostCommands            `cmd:"" help:"Manage the people whom guests book."`
	Service         serviceCommands         `cmd:"" help:"Manage what guests book, and how long each takes."`
	Room            roomCommands            `cmd:"" help:"Manage what meetings share: rooms, machines, vans."`
	TimeOff         timeOffCommands         `cmd:"" help:"Manage the times at which a host, a room or everyone cannot be booked."`
	Availability    availabilityCmd         `cmd:"" help:"Find free times, with one host or any."`
	Booking         bookingCommands         `cmd:"" help:"List bookings, and book, move or cancel one here."`
	Report          reportCmd               `cmd:"" help:"Count a period's visits, hours, no-shows, cancellations, takings and conflicts."`
	Calendar        calendarCommands        `cmd:"" help:"Connect hosts' and rooms' own calendars, to block times there and read busy times."`
	CalendarAccount calendarAccountCommands `cmd:"" help:"Manage how Slotkeeper signs in to Google and Microsoft calendars."`
	MailTemplate    mailTemplateCommands    `cmd:"" help:"Show or change the mail that asks a guest to move."`
	Feed            feedCommands            `cmd:"" help:"Manage the calendar feeds."`
	Token           tokenCommands           `cmd:"" help:"Manage the API's tokens."`
	User            userCommands            `cmd:"" help:"Manage the people who sign in to the staff page."`
	SSO             ssoCommands             `cmd:"" name:"sso" help:"Let people sign in with Google, Microsoft or another OpenID provider."`
	Destination     destinationCommands     `cmd:"" help:"Manage who is told of changes: webhooks, calendars, mail and Slack."`
	Listen          listenCmd               `cmd:"" help:"Follow a server's events, and post each to a handler on this machine, signed as a webhook is."`
	Replay          replayCmd               `cmd:"" help:"Read stored deliveries again, or send a destination its events again."`
	Check           checkCmd                `cmd:"" help:"Audit the ledger; exit 1 on a fault."`
	Erase           eraseCmd                `cmd:"" help:"Remove a person's details for good, and keep their slots."`
	Backup          backupCmd               `cmd:"" help:"Write the database to a file, also while the server runs."`
	Restore         restoreCmd              `cmd:"" help:"Load a backup into a new data folder or an empty database."`
	Key             keyCommands             `cmd:"" help:"Replace the key that encrypts stored secrets, or go on without a lost one."`
	Psql            psqlCmd                 `cmd:"" help:"Run psql on the database."`
	Version         versionCmd              `cmd:"" help:"Print the version."`
}

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Exit codes. A mistake in the command's words is exitUsage.
const (
	exitFailure = 1
	exitUsage   = 2
)

// kongExit is the value of a panic that stops kong where it would end the process, as after --help.
type kongExit int

// Run runs one command and returns its exit code. base names the providers and senders.
func Run(ctx context.Context, args []string, streams Streams, base app.Config) (code int) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case kongExit:
			code = int(cause)
		default:
			panic(cause)
		}
	}()
	var all commands
	parsed, err := parse(newParser(&all, streams, base), args)
	if err != nil {
		fmt.Fprintf(streams.Err, "slotkeeper: %v\nSee: %s --help\n", err, usagePath(err))
		return exitUsage
	}
	e := &env{ctx: ctx, Streams: streams, json: all.Globals.JSON, config: all.Globals.config(base, streams)}
	defer e.close()
	if err := e.run(parsed); err != nil {
		fmt.Fprintln(streams.Err, "slotkeeper:", explain(pg.ExplainSetup(err)))
		return exitFailure
	}
	return 0
}

// parse takes no words at all, or a first word "help", to ask for help.
func parse(parser *kong.Kong, args []string) (*kong.Context, error) {
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = slices.Concat(args[1:], []string{"--help"})
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return nil, err
	}
	if err := refuseRepeatedFlags(parsed); err != nil {
		return nil, err
	}
	return parsed, nil
}

func newParser(all *commands, streams Streams, base app.Config) *kong.Kong {
	var names []string
	for _, provider := range base.Providers {
		names = append(names, provider.Info().Name)
	}
	return kong.Must(all,
		kong.Name("slotkeeper"),
		kong.Description("Slotkeeper turns booking webhooks into one calendar with no double bookings."),
		kong.DefaultEnvars("SLOTKEEPER"),
		kong.Writers(streams.Out, streams.Err),
		kong.Exit(func(code int) { panic(kongExit(code)) }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{"listen": app.DefaultListen, "providers": strings.Join(names, ", ")},
	)
}

// refuseRepeatedFlags fails if a flag that is not a list was given twice, where kong would keep the last.
func refuseRepeatedFlags(parsed *kong.Context) error {
	seen := map[*kong.Flag]bool{}
	for _, step := range parsed.Path {
		flag := step.Flag
		if flag == nil || flag.IsCumulative() {
			continue
		}
		if seen[flag] {
			return fmt.Errorf("--%s was given more than once, and takes only one value", flag.Name)
		}
		seen[flag] = true
	}
	return nil
}

// usagePath is the command whose help fits a mistake in the words.
func usagePath(err error) string {
	failure, ok := errors.AsType[*kong.ParseError](err)
	if ok && failure.Context != nil && failure.Context.Selected() != nil {
		return failure.Context.Selected().FullPath()
	}
	return "slotkeeper"
}

// explain gives the operator the whole cause, which the page and the API only log.
func explain(err error) string {
	if apperr.KindOf(err) != apperr.Internal {
		return apperr.Message(err)
	}
	return err.Error()
}

func (g *globals) config(cfg app.Config, streams Streams) app.Config {
	dir := filepath.Join(xdg.DataHome, "slotkeeper")
	if g.DataDir != "" {
		dir = kong.ExpandPath(g.DataDir)
	}
	cfg.Location = instance.Location{
		DataDir:       dir,
		DatabaseURL:   strings.TrimSpace(g.DatabaseURL),
		SecretKey:     os.Getenv("SLOTKEEPER_SECRET_KEY"),
		SecretKeyFile: g.SecretKeyFile,
	}
	cfg.PublicURL = g.PublicURL
	cfg.Log = slog.New(slog.NewTextHandler(streams.Err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return cfg
}
