package cli

import (
	"fmt"
	"time"

	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/webhook/outbox"
)

// timeFlag is a date or a time, in UTC unless it has an offset, or a time ago such as 2h.
type timeFlag struct{ time.Time }

func (f *timeFlag) UnmarshalText(text []byte) error {
	if then, isAgo := input.Ago(string(text)); isAgo {
		f.Time = then
		return nil
	}
	parsed, err := input.Time(string(text), time.UTC)
	if err != nil {
		return err
	}
	f.Time = parsed
	return nil
}

type replayCmd struct {
	Since       timeFlag `required:"" placeholder:"TIME" help:"From when: 2027-03-01, 2027-03-01T09:30:00+01:00, or a time ago such as 2h. UTC unless it has an offset."`
	Until       timeFlag `placeholder:"TIME" help:"Until before when (default: now). UTC unless it has an offset."`
	Destination string   `placeholder:"NAME" help:"Send this destination its events again, instead of reading deliveries."`
	NoImports   bool     `help:"With --destination: leave out the events that an import caused."`
}

// Validate keeps a script's empty variable from meaning all time.
func (c *replayCmd) Validate() error {
	if c.Since.IsZero() {
		return apperr.Invalid.Errorf("--since needs a date or a time, such as 2027-03-01 or 2h")
	}
	if c.NoImports && c.Destination == "" {
		return apperr.Invalid.Errorf("--no-imports goes with --destination")
	}
	return nil
}

func (c *replayCmd) Run(e *env, svc *app.App) error {
	if c.Destination != "" {
		return c.toDestination(e, svc)
	}
	done, err := svc.Deliveries.ReplayRange(e.ctx, auth.Operator, c.Since.Time, c.Until.Time)
	if err != nil {
		return err
	}
	return e.print(done, fmt.Sprintf("Deliveries read again: %d. Bookings changed: %d. Still unreadable: %d.",
		done.Read, done.Changed, done.Failed))
}

func (c *replayCmd) toDestination(e *env, svc *app.App) error {
	period := outbox.Period{Since: c.Since.Time, Until: c.Until.Time, NoImports: c.NoImports}
	done, err := svc.Destinations.Replay(e.ctx, auth.Operator, c.Destination, period)
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("Events queued for %s: %d.", c.Destination, done.Queued)}
	if done.SkippedImports > 0 {
		lines = append(lines, fmt.Sprintf("Left out, because an import caused them: %d.", done.SkippedImports))
	}
	if done.Incomplete {
		lines = append(lines, "Older events are no longer kept. To send a webhook or a calendar every booking, run: "+
			"slotkeeper destination fill "+c.Destination)
	}
	return e.print(done, lines...)
}
