package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"slotkeeper/booking/timed"
	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/webhook/outbox"
)

type destinationCommands struct {
	Add      destinationAddCmd      `cmd:"" help:"Add a destination. It starts from now."`
	List     destinationListCmd     `cmd:"" help:"List the destinations, and how they are doing."`
	Set      destinationSetCmd      `cmd:"" help:"Change a destination's settings."`
	Test     destinationTestCmd     `cmd:"" help:"Try a destination now; exit 1 if that fails."`
	Attempts destinationAttemptsCmd `cmd:"" help:"List a destination's latest attempts."`
	Fill     destinationFillCmd     `cmd:"" help:"Send a webhook or a calendar every booking that is not canceled, as it is now."`
	Retry    destinationRetryCmd    `cmd:"" help:"Retry all that has failed, now."`
	Dismiss  destinationDismissCmd  `cmd:"" help:"Drop the messages that ran out of attempts."`
	Rotate   destinationRotateCmd   `cmd:"" help:"Replace a webhook's secret. The old one signs too for a day."`
	Disable  destinationDisableCmd  `cmd:"" help:"Stop sending to a destination."`
	Enable   destinationEnableCmd   `cmd:"" help:"Send to a destination again, with what it missed."`
	Remove   destinationRemoveCmd   `cmd:"" help:"Forget a destination, and what it is still owed."`
}

// destinationName is the argument of a command about one destination.
type destinationName struct {
	Name string `arg:"" help:"The destination."`
}

// printChanged prints the destination as a change left it. Its name ends the sentence that done begins.
func (c destinationName) printChanged(e *env, svc *app.App, done string) error {
	destination, err := svc.Destinations.Get(e.ctx, auth.Operator, c.Name)
	if err != nil {
		return err
	}
	return e.print(destination, done+" "+destination.Name+".")
}

type destinationListCmd struct{}

func (destinationListCmd) Run(e *env, svc *app.App) error {
	destinations, err := svc.Destinations.List(e.ctx, auth.Operator)
	if err != nil {
		return err
	}
	table := [][]string{{"NAME", "KIND", "ADDRESS", "WAITING", "GIVEN UP", "TIMED", "STATE"}}
	anyTimed := false
	for _, d := range destinations {
		timedEvents := describeTimed(d)
		anyTimed = anyTimed || timedEvents != ""
		table = append(table, []string{
			d.Name, d.Kind, d.Address, strconv.Itoa(d.Waiting), strconv.Itoa(d.GivenUp),
			cmp.Or(timedEvents, "-"), describeState(d),
		})
	}
	timedColumn := slices.Index(table[0], "TIMED")
	var lines []string
	for _, cells := range table {
		if !anyTimed {
			cells = slices.Delete(cells, timedColumn, timedColumn+1)
		}
		lines = append(lines, row(cells...))
	}
	return e.print(destinations, lines...)
}

// describeTimed lists the lead times, and "ended", as one word.
func describeTimed(d outbox.Destination) string {
	words := slices.Clone(d.Before)
	if slices.Contains(d.Events, timed.Ended) {
		words = append(words, "ended")
	}
	return strings.Join(words, ",")
}

func describeState(d outbox.Destination) string {
	switch {
	case d.Disabled != "":
		return "disabled: " + d.Disabled
	case d.Failures > 0:
		return fmt.Sprintf("failing (%d in a row): %s", d.Failures, d.LastCause)
	case d.GivenUp > 0:
		return "some undelivered"
	case d.Retrying > 0:
		return fmt.Sprintf("retrying %d", d.Retrying)
	case d.LastSuccess == nil:
		return "nothing sent yet"
	default:
		return "working"
	}
}

type destinationFillCmd struct{ destinationName }

func (c *destinationFillCmd) Run(e *env, svc *app.App) error {
	queued, err := svc.Destinations.Fill(e.ctx, auth.Operator, c.Name)
	if err != nil {
		return err
	}
	return e.print(service.Filled{Queued: queued}, fmt.Sprintf("Messages queued for %s: %d.", c.Name, queued))
}

type destinationRetryCmd struct{ destinationName }

func (c *destinationRetryCmd) Run(e *env, svc *app.App) error {
	if err := svc.Destinations.Retry(e.ctx, auth.Operator, c.Name); err != nil {
		return err
	}
	return c.printChanged(e, svc, "Retrying all that failed for")
}

type destinationDismissCmd struct{ destinationName }

func (c *destinationDismissCmd) Run(e *env, svc *app.App) error {
	if err := svc.Destinations.DismissUndelivered(e.ctx, auth.Operator, c.Name); err != nil {
		return err
	}
	return c.printChanged(e, svc, "Dropped what ran out of attempts for")
}

type destinationDisableCmd struct{ destinationName }

func (c *destinationDisableCmd) Run(e *env, svc *app.App) error {
	if err := svc.Destinations.Enable(e.ctx, auth.Operator, c.Name, false); err != nil {
		return err
	}
	return c.printChanged(e, svc, "Disabled the destination")
}

type destinationEnableCmd struct{ destinationName }

func (c *destinationEnableCmd) Run(e *env, svc *app.App) error {
	if err := svc.Destinations.Enable(e.ctx, auth.Operator, c.Name, true); err != nil {
		return err
	}
	return c.printChanged(e, svc, "Enabled the destination")
}

type destinationRemoveCmd struct{ destinationName }

func (c *destinationRemoveCmd) Run(e *env, svc *app.App) error {
	if err := svc.Destinations.Remove(e.ctx, auth.Operator, c.Name); err != nil {
		return err
	}
	return e.removed("destination", c.Name)
}

type destinationTestCmd struct{ destinationName }

func (c *destinationTestCmd) Run(e *env, svc *app.App) error {
	attempt, err := svc.Destinations.Test(e.ctx, auth.Operator, c.Name)
	if err != nil {
		return err
	}
	if attempt.Outcome != outbox.Sent {
		return e.printAndFail(apperr.Upstream.Errorf("the test failed: %s", row(explainAttempt(attempt))), attempt)
	}
	return e.print(attempt, fmt.Sprintf("The test got through in %d ms.", attempt.Millis))
}

type destinationAttemptsCmd struct {
	destinationName
	Limit uint16 `default:"20" help:"How many to list."`
}

func (c *destinationAttemptsCmd) Run(e *env, svc *app.App) error {
	attempts, err := svc.Destinations.Attempts(e.ctx, auth.Operator, c.Name, 0, int(c.Limit))
	if err != nil {
		return err
	}
	lines := []string{row("AT", "EVENT", "OUTCOME", "STATUS", "MS", "REPLY")}
	for _, attempt := range attempts {
		lines = append(lines, attemptRow(attempt))
	}
	return e.print(attempts, lines...)
}

func attemptRow(attempt outbox.Attempt) string {
	event := attempt.Type
	if attempt.Seq > 0 {
		event = fmt.Sprintf("%d %s", attempt.Seq, attempt.Type)
	}
	status := "-"
	if attempt.Status > 0 {
		status = strconv.Itoa(attempt.Status)
	}
	millis := strconv.FormatInt(attempt.Millis, 10)
	return row(attempt.At.Format(time.RFC3339), event, string(attempt.Outcome), status, millis, explainAttempt(attempt))
}

func explainAttempt(attempt outbox.Attempt) string {
	if attempt.Cause != "" && attempt.Reply != "" {
		return attempt.Cause + " (" + attempt.Reply + ")"
	}
	return attempt.Cause + attempt.Reply
}
