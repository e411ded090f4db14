package ledger

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slotkeeper/booking"
)

// trackedMeeting is one meeting of a change.
type trackedMeeting struct {
	uri string
	// seats are its bookings after the change.
	seats []*booking.Record
	// before is its state as stored, and after is its state with the change.
	before booking.MeetingState
	after  booking.MeetingState
	// storedRevision is the highest revision among its stored bookings.
	storedRevision booking.Revision
	// lostSeat says that a booking has left it.
	lostSeat bool
}

// ranking is the meetings of a change, set against the other meetings at their times.
type ranking struct {
	meetings []*trackedMeeting
	byURI    map[string]*trackedMeeting
	// neighbors are the stored slots of other meetings that overlap these meetings.
	neighbors []booking.Slot
	// timeline holds the neighbors, and the slots that these meetings have after the change.
	timeline booking.Timeline
	// recordsAdded counts the change's records whose meetings are among these.
	recordsAdded int
}

func newRanking(size int) *ranking {
	return &ranking{byURI: make(map[string]*trackedMeeting, size)}
}

// rankMeetings derives the state of each meeting of the change, decides which of them are in
// conflict, gives the active ones a unit in each of their rooms, and gives each booking its meeting's state.
func (c *change) rankMeetings(ctx context.Context) (*ranking, error) {
	r := newRanking(len(c.records))
	// Making room for a meeting can bring more meetings into the change, which must then be ranked too.
	for r.recordsAdded < len(c.records) {
		if err := c.addMeetingsAndNeighbors(ctx, r); err != nil {
			return nil, err
		}
		r.judge(c.tx.Now)
		if err := c.giveUnits(ctx, r); err != nil {
			return nil, err
		}
	}
	for _, meeting := range r.meetings {
		for _, seat := range meeting.seats {
			seat.SetMeetingState(meeting.after)
		}
	}
	return r, nil
}

// addMeetingsAndNeighbors brings the ranking up to the change's records.
//
// Taking or freeing a time can change the status of a neighboring meeting, which is then loaded into
// the change too. That spreads no further: a meeting outranks the same others whatever its own status.
func (c *change) addMeetingsAndNeighbors(ctx context.Context, r *ranking) error {
	for r.recordsAdded < len(c.records) {
		meetings := r.addMeetings(c, c.records[r.recordsAdded:])
		r.recordsAdded = len(c.records)
		times, takenOrFreed := timesOf(meetings)
		found, err := takenSlotsOverlapping(ctx, c.tx, times)
		if err != nil {
			return err
		}
		r.neighbors = distinctSlots(append(r.neighbors, found...))
		r.rebuildTimeline()
		c.requestAffectedNeighbors(r, takenOrFreed)
		if err := c.loadRequested(ctx); err != nil {
			return err
		}
	}
	return nil
}

// judge gives each meeting its status.
func (r *ranking) judge(now time.Time) {
	anyChanged := false
	for _, meeting := range r.meetings {
		inTimeline := meeting.after.Status
		r.timeline.Judge(&meeting.after, meeting.uri, cmp.Or(meeting.before.ConflictSince, now))
		anyChanged = anyChanged || meeting.after.Status != inTimeline
	}
	if anyChanged {
		// Listing rivals and giving units need the true statuses.
		r.rebuildTimeline()
	}
}

// addMeetings adds the meetings that the records were in or are in now, and returns
// them. It derives the new state of each, in which a confirmed meeting is still active.
func (r *ranking) addMeetings(c *change, records []*trackedRecord) []*trackedMeeting {
	firstNew := len(r.meetings)
	for _, tracked := range records {
		if tracked.before.booking != nil {
			old := r.findOrCreate(tracked.before.meeting)
			old.before = tracked.before.meetingState
			old.storedRevision = old.storedRevision.Max(tracked.Revision)
			if !tracked.Described() || tracked.Meeting() != old.uri {
				old.lostSeat = true
			}
		}
		if tracked.Described() {
			current := r.findOrCreate(tracked.Meeting())
			current.seats = append(current.seats, tracked.Record)
		} else {
			tracked.SetMeetingState(booking.MeetingState{})
		}
	}
	added := r.meetings[firstNew:]
	for _, meeting := range added {
		if len(meeting.seats) > 0 {
			meeting.after = booking.MeetingStateOf(meeting.seats, c.setup, c.tx.Now)
			meeting.keepUnits()
		}
	}
	return added
}

func (r *ranking) findOrCreate(uri string) *trackedMeeting {
	meeting := r.byURI[uri]
	if meeting == nil {
		meeting = &trackedMeeting{uri: uri}
		r.meetings = append(r.meetings, meeting)
		r.byURI[uri] = meeting
	}
	return meeting
}

// timesOf returns the slots that the meetings have or had, at which their neighbors must be looked up.
// takenOrFreed holds only those of meetings whose time, hosts or rank changed.
func timesOf(meetings []*trackedMeeting) (times []booking.Slot, takenOrFreed booking.Timeline) {
	times = make([]booking.Slot, 0, len(meetings))
	changed := make([]booking.Slot, 0, len(meetings))
	for _, meeting := range meetings {
		before := meeting.before.Contested(meeting.uri)
		after := meeting.after.Contested(meeting.uri)
		times = append(times, after...)
		if !slices.EqualFunc(before, after, equalButForStatus) {
			times = append(times, before...)
			changed = append(changed, before...)
			changed = append(changed, after...)
		}
	}
	return times, booking.NewTimeline(changed)
}

func equalButForStatus(a, b booking.Slot) bool {
	a.Status = b.Status
	a.Unit = b.Unit
	return a == b
}

// requestAffectedNeighbors asks for the neighbors whose stored status may no longer be right.
// One that lies outside takenOrFreed is left alone: it can only seem wrong, because
// the timeline need not hold the meetings that outrank it.
func (c *change) requestAffectedNeighbors(r *ranking, takenOrFreed booking.Timeline) {
	for i := range r.neighbors {
		neighbor := &r.neighbors[i]
		storedInConflict := neighbor.Status == booking.SlotConflict
		if r.timeline.Outranked(neighbor) != storedInConflict && len(takenOrFreed.Around(neighbor)) > 0 {
			c.requestMeeting(neighbor.Meeting)
		}
	}
}

// rebuildTimeline builds the timeline, with the new slots of the change's meetings in place of their stored ones.
func (r *ranking) rebuildTimeline() {
	isInChange := func(slot booking.Slot) bool { return r.byURI[slot.Meeting] != nil }
	r.neighbors = slices.DeleteFunc(r.neighbors, isInChange)
	slots := make([]booking.Slot, 0, len(r.neighbors)+2*len(r.meetings)) // most have a host, and at most one room
	slots = append(slots, r.neighbors...)
	for _, meeting := range r.meetings {
		slots = append(slots, meeting.after.Contested(meeting.uri)...)
	}
	r.timeline = booking.NewTimeline(slots)
}
