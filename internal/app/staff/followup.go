package staff

import (
	"fmt"
	"html/template"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/platform/input"
)

// followUp is what the desk sees and can do about one guest, for the templates in followup.html.
type followUp struct {
	ID   uuid.UUID
	Name string
	followup.Case
	// Times are the suggestions. They have a Path if the booking can be moved from here.
	Times []suggestedTime
	// MoveLink is set if it can, and else RescheduleLink if it has one.
	MoveLink       string
	RescheduleLink string
	// AskLink leads to the mail that asks to move, and MailtoLink opens it in a mail program. One at most is set.
	AskLink    string
	MailtoLink template.URL
	// Entries say what has been done so far, oldest first.
	Entries []followUpEntry
}

// suggestedTime is a free time in words. With is empty for the booking's own host.
type suggestedTime struct{ Day, Time, With, Path string }

// followUpEntry is a note, or what has become of a mail.
type followUpEntry struct {
	// Key is the note's id or the mail's.
	Key    uuid.UUID
	IsNote bool
	// Booking is the one that a note is on, which may be one that this was moved from.
	Booking uuid.UUID
	Pill    pill
	Text    string
	// Byline says who and when.
	Byline string
}

// followUps returns the follow-up of each booking, by its id, with what has been done about its present time.
func (r *request) followUps(bookings []booking.Booking) (map[uuid.UUID]*followUp, error) {
	cases, err := r.app.FollowUp.Cases(r.ctx, r.who, bookings)
	if err != nil {
		return nil, fmt.Errorf("read the guests' follow-ups: %w", err)
	}
	all := map[uuid.UUID]*followUp{}
	for _, b := range bookings {
		all[b.ID] = r.newFollowUp(b, cases[b.ID])
	}
	return all, nil
}

func (r *request) newFollowUp(b booking.Booking, c followup.Case) *followUp {
	f := &followUp{ID: b.ID, Name: guestName(b.Invitee), Case: c}
	back := r.Request().URL.Path
	if c.Movable {
		f.MoveLink = params{"back": back}.link(movePath(b.ID))
	} else {
		f.RescheduleLink = webLink(b.RescheduleURL)
	}
	for _, free := range c.Suggestions {
		link := suggestedTime{Day: r.clock.Day(free.StartsAt), Time: r.clock.Time(free.StartsAt)}
		if len(b.Hosts) > 0 && free.Host.ID != b.Hosts[0].ID {
			link.With = hostName(free.Host.Name, free.Host.Email)
		}
		if c.Movable && c.MovingTo == nil {
			form := params{"host": free.Host.ID.String(), "at": exactTime(free.StartsAt), "back": back}
			link.Path = form.link(movePath(b.ID))
		}
		f.Times = append(f.Times, link)
	}
	switch {
	case c.Mailto != "":
		f.MailtoLink = template.URL(c.Mailto) // the service has escaped all that is in it
	case c.NeedsNewTime && input.IsEmail(b.Invitee.Email) && (c.Asked == nil || !c.Asked.State.Waits()):
		f.AskLink = params{"back": back}.link(askPath(b.ID))
	}

	notes := slices.DeleteFunc(slices.Clone(c.Notes), func(note followup.Note) bool {
		return note.Kind != followup.Plain && !note.Start.Equal(booking.Or(b.StartsAt))
	})
	var mails []followup.Mail
	if c.Asked != nil {
		mails = append(mails, *c.Asked)
	}
	if c.Notice != nil && !c.NeedsNewTime {
		mails = append(mails, *c.Notice)
	}
	f.Entries = r.followUpEntries(notes, mails)
	return f
}

// WasAsked reports whether the guest has had the mail that asks to move, or may have.
func (f *followUp) WasAsked() bool { return f.Asked != nil && hasGone(*f.Asked) }

func hasGone(mail followup.Mail) bool {
	return mail.State == followup.Sent || mail.State == followup.Unsure
}

var notePills = map[followup.NoteKind]pill{
	followup.Plain:  {"Note", "plain"},
	followup.Called: {"Called", "info"},
	followup.Told:   {"Told", "good"},
}

var mailPills = map[followup.MailState]pill{
	followup.Owed:    {"Mail owed", "warn"},
	followup.Sending: {"Mail owed", "warn"},
	followup.Sent:    {"Mail sent", "good"},
	followup.Failed:  {"Mail failed", "bad"},
	followup.Unsure:  {"Mail in doubt", "bad"},
	followup.Dropped: {"Mail not sent", "plain"},
}

var mailNames = map[followup.MailKind]string{
	followup.AskToMove:    "request to move",
	followup.Confirmation: "confirmation",
	followup.Move:         "new time",
	followup.Cancellation: "cancellation",
}

// followUpEntries merges notes and mails, which are both in order of time.
func (r *request) followUpEntries(notes []followup.Note, mails []followup.Mail) []followUpEntry {
	var entries []followUpEntry
	for len(notes)+len(mails) > 0 {
		if len(notes) == 0 || len(mails) > 0 && mails[0].AskedAt.Before(notes[0].At) {
			entries = append(entries, r.mailEntry(mails[0]))
			mails = mails[1:]
			continue
		}
		note := notes[0]
		notes = notes[1:]
		entries = append(entries, followUpEntry{
			Key:     note.ID,
			IsNote:  true,
			Booking: note.Booking,
			Pill:    notePills[note.Kind],
			Text:    note.Text,
			Byline:  note.By + " · " + r.clock.Day(note.At) + ", " + r.clock.Time(note.At),
		})
	}
	return entries
}

func (r *request) mailEntry(mail followup.Mail) followUpEntry {
	text := "The " + mailNames[mail.Kind]
	at := mail.AskedAt
	switch {
	case mail.State == followup.Sent:
		text += " was sent."
		at = *mail.SentAt
	case mail.State.Waits() && mail.Cause == "":
		text += " is about to be sent."
	case mail.State.Waits():
		text += " is being tried again: " + mail.Cause + "."
	case mail.State == followup.Unsure:
		text += " may not have been sent: " + mail.Cause + "."
	default:
		text += " was not sent: " + mail.Cause + "."
	}
	return followUpEntry{
		Key:    mail.ID,
		Pill:   mailPills[mail.State],
		Text:   text,
		Byline: mail.AskedBy + " · " + r.clock.Day(at) + ", " + r.clock.Time(at),
	}
}

var noteMessages = map[followup.NoteKind]string{
	followup.Plain:  "The note on %s is saved.",
	followup.Called: "Noted that you called %s.",
	followup.Told:   "Noted that %s has been told.",
}

func (r *request) addNote() error {
	detail, err := r.pathBooking()
	if err != nil {
		return err
	}
	note, err := r.app.FollowUp.AddNote(r.ctx, r.who, detail.ID, followup.NoteKind(r.field("kind")), r.field("text"))
	if err != nil {
		return err
	}
	return r.done(r.back(), fmt.Sprintf(noteMessages[note.Kind], guestName(detail.Invitee)))
}

func (r *request) removeNote() error {
	detail, err := r.pathBooking()
	if err != nil {
		return err
	}
	note, err := uuid.Parse(r.field("note"))
	if err != nil {
		return errIncomplete
	}
	if err := r.app.FollowUp.RemoveNote(r.ctx, r.who, detail.ID, note); err != nil {
		return err
	}
	return r.done(r.back(), "The note on "+guestName(detail.Invitee)+" is removed.")
}

// backField returns the page that a link has named as the one to go back to, or else fallback.
func (r *request) backField(fallback string) string {
	if !r.has("back") {
		return fallback
	}
	return localPath(r.field("back"))
}
