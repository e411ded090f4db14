package mail

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/webhook/outbox"
)

// role is how a reader stands to a booking. The first two are also words for Options.To.
type role string

const (
	roleHost    role = "host"
	roleInvitee role = "invitee"
	// roleFormerHost stands for all the hosts who have lost the booking to another.
	roleFormerHost role = "former"
	// roleDesk is a fixed address, such as the front desk's.
	roleDesk role = "desk"
)

// mailsTo reports whether a destination's recipients include a role.
func mailsTo(opts outbox.Options, wanted role) bool { return slices.Contains(opts.To, string(wanted)) }

// reader is who gets one mail.
type reader struct {
	role role
	// tag tells a booking's readers apart. It is stored in the outbox, so it holds nothing of a guest.
	tag       string
	addresses []string
	// host is the reader's id, if they are or were one of the booking's hosts.
	host booking.HostID
}

// tagOf returns the tag of the host or desk with this address.
func tagOf(address string) string {
	sum := sha256.Sum256([]byte(address))
	return hex.EncodeToString(sum[:6])
}

func findReader(readers []reader, tag string) (reader, bool) {
	for _, candidate := range readers {
		if candidate.tag == tag {
			return candidate, true
		}
	}
	return reader{}, false
}

// readersOf returns who may get mail for an event. The invitee and the former
// hosts have no address yet: addressMail finds theirs when the mail is sent.
func readersOf(opts outbox.Options, event changelog.Event) []reader {
	if event.Type == timed.Upcoming {
		return remindedBy(opts, event)
	}
	var b booking.Booking // stays empty for an alert, which so goes to the fixed addresses alone
	if !slices.Contains(outbox.AlertTypes, event.Type) {
		if err := json.Unmarshal(event.Data, &b); err != nil {
			return nil
		}
	}
	var readers []reader
	addOnce := func(as role, address string, host booking.HostID) {
		tag := tagOf(address)
		if _, added := findReader(readers, tag); !added {
			readers = append(readers, reader{role: as, tag: tag, addresses: []string{address}, host: host})
		}
	}
	if mailsTo(opts, roleHost) {
		for _, host := range b.Hosts {
			addOnce(roleHost, host.Email, host.ID)
		}
		if event.Type == booking.EventRescheduled && b.RescheduledFrom != nil {
			readers = append(readers, reader{role: roleFormerHost, tag: string(roleFormerHost)})
		}
	}
	for _, address := range opts.Addresses() {
		addOnce(roleDesk, address, 0)
	}
	if mailsTo(opts, roleInvitee) && b.URI != "" {
		readers = append(readers, reader{role: roleInvitee, tag: string(roleInvitee)})
	}
	return readers
}

func hasHost(b booking.Booking, id booking.HostID) bool {
	return slices.ContainsFunc(b.Hosts, func(host booking.BookedHost) bool { return host.ID == id })
}

func hasHostAddress(b booking.Booking, address string) bool {
	return slices.ContainsFunc(b.Hosts, func(host booking.BookedHost) bool { return host.Email == address })
}
