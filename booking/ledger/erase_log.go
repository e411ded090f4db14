package ledger

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
)

// redactLog removes the person from all the events in the change log.
func (e *erasure) redactLog(ctx context.Context) error {
	var position int64
	for {
		err := e.ledger.log.Write(ctx, func(tx *changelog.Tx) error {
			var err error
			position, err = tx.Redact(ctx, position, e.redactEvent)
			return err
		})
		if err != nil {
			return err
		}
		if position == 0 {
			return nil // Redact has reached the end of the log
		}
	}
}

// redactEvent removes the person from one event, and reports whether it may have changed.
func (e *erasure) redactEvent(event *changelog.Event) (bool, error) {
	isOwn := e.ownIDs[event.Subject]
	if event.Type == changelog.EventReceived {
		// This event holds a provider's body, which names the meeting by the provider's id.
		isOwn = slices.ContainsFunc(e.quotedMeetingIDs, func(id []byte) bool { return bytes.Contains(event.Data, id) })
	}
	presentTitle, isClassmate := e.classmateTitles[event.Subject]
	heir, isHeir := e.heirs[event.Subject]
	if !isOwn && !isClassmate && !isHeir && !e.found.Erasures.Mentioned(event.Data) {
		return false, nil
	}
	switch {
	case strings.HasPrefix(event.Type, "booking."):
		var logged booking.Booking
		if err := json.Unmarshal(event.Data, &logged); err != nil {
			return false, fmt.Errorf("read event %d: %w", event.Seq, err)
		}
		if isClassmate {
			logged.Title = presentTitle // the old title may have named the person
		}
		if isHeir {
			heir.dropInherited(&logged)
			// The booking may have shown the person until it got its present guest.
			showsEarlierGuest := logged.Invitee.Email != heir.record.Invitee().Email
			if showsEarlierGuest && e.found.Erasures.MayBeErasedFrom(heir.erased, logged.Invitee) {
				isOwn = true
			}
		}
		e.found.Erasures.Redact(&logged, isOwn)
		data, err := json.Marshal(&logged, json.Deterministic(true))
		if err != nil {
			return false, fmt.Errorf("encode event %d: %w", event.Seq, err)
		}
		event.Data = data
	case event.Type == changelog.EventReceived:
		event.Data = []byte(changelog.ErasedData)
	default:
		event.Data = []byte(e.found.Erasures.RedactEmails(string(event.Data)))
	}
	return true, nil
}
