package staff

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/platform/pg"
)

func bookingPath(id uuid.UUID) string { return "/bookings/" + id.String() }

// decisionMessages say that a decision has been made. The guest's name takes the place of %s.
var decisionMessages = map[booking.DecisionKind]string{
	booking.Keep:         "Kept %s. Whatever overlaps that booking now needs a new time.",
	booking.AllowOverlap: "The overlap is allowed for %s.",
	booking.Release:      "Released %s, who is still booked at the provider.",
	booking.GuestKnows:   "Noted that %s knows.",
	booking.Undo:         "The decision about %s is undone.",
}

// decisionLabels name a decision while it is in force.
var decisionLabels = map[booking.DecisionKind]string{
	booking.Keep:         "Kept",
	booking.AllowOverlap: "Overlap allowed",
	booking.Release:      "Released",
	booking.GuestKnows:   "Released, and marked as told",
}

// describeDecision words a decision that is in force on a booking or a meeting with the given status.
func describeDecision(kind booking.DecisionKind, status booking.Status) string {
	if kind == booking.Keep && status == booking.StatusConflict {
		return "Outranked by a later decision. It had been kept"
	}
	if kind == booking.AllowOverlap && status == booking.StatusConflict {
		return "Another overlap was allowed"
	}
	return decisionLabels[kind]
}

// pathBooking returns the booking that the path names.
func (r *request) pathBooking() (ledger.Detail, error) {
	id, err := r.pathID()
	if err != nil {
		return ledger.Detail{}, err
	}
	detail, err := r.app.Bookings.Get(r.ctx, r.who, id)
	if err != nil {
		return ledger.Detail{}, fmt.Errorf("read the booking %s: %w", id, err)
	}
	return detail, nil
}

// pathBookingAndCase is pathBooking, with where things stand with the booking's guest.
func (r *request) pathBookingAndCase() (ledger.Detail, followup.Case, error) {
	var detail ledger.Detail
	var found followup.Case
	id, err := r.pathID()
	if err != nil {
		return detail, found, err
	}
	err = pg.Together(r.ctx,
		pg.Into(&detail, r.pathBooking),
		pg.Into(&found, func() (followup.Case, error) { return r.app.FollowUp.Get(r.ctx, r.who, id) }),
	)
	return detail, found, err
}

type bookingPage struct {
	frame
	Booking  ledger.Detail
	Provider string
	Actions  []actionLink
	// Refreshable says that the provider can be asked about the booking.
	Refreshable bool
	MadeHere    bool
	// Note is that of a booking made here. It is taken out of the booking's answers.
	Note string
	// Causes say why it is in conflict.
	Causes   []string
	FollowUp bookingFollowUp
	// ForStaff says that the viewer, who is a host, can neither keep it nor allow the overlap.
	ForStaff bool
}

func (r *request) bookingPage() error {
	detail, found, err := r.pathBookingAndCase()
	if err != nil {
		return err
	}
	refreshable, err := r.app.Actions.CanRefresh(r.ctx, r.who, detail.Booking)
	if err != nil {
		return fmt.Errorf("check whether the provider can be asked: %w", err)
	}
	actions, err := r.actionLinks(detail.Booking)
	if err != nil {
		return err
	}
	causes, err := r.causesInWords(detail)
	if err != nil {
		return err
	}
	followUp, err := r.newBookingFollowUp(detail, found)
	if err != nil {
		return err
	}
	slices.Reverse(detail.History) // the page shows the newest first
	page := bookingPage{
		frame:       liveFrame(guestName(detail.Invitee), "bookings"),
		Booking:     detail,
		Provider:    r.providerTitle(detail.Provider),
		Actions:     actions,
		Refreshable: refreshable,
		MadeHere:    detail.Source == booking.Desk,
		FollowUp:    followUp,
		Causes:      causes,
	}
	page.ForStaff, err = r.isForStaff(detail)
	if err != nil {
		return err
	}
	if page.MadeHere && len(detail.Answers) > 0 && detail.Answers[0].Question == ledger.NoteQuestion {
		page.Note = detail.Answers[0].Answer
		page.Booking.Answers = detail.Answers[1:]
	}
	return r.render("booking", &page)
}

// causesInWords gives a sentence for each reason why a booking is in conflict.
func (r *request) causesInWords(detail ledger.Detail) ([]string, error) {
	if detail.Status != booking.StatusConflict {
		return nil, nil
	}
	whole, err := r.wholeBusiness()
	if err != nil {
		return nil, err
	}
	var causes []string
	for _, absence := range detail.TimeOff {
		obstacle := availability.Obstacle{Kind: availability.TimeOff, Resource: absence.Resource}
		obstacle.Describe(whole.NameOf(absence.Resource), "")
		causes = append(causes, obstacle.Text+": "+r.clock.Period(absence.Start, absence.End)+".")
	}
	for _, cause := range detail.ConflictCauses {
		switch {
		case cause.Kind == booking.CauseHost:
			causes = append(causes, cause.Name+" has another booking at this time.")
		case cause.Kind == booking.CauseRoom && len(detail.Rivals) == 1:
			causes = append(causes, "Both need "+roomInSentence(cause.Name)+".")
		case cause.Kind == booking.CauseRoom:
			causes = append(causes, "It needs "+roomInSentence(cause.Name)+", which is full at this time.")
		}
	}
	return causes, nil
}

// decide returns the handler for one kind of decision. The form carries the booking's
// stamp as the person saw it, and the decision is refused if another has come first.
func decide(kind booking.DecisionKind) handler {
	return func(r *request) error {
		id, err := r.pathID()
		if err != nil {
			return err
		}
		if !r.has("seen") {
			return errIncomplete
		}
		detail, err := r.app.Bookings.Decide(r.ctx, r.who, id, kind, r.field("seen"))
		if err != nil {
			return err
		}
		guests := guestName(detail.Invitee)
		if kind.OnMeeting() && len(detail.Others) > 0 {
			guests += " and " + count(len(detail.Others), "other")
		}
		message := flash{Text: fmt.Sprintf(decisionMessages[kind], guests)}
		// The button is offered only if it would undo this very decision.
		latest := detail.Undoable
		if latest != nil && latest.Action == kind && latest.By == r.who.Name {
			message.Undo = &undoButton{ID: id, Seen: detail.Stamp}
		}
		return r.goToWithFlash(r.back(), message)
	}
}

func (r *request) refreshBooking() error {
	id, err := r.pathID()
	if err != nil {
		return err
	}
	b, err := r.app.Actions.Refresh(r.ctx, r.who, id)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("This is what %s has now for %s.", r.providerTitle(b.Provider), guestName(b.Invitee))
	return r.done(bookingPath(id), text)
}
