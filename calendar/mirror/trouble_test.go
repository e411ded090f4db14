package mirror_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/calendar"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/diary"
	"slotkeeper/internal/testkit/wait"
)

// gated is a calendar whose calls a test sees first, and can hold or fail.
type gated struct {
	calendar.Reader
	calendar.Writer
	beforePut  func(calendar.Entry) error
	beforeList func(context.Context)
}

func (g gated) Put(ctx context.Context, entry calendar.Entry, handle calendar.Handle) (string, error) {
	if g.beforePut != nil {
		if err := g.beforePut(entry); err != nil {
			return "", err
		}
	}
	return g.Writer.Put(ctx, entry, handle)
}

func (g gated) List(ctx context.Context, window calendar.Window) ([]calendar.Item, error) {
	items, err := g.Reader.List(ctx, window)
	if g.beforeList != nil {
		g.beforeList(ctx)
	}
	return items, err
}

func (f *fixture) connectGated(g gated) (uuid.UUID, diary.Diary) {
	d := diary.New(f.T, "caldav", ann)
	reader, err := d.Open()
	require.NoError(f, err)
	g.Reader = reader
	g.Writer = reader.(calendar.Writer)
	return f.supply(f.hostTarget(ann), func() (calendar.Reader, error) { return g, nil }), d
}

func visits(count int) []booking.Fact {
	facts := make([]booking.Fact, count)
	for i := range facts {
		facts[i] = visit(strconv.Itoa(i), ann, i)
	}
	return facts
}

func (f *fixture) syncFailure(id uuid.UUID) *calendar.Failure {
	f.Helper()
	_, err := f.Sync(f.Context(), id)
	failure, ok := errors.AsType[*calendar.Failure](err)
	require.True(f, ok, "%v", err)
	assert.Equal(f, failure.Text, apperr.Message(err))
	return failure
}

func TestALostReplyLeavesOneEntryOrNone(t *testing.T) {
	withEveryKind(t, func(f *fixture, id uuid.UUID, d diary.Diary) {
		if cloud, isCloud := d.(*diary.Cloud); isCloud {
			cloud.Server.Set(func(b *calendars.Behavior) { b.Repeats = calendars.NotAtAll })
		}
		f.apply(visit("1", ann, 1), visit("far", ann, 24*300), visit("gone", ann, 24*301))
		for range 3 {
			d.LoseReply()
		}
		assert.Equal(f, calendar.Temporary, f.syncFailure(id).Kind)
		assert.Equal(f, 3, f.status(id).Owed)
		f.apply(canceled(visit("gone", ann, 24*301)))
		f.sync(id)
		assert.Equal(f, []int{1, 24 * 300}, hoursOf(d))
		assert.Nil(f, f.status(id).Trouble())
	})
}

func TestEntriesWithoutARecordAreAdoptedAndTwinsRemoved(t *testing.T) {
	withEveryKind(t, func(f *fixture, id uuid.UUID, d diary.Diary) {
		f.apply(visit("1", ann, 1), visit("2", ann, 3))
		f.sync(id)
		reader, err := d.Open()
		require.NoError(f, err)
		twin := calendar.Entry{Mark: calendar.Mark{Writer: id, Key: booking.ID("acuity:1")}, Start: at(7), End: at(8)}
		putTwin := func() {
			_, err := reader.(calendar.Writer).Put(f.Context(), twin, calendar.Handle{Seed: uuid.New()})
			require.NoError(f, err)
		}
		putTwin()
		assert.Equal(f, mirror.Result{Removed: 1}, f.sync(id))

		putTwin()
		_, err = f.db.Exec(f.Context(), `DELETE FROM mirror_entries`)
		require.NoError(f, err)
		f.apply(canceled(visit("2", ann, 3)))
		assert.Equal(f, mirror.Result{Written: 1, Removed: 2}, f.sync(id))
		assert.Equal(f, []int{1}, hoursOf(d))
	})
}

func TestACalendarThatCannotBeReadKeepsItsBusyTime(t *testing.T) {
	f := open(t)
	id, d := f.connect("google", ann)
	d.Add(diary.Event{Start: at(20), End: at(21)})
	f.sync(id)
	d.SetOutage(true)
	assert.Equal(t, calendar.Temporary, f.syncFailure(id).Kind)
	since := f.status(id).ReadTrouble.Since
	assert.Equal(t, calendar.Temporary, f.syncFailure(id).Kind)
	assert.Equal(t, since, f.status(id).Trouble().Since)
	assert.Equal(t, []int{20}, f.busyHours())
	isStale := func() bool {
		b, err := f.ledger.Business(f.Context())
		require.NoError(t, err)
		return !b.OutsideReaders[0].StaleSince.IsZero()
	}
	assert.True(t, isStale())
	d.SetOutage(false)
	f.sync(id)
	assert.False(t, isStale())
	assert.Nil(t, f.status(id).Trouble())
}

func TestMissingRightsStopAllWritesUntilTheNextRead(t *testing.T) {
	f := open(t)
	d := diary.NewCloud(t, "google", ann)
	d.Calendar.SetRights(calendars.ReadOnly)
	id := f.supply(f.hostTarget(ann), d.Open)
	f.apply(visits(20)...)
	assert.Equal(t, calendar.NeedsAdmin, f.syncFailure(id).Kind)
	calls := d.Server.Calls(calendars.Creation)
	assert.LessOrEqual(t, calls, 4)

	f.serve()
	f.apply(visit("new", ann, 100))
	wait.For(t, "the booking to be owed", func() bool { return f.status(id).Owed == 21 })
	assert.Equal(t, calls, d.Server.Calls(calendars.Creation))
	assert.Nil(t, f.status(id).ReadTrouble)

	d.Calendar.SetRights(calendars.ReadWrite)
	f.change(id, func(target *mirror.Target) { target.Version = "mended" })
	wait.For(t, "the entries", func() bool { return len(ours(d)) == 21 })
}

func TestACalendarThatNeverWorkedIsLeftInPeaceAndCanBeRemoved(t *testing.T) {
	f := open(t)
	d := diary.NewCloud(t, "microsoft", ann)
	d.Calendar.SetRights(calendars.NoRights)
	id := f.supply(f.hostTarget(ann), d.Open)
	f.apply(visit("1", ann, 1))
	assert.Equal(t, calendar.NeedsAdmin, f.syncFailure(id).Kind)
	var waitsForRead bool
	require.NoError(t, f.db.QueryRow(f.Context(), `
		SELECT run_at > read_due - interval '1 second' FROM jobs, mirror_targets WHERE kind = 'mirror'`).
		Scan(&waitsForRead))
	assert.True(t, waitsForRead, "although an entry is owed")
	f.change(id, func(target *mirror.Target) { target.Removed = true })
	f.sync(id)
	assert.False(t, f.supplies(id))
}

func TestAPauseThatTheServiceAsksForHoldsInEveryProcess(t *testing.T) {
	f := open(t)
	var mu sync.Mutex
	var puts []time.Time
	id, d := f.connectGated(gated{beforePut: func(calendar.Entry) error {
		mu.Lock()
		defer mu.Unlock()
		puts = append(puts, time.Now())
		if len(puts) == 1 {
			return &calendar.Failure{Kind: calendar.Throttled, Text: "too fast", RetryAfter: 1500 * time.Millisecond}
		}
		return nil
	}})
	f.apply(visit("1", ann, 1))
	f.serve()
	wait.For(t, "the pause", func() bool { return f.status(id).WriteTrouble != nil })
	f.apply(visit("2", ann, 3))
	f.sync(id)
	assert.Equal(t, []int{1, 3}, hoursOf(d))
	assert.GreaterOrEqual(t, puts[1].Sub(puts[0]), 1500*time.Millisecond)
}

func TestGraphIsNeverCalledMoreThanFourTimesAtOnce(t *testing.T) {
	f := open(t)
	f.readEvery = 100 * time.Millisecond
	d := diary.NewCloud(t, "microsoft", ann)
	d.Server.Set(func(b *calendars.Behavior) { b.Delay = 100 * time.Millisecond })
	id := f.supply(f.hostTarget(ann), d.Open)
	f.apply(visits(100)...)
	f.serve()
	f.serve()
	f.settle(id)
	assert.Len(t, ours(d), 100)
	assert.Equal(t, 100, d.Writes())
	assert.Zero(t, d.Server.Crowded())
}

func TestAnEntryThatAlwaysFailsHoldsUpNoOther(t *testing.T) {
	f := open(t)
	refusals := 0
	id, d := f.connectGated(gated{beforePut: func(entry calendar.Entry) error {
		switch {
		case entry.Start.Equal(at(0)):
			refusals++
			return &calendar.Failure{Kind: calendar.Rejected, Text: "too odd"}
		case entry.Start.Before(at(9)):
			return &calendar.Failure{Kind: calendar.Temporary, Text: "broken"}
		}
		return nil
	}})
	f.apply(visits(12)...)
	stop := f.serve()
	f.waitForHours(d, 9, 10, 11)
	stop()
	status := f.status(id)
	assert.Equal(t, 9, status.Owed)
	assert.Equal(t, 1, status.Refused)
	assert.Equal(t, "too odd", status.Refusal)
	assert.Equal(t, 1, refusals)
}

func TestANewBookingOvertakesAFill(t *testing.T) {
	f := open(t)
	arrived := make(chan time.Time)
	id, _ := f.connectGated(gated{beforePut: func(entry calendar.Entry) error {
		select {
		case arrived <- entry.Start:
		case <-f.Context().Done():
		}
		return nil
	}})
	f.apply(visits(300)...)
	f.serve()
	<-arrived
	wait.For(t, "the first entry to be recorded", func() bool { return f.status(id).Owed == 299 })
	f.apply(visit("new", ann, 1000))
	wait.For(t, "the booking to be owed", func() bool { return f.status(id).Owed == 300 && !f.status(id).Pending })
	var next []time.Time
	for range 8 {
		next = append(next, <-arrived)
	}
	assert.Contains(t, next, at(1000))
}

func TestASlowListingHoldsUpNoWriteAndUndoesNone(t *testing.T) {
	f := open(t)
	f.readEvery = 2 * time.Second
	listed := make(chan struct{})
	release := make(chan struct{})
	_, d := f.connectGated(gated{beforeList: func(ctx context.Context) {
		select {
		case listed <- struct{}{}:
			<-release
		case <-ctx.Done():
		}
	}})
	_, bobs := f.connect("google", bob)
	f.serve()
	<-listed
	f.apply(visit("bobs", bob, 1))
	f.waitForHours(bobs, 1)
	release <- struct{}{}

	<-listed
	f.apply(visit("1", ann, 1))
	f.waitForHours(d, 1)
	close(release)
	<-listed
	<-listed
	assert.Equal(t, 1, d.Writes())
}
