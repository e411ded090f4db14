package mirror_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/ledger"
	"slotkeeper/calendar"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/testkit/calendars"
	"slotkeeper/internal/testkit/diary"
	"slotkeeper/internal/testkit/wait"
)

func TestSyncWritesWhatDiffersAndPutsBackWhatWasEdited(t *testing.T) {
	withEveryKind(t, func(f *fixture, id uuid.UUID, d diary.Diary) {
		d.Add(diary.Event{Start: at(20), End: at(21), Summary: "Dentist"})
		f.apply(visit("1", ann, 1), visit("2", ann, 3), visit("3", ann, 5), visit("4", bob, 7), visit("5", ann, -100))
		f.apply(visit("far", ann, 24*300))
		assert.Equal(f, mirror.Result{Written: 4, Busy: 1}, f.sync(id))
		assert.Equal(f, []int{1, 3, 5, 24 * 300}, hoursOf(d))
		first := ours(d)[0]
		assert.Equal(f, "Booked", first.Summary)
		assert.Equal(f, "Details: https://desk.example/bookings/"+booking.ID("acuity:1").String(), first.Description)

		renamed := visit("1", ann, 1)
		renamed.Invitee.Name = "Another"
		f.apply(renamed)
		writes := d.Writes()
		assert.Equal(f, mirror.Result{Busy: 1}, f.sync(id))
		assert.Equal(f, writes, d.Writes(), "what it shows has not changed")
		assert.Equal(f, 1, f.opened, "the calendar is kept")

		d.Delete(ours(d)[0].ID)
		d.Move(ours(d)[0].ID, 24*200*time.Hour)
		f.apply(canceled(visit("3", ann, 5)), visit("far", ann, 9))
		assert.Equal(f, mirror.Result{Written: 3, Removed: 1, Busy: 1}, f.sync(id))
		assert.Equal(f, []int{1, 3, 9}, hoursOf(d))
		assert.Equal(f, mirror.Result{Busy: 1}, f.sync(id))
		assert.Equal(f, []int{20}, f.busyHours())

		status := f.status(id)
		assert.Equal(f, mirror.Status{ReadAt: status.ReadAt, ComparedAt: status.ComparedAt, Entries: 3, Busy: 1}, status)
		require.NotNil(f, status.ComparedAt)
		held, err := f.Held(f.Context(), id, at(2), 1)
		require.NoError(f, err)
		require.Len(f, held, 1)
		assert.Equal(f, ours(d)[1].ID, held[0].ID)
	})
}

func TestAnEditedDescriptionOrAFreedEntryIsPutBack(t *testing.T) {
	for _, kind := range []string{"google", "microsoft"} {
		t.Run(kind, func(t *testing.T) {
			f := open(t)
			d := diary.NewCloud(t, kind, ann)
			id := f.supply(f.hostTarget(ann), d.Open)
			f.apply(visit("1", ann, 1), visit("2", ann, 3))
			f.sync(id)
			assert.Zero(t, f.sync(id), "although the service rewrites the text")
			before := ours(d)
			d.Calendar.Edit(before[0].ID, func(e *calendars.Event) { e.Description = "Mine now" })
			d.Calendar.Edit(before[1].ID, func(e *calendars.Event) { e.ShowAs = calendars.Free })
			assert.Equal(t, mirror.Result{Written: 2}, f.sync(id))
			assert.Equal(t, before, ours(d))
		})
	}
}

func TestAChangeReachesItsCalendarsAtOnceAndNoOther(t *testing.T) {
	f := open(t)
	annsID, anns := f.connect("google", ann)
	bobsID, bobs := f.connect("caldav", bob)
	f.serve()
	f.apply(visit("1", ann, 1))
	f.waitForHours(anns, 1)
	f.apply(visit("1", bob, 2))
	f.waitForHours(bobs, 2)
	f.waitForHours(anns)

	_, err := f.ledger.AddTimeOff(f.Context(), ledger.NewTimeOff{Host: ann, Start: at(30), End: at(40)})
	require.NoError(t, err)
	f.waitForHours(anns, 30)
	f.settle(annsID)
	f.settle(bobsID)
	changes := func() (count int) {
		row := f.db.QueryRow(f.Context(), `SELECT changes FROM mirror_targets WHERE id = $1`, annsID)
		require.NoError(t, row.Scan(&count))
		return count
	}
	before := changes()
	f.apply(visit("1", bob, 4))
	f.waitForHours(bobs, 4)
	f.settle(bobsID)
	assert.Equal(t, before, changes())

	require.NoError(t, f.ledger.MergeHosts(f.Context(), ann, bob))
	f.waitForHours(anns, 4, 30)
	f.waitForHours(bobs, 4, 30)
	_, err = f.ledger.SplitHost(f.Context(), "clinic", "bob", "")
	require.NoError(t, err)
	f.waitForHours(anns, 30)
	f.waitForHours(bobs, 4)
}

func TestAFullRoomReachesItsOwnCalendarAndTheHostsWhomItBlocks(t *testing.T) {
	f := open(t)
	id, anns := f.connect("google", ann)
	settings := business.RoomSettings{Locations: &[]string{"pool"}, Blocks: &[]string{ann}}
	_, err := f.ledger.ChangeRoom(f.Context(), ledger.RoomChange{Name: "Pool", New: true, RoomSettings: settings})
	require.NoError(t, err)
	b, err := f.ledger.Business(f.Context())
	require.NoError(t, err)
	pools := diary.New(t, "microsoft", "pool@example.com")
	f.supply(mirror.Target{Room: b.Rooms[0][0].ID, Mode: mirror.Both}, pools.Open)
	f.apply(visit("known", bob, 50))
	f.serve()
	f.settle(id)

	swim := visit("1", bob, 1)
	swim.Location = booking.Location{Kind: booking.LocationAddress, Text: "pool"}
	f.apply(swim)
	f.waitForHours(anns, 1)
	f.waitForHours(pools, 1)
	f.settle(id)
	f.apply(canceled(swim))
	f.waitForHours(anns)
	f.waitForHours(pools)
}

func TestAnUnpaidRequestGoesWhenItLapses(t *testing.T) {
	f := open(t)
	_, d := f.connect("caldav", ann)
	f.serve()
	request := visit("1", ann, 1)
	request.State = booking.Pending
	request.Payment = &booking.Payment{Amount: 100}
	request.MadeAt = time.Now().Add(-30*time.Minute + 3*time.Second)
	f.apply(request)
	wait.For(t, "the entry to come and go", func() bool { return d.Writes() == 2 })
	assert.Empty(t, d.Events())
}

func TestErasureAndLessDetailRewriteEntriesThatHaveEnded(t *testing.T) {
	f := open(t)
	id, d := f.connect("google", ann)
	f.change(id, func(target *mirror.Target) { target.Detail = calendar.Full })
	f.apply(visit("1", ann, 1), visit("2", ann, 3))
	f.sync(id)
	assert.Equal(t, "Visit: Guest1", ours(d)[0].Summary)
	assert.Contains(t, ours(d)[0].Description, "guest1@example.com")

	f.ahead.Store(int64(30 * 24 * time.Hour))
	assert.Zero(t, f.sync(id), "what has ended stays")
	shows := func(text string) bool {
		entries := ours(d)
		require.Len(t, entries, 2)
		all := entries[0].Summary + entries[0].Description + entries[1].Summary + entries[1].Description
		return strings.Contains(strings.ToLower(all), text)
	}
	stop := f.serve()
	f.settle(id)
	stop()
	_, err := f.ledger.Erase(f.Context(), "guest1@example.com", "admin")
	require.NoError(t, err)
	f.serve()
	wait.For(t, "the guest to go", func() bool { return !shows("guest1") })
	assert.True(t, shows("guest2"))

	f.change(id, func(target *mirror.Target) { target.Detail = calendar.Busy })
	wait.For(t, "the other guest to go", func() bool { return !shows("guest2") })
}

func TestAReviewTakesPastEntriesFromAHostWhoWasSplitOff(t *testing.T) {
	f := open(t)
	id, d := f.connect("google", ann)
	f.apply(visit("1", ann, 1), visit("2", bob, 3))
	require.NoError(t, f.ledger.MergeHosts(f.Context(), ann, bob))
	assert.Equal(t, 2, f.sync(id).Written)
	f.ahead.Store(int64(30 * 24 * time.Hour))
	f.sync(id)
	_, err := f.ledger.SplitHost(f.Context(), "clinic", "bob", "")
	require.NoError(t, err)
	require.NoError(t, f.Review(f.Context()))
	f.serve()
	f.waitForHours(d, 1)
}

func TestAnEntryThatHasEndedMovesWithItsMeeting(t *testing.T) {
	f := open(t)
	id, d := f.connect("google", ann)
	f.apply(visit("1", ann, 1))
	f.sync(id)
	f.ahead.Store(int64(10 * 24 * time.Hour))
	f.sync(id)
	f.serve()
	f.apply(visit("1", ann, 24*20))
	f.waitForHours(d, 24*20)
	assert.Equal(t, 2, d.Writes())
}

func TestBlocksGoOnceEndedAndAreNeverFree(t *testing.T) {
	f := open(t)
	id, d := f.connect("caldav", ann)
	f.change(id, func(target *mirror.Target) {
		target.Blocks = true
		target.LeaveOut = []string{"own"}
	})
	f.apply(visit("1", ann, 1), visit("2", ann, 100))
	f.applyFrom("own", visit("3", ann, 200))
	d.Add(diary.Event{Start: at(100), End: at(101), Summary: "By hand"})
	assert.Equal(t, mirror.Result{Written: 2, Busy: 1}, f.sync(id))
	f.ahead.Store(int64(time.Until(at(3))))
	assert.Equal(t, mirror.Result{Removed: 1, Busy: 1}, f.sync(id))

	require.NoError(t, f.ledger.SetHost(f.Context(), ann, ledger.HostSettings{AllowOverlap: new(true)}))
	assert.Equal(t, mirror.Result{Removed: 1, Busy: 1}, f.sync(id))
	f.change(id, func(target *mirror.Target) { target.Blocks = false })
	d.Delete(d.Events()[0].ID)
	assert.Equal(t, mirror.Result{Written: 1}, f.sync(id))
	assert.True(t, ours(d)[0].Free)
}

func TestReplicasWithoutAPublicURLDoNotUndoEachOther(t *testing.T) {
	f := open(t)
	id, _ := f.connect("caldav", ann)
	f.apply(visit("1", ann, 1))
	written := func(publicURL string) int {
		f.process = f.newProcess(publicURL)
		return f.sync(id).Written
	}
	assert.Equal(t, 1, written("http://127.0.0.1:8080"))
	assert.Equal(t, 0, written("http://127.0.0.1:8081"))
	assert.Equal(t, 1, written("https://desk.example"))
}

func TestTurningOffAndRemovingClearAllAlsoAfterAnOutage(t *testing.T) {
	withEveryKind(t, func(f *fixture, id uuid.UUID, d diary.Diary) {
		d.Add(diary.Event{Start: at(300), End: at(301), Summary: "Dentist"})
		f.apply(visit("1", ann, 1), visit("2", ann, 200), visit("3", ann, 24*300))
		f.sync(id)
		f.ahead.Store(int64(time.Until(at(5))))
		f.change(id, func(target *mirror.Target) { target.Mode = mirror.Read })
		assert.Equal(f, mirror.Result{Removed: 3, Busy: 1}, f.sync(id))
		f.change(id, func(target *mirror.Target) { target.Mode = mirror.Write })
		assert.Equal(f, mirror.Result{Written: 2}, f.sync(id))
		assert.Empty(f, f.busyHours())
		f.change(id, func(target *mirror.Target) { target.Mode = mirror.Both })
		f.sync(id)

		d.SetOutage(true)
		f.change(id, func(target *mirror.Target) { target.Removed = true })
		_, err := f.Sync(f.Context(), id)
		require.Error(f, err)
		assert.Empty(f, f.busyHours())
		assert.Equal(f, 2, f.status(id).Owed)
		assert.True(f, f.supplies(id))

		d.SetOutage(false)
		f.serve()
		wait.For(f, "the target to be forgotten", func() bool { return !f.supplies(id) })
		assert.Len(f, d.Events(), 1)
		assert.Zero(f, f.sync(id))
		f.apply(visit("next", bob, 1)) // the follower ends when it next wakes
		wait.For(f, "all work to end", func() bool {
			var left int
			err := f.db.QueryRow(f.Context(), `
				SELECT (SELECT count(*) FROM jobs WHERE kind LIKE 'mirror%') + (SELECT count(*) FROM mirror_targets)`).Scan(&left)
			return err == nil && left == 0
		})
	})
}

func TestAnAbandonedTargetLeavesItsEntriesAndNoBusyTime(t *testing.T) {
	f := open(t)
	id, d := f.connect("caldav", ann)
	d.Add(diary.Event{Start: at(20), End: at(21)})
	f.apply(visit("1", ann, 1))
	f.sync(id)
	require.NoError(t, f.Forget(f.Context(), id))
	assert.Zero(t, f.sync(id))
	assert.Equal(t, []int{1}, hoursOf(d))
	assert.Empty(t, f.busyHours())
	assert.Zero(t, f.status(id))
}
