package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/apptest"
	"slotkeeper/internal/testkit/pgtest"
	"slotkeeper/webhook/source"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	lee = bodies.Person{Name: "Dr Lee", Email: "lee+desk@example.com"}
	kim = bodies.Person{Name: "Dr Kim", Email: "kim@example.com"}
	// ten is 10:00 on a day that stays in the future.
	ten = time.Date(2130, 3, 4, 10, 0, 0, 0, time.UTC)
)

type fixture struct {
	*apptest.App
	t      *testing.T
	clinic *apptest.Source
	tokens map[auth.Role]string
	made   time.Time
}

func newFixture(t *testing.T, options ...func(*app.Config)) *fixture {
	t.Parallel()
	f := &fixture{App: apptest.Start(t, options...), t: t, tokens: map[auth.Role]string{}}
	f.made = time.Now().Add(-time.Hour)
	t.Cleanup(client.CloseIdleConnections)
	f.clinic = f.NewSource(t, "clinic", "calcom", source.Settings{})
	for _, role := range []auth.Role{auth.Metrics, auth.Reader, auth.Staff, auth.Admin} {
		token, err := f.Tokens.Add(t.Context(), auth.Operator, string(role), role)
		require.NoError(t, err)
		f.tokens[role] = token.Secret
	}
	return f
}

// book sends an hour's booking for a guest, whose name is also its id at the provider.
func (f *fixture) book(name string, host bodies.Person, start time.Time) bodies.Booking {
	f.made = f.made.Add(time.Second)
	b := bodies.Booking{
		ID: name, Title: "Visit", Start: start, End: start.Add(time.Hour), Made: f.made,
		Hosts: []bodies.Person{host}, Invitee: bodies.Person{Name: name, Email: name + "@example.com"},
	}
	f.send(b.CalcomCreated())
	return b
}

func (f *fixture) cancel(b bodies.Booking) { f.send(b.Calcom(bodies.Canceled, time.Now())) }

func (f *fixture) send(body bodies.Body) {
	require.Equal(f.t, http.StatusAccepted, f.clinic.Send(f.t, body.JSON()))
	f.Settle(f.t)
}

func pathOf(b bodies.Booking) string { return "/bookings/" + booking.ID(b.CalcomURI()).String() }

var client = &http.Client{Transport: &http.Transport{}, Timeout: apptest.Patience}

type answer struct {
	status int
	header http.Header
	body   io.Reader
}

// ask makes a request with pairs of header names and values. The body stays open until the test ends.
func ask(t *testing.T, method, url string, headers ...string) answer {
	t.Helper()
	return send(t, method, url, "", headers...)
}

// send is ask with a body.
func send(t *testing.T, method, url, body string, headers ...string) answer {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := client.Do(req)
	require.NoError(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	return answer{resp.StatusCode, resp.Header, resp.Body}
}

func (a answer) text(t *testing.T) string {
	t.Helper()
	text, err := io.ReadAll(a.body)
	require.NoError(t, err)
	return string(text)
}

// problem checks that the answer is a problem with this status, and returns its detail.
func (a answer) problem(t *testing.T, status int) string {
	t.Helper()
	var p struct {
		Title, Detail string
		Status        int
	}
	text := a.text(t)
	require.Equal(t, status, a.status, text)
	require.NoError(t, json.Unmarshal([]byte(text), &p), text)
	assert.Equal(t, "application/problem+json", a.header.Get("Content-Type"))
	assert.Equal(t, status, p.Status)
	assert.Equal(t, http.StatusText(status), p.Title)
	return p.Detail
}

func (f *fixture) as(role auth.Role, method, path string, headers ...string) answer {
	f.t.Helper()
	return ask(f.t, method, f.URL+"/api/v1"+path, append(headers, "Authorization", "Bearer "+f.tokens[role])...)
}

// call takes a route like "POST /bookings".
func (f *fixture) call(role auth.Role, route, body string, headers ...string) answer {
	f.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	return send(f.t, method, f.URL+"/api/v1"+path, body, append(headers, "Authorization", "Bearer "+f.tokens[role])...)
}

// created checks that the answer is a 201, and returns its body.
func (a answer) created(t *testing.T) string {
	t.Helper()
	text := a.text(t)
	require.Equal(t, http.StatusCreated, a.status, text)
	return text
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func (f *fixture) get(path string, headers ...string) answer {
	f.t.Helper()
	return f.as(auth.Reader, http.MethodGet, path, headers...)
}

func decode[T any](t *testing.T, a answer) (value T) {
	t.Helper()
	text := a.text(t)
	require.Equal(t, http.StatusOK, a.status, text)
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

type page[T any] struct {
	Data []T
	Next *string `json:"next_cursor"`
}

// all follows a list's cursors, one item at a time. path ends in "?" or "&".
func all[T any](f *fixture, path string) (items []T) {
	f.t.Helper()
	for cursor := ""; ; {
		p := decode[page[T]](f.t, f.get(path+"limit=1&cursor="+cursor))
		require.NotNil(f.t, p.Data)
		require.LessOrEqual(f.t, len(p.Data), 1)
		items = append(items, p.Data...)
		if p.Next == nil {
			return items
		}
		cursor = *p.Next
	}
}
