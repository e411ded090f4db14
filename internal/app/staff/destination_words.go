package staff

import (
	"cmp"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/webhook/outbox"
)

// destinationKind words one kind of destination.
type destinationKind struct {
	Name, Title, Purpose string
	// Example and Hint go with the field for the address.
	Example, Hint string
}

var destinationKinds = []destinationKind{
	{
		Name:    "slack",
		Title:   "Slack",
		Purpose: "A line in a channel",
		Example: "https://hooks.slack.com/services/…",
		Hint:    "The address of an incoming webhook, from your Slack app's settings.",
	},
	{
		Name:    "email",
		Title:   "E-mail",
		Purpose: "A message with a calendar file",
		Example: "smtp://user@mail.example.com:587",
		Hint:    "Your mail server. Use smtps:// for port 465.",
	},
	{
		Name:    "caldav",
		Title:   "CalDAV calendar",
		Purpose: "A calendar kept in step",
		Example: "https://user@dav.example.com/calendars/desk/",
		Hint:    "The address of an existing calendar, with the user name before an @.",
	},
	{
		Name:    "webhook",
		Title:   "Webhook",
		Purpose: "A signed request to your own program",
		Example: "https://example.com/hooks/slotkeeper",
		Hint:    "Each event is posted here, signed as Standard Webhooks specifies.",
	},
}

func destinationKindNamed(name string) destinationKind {
	for _, kind := range destinationKinds {
		if kind.Name == name {
			return kind
		}
	}
	return destinationKind{Name: name, Title: name}
}

var eventNames = map[string]string{
	booking.EventRequested:   "Requested",
	booking.EventCreated:     "Booked",
	booking.EventRescheduled: "Moved",
	booking.EventCanceled:    "Canceled",
	booking.EventConflicted:  "Came into conflict",
	booking.EventActivated:   "No longer in conflict",
	booking.EventUpdated:     "Details changed",
	timed.Upcoming:           "Coming up",
	timed.Ended:              "Ended",
	changelog.AlertRaised:    "Alert raised",
	changelog.AlertCleared:   "Alert cleared",
	changelog.EventReceived:  "Other provider event",
	outbox.MirrorType:        "Calendar entry",
	outbox.FillType:          "Existing booking",
	outbox.GuestMailType:     "Mail to a guest",
	outbox.TestType:          "Test",
}

func eventName(eventType string) string {
	return cmp.Or(eventNames[eventType], eventType)
}

func healthPill(health outbox.Health) pill {
	switch {
	case health.Disabled != "":
		return pill{"Off", "plain"}
	case health.Failures > 0:
		return pill{"Failing", "bad"}
	case health.GivenUp > 0:
		return pill{"Some undelivered", "warn"}
	case health.Retrying > 0:
		return pill{"Retrying", "warn"}
	case health.LastSuccess == nil:
		return pill{"Nothing sent yet", "info"}
	default:
		return pill{"Working", "good"}
	}
}

var attemptPills = map[outbox.Outcome]pill{
	outbox.Sent:    {"Sent", "good"},
	outbox.Skipped: {"Skipped", "plain"},
	outbox.Failed:  {"Failed", "bad"},
	outbox.GivenUp: {"Given up", "bad"},
}
