package availability

import (
	"slices"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/directory"
)

// Meeting is one that somebody wants.
type Meeting struct {
	// URI is set for a meeting that exists, which is never in its own way.
	URI     string
	Hosts   []directory.Host
	Purpose booking.Purpose
	Start   time.Time
	End     time.Time
}

// Calendar is all that takes time during some period.
type Calendar struct {
	business *business.Business
	taken    map[booking.Resource]*booking.SlotIndex
	outside  map[booking.Resource]*booking.SlotIndex
	// confirmedOnly leaves out requests, gaps, hours and what is taken elsewhere.
	confirmedOnly bool
	// open, if set, is a stretch that is known to lie in the working hours of the host openFor.
	open    booking.Period
	openFor booking.HostID
}

// Reach returns the stretches of hosts' and rooms' time in which another meeting can be in the way of m.
func Reach(b *business.Business, m Meeting) []booking.Slot {
	var spans []booking.Slot
	add := func(resource booking.Resource, gap time.Duration) {
		spans = append(spans, booking.Slot{Resource: resource, Start: m.Start.Add(-gap), End: m.End.Add(gap)})
	}
	for _, host := range m.Hosts {
		if !host.AllowOverlap {
			add(host.ID.Resource(), time.Duration(host.Gap))
		}
	}
	for _, room := range b.RoomVersionsFor(m.Purpose, m.End) {
		add(room.ID.Resource(), time.Duration(room.Gap))
	}
	return spans
}

// NewCalendar takes the confirmed and the requested slots within the Reach of the
// meetings that are to be asked about, and what takes their hosts' and rooms' time elsewhere.
func NewCalendar(b *business.Business, slots []booking.Slot, outside ...OutsideTime) *Calendar {
	return &Calendar{business: b, taken: indexByResource(slices.Clone(slots)), outside: indexOutside(outside)}
}

func indexByResource(slots []booking.Slot) map[booking.Resource]*booking.SlotIndex {
	byResource := map[booking.Resource][]*booking.Slot{}
	for i := range slots {
		slot := &slots[i]
		byResource[slot.Resource] = append(byResource[slot.Resource], slot)
	}
	indexes := map[booking.Resource]*booking.SlotIndex{}
	for resource, own := range byResource {
		indexes[resource] = booking.NewSlotIndex(own)
	}
	return indexes
}

// ForConfirming returns the calendar by which a provider's request is confirmed. The provider
// has applied its own hours and buffers, and of two requests for one time either may win.
func (c *Calendar) ForConfirming() *Calendar {
	confirming := *c
	confirming.confirmedOnly = true
	return &confirming
}

// near returns, by start, the slots of other meetings that come closer to m than gap.
func (c *Calendar) near(resource booking.Resource, m *Meeting, gap time.Duration) []*booking.Slot {
	own := c.taken[resource]
	if own == nil {
		return nil
	}
	from := m.Start.Add(-gap)
	var found []*booking.Slot
	for _, slot := range own.Near(from, m.End.Add(gap)) {
		leftOut := slot.Meeting == m.URI || c.confirmedOnly && slot.Status == booking.SlotPending
		if slot.End.After(from) && !leftOut {
			found = append(found, slot)
		}
	}
	return found
}

// InTheWay returns all that keeps a meeting from its time. Call Describe on those that are to be shown.
func (c *Calendar) InTheWay(m Meeting) []Obstacle {
	return c.inTheWay(&m, c.business.RoomVersionsFor(m.Purpose, m.End))
}

// inTheWay is InTheWay for a meeting whose rooms are known.
func (c *Calendar) inTheWay(m *Meeting, rooms []*business.Room) []Obstacle {
	obstacles := c.timeOff(m, rooms)
	for _, host := range m.Hosts {
		obstacles = append(obstacles, c.onHost(m, host)...)
	}
	for _, room := range rooms {
		obstacles = append(obstacles, c.inRoom(m, room)...)
	}
	if !c.confirmedOnly {
		obstacles = append(obstacles, c.busyOutside(m, rooms)...)
	}
	return obstacles
}

func (c *Calendar) timeOff(m *Meeting, rooms []*business.Room) []Obstacle {
	var hostIDs []booking.HostID
	for _, host := range m.Hosts {
		hostIDs = append(hostIDs, host.ID)
	}
	var roomIDs []booking.RoomID
	for _, room := range rooms {
		roomIDs = append(roomIDs, room.ID)
	}
	var obstacles []Obstacle
	for _, absence := range c.business.TimeOffDuring(m.Start, m.End, hostIDs, roomIDs) {
		obstacles = append(obstacles, Obstacle{
			Kind:     TimeOff,
			Resource: absence.Resource,
			StartsAt: absence.Start,
			EndsAt:   absence.End,
			overlaps: []*booking.Slot{absence.Slot()},
		})
	}
	return obstacles
}

func (c *Calendar) onHost(m *Meeting, host directory.Host) []Obstacle {
	working := c.business.WorkingTime(host)
	if c.confirmedOnly {
		working = business.WorkingTime{}
	}
	var obstacles []Obstacle
	if !host.AllowOverlap {
		for _, slot := range c.near(host.ID.Resource(), m, working.Gap) {
			switch {
			case !overlaps(slot, m):
				obstacles = append(obstacles, obstacleAt(Gap, slot, nil))
			case slot.Status == booking.SlotPending:
				obstacles = append(obstacles, obstacleAt(Requested, slot, nil))
			default:
				obstacles = append(obstacles, obstacleAt(Booked, slot, []*booking.Slot{slot}))
			}
		}
	}
	isKnownOpen := host.ID == c.openFor && !m.Start.Before(c.open.Start) && !m.End.After(c.open.End)
	if !isKnownOpen && !working.Hours.Covers(working.Zone, m.Start, m.End) {
		obstacles = append(obstacles, Obstacle{
			Kind: OutsideHours, Resource: host.ID.Resource(), StartsAt: m.Start, EndsAt: m.End,
		})
	}
	return obstacles
}

func (c *Calendar) inRoom(m *Meeting, room *business.Room) []Obstacle {
	gap := time.Duration(room.Gap)
	if c.confirmedOnly {
		gap = 0
	}
	near := c.near(room.ID.Resource(), m, gap)
	if crowd := booking.Crowd(near, m.Start, m.End, room.Capacity, 0); crowd != nil {
		lastPlace := crowd[room.Capacity-1]
		// As on a host, a request is not excused: it is judged when it is confirmed.
		confirmed := slices.DeleteFunc(crowd, func(slot *booking.Slot) bool { return slot.Status == booking.SlotPending })
		return []Obstacle{obstacleAt(RoomFull, lastPlace, confirmed)}
	}
	// Each meeting, this one too, keeps its place in the room for the gap after it.
	crowd := booking.Crowd(near, m.Start, m.End.Add(gap), room.Capacity, gap)
	if crowd == nil {
		return nil
	}
	tooClose := max(slices.IndexFunc(crowd, func(slot *booking.Slot) bool { return !overlaps(slot, m) }), 0)
	return []Obstacle{obstacleAt(Gap, crowd[tooClose], nil)}
}

func overlaps(slot *booking.Slot, m *Meeting) bool {
	return slot.Start.Before(m.End) && m.Start.Before(slot.End)
}

func obstacleAt(kind Kind, slot *booking.Slot, overlaps []*booking.Slot) Obstacle {
	return Obstacle{
		Kind:     kind,
		Resource: slot.Resource,
		Meeting:  slot.Meeting,
		StartsAt: slot.Start,
		EndsAt:   slot.End,
		overlaps: overlaps,
	}
}
