package booking

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// An appointment is a booking and all that replaced it through moves. Its id is that of the first booking.

// AppointmentID is the id of the first booking of the record's chain of moves, as far back as any is named.
func (r *Record) AppointmentID() uuid.UUID {
	if r.Appointment != uuid.Nil {
		return r.Appointment
	}
	return r.evidentAppointment()
}

// evidentAppointment is the appointment that the record tells by itself. It is right for all but later moves.
func (r *Record) evidentAppointment() uuid.UUID { return ID(cmp.Or(r.Descent().Parent, r.URI)) }

// SetAppointment gives the record an appointment, and reports whether it had another.
func (r *Record) SetAppointment(id uuid.UUID) bool {
	if id == r.evidentAppointment() {
		id = uuid.Nil
	}
	changed := id != r.Appointment
	r.Appointment = id
	return changed
}

// Descent is all of a record that its appointment depends on. It is zero for a booking that replaced none.
type Descent struct {
	// Parent is the booking whose appointment it shares: the first of its
	// chain if its provider names that, or else the one that it replaced.
	Parent string
	// formerParent and bookedAt matter only where a guest has moved back to a booking that they had before.
	formerParent string
	bookedAt     time.Time
}

// Descent returns where the record's appointment comes from.
func (r *Record) Descent() Descent {
	if r.NamesItsFirst() {
		return Descent{Parent: r.StatedChain(), bookedAt: r.BookedAt()}
	}
	predecessor := r.Predecessor()
	if predecessor == "" {
		return Descent{}
	}
	descent := Descent{Parent: predecessor, bookedAt: r.BookedAt()}
	if first := slices.IndexFunc(r.Facts, func(f Fact) bool { return f.From != "" }); first >= 0 {
		descent.formerParent = r.Facts[first].From
	}
	return descent
}

// Parents lists the bookings from which the appointment can come. Some may be empty.
func (d Descent) Parents() [2]string { return [...]string{d.Parent, d.formerParent} }

// NamesItsFirst reports whether the record is a move whose own facts name the first booking of its chain.
// Its appointment is then known even if the moves in between are not.
func (r *Record) NamesItsFirst() bool {
	s := r.folded()
	if s.chain == "" || s.chain == r.URI || r.Link.Unrelated || r.Link.Unexplained || r.inSeries() {
		return false
	}
	return r.Predecessor() != "" || s.chainRole == ChainMove
}

// TraceAppointments returns, by URI, the appointment of each of the records. They must include all
// that descend from any of them. find returns them, and their other Parents, whose appointments are taken as right.
func TraceAppointments(records []*Record, find func(uri string) *Record) map[string]uuid.UUID {
	descents := make(map[string]Descent, len(records))
	for _, r := range records {
		descents[r.URI] = r.Descent()
	}
	appointments := make(map[string]uuid.UUID, len(records))
	for _, r := range records {
		path, end := pathToFirst(r.URI, descents, appointments)
		_, isAmongRecords := descents[end]
		id, isTraced := appointments[end]
		switch {
		case isTraced:
		case isAmongRecords:
			id = ID(end)
			path = append(path, end)
		case find(end) != nil:
			id = find(end).AppointmentID()
		default:
			// The parent was removed with its source, and its successor keeps what it had from it.
			id = find(path[len(path)-1]).AppointmentID()
		}
		for _, uri := range path {
			appointments[uri] = id
		}
	}
	return appointments
}

// pathToFirst follows the parents from a booking. It ends at one that has none or is traced already.
func pathToFirst(uri string, descents map[string]Descent, traced map[string]uuid.UUID) (path []string, end string) {
	positions := map[string]int{}
	for {
		if _, isTraced := traced[uri]; isTraced || descents[uri].Parent == "" {
			return path, uri
		}
		if position, isOnPath := positions[uri]; isOnPath {
			circle := path[position:]
			openCircle(circle, descents)
			for _, member := range circle {
				delete(positions, member)
			}
			path = path[:position]
			continue
		}
		positions[uri] = len(path)
		path = append(path, uri)
		uri = descents[uri].Parent
	}
}

// openCircle handles bookings that have replaced each other in a circle, as when a guest moves a seat
// and then moves it back. The one that was booked first goes back to the parent that it first had, or to none.
func openCircle(circle []string, descents map[string]Descent) {
	oldest := slices.MinFunc(circle, func(a, b string) int {
		return cmp.Or(descents[a].bookedAt.Compare(descents[b].bookedAt), strings.Compare(a, b))
	})
	descent := descents[oldest]
	descents[oldest] = Descent{Parent: descent.formerParent, bookedAt: descent.bookedAt}
}
