package cli

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
)

type bookingCommands struct {
	Add    bookingAddCmd    `cmd:"" help:"Book a free time here. A taken one is refused, with what is in the way and other times."`
	List   bookingListCmd   `cmd:"" help:"List the bookings of every source, by start."`
	Show   bookingShowCmd   `cmd:"" help:"Show a booking, with its history."`
	Guest  bookingGuestCmd  `cmd:"" help:"List all the bookings of whoever made this one, and count their no-shows."`
	Move   bookingMoveCmd   `cmd:"" help:"Give a booking another time or host: here, at Cal.com or at Acuity."`
	Cancel bookingCancelCmd `cmd:"" aliases:"remove" help:"Cancel a booking made here."`
	NoShow bookingNoShowCmd `cmd:"" help:"Mark a booking made here as a no-show, or lift the mark."`

	FollowUp  bookingFollowUpCmd `cmd:"" help:"Show the times suggested for a booking in conflict, and its notes and mails."`
	AskToMove bookingAskCmd      `cmd:"" help:"Mail the guest of a booking in conflict their suggested times and their link, once."`
	Notify    bookingNotifyCmd   `cmd:"" help:"Mail the guest of a booking made here its confirmation, move or cancellation, once."`
	Note      bookingNoteCmd     `cmd:"" help:"Add a note to a booking, or record that its guest was called or told."`
}

const seeConflicts = "To see them all, run: slotkeeper booking list --status conflict"

// bookingArg is a booking's id among a command's words.
type bookingArg struct{ id uuid.UUID }

func (a *bookingArg) UnmarshalText(text []byte) error {
	id, err := uuid.ParseBytes(bytes.TrimSpace(text))
	if err != nil {
		return apperr.Invalid.Errorf("%q is not a booking's id; `slotkeeper booking list` shows them", text)
	}
	a.id = id
	return nil
}

type bookingListCmd struct {
	From    string   `env:"-" placeholder:"TIME" help:"Starting at or after this date or time (default: today). In the business's zone unless it has an offset."`
	To      string   `env:"-" placeholder:"TIME" help:"Starting before this date or time. A date means its first moment."`
	Host    string   `env:"-" placeholder:"HOST" help:"Id or e-mail of their host."`
	Source  string   `env:"-" placeholder:"NAME" help:"Their source, or @desk for those made here."`
	Status  []string `env:"-" placeholder:"A,B" help:"pending, active, conflict or canceled (default: all but canceled)."`
	Guest   string   `env:"-" placeholder:"WORDS" help:"The start of words in a guest's name or e-mail, or a phone number."`
	Service string   `env:"-" placeholder:"NAME" help:"What was booked."`
	Room    string   `env:"-" placeholder:"NAME" help:"A room that they need."`
	NoShow  *bool    `env:"-" help:"Only the no-shows; with =false, all but those."`
	Limit   int      `env:"-" default:"100" placeholder:"N" help:"How many to show, up to 1000 (default: 100)."`
}

func (c *bookingListCmd) statuses() ([]booking.Status, error) {
	if len(c.Status) == 0 {
		return booking.LiveStatuses, nil
	}
	var statuses []booking.Status
	for _, typed := range c.Status {
		status, err := input.OneOf(typed, "a status", booking.Statuses)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func (c *bookingListCmd) Run(e *env, svc *app.App) error {
	statuses, err := c.statuses()
	if err != nil {
		return err
	}
	clock, err := e.clock(svc)
	if err != nil {
		return err
	}
	from, to, err := clock.period(c.From, c.To, clock.today())
	if err != nil {
		return err
	}
	page, err := svc.Bookings.List(e.ctx, auth.Operator, ledger.Filter{
		Statuses: statuses,
		Host:     c.Host,
		Source:   c.Source,
		From:     from,
		To:       to,
		Query:    c.Guest,
		Service:  strings.TrimSpace(c.Service),
		Room:     strings.TrimSpace(c.Room),
		NoShow:   c.NoShow,
		Limit:    c.Limit,
	})
	if err != nil {
		return err
	}
	bookings := append([]booking.Booking{}, page.Bookings...) // never null in JSON
	if err := e.print(bookings, clock.withZone(bookingTable(clock, bookings)...)...); err != nil {
		return err
	}
	e.tellOfMore(page.Next)
	if page.Partial {
		e.warn("older bookings may be missing until they are indexed, which `slotkeeper serve` or `slotkeeper check` does")
	}
	return nil
}

type bookingShowCmd struct {
	ID bookingArg `arg:"" help:"The booking's id, as booking list shows it."`
}

func (c *bookingShowCmd) Run(e *env, svc *app.App) error {
	clock, err := e.clock(svc)
	if err != nil {
		return err
	}
	detail, err := svc.Bookings.Get(e.ctx, auth.Operator, c.ID.id)
	if err != nil {
		return err
	}
	lines := append(bookingLines(clock, detail.Booking), "")
	if detail.WaitsBecause != "" {
		lines = append(lines, detail.WaitsBecause, "")
	}
	for _, entry := range detail.History {
		lines = append(lines, row(clock.write(entry.At), entry.Text))
	}
	return e.print(detail, clock.withZone(lines...)...)
}

func bookingTable(c clock, bookings []booking.Booking) []string {
	lines := []string{row("ID", "START", "HOST", "GUEST", "SERVICE", "STATUS")}
	for _, b := range bookings {
		guest := cmp.Or(b.Invitee.Name, b.Invitee.Email, "-")
		lines = append(lines,
			row(b.ID.String(), timeText(c, b.StartsAt), hostsText(b), guest, cmp.Or(b.Service, "-"), statusText(b)))
	}
	return lines
}

// bookingLines gives a line to each thing that is known of a booking.
func bookingLines(c clock, b booking.Booking) []string {
	var lines []string
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, row(label, value))
		}
	}
	add("Booking", b.ID.String())
	add("Status", statusText(b))
	add("Start", timeText(c, b.StartsAt))
	add("End", timeText(c, b.EndsAt))
	add("Host", hostsText(b))
	add("Guest", b.Invitee.Name)
	add("E-mail", b.Invitee.Email)
	add("Phone", b.Invitee.Phone)
	add("Service", b.Service)
	add("Location", b.Location)
	add("Rooms", listText(b.Rooms, ""))
	add("Source", b.Source)
	add("Canceled by", string(booking.Or(b.CanceledBy)))
	add("Reason", b.CancelReason)
	for _, answer := range b.Answers {
		add(answer.Question, answer.Answer)
	}
	return lines
}

func timeText(c clock, t *time.Time) string {
	if t == nil {
		return "unknown"
	}
	return c.write(*t)
}

func hostsText(b booking.Booking) string {
	var names []string
	for _, host := range b.Hosts {
		names = append(names, cmp.Or(host.Name, host.Email, "Host "+host.ID.String()))
	}
	return listText(names, "-")
}

// statusText is like "active, no-show" or "conflict (time off: Dr Lee)".
func statusText(b booking.Booking) string {
	text := string(b.Status)
	var causes []string
	for _, cause := range b.ConflictCauses {
		causes = append(causes, strings.ReplaceAll(string(cause.Kind), "_", " ")+": "+cause.Name)
	}
	if len(causes) > 0 {
		text += " (" + listText(causes, "") + ")"
	}
	if b.AwaitsNewTime() {
		text += ", asked to reschedule"
	}
	if b.NoShow {
		text += ", no-show"
	}
	return text
}
