package ledger

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/pg"
)

// Conflict is meetings that clash on one host or in one room, or that fall in one time off.
type Conflict struct {
	Cause booking.Cause
	// Resource is the host or the room. It is zero for everyone's time off.
	Resource booking.Resource
	// Capacity is how many meetings the room takes at once, if they clash in a room.
	Capacity int
	// TimeOff is set if that is the cause.
	TimeOff *booking.Absence
	// Start and End are those of the meetings together.
	Start, End time.Time
	// Meetings are the best-ranked of a clash, best first, and those in a time off by start. More counts the rest.
	Meetings []booking.Meeting
	More     int
	// Stamps holds, by booking id, the Stamp to send with a decision.
	Stamps map[uuid.UUID]string
}

// Conflicts returns those of the next limit meetings in conflict that are not over by now, soonest first.
func (l *Ledger) Conflicts(ctx context.Context, now time.Time, limit int) ([]Conflict, error) {
	return l.ConflictsOf(ctx, 0, now, limit)
}

// ConflictsOf is Conflicts for those in which a meeting of one host has lost or, with zero, anybody's.
func (l *Ledger) ConflictsOf(ctx context.Context, host booking.HostID, now time.Time, limit int) ([]Conflict, error) {
	open, args := openConflictsQuery(host, now, limit)
	records, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, scanRecord, seatsOf(open), args...)
	if err != nil {
		return nil, fmt.Errorf("read the meetings in conflict: %w", err)
	}
	losers, err := l.withTimeline(ctx, groupByMeeting(records))
	if err != nil {
		return nil, err
	}
	clashes, ids := distinctClashes(losers.clashingSlots())
	rivals, err := l.readMeetings(ctx, ids)
	if err != nil {
		return nil, err
	}

	conflicts := losers.underTimeOff()
	for _, cluster := range clashes {
		if conflict := rivals.clashOf(cluster); len(conflict.Meetings) > 1 {
			conflicts = append(conflicts, conflict)
		}
	}
	slices.SortStableFunc(conflicts, func(a, b Conflict) int { return a.Start.Compare(b.Start) })
	return conflicts, nil
}

// meetingSet is some meetings' bookings, with the slots at their times.
type meetingSet struct {
	seats map[uuid.UUID][]*booking.Record
	// firstSeats has one booking of each meeting, by start.
	firstSeats []*booking.Record
	around     booking.Timeline
}

func (l *Ledger) readMeetings(ctx context.Context, ids []uuid.UUID) (meetingSet, error) {
	if len(ids) == 0 {
		return meetingSet{}, nil
	}
	seats, err := seatsByMeeting(ctx, l.db, ids)
	if err != nil {
		return meetingSet{}, err
	}
	return l.withTimeline(ctx, seats)
}

func (l *Ledger) withTimeline(ctx context.Context, seats map[uuid.UUID][]*booking.Record) (meetingSet, error) {
	set := meetingSet{seats: seats}
	for _, records := range seats {
		set.firstSeats = append(set.firstSeats, records[0])
	}
	slices.SortFunc(set.firstSeats, byStart)
	var err error
	set.around, err = timelineAround(ctx, l.db, set.firstSeats...)
	return set, err
}

// clashingSlots returns the slots on which the meetings are outranked, and those that overlap them.
func (set meetingSet) clashingSlots() booking.Timeline {
	var slots []booking.Slot
	for _, seat := range set.firstSeats {
		for _, lost := range set.around.LostSlots(&seat.MeetingState, seat.Meeting()) {
			slots = append(slots, lost)
			for _, other := range set.around.Overlapping(&lost, math.MaxInt) {
				slots = append(slots, *other)
			}
		}
	}
	return booking.NewTimeline(distinctSlots(slots))
}

// distinctClashes returns the clusters, and the ids of the best-ranked meetings of each. Meetings
// that share several hosts or rooms form a cluster on each, of which it keeps one, a host's if it can.
func distinctClashes(timeline booking.Timeline) (clusters []booking.Cluster, meetingIDs []uuid.UUID) {
	seen := map[string]bool{}
	rooms := timeline.Rooms()
	for _, cluster := range slices.Concat(timeline[len(rooms):], rooms) {
		var uris []string
		for _, slot := range shownSlots(cluster) {
			uris = append(uris, slot.Meeting)
		}
		key := strings.Join(uris, "\n")
		if seen[key] {
			continue
		}
		seen[key] = true
		clusters = append(clusters, cluster)
		meetingIDs = append(meetingIDs, idsOf(uris)...)
	}
	return clusters, meetingIDs
}

// shownSlots picks up to MaxRivals slots of a cluster, by rank. In a large room,
// the best would all be active, so those in conflict get at least half of the places.
func shownSlots(cluster booking.Cluster) []*booking.Slot {
	var shown []*booking.Slot
	others := 0
	for _, slot := range cluster.Slots {
		if slot.Status != booking.SlotConflict {
			others++
			if others > booking.MaxRivals/2 && len(cluster.Slots) > booking.MaxRivals {
				continue
			}
		}
		shown = append(shown, slot)
	}
	return firstN(shown, booking.MaxRivals)
}

func (set meetingSet) clashOf(cluster booking.Cluster) Conflict {
	shown := shownSlots(cluster)
	conflict := Conflict{
		Resource: cluster.Resource,
		Start:    cluster.Start,
		End:      cluster.End,
		More:     len(cluster.Slots) - len(shown),
		Stamps:   map[uuid.UUID]string{},
	}
	for _, slot := range shown {
		records := set.seats[booking.ID(slot.Meeting)]
		if len(records) == 0 || !records[0].MeetingState.Status.Confirmed() {
			continue // the meeting has changed since its slot was read
		}
		conflict.Cause = records[0].MeetingState.CauseOn(cluster.Resource)
		conflict.Capacity = slot.Capacity
		set.addMeeting(&conflict, records)
	}
	return conflict
}

func (set meetingSet) addMeeting(conflict *Conflict, records []*booking.Record) {
	conflict.Meetings = append(conflict.Meetings, booking.MeetingOf(records))
	for _, record := range records {
		conflict.Stamps[booking.ID(record.URI)] = decisionStamp(record, set.around)
	}
}

// underTimeOff returns a conflict for each time off that any of the meetings falls in.
func (set meetingSet) underTimeOff() []Conflict {
	var conflicts []Conflict
	for _, seat := range set.firstSeats {
		state := &seat.MeetingState
		if state.Status != booking.StatusConflict {
			continue // it has changed since its slot was read
		}
		for _, absence := range state.UnexcusedTimeOff() {
			i := slices.IndexFunc(conflicts, func(c Conflict) bool { return c.TimeOff.ID == absence.ID })
			if i < 0 {
				i = len(conflicts)
				conflicts = append(conflicts, Conflict{
					Cause:    booking.Cause{Kind: booking.CauseTimeOff, Name: state.NameOf(absence.Resource)},
					Resource: absence.Resource,
					TimeOff:  &absence,
					Start:    state.Start,
					Stamps:   map[uuid.UUID]string{},
				})
			}
			conflict := &conflicts[i]
			if state.End.After(conflict.End) {
				conflict.End = state.End
			}
			set.addMeeting(conflict, set.seats[booking.ID(seat.Meeting())])
		}
	}
	return conflicts
}
