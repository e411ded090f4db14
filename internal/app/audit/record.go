package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// finishTimeout bounds the wait to store an outcome, which goes on after the caller has left.
const finishTimeout = 5 * time.Second

// beginDurably makes the commit wait for the disk whatever the server's default,
// as an entry must be safe before a provider is called.
const beginDurably = `BEGIN;
	SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

// Log is the audit log of one database.
type Log struct {
	db     *pgxpool.Pool
	logger *slog.Logger
	// Operations that begin or finish at the same time share a commit.
	beginning *pg.Group[*Entry]
	finishing *pg.Group[ending]
}

// New returns the audit log in db. logger is told of an outcome that could not be stored.
func New(db *pgxpool.Pool, logger *slog.Logger) *Log {
	l := &Log{db: db, logger: logger}
	l.beginning = pg.NewGroup(func(ctx context.Context, entries []*Entry) error {
		return l.commit(ctx, beginDurably, entries...)
	})
	l.finishing = pg.NewGroup(func(ctx context.Context, endings []ending) error {
		return storeEndings(ctx, db, endings)
	})
	return l
}

// Operation says who may do something, and what the log says of it.
type Operation struct {
	// Role is the least that the actor needs. Without one, nobody may.
	Role auth.Role
	// Scoped also lets in hosts, and tokens that get less of each booking. The operation then applies their scope.View.
	Scoped bool
	// Action is a verb in lower case with dashes, such as "rotate-secret". The page shows it as words.
	Action  string
	Subject Subject
	// Details are those that are known beforehand. The operation may add others as it runs.
	Details Details
}

// Do checks the actor's role, commits an entry, runs change, and stores its outcome.
// If the entry cannot be stored, change does not run. What change adds to the
// Details that it is given is stored with the outcome.
func (l *Log) Do(ctx context.Context, who auth.Actor, op Operation, change func(Details) error) error {
	id, err := l.Begin(ctx, who, op)
	if err != nil {
		return err
	}
	results := Details{}
	err = change(results)
	l.Finish(ctx, id, results, err)
	return err
}

// DoValue is Log.Do for a change that returns a value.
func DoValue[T any](
	ctx context.Context, log *Log, who auth.Actor, op Operation, change func(Details) (T, error),
) (T, error) {
	var value T
	err := log.Do(ctx, who, op, func(results Details) (err error) {
		value, err = change(results)
		return err
	})
	return value, err
}

// Begin is the first half of Do. It returns the id of an entry that is Unfinished.
func (l *Log) Begin(ctx context.Context, who auth.Actor, op Operation) (int64, error) {
	need := who.Need
	if op.Scoped {
		need = who.NeedOrHost
	}
	if err := need(op.Role); err != nil {
		return 0, err
	}
	entry := newEntry(who, op, Unfinished)
	err := l.beginning.Do(ctx, entry)
	return entry.ID, err
}

// Finish is the second half of Do. If the outcome cannot be stored, the entry stays
// Unfinished. That is no error of the operation, whose caller must learn what it did.
func (l *Log) Finish(ctx context.Context, id int64, results Details, failure error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTimeout)
	defer cancel()
	if err := l.finishing.Do(ctx, newEnding(id, results, failure)); err != nil {
		l.logger.Warn("an entry of the audit log stays unfinished", "entry", id, "error", err)
	}
}

// AddRefusal records an attempt that was refused, and so changed nothing.
func (l *Log) AddRefusal(ctx context.Context, who auth.Actor, op Operation, refusal error) error {
	entry := newEntry(who, op, Failed)
	entry.Cause = causeOf(refusal)
	// Waiting for the disk would make the refusal slower than one without an entry,
	// which at a sign-in would tell a stranger who has an account.
	return l.commit(ctx, `BEGIN; SET LOCAL synchronous_commit = off`, entry)
}

// AddDone records an action as Done in one step, without checking a role. It is
// for a change that has no effect until this has returned.
func (l *Log) AddDone(ctx context.Context, who auth.Actor, op Operation) error {
	return l.commit(ctx, beginDurably, newEntry(who, op, Done))
}

// AddDoneIn is Log.AddDone for a change that commits in tx.
func AddDoneIn(ctx context.Context, tx pgx.Tx, who auth.Actor, op Operation) error {
	if err := insert(ctx, tx, newEntry(who, op, Done)); err != nil {
		return fmt.Errorf("write to the audit log: %w", err)
	}
	return nil
}

// Exists reports whether the database has an audit log, which an older schema does not.
func Exists(ctx context.Context, q pg.Querier) (bool, error) {
	var exists bool
	err := q.QueryRow(ctx, `
		SELECT count(*) = 2 FROM pg_tables
		WHERE schemaname = current_schema() AND tablename IN ($1, 'audit_entries')`, pg.VersionTable).Scan(&exists)
	if err != nil {
		return false, fmt.Errorf("look for the audit log: %w", err)
	}
	return exists, nil
}

func newEntry(who auth.Actor, op Operation, outcome Outcome) *Entry {
	return &Entry{
		Actor:   Actor{Kind: who.Kind, ID: who.ID, Name: who.Name},
		Action:  op.Action,
		Subject: op.Subject,
		Details: op.Details,
		Outcome: outcome,
	}
}

// CauseNotFound is the Cause of an action whose subject, or something else that it named, did not exist.
const CauseNotFound = "not_found"

var causes = map[apperr.Kind]string{
	apperr.Internal:        "internal_error",
	apperr.Invalid:         "invalid_input",
	apperr.NotFound:        CauseNotFound,
	apperr.Conflict:        "conflict",
	apperr.Gone:            "no_longer_available",
	apperr.Unauthenticated: "wrong_credentials",
	apperr.Forbidden:       "not_allowed",
	apperr.Limited:         "too_many_attempts",
	apperr.Upstream:        "remote_error",
	apperr.Unavailable:     "unavailable",
	apperr.Unprocessable:   "invalid_input",
}

// causeOf names the kind of an error. Its message is never stored, as it may name a guest.
func causeOf(err error) string {
	kind := apperr.KindOf(err)
	interrupted := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	switch {
	case err == nil:
		return ""
	case interrupted && kind == apperr.Internal:
		return "interrupted"
	default:
		return causes[kind]
	}
}
