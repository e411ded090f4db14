package staff

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/pg"
)

const mailTemplatePath = "/settings/mail-template"

func askPath(id uuid.UUID) string { return bookingPath(id) + "/ask-to-move" }

type askToMovePage struct {
	frame
	Booking booking.Booking
	Draft   followup.Draft
	// Earlier is the mail that the guest has had already, or nil.
	Earlier *followUpEntry
	Back    string
	Hidden  params
}

func (r *request) askToMovePage() error {
	id, err := r.pathID()
	if err != nil {
		return err
	}
	var detail ledger.Detail
	var draft followup.Draft
	var found followup.Case
	err = pg.Together(r.ctx,
		pg.Into(&detail, r.pathBooking),
		pg.Into(&draft, func() (followup.Draft, error) { return r.app.FollowUp.Draft(r.ctx, r.who, id, "") }),
		pg.Into(&found, func() (followup.Case, error) { return r.app.FollowUp.Get(r.ctx, r.who, id) }),
	)
	if err != nil {
		return err
	}
	page := askToMovePage{
		frame:   frame{Title: "Ask " + guestName(detail.Invitee) + " to move", Section: "bookings"},
		Booking: detail.Booking,
		Draft:   draft,
		Back:    r.backField(bookingPath(detail.ID)),
	}
	page.Hidden = params{"back": page.Back, "seen": exactTime(*detail.StartsAt)}
	if found.Asked != nil && hasGone(*found.Asked) {
		page.Earlier = new(r.mailEntry(*found.Asked))
		page.Hidden["after"] = found.Asked.ID.String()
	}
	return r.render("ask_to_move", &page)
}

func (r *request) askToMove() error {
	detail, err := r.pathBooking()
	if err != nil {
		return err
	}
	start, err := time.Parse(time.RFC3339, r.field("seen"))
	if err != nil {
		return errIncomplete
	}
	if !r.has("subject") || !r.has("body") {
		return apperr.Invalid.Errorf("the mail needs a subject and a text")
	}
	ask := followup.Ask{Subject: r.field("subject"), Body: r.field("body"), Start: start, Repeat: r.repeat()}
	queued, err := r.app.FollowUp.AskToMove(r.ctx, r.who, detail.ID, ask, service.InBackground)
	if err != nil {
		return err
	}
	return r.mailQueued(r.backField(bookingPath(detail.ID)), detail.Invitee, queued)
}

// repeat lets a mail go once more if the form names the one that the person saw.
func (r *request) repeat() followup.Repeat {
	after, err := uuid.Parse(r.field("after"))
	return followup.Repeat{Again: err == nil, After: after}
}

func (r *request) mailQueued(path string, guest booking.Invitee, queued followup.Queued) error {
	if queued.Repeat {
		return r.warn(path, "Nothing was done.", fmt.Sprintf("%s has asked for this mail to %s already",
			queued.AskedBy, guestName(guest)))
	}
	return r.done(path, fmt.Sprintf("The %s will be mailed to %s.", mailNames[queued.Kind], guestName(guest)))
}

func (r *request) notifyGuest() error {
	detail, err := r.pathBooking()
	if err != nil {
		return err
	}
	if r.field("seen") != noticeStamp(detail.Booking) {
		return apperr.Conflict.Errorf("nothing was sent, because the booking has been moved or canceled meanwhile")
	}
	queued, err := r.app.FollowUp.Notify(r.ctx, r.who, detail.ID, r.repeat(), service.InBackground)
	if err != nil {
		return err
	}
	return r.mailQueued(r.back(), detail.Invitee, queued)
}

// noticeStamp changes when another notice becomes true of a booking.
func noticeStamp(b booking.Booking) string {
	return exactTime(booking.Or(b.StartsAt)) + " " + string(b.Status)
}

// notifyBox is the box on a form with which the guest of a booking made here is mailed what the form does.
type notifyBox struct {
	Label  string
	Ticked bool
}

// newNotifyBox returns nil if no mail can be sent, or if a destination tells guests of such an event by itself.
func (r *request) newNotifyBox(label, event string) (*notifyBox, error) {
	mailing, err := r.app.FollowUp.Mailing(r.ctx, r.who)
	if err != nil || mailing.Destination == "" || slices.Contains(mailing.Automatic, event) {
		return nil, err
	}
	return &notifyBox{Label: label, Ticked: r.Request().Method == http.MethodGet || r.has("notify")}, nil
}

// notifyBoxFor is newNotifyBox for a booking that exists.
func (r *request) notifyBoxFor(b booking.Booking, label, event string) (*notifyBox, error) {
	if b.Source != booking.Desk || !input.IsEmail(b.Invitee.Email) {
		return nil, nil
	}
	return r.newNotifyBox(label, event)
}

// doneAndNotify is done for a form that may have a notifyBox. b is the booking as the form has left it.
func (r *request) doneAndNotify(path, text string, b booking.Booking) error {
	if !r.has("notify") || b.Invitee.Email == "" || booking.Or(b.EndsAt).Before(r.clock.Now) {
		return r.done(path, text)
	}
	queued, err := r.app.FollowUp.Notify(r.ctx, r.who, b.ID, followup.Repeat{}, service.InBackground)
	if err != nil {
		if apperr.KindOf(err) == apperr.Internal {
			r.app.Log().Error("cannot owe a guest their mail", "booking", b.ID, "error", err)
		}
		return r.warn(path, text, "the guest is not mailed: "+apperr.Message(err))
	}
	if queued.Repeat {
		return r.done(path, text)
	}
	return r.done(path, text+" The "+mailNames[queued.Kind]+" will be mailed.")
}

// noticeOffer is the button that mails the guest of a booking made here what is true of it.
type noticeOffer struct {
	ID   uuid.UUID
	Name string
	// What names the mail, and Seen is the booking's noticeStamp.
	What, Seen string
	// After is the mail that the guest has had already, if they have.
	After uuid.UUID
}

// newNoticeOffer returns nil if there is nothing to send, or no way to send it.
func (r *request) newNoticeOffer(
	b booking.Booking, kind followup.MailKind, latest *followup.Mail,
) (*noticeOffer, error) {
	canBeTold := followup.CanNotify(b) && input.IsEmail(b.Invitee.Email)
	if !canBeTold || latest != nil && latest.State.Waits() {
		return nil, nil
	}
	mailing, err := r.app.FollowUp.Mailing(r.ctx, r.who)
	if err != nil || mailing.Destination == "" {
		return nil, err
	}
	offer := &noticeOffer{ID: b.ID, Name: guestName(b.Invitee), What: mailNames[kind], Seen: noticeStamp(b)}
	if latest != nil && hasGone(*latest) {
		offer.After = latest.ID
	}
	return offer, nil
}

// bookingFollowUp is the card on a booking's own page, which lists all that has been done.
type bookingFollowUp struct {
	*followUp
	Offer *noticeOffer
}

func (r *request) newBookingFollowUp(detail ledger.Detail, found followup.Case) (bookingFollowUp, error) {
	card := bookingFollowUp{followUp: r.newFollowUp(detail.Booking, found)}
	card.Entries = r.followUpEntries(found.Notes, found.Mails)
	var err error
	card.Offer, err = r.newNoticeOffer(detail.Booking, followup.NoticeKind(detail, found.Mails), found.Notice)
	return card, err
}

// untoldCard is a guest booked here whose notice may not have reached them.
type untoldCard struct {
	booking.Booking
	// News is what they may not know, and Entry why.
	News  string
	Entry followUpEntry
	Offer *noticeOffer
}

var untoldNews = map[followup.MailKind]string{
	followup.Confirmation: "is confirmed",
	followup.Move:         "has moved",
	followup.Cancellation: "is canceled",
}

func (r *request) untoldCards(guests []followup.Untold) ([]upcomingCard, error) {
	var cards []upcomingCard
	for _, guest := range guests {
		offer, err := r.newNoticeOffer(guest.Booking, guest.Mail.Kind, &guest.Mail)
		if err != nil {
			return nil, err
		}
		card := &untoldCard{
			Booking: guest.Booking,
			News:    untoldNews[guest.Mail.Kind],
			Entry:   r.mailEntry(guest.Mail),
			Offer:   offer,
		}
		cards = append(cards, upcomingCard{Untold: card, start: guest.Mail.Start})
	}
	return cards, nil
}

type mailTemplatePage struct {
	frame
	Template     followup.Template
	Example      followup.Draft
	Placeholders []followup.Placeholder
	IsBuiltIn    bool
	Destination  string
}

func (r *request) mailTemplatePage() error {
	template, err := r.app.FollowUp.Template(r.ctx, r.who)
	if err != nil {
		return err
	}
	example, err := r.app.FollowUp.Example(r.ctx, r.who)
	if err != nil {
		return err
	}
	mailing, err := r.app.FollowUp.Mailing(r.ctx, r.who)
	if err != nil {
		return err
	}
	return r.render("mail_template", &mailTemplatePage{
		frame:        frame{Title: "Mail to guests", Section: "settings"},
		Template:     template,
		Example:      example,
		Placeholders: followup.Placeholders,
		IsBuiltIn:    template == followup.DefaultTemplate,
		Destination:  mailing.Destination,
	})
}

func (r *request) setMailTemplate() error {
	subject := r.field("subject")
	body := r.field("body")
	text := "The wording is saved."
	if r.has("reset") {
		subject = ""
		body = ""
		text = "The built-in wording is back."
	}
	if _, err := r.app.FollowUp.SetTemplate(r.ctx, r.who, &subject, &body); err != nil {
		return err
	}
	return r.done(mailTemplatePath, text)
}
