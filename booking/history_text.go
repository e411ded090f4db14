package booking

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentence words the entry for staff. provider is what people call the booking's provider.
func (e *Entry) Sentence(provider string) string {
	text := e.inWords(provider)
	firstWord, _, _ := strings.Cut(text, " ")
	if strings.Contains(firstWord, "@") {
		return text // an address stays as it is written
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

func (e *Entry) inWords(provider string) string {
	switch e.Kind {
	case EntryDelivery:
		switch {
		case e.Outcome == Refused:
			return fmt.Sprintf("%s sent a late message that it was %s. That was refused: it was already %s.",
				provider, e.Asked, e.Was)
		case e.Change == "":
			return provider + " sent a message that changed nothing."
		}
		return fmt.Sprintf("%s reported that %s.", provider, e.changeInWords())
	case EntryRepeat:
		return fmt.Sprintf("%s repeated a message %s. Nothing changed.", provider, timesInWords(e.Repeats))
	case EntryReplay:
		return fmt.Sprintf("%s had a stored message read again: %s.", cmp.Or(e.Actor, "Staff"), e.changeInWords())
	case EntryImport:
		return fmt.Sprintf("Imported from %s: %s.", provider, e.changeInWords())
	case EntrySync:
		return fmt.Sprintf("%s says that %s; no webhook said so.", provider, e.changeInWords())
	case EntryAction:
		return fmt.Sprintf("%s changed it at %s: %s.", cmp.Or(e.Actor, "Staff"), provider, e.changeInWords())
	case EntryAutomatic:
		return fmt.Sprintf("Its time was free, so Slotkeeper automatically asked %s to confirm it.", provider)
	case EntryDesk:
		return e.deskSentence()
	case EntryDecision:
		return fmt.Sprintf("%s decided to %s.", e.Actor, e.Action.inWords())
	case EntryUndo:
		return fmt.Sprintf("%s undid the decision to %s.", e.Actor, e.Action.inWords())
	case EntryLapse:
		reason := "the time or the hosts changed"
		if e.Retaken {
			reason = "the booking was canceled and taken again"
		}
		return fmt.Sprintf("The decision by %s to %s lapsed, because %s.", e.Actor, e.Action.inWords(), reason)
	case EntryErasure:
		return e.Actor + " erased a person's details."
	case EntryEffect:
	}
	return "After a related change, " + e.changeInWords() + "."
}

var forcedWords = map[string]string{
	"booking":  "another booking",
	"request":  "a request",
	"gap":      "too short a gap",
	"room":     "a full room",
	"time_off": "time off",
	"busy":     "busy time in another calendar",
	"hours":    "working hours",
}

func (e *Entry) deskSentence() string {
	did := "changed it"
	switch {
	case e.Change == EventCreated:
		did = "booked it here"
	case e.Change == EventCanceled || e.CancelKind != "":
		did = "canceled it"
	case e.Moved:
		did = "moved it"
	case Or(e.NoShow):
		did = "marked it as a no-show"
	case e.NoShow != nil:
		did = "lifted the no-show"
	}
	var despite []string
	for _, kind := range e.Forced {
		despite = append(despite, cmp.Or(forcedWords[kind], kind))
	}
	if len(despite) > 0 {
		did += ", in spite of " + strings.Join(despite, " and ")
	}
	return e.Actor + " " + did + "."
}

var cancelWords = map[CancelKind]string{
	KindCanceled:    "it was canceled",
	KindRejected:    "it was declined",
	KindRescheduled: "it was moved to another time",
	KindReleased:    "it counts as released",
}

// changeInWords says what happened to the booking, as a clause.
func (e *Entry) changeInWords() string {
	clash := ""
	if e.Status == StatusConflict {
		clash = ", at a time that was already taken"
	}
	if e.RescheduleRequested {
		return "it was canceled with a request to reschedule"
	}
	if words, canceled := cancelWords[e.CancelKind]; canceled && e.Change != "" {
		return words
	}
	switch e.Change {
	case EventRequested:
		return "it was requested"
	case EventCreated:
		return "it was booked" + clash
	case EventRescheduled:
		return "it was moved to this time" + clash
	case EventCanceled:
		return "it was canceled"
	case EventConflicted:
		if e.TimeOff {
			return "it came to fall in time off"
		}
		return "it became a double booking"
	case EventActivated:
		if e.TimeOff {
			return "time off stopped being in its way"
		}
		return "it stopped being a double booking"
	case EventUpdated:
		switch {
		case !e.PreviousStart.IsZero():
			return "it was moved to this time"
		case Or(e.NoShow):
			return "it was marked as a no-show"
		case e.NoShow != nil:
			return "the no-show was lifted"
		case e.RefundDetails:
			return "more is known of its cancellation or its payment"
		}
		return "its details changed"
	}
	return "nothing that shows here changed"
}

// inWords returns what follows "decided to".
func (k DecisionKind) inWords() string {
	switch k {
	case Keep:
		return "keep this booking"
	case AllowOverlap:
		return "allow the overlap"
	case Release:
		return "release this booking"
	case GuestKnows:
		return "count the guest as told"
	case Undo:
	}
	return string(k)
}

func timesInWords(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}
