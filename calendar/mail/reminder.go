package mail

import (
	"encoding/json"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/webhook/outbox"
)

// A booking.upcoming is a reminder to a guest who was booked here. Providers remind their own.

// remindedBy returns who gets mail for a booking.upcoming.
func remindedBy(opts outbox.Options, event changelog.Event) []reader {
	var b booking.Booking
	err := json.Unmarshal(event.Data, &b)
	if err != nil || b.Source != booking.Desk || !mailsTo(opts, roleInvitee) {
		return nil
	}
	return []reader{{role: roleInvitee, tag: string(roleInvitee)}}
}

// checkReminders refuses lead times that would mail nobody.
func checkReminders(opts outbox.Options) error {
	if slices.Contains(opts.Events, timed.Upcoming) && !mailsTo(opts, roleInvitee) {
		return apperr.Invalid.Errorf("reminders go to guests who were booked here: " +
			"add invitee to the recipients (--to), or give no lead time (--before none)")
	}
	return nil
}
