package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"
	"github.com/google/uuid"

	"slotkeeper/booking/changelog"
	"slotkeeper/webhook/listen"
	"slotkeeper/webhook/outbox"
)

type listenCmd struct {
	URL       string   `required:"" placeholder:"SERVER" help:"The server whose events to follow, such as http://127.0.0.1:8080."`
	TokenFile string   `required:"" placeholder:"FILE" help:"File with an API token; a reader's will do. - is standard input."`
	ForwardTo string   `required:"" placeholder:"URL" help:"Your handler, such as http://127.0.0.1:3000/hooks."`
	Events    string   `placeholder:"A,B" help:"The types of event to post, such as booking.created or alert.* (default: as for a webhook)."`
	Before    []string `env:"-" sep:"none" placeholder:"24h" help:"Also post booking.upcoming this long before each booking. Repeat the flag for more."`
	Ended     bool     `help:"Also post booking.ended."`
	Imports   bool     `help:"Also post the events that an import causes."`
	After     string   `env:"-" placeholder:"SEQ" help:"Begin after this event; 0 is the oldest that is kept, and now skips all (default: where it stopped, or else now)."`
	StateDir  string   `placeholder:"DIR" help:"Folder for the secret and the position (default: slotkeeper-listen in your state folder)."`
}

func (c *listenCmd) Run(e *env) error {
	token, err := e.readSecret(c.TokenFile)
	if err != nil {
		return err
	}
	stateDir := filepath.Join(xdg.StateHome, "slotkeeper-listen")
	if c.StateDir != "" {
		stateDir = kong.ExpandPath(c.StateDir)
	}
	options := outbox.Options{Events: []string{c.Events}, Before: c.Before, Imports: c.Imports}
	if c.Ended { // without the flag, --events may still name it
		options.Ended = &c.Ended
	}
	cfg := listen.Config{
		Server:    c.URL,
		Token:     token,
		ForwardTo: c.ForwardTo,
		Options:   options,
		After:     c.After,
		StateDir:  stateDir,
	}
	return listen.Run(e.ctx, cfg, listenPrinter{e})
}

// listenPrinter prints as things happen, with --json a value a line. Forwarding goes on if printing fails.
type listenPrinter struct{ e *env }

func (p listenPrinter) Started(start listen.Start) {
	_ = p.e.print(start,
		row("Signing secret", start.Secret),
		row("Server", start.Server),
		row("Handler", start.ForwardTo),
		row("Events", strings.Join(start.Events, ", ")),
		"",
		fmt.Sprintf("Forwarding what comes after event %d. Press Ctrl-C to stop.", start.After))
}

// forwarded is one attempt as --json gives it.
type forwarded struct {
	ID      uuid.UUID      `json:"id"`
	Seq     int64          `json:"seq"`
	Type    string         `json:"type"`
	Before  string         `json:"before,omitempty"`
	Subject string         `json:"subject"`
	Outcome outbox.Outcome `json:"outcome"`
	Status  int            `json:"status"`
	Millis  int64          `json:"millis"`
	Cause   string         `json:"cause"`
	Reply   string         `json:"reply"`
}

// maxShownReply keeps an error page from filling the terminal.
const maxShownReply = 120

// Attempted names no guest, as a terminal's text ends up in logs and bug reports.
func (p listenPrinter) Attempted(event changelog.Event, attempt outbox.Attempt) {
	subject := subjectOf(event)
	result := fmt.Sprintf("%d in %d ms", attempt.Status, attempt.Millis)
	if attempt.Outcome != outbox.Sent {
		result = "failed: " + attempt.Cause
		if reply := strings.TrimSpace(attempt.Reply); reply != "" {
			result += fmt.Sprintf(" (%.*s)", maxShownReply, reply)
		}
	}
	number := strconv.FormatInt(event.Seq, 10)
	if event.Origin == changelog.Clock { // it has no number
		number = cmp.Or(event.Before, "-")
	}
	line := fmt.Sprintf("%s  %4s  %-19s  %-36s  %s",
		attempt.At.Local().Format(time.TimeOnly), number, event.Type, cmp.Or(subject, "-"), result)
	value := forwarded{
		ID:      event.ID,
		Seq:     event.Seq,
		Type:    event.Type,
		Before:  event.Before,
		Subject: subject,
		Outcome: attempt.Outcome,
		Status:  attempt.Status,
		Millis:  attempt.Millis,
		Cause:   attempt.Cause,
		Reply:   attempt.Reply,
	}
	_ = p.e.print(value, row(line))
}

func (p listenPrinter) Notice(text string) { fmt.Fprintln(p.e.Err, row(text)) }

// subjectOf returns the id of the booking or the alert that an event is about, or nothing.
func subjectOf(event changelog.Event) string {
	var data struct {
		ID string `json:"id"`
	}
	if event.Type == changelog.EventReceived || json.Unmarshal(event.Data, &data) != nil {
		return ""
	}
	return data.ID
}
