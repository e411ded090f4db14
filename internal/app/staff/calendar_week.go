package staff

import (
	"slices"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/staff/clock"
	"slotkeeper/internal/app/staff/timegrid"
	"slotkeeper/internal/platform/pg"
)

// weekDay is a column of the week view. It lists its meetings and does
// not draw them to scale, since a team's meetings would cover each other.
type weekDay struct {
	Day   clock.Day
	Today bool
	// More says that the day has more meetings than are listed.
	More    bool
	Link    string
	TimeOff []timeOffChip
	Chips   []chip
}

// timeOffChip is time off as a calendar shows it under one day.
type timeOffChip struct {
	timegrid.Box
	// What is "Time off", or its like for a room or for everyone.
	What              string
	Who, When, Reason string
}

func newTimeOffChip(viewer clock.Clock, day clock.Day, off ledger.TimeOff) timeOffChip {
	shown := timeOffChip{What: "Time off", Who: off.Name, When: viewer.PartOf(day, off.Start, off.End), Reason: off.Reason}
	switch {
	case off.Everyone:
		shown.What = "Closed"
	case off.Resource.IsRoom():
		shown.What = "Out of use"
	}
	return shown
}

// Label is What, with the reason if there is one.
func (c timeOffChip) Label() string {
	if c.Reason == "" {
		return c.What
	}
	return c.What + ": " + c.Reason
}

func timeOffSpan(off ledger.TimeOff) booking.Period {
	return booking.Period{Start: off.Start, End: off.End}
}

// timeOffOf returns the time off that closes a host or a room: its own, and everyone's.
func timeOffOf(resource booking.Resource, all []ledger.TimeOff) []ledger.TimeOff {
	return slices.DeleteFunc(slices.Clone(all), func(off ledger.TimeOff) bool {
		return !off.Everyone && off.Resource != resource
	})
}

func (r *request) fillWeek(page *calendarPage, scope calendarScope) error {
	monday := page.Day.Monday()
	sunday := monday.Add(6)
	page.Heading = monday.Date.Format("2 Jan") + " – " + sunday.Date.Format("2 Jan 2006")
	timeOff, err := r.timeOffBetween(monday.Start(), sunday.End())
	if err != nil {
		return err
	}
	if scope.oneHost {
		timeOff = timeOffOf(scope.hosts[0].ID.Resource(), timeOff)
	}
	days := make([]clock.Day, 7)
	for i := range days {
		days[i] = monday.Add(i)
	}
	ofDays, err := pg.Map(r.ctx, days, func(day clock.Day) (meetingList, error) {
		return r.meetingsBetween(scope.hostFilter(), day.Start(), day.End())
	})
	if err != nil {
		return err
	}
	var weeksMeetings []booking.Meeting
	for i, day := range days {
		meetings := ofDays[i].meetings
		weeksMeetings = append(weeksMeetings, meetings...)
		column := weekDay{
			Day:   day,
			Today: day.Is(r.clock.Today()),
			More:  ofDays[i].more,
			Link:  r.linkWith(params{"view": "", "date": day.String()}),
		}
		for _, off := range timeOff {
			if timeOffSpan(off).Overlaps(daySpan(day)) {
				column.TimeOff = append(column.TimeOff, newTimeOffChip(r.clock, day, off))
			}
		}
		for _, meeting := range meetings {
			if !scope.isAtLocation(meeting) {
				continue
			}
			if len(column.Chips) == maxWeekDayMeetings {
				column.More = true
				break
			}
			column.Chips = append(column.Chips, newChip(r.clock, day, meeting))
		}
		page.Week = append(page.Week, column)
	}
	page.Locations = scope.locationOptions(weeksMeetings)
	return nil
}
