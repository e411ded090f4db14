package audit_test

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var addFeed = audit.Operation{
	Role:    auth.Admin,
	Action:  "add",
	Subject: audit.Feed.Named("Front Desk"),
	Details: audit.Details{"detail": "busy", "host": ""},
}

func newLog(t *testing.T) (*audit.Log, *pgxpool.Pool) {
	t.Parallel()
	db := pgtest.New(t)
	return audit.New(db, slog.New(slog.NewTextHandler(t.Output(), nil))), db
}

func latest(t *testing.T, log *audit.Log) audit.Entry {
	t.Helper()
	page, err := log.List(t.Context(), audit.Filter{Limit: 1})
	require.NoError(t, err)
	require.Len(t, page.Entries, 1)
	return page.Entries[0]
}

func TestAnEntryIsCommittedBeforeItsChangeAndFinishedAfter(t *testing.T) {
	log, _ := newLog(t)
	err := log.Do(t.Context(), auth.Operator, addFeed, func(results audit.Details) error {
		assert.Equal(t, audit.Unfinished, latest(t, log).Outcome)
		results.Count("bookings", 3)
		return nil
	})
	require.NoError(t, err)
	entry := latest(t, log)
	assert.Equal(t, audit.Entry{
		ID:      entry.ID,
		At:      entry.At,
		Actor:   audit.Actor{Kind: auth.KindCommandLine, Name: "command line"},
		Action:  "add",
		Subject: audit.Subject{Kind: audit.Feed, Name: "front-desk"},
		Details: audit.Details{"detail": "busy", "bookings": "3"},
		Outcome: audit.Done,
	}, entry)
}

func TestOperationsAtOnceKeepTheirOwnActorsAndOutcomes(t *testing.T) {
	log, _ := newLog(t)
	const operations = 60
	var running sync.WaitGroup
	for i := range operations {
		running.Go(func() {
			who := auth.Operator
			who.Name = strconv.Itoa(i)
			op := audit.Operation{Role: auth.Admin, Action: "add", Subject: audit.Feed.Named(who.Name)}
			_ = log.Do(t.Context(), who, op, func(results audit.Details) error {
				results["by"] = who.Name
				if i%2 == 1 {
					return apperr.Conflict.Errorf("taken")
				}
				return nil
			})
		})
	}
	running.Wait()

	page, err := log.List(t.Context(), audit.Filter{Limit: operations + 1})
	require.NoError(t, err)
	require.Len(t, page.Entries, operations)
	for _, entry := range page.Entries {
		i, err := strconv.Atoi(entry.Actor.Name)
		require.NoError(t, err)
		assert.Equal(t, entry.Actor.Name, entry.Subject.Name)
		assert.Equal(t, audit.Details{"by": entry.Actor.Name}, entry.Details)
		assert.Equal(t, []audit.Outcome{audit.Done, audit.Failed}[i%2], entry.Outcome)
	}
}

func TestACrashLeavesAnUnfinishedEntry(t *testing.T) {
	log, _ := newLog(t)
	assert.Panics(t, func() {
		_ = log.Do(t.Context(), auth.Operator, addFeed, func(audit.Details) error { panic("crash") })
	})
	assert.Equal(t, audit.Unfinished, latest(t, log).Outcome)
}

func TestNothingChangesWithoutTheRoleOrTheEntry(t *testing.T) {
	log, db := newLog(t)
	change := func(audit.Details) error {
		t.Error("the change ran")
		return nil
	}
	err := log.Do(t.Context(), auth.Actor{Role: auth.Staff}, addFeed, change)
	assert.Equal(t, apperr.Forbidden, apperr.KindOf(err))
	err = log.Do(t.Context(), auth.Operator, audit.Operation{Action: "names-no-role"}, change)
	assert.Equal(t, apperr.Forbidden, apperr.KindOf(err))

	_, err = db.Exec(t.Context(), `ALTER TABLE audit_entries ADD CHECK (false)`)
	require.NoError(t, err)
	assert.ErrorContains(t, log.Do(t.Context(), auth.Operator, addFeed, change), "write to the audit log")
}

func TestAChangeThatWasMadeIsReportedEvenIfItsOutcomeIsLost(t *testing.T) {
	log, db := newLog(t)
	secret, err := audit.DoValue(t.Context(), log, auth.Operator, addFeed, func(audit.Details) (string, error) {
		_, err := db.Exec(t.Context(), `ALTER TABLE audit_entries ADD CHECK (outcome = 'unfinished')`)
		return "shown only once", err
	})
	require.NoError(t, err)
	assert.Equal(t, "shown only once", secret)
	assert.Equal(t, audit.Unfinished, latest(t, log).Outcome)
}

func TestAFailureKeepsItsKindAndWrongInputIsDropped(t *testing.T) {
	log, _ := newLog(t)
	for _, c := range []struct {
		failure   error
		cause     string
		keepsName bool
	}{
		{failure: apperr.Conflict.Errorf("taken"), cause: "conflict", keepsName: true},
		{failure: assert.AnError, cause: "internal_error", keepsName: true},
		{failure: context.Canceled, cause: "interrupted", keepsName: true},
		{failure: apperr.NotFound.Errorf("no such feed"), cause: "not_found"},
		{failure: apperr.Invalid.Errorf("no such level"), cause: "invalid_input"},
	} {
		ctx, callerLeaves := context.WithCancel(t.Context())
		err := log.Do(ctx, auth.Operator, addFeed, func(audit.Details) error {
			callerLeaves()
			return c.failure
		})
		assert.Equal(t, c.failure, err)
		entry := latest(t, log)
		assert.Equal(t, audit.Failed, entry.Outcome)
		assert.Equal(t, c.cause, entry.Cause)
		assert.Equal(t, c.keepsName, entry.Subject.Name != "", c.cause)
		assert.Equal(t, c.keepsName, len(entry.Details) > 0, c.cause)
	}
}

func TestGarbledAndLongValuesAreStoredCleanAndShort(t *testing.T) {
	log, _ := newLog(t)
	op := audit.Operation{
		Action:  "add",
		Subject: audit.User.Named("not\x00 an address"),
		Details: audit.Details{"role": "a\x00b\xff", "events": strings.Repeat("é", 100_000)},
	}
	require.NoError(t, log.AddDone(t.Context(), auth.Operator, op))
	entry := latest(t, log)
	assert.Empty(t, entry.Subject.Name)
	assert.Equal(t, audit.Details{"role": "ab\uFFFD", "events": strings.Repeat("é", 500) + "…"}, entry.Details)
}

func TestFiltersAsTypedAndPages(t *testing.T) {
	log, _ := newLog(t)
	ctx := t.Context()
	ann := auth.Actor{Kind: auth.KindUser, ID: "a1", Name: "ann+desk@example.com"}
	crm := auth.Actor{Kind: auth.KindToken, ID: "c1", Name: "token my-crm"}
	keep := audit.Operation{Action: "allow-overlap", Subject: audit.Booking.WithID("b1")}
	require.NoError(t, log.AddDone(ctx, ann, addFeed))
	require.NoError(t, log.AddDone(ctx, crm, keep))
	require.NoError(t, log.AddDone(ctx, ann, keep))
	require.NoError(t, log.AddDone(ctx, auth.Operator, addFeed))

	for filter, want := range map[audit.Filter][]int64{
		{}:                                   {4, 3, 2, 1},
		{Who: " Ann+Desk@example.com"}:       {3, 1},
		{Who: "ann desk@example.com"}:        {3, 1},
		{Who: "A1"}:                          {3, 1},
		{Who: "My CRM"}:                      {2},
		{Who: "token my-crm"}:                {2},
		{Who: "Command Line"}:                {4},
		{Who: "no\x00body\xff"}:              nil,
		{Subject: "Front Desk"}:              {4, 1},
		{Subject: "b1", Who: "c1"}:           {2},
		{Subject: "b1", SubjectKind: "feed"}: nil,
		{SubjectKind: "Booking"}:             {3, 2},
		{Action: "Allow overlap"}:            {3, 2},
	} {
		var ids []int64
		paged := filter
		paged.Limit = 1
		for more := true; more; more = paged.Cursor != "" {
			page, err := log.List(ctx, paged)
			require.NoError(t, err)
			for _, entry := range page.Entries {
				ids = append(ids, entry.ID)
			}
			paged.Cursor = page.Next
		}
		assert.Equal(t, want, ids, "%+v", filter)
	}

	_, err := log.List(ctx, audit.Filter{Cursor: "yesterday"})
	assert.Equal(t, apperr.Invalid, apperr.KindOf(err))
	choices, err := log.Choices(ctx)
	require.NoError(t, err)
	assert.Equal(t, []string{ann.Name, "command line", crm.Name}, choices.ActorNames)
	assert.Equal(t, []string{"booking", "feed"}, choices.SubjectKinds)
}
