package staff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/staff/clock"
	"slotkeeper/internal/app/staff/timegrid"
)

// maxRoomMeetings bounds the meetings that are read to draw a room's day.
const maxRoomMeetings = 200

// describeRoomClash fills in the card for meetings that need a room which cannot take them all.
func (r *request) describeRoomClash(card *conflictCard, conflict ledger.Conflict) error {
	day := r.clock.DayOf(conflictStart(conflict.Meetings))
	ofDay, err := r.app.Rooms.Meetings(r.ctx, r.who, conflict.Resource.Room(), day.Start(), day.End(), maxRoomMeetings)
	if err != nil {
		return fmt.Errorf("list the meetings in %s: %w", conflict.Cause.Name, err)
	}
	// The conflict may have more meetings than it shows.
	whole := booking.Period{Start: conflict.Start, End: conflict.End}
	involved := slices.DeleteFunc(slices.Clone(ofDay), func(meeting booking.Meeting) bool {
		return !meeting.Status.Confirmed() || !spanOf(meeting).Overlaps(whole)
	})
	overfull := overCapacity(spansOf(involved), conflict.Capacity)

	card.Title = roomClashTitle(conflict.Cause.Name, len(conflict.Meetings)+conflict.More, conflict.Capacity)
	card.Start = conflictStart(conflict.Meetings)
	if len(overfull) > 0 {
		card.Start = overfull[0].Start
	}
	card.DayLink = "/calendar?date=" + day.String()
	axis := roomDayAxis(day, conflict.Meetings, ofDay)
	card.Timeline = drawTimeline(r.clock, axis, conflict.Meetings, ofDay)
	// In a room that takes several meetings, not every overlap is one too many.
	card.Timeline.Overlaps = nil
	for _, span := range overfull {
		card.Timeline.Overlaps = append(card.Timeline.Overlaps, axis.Box(span))
	}
	return nil
}

func roomClashTitle(room string, meetings, capacity int) string {
	if meetings == 2 && capacity == 1 {
		return "Both need " + roomInSentence(room)
	}
	return fmt.Sprintf("%s need %s, which takes %d at a time", count(meetings, "meeting"), roomInSentence(room), capacity)
}

// roomInSentence puts "the" before a name that ends in a common noun, as "shockwave machine"
// does. A name such as "Pool", "Room 2" or "Dana's van" stands by itself.
func roomInSentence(name string) string {
	words := strings.Fields(name)
	if len(words) == 0 {
		return name
	}
	endsInNoun := !strings.ContainsFunc(words[len(words)-1], func(r rune) bool { return !unicode.IsLower(r) })
	isDefinite := strings.EqualFold(words[0], "the") || strings.ContainsAny(words[0], "'’")
	if endsInNoun && !isDefinite {
		return "the " + name
	}
	return name
}

// roomDayAxis covers the conflict with an hour on each side, and all else that the room has that day.
func roomDayAxis(day clock.Day, conflicting, ofDay []booking.Meeting) timegrid.Axis {
	spans := spansOf(ofDay)
	for _, meeting := range conflicting {
		spans = append(spans, booking.Period{Start: meeting.Start.Add(-time.Hour), End: meeting.End.Add(time.Hour)})
	}
	return timegrid.Fit(daySpan(day), spans...)
}

// overCapacity returns, in order, the stretches during which there are more spans than a room can take.
func overCapacity(spans []booking.Period, capacity int) []booking.Period {
	// The change in the number of spans, by Unix time. An end and a start at one moment cancel out.
	changes := map[int64]int{}
	for _, span := range spans {
		changes[span.Start.Unix()]++
		changes[span.End.Unix()]--
	}
	var stretches []booking.Period
	present := 0
	for _, moment := range slices.Sorted(maps.Keys(changes)) {
		wasOver := present > capacity
		present += changes[moment]
		isOver := present > capacity
		switch {
		case isOver && !wasOver:
			stretches = append(stretches, booking.Period{Start: time.Unix(moment, 0)})
		case wasOver && !isOver:
			stretches[len(stretches)-1].End = time.Unix(moment, 0)
		}
	}
	return stretches
}
