package booking_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
)

const gus = "gus@mail.example"

func erasedAt(at int, emails ...string) booking.Erasures {
	e := booking.Erasures{}
	for _, email := range emails {
		e[booking.EmailDigest(email)] = minute(at)
	}
	return e
}

func byGus(f *booking.Fact) { f.Invitee = booking.Invitee{Name: "Gustav", Email: gus} }

func stored(t *testing.T, r *booking.Record) string {
	text, err := json.Marshal(r)
	require.NoError(t, err)
	return string(text)
}

func TestAnAddressIsFoundInAnySpelling(t *testing.T) {
	e := erasedAt(0, gus, "o'neil+x@mail.example", "r&d@mail.example", "zoë@bücher.example")
	for text, want := range map[string]string{
		"Write to GUS@Mail.Example.":                  "Write to [erased].",
		"<gus@mail.example>,'gus@mail.example'":       "<[erased]>,'[erased]'",
		"“gus@mail.example” or\u00a0gus@mail.example": "“[erased]” or\u00a0[erased]",
		"gus@mail.example's, well...gus@mail.example": "[erased]'s, well...[erased]",
		"请发gus@mail.example谢谢":                        "请发[erased]谢谢",
		`"one\ngus@mail.example\ttwo"`:                `"one\n[erased]\ttwo"`,
		`\u003cgus\u0040mail.example\u003e`:           `\u003c[erased]\u003e`,
		`o\u0027neil\u002Bx@mail.example`:             "[erased]",
		"/book?email=gus%40mail.example&x=1":          "/book?email=[erased]&x=1",
		"to=r&d@mail.example":                         "to=[erased]",
		`ZOË@bücher.example zo\u00eb@bücher.example`:  "[erased] [erased]",
	} {
		assert.Equal(t, want, e.RedactEmails(text))
		assert.True(t, e.Mentioned([]byte(text)), text)
	}
	for _, other := range []string{
		"angus@mail.example", "a.gus@mail.example", "égus@mail.example",
		"gus@mail.example.org", "gus@mail.examples", `@@ % \ \u00 %4`,
	} {
		assert.False(t, e.Mentioned([]byte(other)), other)
	}
}

func TestErasingAGuestLeavesTheRestOfABooking(t *testing.T) {
	r := record("a", confirmed(1, func(f *booking.Fact) {
		f.Invitee = booking.Invitee{Name: "Ida (for " + gus + ")", Email: "ida@mail.example"}
		f.Guests = []string{"GUS@mail.example", "Gus <" + gus + ">", "kim@mail.example"}
		f.Answers = []booking.Answer{{Question: "Is " + gus + " coming?", Answer: "Yes:\n" + gus}}
		f.Metadata = map[string]string{gus: gus}
		f.Location = booking.Location{Kind: booking.LocationOnline, JoinURL: "https://call.example/?cc=gus%40mail.example"}
	}))
	erasedAt(5, gus).Erase(r)
	require.NotContains(t, stored(t, r), "gus")
	require.Equal(t, "ida@mail.example", shown(r).Invitee.Email)
	require.Equal(t, []string{"kim@mail.example"}, shown(r).Guests)
}

func TestMetadataKeysThatBecomeOneAlwaysKeepTheSameValue(t *testing.T) {
	for range 100 {
		fact := confirmed(1, func(f *booking.Fact) {
			f.Metadata = map[string]string{gus: "1", "GUS@mail.example": "2", "user": "3"}
			f.Metadata[" user"] = "4"
		})
		require.NoError(t, fact.Clean())
		r := record("a", fact)
		erasedAt(5, gus).Erase(r)
		require.Equal(t, map[string]string{"[erased]": "2", "user": "4"}, shown(r).Metadata)
	}
}

func TestOnlyANewBookingBringsDetailsBack(t *testing.T) {
	e := erasedAt(5, gus)
	scrubAndAdd := func(facts ...booking.Fact) *booking.Record {
		r := record("a")
		for _, f := range facts {
			e.Scrub(r, &f)
			r.AddFact(f)
		}
		return r
	}
	mark := booking.Fact{At: minute(9), NoShow: &booking.NoShow{Set: true, At: minute(9), Email: gus}}
	for name, old := range map[string]facts{
		"a late delivery":         {confirmed(1, byGus), canceled(8, byGus), mark},
		"a later change":          {confirmed(1, byGus), confirmed(8, byGus, moved)},
		"a cancellation alone":    {canceled(8, byGus)},
		"a no-show alone":         {mark},
		"a fetch of an older one": {confirmed(8, byGus, fetched, made(1))},
	} {
		for order := range orders(old) {
			assert.NotRegexp(t, "(?i)gus", stored(t, scrubAndAdd(order...)), name)
		}
	}
	for order := range orders(facts{confirmed(6, byGus), canceled(8, byGus)}) {
		assert.Equal(t, "Gustav", shown(scrubAndAdd(order...)).Invitee.Name)
	}
}

func FuzzRedactEmails(f *testing.F) {
	f.Add(`"a\\` + gus + `%40@\u0040 ` + gus + "@" + gus)
	e := erasedAt(0, gus)
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, e.Mentioned([]byte(text)), e.RedactEmails(text) != text)
		require.NotContains(t, e.RedactEmails(text+" "+gus+" "+text), " "+gus+" ")
	})
}
