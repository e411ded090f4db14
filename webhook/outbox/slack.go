package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/alert"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/hours"
	"slotkeeper/booking/timed"
)

// Slack posts a line for each event to an incoming webhook.
type Slack Tools

var (
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", " ")
	headlines    = map[string]string{
		booking.EventRequested:   "Booking requested",
		booking.EventCreated:     "New booking",
		booking.EventRescheduled: "Booking moved",
		booking.EventCanceled:    "Booking canceled",
		booking.EventConflicted:  "Booking in conflict",
		booking.EventActivated:   "Booking no longer in conflict",
		booking.EventUpdated:     "Booking updated",
		timed.Upcoming:           "Booking coming up",
		timed.Ended:              "Booking ended",
	}
)

// Prepare implements Kind.
func (s Slack) Prepare(address *url.URL, opts *Options) error {
	if err := CheckHTTP("slack", address, *opts); err != nil {
		return err
	}
	return opts.ChooseEvents(s.Events())
}

// Events implements Kind. Conflicts are not among the defaults: their alert tells of those that last.
func (Slack) Events() (offered, defaults []string) {
	usual := []string{booking.EventRequested, booking.EventCreated, booking.EventRescheduled, booking.EventCanceled}
	return slices.Concat(booking.EventTypes, timed.EventTypes, AlertTypes), slices.Concat(usual, AlertTypes)
}

// Concurrency implements Kind.
func (Slack) Concurrency() int { return 1 }

// Gap implements Throttled. An incoming webhook takes one message a second.
func (Slack) Gap() time.Duration { return time.Second }

// Subjects implements Kind.
func (Slack) Subjects(_ Options, event changelog.Event) []string {
	if event.Origin.IsFoundAgain() || joinsAppointment(event) {
		return nil
	}
	return []string{event.Subject}
}

// joinsAppointment reports whether the event is the update that comes of learning
// which booking this one goes back to. That matters to programs, but not to people.
func joinsAppointment(event changelog.Event) bool {
	if event.Type != booking.EventUpdated {
		return false
	}
	changed, err := booking.DecodeEventData(event.Data)
	return err == nil && changed.PreviousAppointmentID != nil
}

// Send implements Kind.
func (s Slack) Send(ctx context.Context, to *Target, message Message) Result {
	line, err := s.line(ctx, message.Event)
	if err != nil {
		return Failure(err)
	}
	return postToSlack(ctx, to, line)
}

// Test implements Kind.
func (s Slack) Test(ctx context.Context, to *Target) Result {
	return postToSlack(ctx, to, "This is a test of the Slotkeeper destination "+to.Name+"."+s.link("/"))
}

func postToSlack(ctx context.Context, to *Target, text string) Result {
	body, err := json.Marshal(map[string]string{"text": text})
	if err != nil {
		return Failure(fmt.Errorf("encode the message: %w", err))
	}
	return postJSON(ctx, to, http.Header{}, body)
}

func (s Slack) link(path string) string {
	return " <" + slackEscaper.Replace(s.PublicURL()+path) + "|Open>"
}

// line returns the text to post for an event, which is about an alert or a booking.
func (s Slack) line(ctx context.Context, event changelog.Event) (string, error) {
	if slices.Contains(AlertTypes, event.Type) {
		var raised alert.Alert
		if err := json.Unmarshal(event.Data, &raised); err != nil {
			return "", fmt.Errorf("decode the alert: %w", err)
		}
		return slackEscaper.Replace(raised.Headline()) + s.link(raised.Path), nil
	}
	var changed booking.Booking
	if err := json.Unmarshal(event.Data, &changed); err != nil {
		return "", fmt.Errorf("decode the booking: %w", err)
	}
	known, err := s.Ledger.Business(ctx)
	if err != nil {
		return "", fmt.Errorf("look up the business's zone: %w", err)
	}
	line := describeForSlack(event.Type, changed, known.Profile.Timezone.Location())
	return line + s.link("/bookings/"+changed.ID.String()), nil
}

// describeForSlack leaves out a booking's title, which often holds the guest's name.
func describeForSlack(eventType string, b booking.Booking, zone *time.Location) string {
	line := headlines[eventType]
	if eventType == booking.EventCanceled && booking.Or(b.CancelKind) == booking.KindRescheduled {
		line = "Time freed by a move"
	}
	if eventType == booking.EventCanceled && b.AwaitsNewTime() {
		line = "Booking canceled with a request to reschedule"
	}
	var hosts []string
	for _, host := range b.Hosts {
		hosts = append(hosts, cmp.Or(host.Name, host.Email))
	}
	if len(hosts) > 0 {
		line += " for " + slackEscaper.Replace(strings.Join(hosts, ", "))
	}
	if b.StartsAt != nil {
		// Slack shows this markup in each reader's zone, and the text after the bar where it cannot.
		fallback := hours.FormatWithZone(b.StartsAt.In(zone), "2 Jan 2006 at 15:04")
		line += fmt.Sprintf(": <!date^%d^{date_short} at {time}|%s>", b.StartsAt.Unix(), fallback)
	}
	if b.Status == booking.StatusConflict {
		line += slackEscaper.Replace(conflictClause(eventType, booking.MainCause(b.ConflictCauses)))
	}
	source := b.Source
	if source == booking.Desk {
		source = "booked at the desk" // its name would look like a mention
	}
	return line + " (" + slackEscaper.Replace(source) + ")"
}

// conflictClause says why a booking is in conflict, unless the headline has said enough.
func conflictClause(eventType string, cause booking.Cause) string {
	switch {
	case cause.Kind == booking.CauseTimeOff:
		return ", during time off"
	case cause.Kind == booking.CauseRoom:
		return ", when " + cause.Name + " is full"
	case eventType == booking.EventConflicted:
		return ""
	}
	return ", in conflict with another"
}
