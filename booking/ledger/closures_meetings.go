package ledger

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
)

// addMeetings returns those that take time, also the ones that the audience is not shown.
func (f *closureFinder) addMeetings(ctx context.Context, heads []MeetingHead, free bool) ([]MeetingHead, error) {
	requested, err := requestedSlotsOverlapping(ctx, f.ledger.db, f.throughout(f.audience.Resource))
	if err != nil {
		return nil, err
	}
	takeNoTime, err := f.takeNoTime(ctx, requested)
	if err != nil {
		return nil, err
	}
	heads = slices.DeleteFunc(heads, func(head MeetingHead) bool { return takeNoTime[head.ID] })
	leftOut, err := f.leftOut(ctx, heads)
	if err != nil {
		return nil, err
	}
	for _, head := range heads {
		if !leftOut[head.ID] {
			f.add(Closure{Kind: ClosedByMeeting, Key: head.ID, Start: head.Start, End: head.End, Free: free, Head: head})
		}
	}
	return heads, nil
}

// leftOut picks the meetings that are the audience's own.
func (f *closureFinder) leftOut(ctx context.Context, heads []MeetingHead) (map[uuid.UUID]bool, error) {
	picked := map[uuid.UUID]bool{}
	for _, head := range heads {
		if slices.Contains(f.audience.LeaveOut, head.Source) {
			picked[head.ID] = true
		}
	}
	if len(picked) == 0 || len(f.audience.OtherUsers) == 0 {
		return picked, nil
	}
	seatsOf, err := seatsByMeeting(ctx, f.ledger.db, slices.Collect(maps.Keys(picked)))
	if err != nil {
		return nil, err
	}
	isOwnUser := func(host booking.MeetingHost) bool {
		isHost := f.business.Resolve(host.Source, host.Key).ID == f.audience.Resource.Host()
		return isHost && !slices.Contains(f.audience.OtherUsers, host.Key)
	}
	for id, seats := range seatsOf {
		picked[id] = slices.ContainsFunc(seats, func(seat *booking.Record) bool {
			return seat.Status.Live() && slices.ContainsFunc(seat.MeetingState.Hosts, isOwnUser)
		})
	}
	return picked, nil
}

// takeNoTime picks, among the slots' meetings, the requests that have gone unpaid too long and
// the meetings that time off has put in conflict. It notes when the next request will lapse.
func (f *closureFinder) takeNoTime(ctx context.Context, slots []booking.Slot) (map[uuid.UUID]bool, error) {
	var ids []uuid.UUID
	for _, slot := range slots {
		if slot.Status == booking.SlotPending || slot.Status == booking.SlotConflict {
			ids = append(ids, booking.ID(slot.Meeting))
		}
	}
	picked := map[uuid.UUID]bool{}
	if len(ids) == 0 {
		return picked, nil
	}
	seatsOf, err := seatsByMeeting(ctx, f.ledger.db, ids)
	if err != nil {
		return nil, err
	}
	for id, seats := range seatsOf {
		state := &seats[0].MeetingState
		if state.Status.Confirmed() {
			picked[id] = state.Status == booking.StatusConflict && len(state.UnexcusedTimeOff()) > 0
			continue
		}
		lapse := lapseOf(seats)
		picked[id] = lapse.Before(f.now)
		if !picked[id] && lapse.Before(cmp.Or(f.found.ValidUntil, endOfTime)) {
			f.found.ValidUntil = lapse
		}
	}
	return picked, nil
}
