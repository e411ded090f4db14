package feed

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-ical"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/calendar"
	"slotkeeper/internal/platform/apperr"
)

func TestFeedFollowsTheLedger(t *testing.T) {
	f := newFixture(t)
	feed := f.add(Spec{Name: "All"})
	assert.Empty(t, f.summaries(feed))
	assert.Contains(t, string(f.document(feed).body), "REFRESH-INTERVAL;VALUE=DURATION:PT15M\r\n")
	assert.Contains(t, string(f.document(feed).body), "X-PUBLISHED-TTL:PT15M\r\n")

	ann, bob := visit("Ann", lee, noon), visit("Bob", lee, noon.Add(time.Minute))
	f.apply("clinic", ann, bob, as(booking.Pending, visit("Cy", lee, noon.Add(day))))
	assert.Equal(t, []string{"Visit: Ann", "[Conflict] Visit: Bob", "[Pending] Visit: Cy"}, f.summaries(feed))

	before := f.document(feed).tag
	f.apply("clinic", as(booking.Canceled, ann))
	assert.Equal(t, []string{"Visit: Bob", "[Pending] Visit: Cy"}, f.summaries(feed))
	assert.NotEqual(t, before, f.document(feed).tag)

	uid, modified := f.values(feed, ical.PropUID)[0], f.values(feed, ical.PropLastModified)[0]
	f.apply("clinic", visit("Bob", lee, noon.Add(time.Hour)))
	assert.Equal(t, uid, f.values(feed, ical.PropUID)[0])
	assert.Equal(t, "20300615T130000Z", f.values(feed, ical.PropDateTimeStart)[0])
	assert.Equal(t, "2", f.values(feed, ical.PropSequence)[0], "promoted, then moved")
	assert.Greater(t, f.values(feed, ical.PropLastModified)[0], modified)
}

func TestAGroupIsOneEvent(t *testing.T) {
	f := newFixture(t)
	feed := f.add(Spec{Name: "all"})
	ann, bob := visit("Ann", lee, noon), visit("Bob", lee, noon)
	ann.Meeting, bob.Meeting = "class", "class"
	f.apply("clinic", ann)
	assert.Equal(t, []string{"Visit: Ann"}, f.summaries(feed))
	f.apply("clinic", bob)
	require.Len(t, f.summaries(feed), 1)
	assert.Regexp(t, `Ann.*Bob|Bob.*Ann`, f.summaries(feed)[0])
	f.apply("clinic", as(booking.Canceled, ann))
	assert.Equal(t, []string{"Visit: Bob"}, f.summaries(feed))
}

func TestHostAndSourceChooseMeetings(t *testing.T) {
	f := newFixture(t)
	lees, others := f.add(Spec{Name: "lee", Host: lee}), f.add(Spec{Name: "others", ExcludeSource: "clinic"})
	f.apply("clinic", visit("Bob", kim, noon.Add(time.Hour)))
	assert.Empty(t, f.summaries(lees), "a host without bookings")

	f.apply("gym", visit("Ann", lee, noon))
	assert.Equal(t, []string{"Visit: Ann"}, f.summaries(lees))
	assert.Equal(t, []string{"Visit: Ann"}, f.summaries(others))

	require.NoError(t, f.ledger.MergeHosts(t.Context(), kim, lee))
	assert.Equal(t, []string{"Visit: Ann", "Visit: Bob"}, f.summaries(lees))
	_, err := f.ledger.SplitHost(t.Context(), "gym", "lee", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"Visit: Ann"}, f.summaries(lees))
}

func TestWindowMovesWithTheDate(t *testing.T) {
	f := newFixture(t)
	feed := f.add(Spec{Name: "all"})
	long := visit("Long", kim, noon.Add(-50*day))
	long.End = noon.Add(day)
	f.apply("clinic",
		visit("Older", lee, noon.Add(-31*day)),
		visit("Old", lee, noon.Add(-30*day)),
		long,
		visit("Far", lee, noon.Add(3000*day)),
	)
	assert.Equal(t, []string{"Visit: Old", "Visit: Long", "Visit: Far"}, f.summaries(feed))
	f.now = noon.Add(day)
	assert.Equal(t, []string{"Visit: Long", "Visit: Far"}, f.summaries(feed))
}

func TestOnlyThePastIsLeftOut(t *testing.T) {
	f := newFixture(t)
	feed := f.add(Spec{Name: "all"})
	facts := []booking.Fact{visit("Tomorrow", lee, noon.Add(day))}
	for i := 1; i <= 5000; i++ {
		facts = append(facts, visit(fmt.Sprint("Past ", i), lee, noon.Add(time.Duration(-i)*5*time.Minute)))
	}
	f.apply("clinic", facts...)

	summaries := f.summaries(feed)
	assert.InDelta(t, MaxBytes-500, len(f.document(feed).body), 499)
	assert.Equal(t, []string{"Visit: Past 1", "Visit: Tomorrow"}, summaries[len(summaries)-2:])
	assert.Equal(t, fmt.Sprint("Visit: Past ", len(summaries)-1), summaries[0], "the oldest go first")
	assert.Less(t, int(f.reads.meetings.Load()), len(summaries)+loadBatch+1, "what is left out is not read")

	f.now = noon.Add(-20 * day)
	assert.Len(t, f.summaries(feed), 5001, "the future is never left out")
}

func TestWorkIsSharedAndReused(t *testing.T) {
	f := newFixture(t)
	feed := f.add(Spec{Name: "all"})
	f.apply("clinic", visit("Ann", lee, noon), visit("Bob", kim, noon))
	burst := func() {
		var wg sync.WaitGroup
		for range 20 {
			wg.Go(func() {
				_, err := f.server.Document(t.Context(), feed.Token, publicURL)
				assert.NoError(t, err)
			})
		}
		wg.Wait()
	}
	burst()
	f.apply("clinic", visit("Cy", lee, noon.Add(day)))
	burst()
	assert.EqualValues(t, 2, f.reads.lists.Load(), "one build for each change")
	assert.EqualValues(t, 3, f.reads.meetings.Load(), "each meeting is read once")

	queries := f.db.Stat().AcquireCount()
	reused := f.document(feed)
	assert.Equal(t, queries+1, f.db.Stat().AcquireCount(), "an unchanged feed is one query")

	fresh, err := f.admin.Document(t.Context(), feed.Token, publicURL)
	require.NoError(t, err)
	assert.Equal(t, string(fresh.body), string(reused.body))
	assert.Equal(t, fresh.tag, reused.tag)

	moved, err := f.server.Document(t.Context(), feed.Token, "https://new.example")
	require.NoError(t, err)
	assert.NotContains(t, string(moved.body), publicURL)
}

func TestCacheStaysWithinItsBudget(t *testing.T) {
	f := newFixture(t)
	f.server.cache.budget = 3000
	f.apply("clinic", visit("Ann", lee, noon))
	for i := range 8 {
		assert.Len(t, f.summaries(f.add(Spec{Name: fmt.Sprint("feed", i)})), 1)
		_, err := f.server.Document(t.Context(), fmt.Sprint("guess", i), publicURL)
		assert.Equal(t, apperr.NotFound, apperr.KindOf(err))
	}
	assert.LessOrEqual(t, f.server.cache.size, 3000)
	assert.Equal(t, 2, f.server.cache.entries.Len())
}

func TestChangesToAFeedHoldAtOnce(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	old := f.add(Spec{Name: "Front Desk", Detail: calendar.Full})
	f.apply("clinic", visit("Ann", lee, noon))
	assert.Equal(t, []string{"Visit: Ann"}, f.summaries(old))
	_, err := f.admin.Add(ctx, Spec{Name: "front-desk"})
	assert.Equal(t, apperr.Conflict, apperr.KindOf(err))

	_, err = f.admin.Set(ctx, old.Spec, Spec{Name: "front-desk", Detail: calendar.Busy})
	require.NoError(t, err)
	_, err = f.admin.Set(ctx, old.Spec, Spec{Name: "front-desk", Detail: calendar.Standard})
	require.ErrorIs(t, err, changelog.ErrOvertaken)
	assert.Equal(t, []string{"Busy"}, f.summaries(old))

	rotated, err := f.admin.Rotate(ctx, "front-desk")
	require.NoError(t, err)
	_, err = f.server.Document(ctx, old.Token, publicURL)
	assert.Equal(t, apperr.NotFound, apperr.KindOf(err))
	assert.Equal(t, []string{"Busy"}, f.summaries(rotated))
	listed, err := f.server.List(ctx)
	require.NoError(t, err)
	assert.Equal(t, []Feed{rotated}, listed)

	require.NoError(t, f.admin.Remove(ctx, "front-desk"))
	_, err = f.server.Document(ctx, rotated.Token, publicURL)
	assert.Equal(t, apperr.NotFound, apperr.KindOf(err))
	_, err = f.admin.Rotate(ctx, "front-desk")
	assert.Equal(t, apperr.NotFound, apperr.KindOf(err))
	assert.Equal(t, apperr.NotFound, apperr.KindOf(f.admin.Remove(ctx, "front-desk")))
}
