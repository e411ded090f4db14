package tail

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
)

// Place is how far a stream with timed events has come. Its text is the id of a frame.
type Place struct {
	// Seq is the last event of the change log that has been dealt with, and Cue the last timed one.
	Seq int64
	Cue timed.Cue
}

func (p Place) String() string { return fmt.Sprintf("%d_%s", p.Seq, p.Cue) }

// ParsePlace is the reverse of Place.String. It reports whether text is a place.
func ParsePlace(text string) (Place, bool) {
	seqText, cueText, _ := strings.Cut(strings.TrimSpace(text), "_")
	seq, err := strconv.ParseUint(seqText, 10, 63)
	cue, isCue := timed.ParseCue(cueText)
	return Place{Seq: int64(seq), Cue: cue}, err == nil && isCue
}

// Ledger is what a stream with timed events needs of the ledger.
type Ledger interface {
	Cues(
		ctx context.Context, schedule timed.Schedule, after map[timed.Lead]time.Time, now time.Time,
	) (due []timed.Cue, next time.Time, err error)
	EachDue(ctx context.Context, schedule timed.Schedule, cues []timed.Cue, handle func([]timed.Due) error) error
}

// Timed says what a stream with timed events is to get.
type Timed struct {
	Ledger   Ledger
	Schedule timed.Schedule
	Filter   Filter
	// FilterDue is Filter for the timed events.
	FilterDue func(ctx context.Context, due []timed.Due) ([]timed.Due, error)
}

// timedStream is one call of FollowTimed.
type timedStream struct {
	Timed
	sink Sink
	// cue is the last that has been dealt with, and nextLook when another may be due.
	cue      timed.Cue
	nextLook time.Time
}

// FollowTimed is FollowFiltered with timed events, which it sends whenever the stream has caught up with the log.
func (t *Tail) FollowTimed(ctx context.Context, sink Sink, from Place, wanted Timed) error {
	s := &timedStream{Timed: wanted, sink: sink, cue: from.Cue}
	return t.follow(ctx, sink, from.Seq, t.sendFiltered(ctx, sink, s.filter, s.frameID), s.sendDue)
}

func (s *timedStream) frameID(event changelog.Event) string {
	return Place{Seq: event.Seq, Cue: s.cue}.String()
}

// filter also notes if the events bring the next cue forward.
func (s *timedStream) filter(ctx context.Context, events []changelog.Event) ([]changelog.Event, error) {
	gained, err := s.Schedule.NewCues(events)
	if err != nil {
		return nil, err
	}
	s.nextLook = timed.Earliest(gained, s.nextLook)
	return s.Filter(ctx, events)
}

// sendDue sends the timed events that have fallen due, and returns when more may.
func (s *timedStream) sendDue(ctx context.Context, seq int64) (time.Time, error) {
	now := time.Now()
	if now.Before(s.nextLook) {
		return s.nextLook, nil
	}
	after := map[timed.Lead]time.Time{}
	for _, lead := range s.Schedule {
		after[lead] = s.cue.At.Add(-time.Second) // that moment may have further cues
	}
	cues, next, err := s.Ledger.Cues(ctx, s.Schedule, after, now)
	if err != nil {
		return time.Time{}, err
	}
	cues = slices.DeleteFunc(cues, func(cue timed.Cue) bool { return cue.Compare(s.cue) <= 0 })
	err = s.Ledger.EachDue(ctx, s.Schedule, cues, func(due []timed.Due) error { return s.send(ctx, seq, due) })
	if err != nil {
		return time.Time{}, err
	}
	if done := timed.LastOf(now); done.Compare(s.cue) > 0 {
		s.cue = done
	}
	s.nextLook = next
	return next, nil
}

func (s *timedStream) send(ctx context.Context, seq int64, due []timed.Due) error {
	shown, err := s.FilterDue(ctx, due)
	if err != nil {
		return err
	}
	frames := make([][]byte, len(shown))
	for i, one := range shown {
		event, err := one.Cue.Event(one.Booking)
		if err != nil {
			return err
		}
		frames[i], err = frameOf(Place{Seq: seq, Cue: one.Cue}.String(), event)
		if err != nil {
			return err
		}
	}
	return s.sink.Send(frames...)
}
