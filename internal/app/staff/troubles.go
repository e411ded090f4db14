package staff

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking/alert"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/pg"
)

// trouble is something wrong with a source, a destination or the server, as a page lists it.
type trouble struct {
	// Key tells it from the others on the page.
	Key               string
	Tone, Title, Text string
	Link, Button      string
	// Command mends it from the command line, if that is worth saying.
	Command string
	// Source names the source that it is about, if any.
	Source string
	// SyncPath is the form that may mend it, and DismissPath the one that takes it off the list. Either may be empty.
	SyncPath, DismissPath string

	// aboutDeliveries says that the page of deliveries shows more of it.
	aboutDeliveries bool
}

// sourceTroubles lists what is wrong with any source.
func (r *request) sourceTroubles() ([]trouble, error) {
	var refused, fromSync, parked []trouble
	err := pg.Together(r.ctx,
		pg.Into(&refused, r.refusalTroubles),
		pg.Into(&fromSync, r.syncTroubles),
		pg.Into(&parked, r.parkedTroubles),
	)
	if err != nil {
		return nil, err
	}
	for _, troubles := range [][]trouble{refused, parked} {
		for i := range troubles {
			troubles[i].aboutDeliveries = true
		}
	}
	return slices.Concat(refused, fromSync, parked), nil
}

// alertsShownOtherwise are the kinds of alert whose cause has an item of its own on the home page.
var alertsShownOtherwise = []alert.Kind{
	alert.DoubleBooking,
	alert.SyncFailing,
	alert.SubscriptionDead,
	alert.BadSignatures,
	alert.UnreadableDeliveries,
	alert.UnmatchedCalendars,
	alert.SharedAddress,
}

// alertTroubles leaves out the alerts about a page that one of the causes leads to already.
func (r *request) alertTroubles(open []alert.Alert, causes []trouble) []trouble {
	var troubles []trouble
	for _, a := range open {
		isExplained := slices.ContainsFunc(causes, func(t trouble) bool { return t.Link != "" && t.Link == a.Path })
		if !isExplained && !slices.Contains(alertsShownOtherwise, a.Kind) {
			troubles = append(troubles, r.alertTrouble(a))
		}
	}
	return troubles
}

func (r *request) alertTrouble(a alert.Alert) trouble {
	if a.Kind.AboutProtection() {
		return trouble{
			Key:    a.ID.String(),
			Tone:   "warn",
			Title:  "Protection at " + a.Subject + " needs a look",
			Text:   sentence(a.Message),
			Link:   a.Path,
			Button: "See protection",
		}
	}
	if a.Kind.AboutCalendar() {
		return r.calendarTrouble(a)
	}
	if a.Kind.AboutDestination() {
		return r.withSettingsLink(a.Path, trouble{
			Key:   a.ID.String(),
			Tone:  "warn",
			Title: "Changes are not reaching " + a.Subject,
			Text:  sentence(a.Message),
		})
	}
	return trouble{
		Key:   a.ID.String(),
		Tone:  "bad",
		Title: "Slotkeeper itself needs a look",
		Text:  sentence(a.Message) + " Please tell whoever runs the server.",
	}
}

// withSettingsLink gives an admin a link to the settings at path, and tells anyone else to ask an admin.
func (r *request) withSettingsLink(path string, t trouble) trouble {
	if !r.who.Can(auth.Admin) {
		t.Text += " Please tell an admin."
		return t
	}
	t.Link = path
	t.Button = "Open its settings"
	return t
}

// syncTroubles lists the notices that sync has left for staff.
func (r *request) syncTroubles() ([]trouble, error) {
	notices, err := r.app.Sync.Notices(r.ctx, r.who)
	if err != nil {
		return nil, fmt.Errorf("list the notices from sync: %w", err)
	}
	var troubles []trouble
	for _, notice := range notices {
		t := trouble{
			Key:    notice.ID.String(),
			Tone:   "warn",
			Source: notice.Source,
			Title:  "The connection to " + notice.Source + " needs a look",
			Text:   notice.Text,
		}
		if notice.Dismissible {
			t.DismissPath = "/notices/" + notice.ID.String() + "/dismiss"
		}
		if notice.Booking == uuid.Nil {
			t = r.withSettingsLink(sourcePath(notice.Source), t)
		} else {
			t.Link = bookingPath(notice.Booking)
			t.Button = "See the booking"
			t.Title = guestName(notice.Invitee) + "'s booking from " + notice.Source + " needs a look"
		}
		troubles = append(troubles, t)
	}
	return troubles, nil
}

func (r *request) dismissNotice() error {
	id, err := r.pathID()
	if err != nil {
		return err
	}
	// The notice is looked up first, so that the answer can say which one was dismissed.
	troubles, err := r.syncTroubles()
	if err != nil {
		return err
	}
	matching := slices.DeleteFunc(troubles, func(t trouble) bool { return t.Key != id.String() })
	if len(matching) == 0 {
		return apperr.NotFound.Errorf("nothing was dismissed: that notice has gone already")
	}
	if err := r.app.Sync.DismissNotice(r.ctx, r.who, id); err != nil {
		return err
	}
	return r.done(r.back(), "Dismissed: "+matching[0].Title+".")
}
