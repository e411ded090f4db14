package staff

import (
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
)

// confirmation is the page that asks before something that cannot be undone.
// Its form is posted to the page's own path.
type confirmation struct {
	frame
	Consequence string
	Button      string
	// Harmless shows the button without the color of danger.
	Harmless bool
	// Action is where the form goes. It is filled in by confirm.
	Action string
	// Back is where the person goes if they decide against it.
	Back string
	// Hidden holds the form's hidden fields, by name.
	Hidden   map[string]string
	Affected []affectedGuest
	// Obstacles are what already takes up the time of a request that is to be confirmed.
	Obstacles []availability.Obstacle
	// AsksWhoCanceled adds a box to say that a cancellation is the guest's wish.
	AsksWhoCanceled bool
	// ReasonLabel, if set, adds a field for a reason.
	ReasonLabel string
	// Reason is what that field holds at first.
	Reason string
	Notify *notifyBox
}

type affectedGuest struct {
	booking.Invitee
	StartsAt time.Time
}

func (r *request) confirm(section, title string, page confirmation) error {
	page.frame = frame{Title: title, Section: section}
	page.Action = r.Request().URL.Path
	return r.render("confirm", &page)
}
