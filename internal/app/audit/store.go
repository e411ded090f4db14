package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// commit stores entries in a transaction of their own, which the SQL in begin opens.
func (l *Log) commit(ctx context.Context, begin string, entries ...*Entry) error {
	err := pgx.BeginTxFunc(ctx, l.db, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		return insert(ctx, tx, entries...)
	})
	if err != nil {
		return fmt.Errorf("write to the audit log: %w", err)
	}
	return nil
}

// subjectID is the SQL for an entry's subject_id. Operations name users and tokens,
// so their ids are looked up: beforehand for one that is removed, afterwards for a new one.
const subjectID = `coalesce(
	nullif(subject_id, ''),
	(SELECT u.id::text FROM users u WHERE subject_kind = 'user' AND u.email = subject_name),
	(SELECT t.id::text FROM api_tokens t WHERE subject_kind = 'token' AND t.name = subject_name),
	'')`

// column returns one value of each row, as an array for unnest.
func column[Row, Value any](rows []Row, value func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}

// insert stores entries, and gives each its ID.
func insert(ctx context.Context, q pg.Querier, entries ...*Entry) error {
	ids, err := pg.Column[int64](ctx, q, `
		INSERT INTO audit_entries (
			actor_kind, actor_id, actor_name, action, details, outcome, cause, subject_kind, subject_id, subject_name)
		SELECT actor_kind, actor_id, actor_name, action, details, outcome, cause, subject_kind, `+subjectID+`, subject_name
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::jsonb[],
		            $6::text[], $7::text[], $8::text[], $9::text[], $10::text[]) WITH ORDINALITY
		AS given (actor_kind, actor_id, actor_name, action, details,
		          outcome, cause, subject_kind, subject_id, subject_name, position)
		ORDER BY position
		RETURNING id`,
		column(entries, func(e *Entry) string { return string(e.Actor.Kind) }),
		column(entries, func(e *Entry) string { return e.Actor.ID }),
		column(entries, func(e *Entry) string { return e.Actor.Name }),
		column(entries, func(e *Entry) string { return e.Action }),
		column(entries, func(e *Entry) Details { return e.Details.cleaned() }),
		column(entries, func(e *Entry) string { return string(e.Outcome) }),
		column(entries, func(e *Entry) string { return e.Cause }),
		column(entries, func(e *Entry) string { return string(e.Subject.Kind) }),
		column(entries, func(e *Entry) string { return e.Subject.ID }),
		column(entries, func(e *Entry) string { return e.Subject.Name }))
	if err != nil {
		return err
	}
	slices.Sort(ids) // they rise in the order of the rows, which RETURNING does not promise to keep
	for i, entry := range entries {
		entry.ID = ids[i]
	}
	return nil
}

// ending is how the operation of an entry has ended.
type ending struct {
	id      int64
	outcome Outcome
	cause   string
	results Details
	// wrongInput drops the typed name and details. They may be anything,
	// such as a token that was pasted in place of its name.
	wrongInput bool
}

func newEnding(id int64, results Details, failure error) ending {
	outcome := Done
	if failure != nil {
		outcome = Failed
	}
	kind := apperr.KindOf(failure)
	wrongInput := kind == apperr.Invalid || kind == apperr.NotFound
	return ending{id: id, outcome: outcome, cause: causeOf(failure), results: results.cleaned(), wrongInput: wrongInput}
}

// StoreOutcome is Log.Finish within q, for a caller that handles the error itself.
func StoreOutcome(ctx context.Context, q pg.Querier, id int64, results Details, failure error) error {
	return storeEndings(ctx, q, []ending{newEnding(id, results, failure)})
}

func storeEndings(ctx context.Context, q pg.Querier, endings []ending) error {
	// The condition with ANY lets the planner use the primary key, whichever way it joins.
	_, err := q.Exec(ctx, `
		UPDATE audit_entries entry SET
			outcome = ending.outcome,
			cause = ending.cause,
			subject_id = coalesce(results ->> $6, `+subjectID+`),
			subject_name = CASE WHEN wrong_input AND subject_id = '' THEN '' ELSE subject_name END,
			details = CASE WHEN wrong_input THEN results ELSE details || results END - $6
		FROM unnest($1::bigint[], $2::text[], $3::text[], $4::jsonb[], $5::boolean[])
		AS ending (id, outcome, cause, results, wrong_input)
		WHERE entry.id = ANY($1) AND entry.id = ending.id AND entry.outcome = 'unfinished'`,
		column(endings, func(e ending) int64 { return e.id }),
		column(endings, func(e ending) string { return string(e.outcome) }),
		column(endings, func(e ending) string { return e.cause }),
		column(endings, func(e ending) Details { return e.results }),
		column(endings, func(e ending) bool { return e.wrongInput }),
		SubjectID)
	if err != nil {
		return fmt.Errorf("store an outcome in the audit log: %w", err)
	}
	return nil
}
