package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/pg"
)

// maxGuestName bounds a name that comes from a body which the ledger has not cleaned.
const maxGuestName = 200

// Guests returns, by delivery id, the name or e-mail of the guest whom each is
// about. A delivery that names nobody, or whose body was erased, is left out.
func (in *Inbox) Guests(ctx context.Context, ids []uuid.UUID) (map[uuid.UUID]string, error) {
	guests := map[uuid.UUID]string{}
	if len(ids) == 0 {
		return guests, nil
	}
	// Where a body names only a booking, the ledger may know its guest.
	idsByURI := map[string][]uuid.UUID{}
	var uris []string
	var stored delivery
	rows, _ := pg.Reader(ctx, in.db).Query(ctx, // ForEachRow reports the error
		`SELECT id, source, provider, event_id, body FROM deliveries WHERE id = ANY($1) AND body IS NOT NULL`, ids)
	fields := []any{&stored.ID, &stored.Source, &stored.Provider, &stored.EventID, &stored.Body}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		in.parseStored(&stored)
		if name := stored.guestName(); name != "" {
			guests[stored.ID] = clip(name, maxGuestName)
		} else if uri := stored.parsed.URI; uri != "" {
			idsByURI[uri] = append(idsByURI[uri], stored.ID)
			uris = append(uris, uri)
		}
		stored = delivery{}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the deliveries' bodies: %w", err)
	}
	known, err := in.ledger.ByURI(ctx, uris...)
	if err != nil {
		return nil, fmt.Errorf("find the deliveries' bookings: %w", err)
	}
	for _, b := range known {
		for _, id := range idsByURI[b.URI] {
			guests[id] = cmp.Or(b.Invitee.Name, b.Invitee.Email)
		}
	}
	return guests, nil
}

// guestName names the first guest in a delivery that has been parsed.
func (d *delivery) guestName() string {
	for _, fact := range d.parsed.Facts {
		if name := cmp.Or(fact.Invitee.Name, fact.Invitee.Email); name != "" {
			return name
		}
	}
	// An unreadable body gives no facts, but often still has its guest in one of the usual places.
	type person struct{ Name, Email string }
	var body struct {
		Payload struct {
			person
			Attendees []person
		}
		Data struct{ Invitee person }
	}
	_ = json.Unmarshal(d.Body, &body) // a field of the wrong type leaves the others filled
	for _, guest := range append(body.Payload.Attendees, body.Data.Invitee, body.Payload.person) {
		if guest.Email != "" {
			return cmp.Or(guest.Name, guest.Email)
		}
	}
	return ""
}
