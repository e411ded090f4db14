package calcom_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/provider"
	"slotkeeper/provider/calcom"
)

func TestTheAPISaysWhoCanceled(t *testing.T) {
	const host, guest = "lee@example.com", "ann@example.com"
	for name, c := range map[string]struct {
		members bodies.Body
		want    booking.Party
	}{
		"the host":                   {bodies.Body{"cancelledByEmail": "Lee@example.com"}, booking.ByHost},
		"the guest":                  {bodies.Body{"cancelledByEmail": guest}, booking.ByInvitee},
		"a co-host among attendees":  {bodies.Body{"cancelledByEmail": "kim@example.com"}, ""},
		"who moved it":               {bodies.Body{"rescheduledByEmail": guest, "rescheduledToUid": "b"}, booking.ByInvitee},
		"who moved the one before":   {bodies.Body{"rescheduledByEmail": guest}, ""},
		"nobody, as it is still due": {bodies.Body{"cancelledByEmail": host, "status": "accepted"}, ""},
	} {
		listed := bodies.Body{
			"uid": "a", "status": "cancelled", "start": "2030-01-02T09:00:00Z", "end": "2030-01-02T10:00:00Z",
			"hosts":     []bodies.Body{{"id": 1, "email": host}},
			"attendees": []bodies.Body{{"email": guest}, {"email": "kim@example.com"}},
		}
		for member, value := range c.members {
			listed.With(member, value)
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(bodies.Body{"status": "success", "data": listed}.JSON())
		}))
		t.Cleanup(server.Close)
		client := calcom.Provider{}.Client(provider.Account{URL: server.URL, Token: "key"})
		replies, err := client.Fetch(t.Context(), "calcom:a", false)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, replies[0].Facts[0].CanceledBy, name)
	}
}
