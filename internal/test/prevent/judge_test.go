//go:build long

package prevent_test

import (
	"fmt"
	"slices"
	"time"
)

// kind says what takes a host's time.
type kind string

const (
	visit   kind = "visit"
	request kind = "request"
	// confirmedRequest is a visit that Slotkeeper has confirmed.
	confirmedRequest kind = "confirmed request"
	timeOff          kind = "time off"
	// private is an appointment in the host's own calendar. Slotkeeper never passes it on to a provider.
	private kind = "private appointment"
)

// entry is something that takes a host's time, as its provider or the front desk has it.
type entry struct {
	// name tells it from all others. A booking that is moved or confirmed becomes another entry.
	name  string
	kind  kind
	where string
	host  int
	span
	inRoom bool
	// round is that in which it was made.
	round int
	// before is the time of a visit that was moved. What it has kept of that is not judged
	// again: Cal.com lets a guest keep it even if a race has given it to another as well.
	before span
}

func (e entry) String() string {
	return fmt.Sprintf("%s %s (%s, host %d, %s to %s, round %d)",
		e.kind, e.name, e.where, e.host, e.start.Format("Jan 2 15:04"), e.end.Format("15:04"), e.round)
}

func (e entry) outOfRoom() entry {
	e.inRoom = false
	return e
}

type span struct{ start, end time.Time }

func (s span) overlaps(other span) bool {
	return s.start.Before(other.end) && other.start.Before(s.end)
}

// diary is all that takes time at one moment.
type diary []entry

func (d diary) without(leaveOut func(entry) bool) diary {
	return slices.DeleteFunc(slices.Clone(d), leaveOut)
}

func (d diary) withoutKinds(kinds ...kind) diary {
	return d.without(func(e entry) bool { return slices.Contains(kinds, e.kind) })
}

// inTheWayOf returns the entries that leave no host or no room for a wanted one.
func (d diary) inTheWayOf(wanted entry) diary {
	others := d.without(func(e entry) bool { return e.name == wanted.name || !e.overlaps(wanted.span) })
	for at := wanted.start; at.Before(wanted.end); at = at.Add(step) {
		moment := span{at, at.Add(step)}
		if moment.overlaps(wanted.before) {
			continue
		}
		present := others.without(func(e entry) bool { return !e.overlaps(moment) })
		if onHost := present.without(func(e entry) bool { return e.host != wanted.host }); len(onHost) > 0 {
			return onHost
		}
		crowd := present.without(func(e entry) bool { return !e.inRoom })
		if wanted.inRoom && len(crowd) >= roomCapacity {
			return crowd
		}
	}
	return nil
}

func (d diary) isFreeFor(wanted entry) bool { return len(d.inTheWayOf(wanted)) == 0 }

// clash is a guest who was told "confirmed" for a time that was taken.
type clash struct {
	entry
	with diary
	// isRace says that all that was in the way was made in the same round, before any block could land.
	isRace bool
}

// clashesOf judges what was made in a round.
func (d diary) clashesOf(round int) []clash {
	var clashes []clash
	for _, made := range d {
		if made.round != round || (made.kind != visit && made.kind != confirmedRequest) {
			continue
		}
		counted := d.withoutKinds(request)
		if made.kind == visit {
			// A request is confirmed after the round's visits are made, so a clash with one is the request's.
			counted = counted.withoutKinds(private).without(func(e entry) bool {
				return e.kind == confirmedRequest && e.round == round
			})
		}
		earlier := counted.without(func(e entry) bool { return e.round == round })
		if with := counted.inTheWayOf(made); len(with) > 0 {
			clashes = append(clashes, clash{entry: made, with: with, isRace: made.kind == visit && earlier.isFreeFor(made)})
		}
	}
	return clashes
}
