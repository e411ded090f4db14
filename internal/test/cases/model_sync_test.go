//go:build long

package cases

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/stretchr/testify/require"

	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/webhook/source"
)

// sync imports the model's Cal.com bookings through a source of its own, which
// is gone afterwards, so that nothing is fetched behind the model's back.
func (m *model) sync() {
	listing := []bodies.Body{}
	for _, meeting := range m.meetings {
		// At Cal.com a class that all have left is canceled for good. The model's can fill again, so it is left out.
		if meeting.kind == calcomSingle || meeting.kind == calcomSeated && meeting.confirmed() {
			listing = append(listing, meeting.listed())
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /bookings", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Limit-Default", "1000000")
		_, _ = w.Write(bodies.Body{"data": listing, "pagination": bodies.Body{"hasMore": false}}.JSON())
	})
	api := httptest.NewServer(mux)
	defer api.Close()

	ctx, name := m.t.Context(), fmt.Sprint(m.name, "-", len(m.steps))
	m.steps = append(m.steps, "sync")
	_, err := m.Sources.Add(ctx, auth.Operator, name, "calcom", source.Settings{APIToken: "key", APIURL: api.URL})
	require.NoError(m.t, err)
	_, err = m.Sync.Import(ctx, auth.Operator, name)
	require.NoError(m.t, err)
	_, err = m.Sources.Remove(ctx, auth.Operator, name)
	require.NoError(m.t, err)
}

// listed is the meeting as Cal.com's API shows it.
func (m *meeting) listed() bodies.Body {
	first := m.guests[0]
	statuses := map[string]string{active: "accepted", pending: pending, "rejected": "rejected"}
	b := bodies.Body{
		"uid": m.id, "title": "Visit", "eventType": bodies.Body{"slug": "visit"}, "createdAt": first.made.Made,
		"start": m.start, "end": m.end, "hosts": each(bodies.Person.CalcomUser, m.hosts),
		"status": cmp.Or(statuses[first.state], "cancelled"),
	}
	attendees := []bodies.Body{}
	for _, g := range m.guests {
		attendee := bodies.CalcomAttendees(g.made.Invitee)[0].With("absent", g.noShow)
		switch {
		case m.kind == calcomSingle:
			attendees = append(attendees, attendee)
		case g.state == active:
			attendees = append(attendees, attendee.With("seatUid", g.made.Invitee.Name))
		}
	}
	b.With("attendees", attendees)
	if m.kind == calcomSeated {
		return b.With("status", "accepted")
	}
	root := first.made
	for root.From != nil {
		root = *root.From
	}
	b.With("icsUid", root.ID+"@Cal.com")
	if m.series != nil {
		b.With("icsUid", m.series.id+"@Cal.com").With("recurringBookingUid", m.series.id+"-series")
	}
	if first.made.From != nil {
		b.With("rescheduledFromUid", first.made.From.ID)
	}
	if first.next != nil {
		b.With("rescheduledToUid", first.next.made.ID)
	}
	return b
}
