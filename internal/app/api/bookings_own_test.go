package api_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/internal/app/auth"
)

const annWithIDs = `{"host": 1, "starts_at": "2130-07-04 10:00", "ends_at": "2130-07-04 11:00",
	"invitee": {"name": "Ann", "email": "Ann+x@example.com"}, "metadata": {"user_id": "42", "a.b[c]": "d e"}}`

func (f *fixture) guestsFound(query string) (names []string) {
	f.t.Helper()
	for _, b := range all[booking.Booking](f, "/bookings?"+query+"&") {
		names = append(names, b.Invitee.Name)
	}
	return names
}

func TestAProgramFindsItsOwnUser(t *testing.T) {
	f := newClinic(t)
	f.book("bob", lee, ten)
	ann := f.bookHere(annWithIDs)
	decode[any](t, f.call(auth.Staff, "POST /bookings/"+ann.ID.String()+"/move", `{"starts_at": "2130-07-04 14:00"}`))

	for _, query := range []string{
		"metadata.user_id=42", "metadata[user_id]=+42", "metadata.a.b[c]=d+e&metadata.user_id=42",
		"email=ann+x@EXAMPLE.com", "email=ann%2Bx@example.com&metadata.user_id=42&updated_since=2020-01-01",
	} {
		assert.Equal(t, []string{"Ann"}, f.guestsFound(query), query)
	}
	assert.Empty(t, f.guestsFound("metadata.user_id=43"))
	for query, cause := range map[string]string{
		"metadata.user_id=":             "needs a key and a value",
		"metadata.=1":                   "needs a key and a value",
		"metadata.a=1&metadata[a]=2":    "more than once",
		"metadata=42":                   "metadata",
		"email=":                        "not one whole address",
		"email=ann":                     "not one whole address",
		"email=@example.com":            "not one whole address",
		"email=ann@":                    "not one whole address",
		"email=Ann+<ann@example.com>":   "not one whole address",
		"email=a@b.example,c@d.example": "not one whole address",
		"appointment_id=":               "not an appointment_id",
		"updated_since=yesterday-ish":   "updated_since",
		"email=a@example.com&limit=-1":  "limit",
		"email=a@example.com&cursor=no": "cursor",
	} {
		assert.Contains(t, f.get("/bookings?"+query).problem(t, http.StatusBadRequest), cause, query)
	}
}

func TestAFilterTellsNoMoreThanTheTokenGets(t *testing.T) {
	f := newClinic(t)
	f.bookHere(annWithIDs)
	limitTo := func(detail string) {
		code, _, stderr := f.Command(t, "", "token", "set", string(auth.Reader), "--detail", detail)
		require.Zero(t, code, stderr)
	}
	limitTo("contact")
	assert.Equal(t, []string{"Ann"}, f.guestsFound("email=ann+x@example.com"))
	f.get("/bookings?metadata.user_id=42").problem(t, http.StatusForbidden)
	limitTo("names")
	f.get("/bookings?email=ann+x@example.com").problem(t, http.StatusForbidden)
	assert.Equal(t, []string{"Ann"}, f.guestsFound("updated_since=2020-01-01"))
}

func TestAPollGoesOnFromAsOf(t *testing.T) {
	f := newClinic(t)
	first := decode[struct {
		AsOf string `json:"as_of"`
	}](t, f.get("/bookings?updated_since=1970-01-01"))
	require.NotEmpty(t, first.AsOf)
	f.book("bob", lee, ten) // dated an hour ago
	assert.Equal(t, []string{"bob"}, f.guestsFound("updated_since="+first.AsOf))

	later := url.QueryEscape(time.Now().Format(time.RFC3339Nano))
	assert.Empty(t, f.guestsFound("updated_since="+later))
	assert.NotContains(t, f.get("/bookings").text(t), "as_of")
	for _, never := range []string{"", "0001-01-01T00:00:00Z"} {
		assert.Contains(t, f.get("/bookings?updated_since="+never).text(t), "as_of", never)
		assert.Equal(t, []string{"bob"}, f.guestsFound("updated_since="+never), never)
	}
}

func TestACancellationHereSaysWhoseWishItWas(t *testing.T) {
	f := newClinic(t)
	for body, want := range map[string]booking.Party{
		"": booking.ByHost, `{"canceled_by": " Invitee"}`: booking.ByInvitee,
	} {
		ann := f.bookHere(annAtTen)
		assert.Nil(t, ann.CanceledBy)
		route := "POST /bookings/" + ann.ID.String() + "/cancel"
		f.call(auth.Staff, route, `{"canceled_by": "ann"}`).problem(t, http.StatusBadRequest)
		assert.Equal(t, &want, decode[booking.Booking](t, f.call(auth.Staff, route, body)).CanceledBy)
	}
	refusal := f.call(auth.Staff, "POST "+pathOf(f.book("bob", lee, ten))+"/cancel", `{"canceled_by": "invitee"}`)
	assert.Contains(t, refusal.problem(t, http.StatusBadRequest), "only a booking made here")
}
