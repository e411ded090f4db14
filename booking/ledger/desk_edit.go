package ledger

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
)

// Move asks for another time or host for a booking. It keeps its length.
type Move struct {
	Booking uuid.UUID
	// Start and Host stay as they are if they are not given.
	Start time.Time
	Host  string
	// From, if given, is the PlaceStamp of the booking as the person saw it.
	From string
	Override
}

// ErrMovedMeanwhile refuses a Move whose From is out of date.
var ErrMovedMeanwhile = apperr.Conflict.Errorf("nothing was changed, because this booking has been moved meanwhile")

// PlaceStamp changes when a booking, which must have a host, is moved.
func PlaceStamp(b booking.Booking) string {
	return b.Hosts[0].ID.String() + "@" + b.StartsAt.UTC().Format(time.RFC3339)
}

// Move moves a booking made here, which is checked as a new one is.
func (l *Ledger) Move(ctx context.Context, move Move, actor string) (booking.Booking, error) {
	if move.Start.IsZero() && move.Host == "" {
		return booking.Booking{}, apperr.Invalid.Errorf("say where to move it: give a start, a host or both")
	}
	change := deskChange{moved: true}
	moved, err := l.editAtDesk(ctx, move.Booking, actor, &change, func(edit deskEdit) (bool, error) {
		if !edit.record.Status.Live() {
			return false, apperr.Conflict.Errorf("this booking is canceled, so it cannot be moved; make a new one")
		}
		if move.From != "" && move.From != PlaceStamp(edit.record.Booking()) {
			return false, ErrMovedMeanwhile
		}
		was := meetingOf(edit.setup.Business, []*booking.Record{edit.record})
		meeting := was
		meeting.Start = cmp.Or(move.Start, was.Start).UTC().Truncate(time.Second)
		meeting.End = meeting.Start.Add(was.End.Sub(was.Start))
		if !booking.InRange(meeting.Start) || !booking.InRange(meeting.End) {
			return false, errYear
		}
		edit.fact.Start = meeting.Start
		edit.fact.End = meeting.End
		// Nobody has missed a visit that is still to come.
		if edit.record.Booking().NoShow && meeting.Start.After(edit.tx.Now) {
			edit.fact.NoShow = &booking.NoShow{Set: false, At: edit.fact.At}
		}
		if move.Host != "" {
			if err := edit.setup.assignHost(edit.fact, &meeting, move.Host); err != nil {
				return false, err
			}
		}
		sameHost := len(was.Hosts) > 0 && meeting.Hosts[0].ID == was.Hosts[0].ID
		if sameHost && meeting.Start.Equal(was.Start) {
			return false, nil
		}
		var err error
		change.despite, err = takeTime(ctx, edit.tx, edit.setup, meeting, move.Override)
		return true, err
	})
	return moved, l.withSuggestions(ctx, err)
}

// CancelAtDesk cancels a booking made here, at the wish of the given party.
func (l *Ledger) CancelAtDesk(
	ctx context.Context, id uuid.UUID, by booking.Party, reason, actor string,
) (booking.Booking, error) {
	if err := checkLength("the reason", reason, MaxNote); err != nil {
		return booking.Booking{}, err
	}
	return l.editAtDesk(ctx, id, actor, &deskChange{}, func(edit deskEdit) (bool, error) {
		edit.fact.State = booking.Canceled
		edit.fact.CancelReason = reason
		edit.fact.CanceledBy = by
		return edit.record.ProviderState() != booking.Canceled, nil
	})
}

// MarkAtDesk sets or lifts the no-show mark of a booking made here.
func (l *Ledger) MarkAtDesk(ctx context.Context, id uuid.UUID, noShow bool, actor string) (booking.Booking, error) {
	return l.editAtDesk(ctx, id, actor, &deskChange{}, func(edit deskEdit) (bool, error) {
		switch {
		case edit.record.Booking().NoShow == noShow:
			return false, nil
		case noShow && !edit.record.Status.Confirmed():
			return false, apperr.Conflict.Errorf("this booking is canceled, so it cannot be a no-show")
		case noShow && edit.record.MeetingState.Start.After(edit.tx.Now):
			return false, apperr.Conflict.Errorf("this booking has not begun, so it cannot be a no-show yet")
		}
		edit.fact.NoShow = &booking.NoShow{Set: noShow, At: edit.fact.At}
		return true, nil
	})
}

// deskEdit is a booking made here, under the lock, and the fact to fill in for it.
type deskEdit struct {
	tx     *changelog.Tx
	setup  *setup
	record *booking.Record
	fact   *booking.Fact
}

// editAtDesk adds the fact that fill completes, unless that reports that there is nothing to change.
func (l *Ledger) editAtDesk(
	ctx context.Context, id uuid.UUID, actor string, change *deskChange, fill func(deskEdit) (bool, error),
) (booking.Booking, error) {
	var edited booking.Booking
	err := l.write(ctx, func(tx *changelog.Tx, p *setup) error {
		_, record, err := seatsWith(ctx, tx, id)
		if err != nil {
			return err
		}
		if record.Source() != booking.Desk {
			return apperr.Conflict.Errorf("this booking was not made here, so it has to be changed where it was made")
		}
		// A fact counts by its time, and a replica's clock can be behind.
		fact := booking.Fact{URI: record.URI, At: tx.Now}
		if newest := record.NewestFact(); !fact.At.After(newest) {
			fact.At = newest.Add(time.Microsecond)
		}
		changes, err := fill(deskEdit{tx: tx, setup: p, record: record, fact: &fact})
		switch {
		case err != nil:
			return err
		case changes:
			edited, err = l.applyAtDesk(ctx, tx, fact, actor, *change)
		default:
			edited, err = readBooking(ctx, tx, id)
		}
		return err
	})
	return edited, err
}
