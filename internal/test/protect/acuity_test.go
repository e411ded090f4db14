package protect_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/alert"
	"slotkeeper/calendar/protect"
	"slotkeeper/internal/testkit/harness"
	"slotkeeper/internal/testkit/standin"
	"slotkeeper/internal/testkit/wait"
)

const (
	addBlock    = "POST /blocks"
	deleteBlock = "DELETE /blocks"
)

// ourBlocks returns the starts of the blocks that Slotkeeper has written for a host, in order.
func ourBlocks(api *standin.Server, host int) []time.Time {
	var starts []time.Time
	for _, block := range api.Blocks(host) {
		if strings.Contains(block.Notes, "Slotkeeper") {
			starts = append(starts, block.Start)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	return starts
}

func awaitBlocks(t *testing.T, api *standin.Server, host int, starts ...time.Time) {
	t.Helper()
	wait.ForSuccess(t, "the blocks of "+standin.HostName(host), func() error {
		if found := ourBlocks(api, host); !slices.EqualFunc(found, starts, time.Time.Equal) {
			return fmt.Errorf("they start at %v, and should at %v", found, starts)
		}
		return nil
	})
}

// obstacleTo returns why the desk cannot book a host at a time.
func (w *world) obstacleTo(host string, start time.Time) string {
	w.t.Helper()
	body := fmt.Sprintf(`{"host": %q, "starts_at": %q, "ends_at": %q, "invitee": {"name": "Pat Caller"}}`,
		host, start.Format(time.RFC3339), start.Add(standin.Length).Format(time.RFC3339))
	resp := w.Call(http.MethodPost, "/api/v1/bookings", body)
	require.NoError(w.t, resp.Expect(http.StatusConflict))
	return resp.Body
}

func TestAcuityHasABlockForEachTimeTakenElsewhere(t *testing.T) {
	t.Parallel()
	acuity, calcom := standin.Acuity(t), standin.Calcom(t)
	w := newWorld(t)
	w.connect("salon", acuity)
	w.connect("online", calcom)
	own := w.bookAnn(acuity, at(9))
	online := w.bookAnn(calcom, at(11))
	calendar := w.hostOfCalendar(acuity, ann)
	w.Run("host", "merge", email(ann), calendar)
	lunch := acuity.AddBlock(standin.Block{Host: ann, Start: at(12), End: at(13), Notes: "Dentist"})
	class := acuity.OfferClass(standin.Meeting{Host: ann, Start: at(16)})

	// Acuity's own blocks and classes count before anything is turned on.
	w.Run("source", "sync", "salon")
	assert.Contains(t, w.obstacleTo(email(ann), at(12)), `"kind":"busy"`)
	assert.NotContains(t, w.obstacleTo(email(ann), at(12)), "Dentist")
	w.obstacleTo(email(ann), at(16))
	assert.Zero(t, acuity.Calls(addBlock))
	w.expect(ann, "acuity", protect.Caught, protect.SwitchOn)

	w.Run("source", "protect", "salon")
	w.Run("source", "protect", "online")
	assert.Equal(t, []time.Time{at(11)}, ourBlocks(acuity, ann))
	w.expect(ann, "acuity", protect.Protected, "")
	w.expect(ben, "acuity", protect.Unproved, protect.MatchHost)
	assert.True(t, refuses(acuity, ann, at(11)))
	assert.True(t, refuses(calcom, ann, at(9)))
	assert.True(t, refuses(calcom, ann, at(16)), "a class with no sign-up is shown to the others")
	assert.False(t, refuses(calcom, ann, at(12)), "outside busy time is never passed on")

	_, err := acuity.TryMove(own, at(9).Add(10*time.Minute))
	require.NoError(t, err)
	pupil, err := acuity.TryJoin(class, "Jo Joiner")
	require.NoError(t, err)
	w.hear(acuity, pupil)

	// Our blocks are not read back as busy time, and a second run writes nothing.
	w.Run("source", "sync", "salon")
	assert.NotContains(t, w.obstacleTo(email(ann), at(11)), `"kind":"busy"`)
	w.Run("source", "protect", "salon")
	assert.Equal(t, [2]int{1, 0}, [2]int{acuity.Calls(addBlock), acuity.Calls(deleteBlock)})

	phoned := w.bookHere(email(ann), at(14))
	awaitBlocks(t, acuity, ann, at(11), at(14))
	w.post(phoned+"/move", fmt.Sprintf(`{"starts_at": %q}`, at(15).Format(time.RFC3339)))
	calcom.Cancel(online, "")
	calcom.Flush()
	awaitBlocks(t, acuity, ann, at(15))

	// A split takes away what the merge brought.
	w.Run("host", "split", "salon", acuity.HostKey(ann))
	awaitBlocks(t, acuity, ann)
	assert.False(t, refuses(calcom, ann, at(16)))

	// Everyone's time off reaches calendars that were never booked, and one that comes later.
	w.Run("time-off", "add", "--everyone", "--from", at(48).Format(time.RFC3339), "--to", at(72).Format(time.RFC3339))
	awaitBlocks(t, acuity, cleo, at(48))
	newcomer := len(standin.Hosts)
	acuity.Edit(func() { acuity.HostCount++ })
	w.Run("source", "set", "salon", "--tolerance", "6m") // this spares the minute's wait
	awaitBlocks(t, acuity, newcomer, at(48))

	w.Run("source", "protect", "salon", "--off", "--host", w.hostOfCalendar(acuity, cleo))
	assert.Empty(t, acuity.Blocks(cleo))
	w.Run("host", "remove", w.hostOfCalendar(acuity, ben))
	awaitBlocks(t, acuity, ben)
	assert.Contains(t, w.Fail("source", "set", "salon", "--api-url", standin.Acuity(t).URL), "first turn protection off")

	w.Run("source", "remove", "salon")
	assert.Empty(t, acuity.Blocks(newcomer))
	require.Len(t, acuity.Blocks(ann), 1)
	assert.Equal(t, lunch, acuity.Blocks(ann)[0].ID)
	w.bookHere(calendar, at(12)) // what was read through the source is forgotten
}

func TestTwoSourcesOnOneAccountShareTheirBlocks(t *testing.T) {
	t.Parallel()
	acuity := standin.Acuity(t)
	w := newWorld(t)
	w.connect("salon", acuity)
	w.bookAnn(acuity, at(9))
	w.connect("second", acuity)
	w.bookHere(w.hostOfCalendar(acuity, ann), at(11))
	w.Run("source", "protect", "second")
	w.Run("source", "protect", "salon")
	w.bookAnn(acuity, at(10))
	w.check()
	assert.Equal(t, []time.Time{at(11)}, ourBlocks(acuity, ann), "neither source's bookings are blocked")
	w.expect(ann, "acuity", protect.Protected, "")

	result := harness.RunJSON[protect.ProtectionResult](w.Instance, "source", "protect", "second", "--off")
	assert.Contains(t, result.Warning, "stay protected through salon")
	w.Run("source", "remove", "second")
	w.check()
	assert.Equal(t, [2]int{1, 0}, [2]int{acuity.Calls(addBlock), acuity.Calls(deleteBlock)})
	assert.Equal(t, "salon", w.status(ann, "acuity").Source)
	w.post("/api/v1/sources/salon/protect", `{"off": true}`)
	assert.Empty(t, acuity.Blocks(ann))
}

func TestABlockWhoseMarkWasTakenOutIsLeftAlone(t *testing.T) {
	t.Parallel()
	acuity := standin.Acuity(t)
	w := newWorld(t)
	w.connect("salon", acuity)
	w.bookAnn(acuity, at(9))
	w.bookHere(w.hostOfCalendar(acuity, ann), at(11))
	w.Run("source", "protect", "salon")

	edited := acuity.Blocks(ann)[0].ID
	acuity.SetBlockNotes(edited, "Keep this free")
	w.check()
	assert.Equal(t, []time.Time{at(11)}, ourBlocks(acuity, ann))
	w.Run("source", "protect", "salon", "--off")
	require.Len(t, acuity.Blocks(ann), 1)
	assert.Equal(t, edited, acuity.Blocks(ann)[0].ID)
}

func TestBlocksThatCannotBeReadKeepTheLastResultAndRaiseAnAlert(t *testing.T) {
	t.Parallel()
	acuity := standin.Acuity(t)
	w := newWorld(t)
	w.connect("salon", acuity)
	w.bookAnn(acuity, at(9))
	host := w.hostOfCalendar(acuity, ann)
	lunch := acuity.AddBlock(standin.Block{Host: ann, Start: at(12), End: at(13), Weekly: true})
	w.Run("source", "sync", "salon")
	nextWeek := at(12).In(standin.AcuityZone).AddDate(0, 0, 7)
	w.obstacleTo(host, nextWeek)

	// It fails more often than the server could read by itself meanwhile.
	const failures = 5
	acuity.RemoveBlock(lunch)
	acuity.Spoil("GET /blocks", slices.Repeat([]standin.Fault{standin.Body(`[{"id": 1}]`)}, failures)...)
	w.Run("source", "sync", "salon")
	w.obstacleTo(host, nextWeek)
	db, err := pgx.Connect(t.Context(), w.DatabaseURL)
	require.NoError(t, err)
	_, err = db.Exec(t.Context(), `UPDATE unread_sources SET since = since - interval '10 minutes'`)
	require.NoError(t, err)
	require.NoError(t, db.Close(t.Context()))
	assert.Contains(t, w.awaitAlert(alert.ProtectionUnread).Message, "a block lacks its id, its start or its end")

	for range failures {
		w.Run("source", "sync", "salon")
	}
	w.awaitNoAlert(alert.ProtectionUnread)
	w.bookHere(host, nextWeek)
}
