package cli

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/hours"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
)

type bookingAddCmd struct {
	Guest          string            `arg:"" help:"The guest's name."`
	Host           string            `env:"-" required:"" placeholder:"HOST" help:"Id or e-mail of the host."`
	Start          string            `env:"-" required:"" placeholder:"TIME" help:"Such as '2027-03-01 09:30'. In the business's zone unless it has an offset."`
	End            *string           `env:"-" xor:"end" placeholder:"TIME" help:"When it ends, likewise."`
	Minutes        *minutesFlag      `env:"-" xor:"end" placeholder:"30" help:"In place of --end: how long it is, such as 45 or 1h30m (default: as long as the service)."`
	Service        string            `env:"-" placeholder:"NAME" help:"What is booked. With the location, it decides which rooms are needed."`
	Location       string            `env:"-" placeholder:"TEXT" help:"Where the meeting is."`
	Email          string            `env:"-" placeholder:"ADDRESS" help:"The guest's e-mail."`
	Phone          string            `env:"-" placeholder:"NUMBER" help:"The guest's phone number."`
	Note           string            `env:"-" placeholder:"TEXT" help:"A note to keep with the booking."`
	Metadata       map[string]string `env:"-" mapsep:"none" placeholder:"KEY=VALUE" help:"A value for your own programs; repeat the flag for several."`
	IdempotencyKey string            `env:"-" placeholder:"KEY" help:"Running the command again with this key gives the first booking, and makes no other."`
	Force          bool              `env:"-" help:"Book it although the time is not free."`
}

func (c *bookingAddCmd) Run(e *env, svc *app.App) error {
	clock, err := e.clock(svc)
	if err != nil {
		return err
	}
	start, err := clock.read("--start", c.Start)
	if err != nil {
		return err
	}
	end, err := c.end(e, svc, clock, start)
	if err != nil {
		return err
	}
	booked, err := svc.Desk.Book(e.ctx, auth.Operator, ledger.NewBooking{
		Host:           c.Host,
		Start:          start,
		End:            end,
		Service:        c.Service,
		Location:       c.Location,
		Invitee:        booking.Invitee{Name: c.Guest, Email: c.Email, Phone: c.Phone},
		Metadata:       c.Metadata,
		Note:           c.Note,
		Override:       ledger.Override{Force: c.Force},
		IdempotencyKey: c.IdempotencyKey,
	})
	return printDeskResult(e, clock, booked, err)
}

func (c *bookingAddCmd) end(e *env, svc *app.App, clock clock, start time.Time) (time.Time, error) {
	switch {
	case c.End != nil:
		return clock.read("--end", *c.End)
	case c.Minutes != nil:
		return start.Add(time.Duration(*c.Minutes)), nil
	case c.Service == "":
		return time.Time{}, apperr.Invalid.Errorf("say how long it is: give --minutes, --end or --service")
	}
	named, err := svc.Catalog.Named(e.ctx, auth.Operator, c.Service)
	if err != nil && apperr.KindOf(err) != apperr.NotFound {
		return time.Time{}, err
	}
	// Of several services with the name the longest counts, as it does for free times.
	var length hours.Minutes
	for _, s := range named {
		length = max(length, s.Minutes)
	}
	if length == 0 {
		return time.Time{}, apperr.Invalid.Errorf("the length of %q is not known: give --minutes or --end, "+
			"or a service that `slotkeeper service list` shows", c.Service)
	}
	return start.Add(time.Duration(length)), nil
}

// refusal is what --json prints for a time that is not free.
type refusal struct {
	Obstacles   []availability.Obstacle `json:"obstacles"`
	Suggestions []availability.FreeTime `json:"suggestions"`
}

// printDeskResult shows a booking as a change left it or, if its time was refused, why and what is free.
func printDeskResult(e *env, c clock, b booking.Booking, err error) error {
	if err == nil {
		return e.print(b, c.withZone(bookingLines(c, b)...)...)
	}
	taken, isTaken := errors.AsType[*ledger.TakenError](err)
	if !isTaken {
		return err
	}
	lines := []string{row("IN THE WAY", "FROM", "TO")}
	for _, obstacle := range taken.Obstacles {
		lines = append(lines, row(obstacle.Text, c.write(obstacle.StartsAt), c.write(obstacle.EndsAt)))
	}
	if len(taken.Suggestions) == 0 {
		lines = append(lines, "", "No other time near it is free.")
	} else {
		lines = append(lines, "", "Free instead:")
		lines = append(lines, freeTimeTable(c, taken.Suggestions)...)
	}
	failure := apperr.Conflict.Errorf("%w. Nothing was changed; --force takes the time all the same", err)
	value := refusal{Obstacles: taken.Obstacles, Suggestions: taken.Suggestions}
	return e.printAndFail(failure, value, c.withZone(lines...)...)
}

type bookingMoveCmd struct {
	ID    bookingArg `arg:"" help:"The booking's id, as booking list shows it."`
	Start string     `env:"-" placeholder:"TIME" help:"Its new start. In the business's zone unless it has an offset."`
	Host  string     `env:"-" placeholder:"HOST" help:"Id or e-mail of its new host."`
	Force bool       `env:"-" help:"Move it although the time is not free."`
}

func (c *bookingMoveCmd) Run(e *env, svc *app.App) error {
	clock, err := e.clock(svc)
	if err != nil {
		return err
	}
	start, err := clock.read("--start", c.Start)
	if err != nil {
		return err
	}
	move := ledger.Move{Booking: c.ID.id, Start: start, Host: c.Host, Override: ledger.Override{Force: c.Force}}
	moved, err := svc.Desk.Move(e.ctx, auth.Operator, move)
	return printDeskResult(e, clock, moved, err)
}

// actAtDesk refuses a provider's booking. There an action can reach
// other guests too, so it needs the preview that the page and the API have.
func actAtDesk(e *env, svc *app.App, id uuid.UUID, request reconcile.ActionRequest) (booking.Booking, error) {
	detail, err := svc.Bookings.Get(e.ctx, auth.Operator, id)
	if err != nil {
		return booking.Booking{}, err
	}
	if detail.Source != booking.Desk {
		return booking.Booking{}, apperr.Conflict.Errorf("this booking came from the source %s, and was not made here; "+
			"change it on the staff page, through the API or at its provider", detail.Source)
	}
	return svc.Actions.Do(e.ctx, auth.Operator, id, request)
}

type bookingCancelCmd struct {
	ID      bookingArg `arg:"" help:"The booking's id, as booking list shows it."`
	Reason  string     `env:"-" placeholder:"TEXT" help:"Why it is canceled."`
	ByGuest bool       `env:"-" help:"Record that the guest asked for it, and not the host."`
}

func (c *bookingCancelCmd) Run(e *env, svc *app.App) error {
	clock, err := e.clock(svc)
	if err != nil {
		return err
	}
	request := reconcile.ActionRequest{Action: provider.Cancel, Reason: c.Reason}
	if c.ByGuest {
		request.CanceledBy = booking.ByInvitee
	}
	canceled, err := actAtDesk(e, svc, c.ID.id, request)
	return printDeskResult(e, clock, canceled, err)
}

type bookingNoShowCmd struct {
	ID   bookingArg `arg:"" help:"The booking's id, as booking list shows it."`
	Lift bool       `env:"-" help:"Take the mark off: the guest did come."`
}

func (c *bookingNoShowCmd) Run(e *env, svc *app.App) error {
	clock, err := e.clock(svc)
	if err != nil {
		return err
	}
	if c.Lift {
		lifted, err := svc.Desk.LiftNoShow(e.ctx, auth.Operator, c.ID.id)
		return printDeskResult(e, clock, lifted, err)
	}
	marked, err := actAtDesk(e, svc, c.ID.id, reconcile.ActionRequest{Action: provider.MarkNoShow})
	return printDeskResult(e, clock, marked, err)
}
