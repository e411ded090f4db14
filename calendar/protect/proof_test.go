package protect

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/directory"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/calcom"
	"slotkeeper/webhook/source"
)

var noon = time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC)

// period counts minutes from noon.
func period(start, end int) booking.Period {
	return booking.Period{
		Start: noon.Add(time.Duration(start) * time.Minute),
		End:   noon.Add(time.Duration(end) * time.Minute),
	}
}

func proved() proof {
	return proof{}.after(observation{compared: true, witness: period(600, 630), mayLag: true}, "Calendly", noon)
}

func TestAProofAges(t *testing.T) {
	assert.Equal(t, Protected, proved().state(noon.Add(answerLife-time.Second)))
	assert.Equal(t, Unproved, proved().state(noon.Add(answerLife)), "nobody has asked since")

	for age, want := range map[time.Duration]State{proofLife - time.Second: Protected, proofLife: Unproved} {
		later := noon.Add(age)
		assert.Equal(t, want, proved().after(observation{}, "Calendly", later).state(later), "nothing to block for %s", age)
	}
}

func TestANewTimeMayLagAndAProvedOneMayNot(t *testing.T) {
	missesNew := observation{compared: true, missing: []booking.Period{period(700, 730)}, mayLag: true}
	lagging := proved().after(missesNew, "Calendly", noon)
	assert.Equal(t, Unproved, lagging.state(noon))
	assert.False(t, lagging.Alarm)

	later := noon.Add(lagAllowed)
	missesAnother := observation{compared: true, missing: []booking.Period{period(800, 830)}, mayLag: true}
	assert.False(t, lagging.after(missesAnother, "Calendly", later).Alarm, "each time has its own allowance")
	lost := lagging.after(missesNew, "Calendly", later)
	assert.Equal(t, Caught, lost.state(later))
	assert.True(t, lost.Alarm)

	assert.True(t, lost.after(observation{mayLag: true}, "Calendly", later).Alarm, "the time has merely passed")
	noWitness := lost.after(observation{compared: true, mayLag: true}, "Calendly", later)
	assert.False(t, noWitness.Alarm)
	assert.Equal(t, Unproved, noWitness.state(later), "the old proof has been refuted")

	missesWitness := observation{compared: true, missing: []booking.Period{period(600, 630)}, mayLag: true}
	assert.True(t, proved().after(missesWitness, "Calendly", noon).Alarm)

	missesNew.leftOut = "salon"
	assert.Equal(t, MendCalendar, lagging.after(missesNew, "Calendly", later).Step)
}

func TestAnOutageRaisesAnAlertOnlyIfItLasts(t *testing.T) {
	evidence := proved()
	for range failuresForAlarm {
		assert.False(t, evidence.Alarm)
		evidence = evidence.afterError(apperr.Upstream.Errorf("Calendly answered 503"), noon)
		assert.Equal(t, Unproved, evidence.state(noon))
	}
	assert.True(t, evidence.Alarm)
	assert.True(t, proved().afterError(apperr.Upstream.Errorf("%w", provider.ErrToken), noon).Alarm)
}

func TestOnlyAnEdgeThatNothingElseExplainsIsEvidence(t *testing.T) {
	key := uuid.New()
	entry := period(60, 90)
	for name, c := range map[string]struct {
		other, seen booking.Period
		want        bool
	}{
		"seen as written":                    {other: period(0, 30), seen: entry, want: true},
		"joined to an earlier event":         {other: period(30, 60), seen: period(30, 90), want: true},
		"an event at the same times":         {other: entry, seen: entry},
		"inside a known event":               {other: period(0, 120), seen: period(0, 120)},
		"inside an event that we do not see": {other: period(0, 30), seen: period(45, 120)},
		"an event that ends as it starts":    {other: period(0, 30), seen: period(45, 60)},
	} {
		known := []knownTime{{key: key, Period: entry}, {key: uuid.New(), Period: c.other}}
		witness := witnessAmong(edgesOf(key, entry, known), []booking.Period{c.seen})
		assert.Equal(t, c.want, witness == entry, name)
	}
}

func TestAPartThatIsNotSeenCountsButRoundingDoesNot(t *testing.T) {
	taken := []booking.Period{period(0, 60)}
	rounded := booking.Period{Start: noon.Add(59 * time.Second), End: noon.Add(time.Hour)}
	assert.Empty(t, unseen(taken, []booking.Period{rounded}))
	assert.Empty(t, unseen(taken, []booking.Period{period(30, 60), period(0, 30)}))
	assert.Equal(t, []booking.Period{period(45, 60)}, unseen(taken, []booking.Period{period(0, 45)}))
}

// draft returns a Cal.com source that is stored nowhere, and never called.
func draft(t *testing.T, name string, settings source.Settings) *source.Source {
	src, err := source.NewStore(nil, nil, source.Providers{calcom.Provider{}}).Draft(name, "calcom", settings)
	require.NoError(t, err)
	return src
}

func TestAUserIsShownAllButTheBookingsOfTheirAccount(t *testing.T) {
	own := draft(t, "own", source.Settings{APIToken: "a"})
	r := roster{
		sources: []*source.Source{
			own,
			draft(t, "team", source.Settings{}),
			draft(t, "unbooked", source.Settings{APIToken: "b"}),
			draft(t, "second-user", source.Settings{APIToken: "c"}),
			draft(t, "other-server", source.Settings{APIToken: "d", APIURL: "https://cal.example.com/api/v2"}),
		},
		business: &business.Business{Directory: directory.New(nil, directory.Relations{})},
	}
	r.business.SetAccount("removed", own.Account())
	keys := map[string]string{"own": "7", "team": "7", "removed": "7", "second-user": "8", "other-server": "7"}
	for name, key := range keys {
		r.business.Register(name, booking.Identity{Key: key, Email: "ann@example.com"}, noon)
	}
	assert.Equal(t, []string{"own", "removed", "team", "unbooked"}, r.audience(own, "7").LeaveOut)
}

func TestHostedCalcomIsGivenNoLocalAddress(t *testing.T) {
	hosted := draft(t, "online", source.Settings{})
	check := func(publicURL string) error {
		p := &Protector{publicURL: func(context.Context) (string, error) { return publicURL, nil }}
		return p.checkPublicURL(t.Context(), hosted)
	}
	assert.ErrorContains(t, check("http://127.0.0.1:8080"), "cannot reach http://127.0.0.1:8080; start the server with")
	assert.NoError(t, check("https://bookings.example.com"))
}
