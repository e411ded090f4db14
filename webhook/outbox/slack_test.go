package outbox

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
)

func TestSlackGetsALineWithoutTheGuest(t *testing.T) {
	r, to := newRig(t), newReceiver(t, nil)
	c, err := r.Add(t.Context(), "chat", "slack", Settings{URL: to.URL, Options: Options{AllowPrivate: true}})
	require.NoError(t, err)
	assert.Empty(t, c.Secret)
	id := booking.ID("b")
	r.log(
		booking.EventCreated,
		changelog.Webhook,
		fmt.Sprintf(`{"id":%q,"source":"clinic","status":"conflict","title":"Ann and Lee",`+
			`"invitee":{"name":"Ann"},"starts_at":"2030-03-04T10:00:00Z","hosts":[{"id":"1","name":"Lee <!channel>"}]}`, id),
		"b",
	)
	r.log(changelog.AlertCleared, changelog.Sync, `{"message":"A & B.","path":"/","cleared_at":"2030-03-04T10:00:00Z"}`,
		"c")
	r.start()
	r.drained("chat")
	got := to.requests()
	require.Len(t, got, 2)
	assert.JSONEq(
		t,
		`{"text": "New booking for Lee &lt;!channel&gt;: <!date^1898848800^{date_short} at {time}|4 Mar 2030 at 10:00 UTC>, `+
			`in conflict with another (clinic) <https://desk.example/bookings/`+id.String()+`|Open>"}`,
		string(got[0].body),
	)
	assert.JSONEq(t, `{"text": "Cleared: A &amp; B. <https://desk.example/|Open>"}`, string(got[1].body))
}

func TestSlackIsNotToldOfANewAppointmentID(t *testing.T) {
	rejoined := fmt.Appendf(nil, `{"previous_appointment_id":%q}`, booking.ID("a"))
	subjects := func(eventType string, data []byte) []string {
		return Slack{}.Subjects(Options{}, changelog.Event{Type: eventType, Subject: "b", Data: data})
	}
	assert.Empty(t, subjects(booking.EventUpdated, rejoined))
	assert.Equal(t, []string{"b"}, subjects(booking.EventUpdated, []byte(`{}`)))
	assert.Equal(t, []string{"b"}, subjects(booking.EventCanceled, rejoined))
}

func TestSlackGetsAMessageASecond(t *testing.T) {
	r := newRig(t)
	arrivals := make(chan time.Time, 3)
	to := newReceiver(t, func(http.ResponseWriter, request) { arrivals <- time.Now() })
	_, err := r.Add(t.Context(), "chat", "slack", Settings{URL: to.URL, Options: Options{AllowPrivate: true}})
	require.NoError(t, err)
	r.log(booking.EventCreated, changelog.Webhook, `{}`, "a", "b", "c")
	r.start()
	r.drained("chat")
	first, second, third := <-arrivals, <-arrivals, <-arrivals
	assert.GreaterOrEqual(t, second.Sub(first), time.Second)
	assert.GreaterOrEqual(t, third.Sub(second), time.Second)
}
