package staff

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/staff/clock"
)

// agenda is one host's or room's day, before it is drawn.
type agenda struct {
	// resource is zero for the meetings that have no host.
	resource booking.Resource
	name     string
	// capacity is how many meetings it takes at once. It is zero if there is no limit.
	capacity int
	gap      time.Duration
	// hasHours says that only the working stretches can be booked.
	hasHours bool
	working  []booking.Period
	timeOff  []ledger.TimeOff
	outside  []availability.OutsideTime
	// meetings are the day's. nearby has those too, and the ones just outside the day whose gaps may reach into it.
	meetings, nearby []booking.Meeting
}

func (a *agenda) isHost() bool { return a.resource > 0 }

func (a *agenda) add(day clock.Day, meeting booking.Meeting) {
	a.nearby = append(a.nearby, meeting)
	if spanOf(meeting).Overlaps(daySpan(day)) {
		a.meetings = append(a.meetings, meeting)
	}
}

// leavesNoGap reports whether a meeting fits here, but would not if each meeting were followed by its gap.
func (a *agenda) leavesNoGap(meeting booking.Meeting) bool {
	if a.gap == 0 || a.capacity == 0 {
		return false
	}
	var others []*booking.Slot
	for _, other := range a.nearby {
		if other.ID != meeting.ID && a.withGaps(other).Overlaps(spanOf(meeting)) {
			others = append(others, &booking.Slot{Start: other.Start, End: other.End})
		}
	}
	fits := booking.Crowd(others, meeting.Start, meeting.End, a.capacity, 0) == nil
	return fits && booking.Crowd(others, meeting.Start, meeting.End.Add(a.gap), a.capacity, a.gap) != nil
}

// withGaps is a meeting's time with the gap on each side.
func (a *agenda) withGaps(meeting booking.Meeting) booking.Period {
	return booking.Period{Start: meeting.Start.Add(-a.gap), End: meeting.End.Add(a.gap)}
}

// outsideHours returns the parts of a span in which the host does not work.
func (a *agenda) outsideHours(within booking.Period) []booking.Period {
	if !a.hasHours {
		return nil
	}
	return within.Without(a.working)
}

// absences returns the parts of a span that cannot be booked even if there is no meeting.
func (a *agenda) absences(within booking.Period) []booking.Period {
	absences := a.outsideHours(within)
	for _, off := range a.timeOff {
		absences = append(absences, timeOffSpan(off))
	}
	return absences
}

// free returns the parts of a span in which the host can take a meeting.
func (a *agenda) free(within booking.Period) []booking.Period {
	taken := a.absences(within)
	for _, t := range a.outside {
		if t.ClassOf == "" || a.capacity > 0 {
			taken = append(taken, booking.Period{Start: t.Start, End: t.End})
		}
	}
	if a.capacity > 0 {
		for _, meeting := range a.nearby {
			taken = append(taken, a.withGaps(meeting))
		}
	}
	return within.Without(taken)
}

func (s calendarScope) newHostAgenda(day clock.Day, host ledger.Host) *agenda {
	working := s.business.WorkingTime(host)
	a := &agenda{resource: host.ID.Resource(), name: host.Label, gap: working.Gap, hasHours: working.Hours.IsSet()}
	if !host.AllowOverlap {
		a.capacity = 1
	}
	a.working = working.Hours.Spans(working.Zone, day.Start(), day.End())
	return a
}

// hostAgendas returns, by name, those of the hosts who work on a day or have a meeting on it.
func (s calendarScope) hostAgendas(day clock.Day, meetings []booking.Meeting) []*agenda {
	byHost := map[booking.HostID]*agenda{}
	for _, host := range s.hosts {
		byHost[host.ID] = s.newHostAgenda(day, host)
	}
	for _, meeting := range meetings {
		for _, id := range hostIDsOf(meeting) {
			if byHost[id] == nil {
				byHost[id] = s.unlistedAgenda(id)
			}
			byHost[id].add(day, meeting)
		}
	}
	if s.oneHost {
		// Co-hosts get no column, because their other meetings were not loaded.
		return []*agenda{byHost[s.hosts[0].ID]}
	}
	var agendas []*agenda
	for _, a := range byHost {
		if len(a.working)+len(a.meetings) > 0 && !s.isElsewhere(a) {
			agendas = append(agendas, a)
		}
	}
	slices.SortFunc(agendas, func(a, b *agenda) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)), cmp.Compare(a.resource, b.resource))
	})
	return agendas
}

// hostIDsOf lists a meeting's hosts, each once. One that has none gets the id zero.
func hostIDsOf(meeting booking.Meeting) []booking.HostID {
	var ids []booking.HostID
	for _, host := range meeting.Bookings[0].Hosts {
		if !slices.Contains(ids, host.ID) {
			ids = append(ids, host.ID)
		}
	}
	if len(ids) == 0 {
		return []booking.HostID{0}
	}
	return ids
}

// unlistedAgenda is for the meetings of a host who has been removed, or of none. It has no working time.
func (s calendarScope) unlistedAgenda(id booking.HostID) *agenda {
	host, _ := s.business.Host(id)
	return &agenda{resource: id.Resource(), name: cmp.Or(host.Label, "No host"), hasHours: true}
}

// isElsewhere reports whether a host's meetings show that they spend the day at another location than the chosen one.
func (s calendarScope) isElsewhere(a *agenda) bool {
	hasPlace := func(meeting booking.Meeting) bool {
		b := meeting.Bookings[0]
		return b.Location != "" && b.LocationKind != booking.LocationPhone && b.LocationKind != booking.LocationOnline
	}
	return slices.ContainsFunc(a.meetings, hasPlace) && !slices.ContainsFunc(a.meetings, s.isAtLocation)
}

// roomAgendas returns the rooms' days, by name.
func (s calendarScope) roomAgendas(day clock.Day, meetings []booking.Meeting) []*agenda {
	byRoom := map[booking.RoomID]*agenda{}
	rooms := s.business.Rooms.Present()
	for _, room := range rooms {
		byRoom[room.ID] = &agenda{
			resource: room.ID.Resource(),
			name:     room.Name,
			capacity: room.Capacity,
			gap:      time.Duration(room.Gap),
		}
	}
	for _, meeting := range meetings {
		for _, room := range meeting.Rooms {
			if a := byRoom[room.ID]; a != nil {
				a.add(day, meeting)
			}
		}
	}
	var agendas []*agenda
	for _, room := range rooms {
		if a := byRoom[room.ID]; s.showsRoom(room, a.meetings) {
			agendas = append(agendas, a)
		}
	}
	return agendas
}

// showsRoom keeps the rooms that the chosen host needs, or else those that can be at the chosen location.
func (s calendarScope) showsRoom(room business.Room, meetings []booking.Meeting) bool {
	if s.oneHost {
		return slices.ContainsFunc(meetings, func(meeting booking.Meeting) bool {
			return slices.Contains(hostIDsOf(meeting), s.hosts[0].ID)
		})
	}
	if s.location == "" || len(room.Locations) == 0 || slices.ContainsFunc(meetings, s.isAtLocation) {
		return true
	}
	return slices.ContainsFunc(room.Locations, func(own string) bool {
		return business.HasLocation(s.location, own) || business.HasLocation(own, s.location)
	})
}

// longestGap is how far outside a day a meeting can be and still bear on it.
func (s calendarScope) longestGap() time.Duration {
	var longest time.Duration
	for _, host := range s.hosts {
		longest = max(longest, time.Duration(host.Gap))
	}
	for _, room := range s.business.Rooms.Present() {
		longest = max(longest, time.Duration(room.Gap))
	}
	return longest
}
