package ledger_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

func TestABookingHereIsRefusedForcedAndMoved(t *testing.T) {
	f := open(t)
	f.setPool(1, true)
	f.apply(f.inRoom("a", 600, 660))
	_, err := f.AddHost(t.Context(), "Lee@example.com", ledger.HostSettings{Name: new("Lee")})
	require.NoError(t, err)
	off, err := f.AddTimeOff(t.Context(), ledger.NewTimeOff{Host: "lee@example.com", Start: minute(540), End: minute(630)})
	require.NoError(t, err)
	asked := ledger.NewBooking{
		Host: "lee@example.com", Start: minute(600), End: minute(660), Service: "POOL", Invitee: booking.Invitee{Name: "Ada"},
	}

	_, err = f.Book(t.Context(), asked, "desk")
	taken, _ := errors.AsType[*ledger.TakenError](err)
	require.EqualError(t, err, "that time is not free: Lee has time off; pool is in use")
	assert.Equal(t, availability.RoomFull, taken.Obstacles[1].Kind)
	require.Len(t, taken.Suggestions, 3)
	assert.Equal(t, minute(660), taken.Suggestions[1].StartsAt)

	asked.Override = ledger.Override{Force: true, Seen: taken.Stamp}
	booked, err := f.Book(t.Context(), asked, "desk")
	require.NoError(t, err)
	assert.Equal(t, []string{"pool"}, booked.Rooms)
	f.expect(statuses{"a": active, booked.URI: active})
	_, err = f.Book(t.Context(), asked, "desk")
	require.ErrorContains(t, err, "Lee is booked with Ada", "force holds only for what was seen")

	_, err = f.SetTimeOff(t.Context(), off.ID, ledger.TimeOffSettings{End: new(minute(640))})
	require.NoError(t, err)
	f.expect(statuses{"a": active, booked.URI: conflict})
	conflicts, err := f.Conflicts(t.Context(), time.Now(), 10)
	require.NoError(t, err)
	require.Len(t, conflicts, 1)
	assert.Equal(t, booking.Cause{Kind: booking.CauseTimeOff, Name: "Lee"}, conflicts[0].Cause)

	forced := ledger.Move{Booking: booked.ID, Start: minute(645), Override: ledger.Override{Force: true}}
	_, err = f.Move(t.Context(), forced, "desk")
	require.NoError(t, err)
	f.expect(statuses{"a": active, booked.URI: active})
	_, err = f.Move(t.Context(), ledger.Move{Booking: booked.ID, Start: minute(660)}, "desk")
	require.NoError(t, err, "it is not in its own way")
	_, err = f.CancelAtDesk(t.Context(), booked.ID, booking.ByHost, "", "desk")
	require.NoError(t, err)
	f.expect(statuses{"a": active, booked.URI: booking.StatusCanceled})

	var history []string
	for _, entry := range f.get(booked.URI).History {
		if entry.Kind == booking.EntryDesk {
			history = append(history, entry.Sentence(""))
		}
	}
	assert.Equal(t, []string{
		"Desk booked it here, in spite of time off and a full room.",
		"Desk moved it, in spite of a full room.",
		"Desk moved it.",
		"Desk canceled it.",
	}, history)
}

// atDesk asks for an hour with a host of the fixture's, from a minute of the day.
func atDesk(host string, from int) ledger.NewBooking {
	return ledger.NewBooking{
		Host: host + "@hosts.example", Start: minute(from), End: minute(from + 60), Invitee: booking.Invitee{Name: "Ada"},
	}
}

func (f *fixture) book(asked ledger.NewBooking) booking.Booking {
	f.Helper()
	require.NoError(f, f.FinishReviews(f.Context()))
	made, err := f.Book(f.Context(), asked, "desk")
	require.NoError(f, err)
	return made.Booking
}

func TestAKeyGivesTheFirstAnswerAgain(t *testing.T) {
	f := open(t)
	f.apply(f.confirmed("a", 0, "ann"))
	asked := atDesk("ann", 30)
	asked.IdempotencyKey = "k"
	asked.Metadata = map[string]string{" file ": " 7 "}
	_, err := f.Book(t.Context(), asked, "desk")
	require.Equal(t, apperr.Conflict, apperr.KindOf(err))

	f.apply(f.canceled("a"))
	first := f.book(asked)
	_, err = f.CancelAtDesk(t.Context(), first.ID, booking.ByHost, "", "desk")
	require.NoError(t, err)
	assert.Equal(t, first, f.book(asked))

	another, err := f.Book(t.Context(), asked, "shop")
	require.NoError(t, err)
	assert.NotEqual(t, first.ID, another.ID, "each caller has keys of their own")
	asked.Note = "bring shoes"
	_, err = f.Book(t.Context(), asked, "desk")
	assert.Equal(t, apperr.Unprocessable, apperr.KindOf(err))
}

func TestARequestClosesItsTimeUnlessItStaysUnpaid(t *testing.T) {
	f := open(t)
	now := f.stopClock(booked.Add(29 * time.Minute))
	request := f.confirmed("request", 0, "ann")
	request.State = booking.Pending
	unpaid := f.confirmed("unpaid", 0, "bob")
	unpaid.State = booking.Pending
	unpaid.Payment = &booking.Payment{Amount: 100}
	f.apply(request, unpaid)
	_, err := f.Book(t.Context(), atDesk("bob", 0), "desk")
	require.ErrorContains(t, err, "bob has a request from Guest unpaid")

	*now = now.Add(2 * time.Minute)
	f.book(atDesk("bob", 0))
	_, err = f.Book(t.Context(), atDesk("ann", 0), "desk")
	require.ErrorContains(t, err, "ann has a request from Guest request")
}

func TestRemovingASourceLeavesWhatStaffPlannedForItsHosts(t *testing.T) {
	f := open(t)
	f.apply(f.confirmed("a", 0, "ann"), f.confirmed("b", 0, "bob"), f.confirmed("c", 0, "cy"))
	made := f.book(atDesk("ann", 60))
	for _, off := range []ledger.NewTimeOff{
		{Host: "bob@hosts.example", Start: minute(600), End: minute(900), Reason: "dentist"},
		{Host: "cy@hosts.example", Start: booked.AddDate(0, 0, -9), End: booked.AddDate(0, 0, -8), Reason: "measles"},
	} {
		_, err := f.AddTimeOff(t.Context(), off)
		require.NoError(t, err)
	}
	_, err := f.RemoveBookings(t.Context(), "clinic", noListers)
	require.NoError(t, err)
	f.expect(statuses{made.URI: active})
	_, err = f.Host(t.Context(), "cy@hosts.example")
	assert.Equal(t, apperr.NotFound, apperr.KindOf(err))
	reasons, err := pg.Column[string](t.Context(), f.db, `SELECT reason FROM time_off WHERE reason <> ''`)
	require.NoError(t, err)
	assert.Equal(t, []string{"dentist"}, reasons, "nobody could see or erase the other any more")

	f.applyFrom("again", f.confirmed("a", 60, "ann"), f.confirmed("b", 600, "bob"), f.confirmed("c", 0, "cy"))
	f.expect(statuses{made.URI: conflict, "a": active, "b": conflict, "c": active})
}

// The caller has waited for such changes, but another can begin before the booking has the lock.
func TestNothingIsTakenWhileAChangeHasNotReachedItsMeetings(t *testing.T) {
	f := open(t)
	f.setPool(1, true)
	request := f.confirmed("request", 300, "ann")
	request.State = booking.Pending
	f.apply(request, f.of("imported", "1", "", "swim"))
	earlier := f.book(atDesk("ann", 120))
	standings, err := f.Standings(t.Context(), "request")
	require.NoError(t, err)
	named := f.inRoom("named", 600, 660)
	named.ServiceID = "1"
	f.apply(named)

	asked := atDesk("ann", 0)
	asked.Service = "Pool"
	_, err = f.Book(t.Context(), asked, "desk")
	assert.Equal(t, apperr.Unavailable, apperr.KindOf(err))
	_, err = f.Move(t.Context(), ledger.Move{Booking: earlier.ID, Start: minute(0)}, "desk")
	assert.Equal(t, apperr.Unavailable, apperr.KindOf(err))
	assert.Equal(t, apperr.Unavailable, apperr.KindOf(f.Reserve(t.Context(), standings, "desk")))

	require.NoError(t, f.FinishReviews(t.Context()))
	_, err = f.Book(t.Context(), asked, "desk")
	assert.ErrorContains(t, err, "pool is in use")
}

func noListers(context.Context, pg.Querier, []string) (map[string]string, error) {
	return map[string]string{}, nil
}

func (f *fixture) sentences(uri string) (sentences []string) {
	f.Helper()
	for _, entry := range f.get(uri).History {
		sentences = append(sentences, entry.Sentence("Calendly"))
	}
	return sentences
}

func TestAHistoryTellsWhatTheDeskDidInOrder(t *testing.T) {
	f := open(t)
	now := f.stopClock(minute(600))
	f.apply(f.confirmed("a", 0, "ann"))
	asked := atDesk("ann", 0)
	asked.Force = true
	made, err := f.Book(t.Context(), asked, "command line")
	require.NoError(t, err)
	*now = minute(601)
	_, err = f.Move(t.Context(), ledger.Move{Booking: made.ID, Start: minute(120)}, "sam@example.com")
	require.NoError(t, err)
	for _, noShow := range []bool{true, false} {
		*now = now.Add(time.Minute)
		_, err = f.MarkAtDesk(t.Context(), made.ID, noShow, "sam@example.com")
		require.NoError(t, err)
	}
	assert.Equal(t, []string{
		"Command line booked it here, in spite of another booking.",
		"Command line decided to allow the overlap.",
		"sam@example.com moved it.",
		"The decision by command line to allow the overlap lapsed, because the time or the hosts changed.",
		"sam@example.com marked it as a no-show.",
		"sam@example.com lifted the no-show.",
	}, f.sentences(made.URI))
}

func TestAHistoryTellsAProvidersNoShowFromItsLifting(t *testing.T) {
	f := open(t)
	f.apply(f.confirmed("a", 0, "ann"))
	for i, noShow := range []bool{true, false} {
		fact := f.confirmed("a", 0, "ann")
		fact.NoShow = &booking.NoShow{Set: noShow, At: minute(i)}
		f.apply(fact)
	}
	assert.Equal(t, []string{
		"Calendly reported that it was marked as a no-show.",
		"Calendly reported that the no-show was lifted.",
	}, f.sentences("a")[1:])
}

func TestAMoveFromAPlaceThatWasLeftChangesNothing(t *testing.T) {
	f := open(t)
	f.apply(f.confirmed("a", 0, "ann"), f.confirmed("b", 0, "bob"))
	made := f.book(atDesk("ann", 60))
	for _, move := range []ledger.Move{{Start: minute(120)}, {Host: "bob@hosts.example"}} {
		move.Booking = made.ID
		move.From = ledger.PlaceStamp(made)
		moved, err := f.Move(t.Context(), move, "robin")
		require.NoError(t, err)
		_, err = f.Move(t.Context(), ledger.Move{Booking: made.ID, Start: minute(300), From: move.From}, "sam")
		require.ErrorIs(t, err, ledger.ErrMovedMeanwhile)
		assert.Equal(t, moved.Version, f.get(made.URI).Version)
		made = moved
	}
}

func TestARemovedHostComesBackWhenBookedHere(t *testing.T) {
	f := open(t)
	f.apply(f.confirmed("a", 0, "ann"))
	_, err := f.AddHost(t.Context(), "bob@hosts.example", ledger.HostSettings{})
	require.NoError(t, err)
	f.stopClock(minute(300))
	for _, name := range []string{"ann", "bob"} {
		require.NoError(t, f.RemoveHost(t.Context(), name+"@hosts.example"))
		f.book(atDesk(name, 600))
		host, err := f.Host(t.Context(), name+"@hosts.example")
		require.NoError(t, err)
		assert.False(t, host.Removed, name)
	}
}

func TestTimeOffThatIsStoredAlreadyForeseesNoNewConflict(t *testing.T) {
	f := open(t)
	f.apply(f.confirmed("a", 0, "ann"))
	asked := ledger.NewTimeOff{Host: "ann@hosts.example", Start: minute(0), End: minute(600)}
	_, err := f.AddTimeOff(t.Context(), asked)
	require.NoError(t, err)
	require.NoError(t, f.decide("a", booking.AllowOverlap, ""))

	effect, err := f.PreviewTimeOff(t.Context(), asked)
	require.NoError(t, err)
	assert.Equal(t, ledger.Effect{Meetings: 1}, effect)
	_, err = f.AddTimeOff(t.Context(), asked)
	require.NoError(t, err)
	f.expect(statuses{"a": active})

	asked.End = minute(601)
	effect, err = f.PreviewTimeOff(t.Context(), asked)
	require.NoError(t, err)
	assert.Equal(t, ledger.Effect{Meetings: 1, NewConflicts: 1}, effect)
}
