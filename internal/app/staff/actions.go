package staff

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
)

// actionWording is the text for one thing that staff can do at a provider. The provider's name takes the place of %s.
type actionWording struct {
	link string
	// These four are for the page that asks first. reasonLabel is empty if the action takes no reason.
	title, consequence, reasonLabel, button string
	done                                    string
	// alreadyDone is shown if the provider has the booking as the action would leave it.
	alreadyDone string
}

var actionWordings = map[provider.Action]actionWording{
	provider.Cancel: {
		link:        "Cancel at %s…",
		title:       "Cancel at %s?",
		consequence: "%s cancels the booking of everyone below. This cannot be undone.",
		reasonLabel: "Reason, which the guest may see",
		button:      "Cancel the booking",
		done:        "Canceled at %s.",
		alreadyDone: "%s no longer has this booking. It was canceled or moved there.",
	},
	provider.Confirm: {
		link:        "Confirm at %s…",
		title:       "Confirm this request at %s?",
		consequence: "%s confirms the booking of everyone below.",
		button:      "Confirm the request",
		done:        "Confirmed at %s.",
		alreadyDone: "%s has it as confirmed already.",
	},
	provider.Decline: {
		link:        "Decline at %s…",
		title:       "Decline this request at %s?",
		consequence: "%s declines the request of everyone below. This cannot be undone.",
		reasonLabel: "Reason, which the guest may see",
		button:      "Decline the request",
		done:        "Declined at %s.",
		alreadyDone: "%s no longer has this request. It was declined, canceled or moved there.",
	},
	provider.MarkNoShow: {
		link:        "Mark no-show at %s…",
		title:       "Mark as a no-show at %s?",
		consequence: "%s records that everyone below did not turn up.",
		button:      "Mark as a no-show",
		done:        "Marked as a no-show at %s.",
		alreadyDone: "%s has it as a no-show already.",
	},
}

// deskWordings take the place of actionWordings for a booking made here.
var deskWordings = map[provider.Action]actionWording{
	provider.Cancel: {
		link:        "Cancel…",
		title:       "Cancel this booking?",
		consequence: "Its time becomes free. This cannot be undone.",
		reasonLabel: "Reason (optional)",
		button:      "Cancel the booking",
		done:        "Canceled.",
		alreadyDone: "it is canceled already.",
	},
	provider.MarkNoShow: {
		link:        "Mark no-show…",
		title:       "Mark as a no-show?",
		consequence: "This records that the guest did not turn up. The mark can be lifted again.",
		button:      "Mark as a no-show",
		done:        "Marked as a no-show.",
		alreadyDone: "it is marked as a no-show already.",
	},
}

// wordingOf returns an action's text for a booking of the provider with the given title.
func wordingOf(action provider.Action, providerTitle string, madeHere bool) actionWording {
	if madeHere {
		return deskWordings[action]
	}
	wording := actionWordings[action]
	texts := []*string{&wording.link, &wording.title, &wording.consequence, &wording.done, &wording.alreadyDone}
	for _, text := range texts {
		*text = fmt.Sprintf(*text, providerTitle)
	}
	return wording
}

func (r *request) wordingFor(b booking.Booking, action provider.Action) actionWording {
	return wordingOf(action, r.providerTitle(b.Provider), b.Source == booking.Desk)
}

const (
	movedWarning   = "that booking has been moved, and this is its new time"
	changedWarning = "things have changed since you opened this page, and this is how they are now"
)

func actionPath(id uuid.UUID, action provider.Action) string {
	return bookingPath(id) + "/at-provider/" + string(action)
}

type actionLink struct{ Path, Text string }

// actionLinks offers what can be done to b at its provider: every action, or only those named.
func (r *request) actionLinks(b booking.Booking, only ...provider.Action) ([]actionLink, error) {
	offered, err := r.app.Actions.Offered(r.ctx, r.who, b)
	if err != nil {
		return nil, fmt.Errorf("list the actions for the booking %s: %w", b.ID, err)
	}
	var links []actionLink
	for _, action := range offered {
		if len(only) > 0 && !slices.Contains(only, action) {
			continue
		}
		links = append(links, actionLink{Path: actionPath(b.ID, action), Text: r.wordingFor(b, action).link})
	}
	return links, nil
}

// pathAction returns the booking's id and the action that the path names.
func (r *request) pathAction() (uuid.UUID, provider.Action, error) {
	id, err := r.pathID()
	if err != nil {
		return uuid.Nil, "", err
	}
	action := provider.Action(r.Param("deed"))
	if _, known := actionWordings[action]; !known {
		return uuid.Nil, "", apperr.NotFound.Errorf("%q is not something that can be done at a provider", action)
	}
	return id, action, nil
}

func (r *request) askAction() error {
	id, action, err := r.pathAction()
	if err != nil {
		return err
	}
	preview, err := r.app.Actions.Preview(r.ctx, r.who, id, action)
	if moved, ok := errors.AsType[*reconcile.MovedError](err); ok {
		return r.warn(bookingPath(moved.To), "", movedWarning)
	}
	if err != nil {
		return err
	}
	wording := wordingOf(action, preview.Provider, preview.Provider == booking.DeskProvider)
	if preview.Done {
		return r.done(bookingPath(id), "Nothing was done: "+wording.alreadyDone)
	}

	page := confirmation{
		Consequence: wording.consequence + " " + sentence(preview.Note),
		ReasonLabel: wording.reasonLabel,
		Button:      wording.button,
		Harmless:    action == provider.Confirm,
		Obstacles:   preview.Obstacles,
		Back:        bookingPath(id),
	}
	var affectedIDs []string
	for _, affected := range preview.Affected {
		affectedIDs = append(affectedIDs, affected.ID.String())
		invitee := booking.Invitee{Name: affected.Name, Email: affected.Email}
		page.Affected = append(page.Affected, affectedGuest{Invitee: invitee, StartsAt: affected.StartsAt})
	}
	// The form sends back what was shown, so that the action is refused if that has changed.
	page.Hidden = map[string]string{"affected": strings.Join(affectedIDs, " "), "seen": preview.Stamp}
	switch {
	case preview.ForStaff:
		page.Button = ""
		page.Consequence = "Only staff can confirm it in spite of that."
	case len(preview.Obstacles) > 0:
		page.Hidden["force"] = "yes"
		page.Button = "Confirm it anyway"
		page.Harmless = false
		page.Consequence += " The overlap is then allowed."
	}
	if action == provider.Cancel {
		detail, err := r.pathBooking()
		if err != nil {
			return err
		}
		page.AsksWhoCanceled = detail.Source == booking.Desk
		page.Notify, err = r.notifyBoxFor(detail.Booking, "Mail this to the guest, with the reason", booking.EventCanceled)
		if err != nil {
			return err
		}
	}
	return r.confirm("bookings", wording.title, page)
}

func (r *request) doAction() error {
	id, action, err := r.pathAction()
	if err != nil {
		return err
	}
	affectedIDs, err := parseIDs(strings.Fields(r.field("affected")))
	if err != nil {
		return err
	}
	b, err := r.app.Actions.Do(r.ctx, r.who, id, reconcile.ActionRequest{
		Action:   action,
		Reason:   r.field("reason"),
		Stamp:    r.field("seen"),
		Force:    r.has("force"),
		Affected: affectedIDs,

		CanceledBy: booking.PartyNamed(r.field("canceled_by")),
	})
	if moved, ok := errors.AsType[*reconcile.MovedError](err); ok {
		return r.warn(actionPath(moved.To, action), "Nothing was done.", movedWarning)
	}
	if errors.Is(err, reconcile.ErrChanged) {
		return r.warn(actionPath(id, action), "Nothing was done.", changedWarning)
	}
	if err != nil {
		return err
	}
	return r.doneAndNotify(bookingPath(id), guestName(b.Invitee)+": "+r.wordingFor(b, action).done, b)
}

func (r *request) liftNoShow() error {
	id, err := r.pathID()
	if err != nil {
		return err
	}
	b, err := r.app.Desk.LiftNoShow(r.ctx, r.who, id)
	if err != nil {
		return err
	}
	return r.done(bookingPath(id), guestName(b.Invitee)+" is not marked as a no-show any more.")
}
