// Slotkeeper turns booking webhooks into one calendar with no double bookings.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // A container may have no zone files.

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/cli"
	"slotkeeper/internal/platform/localpg"
	"slotkeeper/internal/platform/memory"
	"slotkeeper/provider/acuity"
	"slotkeeper/provider/calcom"
	"slotkeeper/provider/calendly"
	"slotkeeper/provider/custom"
	"slotkeeper/webhook/source"
)

var providers = source.Providers{
	calendly.Provider{},
	calcom.Provider{},
	acuity.Provider{},
	custom.Provider{},
}

func main() {
	localpg.Supervise()
	memory.Tune(context.Background())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal then ends the process at once.
	streams := cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	adapters := app.Config{Providers: providers, Senders: senders, Calendars: calendars}
	os.Exit(cli.Run(ctx, os.Args[1:], streams, adapters))
}
