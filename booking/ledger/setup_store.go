package ledger

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/directory"
	"slotkeeper/internal/platform/pg"
)

// never is Go's zero time, which the tables hold as NULL.
const never = `timestamptz '0001-01-01 00:00Z'`

func readToken(ctx context.Context, q pg.Querier) (uuid.UUID, error) {
	tokens, err := pg.Column[uuid.UUID](ctx, q, `SELECT token FROM directory_version WHERE single`)
	if err != nil {
		return uuid.Nil, fmt.Errorf("read the version of the hosts: %w", err)
	}
	if len(tokens) == 0 {
		return uuid.Nil, errors.New("the table directory_version has lost its row")
	}
	return tokens[0], nil
}

// loadSetup takes a pool, or a transaction in which the tables do not change.
func loadSetup(ctx context.Context, db pg.Batcher) (*setup, error) {
	p := &setup{Business: &business.Business{}, erasures: booking.Erasures{}}
	var identities []directory.Identity
	relations := directory.Relations{Aliases: map[booking.HostID]booking.HostID{}, Accounts: map[string]string{}}

	batch := &pgx.Batch{}
	batch.Queue(`SELECT token, last_host_id FROM directory_version WHERE single`).QueryRow(func(row pgx.Row) error {
		return row.Scan(&p.token, &relations.LastID)
	})
	batch.Queue(`
		SELECT id, source, key, name, email, named_at, emails, inherited,
		       allow_overlap, given_name, coalesce(renamed_at, ` + never + `), coalesce(removed_at, ` + never + `),
		       working
		FROM identities`).Query(collectInto(&identities))
	batch.Queue(`SELECT into_id, from_id, inherited FROM host_links ORDER BY position`).
		Query(collectInto(&relations.Links))
	batch.Queue(`SELECT identity_id, other_id FROM host_separations`).Query(collectInto(&relations.Separations))
	batch.Queue(`SELECT id, identity_id FROM host_aliases`).Query(collectPairs(relations.Aliases))
	batch.Queue(`SELECT source, account FROM source_accounts`).Query(collectPairs(relations.Accounts))
	batch.Queue(`SELECT digest, at FROM erasures`).Query(func(rows pgx.Rows) error {
		var digest []byte
		var at time.Time
		_, err := pgx.ForEachRow(rows, []any{&digest, &at}, func() error {
			p.erasures[[sha256.Size]byte(digest)] = at
			return nil
		})
		return err
	})
	queueBusiness(batch, p.Business)
	if err := pg.ReadSnapshot(ctx, db, batch); err != nil {
		return nil, fmt.Errorf("read the hosts and the business: %w", err)
	}
	p.Directory = directory.New(identities, relations)
	return p, nil
}

func collectInto[T any](list *[]T) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*list, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	}
}

func collectPairs[K comparable, V any](pairs map[K]V) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		var key K
		var value V
		_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
			pairs[key] = value
			return nil
		})
		return err
	}
}

func storeDirectory(ctx context.Context, tx *changelog.Tx, changes directory.Changes, token uuid.UUID) error {
	batch := &pgx.Batch{}
	replaced := changes.Deleted
	for _, identity := range changes.Identities {
		replaced = append(replaced, identity.ID)
	}
	batch.Queue(`DELETE FROM identities WHERE id = ANY($1)`, hostNumbers(replaced))
	for _, i := range changes.Identities {
		batch.Queue(`
			INSERT INTO identities (id, source, key, name, email, named_at, emails, inherited,
			                        allow_overlap, given_name, renamed_at, removed_at, working)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, nullif($11, `+never+`), nullif($12, `+never+`), $13)`,
			int32(i.ID), i.Source, i.Key, i.Name, i.Email, i.NamedAt, i.Addresses, i.Inherited,
			i.AllowOverlap, i.GivenName, i.RenamedAt, i.RemovedAt, i.Working)
	}
	if changes.Relations != nil {
		queueRelations(batch, changes.Relations)
	}
	batch.Queue(`UPDATE directory_version SET token = $1, last_host_id = $2 WHERE single`, token, int32(changes.LastID))
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("store the hosts: %w", err)
	}
	return nil
}

// queueRelations replaces them all. They are few, and only staff change them.
func queueRelations(batch *pgx.Batch, relations *directory.Relations) {
	for _, table := range []string{"host_links", "host_separations", "host_aliases", "source_accounts"} {
		batch.Queue(`DELETE FROM ` + table)
	}
	for position, link := range relations.Links {
		batch.Queue(`INSERT INTO host_links VALUES ($1, $2, $3, $4)`,
			position, int32(link.Into), int32(link.From), link.Inherited)
	}
	for _, s := range relations.Separations {
		batch.Queue(`INSERT INTO host_separations VALUES ($1, $2)`, int32(s.Identity), int32(s.Other))
	}
	for alias, id := range relations.Aliases {
		batch.Queue(`INSERT INTO host_aliases VALUES ($1, $2)`, int32(alias), int32(id))
	}
	for source, account := range relations.Accounts {
		batch.Queue(`INSERT INTO source_accounts VALUES ($1, $2)`, source, account)
	}
}
