package mail

import (
	netmail "net/mail"
	"net/url"
	"slices"
	"strings"

	"slotkeeper/booking"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/webhook/outbox"
)

const maxRecipients = 20

// bookingEvents cause mail. An activation only releases a confirmation that a conflict held back.
var bookingEvents = []string{
	booking.EventCreated, booking.EventRescheduled, booking.EventCanceled, booking.EventActivated,
}

// Events implements outbox.Kind. Alerts go to the fixed addresses, and those of conflicts to their hosts too.
func (Mailer) Events() (offered, defaults []string) {
	offered = slices.Concat(bookingEvents, []string{timed.Upcoming}, outbox.AlertTypes)
	return offered, slices.Concat(bookingEvents, outbox.AlertTypes)
}

// Prepare implements outbox.Kind.
func (m Mailer) Prepare(server *url.URL, opts *outbox.Options) error {
	if err := checkURL(server, *opts); err != nil {
		return err
	}
	if err := opts.CheckKind("email"); err != nil {
		return err
	}
	if err := prepareRecipients(opts); err != nil {
		return err
	}
	if opts.Imports {
		return apperr.Invalid.Errorf("mail is never sent for imported bookings")
	}
	if err := m.prepareSender(server, opts); err != nil {
		return err
	}
	return m.prepareEvents(opts)
}

func prepareRecipients(opts *outbox.Options) error {
	words := outbox.Words(opts.To)
	if len(words) > maxRecipients {
		return apperr.Invalid.Errorf("a destination takes up to %d recipients; use a mailing list for more",
			maxRecipients)
	}
	opts.To = nil
	for _, word := range words {
		if role(word) != roleHost && role(word) != roleInvitee && !input.IsEmail(word) {
			return apperr.Invalid.Errorf(
				"%q cannot be a recipient: use host, invitee or a bare address such as desk@example.com", word)
		}
		if !slices.Contains(opts.To, word) {
			opts.To = append(opts.To, word)
		}
	}
	if len(opts.To) == 0 {
		opts.To = []string{string(roleHost)}
	}
	return nil
}

func (m Mailer) prepareSender(server *url.URL, opts *outbox.Options) error {
	opts.From = strings.TrimSpace(opts.From)
	if opts.From == "" {
		opts.From = m.defaultSender(server)
	}
	if _, err := netmail.ParseAddress(opts.From); err != nil {
		return apperr.Invalid.Errorf("%q cannot be the sender: "+
			"give an address such as desk@example.com or Front Desk <desk@example.com>", opts.From)
	}
	return nil
}

// defaultSender is the account that signs in, which most servers insist on, or else an address at the public URL.
func (m Mailer) defaultSender(server *url.URL) string {
	if input.IsEmail(server.User.Username()) {
		return server.User.Username()
	}
	public, err := url.Parse(m.PublicURL())
	if err == nil && isDomainName(public.Hostname()) {
		return "slotkeeper@" + public.Hostname()
	}
	return "slotkeeper@localhost"
}

// isDomainName tells a name from an IP address: IPv4 has no letter, and IPv6 has colons.
func isDomainName(host string) bool {
	hasLetter := strings.ContainsFunc(host, func(r rune) bool { return r >= 'a' && r <= 'z' })
	return hasLetter && !strings.Contains(host, ":")
}

func (m Mailer) prepareEvents(opts *outbox.Options) error {
	if err := opts.ChooseEvents(m.Events()); err != nil {
		return err
	}
	if err := checkReminders(*opts); err != nil {
		return err
	}
	gets := func(eventType string) bool { return slices.Contains(opts.Events, eventType) }
	if !slices.ContainsFunc(bookingEvents, gets) && !gets(timed.Upcoming) && len(opts.Addresses()) == 0 {
		return apperr.Invalid.Errorf(
			"alerts go to addresses, not to hosts or invitees: add one to the recipients (--to)")
	}
	// A confirmation that a conflict holds back is sent on activation, so that event is needed too.
	confirms := gets(booking.EventCreated) || gets(booking.EventRescheduled)
	if confirms && !gets(booking.EventActivated) {
		opts.Events = append(opts.Events, booking.EventActivated)
	}
	return nil
}
