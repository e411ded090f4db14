package mirror_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/diary"
	"slotkeeper/internal/testkit/seeds"
	"slotkeeper/internal/testkit/wait"
)

func TestEveryCalendarEndsRightWhateverHappens(t *testing.T) {
	t.Parallel()
	for _, seed := range seeds.Draw(t, 3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			play(open(t), rand.New(rand.NewPCG(seed, 0)))
		})
	}
}

func play(f *fixture, random *rand.Rand) {
	f.readEvery = 400 * time.Millisecond
	hosts := []string{ann, bob, "cat@example.com"}
	p := &diary.Play{Random: random}
	p.CopyText = func(v diary.Visit) string { return fmt.Sprint("AcuityID=", v.Number) }
	p.Tell = func(v diary.Visit) {
		fact := visit(strconv.Itoa(v.Number), hosts[v.Host], 0)
		fact.Start = v.Start
		fact.End = v.End
		if v.Canceled {
			fact = canceled(fact)
		}
		f.apply(fact)
	}
	var ids []uuid.UUID
	for host, kind := range diary.Kinds {
		id, d := f.connect(kind, hosts[host])
		ids = append(ids, id)
		p.Diaries = append(p.Diaries, d)
		p.Book(host)
	}
	stops := []func(){f.serve(), f.serve()}
	steps := func(count int) {
		for range count {
			p.Step()
			time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
			if random.IntN(20) == 0 {
				replica := random.IntN(len(stops))
				stops[replica]()
				stops[replica] = f.serve()
			}
		}
	}
	steps(40)
	goBack := f.snapshot()
	known := maps.Clone(p.Visits)
	steps(30)
	goBack()
	p.Visits = known
	steps(20)

	for _, d := range p.Diaries {
		d.Mend()
	}
	for host, id := range ids {
		wait.ForSuccess(f, "the servers to make the calendar right", func() error { return p.Check(host) })
		f.settle(id)
	}
	for _, stop := range stops {
		stop()
	}
	for host, id := range ids {
		f.sync(id) // an entry that was deleted by hand just before may have been wanted no more
		writes := p.Diaries[host].Writes()
		assert.Equal(f, mirror.Result{Busy: p.Busy(host)}, f.sync(id))
		assert.Equal(f, writes, p.Diaries[host].Writes())
		require.NoError(f, p.Check(host))
	}
}

// snapshot copies all tables, and returns the function that sets the database back to that, under its servers.
func (f *fixture) snapshot() func() {
	tables, err := pg.Column[string](f.Context(), f.db,
		`SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'`)
	require.NoError(f, err)
	inOneGo := func(first string, forEach string) {
		sql := first
		for _, table := range tables {
			sql += fmt.Sprintf(forEach, table)
		}
		wait.ForSuccess(f, "a moment without a deadlock", func() error {
			return pgx.BeginFunc(context.Background(), f.db, func(tx pgx.Tx) error {
				_, err := tx.Exec(f.Context(), sql)
				return err
			})
		})
	}
	inOneGo(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; CREATE SCHEMA past;`,
		`CREATE TABLE past.%[1]s AS TABLE %[1]s;`)
	return func() {
		inOneGo(`SET LOCAL session_replication_role = replica; UPDATE past.jobs SET lease = NULL, run_at = now();`,
			`LOCK %[1]s; DELETE FROM %[1]s; INSERT INTO %[1]s OVERRIDING SYSTEM VALUE TABLE past.%[1]s;`)
	}
}
