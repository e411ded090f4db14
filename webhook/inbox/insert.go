package inbox

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/internal/platform/pg"
)

// receiveSQL takes the deliveries' dedupe keys, stores those that are no duplicates, and queues
// their ids. The bodies come last, so that the message to the server has to grow only once.
const receiveSQL = `SELECT receive(
	ids => $1, times => $2, sources => $3, providers => $4,
	events => $5, uris => $6, event_ids => $7, stale_causes => $8,
	keyed => $9, keys => $10, key_events => $11, key_sources => $12, key_times => $13, abouts => $14,
	again => $15, bodies => $16)`

// callReceive stores a group with distinct keys in one round trip, and returns the ids of the duplicates.
func callReceive(ctx context.Context, db *pgxpool.Pool, group []*delivery) ([]uuid.UUID, error) {
	args, _ := spareArgs.Get().(*receiveArgs)
	defer func() {
		args.reset()
		spareArgs.Put(args)
	}()
	args.addDeliveries(group)
	args.addKeys(group)

	conn, err := db.Acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect to store deliveries: %w", err)
	}
	defer conn.Release()
	// The arguments are encoded already (see pg.Values), so the call goes below pgx's own encoding.
	allBinary := []int16{pgx.BinaryFormatCode}
	result := conn.Conn().PgConn().ExecParams(ctx, receiveSQL, args.encoded(), nil, allBinary, allBinary).Read()
	if result.Err != nil {
		return nil, fmt.Errorf("store deliveries: %w", result.Err)
	}
	var duplicates []uuid.UUID
	err = conn.Conn().TypeMap().Scan(pgtype.UUIDArrayOID, pgx.BinaryFormatCode, result.Rows[0][0], &duplicates)
	if err != nil {
		return nil, fmt.Errorf("read which deliveries are duplicates: %w", err)
	}
	return duplicates, nil
}

// receiveArgs are the arguments of receiveSQL, under the same names.
type receiveArgs struct {
	// These arrays have an element for each delivery.
	ids, times, sources, providers, events, uris, eventIDs, staleCauses, bodies pg.Values
	// These have one for each delivery that takes a key. keyed holds the deliveries' ids.
	keyed, keys, keyEvents, keySources, keyTimes, abouts pg.Values
	// again says that a delivery may be stored already, which costs a lookup for each.
	again bool
}

// spareArgs lets a group use the buffers of the one before.
var spareArgs = sync.Pool{New: func() any { return new(receiveArgs) }}

func (a *receiveArgs) addDeliveries(group []*delivery) {
	for _, d := range group {
		a.ids.UUID(d.ID)
		a.times.Time(d.Received)
		a.sources.Text(d.Source)
		a.providers.Text(d.Provider)
		a.events.Text(d.parsed.Event)
		a.uris.Text(d.parsed.URI)
		a.eventIDs.Text(d.EventID)
		a.staleCauses.Text(d.Stale)
		a.bodies.Bytes(d.Body)
		if d.fromSpool {
			a.again = true
		}
	}
}

// addKeys adds the keys in sorted order. Replicas then lock their rows in the same order, and cannot deadlock.
func (a *receiveArgs) addKeys(group []*delivery) {
	type keyedDelivery struct {
		id  uuid.UUID
		key dedupeKey
	}
	sorted := make([]keyedDelivery, 0, len(group))
	for _, d := range group {
		if key, hasKey := d.keyToTake(); hasKey {
			sorted = append(sorted, keyedDelivery{id: d.ID, key: key})
		}
	}
	slices.SortFunc(sorted, func(x, y keyedDelivery) int { return x.key.compare(y.key.keyID) })
	for _, d := range sorted {
		a.keyed.UUID(d.id)
		a.keys.UUID(d.key.digest)
		a.keyEvents.Text(d.key.event)
		a.keySources.Int(d.key.sourceID)
		a.keyTimes.Time(d.key.at)
		a.abouts.UUID(d.key.about)
	}
}

// encoded returns $1 to $16 in PostgreSQL's binary form. They are valid until reset.
func (a *receiveArgs) encoded() [][]byte {
	again := []byte{0}
	if a.again {
		again[0] = 1
	}
	return [][]byte{
		a.ids.Array(pgtype.UUIDOID),
		a.times.Array(pgtype.TimestamptzOID),
		a.sources.Array(pgtype.TextOID),
		a.providers.Array(pgtype.TextOID),
		a.events.Array(pgtype.TextOID),
		a.uris.Array(pgtype.TextOID),
		a.eventIDs.Array(pgtype.TextOID),
		a.staleCauses.Array(pgtype.TextOID),
		a.keyed.Array(pgtype.UUIDOID),
		a.keys.Array(pgtype.UUIDOID),
		a.keyEvents.Array(pgtype.TextOID),
		a.keySources.Array(pgtype.Int4OID),
		a.keyTimes.Array(pgtype.TimestamptzOID),
		a.abouts.Array(pgtype.UUIDOID),
		again,
		a.bodies.Array(pgtype.ByteaOID),
	}
}

// reset empties the arguments, and keeps their memory.
func (a *receiveArgs) reset() {
	arrays := []*pg.Values{
		&a.ids, &a.times, &a.sources, &a.providers, &a.events, &a.uris, &a.eventIDs, &a.staleCauses, &a.bodies,
		&a.keyed, &a.keys, &a.keyEvents, &a.keySources, &a.keyTimes, &a.abouts,
	}
	for _, array := range arrays {
		array.Reset()
	}
	a.again = false
}
