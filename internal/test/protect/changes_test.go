package protect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/calendar/mirror"
	"slotkeeper/calendar/protect"
	"slotkeeper/internal/testkit/diary"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

func (w *world) connectDiary(name, host string, d diary.Diary) {
	w.t.Helper()
	for _, command := range d.Commands(name, host) {
		w.Run(command...)
	}
}

func (w *world) syncCalendar(name string) mirror.Result {
	w.t.Helper()
	return harness.RunJSON[mirror.Result](w.Instance, "calendar", "sync", name)
}

func awaitEntries(t *testing.T, d diary.Diary, starts ...time.Time) {
	t.Helper()
	wait.ForSuccess(t, "our entries in a calendar", func() error {
		var found []time.Time
		for _, event := range d.Events() {
			if event.Ours {
				found = append(found, event.Start)
			}
		}
		if !slices.EqualFunc(found, starts, time.Time.Equal) {
			return fmt.Errorf("they start at %v, and should at %v", found, starts)
		}
		return nil
	})
}

func TestTwoAcuityCalendarsOfOneHostBlockEachOther(t *testing.T) {
	t.Parallel()
	acuity := standin.Acuity(t)
	w := newWorld(t)
	w.connect("salon", acuity)
	own := w.bookAnn(acuity, at(9))
	w.hear(acuity, acuity.Book(standin.Meeting{Host: ben, Start: at(11)}, "Bo Guest"))
	class := acuity.OfferClass(standin.Meeting{Host: ben, Start: at(16)})
	w.Run("source", "sync", "salon")
	w.Run("source", "protect", "salon")
	require.Zero(t, acuity.Calls(addBlock))

	w.Run("host", "merge", w.hostOfCalendar(acuity, ann), w.hostOfCalendar(acuity, ben))
	awaitBlocks(t, acuity, ann, at(11), at(16))
	awaitBlocks(t, acuity, ben, at(9))
	assert.True(t, refuses(acuity, ben, at(9)))

	moved := at(9).Add(10 * time.Minute)
	_, err := acuity.TryMove(own, moved)
	require.NoError(t, err)
	pupil, err := acuity.TryJoin(class, "Jo Joiner")
	require.NoError(t, err)
	w.hear(acuity, pupil)
	awaitBlocks(t, acuity, ben, moved)
	awaitBlocks(t, acuity, ann, at(11), at(16))

	w.Run("host", "split", "salon", acuity.HostKey(ben))
	awaitBlocks(t, acuity, ann)
	awaitBlocks(t, acuity, ben)
}

func TestCalendarsFollowMergesErasureAndRemovals(t *testing.T) {
	t.Parallel()
	calcom := standin.Calcom(t)
	anns := diary.New(t, "google", email(ann))
	bens := diary.New(t, "microsoft", email(ben))
	gym := diary.New(t, "caldav", "")
	w := newWorld(t)
	w.connect("online", calcom)
	w.bookAnn(calcom, at(9))
	w.hear(calcom, calcom.Book(standin.Meeting{Host: ben, Start: at(11)}, "Bo Guest"))
	w.Run("room", "add", "Gym", "--service", "Rehab", "--blocks", email(ben))
	w.connectDiary("ann", email(ann), anns)
	w.connectDiary("ben", email(ben), bens)
	forRoom := gym.Commands("gym", "Gym")[0]
	forRoom[slices.Index(forRoom, "--host")] = "--room"
	w.Run(forRoom...)
	w.Run("calendar", "set", "ann", "--detail", "full")
	anns.Add(diary.Event{Start: at(13), End: at(14)})
	w.Run("booking", "add", "Rae Rehab", "--host", email(ann), "--service", "Rehab",
		"--start", at(15).Format(time.RFC3339), "--minutes", "30")
	awaitEntries(t, anns, at(9), at(15))
	awaitEntries(t, bens, at(11), at(15))
	awaitEntries(t, gym, at(15))

	namesGuest := func() bool { return strings.Contains(fmt.Sprint(anns.Events()), "Gil") }
	wait.For(t, "the guest's name to be written", namesGuest)
	w.Run("erase", standin.Email("Gil Guest"))
	wait.For(t, "the guest's name to go", func() bool { return !namesGuest() })

	// One host's two calendars each get all the meetings, and neither gets the other's busy time.
	w.Run("host", "merge", email(ann), email(ben))
	awaitEntries(t, anns, at(9), at(11), at(15))
	awaitEntries(t, bens, at(9), at(11), at(15))
	assert.Equal(t, mirror.Result{Busy: 1}, w.syncCalendar("ann"))
	assert.Equal(t, mirror.Result{}, w.syncCalendar("ben"))
	assert.Contains(t, w.obstacleTo(email(ben), at(13)), `"kind":"busy"`)

	w.Run("host", "split", "online", calcom.HostKey(ben))
	awaitEntries(t, anns, at(9), at(15))
	awaitEntries(t, bens, at(11), at(15))
	phoned := w.bookHere(email(ben), at(13))
	w.post(phoned+"/cancel", "{}")

	w.Run("room", "remove", "Gym")
	awaitEntries(t, gym)
	awaitEntries(t, bens, at(11))

	// Ann outlasts the source through which she was known, since she is booked here.
	w.Run("source", "remove", "online", "--with-bookings")
	awaitEntries(t, anns, at(15))
	awaitEntries(t, bens)
	w.Run("time-off", "add", "--everyone", "--from", at(48).Format(time.RFC3339), "--to", at(72).Format(time.RFC3339))
	awaitEntries(t, anns, at(15), at(48))
	awaitEntries(t, bens, at(48))
	w.Run("host", "remove", email(ben))
	awaitEntries(t, bens)
	w.Run("check")
}

func TestEachCalcomUserReadsOnlyTheFeedOfTheirHost(t *testing.T) {
	t.Parallel()
	calcom := standin.Calcom(t)
	w := newWorld(t)
	w.connect("online", calcom)
	w.bookAnn(calcom, at(9))
	w.hear(calcom, calcom.Book(standin.Meeting{Host: ben, Start: at(11)}, "Bo Guest"))
	w.bookHere(email(ann), at(13))
	w.Run("source", "protect", "online")

	w.Run("source", "set", "online", "--api-token-file", harness.File(t, standin.HostToken(ben)))
	wait.For(t, "the new owner's feed", func() bool { return len(calcom.Feeds(ben)) == 1 })
	w.check()
	w.expect(ann, "calcom", protect.Unproved, protect.GiveKey)
	assert.NotEqual(t, onlyFeed(t, calcom, ann).URL, onlyFeed(t, calcom, ben).URL)
	assert.True(t, refuses(calcom, ann, at(13)))
	assert.False(t, refuses(calcom, ben, at(13)))

	w.Run("host", "merge", email(ann), email(ben))
	assert.True(t, refuses(calcom, ben, at(9)))
	assert.True(t, refuses(calcom, ann, at(11)))
	assert.NotContains(t, harness.ReadURL(t, onlyFeed(t, calcom, ann).URL), "DTSTART:"+at(9).Format("20060102T150405Z"))
	w.Run("host", "split", "online", calcom.HostKey(ben))
	assert.False(t, refuses(calcom, ben, at(9)))
}

func TestACalendarThatIsConnectedAgainKnowsItsEntries(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Run("host", "add", email(ann))
	w.bookHere(email(ann), at(9))
	for i, kind := range diary.Kinds {
		d := diary.New(t, kind, email(ann))
		canceled := w.bookHere(email(ann), at(11+i))
		w.connectDiary(kind, email(ann), d)
		awaitEntries(t, d, at(9), at(11+i))
		w.Run("calendar", "remove", kind, "--leave-entries")
		w.post(canceled+"/cancel", "{}")

		commands := d.Commands(kind, email(ann))
		w.Run(commands[len(commands)-1]...)
		assert.Zero(t, w.syncCalendar(kind).Busy, kind)
		awaitEntries(t, d, at(9))
	}
}
