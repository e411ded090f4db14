package outbox

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/pg"
)

// Target is a destination with what it takes to reach it.
type Target struct {
	ID      int32
	Name    string
	Options Options
	URL     *url.URL
	// Dial refuses private addresses, unless the destination may use them.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	kind    Kind
	secrets secrets
	client  *http.Client
	// heldThrough is the destination row's HeldThrough. Only the worker sets and reads it.
	heldThrough int64
	// schedule is the timed events that it asks for.
	schedule timed.Schedule
	// alarm is when the worker, which alone uses it, next looks for timed events. Zero means at once.
	alarm time.Time
}

// destinationRow is a destination as it is stored.
type destinationRow struct {
	ID         int32
	Name, Kind string
	Sealed     []byte
	Options    Options
	Disabled   string
	// Revision rises with each change to the destination.
	Revision int
	// Seen is the cursor: the events up to this number have been turned into messages.
	Seen int64
	// Stale says that a mirror has yet to be compared with the whole ledger.
	Stale       bool
	Failures    int
	PausedUntil *time.Time
	// HeldThrough is the last event of the backup that was restored, for a destination that tells people.
	HeldThrough int64
	// Head is the number of the log's last event, read together with Seen.
	Head int64
}

const selectDestinations = `
	SELECT id, name, kind, sealed, options, disabled, revision, seen, stale, failures, paused_until, held_through,
	       (SELECT seq FROM changelog_head)
	FROM destinations `

// findRow reads a destination by its name, as somebody typed it.
func findRow(ctx context.Context, q pg.Querier, typedName string) (destinationRow, error) {
	name, err := input.Name(typedName)
	if err != nil {
		return destinationRow{}, notFound(typedName)
	}
	rows, err := pg.Select[destinationRow](ctx, q, selectDestinations+`WHERE name = $1`, name)
	if err != nil {
		return destinationRow{}, fmt.Errorf("read the destination %s: %w", name, err)
	}
	if len(rows) == 0 {
		return destinationRow{}, notFound(name)
	}
	return rows[0], nil
}

func notFound(name string) error {
	return apperr.NotFound.Errorf("there is no destination named %q", name)
}

// load returns a destination both as it is stored and ready for use.
func (o *Outbox) load(ctx context.Context, q pg.Querier, name string) (destinationRow, *Target, error) {
	row, err := findRow(ctx, q, name)
	if err != nil {
		return destinationRow{}, nil, err
	}
	to, err := o.openTarget(row)
	if err != nil {
		return destinationRow{}, nil, err
	}
	return row, to, nil
}

// openTarget unseals a destination. A caller that sends to it closes its client's idle connections afterwards.
func (o *Outbox) openTarget(row destinationRow) (*Target, error) {
	kind, err := o.findKind(row.Kind)
	if err != nil {
		return nil, err
	}
	unsealed, err := o.unseal(row.Name, row.Sealed)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(unsealed.url)
	if err != nil {
		// The parser's error is left out, since it quotes the URL.
		return nil, fmt.Errorf("the stored URL of the destination %s is not valid", row.Name)
	}
	schedule, err := row.Options.Schedule()
	if err != nil {
		return nil, fmt.Errorf("read the lead times of the destination %s: %w", row.Name, err)
	}
	to := &Target{
		ID:       row.ID,
		Name:     row.Name,
		Options:  row.Options,
		URL:      address,
		Dial:     o.guard.Dialer(row.Options.AllowPrivate, Timeout).DialContext,
		kind:     kind,
		secrets:  unsealed,
		schedule: schedule,
	}
	to.client = newClient(to)
	return to, nil
}
