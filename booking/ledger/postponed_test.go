package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
)

// listing is a delivery that lists the given seats of a class.
func (f *fixture) listing(seats []string) ledger.Input {
	shared := f.confirmed("class", 600, "ann")
	shared.Meeting = "class"
	shared.Revivable = true
	input := ledger.Input{Source: "clinic", Provider: "test", Origin: changelog.Webhook}
	for _, seat := range seats {
		shared.URI = seat
		input.Facts = append(input.Facts, shared)
	}
	return input
}

func TestABatchStoresWhatItsDeliveriesWouldOneByOne(t *testing.T) {
	t.Parallel()
	seats := numbered("s", 14)
	stored := func(apply func(f *fixture, inputs []ledger.Input)) []string {
		f := newFixture(t)
		f.stopClock(booked.Add(time.Hour))
		var inputs []ledger.Input
		for count := 1; count <= len(seats); count++ {
			inputs = append(inputs, f.listing(seats[:count]))
			if count%5 == 0 {
				inputs = append(inputs, webhookInput("clinic", f.canceled(seats[1]))) // who is then listed again
			}
		}
		apply(f, inputs)
		require.Empty(t, f.faults())
		require.Len(t, f.get(seats[0]).History, 1, "the later listings are no news of it")
		require.Equal(t,
			[]string{
				booking.EventCreated, booking.EventCanceled, booking.EventCreated, booking.EventCanceled, booking.EventCreated,
			},
			f.eventTypes(seats[1]))
		rows, err := pg.Column[string](t.Context(), f.db, `SELECT bookings::text FROM bookings ORDER BY id`)
		require.NoError(t, err)
		return rows
	}
	oneByOne := stored(func(f *fixture, inputs []ledger.Input) {
		for _, input := range inputs {
			f.applyInputs(input)
		}
	})
	require.Equal(t, oneByOne, stored(func(f *fixture, inputs []ledger.Input) { f.applyInputs(inputs...) }))
}
