//go:build samples

package calcom_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/provider"
	"slotkeeper/provider/calcom"
	"slotkeeper/provider/rest"
)

const (
	saveCall       = "POST /v2/calendars/ics-feed/save"
	listCall       = "GET /v2/calendars"
	selectCall     = "POST /v2/selected-calendars"
	disconnectCall = "POST /v2/calendars/ics-feed/disconnect"
	bookCall       = "POST /v2/bookings"
)

// recordedCall is a request to a real Cal.com, and its reply.
type recordedCall struct {
	Method, Path, Version string
	Body, Reply           json.RawMessage
	Status                int
}

// readFeedCalls returns the recorded calls by method and path, in order.
func readFeedCalls(t *testing.T) map[string][]recordedCall {
	dir := os.Getenv("SLOTKEEPER_TEST_SAMPLES")
	require.NotEmpty(t, dir, "SLOTKEEPER_TEST_SAMPLES must name the folder of captured bodies")
	text, err := os.ReadFile(filepath.Join(dir, "calcom-feed-calls.json"))
	require.NoError(t, err)
	calls := map[string][]recordedCall{}
	for _, call := range decode[[]recordedCall](t, text) {
		name := call.Method + " " + call.Path
		calls[name] = append(calls[name], call)
	}
	return calls
}

func decode[T any](t *testing.T, text []byte) T {
	var value T
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}

func urlSavedBy(t *testing.T, save recordedCall) string {
	return decode[struct{ URLs []string }](t, save.Body).URLs[0]
}

// replay returns a client whose requests must be exactly these, in order, and gets their replies.
func replay(t *testing.T, script ...recordedCall) provider.Client {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if !assert.NotEmpty(t, script, "%s %s was not recorded", r.Method, r.URL) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		call := script[0]
		script = script[1:]
		assert.Equal(t, call.Method+" "+call.Path, r.Method+" "+r.URL.RequestURI())
		assert.Equal(t, call.Version, r.Header.Get("Cal-Api-Version"))
		if call.Body != nil {
			body, err := io.ReadAll(r.Body)
			assert.NoError(t, err)
			assert.JSONEq(t, string(call.Body), string(body))
		}
		w.WriteHeader(call.Status)
		_, _ = w.Write(call.Reply)
	}))
	t.Cleanup(func() {
		server.Close()
		assert.Empty(t, script, "these calls were not made")
	})
	memo := rest.Pack(map[string]string{"Booking": "2024-08-13"})
	return calcom.Provider{}.Client(provider.Account{URL: server.URL + "/v2", Token: "key", Memo: memo})
}

func TestRecordedFeedCalls(t *testing.T) {
	calls := readFeedCalls(t)
	saves := calls[saveCall]
	selects := calls[selectCall]
	listed := calls[listCall][0]
	// The recording has one list, of the first credential before it was selected. The others are made from it.
	listedWith := func(old, replacement string) recordedCall {
		changed := listed
		changed.Reply = bytes.ReplaceAll(listed.Reply, []byte(old), []byte(replacement))
		require.NotEqual(t, listed.Reply, changed.Reply)
		return changed
	}
	none := listedWith(`"connectedCalendars": [`, `"connectedCalendars": [], "unused": [`)
	selected := listedWith(`"isSelected": false`, `"isSelected": true`)
	second := listedWith(`"credentialId": 1`, `"credentialId": 2`)
	newFeed := func(save recordedCall) *provider.Feed {
		feed := &provider.Feed{URL: urlSavedBy(t, save)}
		feed.SaveMemo = func(_ context.Context, memo string) error {
			feed.Memo = memo
			return nil
		}
		return feed
	}
	installer := func(script ...recordedCall) provider.FeedInstaller {
		return replay(t, script...).(provider.FeedInstaller)
	}

	feed := newFeed(saves[0])
	require.NoError(t, installer(none, saves[0], selects[0]).InstallFeed(t.Context(), *feed))
	require.NoError(t, installer(selected).InstallFeed(t.Context(), *feed), "it is in place")
	require.NoError(t, installer(listed, selects[0]).InstallFeed(t.Context(), *newFeed(saves[0])), "cut off after saving")
	_, err := installer(listed).FeedBusyTimes(t.Context(), *feed, booking.Period{})
	require.ErrorIs(t, err, provider.ErrFeedOff)

	disconnect := calls[disconnectCall][0]
	twin := newFeed(saves[1])
	require.NoError(t, installer(second, disconnect).RemoveFeed(t.Context(), *twin))

	disconnect.Body = []byte(`{"id": 1}`)
	feed.URL = urlSavedBy(t, saves[2])
	require.NoError(t, installer(selected, saves[2], selects[1], disconnect, selects[1]).InstallFeed(t.Context(), *feed))
}

func TestRecordedMove(t *testing.T) {
	calls := readFeedCalls(t)
	refusal := calls[bookCall][0]
	type reply struct{ Data struct{ UID string } }
	uid := decode[reply](t, calls[bookCall][1].Reply).Data.UID
	// The reply to a booking has the shape of a fetch.
	fetch := calls[bookCall][1]
	fetch.Method = http.MethodGet
	fetch.Path += "/" + uid
	fetch.Body = nil
	move := calls["POST "+fetch.Path+"/reschedule"][0]
	start := decode[struct{ Start time.Time }](t, move.Body).Start
	// The recording moved it in nobody's name.
	move.Body = bytes.Replace(move.Body, []byte("{"), []byte(`{"rescheduledBy": "zoe@example.com", `), 1)
	request := provider.MoveRequest{URI: "calcom:" + uid, Start: start}

	uri, err := replay(t, fetch, move).(provider.Mover).Move(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, "calcom:"+decode[reply](t, move.Reply).Data.UID, uri)

	move.Status = refusal.Status
	move.Reply = refusal.Reply
	_, err = replay(t, fetch, move).(provider.Mover).Move(t.Context(), request)
	require.ErrorIs(t, err, provider.ErrTimeRefused)
}

func TestRecordedFeedCallsAtTheStandIn(t *testing.T) {
	calls := readFeedCalls(t)
	server := standin.CalcomSelfHosted(t)
	served := standin.ServeFeeds(t).Put("busy")
	recordedURL := urlSavedBy(t, calls[saveCall][0])
	for _, call := range []recordedCall{
		calls[saveCall][0], calls[listCall][0], calls[selectCall][0], calls[saveCall][1], calls[disconnectCall][0],
	} {
		body := strings.NewReader(strings.ReplaceAll(string(call.Body), recordedURL, served))
		address := server.URL + strings.TrimPrefix(call.Path, "/v2")
		req, err := http.NewRequestWithContext(t.Context(), call.Method, address, body)
		require.NoError(t, err)
		req.Header.Set("Authorization", "Bearer "+standin.Token)
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		got, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		assert.Equal(t, call.Status, resp.StatusCode, call.Path)
		assertPartOf(t, decode[any](t, call.Reply), decode[any](t, got), call.Path)
	}
	assert.Equal(t, []standin.Feed{{CredentialID: 1, URL: served, Selected: true}}, server.Feeds(0))
}

// assertPartOf checks that JSON has no field that the recorded JSON lacks, or has with another type.
func assertPartOf(t *testing.T, recorded, got any, where string) {
	require.IsType(t, recorded, got, where)
	switch got := got.(type) {
	case map[string]any:
		for name, value := range got {
			require.Contains(t, recorded, name, where)
			assertPartOf(t, recorded.(map[string]any)[name], value, where+" "+name)
		}
	case []any:
		require.Len(t, recorded, len(got), where)
		for i, value := range got {
			assertPartOf(t, recorded.([]any)[i], value, where)
		}
	}
}
