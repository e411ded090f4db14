package staff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slotkeeper/booking/alert"
	"slotkeeper/booking/timed"
	"slotkeeper/webhook/outbox"
)

const (
	destinationsPath = "/settings/destinations"
	// messagesListed is how many attempts a destination's page lists, and how many undelivered messages.
	messagesListed = 20
)

func destinationPath(name string) string { return destinationsPath + "/" + name }

type destinationsPage struct {
	frame
	Destinations      []outbox.Destination
	Kinds             []destinationKind
	Alerts            []alert.Alert
	AlertsReachNobody bool
}

func (r *request) destinationsPage() error {
	destinations, err := r.app.Destinations.List(r.ctx, r.who)
	if err != nil {
		return fmt.Errorf("list the destinations: %w", err)
	}
	alerts, err := r.app.Alerts.List(r.ctx, r.who)
	if err != nil {
		return fmt.Errorf("list the alerts: %w", err)
	}
	return r.render("destinations", &destinationsPage{
		frame:             liveFrame("Destinations", "settings"),
		Destinations:      destinations,
		Kinds:             destinationKinds,
		Alerts:            slices.Concat(alerts.Open, alerts.Cleared),
		AlertsReachNobody: alerts.ReachNobody,
	})
}

// destinationForm holds the fields for adding or changing a destination.
type destinationForm struct {
	outbox.Destination
	Words        destinationKind
	EventChoices []option
	Hosts        []option
	Recipients   string
	// TakesLeads says that the kind can get booking.upcoming, for which the field of lead times stands.
	TakesLeads bool
	Leads      string
}

// newDestinationForm fills the form in. A destination that is yet to be added has a kind, but no name.
func (r *request) newDestinationForm(destination outbox.Destination) (destinationForm, error) {
	offered, defaults, err := r.app.Destinations.Events(r.who, destination.Kind)
	if err != nil {
		return destinationForm{}, fmt.Errorf("list the events that can be sent: %w", err)
	}
	ticked := destination.Events
	if destination.Name == "" {
		ticked = defaults
	}
	hosts, err := r.hostOptions("Everyone", destination.Host)
	if err != nil {
		return destinationForm{}, err
	}
	form := destinationForm{
		Destination: destination,
		Words:       destinationKindNamed(destination.Kind),
		Hosts:       hosts,
		Recipients:  strings.Join(destination.To, ", "),
		Leads:       strings.Join(destination.Before, ", "),
	}
	for _, event := range offered {
		if event == timed.Upcoming {
			form.TakesLeads = true
			continue
		}
		choice := option{Value: event, Text: eventName(event), Chosen: slices.Contains(ticked, event)}
		form.EventChoices = append(form.EventChoices, choice)
	}
	return form, nil
}

type newDestinationPage struct {
	frame
	Form destinationForm
}

func (r *request) newDestinationPage() error {
	var blank outbox.Destination
	blank.Kind = r.field("kind")
	form, err := r.newDestinationForm(blank)
	if err != nil {
		return err
	}
	return r.render("destination_new", &newDestinationPage{
		frame: frame{Title: "New destination: " + form.Words.Title, Section: "settings"},
		Form:  form,
	})
}

type destinationPage struct {
	frame
	Form        destinationForm
	Attempts    []outbox.Attempt
	Undelivered []outbox.Undelivered
	Pager       pager
}

func (r *request) destinationPage() error {
	destination, err := r.app.Destinations.Get(r.ctx, r.who, r.Param("name"))
	if err != nil {
		return fmt.Errorf("read the destination: %w", err)
	}
	form, err := r.newDestinationForm(destination)
	if err != nil {
		return err
	}
	attempts, nextCursor, err := r.pageOfAttempts(destination.Name)
	if err != nil {
		return err
	}
	undelivered, err := r.app.Destinations.Undelivered(r.ctx, r.who, destination.Name, messagesListed)
	if err != nil {
		return fmt.Errorf("list the undelivered messages of %s: %w", destination.Name, err)
	}
	return r.render("destination", &destinationPage{
		frame:       pollingSettingsFrame(destination.Name),
		Form:        form,
		Attempts:    attempts,
		Undelivered: undelivered,
		Pager:       r.pager(nextCursor),
	})
}

// pageOfAttempts returns the attempts that the request's cursor points to. nextCursor is empty on the last page.
func (r *request) pageOfAttempts(name string) (attempts []outbox.Attempt, nextCursor string, err error) {
	// A missing or garbled cursor counts as 0, which gives the first page.
	beforeID, _ := strconv.ParseInt(r.field("cursor"), 10, 64)
	attempts, err = r.app.Destinations.Attempts(r.ctx, r.who, name, beforeID, messagesListed+1)
	if err != nil {
		return nil, "", fmt.Errorf("list the attempts of %s: %w", name, err)
	}
	if len(attempts) <= messagesListed {
		return attempts, "", nil
	}
	last := attempts[messagesListed-1]
	return attempts[:messagesListed], strconv.FormatInt(last.ID, 10), nil
}
