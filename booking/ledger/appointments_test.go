package ledger_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/seeds"
)

// moves returns a fact for each of the bookings, of which each replaces the one before it.
func (f *fixture) moves(uris ...string) []booking.Fact {
	facts := make([]booking.Fact, len(uris))
	for i, uri := range uris {
		facts[i] = f.confirmed(uri, 60*f.clock, "ann")
		if i > 0 {
			facts[i].From = uris[i-1]
		}
	}
	return facts
}

// chainStyles turn moves into the ways in which providers tell of them.
var chainStyles = map[string]func(first string, move *booking.Fact){
	"names the one before": func(string, *booking.Fact) {},
	"names the first too":  func(first string, move *booking.Fact) { move.Chain = first },
	"only the first has a chain": func(first string, move *booking.Fact) {
		if move.URI == first {
			move.Chain = first
		}
	},
	"names only the first": func(first string, move *booking.Fact) {
		move.Chain = first
		if move.From != "" {
			move.From = ""
			move.ChainRole = booking.ChainMove
		}
	},
}

// requireEventsAgree follows the events as a consumer would, who must end up with each booking's appointment.
func (f *fixture) requireEventsAgree() {
	f.Helper()
	told := map[uuid.UUID]uuid.UUID{}
	for _, event := range f.events() {
		b, err := booking.DecodeEventData(event.Data)
		require.NoError(f, err)
		var previous uuid.UUID
		if told[b.ID] != b.AppointmentID {
			previous = told[b.ID]
		}
		require.Equal(f, previous, booking.Or(b.PreviousAppointmentID), b.URI)
		told[b.ID] = b.AppointmentID
	}
	for _, b := range f.list(ledger.Filter{}) {
		require.Equal(f, b.AppointmentID, told[b.ID], b.URI)
	}
}

func (f *fixture) appointment(first string) []string {
	f.Helper()
	return slices.Sorted(slices.Values(uris(f.list(ledger.Filter{Appointment: new(booking.ID(first)), Limit: 3}))))
}

func TestAnAppointmentHasItsFirstBookingsIDInAnyOrder(t *testing.T) {
	f := open(t)
	random := rand.New(rand.NewPCG(seeds.Draw(t, 1)[0], 0))
	var facts []booking.Fact
	want := map[string][]string{}
	add := func(style func(string, *booking.Fact), names string) {
		var chain []string
		for name := range strings.FieldsSeq(names) {
			chain = append(chain, fmt.Sprint(len(want), name))
		}
		for _, move := range f.moves(chain...) {
			style(chain[0], &move)
			facts = append(facts, move)
		}
		want[chain[0]] = distinct(chain)
	}
	seat := func(_ string, move *booking.Fact) { move.Revivable = true }
	for range 4 {
		for _, name := range slices.Sorted(maps.Keys(chainStyles)) {
			add(chainStyles[name], "e d c b a")
		}
		add(seat, "alone")
		add(seat, "b a b")
		add(seat, "c b a b")
		add(seat, "c b c a c d")
	}
	random.Shuffle(len(facts), func(a, b int) { facts[a], facts[b] = facts[b], facts[a] })
	for batch := range slices.Chunk(facts, 12) {
		f.apply(batch...)
	}
	for first, chain := range want {
		require.Equal(t, chain, f.appointment(first))
	}
	f.requireEventsAgree()
	require.Empty(t, f.faults())
}

func TestALateBookingRekeysOnlyWhatItChanges(t *testing.T) {
	f := open(t)
	moves := f.moves("a", "b", "c", "d")
	f.apply(moves[2], moves[3])
	require.Equal(t, []string{"c", "d"}, f.appointment("b"))

	f.apply(moves[1])
	f.apply(moves[0])
	require.Empty(t, f.appointment("b"))
	require.Equal(t, []string{"a", "b", "c", "d"}, f.appointment("a"))
	require.Equal(t, []string{booking.EventRescheduled, booking.EventUpdated}, f.eventTypes("d"))
	f.requireEventsAgree()
}

func TestOccurrencesThatNameOneChainAreAppointmentsOfTheirOwn(t *testing.T) {
	f := open(t)
	facts := append(f.moves("week1"), f.moves("week2", "moved")...)
	for i := range facts {
		facts[i].Chain = "week1"
	}
	facts[1].ChainRole = booking.ChainNew
	f.apply(facts[2], facts[1], facts[0])
	require.Equal(t, []string{"week1"}, f.appointment("week1"))
	require.Equal(t, []string{"moved", "week2"}, f.appointment("week2"))
}

func TestAnAppointmentOutlastsErasureAndTheSourceOfItsFirstBookings(t *testing.T) {
	f := open(t)
	moves := f.moves("a", "b", "c")
	f.applyFrom("old", moves[:2]...)
	f.apply(moves[2])
	_, err := f.Erase(t.Context(), "c@guests.example", "admin")
	require.NoError(t, err)
	require.Equal(t, []string{"a", "b", "c"}, f.appointment("a"))
	f.requireEventsAgree()

	nobody := func(context.Context, pg.Querier, []string) (map[string]string, error) { return nil, nil }
	_, err = f.RemoveBookings(t.Context(), "old", nobody)
	require.NoError(t, err)
	require.Equal(t, []string{"c"}, f.appointment("a"))
	require.Empty(t, f.faults())
}

func TestAReplayThatNamesNoPredecessorChangesTheAppointment(t *testing.T) {
	f := open(t)
	moves := f.moves("a", "b", "c", "d")
	second := webhookInput("clinic", moves[1])
	second.Delivery = uuid.New()
	f.applyInputs(second)
	f.apply(moves[0], moves[2], moves[3])

	second.Origin = changelog.Replay
	second.Before = "b"
	second.Facts = moves[1:2]
	second.Facts[0].From = ""
	f.applyInputs(second)
	require.Equal(t, []string{"a"}, f.appointment("a"))
	require.Equal(t, []string{"b", "c", "d"}, f.appointment("b"))
	f.requireEventsAgree()
}
