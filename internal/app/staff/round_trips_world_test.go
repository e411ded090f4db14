//go:build long

package staff_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/testkit/stafftest"
	"slotkeeper/internal/testkit/standin"
)

// many is more than a page's round trips may be, so that a page which reads some things one by one fails.
const many = maxRoundTrips + 1

// crowdedPractice has many of each thing that a page shows. Most bookings are those of the host who can sign in.
type crowdedPractice struct {
	*stafftest.Practice
	t *testing.T
	// names holds what stands in for each {name} in a path.
	names map[string]string
}

func newCrowdedPractice(t *testing.T) *crowdedPractice {
	p := &crowdedPractice{Practice: stafftest.OpenPractice(t), t: t, names: map[string]string{}}
	p.AddSources(t)
	p.AddMail(t)
	_, err := p.Users.Add(t.Context(), auth.Operator, hostUser, auth.Host, stafftest.Password, service.ForHost(p.Host))
	require.NoError(t, err)
	p.addSettings()
	p.addBookings()
	p.addFollowUps()
	p.addTroubles()
	return p
}

func (p *crowdedPractice) fill(path string) string {
	for name, value := range p.names {
		path = strings.ReplaceAll(path, "{"+name+"}", value)
	}
	return path
}

func (p *crowdedPractice) addSettings() {
	t := p.t
	admin := signedIn(t, p.Desk, stafftest.Admin)
	submit := func(path, form string) {
		got := admin.post(path, form)
		require.Less(t, got.status, http.StatusBadRequest, "%s: %s", path, got.text())
	}
	receiver := stafftest.Receiver(t, http.StatusOK, "")
	submit("/settings/calendar-account", "name=work&kind=microsoft&method=consent&client_id=app&secret=s")
	for i := range many {
		name := "n" + strconv.Itoa(i)
		submit("/settings/hosts", "name="+name+"&email="+name+"@example.com")
		submit("/settings/services", "length=45&name="+name)
		submit("/settings/sources", "provider=calcom&name="+name)
		submit("/settings/destinations",
			"kind=webhook&private=on&chooses=yes&events=alert.cleared&url="+receiver+"&name="+name)
		submit("/settings/calendars", "account=work&mode=read&host="+name+"@example.com&name="+name)
		submit("/settings/feeds", "detail=busy&host="+name+"@example.com&name="+name)
		submit("/settings/users", "role=staff&email=user-"+name+"@example.com")
		submit("/settings/tokens", "role=reader&name="+name)
		submit("/settings/room", "capacity=1&other_service="+name+"&name="+name)
	}
	// The more hosts there are, the shorter is the first part of a search for free times.
	for i := range 100 {
		submit("/settings/hosts", fmt.Sprintf("name=locum%d&email=locum%d@example.com", i, i))
	}
	submit("/settings/calendars", "account=work&mode=read&name=own&host="+p.Host)
}

func (p *crowdedPractice) addBookings() {
	t := p.t
	at := stafftest.At
	own := standin.HostName(0)
	var lost, request, online, inClass *standin.Seat
	for i := range many {
		day := 1 + i
		p.Calendly.Book(standin.Meeting{Start: at(day, 9)}, "Rhea Regular")
		lost = p.Calcom.Book(standin.Meeting{Start: at(day, 9)}, "Rhea Regular")
		request = p.Calcom.Book(standin.Meeting{Start: at(day, 9), Pending: true}, "Rita Request")
		online = p.Calendly.Book(standin.Meeting{Start: at(day, 11)}, "Bea Busy")
		inClass = p.Acuity.Book(standin.Meeting{Start: at(20, 9+float64(i)/2), Group: true}, "Cal Class")
		for _, host := range []string{"Morgan Vexley", own} {
			inRoom := stafftest.Visit("Guest of "+host, host, at(day, 14))
			inRoom.Title = "n" + strconv.Itoa(i)
			inRoom.EventType = inRoom.Title
			p.Clinic.Send(t, inRoom.CalendlyCreated().JSON())
		}
		p.Clinic.Send(t, stafftest.Visit("Rex Released", own, at(day, 16)).CalendlyCreated().JSON())
		p.BookHere(t, booking.Invitee{Name: "Dee Desk", Email: "dee@example.com"}, at(21, 9+float64(i)/2))
	}
	for _, api := range []*standin.Server{p.Calendly, p.Calcom, p.Acuity} {
		api.Flush()
		p.Settle(t)
	}
	// The last of these moves ends in a conflict.
	moved := p.Calendly.Book(standin.Meeting{Start: at(30, 9)}, "Mo Mover")
	for i := range many {
		moved = p.Calendly.Move(moved, at(many-i, 9), 0)
	}
	p.Calendly.Flush()
	p.Settle(t)
	for name, seat := range map[string]*standin.Seat{
		"lost": lost, "request": request, "online": online, "moved": moved, "seat": inClass,
	} {
		p.names[name] = stafftest.Path(seat.URI)
	}
}

func (p *crowdedPractice) addFollowUps() {
	t := p.t
	off, err := p.TimeOff.Add(t.Context(), auth.Operator,
		ledger.NewTimeOff{Host: p.Host, Start: stafftest.At(20, 0), End: stafftest.At(22, 0)})
	require.NoError(t, err)
	p.names["off"] = "/time-off/" + off.ID.String()
	_, err = p.FollowUp.StartStep(t.Context(), auth.Operator,
		followup.StepRequest{TimeOff: off.ID, Action: followup.AskAll}, service.InBackground)
	require.NoError(t, err)
	for _, b := range p.Ledger(t) {
		switch b.Invitee.Name {
		case "Rex Released":
			p.names["host"] = b.Hosts[0].ID.String()
			_, err = p.Bookings.Decide(t.Context(), auth.Operator, b.ID, booking.Release, "")
		case "Mo Mover":
			_, err = p.FollowUp.AddNote(t.Context(), auth.Operator, b.ID, followup.Called, "")
		case "Dee Desk":
			p.names["desk"] = pathOf(b)
		}
		require.NoError(t, err)
	}
}

// addTroubles stops the server, and then stores what its jobs would mend, or take minutes to bring about.
func (p *crowdedPractice) addTroubles() {
	t := p.t
	var reading ledger.Reading
	for i := range many {
		p.Clinic.Send(t, fmt.Appendf(nil, "not JSON %d", i))
		busy := stafftest.At(1+i, 11)
		reading.Times = append(reading.Times,
			ledger.OutsideTime{Key: booking.ID(busy.String()), Start: busy, End: busy.Add(time.Hour)})
	}
	p.Settle(t)
	parked, err := p.Deliveries.Parked(t.Context(), auth.Operator, 1)
	require.NoError(t, err)
	p.names["delivery"] = "/deliveries/" + parked[0].ID.String()
	p.Stop()

	reading.Name = "calendar"
	reading.Identity = 1
	require.NoError(t, ledger.New(p.DB, changelog.New(p.DB)).SetOutside(t.Context(), reading))
	_, err = p.DB.Exec(t.Context(), `
		UPDATE slots SET claim = claim - interval '1 hour';
		UPDATE outside_times SET seen_at = seen_at - interval '1 hour';
		UPDATE destinations SET seen = id; -- each is behind the log by another amount
		UPDATE instance SET secrets_dropped = true;
		INSERT INTO restores (backup_taken_at) VALUES (now());
		INSERT INTO refusals (source, cause, total, missed, run, detail, last_at, missed_at)
		SELECT name, 'bad_signature', 1, 1, 1, '', now(), now() FROM sources;
		INSERT INTO sync_repairs SELECT now(), source, uri, 'Moved.' FROM bookings WHERE source = 'calendly';
		INSERT INTO sync_notices (id, source, ref, kind, text)
		SELECT id, source, uri, 'advice', 'Look it up.' FROM bookings WHERE source = 'calendly'`)
	require.NoError(t, err)
}
