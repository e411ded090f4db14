package provider_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/provider"
)

const day = 24 * time.Hour

var halfAYear = booking.Period{Start: nextWeek, End: nextWeek.Add(180 * day)}

func hourFrom(start time.Time) booking.Period {
	return booking.Period{Start: start, End: start.Add(time.Hour)}
}

func has[Capability any](adapter any) bool {
	_, ok := adapter.(Capability)
	return ok
}

func TestEachAdapterHasOnlyWhatItCanDo(t *testing.T) {
	eachAccount(t, func(t *testing.T, a account) {
		c := a.Client(provider.Account{})
		assert.Equal(t, a.Name == "acuity", has[provider.Blocker](c))
		assert.Equal(t, a.Name == "acuity", has[provider.HostLister](c))
		assert.Equal(t, a.Name == "acuity", has[provider.ClassLister](c))
		assert.Equal(t, a.Name == "calcom", has[provider.FeedInstaller](c))
		assert.Equal(t, a.Name == "calendly", has[provider.BusyReader](c))
		assert.Equal(t, a.Name != "calendly", has[provider.Mover](c))
		assert.Equal(t, a.Name == "calendly", has[provider.Aliaser](a.Connector))
		assert.True(t, has[provider.CopyRecognizer](a.Connector))
	})
}

func openBlocker(t *testing.T) (account, provider.Blocker) {
	a := accounts["acuity"](t)
	return a, a.client().(provider.Blocker)
}

func TestABlockClosesItsTimeUntilItIsRemoved(t *testing.T) {
	a, c := openBlocker(t)
	span := hourFrom(nextWeek)
	inTokyo := hourFrom(nextWeek.In(time.FixedZone("", 9*60*60)))
	added, err := c.AddBlock(t.Context(), a.HostKey(1), inTokyo, "ours — 1")
	require.NoError(t, err)
	id := a.Blocks(1)[0].ID
	require.Greater(t, id, int64(1<<32))
	assert.Equal(t, provider.Block{ID: strconv.FormatInt(id, 10), Period: span, Notes: "ours — 1"}, added)

	listed, err := c.Blocks(t.Context(), a.HostKey(1), halfAYear)
	require.NoError(t, err)
	assert.Equal(t, []provider.Block{added}, listed)
	listed, err = c.Blocks(t.Context(), a.HostKey(0), halfAYear)
	require.NoError(t, err)
	assert.Empty(t, listed)

	_, err = a.TryBook(standin.Meeting{Start: nextWeek, Host: 1}, "Gina Guest")
	require.ErrorIs(t, err, standin.ErrTaken)
	for range 2 {
		require.NoError(t, c.RemoveBlock(t.Context(), added.ID))
	}
	_, err = a.TryBook(standin.Meeting{Start: nextWeek, Host: 1}, "Gina Guest")
	require.NoError(t, err)
}

func TestAnUnansweredBlockIsNotSentAgain(t *testing.T) {
	for name, fault := range map[string]standin.Fault{
		"lost":        standin.LoseReply,
		"cut off":     standin.CutOff,
		"bad gateway": standin.Status(http.StatusBadGateway),
		"not JSON":    standin.Body("<html>"),
		"no block":    standin.Body("{}"),
	} {
		a, c := openBlocker(t)
		a.Spoil("POST /blocks", fault)
		_, err := c.AddBlock(t.Context(), a.HostKey(0), hourFrom(nextWeek), "ours")
		require.ErrorIs(t, err, provider.ErrUnanswered, name)
		assert.Equal(t, 1, a.Calls("POST /blocks"), name)
	}
}

func TestTwinBlocksAreBothListed(t *testing.T) {
	a, c := openBlocker(t)
	a.Spoil("POST /blocks", standin.Throttle)
	for range 2 {
		_, err := c.AddBlock(t.Context(), a.HostKey(0), hourFrom(nextWeek), "ours")
		require.NoError(t, err)
	}
	listed, err := c.Blocks(t.Context(), a.HostKey(0), halfAYear)
	require.NoError(t, err)
	assert.Len(t, listed, 2)
}

func TestABadBlockIsRefusedWithItsCause(t *testing.T) {
	a, c := openBlocker(t)
	_, err := c.AddBlock(t.Context(), "", hourFrom(nextWeek), "")
	require.ErrorContains(t, err, "not the id of a calendar")
	_, err = c.Blocks(t.Context(), "", halfAYear)
	require.ErrorContains(t, err, "not the id of a calendar")
	_, err = c.AddBlock(t.Context(), a.HostKey(0), booking.Period{Start: nextWeek, End: nextWeek}, "")
	require.ErrorContains(t, err, "must end after it starts")
	_, err = c.AddBlock(t.Context(), "999", hourFrom(nextWeek), "")
	require.ErrorContains(t, err, "does not exist")
	require.NotErrorIs(t, err, provider.ErrUnanswered)
}

func TestBlocksAreListedWholeUnderAnyCeiling(t *testing.T) {
	for _, ceiling := range []int{0, 13, 25, 64, 100, 250} {
		for _, count := range []int{9, 25, 100, 101, 400} {
			a, c := openBlocker(t)
			a.Ceiling = ceiling
			for i := range count {
				span := hourFrom(nextWeek.Add(time.Duration(i) * 5 * time.Hour))
				a.AddBlock(standin.Block{Start: span.Start, End: span.End})
			}
			a.AddBlock(standin.Block{Start: nextWeek.Add(-900 * day), End: nextWeek.Add(time.Minute), Notes: "leave"})
			a.AddBlock(standin.Block{Start: nextWeek.Add(-time.Hour), End: nextWeek})
			a.AddBlock(standin.Block{Start: halfAYear.End, End: halfAYear.End.Add(time.Hour)})
			listed, err := c.Blocks(t.Context(), a.HostKey(0), halfAYear)
			require.NoError(t, err)
			require.Len(t, listed, count+1, "ceiling %d", ceiling)
			assert.Equal(t, "leave", listed[0].Notes)
			if ceiling == 0 {
				assert.LessOrEqual(t, a.Calls("GET /blocks"), 3)
			}
		}
	}
}

func TestADayWithTooManyBlocksIsAnError(t *testing.T) {
	for _, test := range []struct {
		ceiling, sameDay int
		whole            bool
	}{
		{ceiling: 0, sameDay: 30, whole: true},
		{ceiling: 20, sameDay: 30},
		{ceiling: 100, sameDay: 130},
	} {
		a, c := openBlocker(t)
		a.Ceiling = test.ceiling
		for range test.sameDay {
			a.AddBlock(standin.Block{Start: nextWeek, End: nextWeek.Add(time.Hour)})
		}
		a.AddBlock(standin.Block{Start: nextWeek.Add(9 * day), End: nextWeek.Add(10 * day)})
		listed, err := c.Blocks(t.Context(), a.HostKey(0), halfAYear)
		if test.whole {
			require.NoError(t, err)
			assert.Len(t, listed, test.sameDay+1)
		} else {
			require.ErrorContains(t, err, fmt.Sprintf("will not list more than %d blocks", test.ceiling))
			assert.Empty(t, listed)
		}
	}
}

func TestAFailedPartFailsTheListOfBlocks(t *testing.T) {
	a, c := openBlocker(t)
	for i := range 20 {
		span := hourFrom(nextWeek.Add(time.Duration(i) * day))
		a.AddBlock(standin.Block{Start: span.Start, End: span.End})
	}
	for _, body := range []string{`null`, `{}`, `[{"id": 1}]`} {
		a.Spoil("GET /blocks", standin.Pass, standin.Body(body))
		listed, err := c.Blocks(t.Context(), a.HostKey(0), halfAYear)
		require.ErrorContains(t, err, "cannot be read", body)
		assert.Empty(t, listed)
	}
}

// spring holds the change of the clocks in Berlin, on 30 March.
var spring = booking.Period{
	Start: time.Date(2031, 3, 20, 0, 0, 0, 0, time.UTC),
	End:   time.Date(2031, 4, 20, 0, 0, 0, 0, time.UTC),
}

func startsOf(blocks []provider.Block) []string {
	var starts []string
	for _, block := range blocks {
		starts = append(starts, block.Start.Format("Jan 2 15:04"))
	}
	return starts
}

func TestAWeeklyBlockKeepsItsTimeOfDay(t *testing.T) {
	a, c := openBlocker(t)
	lunch := time.Date(2028, 1, 5, 12, 0, 0, 0, standin.AcuityZone)
	lastDay := time.Date(2031, 4, 9, 0, 0, 0, 0, standin.AcuityZone)
	a.AddBlock(standin.Block{Start: lunch, End: lunch.Add(time.Hour), Weekly: true, Until: lastDay})
	a.AddBlock(standin.Block{Host: 1, Start: lunch, End: lunch.Add(time.Hour), Weekly: true})

	listed, err := c.Blocks(t.Context(), a.HostKey(0), spring)
	require.NoError(t, err)
	assert.Equal(t, []string{"Mar 26 11:00", "Apr 2 10:00", "Apr 9 10:00"}, startsOf(listed))
	assert.Equal(t, hourFrom(listed[1].Start), listed[1].Period)
	assert.True(t, listed[1].Recurring)

	listed, err = c.Blocks(t.Context(), a.HostKey(1), spring)
	require.NoError(t, err)
	assert.Equal(t, []string{"Mar 26 11:00", "Apr 2 10:00", "Apr 9 10:00", "Apr 16 10:00"}, startsOf(listed))
}

func TestOtherFormsOfARecurringBlock(t *testing.T) {
	a, c := openBlocker(t)
	row := func(date, more string) string {
		return `{"id": 5, "calendarTimezone": "Europe/Berlin", "start": "` + date + `T12:00:00+0100", ` +
			`"end": "` + date + `T13:00:00+0100", ` + more + `}`
	}
	list := func(rows string) ([]provider.Block, error) {
		a.Spoil("GET /blocks", standin.Body("["+rows+"]"))
		return c.Blocks(t.Context(), a.HostKey(0), spring)
	}
	const twoWeeks = `"recurring": true, "until": "2031-03-28"`
	listed, err := list(row("2031-03-21", twoWeeks) + "," + row("2031-03-28", twoWeeks))
	require.NoError(t, err)
	assert.Equal(t, []string{"Mar 21 11:00", "Mar 28 11:00"}, startsOf(listed), "a row for each occurrence")

	listed, err = list(row("2031-03-21", `"recurring": false`) + "," + row("2031-03-22", `"calendarID": 101`))
	require.NoError(t, err)
	assert.Equal(t, []string{"Mar 21 11:00"}, startsOf(listed))

	_, err = list(row("2031-03-21", `"recurring": "monthly"`))
	require.ErrorContains(t, err, `it repeats "monthly"`)
	_, err = list(row("2031-03-21", `"recurring": "weekly", "until": "Easter"`))
	require.ErrorContains(t, err, `until "Easter"`)
}

func TestHostsAreNamedAsTheirBookingsNameThem(t *testing.T) {
	a := accounts["acuity"](t)
	a.HostCount = 6
	c := a.client()
	hosts, err := c.(provider.HostLister).Hosts(t.Context())
	require.NoError(t, err)
	require.Len(t, hosts, 6)
	assert.Equal(t, booking.Identity{Key: "105", Name: standin.HostName(5), Timezone: "Europe/Berlin"}, hosts[5])
	seat := a.Book(standin.Meeting{Start: nextWeek, Host: 5}, "Gina Guest")
	assert.Equal(t, hosts[5].Key, a.fact(c, seat.URI).Hosts[0].Key)

	a.Spoil("/calendars", standin.Status(http.StatusForbidden))
	_, err = c.(provider.HostLister).Hosts(t.Context())
	require.ErrorIs(t, err, provider.ErrDenied)
}

func TestAnEmptyClassHasTheURIOfItsMeeting(t *testing.T) {
	a := accounts["acuity"](t)
	c := a.client()
	yoga := standin.Service{ID: 8, Name: "Yoga", Length: time.Hour, Seats: 5}
	offered := a.OfferClass(standin.Meeting{Start: nextWeek.Add(-time.Minute), Host: 2, Service: yoga})
	a.OfferClass(standin.Meeting{Start: nextWeek.Add(99 * day), Service: yoga, Unlisted: true})
	a.OfferClass(standin.Meeting{Start: nextWeek.Add(-time.Hour), Service: yoga})
	list := func() []provider.Class {
		classes, err := c.(provider.ClassLister).EmptyClasses(t.Context(), halfAYear)
		require.NoError(t, err)
		return classes
	}
	before := list()
	require.Len(t, before, 2)

	seat, err := a.TryJoin(offered, "Gina Guest")
	require.NoError(t, err)
	fact := a.fact(c, seat.URI)
	assert.Equal(t, provider.Class{
		Meeting:   fact.Meeting,
		Period:    hourFrom(offered.Start),
		Host:      fact.Hosts[0],
		Service:   fact.Service,
		ServiceID: fact.ServiceID,
	}, before[0])
	assert.Equal(t, before[1:], list())
	a.Cancel(seat, "")
	assert.Equal(t, before, list())
}
