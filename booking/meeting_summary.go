package booking

import (
	"slices"
	"time"
)

// meetingSummary is what the facts of all of a meeting's bookings say about the meeting as a whole.
type meetingSummary struct {
	schedule Schedule
	// claim is since when the meeting has been confirmed, without a break, for its present time and hosts.
	claim time.Time
	// movedAt is when its time or hosts last changed.
	movedAt time.Time
	// resumedAt is when it was last confirmed again after it had lost all its guests.
	resumedAt time.Time
}

// seatFact is a fact about one of the meeting's bookings.
type seatFact struct {
	orderedFact
	// seat is the booking's index among the meeting's bookings.
	seat int
	// first marks the booking's first fact in this meeting.
	first bool
}

// summarizeMeeting goes through the facts of all of a meeting's bookings, oldest first.
func summarizeMeeting(seats []*Record) meetingSummary {
	var (
		meeting         meetingSummary
		builder         scheduleBuilder
		confirmedGuests int
		hadGuests       bool
		lostAllGuests   bool
	)
	seatConfirmed := make([]bool, len(seats))
	facts := mergeSeatFacts(seats)
	for i, fact := range facts {
		before := builder.Schedule
		builder.add(fact.Fact)
		wasScheduled := !before.Start.IsZero() && len(before.Hosts) > 0
		if wasScheduled && !before.sameTimeAndHosts(builder.Schedule) {
			meeting.movedAt = fact.countsAt
			meeting.claim = time.Time{}
		}

		switch {
		case fact.confirmed && !seatConfirmed[fact.seat]:
			confirmedGuests++
		case !fact.confirmed && seatConfirmed[fact.seat]:
			confirmedGuests--
		}
		seatConfirmed[fact.seat] = fact.confirmed

		if confirmedGuests == 0 {
			// The meeting keeps its claim if one guest leaves in the same instant in which another joins.
			lastOfInstant := i == len(facts)-1 || !facts[i+1].countsAt.Equal(fact.countsAt)
			if lastOfInstant {
				meeting.claim = time.Time{}
				lostAllGuests = hadGuests
			}
			continue
		}
		hadGuests = true
		if lostAllGuests {
			meeting.resumedAt = fact.countsAt
			lostAllGuests = false
		}
		confirmedSince := fact.countsAt
		if fact.first && fact.confirmed && fact.Fetched && !fact.MadeAt.IsZero() {
			// An API reply is dated by our request, but the booking may have been made long before that.
			confirmedSince = later(fact.MadeAt, meeting.movedAt)
		}
		if meeting.claim.IsZero() || confirmedSince.Before(meeting.claim) {
			meeting.claim = confirmedSince
		}
	}
	meeting.schedule = builder.Schedule
	meeting.claim = storedPrecision(meeting.claim)
	return meeting
}

// SeatedAt is when the booking last became a confirmed seat of its
// meeting. In a class that can be long after the meeting's claim.
func (r *Record) SeatedAt() time.Time {
	seatedAt := r.BookedAt()
	facts := r.folded().meetingFacts
	for i, fact := range facts {
		cameFromAnother := i == 0 && len(facts) < len(r.Facts)
		becameConfirmed := i > 0 && fact.confirmed && !facts[i-1].confirmed
		if cameFromAnother || becameConfirmed {
			seatedAt = later(seatedAt, fact.countsAt)
		}
	}
	return seatedAt
}

// mergeSeatFacts returns the facts of all the bookings in one list, oldest first.
func mergeSeatFacts(seats []*Record) []seatFact {
	facts := make([]seatFact, 0, len(seats))
	for seat, record := range seats {
		for i, fact := range record.folded().meetingFacts {
			facts = append(facts, seatFact{orderedFact: fact, seat: seat, first: i == 0})
		}
	}
	if len(seats) > 1 {
		slices.SortStableFunc(facts, func(a, b seatFact) int { return a.countsAt.Compare(b.countsAt) })
	}
	return facts
}
