package mail

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/webhook/outbox"
)

// sendBookingMail sends the mail that a booking's event calls for by now, if any.
func (m sending) sendBookingMail(
	ctx context.Context, to *outbox.Target, message outbox.Message, recipient reader, draft letter,
) (outbox.Result, error) {
	current, err := m.bookingOf(ctx, message.Event)
	if apperr.KindOf(err) == apperr.NotFound {
		return outbox.Skip("the booking no longer exists"), nil
	}
	if err != nil {
		return outbox.Result{}, err
	}
	if err := m.fillInHostAddress(ctx, current.Hosts, &recipient); err != nil {
		return outbox.Result{}, err
	}
	confirmation := withheld{db: m.DB, destination: to.ID, subject: message.Subject}
	wasWithheld, err := confirmation.exists(ctx)
	if err != nil {
		return outbox.Result{}, err
	}

	mail, whyNone := decide(message.Event.Type, current, recipient, wasWithheld, time.Now())
	result := outbox.Skip(whyNone)
	if mail.withhold {
		if err := confirmation.set(ctx); err != nil {
			return outbox.Result{}, err
		}
		return result, nil
	}
	if mail.kind != "" {
		if err := m.readMeetings(ctx, &mail); err != nil {
			return outbox.Result{}, err
		}
		if err := m.findEarlierTime(ctx, to, message.Event.Seq, &mail); err != nil {
			return outbox.Result{}, err
		}
		zone := zoneOfReader(m.business, mail.booking, mail.reader)
		if err := mail.write(&draft, zone, m.PublicURL()); err != nil {
			return outbox.Result{}, err
		}
		result = deliver(ctx, to, draft)
	}
	// A reminder does not stand in for a confirmation that is still owed.
	if wasWithheld && result.Outcome != outbox.Failed && message.Event.Type != timed.Upcoming {
		// An error is ignored. It may let a later activation repeat the mail, but failing the attempt surely would.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), outbox.Timeout)
		defer cancel()
		_ = confirmation.clear(ctx)
	}
	return result, nil
}

// bookingOf returns the booking that an event is about, as it is now.
func (m Mailer) bookingOf(ctx context.Context, event changelog.Event) (ledger.Detail, error) {
	id, err := uuid.Parse(event.Subject)
	if err != nil {
		return ledger.Detail{}, fmt.Errorf("read the booking's id in event %d: %w", event.Seq, err)
	}
	current, err := m.Ledger.Booking(ctx, id)
	if err != nil {
		return ledger.Detail{}, fmt.Errorf("look up the booking of event %d: %w", event.Seq, err)
	}
	return current, nil
}

// readMeetings gives a mail the meetings of its bookings.
func (m Mailer) readMeetings(ctx context.Context, mail *bookingMail) error {
	var err error
	mail.meeting, err = m.Ledger.Meeting(ctx, booking.ID(mail.booking.Meeting))
	if err != nil {
		return fmt.Errorf("look up the booking's meeting: %w", err)
	}
	if mail.replaced.StartsAt == nil {
		return nil
	}
	mail.replacedMeeting, err = m.Ledger.Meeting(ctx, booking.ID(mail.replaced.Meeting))
	if err != nil {
		return fmt.Errorf("look up the meeting that the booking has left: %w", err)
	}
	return nil
}

// findEarlierTime gives a mail the time that its booking had before a move in place, if the destination saw that.
func (m Mailer) findEarlierTime(ctx context.Context, to *outbox.Target, seq int64, mail *bookingMail) error {
	if mail.kind != rescheduled {
		return nil
	}
	assignments, err := m.assignmentsBefore(ctx, to.ID, seq, mail.booking.ID)
	if err != nil {
		return err
	}
	before, known := assignments[mail.booking.ID]
	if known && !before.Start.Equal(*mail.booking.StartsAt) {
		mail.earlierStart = before.Start
		mail.earlierEnd = before.End
	}
	return nil
}

// fillInHostAddress serves a host whom the provider names without an e-mail address. It gives
// both the reader and that entry of hosts the address of the host with whom staff have matched them.
func (m Mailer) fillInHostAddress(ctx context.Context, hosts []booking.BookedHost, recipient *reader) error {
	if recipient.role != roleHost || recipient.addresses[0] != "" {
		return nil
	}
	i := slices.IndexFunc(hosts, func(host booking.BookedHost) bool { return host.Email == "" })
	if i < 0 {
		return nil
	}
	matched, err := m.Ledger.Host(ctx, hosts[i].ID.String())
	if err != nil {
		return fmt.Errorf("look up host %s: %w", hosts[i].ID, err)
	}
	hosts[i].Email = matched.Email
	recipient.addresses = []string{matched.Email}
	return nil
}
