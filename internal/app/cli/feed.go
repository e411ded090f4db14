package cli

import (
	"cmp"

	"github.com/alecthomas/kong"

	"slotkeeper/calendar"
	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
)

type feedCommands struct {
	Add    feedAddCmd    `cmd:"" help:"Add a feed, and print its URL."`
	List   feedListCmd   `cmd:"" help:"List the feeds, with their URLs."`
	Set    feedSetCmd    `cmd:"" help:"Change what a feed shows. Its URL stays."`
	Rotate feedRotateCmd `cmd:"" help:"Give a feed a new URL. The old one stops working."`
	Remove feedRemoveCmd `cmd:"" help:"Remove a feed. Its URL stops working."`
}

type feedFlags struct {
	Host          *string `placeholder:"EMAIL" help:"Show only this host's meetings; empty means everyone's."`
	Room          *string `env:"-" placeholder:"NAME" help:"Show only this room's meetings, in place of a host's; empty means everyone's."`
	Details       bool    `xor:"detail" help:"Also show e-mails and join links."`
	BusyOnly      bool    `xor:"detail" help:"Show times alone."`
	Standard      bool    `xor:"detail" help:"Show titles, names and street addresses, as a new feed does."`
	ExcludeSource *string `placeholder:"NAME" help:"Leave out this source's bookings, or with @desk those made here; empty means none."`
}

func (f feedFlags) change(command *kong.Context) service.FeedChange {
	change := service.FeedChange{Room: f.Room, ExcludeSource: f.ExcludeSource}
	if wasTyped(command, "host") {
		change.Host = f.Host
	} else {
		change.DefaultHost = f.Host // from SLOTKEEPER_HOST
	}
	switch {
	case f.BusyOnly:
		change.Detail = calendar.Busy
	case f.Standard:
		change.Detail = calendar.Standard
	case f.Details:
		change.Detail = calendar.Full
	}
	return change
}

type feedAddCmd struct {
	Name  string    `arg:"" help:"A short name; calendar apps show it."`
	Flags feedFlags `embed:""`
}

func (c *feedAddCmd) Run(e *env, svc *app.App, command *kong.Context) error {
	feed, err := svc.Feeds.Add(e.ctx, auth.Operator, c.Flags.change(command).ApplyTo(service.FeedSpec{Name: c.Name}))
	if err != nil {
		return err
	}
	return printFeed(e, feed)
}

func printFeed(e *env, feed service.Feed) error {
	e.warn(feed.Warning)
	whose := row("Host", cmp.Or(feed.Host, "everyone"))
	if feed.Room != "" {
		whose = row("Room", feed.Room)
	}
	return e.print(feed,
		row("Feed", feed.Name),
		whose,
		row("Detail", string(feed.Detail)),
		row("URL", feed.URL),
		"",
		"Subscribe to this URL in a calendar app. Anyone who has it can read the feed.")
}

type feedListCmd struct{}

func (feedListCmd) Run(e *env, svc *app.App) error {
	feeds, err := svc.Feeds.List(e.ctx, auth.Operator)
	if err != nil {
		return err
	}
	lines := []string{row("NAME", "HOST OR ROOM", "DETAIL", "LEAVES OUT", "URL")}
	for _, feed := range feeds {
		e.warn(feed.Warning)
		whose := cmp.Or(feed.Room, feed.Host, "everyone")
		lines = append(lines, row(feed.Name, whose, string(feed.Detail), cmp.Or(feed.ExcludeSource, "-"),
			cmp.Or(feed.URL, "(works, but cannot be shown)")))
	}
	return e.print(feeds, lines...)
}

type feedSetCmd struct {
	Name  string    `arg:"" help:"The feed."`
	Flags feedFlags `embed:""`
}

func (c *feedSetCmd) Run(e *env, svc *app.App, command *kong.Context) error {
	if c.Flags == (feedFlags{}) {
		return errNoSetting("feed")
	}
	feed, err := svc.Feeds.Change(e.ctx, auth.Operator, c.Name, c.Flags.change(command))
	if err != nil {
		return err
	}
	return printFeed(e, feed)
}

type feedRotateCmd struct {
	Name string `arg:"" help:"The feed."`
}

func (c *feedRotateCmd) Run(e *env, svc *app.App) error {
	feed, err := svc.Feeds.Rotate(e.ctx, auth.Operator, c.Name)
	if err != nil {
		return err
	}
	return printFeed(e, feed)
}

type feedRemoveCmd struct {
	Name string `arg:"" help:"The feed."`
}

func (c *feedRemoveCmd) Run(e *env, svc *app.App) error {
	if err := svc.Feeds.Remove(e.ctx, auth.Operator, c.Name); err != nil {
		return err
	}
	return e.removed("feed", c.Name)
}
