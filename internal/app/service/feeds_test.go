package service_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-ical"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/ledger"
	"slotkeeper/calendar/feed"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/testkit/apptest"
)

// clinic is a server with two hosts, and a room that the service Shockwave needs.
type clinic struct {
	*apptest.App
	t *testing.T
}

const (
	clinicLee = "lee@clinic.example"
	clinicKim = "kim@clinic.example"
)

// clinicNoon is on a Monday in summer.
var clinicNoon = time.Date(2041, 6, 17, 12, 0, 0, 0, time.UTC)

func openClinic(t *testing.T, app *apptest.App) clinic {
	c := clinic{App: app, t: t}
	for email, name := range map[string]string{clinicLee: "Dr Lee", clinicKim: "Dr Kim"} {
		_, err := app.Hosts.Add(t.Context(), auth.Operator, email, ledger.HostSettings{Name: &name})
		require.NoError(t, err)
	}
	c.addRoom("Machine", "Shockwave")
	return c
}

func (c clinic) addRoom(name, service string) {
	c.t.Helper()
	settings := business.RoomSettings{Services: &[]string{service}}
	change := ledger.RoomChange{Name: name, New: true, RoomSettings: settings}
	_, err := c.Rooms.Change(c.t.Context(), auth.Operator, change)
	require.NoError(c.t, err)
}

func (c clinic) renameRoom(name, newName string) {
	c.t.Helper()
	settings := business.RoomSettings{Name: &newName}
	_, err := c.Rooms.Change(c.t.Context(), auth.Operator, ledger.RoomChange{Name: name, RoomSettings: settings})
	require.NoError(c.t, err)
}

// book books an hour here, for a guest whose address follows from their name.
func (c clinic) book(guest, host, service string, start time.Time) booking.Booking {
	c.t.Helper()
	booked, err := c.Desk.Book(c.t.Context(), auth.Operator, ledger.NewBooking{
		Host:    host,
		Start:   start,
		End:     start.Add(time.Hour),
		Service: service,
		Invitee: booking.Invitee{Name: guest, Email: strings.ToLower(guest) + "@guest.example"},
	})
	require.NoError(c.t, err)
	return booked
}

// summaries returns the summary of each event in a feed.
func (c clinic) summaries(f service.Feed) []string {
	c.t.Helper()
	doc, err := c.Feeds.Document(c.t.Context(), strings.TrimSuffix(path.Base(f.URL), feed.Suffix))
	require.NoError(c.t, err)
	answer := httptest.NewRecorder()
	doc.ServeHTTP(answer, httptest.NewRequestWithContext(c.t.Context(), http.MethodGet, f.URL, nil))
	cal, err := ical.NewDecoder(bytes.NewReader(answer.Body.Bytes())).Decode()
	require.NoError(c.t, err)
	var summaries []string
	for _, event := range cal.Events() {
		summaries = append(summaries, event.Props.Get(ical.PropSummary).Value)
	}
	return summaries
}

func TestARoomsFeedStaysWithItsRoom(t *testing.T) {
	t.Parallel()
	c := openClinic(t, apptest.Start(t))
	ctx := t.Context()
	c.book("Ann", clinicLee, "Shockwave", clinicNoon)
	c.book("Bob", clinicKim, "Massage", clinicNoon)

	_, err := c.Feeds.Add(ctx, auth.Operator, service.FeedSpec{Name: "both", Host: clinicLee, Room: "Machine"})
	assert.ErrorContains(t, err, "one host or one room, not both")
	_, err = c.Feeds.Add(ctx, auth.Operator, service.FeedSpec{Name: "van", Room: "Van"})
	assert.Equal(t, apperr.NotFound, apperr.KindOf(err))

	added, err := c.Feeds.Add(ctx, auth.Operator, service.FeedSpec{Name: "machine", Room: " machine "})
	require.NoError(t, err)
	assert.Equal(t, "Machine", added.Room)
	assert.Equal(t, []string{"Shockwave: Ann"}, c.summaries(added))

	c.renameRoom("Machine", "Bay 1")
	listed, err := c.Feeds.List(ctx, auth.Operator)
	require.NoError(t, err)
	require.Len(t, listed, 1)
	assert.Equal(t, "Bay 1", listed[0].Room)
	assert.Empty(t, listed[0].Warning)
	assert.Equal(t, []string{"Shockwave: Ann"}, c.summaries(added))

	require.NoError(t, c.Rooms.Remove(ctx, auth.Operator, "Bay 1"))
	c.addRoom("Bay 1", "Massage")
	orphan, err := c.Feeds.Change(ctx, auth.Operator, "machine", service.FeedChange{})
	require.NoError(t, err)
	assert.Contains(t, orphan.Warning, "its room has been removed")
	assert.Empty(t, c.summaries(added), "neither everyone's meetings nor those of the room's namesake")

	chosen, err := c.Feeds.Change(ctx, auth.Operator, "machine", service.FeedChange{Room: new("Bay 1")})
	require.NoError(t, err)
	assert.Empty(t, chosen.Warning)
	assert.Equal(t, []string{"Massage: Bob"}, c.summaries(added))

	_, err = c.Feeds.Change(ctx, auth.Operator, "machine", service.FeedChange{Room: new("")})
	require.NoError(t, err)
	assert.Len(t, c.summaries(added), 2)
}

func TestAFeedCanLeaveOutWhatWasBookedHere(t *testing.T) {
	t.Parallel()
	c := openClinic(t, apptest.Start(t))
	c.book("Ann", clinicLee, "", clinicNoon)
	all, err := c.Feeds.Add(t.Context(), auth.Operator, service.FeedSpec{Name: "all"})
	require.NoError(t, err)
	assert.Equal(t, []string{"Booking: Ann"}, c.summaries(all))

	others, err := c.Feeds.Add(t.Context(), auth.Operator, service.FeedSpec{Name: "others", ExcludeSource: " @Desk"})
	require.NoError(t, err)
	assert.Equal(t, booking.Desk, others.ExcludeSource)
	assert.Empty(t, c.summaries(others))
}
