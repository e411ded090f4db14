package mirror_test

import (
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/diary"
	"slotkeeper/internal/testkit/wait"
)

func TestALateCopyReplacesOurEntryForAsLongAsItClosesTheTime(t *testing.T) {
	withEveryKind(t, func(f *fixture, id uuid.UUID, d diary.Diary) {
		f.apply(visit("1", ann, 1))
		f.sync(id)
		theirs := d.Add(copyOf("1", 1))
		assert.Equal(f, mirror.Result{Removed: 1}, f.sync(id))

		f.apply(visit("1", ann, 5))
		assert.Equal(f, mirror.Result{Written: 1}, f.sync(id), "the copy lags, and is no busy time")
		d.Move(theirs, at(5).Sub(at(1)))
		assert.Equal(f, mirror.Result{Removed: 1}, f.sync(id))
		d.Delete(theirs)
		free := copyOf("1", 5)
		free.Free = true
		d.Add(free)
		assert.Equal(f, mirror.Result{Written: 1}, f.sync(id))

		d.Add(copyOf("1", 5))
		f.apply(canceled(visit("1", ann, 5)))
		assert.Equal(f, mirror.Result{Removed: 1}, f.sync(id), "a copy that outlives its booking")
	})
}

func TestAnEarlyCopyIsBusyTimeOnlyUntilItsWebhookComes(t *testing.T) {
	f := open(t)
	id, d := f.connect("google", ann)
	d.Add(copyOf("1", 1))
	d.Add(copyOf("2", 3))
	assert.Equal(t, 2, f.sync(id).Busy)
	f.serve()
	f.apply(visit("1", ann, 1), visit("2", bob, 3))
	wait.For(t, "the copy to be known", func() bool { return len(f.busyHours()) == 1 })
	assert.Equal(t, []int{3}, f.busyHours(), "Ann is a guest at Bob's")
	f.settle(id)
	assert.Zero(t, d.Writes())
}

func TestCopiesAreKnownByEachProvidersClues(t *testing.T) {
	f := open(t)
	d := diary.NewCloud(t, "google", ann)
	target := f.hostTarget(ann)
	target.LeaveOut = []string{"calendly"}
	id := f.supply(target, d.Open)

	invitee := visit("1", ann, 1)
	invitee.Meeting = "https://api.calendly.com/scheduled_events/e1"
	invitee.URI = invitee.Meeting + "/invitees/i1"
	f.applyFrom("calendly", invitee)
	moved := visit("2", ann, 3)
	moved.URI = "calcom:second"
	moved.Chain = "calcom:first"
	f.apply(moved)
	// Neither is at its booking's times, so only its clue tells.
	d.Calendar.Add(calendars.Event{Start: at(11), End: at(12), Description: "https://calendly.com/cancellations/i1"})
	d.Calendar.Add(calendars.Event{Start: at(13), End: at(14), UID: "first@Cal.com"})
	d.Calendar.Add(calendars.Event{Start: at(15), End: at(16), Description: "https://calendly.com/cancellations/other"})
	assert.Equal(t, mirror.Result{Written: 1, Busy: 1}, f.sync(id))
	assert.Equal(t, []int{15}, f.busyHours())
}

func TestTimesAloneMakeOneCopyOfAProvidersBooking(t *testing.T) {
	f := open(t)
	id, d := f.connect("caldav", ann)
	f.apply(visit("1", ann, 1), visit("2", ann, 3))
	_, err := f.ledger.Book(f.Context(), ledger.NewBooking{
		Host: ann, Start: at(5), End: at(6), Invitee: booking.Invitee{Name: "Caller"},
	}, "desk")
	require.NoError(t, err)
	d.Add(diary.Event{Start: at(1), End: at(2)})
	d.Add(diary.Event{Start: at(3), End: at(4)})
	d.Add(copyOf("2", 3))
	d.Add(diary.Event{Start: at(5), End: at(6)})
	f.sync(id)
	assert.Equal(t, []int{5}, hoursOf(d))
	assert.Equal(t, []int{3, 5}, f.busyHours())
}

func TestOtherWritersEntriesAreNeverTouched(t *testing.T) {
	f := open(t)
	id, d := f.connect("google", ann)
	f.apply(visit("1", ann, 1), visit("2", bob, 3))
	bobs := f.supply(f.hostTarget(bob), d.Open)
	f.sync(bobs)

	elsewhere := newFixture(t)
	theirs := elsewhere.supply(elsewhere.hostTarget(ann), d.Open)
	elsewhere.apply(visit("1", ann, 1), visit("9", ann, 9))
	assert.Equal(t, mirror.Result{Written: 2, Busy: 1}, elsewhere.sync(theirs))

	assert.Equal(t, mirror.Result{Written: 1, Busy: 1}, f.sync(id))
	assert.Equal(t, []int{9}, f.busyHours(), "Ann works there too, and the rest is known here")
	assert.Equal(t, mirror.Result{Busy: 1}, elsewhere.sync(theirs), "nothing echoes")
	assert.Equal(t, []int{1, 1, 3, 9}, hoursOf(d))
}

func TestOurFeedsEventsAreNoBusyTime(t *testing.T) {
	f := open(t)
	d := diary.NewCloud(t, "google", ann)
	id := f.supply(f.hostTarget(ann), d.Open)
	f.apply(visit("1", bob, 1))
	d.Calendar.Add(calendars.Event{Start: at(1), End: at(2), UID: booking.ID("acuity:1").String() + "@slotkeeper"})
	d.Calendar.Add(calendars.Event{Start: at(3), End: at(4), UID: uuid.NewString() + "@slotkeeper"})
	f.sync(id)
	assert.Equal(t, []int{3}, f.busyHours())
}

func TestAUsersDuplicateInOutlookStaysTheirsOnceOurEntryHasGone(t *testing.T) {
	f := open(t)
	d := diary.NewCloud(t, "microsoft", ann)
	id := f.supply(f.hostTarget(ann), d.Open)
	f.apply(visit("1", ann, 1))
	f.sync(id)
	d.Server.Set(func(b *calendars.Behavior) { b.ClockAhead = 2 * time.Second })
	duplicate := d.Calendar.Duplicate(ours(d)[0].ID)
	d.Move(duplicate, at(8).Sub(at(1)))
	assert.Equal(t, mirror.Result{Busy: 1}, f.sync(id))
	f.apply(canceled(visit("1", ann, 1)))
	assert.Equal(t, mirror.Result{Removed: 1, Busy: 1}, f.sync(id))
	assert.Equal(t, mirror.Result{Busy: 1}, f.sync(id))
	assert.Len(t, d.Events(), 1)
}

func TestAnEventThatIsOlderThanABookingIsNoCopyOfIt(t *testing.T) {
	f := open(t)
	id, d := f.connect("google", ann)
	d.Add(diary.Event{Start: at(1), End: at(2)})
	moved := d.Add(diary.Event{Start: at(2), End: at(3)})
	f.ahead.Store(int64(-time.Hour))
	f.sync(id)
	f.ahead.Store(0)

	f.apply(visit("1", ann, 1), visit("2", ann, 3))
	d.Move(moved, time.Hour)
	f.sync(id)
	assert.Equal(t, []int{1}, f.busyHours(), "the other came to its times after the booking")
	f.ahead.Store(int64(time.Hour))
	notices, err := f.ledger.Notices(f.Context(), 10)
	require.NoError(t, err)
	require.Len(t, notices, 1)
	assert.Equal(t, at(1), notices[0].Start)
}

func TestAHostsDuplicateOfACopyIsBusyTime(t *testing.T) {
	f := open(t)
	id, d := f.connect("google", ann)
	lastWeek := -7 * 24
	f.apply(visit("1", ann, 1), visit("2", ann, lastWeek))
	d.Add(copyOf("1", 1))
	d.Add(copyOf("1", 5))
	d.Add(copyOf("2", 7))
	assert.Equal(t, mirror.Result{Busy: 2}, f.sync(id))
	assert.Equal(t, []int{5, 7}, f.busyHours())
}
