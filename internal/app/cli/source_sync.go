package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/provider/reconcile"
)

type sourceConnectCmd struct {
	Name     string `arg:"" help:"The source."`
	DaysBack *int   `placeholder:"30" help:"How many days of the past to import (default: 30)."`
	Poll     bool   `help:"Do without webhooks, and ask the provider every minute."`
}

func (c *sourceConnectCmd) Run(e *env, svc *app.App) error {
	opts := reconcile.ConnectOptions{Poll: c.Poll}
	if c.DaysBack != nil {
		// The service would take zero to mean that the flag was left out.
		if *c.DaysBack == 0 {
			return apperr.Invalid.Errorf("the days to import must be from 1 to %d", reconcile.MaxDaysBack)
		}
		opts.DaysBack = *c.DaysBack
	}
	connection, err := svc.Sync.Connect(e.ctx, auth.Operator, c.Name, opts)
	if err != nil {
		return err
	}
	e.warn(connection.Note)
	tally, err := withProgress(e, svc, c.Name, svc.Sync.Import)
	if err != nil {
		e.warn("the import is unfinished; run this again, or start the server, to go on with it")
		return err
	}
	webhooks := "none; a running server polls"
	if connection.Subscribed {
		webhooks = "subscribed"
	}
	result := service.Connected{Connection: connection, Imported: tally.Checked}
	return e.print(result,
		row("Sees", connection.Reach),
		row("Webhooks", webhooks),
		row("Imported", english.Plural(tally.Checked, "booking", "")))
}

type sourceSyncCmd struct {
	Name string `arg:"" help:"The source."`
}

func (c *sourceSyncCmd) Run(e *env, svc *app.App) error {
	tally, err := withProgress(e, svc, c.Name, svc.Sync.Now)
	if err != nil {
		return err
	}
	checked := english.Plural(tally.Checked, "booking", "")
	return e.print(tally, fmt.Sprintf("Checked %s; %d changed.", checked, tally.Changed))
}

// syncFunc imports or syncs the source of this name.
type syncFunc func(ctx context.Context, who auth.Actor, name string) (reconcile.Tally, error)

// withProgress shows how far sync has come while it runs: as a spinner on a
// terminal, and otherwise as a line now and then.
func withProgress(e *env, svc *app.App, name string, sync syncFunc) (reconcile.Tally, error) {
	show := func(text string) { fmt.Fprintln(e.Err, text) }
	interval := 5 * time.Second
	if file, ok := e.Err.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		const unknownTotal, dotsSpinner = -1, 14
		spinner := progressbar.NewOptions(unknownTotal,
			progressbar.OptionSetWriter(file), progressbar.OptionSpinnerType(dotsSpinner), progressbar.OptionClearOnFinish())
		defer func() { _ = spinner.Finish() }()
		show = spinner.Describe
		interval = 250 * time.Millisecond
	}

	var tally reconcile.Tally
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		tally, err = sync(e.ctx, auth.Operator, name)
	}()
	for {
		select {
		case <-done:
			return tally, err
		case <-time.After(interval):
			showProgress(e, svc, name, show)
		}
	}
}

// showProgress reads the progress from the database, since a server may do part of the work.
func showProgress(e *env, svc *app.App, name string, show func(string)) {
	statuses, err := svc.Sync.Statuses(e.ctx, auth.Operator)
	if err != nil {
		return // The sync itself reports an outage.
	}
	for _, status := range statuses {
		if status.Source != input.NormalName(name) {
			continue
		}
		if status.Importing {
			show(status.Summary)
		} else {
			show("Comparing with " + status.Provider + "…")
		}
	}
}
