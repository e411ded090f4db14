//go:build long

package protect_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slotkeeper/booking/alert"
	"slotkeeper/calendar/protect"
	"slotkeeper/internal/testkit/diary"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

func TestAcuitysBlocksOutlastLostRepliesKillsAndHandEdits(t *testing.T) {
	t.Parallel()
	acuity := standin.Acuity(t)
	w := newWorld(t)
	w.connect("salon", acuity)
	w.bookAnn(acuity, at(9))
	host := w.hostOfCalendar(acuity, ann)
	w.Run("source", "protect", "salon", "--host", host)

	acuity.Spoil(addBlock, standin.LoseReply)
	phoned := w.bookHere(host, at(10))
	awaitBlocks(t, acuity, ann, at(10))
	w.check()
	assert.Equal(t, 1, acuity.Calls(addBlock))

	made := make(chan struct{}, 1)
	acuity.Spoil(addBlock, standin.Delay(made, nil))
	w.post(phoned+"/move", fmt.Sprintf(`{"starts_at": %q}`, at(11).Format(time.RFC3339)))
	wait.For(t, "the new block to be made", func() bool { return len(made) > 0 })
	w.Kill()
	w.Start()
	awaitBlocks(t, acuity, ann, at(11))
	assert.Equal(t, 2, acuity.Calls(addBlock))

	// Staff copy our block, and later delete it.
	acuity.AddBlock(acuity.Blocks(ann)[0])
	w.check()
	awaitBlocks(t, acuity, ann, at(11))
	acuity.RemoveBlock(acuity.Blocks(ann)[0].ID)
	w.check()
	awaitBlocks(t, acuity, ann, at(11))
	w.expect(ann, "acuity", protect.Protected, "")

	// A block goes once its time has passed.
	soon := time.Now().Add(10 * time.Second).Truncate(time.Second)
	w.Run("time-off", "add", "--host", host,
		"--from", soon.Add(-time.Hour).Format(time.RFC3339), "--to", soon.Format(time.RFC3339))
	w.check()
	if during := ourBlocks(acuity, ann); time.Now().Before(soon) { // on a slow machine it may be over already
		assert.Len(t, during, 2)
	}
	wait.For(t, "the time off to be over", func() bool { return time.Now().After(soon) })
	w.check()
	awaitBlocks(t, acuity, ann, at(11))

	acuity.Edit(func() { acuity.Revoked = true })
	w.check()
	w.expect(ann, "acuity", protect.Caught, protect.GiveToken)
	w.awaitAlert(alert.ProtectionFailing)
	assert.Contains(t, w.Fail("source", "protect", "salon", "--off"), "could not be removed for Ann Archer")
	w.awaitAlert(alert.ProtectionLeftover)
	_, _, warning := w.Try("", "source", "protect", "salon", "--give-up")
	assert.Contains(t, warning, "delete the blocks whose notes name Slotkeeper")
	w.awaitNoAlert(alert.ProtectionLeftover)

	// What was given up is known again for ours.
	acuity.Edit(func() { acuity.Revoked = false })
	w.Run("source", "protect", "salon")
	assert.Equal(t, []time.Time{at(11)}, ourBlocks(acuity, ann))
	acuity.Edit(func() { acuity.Revoked = true })
	code, _, warning := w.Try("", "source", "remove", "salon")
	assert.Zero(t, code)
	assert.Contains(t, warning, "could not be removed for Ann Archer")
}

func TestCalcomsFeedOutlastsLostRepliesKillsAndANewAddress(t *testing.T) {
	t.Parallel()
	calcom := standin.Calcom(t)
	w := newWorld(t)
	w.connect("online", calcom)
	w.bookAnn(calcom, at(9))
	w.bookHere(email(ann), at(11))

	calcom.Spoil(saveFeed, standin.LoseReply)
	assert.Contains(t, w.Fail("source", "protect", "online"), "protection is on, but does not work for Ann Archer")
	w.check()
	first := onlyFeed(t, calcom, ann)
	w.expect(ann, "calcom", protect.Protected, "")

	calcom.UnselectFeed(ann, first.URL)
	w.check()
	assert.Equal(t, first, onlyFeed(t, calcom, ann))
	assert.Equal(t, 1, calcom.Calls(saveFeed))

	// The server comes back under another name, and dies before it hears that the new feed is saved.
	saved := make(chan struct{}, 1)
	calcom.Spoil(saveFeed, standin.Delay(saved, nil))
	newURL := strings.Replace(w.URL, "127.0.0.1", "localhost", 1)
	w.Stop()
	w.Start("--public-url", newURL)
	wait.For(t, "the new feed to be saved", func() bool { return len(saved) > 0 })
	w.Kill()
	w.Start("--public-url", newURL)
	wait.For(t, "the old feed to go", func() bool {
		feeds := calcom.Feeds(ann)
		return len(feeds) == 1 && strings.HasPrefix(feeds[0].URL, newURL) && feeds[0].Selected
	})
	assert.Equal(t, 2, calcom.Calls(saveFeed))

	// Any replica serves the feed as of now, and none installs it again.
	replica := &world{Instance: w.Replica(), t: t}
	replica.Start("--public-url", newURL)
	replica.bookHere(email(ann), at(12))
	assert.True(t, refuses(calcom, ann, at(12)))
	replica.check()
	w.expect(ann, "calcom", protect.Protected, "")
	assert.Equal(t, 2, calcom.Calls(saveFeed))
}

func TestAnAlertLastsWhileCalcomCannotFetchTheFeed(t *testing.T) {
	t.Parallel()
	calcom := standin.Calcom(t)
	w := newWorld(t)
	w.connect("online", calcom)
	w.bookAnn(calcom, at(9))
	w.bookHere(email(ann), at(11))
	w.Run("source", "protect", "online")

	calcom.Edit(func() { calcom.FeedsUnreachable = true })
	assert.Contains(t, w.Fail("source", "protect", "online"), "--public-url must be an address that it can reach")
	w.expect(ann, "calcom", protect.Caught, protect.SetPublicURL)
	raised := w.awaitAlert(alert.ProtectionFailing)
	assert.Equal(t, "online /protection", raised.Subject+" "+raised.Path)
	assert.NotContains(t, raised.Message, "Ann")

	calcom.Edit(func() { calcom.FeedsUnreachable = false })
	w.check()
	w.awaitNoAlert(alert.ProtectionFailing)
	w.expect(ann, "calcom", protect.Protected, "")
	feed := onlyFeed(t, calcom, ann)

	// With somebody else's key, the source can neither prove nor remove Ann's feed, and must not give it to Ben.
	w.Run("source", "set", "online", "--api-token-file", harness.File(t, standin.HostToken(ben)))
	w.check()
	w.expect(ann, "calcom", protect.Unproved, protect.GiveKey)
	assert.Contains(t, w.Fail("source", "protect", "online", "--off"), "could not be removed for Ann Archer")
	assert.False(t, refuses(calcom, ann, at(11)), "a feed that is left behind blocks nothing")
	assert.Equal(t, feed, onlyFeed(t, calcom, ann))
	w.awaitAlert(alert.ProtectionLeftover)
	w.Run(append(w.withKey(ann, ann), "--off")...)
	assert.Empty(t, calcom.Feeds(ann))
	assert.Empty(t, calcom.Feeds(ben))
	w.awaitNoAlert(alert.ProtectionLeftover)
}

func TestProtectionGoesOnAfterARestore(t *testing.T) {
	t.Parallel()
	acuity, calcom := standin.Acuity(t), standin.Calcom(t)
	before, since := diary.New(t, "google", email(ann)), diary.New(t, "microsoft", email(ann))
	w := newWorld(t)
	w.connect("salon", acuity)
	w.connect("online", calcom)
	w.bookAnn(acuity, at(9))
	w.bookAnn(calcom, at(10))
	w.Run("host", "merge", email(ann), w.hostOfCalendar(acuity, ann))
	w.Run("source", "protect", "salon")
	w.Run("source", "protect", "online")
	w.connectDiary("before", email(ann), before)
	canceledSince := w.bookHere(email(ann), at(11))
	awaitEntries(t, before, at(9), at(10), at(11))
	backup := filepath.Join(t.TempDir(), "backup.gz")
	w.Run("backup", backup)

	w.connectDiary("since", email(ann), since)
	w.post(canceledSince+"/cancel", "{}")
	w.bookHere(email(ann), at(12))
	awaitEntries(t, before, at(9), at(10), at(12))
	awaitEntries(t, since, at(9), at(10), at(12))
	awaitBlocks(t, acuity, ann, at(10), at(12))
	w.Stop()

	w.DatabaseURL = pgtest.EmptyURL(t)
	w.Run("restore", backup)
	w.Start()
	w.connectDiary("since", email(ann), since)
	w.syncCalendar("before")
	w.check()
	awaitEntries(t, before, at(9), at(10), at(11))
	awaitEntries(t, since, at(9), at(10), at(11))
	awaitBlocks(t, acuity, ann, at(10), at(11))
	w.expect(ann, "acuity", protect.Protected, "")
	w.expect(ann, "calcom", protect.Protected, "")
	assert.True(t, refuses(calcom, ann, at(11)))
	assert.False(t, refuses(calcom, ann, at(12)))
}
