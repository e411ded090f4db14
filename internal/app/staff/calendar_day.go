package staff

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/internal/app/staff/clock"
	"slotkeeper/internal/app/staff/timegrid"
	"slotkeeper/internal/platform/pg"
)

func (r *request) fillDay(page *calendarPage, scope calendarScope) error {
	day := page.Day
	var ofHosts meetingList
	var inRooms []booking.Meeting
	var outside []availability.OutsideTime
	loadMeetings := func() (err error) {
		ofHosts, inRooms, err = r.meetingsOfDay(day, scope)
		return err
	}
	loadOutside := func() ([]availability.OutsideTime, error) {
		return r.app.Desk.OutsideTimes(r.ctx, r.who, day.Start(), day.End())
	}
	if err := pg.Together(r.ctx, loadMeetings, pg.Into(&outside, loadOutside)); err != nil {
		return fmt.Errorf("read what takes the day's time: %w", err)
	}
	timeOff, err := r.timeOffBetween(day.Start(), day.End())
	if err != nil {
		return err
	}

	meetings := ofHosts.meetings
	agendas := append(scope.hostAgendas(day, meetings), scope.roomAgendas(day, inRooms)...)
	var resources []booking.Resource
	for _, a := range agendas {
		a.timeOff = timeOffOf(a.resource, timeOff)
		isAnothers := func(t availability.OutsideTime) bool { return t.Resource != a.resource }
		a.outside = slices.DeleteFunc(slices.Clone(outside), isAnothers)
		resources = append(resources, a.resource)
	}
	page.Unread = scope.business.Unread(resources)

	drawing := dayDrawing{
		viewer:    r.clock,
		day:       day,
		scope:     scope,
		axis:      dayAxis(day, agendas),
		noGap:     gapsNotLeft(agendas),
		truncated: ofHosts.more,
	}
	page.Heading = day.Date.Format("Monday 2 January 2006")
	page.Truncated = ofHosts.more
	page.Locations = scope.locationOptions(meetings)
	page.Grid = drawing.grid(agendas)
	for _, meeting := range meetings {
		if spanOf(meeting).Overlaps(daySpan(day)) && scope.isAtLocation(meeting) {
			page.Grid.MeetingCount++
		}
	}
	return nil
}

// meetingsOfDay returns the meetings that bear on a day: those of the chosen hosts, and those to draw in rooms.
func (r *request) meetingsOfDay(day clock.Day, scope calendarScope) (meetingList, []booking.Meeting, error) {
	from := day.Start().Add(-scope.longestGap())
	to := day.End().Add(scope.longestGap())
	ofHosts, err := r.meetingsBetween(scope.hostFilter(), from, to)
	needsRoom := func(m booking.Meeting) bool { return len(m.Rooms) > 0 }
	if err != nil || !scope.oneHost || !slices.ContainsFunc(ofHosts.meetings, needsRoom) {
		return ofHosts, ofHosts.meetings, err
	}
	// A room's day has other hosts' meetings too.
	everyones, err := r.meetingsBetween("", from, to)
	if everyones.more {
		return ofHosts, nil, err // a room that is drawn in part would look free
	}
	return ofHosts, everyones.meetings, err
}

// dayAxis covers the working hours, the meetings, and the time off that lies within the day.
func dayAxis(day clock.Day, agendas []*agenda) timegrid.Axis {
	var spans []booking.Period
	somebodyWorks := false
	for _, a := range agendas {
		spans = append(spans, spansOf(a.meetings)...)
		if a.hasHours && len(a.working) > 0 {
			spans = append(spans, a.working...)
			somebodyWorks = true
		}
		for _, off := range a.timeOff {
			if off.Start.After(day.Start()) && off.End.Before(day.End()) {
				spans = append(spans, timeOffSpan(off))
			}
		}
	}
	lacksHours := func(a *agenda) bool { return a.isHost() && !a.hasHours }
	if !somebodyWorks || slices.ContainsFunc(agendas, lacksHours) {
		// 9:00 to 17:00 stands in. These are counted back from midnight,
		// so that a change of the clocks in the early morning does not move them.
		spans = append(spans, booking.Period{Start: day.End().Add(-15 * time.Hour), End: day.End().Add(-7 * time.Hour)})
	}
	return timegrid.Fit(daySpan(day), spans...)
}

// gapsNotLeft returns, by meeting, the hosts and rooms whose gap it does not leave.
func gapsNotLeft(agendas []*agenda) map[uuid.UUID][]string {
	names := map[uuid.UUID][]string{}
	for _, a := range agendas {
		for _, meeting := range a.meetings {
			if a.leavesNoGap(meeting) {
				names[meeting.ID] = append(names[meeting.ID], a.name)
			}
		}
	}
	return names
}
