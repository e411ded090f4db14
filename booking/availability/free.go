package availability

import (
	"cmp"
	"slices"
	"time"

	"slotkeeper/booking"
)

// MaxSuggestions is how many other times a refusal names.
const MaxSuggestions = 3

// FreeTime is a time at which a host can be booked.
type FreeTime struct {
	StartsAt time.Time `json:"starts_at"`
	EndsAt   time.Time `json:"ends_at"`
	Host     FreeHost  `json:"host"`
}

// FreeHost is whose time is free.
type FreeHost struct {
	ID    booking.HostID `json:"id"`
	Name  string         `json:"name"`
	Email string         `json:"email"`
}

// Compare orders free times by start, and then by host.
func Compare(a, b FreeTime) int {
	return cmp.Or(a.StartsAt.Compare(b.StartsAt), cmp.Compare(a.Host.ID, b.Host.ID))
}

// FreeTimes returns, in order, the times that start from one moment until another at which one of the meetings,
// which are alike but for their hosts, has nothing in its way. They are step apart, counted from the start of
// each stretch of its first host's hours. from must not lie before the latest change to a room, as it cannot
// if it is not in the past.
func (c *Calendar) FreeTimes(
	meetings []Meeting, length time.Duration, from, until time.Time, step time.Duration,
) []FreeTime {
	rooms := c.business.RoomVersionsFor(meetings[0].Purpose, from.Add(length))
	// The rooms are judged once for each start, however many hosts are free then.
	roomsFreeAt := map[time.Time]bool{}
	areRoomsFree := func(today *Calendar, m Meeting) bool {
		areFree, isKnown := roomsFreeAt[m.Start]
		if !isKnown {
			m.Hosts = nil
			areFree = len(today.inTheWay(&m, rooms)) == 0
			roomsFreeAt[m.Start] = areFree
		}
		return areFree
	}

	var free []FreeTime
	for _, m := range meetings {
		host := FreeHost{ID: m.Hosts[0].ID, Name: m.Hosts[0].Name, Email: m.Hosts[0].Email}
		working := c.business.WorkingTime(m.Hosts[0])
		for _, span := range working.Hours.Spans(working.Zone, from, until) {
			// Each start then goes through a day's time off, and not through the whole period's.
			today := *c
			today.business = c.business.Between(span.Start, span.End.Add(length))
			today.open = span
			today.openFor = host.ID
			start := span.Start.UTC()
			if early := from.Sub(start); early > 0 {
				start = start.Add((early + step - 1) / step * step)
			}
			for ; start.Before(span.End) && start.Before(until); start = start.Add(step) {
				m.Start = start
				m.End = start.Add(length)
				if len(today.inTheWay(&m, nil)) == 0 && (len(rooms) == 0 || areRoomsFree(&today, m)) {
					free = append(free, FreeTime{StartsAt: m.Start, EndsAt: m.End, Host: host})
				}
			}
		}
	}
	slices.SortFunc(free, Compare)
	return free
}

// Closest picks, in order, up to MaxSuggestions of the free times that start
// nearest to a moment. They overlap each other only if there are no others.
func Closest(free []FreeTime, to time.Time) []FreeTime {
	free = slices.Clone(free)
	slices.SortStableFunc(free, func(a, b FreeTime) int {
		return cmp.Compare(a.StartsAt.Sub(to).Abs(), b.StartsAt.Sub(to).Abs())
	})
	picked := []FreeTime{}
	for _, mayOverlap := range []bool{false, true} {
		for _, candidate := range free {
			tooLike := slices.ContainsFunc(picked, func(p FreeTime) bool {
				overlapping := p.StartsAt.Before(candidate.EndsAt) && candidate.StartsAt.Before(p.EndsAt)
				return p == candidate || overlapping && !mayOverlap
			})
			if !tooLike && len(picked) < MaxSuggestions {
				picked = append(picked, candidate)
			}
		}
	}
	slices.SortFunc(picked, Compare)
	return picked
}
