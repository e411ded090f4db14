package staff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider"
)

const (
	// maxListedGuests bounds the guests listed for a class. Its bookings' own pages name them all.
	maxListedGuests = 5
	// maxNearbyMeetings bounds the host's other meetings that are drawn around a conflict.
	maxNearbyMeetings = 50
)

// conflictCard is a conflict as the home page shows it: a clash on a host or in a room, or the meetings in a time off.
type conflictCard struct {
	// Key tells it from the other cards that have one of its meetings.
	Key   string
	Cause booking.CauseKind
	// Title says the cause in plain words.
	Title   string
	Start   time.Time
	DayLink string
	// Timeline is drawn for a clash, and TimeOff is set otherwise.
	Timeline timeline
	TimeOff  *timeOffEntry
	Sides    []conflictSide
	// More counts the meetings in the conflict that are not shown.
	More int
	// ForStaff says that the viewer, who is a host, can neither keep a booking nor allow the overlap.
	ForStaff bool
}

// CanRelease reports whether any of its meetings is a provider's. One made here is canceled, not released.
func (card *conflictCard) CanRelease() bool {
	return slices.ContainsFunc(card.Sides, func(side conflictSide) bool { return !side.Lead().MadeHere() })
}

// conflictSide is one of the meetings in a conflict.
type conflictSide struct {
	booking.Meeting
	Listed      []sideBooking
	Unlisted    int
	Provider    string
	BookedFirst bool
	// Decision is the latest one about the whole meeting, or nil.
	Decision *booking.Decision
	// Taken marks a colleague's meeting, of which a host sees only the time. ForStaff is the card's.
	Taken, ForStaff bool
}

// Lead is its first booking. A decision about the whole meeting is made on that.
func (side conflictSide) Lead() sideBooking { return side.Listed[0] }

// sideBooking is one guest's booking in a conflictSide.
type sideBooking struct {
	booking.Booking
	// Seen is the booking's stamp, which a decision sends back.
	Seen     string
	Actions  []actionLink
	FollowUp *followUp
}

// MadeHere reports whether it was booked here, and so is moved and canceled here too.
func (b sideBooking) MadeHere() bool { return b.Source == booking.Desk }

// conflictCards returns a card for each conflict, with a follow-up for each guest on it.
func (r *request) conflictCards(conflicts []ledger.Conflict, hosts []option) ([]upcomingCard, error) {
	var listed []booking.Booking
	for _, conflict := range conflicts {
		for _, meeting := range conflict.Meetings {
			listed = append(listed, listedGuests(meeting)...)
		}
	}
	newCard := func(conflict ledger.Conflict) (*conflictCard, error) { return r.newConflictCard(conflict, hosts) }
	var cards []*conflictCard
	var followUps map[uuid.UUID]*followUp
	err := pg.Together(r.ctx,
		pg.Into(&cards, func() ([]*conflictCard, error) { return pg.Map(r.ctx, conflicts, newCard) }),
		pg.Into(&followUps, func() (map[uuid.UUID]*followUp, error) { return r.followUps(listed) }),
	)
	if err != nil {
		return nil, err
	}
	upcoming := make([]upcomingCard, len(cards))
	for i, card := range cards {
		for _, side := range card.Sides {
			for j, b := range side.Listed {
				side.Listed[j].FollowUp = followUps[b.ID]
			}
		}
		upcoming[i] = upcomingCard{Conflict: card, start: card.Start}
	}
	return upcoming, nil
}

func listedGuests(meeting booking.Meeting) []booking.Booking {
	return meeting.Bookings[:min(len(meeting.Bookings), maxListedGuests)]
}

func (r *request) newConflictCard(conflict ledger.Conflict, hosts []option) (*conflictCard, error) {
	card := &conflictCard{Key: strconv.Itoa(int(conflict.Resource)), Cause: conflict.Cause.Kind, More: conflict.More}
	isClash := conflict.Cause.Kind != booking.CauseTimeOff
	if isClash {
		// The sides are in order of booking, so that they stay where they are when one is kept.
		slices.SortStableFunc(conflict.Meetings, func(a, b booking.Meeting) int {
			return cmp.Or(a.Claim.Compare(b.Claim), cmp.Compare(a.URI, b.URI))
		})
	}
	var err error
	switch conflict.Cause.Kind {
	case booking.CauseHost:
		err = r.describeHostClash(card, conflict, hosts)
	case booking.CauseRoom:
		err = r.describeRoomClash(card, conflict)
	case booking.CauseTimeOff:
		err = r.describeTimeOffConflict(card, conflict, hosts)
	}
	if err != nil {
		return nil, err
	}
	card.ForStaff = slices.ContainsFunc(conflict.Meetings, isTakenMeeting)
	if !isClash {
		card.ForStaff = card.TimeOff.ForStaff
	}
	card.Sides, err = pg.Map(r.ctx, conflict.Meetings, func(meeting booking.Meeting) (conflictSide, error) {
		return r.newConflictSide(meeting, conflict.Stamps)
	})
	if err != nil {
		return nil, err
	}
	for i := range card.Sides {
		card.Sides[i].ForStaff = card.ForStaff
		card.Sides[i].BookedFirst = isClash && i == 0
	}
	return card, nil
}

func (r *request) describeHostClash(card *conflictCard, conflict ledger.Conflict, hosts []option) error {
	host := conflict.Resource.Host()
	axis := conflictAxis(r.clock, conflict.Meetings)
	hostID := host.String()
	if r.who.IsHost() {
		hostID = r.ownHost() // the clash may be a co-host's
	}
	nearby, err := r.app.Bookings.Meetings(r.ctx, r.who, hostID, axis.Start, axis.End, maxNearbyMeetings)
	if err != nil {
		return fmt.Errorf("list the meetings around a conflict: %w", err)
	}
	card.Title = hostLabel(hosts, booking.BookedHost{ID: host, Name: conflict.Cause.Name}) + " is double-booked"
	card.Start = conflictStart(conflict.Meetings)
	card.DayLink = "/calendar?date=" + r.clock.DayOf(card.Start).String() + "&host=" + hostID
	card.Timeline = drawTimeline(r.clock, axis, conflict.Meetings, nearby)
	return nil
}

func (r *request) describeTimeOffConflict(card *conflictCard, conflict ledger.Conflict, hosts []option) error {
	switch {
	case conflict.Resource == 0:
		card.Title = "Guests are booked while everyone has time off"
	case conflict.Resource.IsRoom():
		card.Title = conflict.Cause.Name + " is needed while it is out of use"
	default:
		host := booking.BookedHost{ID: conflict.Resource.Host(), Name: conflict.Cause.Name}
		card.Title = hostLabel(hosts, host) + " is booked during time off"
	}
	absence := conflict.TimeOff
	card.Key = "off-" + absence.ID.String()
	card.Start = conflict.Start

	b, err := r.wholeBusiness()
	if err != nil {
		return err
	}
	off := ledger.TimeOff{ID: absence.ID, Resource: absence.Resource, Start: absence.Start, End: absence.End}
	// A conflict does not carry the reason. The time off may have been removed since the conflict was read.
	if present, err := b.FindTimeOff(absence.ID); err == nil {
		off.Reason = present.Reason
	}
	card.TimeOff = new(r.newTimeOffEntry(b, off))
	return nil
}

func (r *request) newConflictSide(meeting booking.Meeting, stamps map[uuid.UUID]string) (conflictSide, error) {
	listed, err := pg.Map(r.ctx, listedGuests(meeting), func(b booking.Booking) (sideBooking, error) {
		actions, err := r.actionLinks(b, provider.Cancel)
		return sideBooking{Booking: b, Seen: stamps[b.ID], Actions: actions}, err
	})
	if err != nil {
		return conflictSide{}, err
	}
	return conflictSide{
		Meeting:  meeting,
		Listed:   listed,
		Unlisted: len(meeting.Bookings) - len(listed),
		Provider: r.providerTitle(listed[0].Provider),
		Decision: latestMeetingDecision(meeting),
		Taken:    isTakenMeeting(meeting),
	}, nil
}

func latestMeetingDecision(meeting booking.Meeting) *booking.Decision {
	var latest *booking.Decision
	for _, decision := range meeting.Decisions {
		if !decision.Action.OnMeeting() {
			continue
		}
		if latest == nil || !decision.At.Before(latest.At) {
			latest = &decision
		}
	}
	return latest
}
