package ledger_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	day    = time.Now().UTC().Truncate(24 * time.Hour).Add(48 * time.Hour)
	booked = time.Now().UTC().Truncate(time.Second).Add(-24 * time.Hour)
)

type fixture struct {
	*testing.T
	*ledger.Ledger
	db    *pgxpool.Pool
	log   *changelog.Log
	clock int
}

func open(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t)
}

func newFixture(t *testing.T) *fixture { return fixtureOn(t, pgtest.New(t)) }

func fixtureOn(t *testing.T, db *pgxpool.Pool) *fixture {
	log := changelog.New(db)
	return &fixture{T: t, Ledger: ledger.New(db, log), db: db, log: log}
}

// confirmed is a fact newer than all before it, for an hour from the given minute of the day.
func (f *fixture) confirmed(uri string, minute int, hosts ...string) booking.Fact {
	f.clock++
	fact := booking.Fact{URI: uri, At: booked.Add(time.Duration(f.clock) * time.Second), State: booking.Confirmed}
	fact.Start = day.Add(time.Duration(minute) * time.Minute)
	fact.End = fact.Start.Add(time.Hour)
	fact.Invitee = booking.Invitee{Name: "Guest " + uri, Email: uri + "@guests.example"}
	for _, name := range hosts {
		fact.Hosts = append(fact.Hosts, booking.Identity{Key: name, Name: name, Email: name + "@hosts.example"})
	}
	return fact
}

func (f *fixture) canceled(uri string) booking.Fact {
	f.clock++
	return booking.Fact{URI: uri, At: booked.Add(time.Duration(f.clock) * time.Second), State: booking.Canceled}
}

func (f *fixture) applyInputs(inputs ...ledger.Input) (results []ledger.Result) {
	f.Helper()
	for _, in := range inputs {
		for i := range in.Facts {
			require.NoError(f, in.Facts[i].Clean())
		}
	}
	require.NoError(f, f.log.Write(f.Context(), func(tx *changelog.Tx) error {
		applied, err := f.Apply(f.Context(), tx, inputs)
		results = applied.Results
		return err
	}))
	return results
}

func webhookInput(source string, fact booking.Fact) ledger.Input {
	return ledger.Input{Source: source, Provider: "test", Origin: changelog.Webhook, Facts: []booking.Fact{fact}}
}

// apply delivers the facts in one batch, each as a webhook of its own.
func (f *fixture) apply(facts ...booking.Fact) []ledger.Result {
	f.Helper()
	return f.applyFrom("clinic", facts...)
}

func (f *fixture) applyFrom(source string, facts ...booking.Fact) []ledger.Result {
	f.Helper()
	var inputs []ledger.Input
	for _, fact := range facts {
		inputs = append(inputs, webhookInput(source, fact))
	}
	return f.applyInputs(inputs...)
}

func (f *fixture) get(uri string) ledger.Detail {
	f.Helper()
	d, err := f.Booking(f.Context(), booking.ID(uri))
	require.NoError(f, err)
	return d
}

func (f *fixture) decide(uri string, action booking.DecisionKind, stamp string) error {
	return f.Decide(f.Context(), ledger.Request{Booking: booking.ID(uri), Action: action, Actor: "desk", Stamp: stamp})
}

// list follows the cursors to the end.
func (f *fixture) list(filter ledger.Filter) (all []booking.Booking) {
	f.Helper()
	for {
		page, err := f.Bookings(f.Context(), filter)
		require.NoError(f, err)
		all = append(all, page.Bookings...)
		if page.Next == "" {
			return all
		}
		filter.Cursor = page.Next
	}
}

func uris(bookings []booking.Booking) (list []string) {
	for _, b := range bookings {
		list = append(list, b.URI)
	}
	return list
}

// expect checks every booking's status, and that the audit is clean.
func (f *fixture) expect(want map[string]booking.Status) {
	f.Helper()
	got := map[string]booking.Status{}
	for _, b := range f.list(ledger.Filter{}) {
		got[b.URI] = b.Status
	}
	require.Equal(f, want, got)
	require.Empty(f, f.faults())
}

func (f *fixture) faults() []string {
	f.Helper()
	audit, err := f.Check(f.Context())
	require.NoError(f, err)
	return audit.Faults
}

func (f *fixture) events() []changelog.Event {
	f.Helper()
	events, err := f.log.Read(f.Context(), 0, 100000)
	require.NoError(f, err)
	return events
}

func (f *fixture) eventTypes(uri string) (types []string) {
	f.Helper()
	for _, e := range f.events() {
		if e.Subject == booking.ID(uri).String() {
			types = append(types, e.Type)
		}
	}
	return types
}

const (
	active   = booking.StatusActive
	conflict = booking.StatusConflict
	canceled = booking.StatusCanceled
)

type statuses = map[string]booking.Status

func (f *fixture) split(source, key string) {
	f.Helper()
	_, err := f.SplitHost(f.Context(), source, key, "")
	require.NoError(f, err)
}

func (f *fixture) allowOverlaps(host string, allow bool) {
	f.Helper()
	require.NoError(f, f.SetHost(f.Context(), host, ledger.HostSettings{AllowOverlap: &allow}))
}

// stopClock makes the ledger's time stand still. The test moves it through the pointer.
func (f *fixture) stopClock(at time.Time) *time.Time {
	f.log.Clock = func() time.Time { return at }
	return &at
}
