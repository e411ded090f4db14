package mail

import (
	"cmp"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/input"
)

// kind is what a mail says has happened. It starts the subject.
type kind string

const (
	confirmed   kind = "Confirmed"
	rescheduled kind = "Rescheduled"
	canceled    kind = "Canceled"
	reminder    kind = "Reminder"
)

// bookingMail is a mail about a booking. Without a kind, there is none to send.
type bookingMail struct {
	kind    kind
	reader  reader
	booking booking.Booking
	// replaced is the booking that this one was rescheduled from, or zero.
	replaced booking.Booking
	// earlierStart and earlierEnd are the time that the booking had before it was moved, or zero.
	earlierStart, earlierEnd time.Time
	// meeting and replacedMeeting are the meetings of booking and replaced, as they are now.
	meeting, replacedMeeting booking.Meeting
	// withhold asks for the confirmation to be sent when the booking's conflict ends.
	withhold bool
}

// decide returns the mail that an event calls for, given the booking as it is now, or else
// why there is none. The reason is empty if it is not worth listing among the attempts.
// wasWithheld says that the reader is still owed a confirmation.
func decide(
	eventType string, current ledger.Detail, recipient reader, wasWithheld bool, now time.Time,
) (mail bookingMail, whyNone string) {
	mail = addressMail(current, recipient)
	b := mail.booking
	addresses := mail.reader.addresses

	alreadyConfirmed := eventType == booking.EventActivated && !wasWithheld
	// The mail about the new booking tells of a move.
	canceledByMove := eventType == booking.EventCanceled && booking.Or(b.CancelKind) == booking.KindRescheduled
	switch {
	case len(addresses) == 0 || alreadyConfirmed || canceledByMove:
		return bookingMail{}, ""
	case b.EndsAt == nil:
		return bookingMail{}, "the booking's time is not known"
	case b.EndsAt.Before(now):
		return bookingMail{}, "the meeting is past"
	case !input.IsEmail(addresses[0]):
		return bookingMail{}, "the " + string(recipient.role) + " has no usable e-mail address"
	}

	if eventType == booking.EventCanceled || recipient.role == roleFormerHost {
		if b.Status != booking.StatusCanceled {
			return bookingMail{}, "the booking is no longer canceled"
		}
		mail.kind = canceled
		return mail, ""
	}

	if eventType == timed.Upcoming {
		if b.Status != booking.StatusActive {
			return bookingMail{}, "the booking is in conflict, or no longer confirmed"
		}
		return bookingMail{kind: reminder, reader: mail.reader, booking: b}, ""
	}

	switch {
	case b.Status == booking.StatusConflict:
		return bookingMail{withhold: true}, "the booking is in conflict; the mail follows if that ends"
	case b.Status != booking.StatusActive:
		return bookingMail{}, "the booking is " + string(b.Status) + " by now"
	case recipient.role == roleHost && !hasHostAddress(b, addresses[0]):
		return bookingMail{}, "the booking has another host by now"
	}
	mail.kind = confirmed
	activatedAfterMove := eventType == booking.EventActivated && b.RescheduledFrom != nil
	if eventType == booking.EventRescheduled || activatedAfterMove {
		mail.kind = rescheduled
	}
	return mail, ""
}

// addressMail starts a mail with the booking that its reader is to hear of, and
// finds the addresses of the readers whom the event does not give one.
func addressMail(current ledger.Detail, recipient reader) bookingMail {
	replaced := replacedBooking(current)
	switch recipient.role {
	case roleInvitee:
		recipient.addresses = []string{current.Invitee.Email}
	case roleFormerHost:
		for _, host := range replaced.Hosts {
			if input.IsEmail(host.Email) && !hasHostAddress(current.Booking, host.Email) {
				recipient.addresses = append(recipient.addresses, host.Email)
				recipient.host = cmp.Or(recipient.host, host.ID)
			}
		}
		return bookingMail{reader: recipient, booking: replaced}
	}
	return bookingMail{
		reader:       recipient,
		booking:      current.Booking,
		replaced:     replaced,
		earlierStart: booking.Or(replaced.StartsAt),
		earlierEnd:   booking.Or(replaced.EndsAt),
	}
}

// replacedBooking returns the booking that current was rescheduled from, or the zero one.
func replacedBooking(current ledger.Detail) booking.Booking {
	for _, b := range current.Chain {
		if b.URI == booking.Or(current.RescheduledFrom) {
			return b
		}
	}
	return booking.Booking{}
}
