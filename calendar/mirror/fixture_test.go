package mirror_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/calendar"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/diary"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/wait"
	"slotkeeper/provider"
	"slotkeeper/provider/acuity"
	"slotkeeper/provider/calcom"
	"slotkeeper/provider/calendly"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	ann = "ann@example.com"
	bob = "bob@example.com"
	// never is a period of reading that no test outlasts, so what happens in it is owed to a change.
	never = 1000 * time.Hour
)

var midnight = time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 2)

func at(hour int) time.Time { return midnight.Add(time.Duration(hour) * time.Hour) }

// process is what one server or command has.
type process struct {
	*mirror.Engine
	log    *changelog.Log
	ledger *ledger.Ledger
	jobs   *job.Runner
}

// fixture is a command's process, which also supplies the targets of all others.
type fixture struct {
	*testing.T
	process
	db        *pgxpool.Pool
	readEvery time.Duration
	// ahead is how far the ledger's clock is ahead, in nanoseconds.
	ahead atomic.Int64
	facts int

	mu      sync.Mutex
	targets map[uuid.UUID]mirror.Target
	openers map[uuid.UUID]func() (calendar.Reader, error)
	opened  int
}

func open(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t)
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{
		T:         t,
		db:        pgtest.New(t),
		readEvery: never,
		targets:   map[uuid.UUID]mirror.Target{},
		openers:   map[uuid.UUID]func() (calendar.Reader, error){},
	}
	f.process = f.newProcess("https://desk.example")
	return f
}

func (f *fixture) newProcess(publicURL string) process {
	logger := slog.New(slog.NewTextHandler(f.Output(), nil))
	p := process{log: changelog.New(f.db), jobs: job.NewRunner(f.db, logger)}
	p.log.Clock = func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) }
	p.ledger = ledger.New(f.db, p.log)
	p.Engine = mirror.New(mirror.Config{
		DB:          f.db,
		Log:         p.log,
		Ledger:      p.ledger,
		Jobs:        p.jobs,
		Logger:      logger,
		Recognizers: []provider.CopyRecognizer{calendly.Provider{}, calcom.Provider{}, acuity.Provider{}},
		PublicURL:   func() string { return publicURL },
		ReadEvery:   f.readEvery,
	})
	p.Supply("test", f)
	return p
}

// serve starts a server, and returns the function that stops it.
func (f *fixture) serve() func() {
	p := f.newProcess("https://desk.example")
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		pg.Every(ctx, 100*time.Millisecond, func() { // as a server's poll does
			_, _ = p.log.Head(ctx)
			p.jobs.Wake()
		})
	})
	running.Go(func() { p.jobs.Run(ctx) })
	stop := func() {
		cancel()
		running.Wait()
	}
	f.Cleanup(stop)
	return stop
}

func (f *fixture) Targets(context.Context) ([]mirror.Target, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.targets)), nil
}

func (f *fixture) Open(_ context.Context, id uuid.UUID) (calendar.Reader, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.opened++
	return f.openers[id]()
}

func (f *fixture) Forget(_ context.Context, id uuid.UUID) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.targets, id)
	return nil
}

func (f *fixture) supplies(id uuid.UUID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, found := f.targets[id]
	return found
}

// hostTarget returns a target for a host, whom a canceled booking of long ago makes known.
func (f *fixture) hostTarget(host string) mirror.Target {
	first := visit("first-"+host, host, -24*400)
	f.apply(first, canceled(first))
	identity, _, err := f.ledger.PinHost(f.Context(), host)
	require.NoError(f, err)
	return mirror.Target{Identity: identity, Mode: mirror.Both}
}

func (f *fixture) supply(target mirror.Target, open func() (calendar.Reader, error)) uuid.UUID {
	target.ID = uuid.New()
	f.mu.Lock()
	f.targets[target.ID] = target
	f.openers[target.ID] = open
	f.mu.Unlock()
	require.NoError(f, f.Changed(f.Context(), f.db))
	return target.ID
}

// connect gives a host a new calendar of a kind.
func (f *fixture) connect(kind, host string) (uuid.UUID, diary.Diary) {
	d := diary.New(f.T, kind, host)
	return f.supply(f.hostTarget(host), d.Open), d
}

func (f *fixture) change(id uuid.UUID, change func(*mirror.Target)) {
	f.mu.Lock()
	target := f.targets[id]
	change(&target)
	f.targets[id] = target
	f.mu.Unlock()
	require.NoError(f, f.Changed(f.Context(), f.db))
}

func (f *fixture) sync(id uuid.UUID) mirror.Result {
	f.Helper()
	result, err := f.Sync(f.Context(), id)
	require.NoError(f, err)
	return result
}

func (f *fixture) status(id uuid.UUID) mirror.Status {
	statuses, err := f.Statuses(f.Context(), id)
	require.NoError(f, err)
	return statuses[id]
}

// settle waits until the servers have nothing left to do for a target.
func (f *fixture) settle(id uuid.UUID) {
	f.Helper()
	wait.For(f, "the calendar to be compared", func() bool {
		stamp, err := f.ledger.ClosuresStamp(f.Context())
		require.NoError(f, err)
		var isTold bool
		row := f.db.QueryRow(f.Context(), `SELECT seen = seq AND stamp = $1 FROM mirror_cursor, changelog_head`, stamp)
		require.NoError(f, row.Scan(&isTold))
		status := f.status(id)
		return isTold && status.ComparedAt != nil && !status.Pending && status.Owed == 0
	})
}

// visit is an Acuity booking of an hour. Its name is its id there, and its guest's.
func visit(name, host string, hour int) booking.Fact {
	return booking.Fact{
		URI:   "acuity:" + name,
		State: booking.Confirmed,
		Start: at(hour),
		End:   at(hour + 1),
		Hosts: []booking.Identity{{Key: host[:3], Name: "Dr " + host[:3], Email: host}},
		Details: booking.Details{
			Title:   "Visit",
			Invitee: booking.Invitee{Name: "Guest" + name, Email: "guest" + name + "@example.com"},
		},
	}
}

func canceled(fact booking.Fact) booking.Fact {
	fact.State = booking.Canceled
	return fact
}

// copyOf is the copy that Acuity writes of a visit.
func copyOf(name string, hour int) diary.Event {
	return diary.Event{Start: at(hour), End: at(hour + 1), Description: "AcuityID=" + name}
}

func (f *fixture) apply(facts ...booking.Fact) { f.applyFrom("clinic", facts...) }

func (f *fixture) applyFrom(source string, facts ...booking.Fact) {
	f.Helper()
	inputs := make([]ledger.Input, len(facts))
	for i, fact := range facts {
		f.facts++
		fact.At = time.Now().Add(time.Duration(f.facts) * time.Millisecond)
		require.NoError(f, fact.Clean())
		inputs[i] = ledger.Input{Source: source, Provider: "custom", Origin: changelog.Webhook, Facts: []booking.Fact{fact}}
	}
	require.NoError(f, f.log.Write(f.Context(), func(tx *changelog.Tx) error {
		_, err := f.ledger.Apply(f.Context(), tx, inputs)
		return err
	}))
}

func ours(d diary.Diary) []diary.Event {
	return slices.DeleteFunc(d.Events(), func(e diary.Event) bool { return !e.Ours })
}

// hoursOf returns the hours at which our entries start.
func hoursOf(d diary.Diary) []int {
	hours := []int{}
	for _, event := range ours(d) {
		hours = append(hours, int(event.Start.Sub(midnight).Hours()))
	}
	return hours
}

func (f *fixture) waitForHours(d diary.Diary, want ...int) {
	f.Helper()
	wait.ForSuccess(f, "the entries", func() error {
		if got := hoursOf(d); !slices.Equal(got, want) {
			return fmt.Errorf("they are at %v, not at %v", got, want)
		}
		return nil
	})
}

// busyHours returns the hours at which the ledger's outside busy times start.
func (f *fixture) busyHours() []int {
	times, err := f.ledger.OutsideTimes(f.Context(), at(-1000), at(10000))
	require.NoError(f, err)
	hours := []int{}
	for _, t := range times {
		hours = append(hours, int(t.Start.Sub(midnight).Hours()))
	}
	return hours
}

func withEveryKind(t *testing.T, test func(f *fixture, id uuid.UUID, d diary.Diary)) {
	t.Parallel()
	for _, kind := range diary.Kinds {
		t.Run(kind, func(t *testing.T) {
			f := open(t)
			id, d := f.connect(kind, ann)
			test(f, id, d)
		})
	}
}
