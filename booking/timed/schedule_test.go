package timed

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
)

func TestLeadTimesAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string][]string{
		"24h":               {"24h"},
		" 24 Hours\n":       {"24h"},
		"90m, 1d,1.5h":      {"24h", "1h30m"},
		"1h30m15s":          {"1h30m15s"},
		"2 days, 10 mins":   {"48h", "10m"},
		"1 week,30 seconds": {"168h", "30s"},
		"None":              nil,
		"":                  nil,
	} {
		schedule, err := ParseSchedule([]string{typed}, false)
		require.NoError(t, err, typed)
		assert.Equal(t, want, schedule.Before(), typed)
	}
	for typed, want := range map[string]string{
		"24":                                "is not a lead time",
		"-1h":                               "is not a lead time",
		"500ms":                             "is not a lead time",
		"1 month":                           "is not a lead time",
		"24h 1h":                            "with commas between several",
		"0s":                                "from 1 second to 90 days",
		"91d":                               "from 1 second to 90 days",
		"99999999999999999999999h":          "from 1 second to 90 days",
		"1h,2h,3h,4h,5h,6h,7h,8h,9h,10h,1d": "up to 10 lead times",
	} {
		_, err := ParseSchedule([]string{typed}, false)
		assert.ErrorContains(t, err, want, typed)
	}
}

func TestHowLateAnEventMayBe(t *testing.T) {
	start := time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)
	end := start.Add(time.Hour)
	b := booking.Booking{Status: booking.StatusActive, StartsAt: &start, EndsAt: &end}
	schedule := Schedule{Lead(day), Lead(time.Hour), AtEnd}
	for _, c := range []struct {
		lead    Lead
		tooLate time.Time
		why     string
	}{
		{Lead(day), start.Add(-time.Hour), "a shorter lead time is due by now"},
		{Lead(time.Hour), start, "the booking has begun"},
		{AtEnd, end.Add(7 * day), "the booking ended too long ago"},
	} {
		cue := cueOf(b, c.lead)
		assert.Empty(t, schedule.WhyNot(cue, b, c.tooLate.Add(-time.Second)))
		assert.Equal(t, c.why, schedule.WhyNot(cue, b, c.tooLate))
		assert.False(t, cue.Expiry().Before(c.tooLate))
	}
}

func TestSinceWhenABookingHasHeldItsTime(t *testing.T) {
	claimed := time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)
	later := claimed.Add(time.Hour)
	record := func() *booking.Record {
		r := &booking.Record{History: []booking.Entry{{Kind: booking.EntryDelivery, At: later}}}
		r.MeetingState.Claim = claimed
		r.Revision.RevisedAt = later
		return r
	}
	assert.Equal(t, claimed, HeldSince(record()), "word of it came late")

	imported := record()
	imported.History[0].Kind = booking.EntryImport
	assert.Equal(t, later, HeldSince(imported))

	seat := func(class string, state booking.State, at time.Time) booking.Fact {
		return booking.Fact{Meeting: class, State: state, At: at, Revivable: true}
	}
	first, last := seat("yoga", booking.Confirmed, claimed), seat("yoga", booking.Confirmed, later)
	for how, facts := range map[string][]booking.Fact{
		"booked":      {last},
		"approved":    {seat("yoga", booking.Pending, claimed), last},
		"moved":       {seat("pilates", booking.Confirmed, claimed), last},
		"taken again": {first, seat("yoga", booking.Canceled, claimed.Add(time.Minute)), last},
	} {
		joinedAClass := record()
		joinedAClass.Facts = facts
		assert.Equal(t, later, HeldSince(joinedAClass), how)
	}

	onlyUpdated := record()
	onlyUpdated.Facts = []booking.Fact{first, last}
	assert.Equal(t, claimed, HeldSince(onlyUpdated))

	datedAhead := record()
	datedAhead.MeetingState.Claim = later.Add(time.Hour)
	assert.Equal(t, later, HeldSince(datedAhead))
}
