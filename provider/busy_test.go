package provider_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/provider"
)

func TestCalendlyTellsOnlyOutsideTimesThatLieAhead(t *testing.T) {
	a := accounts["calendly"](t)
	now := time.Now().UTC().Truncate(time.Second)
	want := []booking.Period{
		hourFrom(now.Add(time.Hour)),
		{Start: now.Add(6 * day), End: now.Add(16 * day)},
		hourFrom(now.Add(20 * day)),
	}
	a.Calendar = func(host int, _, _ time.Time) (events []standin.BusyTime) {
		for _, span := range append(want, hourFrom(now.Add(-day)), hourFrom(now.Add(21*day))) {
			if host == 2 {
				events = append(events, standin.BusyTime{Start: span.Start, End: span.End})
			}
		}
		return events
	}
	a.Book(standin.Meeting{Start: now.Add(2 * day), Host: 2}, "Gina Guest")
	c := a.client().(provider.BusyReader)

	month := booking.Period{Start: now.Add(-9 * day), End: now.Add(21 * day)}
	busy, err := c.OutsideBusyTimes(t.Context(), a.HostKey(2), month)
	require.NoError(t, err)
	assert.Equal(t, want, busy)
	assert.Equal(t, 3, a.Calls("/user_busy_times"))

	busy, err = c.OutsideBusyTimes(t.Context(), a.HostKey(2), booking.Period{Start: now.Add(-9 * day), End: now})
	require.NoError(t, err)
	assert.Empty(t, busy)
	assert.Equal(t, 3, a.Calls("/user_busy_times"))

	a.Spoil("/user_busy_times", standin.Pass, standin.Body(`{}`))
	_, err = c.OutsideBusyTimes(t.Context(), a.HostKey(2), halfAYear)
	require.ErrorContains(t, err, "cannot be read")
}

func TestCalendlySaysWhatATokenLacksForBusyTimes(t *testing.T) {
	a := accounts["calendly"](t)
	a.Admin = false
	c := a.client().(provider.BusyReader)
	_, err := c.OutsideBusyTimes(t.Context(), a.HostKey(0), hourFrom(nextWeek))
	require.NoError(t, err)
	_, err = c.OutsideBusyTimes(t.Context(), a.HostKey(1), hourFrom(nextWeek))
	require.ErrorIs(t, err, provider.ErrDenied)
	require.NotErrorIs(t, err, provider.ErrScope)
	require.ErrorContains(t, err, "an admin of their organization")

	a.Edit(func() { a.NoAvailabilityScope = true })
	_, err = c.OutsideBusyTimes(t.Context(), a.HostKey(0), hourFrom(nextWeek))
	require.ErrorIs(t, err, provider.ErrScope)
	require.ErrorIs(t, err, provider.ErrDenied)
	require.NotErrorIs(t, err, provider.ErrToken)
	require.ErrorContains(t, err, "lacks a scope, availability:read")
}
