package provider_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/provider"
)

const feedHost = 1

// feedTest is a host at Cal.com, who has feeds of their own, and what we store of ours.
type feedTest struct {
	account
	provider.FeedInstaller
	served *standin.FeedServer
	theirs []standin.Feed
	url    string
	memo   string
	// failingSave is which save of the memo from now fails, counting from 1.
	failingSave int
}

func newFeedTest(t *testing.T) *feedTest {
	f := &feedTest{account: accounts["calcom"](t), served: standin.ServeFeeds(t)}
	settings := provider.Account{URL: f.URL, Token: standin.HostToken(feedHost), Backoff: time.Millisecond}
	f.FeedInstaller = f.Client(settings).(provider.FeedInstaller)
	f.serve("first-secret")
	return f
}

// addOwnFeeds gives the host a feed that works, and one that has died.
func (f *feedTest) addOwnFeeds() {
	f.ConnectFeeds(feedHost, f.served.Put("holidays"))
	f.ConnectFeeds(feedHost, f.served.Put("dead"))
	f.served.Remove("dead")
	f.theirs = f.Feeds(feedHost)
}

// serve gives our feed a new URL, which closes an hour.
func (f *feedTest) serve(name string) {
	f.url = f.served.Put(name, standin.BusyTime{Start: nextWeek, End: nextWeek.Add(time.Hour)})
}

func (f *feedTest) feed() provider.Feed {
	return provider.Feed{URL: f.url, Memo: f.memo, SaveMemo: func(_ context.Context, memo string) error {
		f.failingSave--
		if f.failingSave == 0 {
			return errors.New("the database is down")
		}
		f.memo = memo
		return nil
	}}
}

func (f *feedTest) install() error { return f.InstallFeed(f.t.Context(), f.feed()) }

func (f *feedTest) remove() error { return f.RemoveFeed(f.t.Context(), f.feed()) }

func (f *feedTest) busyTimes() ([]booking.Period, error) {
	return f.FeedBusyTimes(f.t.Context(), f.feed(), halfAYear)
}

// requireInstalled checks that the host has their own feeds and ours, once, and that another run writes nothing.
func (f *feedTest) requireInstalled() {
	f.t.Helper()
	feeds := f.Feeds(feedHost)
	require.Len(f.t, feeds, len(f.theirs)+1)
	ours := feeds[len(f.theirs)]
	require.True(f.t, slices.Equal(f.theirs, feeds[:len(f.theirs)]))
	require.Equal(f.t, f.url, ours.URL)
	require.True(f.t, ours.Selected)
	require.NotContains(f.t, f.memo, "secret")

	writes := f.Calls("POST")
	f.failingSave = 1
	require.NoError(f.t, f.install())
	f.failingSave = 0
	require.Equal(f.t, writes, f.Calls("POST"))
}

func TestAKeyNamesItsOwner(t *testing.T) {
	f := newFeedTest(t)
	owner, err := f.Owner(t.Context())
	require.NoError(t, err)
	want := booking.Identity{Key: "101", Name: "Ben Baker", Email: "ben.baker@example.com", Timezone: "Europe/Berlin"}
	assert.Equal(t, want, owner)
	f.Edit(func() { f.Revoked = true })
	_, err = f.Owner(t.Context())
	require.ErrorIs(t, err, provider.ErrToken)
}

func TestAFeedClosesItsTimesUntilItIsRemoved(t *testing.T) {
	f := newFeedTest(t)
	require.NoError(t, f.install())
	f.requireInstalled()
	assert.Empty(t, f.Feeds(0))
	_, err := f.TryBook(standin.Meeting{Start: nextWeek, Host: feedHost}, "Gina Guest")
	require.ErrorIs(t, err, standin.ErrTaken)
	busy, err := f.busyTimes()
	require.NoError(t, err)
	assert.Equal(t, []booking.Period{hourFrom(nextWeek)}, busy)
	busy, err = f.FeedBusyTimes(t.Context(), f.feed(), hourFrom(later))
	require.NoError(t, err)
	assert.Empty(t, busy)

	for range 2 {
		require.NoError(t, f.remove())
		assert.Empty(t, f.Feeds(feedHost))
		assert.Empty(t, f.memo)
	}
	_, err = f.TryBook(standin.Meeting{Start: nextWeek, Host: feedHost}, "Gina Guest")
	require.NoError(t, err)
}

// cutOffs are the ways in which a run can end at its nth step.
var cutOffs = map[string]func(f *feedTest, n int){
	"reply lost": func(f *feedTest, n int) { f.spoilWrite(n, standin.LoseReply) },
	"call fails": func(f *feedTest, n int) { f.spoilWrite(n, standin.Status(http.StatusBadGateway)) },
	"memo lost":  func(f *feedTest, n int) { f.failingSave = n },
}

func (f *feedTest) spoilWrite(n int, fault standin.Fault) {
	f.Spoil("POST", append(slices.Repeat([]standin.Fault{standin.Pass}, n-1), fault)...)
}

func TestAFeedEndsUpOnceWhereverARunIsCutOff(t *testing.T) {
	beginnings := map[string]func(*feedTest){
		"nothing installed": func(*feedTest) {},
		"the old URL has died": func(f *feedTest) {
			require.NoError(f.t, f.install())
			f.served.Remove("first-secret")
			f.serve("second-secret")
		},
		"the old URL lives": func(f *feedTest) {
			require.NoError(f.t, f.install())
			f.serve("second-secret")
		},
		"a twin has the selection": func(f *feedTest) {
			require.NoError(f.t, f.install())
			f.UnselectFeed(feedHost, f.url)
			f.ConnectFeeds(feedHost, f.url)
		},
	}
	endings := map[string]func(*feedTest){
		"install": func(f *feedTest) {
			require.NoError(f.t, f.install())
			f.requireInstalled()
		},
		"install another": func(f *feedTest) {
			f.serve("third-secret")
			require.NoError(f.t, f.install())
			f.requireInstalled()
		},
		"remove": func(f *feedTest) {
			require.NoError(f.t, f.remove())
			require.Equal(f.t, f.theirs, f.Feeds(feedHost))
		},
	}
	for beginning, begin := range beginnings {
		for cutOff, plan := range cutOffs {
			for ending, end := range endings {
				t.Run(fmt.Sprintf("%s, %s, %s", beginning, cutOff, ending), func(t *testing.T) {
					for step := 1; ; step++ {
						f := newFeedTest(t)
						f.addOwnFeeds()
						begin(f)
						plan(f, step)
						if f.install() == nil {
							require.Greater(t, step, 1)
							return // the run has fewer steps
						}
						end(f)
					}
				})
			}
		}
	}
}

func TestAFeedThatTheHostAddedWithOthersIsTheirs(t *testing.T) {
	f := newFeedTest(t)
	f.ConnectFeeds(feedHost, f.url, f.served.Put("holidays"))
	f.theirs = f.Feeds(feedHost)
	require.NoError(t, f.install())
	f.requireInstalled()
	require.NoError(t, f.remove())
	assert.Equal(t, f.theirs, f.Feeds(feedHost))
}

func TestADeadFeedIsRemovedByItsMemo(t *testing.T) {
	f := newFeedTest(t)
	f.addOwnFeeds()
	require.NoError(t, f.install())
	f.served.Remove("first-secret")
	require.NoError(t, f.remove())
	assert.Equal(t, f.theirs, f.Feeds(feedHost))
}

func TestAFeedThatIsIgnoredProvesNothing(t *testing.T) {
	f := newFeedTest(t)
	for _, spoil := range []func(){
		func() {},
		func() { f.UnselectFeed(feedHost, f.url) },
		func() { f.DisconnectFeeds(f.Feeds(feedHost)[0].CredentialID) },
	} {
		spoil()
		_, err := f.busyTimes()
		require.ErrorIs(t, err, provider.ErrFeedOff)
		require.NoError(t, f.install())
		f.requireInstalled()
	}

	f.Edit(func() { f.FeedsUnreachable = true })
	_, err := f.busyTimes()
	require.ErrorIs(t, err, provider.ErrFeedUnreachable)
	require.ErrorIs(t, f.install(), provider.ErrFeedUnreachable)
	f.Edit(func() { f.FeedsUnreachable = false })
	f.requireInstalled()

	id := f.Feeds(feedHost)[0].CredentialID
	made := make(chan struct{})
	release := make(chan struct{})
	f.Spoil("GET /calendars", standin.Delay(made, release))
	go func() {
		<-made
		f.DisconnectFeeds(id)
		close(release)
	}()
	_, err = f.busyTimes()
	require.ErrorIs(t, err, provider.ErrFeedOff)
	require.NotErrorIs(t, err, provider.ErrToken, "Cal.com answers 401, though the key is good")
}

func TestAnUnreadableListOfCalendarsInstallsNothing(t *testing.T) {
	f := newFeedTest(t)
	f.Spoil("GET /calendars", standin.Body(`{"data": {}}`))
	require.ErrorContains(t, f.install(), "cannot be read")
	assert.Zero(t, f.Calls("POST"))
}
