package audit

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/pg"
)

// The number of entries on a page.
const (
	defaultLimit = 100
	maxLimit     = 1000
)

// Filter picks entries. An empty field picks all, and letter case does not matter.
type Filter struct {
	// Who is an actor's id or name. A token's name may be given without the word "token".
	Who string
	// Subject is a subject's id or name.
	Subject     string
	SubjectKind string
	Action      string
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// Page is a run of entries, newest first.
type Page struct {
	Entries []Entry
	// Next is empty on the last page.
	Next string
}

// List returns one page of the entries that match filter.
func (l *Log) List(ctx context.Context, filter Filter) (Page, error) {
	before, err := parseCursor(filter.Cursor)
	if err != nil {
		return Page{}, err
	}
	limit := min(filter.Limit, maxLimit)
	if limit <= 0 {
		limit = defaultLimit
	}
	// Statements are planned with their values, so a condition on an empty filter costs nothing.
	rows, _ := pg.Reader(ctx, l.db).Query(ctx, `
		SELECT id, at, actor_kind, actor_id, actor_name, action,
		       subject_kind, subject_id, subject_name, details, outcome, cause
		FROM audit_entries
		WHERE id < $1
		  AND ($2::text[] IS NULL OR actor_id = ANY($2) OR actor_name = ANY($2))
		  AND ($3::text[] IS NULL OR subject_id = ANY($3) OR subject_name = ANY($3))
		  AND ($4 = '' OR subject_kind = $4)
		  AND ($5 = '' OR action = $5)
		ORDER BY id DESC
		LIMIT $6`,
		before, spellings(filter.Who), spellings(filter.Subject),
		normalize(filter.SubjectKind), input.NormalName(normalize(filter.Action)), limit+1)
	entries, err := pgx.CollectRows(rows, scanEntry) // It also reports the query's error.
	if err != nil {
		return Page{}, fmt.Errorf("read the audit log: %w", err)
	}
	if len(entries) <= limit {
		return Page{Entries: entries}, nil
	}
	return Page{Entries: entries[:limit], Next: strconv.FormatInt(entries[limit-1].ID, 10)}, nil
}

func scanEntry(row pgx.CollectableRow) (Entry, error) {
	var e Entry
	err := row.Scan(&e.ID, &e.At, &e.Actor.Kind, &e.Actor.ID, &e.Actor.Name, &e.Action,
		&e.Subject.Kind, &e.Subject.ID, &e.Subject.Name, &e.Details, &e.Outcome, &e.Cause)
	return e, err
}

// parseCursor returns the id below which a page starts.
func parseCursor(cursor string) (int64, error) {
	if cursor == "" {
		return math.MaxInt64, nil
	}
	id, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || id < 1 {
		return 0, apperr.Invalid.Errorf("the cursor is not one that this list gave out")
	}
	return id, nil
}

func normalize(typed string) string { return strings.ToLower(booking.CleanText(typed)) }

// spellings returns the stored ids and names that typed text may stand for, or nil if it is empty.
func spellings(typed string) []string {
	text := normalize(typed)
	if text == "" {
		return nil
	}
	name := input.NormalName(text)
	// A URL turns the plus of ann+desk@example.com into a space.
	email := strings.ReplaceAll(text, " ", "+")
	stored := []string{text, name, email, auth.TokenActorName(name)}
	if strings.EqualFold(text, auth.Automatic.Name) {
		stored = append(stored, auth.Automatic.Name) // the only name with a capital
	}
	return stored
}

// Choices are the values that occur in the log, in order, for a filter to offer.
type Choices struct {
	ActorNames   []string
	SubjectKinds []string
}

// Choices returns what the log can be filtered by.
func (l *Log) Choices(ctx context.Context) (Choices, error) {
	names, err := l.distinct(ctx, "actor_name")
	if err != nil {
		return Choices{}, err
	}
	kinds, err := l.distinct(ctx, "subject_kind")
	if err != nil {
		return Choices{}, err
	}
	return Choices{ActorNames: names, SubjectKinds: kinds}, nil
}

// distinct returns the values of an indexed column. SELECT DISTINCT would read the
// whole log, so the query steps through the index from each value to the next.
func (l *Log) distinct(ctx context.Context, column string) ([]string, error) {
	values, err := pg.Column[string](ctx, l.db, fmt.Sprintf(`
		WITH RECURSIVE found (value) AS (
			SELECT min(%[1]s) FROM audit_entries
			UNION ALL
			SELECT (SELECT min(%[1]s) FROM audit_entries WHERE %[1]s > value) FROM found WHERE value IS NOT NULL
		)
		SELECT value FROM found WHERE value IS NOT NULL`, column))
	if err != nil {
		return nil, fmt.Errorf("list each %s in the audit log: %w", column, err)
	}
	return values, nil
}
