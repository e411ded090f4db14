package protect_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/calendar/protect"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

const saveFeed = "POST /calendars/ics-feed/save"

// withKey are the arguments that protect a host at the source "online" with somebody's key.
func (w *world) withKey(host, owner int) []string {
	key := harness.File(w.t, standin.HostToken(owner)+"\n")
	return []string{"source", "protect", "online", "--host", email(host), "--api-token-file", key}
}

func onlyFeed(t *testing.T, api *standin.Server, host int) standin.Feed {
	t.Helper()
	feeds := api.Feeds(host)
	require.Len(t, feeds, 1)
	require.True(t, feeds[0].Selected)
	return feeds[0]
}

func statusOfURL(t *testing.T, address string) int {
	return harness.NewClient(t, "", "").Get(address).Status
}

func TestCalcomRefusesWhatIsTakenElsewhere(t *testing.T) {
	t.Parallel()
	calcom := standin.Calcom(t)
	w := newWorld(t)
	w.connect("online", calcom)
	own := w.bookAnn(calcom, at(9))
	w.expect(ann, "calcom", protect.Caught, protect.GiveKey)
	assert.Contains(t, w.status(ann, "calcom").Step.Text, "Turn protection on if the key of online is this host's")
	assert.Zero(t, calcom.Calls("/calendars"), "nothing is written or asked until it is turned on")

	assert.Contains(t, w.Run("source", "protect", "online"), "no coming time to block")
	w.expect(ann, "calcom", protect.Unproved, protect.TakeTime)
	feed := onlyFeed(t, calcom, ann)
	assert.NotContains(t, harness.ReadURL(t, feed.URL), "VEVENT", "Cal.com is not shown its own booking")

	phoned := w.bookHere(email(ann), at(11))
	assert.True(t, refuses(calcom, ann, at(11)), "at once, since the feed is never stale")
	assert.False(t, refuses(calcom, ann, at(11).Add(standin.Length)))
	assert.NotContains(t, harness.ReadURL(t, feed.URL), "Pat")
	w.Run("source", "protect", "online")
	w.expect(ann, "calcom", protect.Protected, "")
	assert.WithinDuration(t, time.Now(), *w.status(ann, "calcom").ProvedAt, wait.Patience)
	assert.Contains(t, w.Read("/metrics"), `slotkeeper_protection_hosts{source="online",state="protected"} 1`)
	assert.Equal(t, 1, calcom.Calls(saveFeed))

	moved, err := calcom.TryMove(own, at(9).Add(10*time.Minute))
	require.NoError(t, err, "a guest can move a little")
	w.hear(calcom, moved)
	w.post(phoned+"/cancel", "{}")
	assert.False(t, refuses(calcom, ann, at(11)))

	// Ben has never been booked.
	w.Run("host", "add", email(ben), "--name", standin.HostName(ben))
	assert.Contains(t, w.Fail("source", "protect", "online", "--host", email(ben)), "give the API key of Ben Baker")
	assert.Contains(t, w.Fail(w.withKey(ben, cleo)...), "that key belongs to "+email(cleo))
	assert.Contains(t, w.Fail(w.withKey(ben, 99)...), "refuses that key")
	assert.Empty(t, calcom.Feeds(cleo))
	w.bookHere(email(ben), at(14))
	w.Run(w.withKey(ben, ben)...)
	w.expect(ben, "calcom", protect.Protected, "")
	assert.True(t, refuses(calcom, ben, at(14)))
	assert.False(t, refuses(calcom, ann, at(14)))
	assert.NotContains(t, w.Read("/api/v1/audit")+w.Read("/api/v1/protection")+w.Log.Text(), standin.HostToken(ben))

	w.Run("source", "protect", "online", "--rotate", "--host", email(ann))
	assert.NotEqual(t, feed.URL, onlyFeed(t, calcom, ann).URL)
	assert.Equal(t, http.StatusNotFound, statusOfURL(t, feed.URL))

	// A host who is turned off stays off, though the source's key is theirs.
	w.Run("source", "protect", "online", "--off", "--host", email(ann))
	w.Run("source", "set", "online", "--tolerance", "6m")
	w.check()
	assert.Empty(t, calcom.Feeds(ann))
	w.expect(ann, "calcom", protect.Caught, protect.SwitchOn)

	bens := onlyFeed(t, calcom, ben)
	w.Run("feed", "add", "his-own")
	theirOwn := harness.RunJSON[[]struct{ URL string }](w.Instance, "feed", "list")[0].URL
	calcom.ConnectFeeds(ben, theirOwn)
	w.Run("source", "protect", "online", "--off")
	assert.Equal(t, theirOwn, onlyFeed(t, calcom, ben).URL)
	assert.Equal(t, http.StatusNotFound, statusOfURL(t, bens.URL))
}

func TestWhatCannotWorkIsRefusedBeforeAnyCall(t *testing.T) {
	t.Parallel()
	calcom := standin.Calcom(t)
	w := newWorld(t)
	w.AddSource("online", "calcom", "", "--api-url", calcom.URL)
	w.AddSource("shop", "custom", "")
	w.AddSource("clinic", "calendly", "", "--api-url", calcom.URL)
	key := harness.File(t, standin.HostToken(ann))
	for want, args := range map[string][]string{
		"has no API token":              {"online"},
		"say which host":                {"online", "--api-token-file", key},
		"cannot get new URLs":           {"online", "--off", "--rotate"},
		"goes with no other flag":       {"online", "--off", "--give-up"},
		"--exclude-source shop":         {"shop"},
		"takes no key of a host's own":  {"clinic", "--host", email(ann), "--api-token-file", key},
		`no source named "nonexistent"`: {"nonexistent"},
	} {
		assert.Contains(t, w.Fail(append([]string{"source", "protect"}, args...)...), want)
	}
	assert.Zero(t, calcom.Calls(""))

	// A host's own key needs none for the source, and no booking before it.
	w.Run(w.withKey(ann, ann)...)
	onlyFeed(t, calcom, ann)
	w.Run("host", "remove", email(ann))
	wait.For(t, "a removed host's feed to go", func() bool { return len(calcom.Feeds(ann)) == 0 })
}
