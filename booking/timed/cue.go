package timed

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
)

// Cue names one timed event. A booking that is moved has other cues.
type Cue struct {
	Booking uuid.UUID
	Lead    Lead
	// At is when it is due, in whole seconds.
	At time.Time
}

// cueOf returns the cue that a confirmed booking has at a lead.
func cueOf(b booking.Booking, lead Lead) Cue {
	at := booking.Or(b.EndsAt)
	if lead != AtEnd {
		at = booking.Or(b.StartsAt).Add(-time.Duration(lead))
	}
	return Cue{Booking: b.ID, Lead: lead, At: at}
}

// String returns the cue as one word, which ParseCue reads.
func (c Cue) String() string {
	return fmt.Sprintf("%d_%d_%s", c.At.Unix(), c.Lead.Seconds(), c.Booking)
}

// ParseCue is the reverse of Cue.String. It reports whether text is a cue.
func ParseCue(text string) (Cue, bool) {
	parts := strings.Split(text, "_")
	if len(parts) != 3 {
		return Cue{}, false
	}
	at, errAt := strconv.ParseUint(parts[0], 10, 40)
	lead, errLead := strconv.ParseUint(parts[1], 10, 32)
	id, errID := uuid.Parse(parts[2])
	cue := Cue{Booking: id, Lead: LeadOfSeconds(int64(lead)), At: time.Unix(int64(at), 0).UTC()}
	return cue, cmp.Or(errAt, errLead, errID) == nil
}

// Expiry is when the cue is too late under any schedule.
func (c Cue) Expiry() time.Time { return c.At.Add(Schedule{c.Lead}.Patience(c.Lead)) }

// Compare orders cues by when they are due. Of one moment, those of bookings that end come last.
func (c Cue) Compare(other Cue) int {
	return cmp.Or(c.At.Compare(other.At), cmp.Compare(other.Lead, c.Lead), bytes.Compare(c.Booking[:], other.Booking[:]))
}

// LastOf returns a cue that comes after every other of a moment.
func LastOf(moment time.Time) Cue {
	return Cue{Booking: uuid.Max, Lead: AtEnd, At: moment.Truncate(time.Second)}
}

// Event makes the cue's event. Its id is the same for every reader and at every attempt.
func (c Cue) Event(b booking.Booking) (changelog.Event, error) {
	data, err := booking.EncodeEventData(b)
	if err != nil {
		return changelog.Event{}, err
	}
	return changelog.Event{
		ID:        uuid.NewSHA1(c.Booking, []byte(c.String())),
		Type:      c.Lead.EventType(),
		Timestamp: c.At.UTC(),
		Origin:    changelog.Clock,
		Before:    c.Lead.String(),
		Subject:   c.Booking.String(),
		Data:      data,
	}, nil
}

// WhyNot says why a cue's event no longer makes sense, given its booking as it is now. It is empty if it does.
func (s Schedule) WhyNot(cue Cue, b booking.Booking, now time.Time) string {
	switch {
	case !slices.Contains(s, cue.Lead):
		return "it is no longer asked for"
	case b.RescheduledTo != nil:
		return "the booking has been moved"
	case !b.Status.Confirmed():
		return "the booking is " + string(b.Status) + " by now"
	case !cueOf(b, cue.Lead).At.Equal(cue.At):
		return "the booking has been moved"
	case now.Sub(cue.At) < s.Patience(cue.Lead):
		return ""
	case cue.Lead == AtEnd:
		return "the booking ended too long ago"
	case now.Before(*b.StartsAt):
		return "a shorter lead time is due by now"
	}
	return "the booking has begun"
}

// NewCues returns the cues that bookings have gained by some events of the change log.
// Among them may be past ones, if a booking was made in time and word of it came late.
func (s Schedule) NewCues(events []changelog.Event) ([]Cue, error) {
	if len(s) == 0 {
		return nil, nil
	}
	var cues []Cue
	for _, event := range events {
		// These two are the only ways for a booking to be confirmed for a time.
		if event.Type != booking.EventCreated && event.Type != booking.EventRescheduled {
			continue
		}
		b, err := booking.DecodeEventData(event.Data)
		if err != nil {
			return nil, err
		}
		for _, lead := range s {
			cue := cueOf(b, lead)
			wasMadeInTime := event.Origin != changelog.Import && !booking.Or(b.BookedAt).After(cue.At)
			if wasMadeInTime || cue.At.After(event.Timestamp) {
				cues = append(cues, cue)
			}
		}
	}
	return cues, nil
}

// Earliest returns when the first of some cues is due, or else limit if that is sooner.
func Earliest(cues []Cue, limit time.Time) time.Time {
	for _, cue := range cues {
		if cue.At.Before(limit) {
			limit = cue.At
		}
	}
	return limit
}

// Due is a cue that has fallen due, with its booking.
type Due struct {
	Cue     Cue
	Booking booking.Booking
}

// HeldSince is since when a booking has been confirmed for its present time. It has no event that was due before then.
func HeldSince(r *booking.Record) time.Time {
	since := r.MeetingState.Claim
	if seatedAt := r.SeatedAt(); seatedAt.After(since) {
		since = seatedAt
	}
	if len(r.History) > 0 && r.History[0].Kind == booking.EntryImport && r.History[0].At.After(since) {
		since = r.History[0].At
	}
	if r.Revision.RevisedAt.Before(since) { // the provider's clock is ahead
		since = r.Revision.RevisedAt
	}
	return since
}
