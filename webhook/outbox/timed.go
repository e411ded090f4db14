package outbox

import (
	"context"
	"slices"
	"strings"
	"time"

	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
)

// A timed message stores only its cue. Its event is made at each attempt, from the
// booking as it then is, so that a move, a cancellation or an erasure reaches it.

// cueSeparator joins the subject that a Kind gives a timed message to its cue.
const cueSeparator = "@"

// splitTimed returns the parts of a timed message's subject, and reports whether it is one.
func splitTimed(subject string) (kindsSubject string, cue timed.Cue, isTimed bool) {
	kindsSubject, cueText, _ := strings.Cut(subject, cueSeparator)
	cue, isTimed = timed.ParseCue(cueText)
	return kindsSubject, cue, isTimed
}

// timedEntries returns the messages of a timed event. Each waits for the same reader's messages about its booking.
func (t *Target) timedEntries(cue timed.Cue, event changelog.Event) []entry {
	var entries []entry
	for _, subject := range t.subjects(event) {
		ref := Ref{Subject: subject + cueSeparator + cue.String(), Type: event.Type}
		entries = append(entries, entry{Ref: ref, movedFrom: subject})
	}
	return entries
}

// timedEvent makes a cue's event, or else says why that no longer makes sense.
func (o *Outbox) timedEvent(
	ctx context.Context, to *Target, cue timed.Cue,
) (event changelog.Event, whyNot string, err error) {
	current, err := o.cfg.Ledger.BookingAlone(ctx, cue.Booking)
	if apperr.KindOf(err) == apperr.NotFound {
		return changelog.Event{}, "the booking no longer exists", nil
	}
	if err != nil {
		return changelog.Event{}, "", err
	}
	if whyNot := to.schedule.WhyNot(cue, current, time.Now()); whyNot != "" {
		return changelog.Event{}, whyNot, nil
	}
	event, err = cue.Event(current)
	return event, "", err
}

// sendTimed makes one attempt at a timed message.
func (o *Outbox) sendTimed(ctx context.Context, to *Target, kindsSubject string, cue timed.Cue) Result {
	event, whyNot, err := o.timedEvent(ctx, to, cue)
	if err != nil {
		return Failure(err)
	}
	if whyNot != "" {
		return Skip(whyNot)
	}
	return to.kind.Send(ctx, to, Message{Subject: kindsSubject, Event: event})
}

// timedToResend returns the timed message with a subject, if the destination gets that.
func (o *Outbox) timedToResend(ctx context.Context, to *Target, subject string, cue timed.Cue) ([]entry, error) {
	event, whyNot, err := o.timedEvent(ctx, to, cue)
	if err != nil {
		return nil, err
	}
	if whyNot != "" {
		return nil, apperr.Conflict.Errorf("that is not sent again, since %s", whyNot)
	}
	isOther := func(message entry) bool { return message.Subject != subject }
	return slices.DeleteFunc(to.timedEntries(cue, event), isOther), nil
}

// Schedule returns the timed events that the options ask for.
func (o Options) Schedule() (timed.Schedule, error) {
	return timed.ParseSchedule(o.Before, slices.Contains(o.Events, timed.Ended))
}

// chooseTimed adds to the chosen types of event, or takes from them, what Before and Ended say.
func (o *Options) chooseTimed(chosen map[string]bool, offered []string) error {
	schedule, err := timed.ParseSchedule(o.Before, false)
	if err != nil {
		return err
	}
	o.Before = schedule.Before()
	if chosen[timed.Upcoming] && len(o.Before) == 0 {
		return apperr.Invalid.Errorf("%s needs a lead time: give one (--before 24h), "+
			"choose other events (--events), or disable the destination", timed.Upcoming)
	}
	chosen[timed.Upcoming] = len(o.Before) > 0
	if o.Ended != nil {
		chosen[timed.Ended] = *o.Ended
		o.Ended = nil
	}
	for _, eventType := range timed.EventTypes {
		if chosen[eventType] && !slices.Contains(offered, eventType) {
			return apperr.Invalid.Errorf("this kind of destination cannot get %s", eventType)
		}
	}
	return nil
}
