package ledger_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/ledger"
)

// found joins the URIs of the bookings that a filter lists.
func (f *fixture) found(filter ledger.Filter) string {
	f.Helper()
	return strings.Join(uris(f.list(filter)), " ")
}

// applyDetails books an hour for each of the details, under the URIs 0, 1 and so on.
func (f *fixture) applyDetails(all ...booking.Details) {
	f.Helper()
	for i, details := range all {
		fact := f.confirmed(fmt.Sprint(i), 60*i, "ann")
		fact.Details = details
		f.apply(fact)
	}
}

func (f *fixture) markNoShow(uri string, set bool) {
	f.Helper()
	fact := f.canceled(uri)
	fact.State = ""
	fact.NoShow = &booking.NoShow{Set: set, At: fact.At}
	f.apply(fact)
}

func named(name, email, phone string) booking.Details {
	return booking.Details{Invitee: booking.Invitee{Name: name, Email: email, Phone: phone}}
}

func TestSearchFindsAPhoneNumberHoweverEitherIsWritten(t *testing.T) {
	f := open(t)
	answered := named("Cy", "", "")
	answered.Answers = []booking.Answer{{Answer: "1985-03-12"}, {Answer: "Ring 0044 7700-900123, please"}}
	called := named("Flo", "", "")
	called.Location = booking.Location{Kind: booking.LocationPhone, Text: "+1 415-555-0123"}
	f.applyDetails(
		named("Ann", "", "+44 7700 900123"), named("Bob", "", "07700-900123"), answered, named("Di", "", "447700900123"),
		named("Ed", "", "+91 77009 00123"), called, named("Gil", "90012345@qq.example", "(515) 555-0123"))
	for query, want := range map[string]string{
		"+44 7700 900123": "0 1 2 3", "+44 (0)7700-900 123": "0 1 2 3", "00447700900123": "0 1 2 3",
		"44 7700 900123": "0 1 2 3", "tel:+447700900123": "0 1 2 3", "07700 900123": "0 1 2 3 4",
		"０７７００ ９００１２３": "0 1 2 3 4", "bob 07700 900123": "1", "07700900123 ann": "0",
		"900123": "0 1 2 3 4 6", "07700 9": "0 1 2 4", "+44 770": "0 1 2", "07700 900124": "",
		"(415) 555-0123": "5", "1 415 555 0123": "5", "+1 515 555 0123": "6", "555-0123": "5 6", "19850312": "",
		"415-555-0123 x12": "5", "4155550123, Ext. 12": "5", "Tel: 415 555 0123,": "5", "４１５ー５５５ー０１２３": "5",
		"90012345@qq.example": "6", "0000": "", "+": "", "#7700": "", "!no-show": "",
	} {
		assert.Equal(t, want, f.found(ledger.Filter{Query: query}), query)
	}
}

func TestSearchFindsOtherGuestsAndPartsOfUnspacedNames(t *testing.T) {
	f := open(t)
	party := named("Ann Ito", "ann@post.example", "")
	party.Guests = []string{"Lena.Berg@post.example", "o'hara@work.example"}
	f.applyDetails(party, named("山田太郎", "", ""), named("山田 花子", "", ""), named("김민수", "", ""),
		named("สมชายใจดี", "", ""), named("王Michael", "", ""), named("ジョーンズ", "", ""))
	for query, want := range map[string]string{
		"lena.berg@post.example": "0", "berg": "0", "ohara": "0", "太郎": "1", "田太": "1", "山田": "1 2", "田": "1 2",
		"山田 太郎": "1", "山田花子": "2", "민수": "3", "수": "3", "ใจดี": "4", "mich": "5", "ｼﾞｮｰﾝｽﾞ": "6", "ンズ": "6",
		"郎太": "", "chael": "",
	} {
		assert.Equal(t, want, f.found(ledger.Filter{Query: query}), query)
	}
}

func TestListsFilterByServiceRoomAndNoShow(t *testing.T) {
	f := open(t)
	f.applyDetails(
		booking.Details{Service: "Massage", ServiceID: "7"}, booking.Details{Service: "Massage, long", ServiceID: "8"},
		booking.Details{Service: "Sports massage", ServiceID: "7"}, booking.Details{Service: "Check-up"})
	settings := business.RoomSettings{Services: &[]string{"Massage, long", "Check-up"}}
	_, err := f.ChangeRoom(t.Context(), ledger.RoomChange{Name: "Blue room", New: true, RoomSettings: settings})
	require.NoError(t, err)
	f.markNoShow("0", true)
	f.markNoShow("1", true)
	f.markNoShow("3", true)
	f.markNoShow("3", false)

	assert.Equal(t, "0 2", f.found(ledger.Filter{Service: " SPORTS  massage"}), "it was renamed")
	assert.Equal(t, "0 2", f.found(ledger.Filter{Service: "Massage"}))
	assert.Empty(t, f.found(ledger.Filter{Service: "Check"}))
	assert.Equal(t, "1 3", f.found(ledger.Filter{Room: "blue room"}))
	assert.Equal(t, "0 1", f.found(ledger.Filter{NoShow: new(true)}))
	assert.Equal(t, "3", f.found(ledger.Filter{NoShow: new(false), Room: "Blue room", Host: "ann@hosts.example"}))
	_, err = f.Bookings(t.Context(), ledger.Filter{Room: "Red room"})
	assert.ErrorContains(t, err, "no room named")

	another := f.confirmed("4", 600, "ann")
	another.Details = booking.Details{Service: "Massage", ServiceID: "9"}
	f.apply(another)
	assert.Equal(t, "2", f.found(ledger.Filter{Service: "Sports massage"}), "another service has taken the old name")
	assert.Empty(t, f.faults())
}

func TestErasureReachesTheWords(t *testing.T) {
	f := open(t)
	own := named("山田太郎", "taro@post.example", "+44 7700 900123")
	own.Answers = []booking.Answer{{Answer: "020 7946 0018"}}
	others := named("Ann", "ann@home.example", "")
	others.Guests = []string{"taro@post.example"}
	f.applyDetails(own, others)
	_, err := f.Erase(t.Context(), "taro@post.example", "admin")
	require.NoError(t, err)
	var words string
	require.NoError(t, f.db.QueryRow(t.Context(), `SELECT trim(string_agg(words, ' ')) FROM bookings`).Scan(&words))
	assert.Equal(t, "ann home example", words)
}

func TestOlderBookingsAreIndexedLatestFirstWithoutAnEvent(t *testing.T) {
	f := open(t)
	const stored = 5200
	var facts []booking.Fact
	for i := range stored {
		fact := f.confirmed(fmt.Sprint(i), 60*i, "ann")
		fact.Details = named("Ann", "", fmt.Sprintf("07700 9%05d", i))
		fact.Service = "Check-up"
		facts = append(facts, fact)
	}
	f.apply(facts...)
	state := func() (digest string) {
		require.NoError(t, f.db.QueryRow(t.Context(), `
			SELECT md5(string_agg(b::text, '' ORDER BY id)) || (SELECT seq FROM changelog_head) FROM bookings b`).Scan(&digest))
		return digest
	}
	asWrittenNow := state()
	_, err := f.db.Exec(t.Context(), `UPDATE bookings SET words = 'ann'; INSERT INTO words_backlog DEFAULT VALUES`)
	require.NoError(t, err)

	page, err := f.Bookings(t.Context(), ledger.Filter{Query: "+44 7700 905199"})
	require.NoError(t, err)
	assert.Equal(t, []string{"5199"}, uris(page.Bookings))
	assert.True(t, page.Partial)
	assert.Len(t, f.list(ledger.Filter{Service: "Check-up", From: day.Add(5000 * time.Hour)}), 200)
	_, err = f.Bookings(t.Context(), ledger.Filter{Service: "Check-up"})
	require.ErrorIs(t, err, ledger.ErrStillIndexing)
	_, err = f.Bookings(t.Context(), ledger.Filter{Metadata: map[string]string{"user": "42"}})
	require.ErrorIs(t, err, ledger.ErrStillIndexing)

	require.NoError(t, f.IndexOlderBookings(t.Context()))
	page, err = f.Bookings(t.Context(), ledger.Filter{Query: "+44 7700 900000"})
	require.NoError(t, err)
	assert.Equal(t, []string{"0"}, uris(page.Bookings))
	assert.False(t, page.Partial)
	assert.Equal(t, asWrittenNow, state())
}
