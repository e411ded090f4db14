package staff

import (
	"fmt"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/scope"
	"slotkeeper/internal/app/service"
)

// This file has what the shared pages show differently to a host. None of it
// guards anything: the services give a host only what they may see.

const (
	// maxNextMeetings and nextDays bound the bookings on a host's home page.
	maxNextMeetings = 10
	nextDays        = 14
)

// ownHost is an id of the viewer's host, or empty if they do not have that role.
func (r *request) ownHost() string {
	if !r.who.IsHost() {
		return ""
	}
	return r.who.Identity.String()
}

// ownDay is what a host's home page has in place of the state of the business.
type ownDay struct {
	Meetings []booking.Meeting
	// Troubled are their connected calendars that do not work.
	Troubled []service.Calendar
}

func (r *request) loadOwnDay() (*ownDay, error) {
	now := r.clock.Now
	meetings, err := r.app.Bookings.Meetings(r.ctx, r.who, r.ownHost(), now, now.AddDate(0, 0, nextDays), maxNextMeetings)
	if err != nil {
		return nil, fmt.Errorf("list the next meetings: %w", err)
	}
	calendars, err := r.app.Calendars.List(r.ctx, r.who)
	if err != nil {
		return nil, fmt.Errorf("list the calendars: %w", err)
	}
	isWorking := func(c service.Calendar) bool { return c.Problem == "" }
	return &ownDay{Meetings: meetings, Troubled: slices.DeleteFunc(calendars, isWorking)}, nil
}

func isTakenMeeting(meeting booking.Meeting) bool {
	return slices.ContainsFunc(meeting.Bookings, scope.IsTaken)
}

// isOthersTime reports whether the viewer is a host, and a resource is another host, a room or everyone.
func (r *request) isOthersTime(b *business.Business, resource booking.Resource) bool {
	return r.who.IsHost() && resource != b.HostID(r.who.Identity).Resource()
}

// isForStaff reports whether the viewer is a host, and a booking is up against something that is not theirs.
func (r *request) isForStaff(detail ledger.Detail) (bool, error) {
	if !r.who.IsHost() {
		return false, nil
	}
	b, err := r.wholeBusiness()
	if err != nil {
		return false, err
	}
	isOthers := func(absence booking.Absence) bool { return r.isOthersTime(b, absence.Resource) }
	return slices.ContainsFunc(detail.Rivals, scope.IsTaken) || slices.ContainsFunc(detail.TimeOff, isOthers), nil
}

// ownSourceOptions is sourceOptions for the sources that know the viewer.
func (r *request) ownSourceOptions(chosen string) ([]option, error) {
	host, err := r.app.Hosts.Get(r.ctx, r.who, r.ownHost())
	if err != nil {
		return nil, err
	}
	var sources []string
	for _, identity := range host.Identities {
		if identity.Source != booking.Desk {
			sources = append(sources, identity.Source)
		}
	}
	if chosen == booking.Desk {
		chosen = "" // the page adds that choice itself
	}
	return textOptions("Any", sources, chosen), nil
}
