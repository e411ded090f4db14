package outbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking/alert"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/pg"
)

// Destination is a destination as it is shown, without secrets.
type Destination struct {
	Health
	// Address is the URL's scheme and host. The rest may be a secret.
	Address string `json:"address"`
	// HasPassword is set only by Get.
	HasPassword bool `json:"-"`
	Options
	CreatedAt time.Time `json:"created_at"`
}

// Health is how a destination is doing.
type Health struct {
	Name string `json:"name"`
	Kind string `json:"kind" enum:"webhook,caldav,email,slack"`
	// Disabled says why nothing is sent, or is empty.
	Disabled string `json:"disabled"`
	// Failures counts the attempts in a row that failed, and LastCause explains the last.
	Failures    int        `json:"failures"`
	LastCause   string     `json:"last_cause"`
	LastSuccess *time.Time `json:"last_success_at"`
	// PausedUntil is when a failing destination is next probed.
	PausedUntil *time.Time `json:"paused_until"`
	// Waiting counts the messages that are still to be sent, and Retrying those of them that have failed.
	Waiting  int `json:"waiting"`
	Retrying int `json:"retrying"`
	// Behind counts the events that the sender has yet to read, whether or not they are for this destination.
	Behind int64 `json:"behind"`
	// GivenUp counts the messages that ran out of attempts.
	GivenUp int `json:"given_up"`
}

// GetsAlerts reports whether the destination asks for alerts of every kind, and is neither
// disabled nor failing. Mail without a fixed address does not count: it tells only of double bookings.
func (d Destination) GetsAlerts() bool {
	if len(d.To) > 0 && len(d.Addresses()) == 0 {
		return false
	}
	level, _ := alert.Streak(d.Failures)
	return d.Disabled == "" && level <= 1 && slices.Contains(d.Events, changelog.AlertRaised)
}

// List returns the destinations by name.
func (o *Outbox) List(ctx context.Context) ([]Destination, error) {
	listed, err := o.listRows(ctx)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(countTimeout)
	return pg.Map(ctx, listed, func(item listedDestination) (Destination, error) {
		unqueued, err := o.countUnqueued(ctx, item.row, deadline)
		if err != nil {
			return Destination{}, err
		}
		destination := item.shown
		destination.Waiting += unqueued
		destination.Behind = max(item.row.Head-item.row.Seen, 0)
		if destination.Disabled == switchedOff { // its failures matter again once it is switched on
			destination.Failures = 0
			destination.LastCause = ""
		}
		return destination, nil
	})
}

// AnyGetsAlerts reports whether any destination GetsAlerts. Unlike List, it reads no events.
func (o *Outbox) AnyGetsAlerts(ctx context.Context) (bool, error) {
	listed, err := o.listRows(ctx)
	return slices.ContainsFunc(listed, func(item listedDestination) bool { return item.shown.GetsAlerts() }), err
}

func (o *Outbox) listRows(ctx context.Context) ([]listedDestination, error) {
	// A message that has been given up has no due_at, and count(due_at) leaves it out.
	rows, _ := pg.Reader(ctx, o.db).Query(ctx, `
		SELECT name, kind, disabled, failures, last_cause, last_success,
		       CASE WHEN paused_until > now() THEN paused_until END,
		       messages.waiting, messages.retrying, messages.given_up, address, options, created_at,
		       id, d.revision, greatest(seen, head.pruned), head.seq
		FROM destinations d, changelog_head head, LATERAL (
			SELECT count(due_at) AS waiting,
			       count(due_at) FILTER (WHERE attempts > 0) AS retrying,
			       count(*) - count(due_at) AS given_up
			FROM outbox WHERE destination = d.id
		) messages
		ORDER BY name`)
	listed, err := pgx.CollectRows(rows, scanListed) // this also reports the query's error
	if err != nil {
		return nil, fmt.Errorf("list the destinations: %w", err)
	}
	return listed, nil
}

// listedDestination is one row of List's query.
type listedDestination struct {
	shown Destination
	row   destinationRow // only the fields that countUnqueued needs
}

func scanListed(result pgx.CollectableRow) (listedDestination, error) {
	var shown Destination
	var row destinationRow
	err := result.Scan(
		&shown.Name, &shown.Kind, &shown.Disabled, &shown.Failures, &shown.LastCause, &shown.LastSuccess,
		&shown.PausedUntil,
		&shown.Waiting, &shown.Retrying, &shown.GivenUp, &shown.Address, &shown.Options, &shown.CreatedAt,
		&row.ID, &row.Revision, &row.Seen, &row.Head)
	if err != nil {
		return listedDestination{}, err
	}
	row.Name = shown.Name
	row.Kind = shown.Kind
	row.Options = shown.Options
	return listedDestination{shown: shown, row: row}, nil
}

// Get returns one destination.
func (o *Outbox) Get(ctx context.Context, name string) (Destination, error) {
	_, to, err := o.load(ctx, o.db, name)
	if err != nil {
		return Destination{}, err
	}
	destinations, err := o.List(ctx)
	if err != nil {
		return Destination{}, err
	}
	for _, destination := range destinations {
		if destination.Name == to.Name {
			_, destination.HasPassword = to.URL.User.Password()
			return destination, nil
		}
	}
	return Destination{}, notFound(name)
}
