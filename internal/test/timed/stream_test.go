//go:build long

package timed_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ssereader "github.com/tmaxmax/go-sse"

	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/wait"
)

const streamPath = "/api/v1/events/stream?before=24h&ended=true"

// readStream returns the timed events after a frame, up to and including the one named, and that one's frame's id.
// With no name, it returns the id with which the stream begins.
func readStream(t *testing.T, client *harness.Client, afterID, last string) (events []event, lastID string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), wait.Patience)
	defer cancel()
	req := client.Request(http.MethodGet, streamPath, nil).WithContext(ctx)
	req.Header.Set("Last-Event-ID", afterID)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	require.Equal(t, http.StatusOK, resp.StatusCode)
	for frame, err := range ssereader.Read(resp.Body, nil) {
		require.NoError(t, err)
		if last == "" {
			return nil, frame.LastEventID
		}
		var got event
		require.NoError(t, json.Unmarshal([]byte(frame.Data), &got))
		require.Equal(t, frame.Type, got.Type)
		if got.Origin == "clock" {
			events = append(events, got)
		}
		if got.String() == last {
			return events, frame.LastEventID
		}
	}
	require.FailNow(t, "the stream has ended")
	return nil, ""
}

func TestTheStreamGivesTimedEventsAndResumesAmongThem(t *testing.T) {
	c := open(t)
	crm := c.receive("crm", "--before", "24h")
	_, beginning := readStream(t, c.Client, "", "")
	due := in(margin)
	c.book("Ann", due.Add(day))
	c.book("Bob", due.Add(day))
	c.deliver(c.book("Ill", due.Add(day)).CalendlyCanceled(time.Now(), "ill"))
	c.book("Cy", due.Add(time.Second-time.Hour))

	live, end := readStream(t, c.Client, beginning, "Cy ended")
	require.Len(t, live, 3)
	assert.ElementsMatch(t, []string{"Ann 24h", "Bob 24h"}, []string{live[0].String(), live[1].String()})
	assert.Equal(t, crm.await(live[0].String()).ID, live[0].ID)

	_, between := readStream(t, c.Client, beginning, live[0].String())
	rest, _ := readStream(t, c.Client, between, "Cy ended")
	assert.Equal(t, live[1:], rest)

	c.book("Di", in(0).Add(day))
	later, _ := readStream(t, c.Client, end, "Di 24h")
	assert.Len(t, later, 1)

	hostsToken := harness.RunJSON[struct{ Token string }](c.Instance,
		"token", "add", "own", "--role", "host", "--host", "host-of-di@example.com").Token
	own, _ := readStream(t, harness.NewClient(t, c.URL, hostsToken), beginning, "Di 24h")
	assert.Len(t, own, 1, "a host gets only their own")

	namesToken := harness.RunJSON[struct{ Token string }](c.Instance,
		"token", "add", "names", "--role", "reader", "--detail", "names").Token
	limited, _ := readStream(t, harness.NewClient(t, c.URL, namesToken), end, "Di 24h")
	assert.Empty(t, limited[0].Data.Invitee.Email)

	refused := c.Get("/api/v1/events/stream?before=soon")
	assert.Equal(t, http.StatusBadRequest, refused.Status)
	assert.Contains(t, refused.Body, "is not a lead time")
}
