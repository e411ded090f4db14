package staff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/staff/clock"
)

const calendarPath = "/calendar"

const (
	// maxDayMeetings is the most meetings that the day view draws.
	maxDayMeetings = 1000
	// maxWeekDayMeetings is the most that the week view lists under one day.
	maxWeekDayMeetings = 40
)

type calendarPage struct {
	frame
	Unread           []business.Unread
	Heading          string
	Day              clock.Day
	Hosts, Locations []option
	AtLocation       bool
	// Truncated says that the day has more meetings than are drawn.
	Truncated bool
	// BusinessZone is set if the business's clocks differ from the viewer's on this day.
	BusinessZone string
	// Either Grid or Week is set, depending on the view.
	Grid dayGrid
	Week []weekDay

	DayLink, WeekLink                 string
	EarlierLink, TodayLink, LaterLink string
	FindLink, BookLink, TimeOffLink   string
}

// calendarScope is the business, and the part of it that the filters choose.
type calendarScope struct {
	business *business.Business
	// hosts are all who are listed, or only the one who is chosen.
	hosts   []ledger.Host
	oneHost bool
	// ownOnly says that the viewer is that host, and can enter no time off for a room.
	ownOnly  bool
	location string
}

// hostFilter is the chosen host's id, or empty.
func (s calendarScope) hostFilter() string {
	if !s.oneHost {
		return ""
	}
	return s.hosts[0].ID.String()
}

// isAtLocation reports whether a meeting passes the filter by location.
func (s calendarScope) isAtLocation(meeting booking.Meeting) bool {
	return s.location == "" || slices.ContainsFunc(meeting.Bookings, func(b booking.Booking) bool {
		return business.HasLocation(b.Location, s.location)
	})
}

func (r *request) calendarScope() (calendarScope, error) {
	whole, err := r.wholeBusiness()
	if err != nil {
		return calendarScope{}, err
	}
	hosts, err := r.hostsChosen(r.field("host"))
	if err != nil {
		return calendarScope{}, err
	}
	oneHost := r.has("host") || r.who.IsHost()
	scope := calendarScope{business: whole, hosts: hosts, oneHost: oneHost, ownOnly: r.who.IsHost()}
	scope.location = r.field("location")
	return scope, nil
}

// hostsChosen returns the host whom a filter names, or all if it is empty.
func (r *request) hostsChosen(ref string) ([]ledger.Host, error) {
	if ref == "" {
		return r.app.Hosts.List(r.ctx, r.who)
	}
	host, err := r.app.Hosts.Get(r.ctx, r.who, ref)
	if err != nil {
		return nil, err
	}
	return []ledger.Host{host}, nil
}

func (r *request) calendarPage() error {
	day, err := r.clock.ParseDay(cmp.Or(r.field("date"), r.clock.Today().String()))
	if err != nil {
		return err
	}
	scope, err := r.calendarScope()
	if err != nil {
		return err
	}
	hosts, err := r.hostOptions("Everyone", r.field("host"))
	if err != nil {
		return err
	}
	host := scope.hostFilter()
	page := calendarPage{
		frame:       liveFrame("Calendar", "calendar"),
		Day:         day,
		Hosts:       hosts,
		AtLocation:  scope.location != "",
		DayLink:     r.linkWith(params{"view": ""}),
		WeekLink:    r.linkWith(params{"view": "week"}),
		TodayLink:   r.linkWith(params{"date": ""}),
		FindLink:    params{"host": host, "location": scope.location, "from": r.field("date")}.link(findPath),
		BookLink:    params{"host": host, "location": scope.location, "date": day.String()}.link(bookPath),
		TimeOffLink: params{"host": host, "date": day.String()}.link(newTimeOffPath),
	}
	if zone := scope.business.Profile.Timezone; zone.IsSet() && !r.clock.AgreesWith(zone.Location(), day) {
		page.BusinessZone = zoneWords(zone)
	}
	daysShown := 1
	if r.field("view") == "week" {
		daysShown = 7
		err = r.fillWeek(&page, scope)
	} else {
		err = r.fillDay(&page, scope)
	}
	if err != nil {
		return err
	}
	page.EarlierLink = r.linkWith(params{"date": day.Add(-daysShown).String()})
	page.LaterLink = r.linkWith(params{"date": day.Add(daysShown).String()})
	return r.render("calendar", &page)
}

// meetingList is the first maxDayMeetings meetings of a period, and whether there are more.
type meetingList struct {
	meetings []booking.Meeting
	more     bool
}

// meetingsBetween lists the meetings of a host, or of everyone.
func (r *request) meetingsBetween(host string, from, to time.Time) (meetingList, error) {
	meetings, err := r.app.Bookings.Meetings(r.ctx, r.who, host, from, to, maxDayMeetings+1)
	if err != nil {
		return meetingList{}, fmt.Errorf("list the meetings from %s: %w", from, err)
	}
	if len(meetings) > maxDayMeetings {
		return meetingList{meetings: meetings[:maxDayMeetings], more: true}, nil
	}
	return meetingList{meetings: meetings}, nil
}

func (r *request) timeOffBetween(from, to time.Time) ([]ledger.TimeOff, error) {
	timeOff, err := r.app.TimeOff.List(r.ctx, r.who, from, to)
	if err != nil {
		return nil, fmt.Errorf("list the time off from %s: %w", from, err)
	}
	return timeOff, nil
}

// locationOptions offers the rooms' locations and those of the meetings on the page. It does not ask for all that
// have been seen lately, which reads thousands of bookings, because the page is made again on every change.
func (s calendarScope) locationOptions(meetings []booking.Meeting) []option {
	var locations []string
	for _, room := range s.business.Rooms.Present() {
		locations = append(locations, room.Locations...)
	}
	firstGuest := map[string]booking.Invitee{}
	for _, meeting := range meetings {
		b := meeting.Bookings[0]
		if b.LocationKind == booking.LocationPhone || b.LocationKind == booking.LocationOnline {
			continue
		}
		location := booking.OneLine(b.Location)
		guest, seen := firstGuest[location]
		if !seen {
			firstGuest[location] = b.Invitee
		}
		// A text that only one guest has may be their home.
		if b.LocationKind == booking.LocationAddress || (seen && guest != b.Invitee) {
			locations = append(locations, location)
		}
	}
	return textOptions("Anywhere", locations, s.location)
}
