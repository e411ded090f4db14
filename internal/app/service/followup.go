package service

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/app/scope"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/outbox"
)

// FollowUp sees a conflict through with its guests: times to suggest, notes, mails and a time off's
// call list. What staff write stays out of the audit log, as it is about a guest.
type FollowUp struct {
	scoper
	outbox *outbox.Outbox
	desk   *followup.Desk
}

func newFollowUp(p Parts, actions *Actions) *FollowUp {
	cancel := func(ctx context.Context, who auth.Actor, b booking.Booking, reason string, others []uuid.UUID) error {
		request := reconcile.ActionRequest{Action: provider.Cancel, Reason: reason, Affected: others}
		if b.Source == booking.Desk {
			request.Stamp = stampAtDesk(b)
		}
		_, err := actions.Do(ctx, who, b.ID, request)
		return err
	}
	desk := followup.New(followup.Config{
		DB:         p.DB,
		Changes:    p.Changes,
		Ledger:     p.Ledger,
		Reconciler: p.Reconciler,
		Outbox:     p.Outbox,
		Jobs:       p.Jobs,
		Cancel:     cancel,
	})
	return &FollowUp{scoper: newScoper(p), outbox: p.Outbox, desk: desk}
}

// Get says where things stand with the guest of one booking.
func (svc *FollowUp) Get(ctx context.Context, who auth.Actor, id uuid.UUID) (followup.Case, error) {
	ctx = pg.WithReads(ctx)
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return followup.Case{}, err
	}
	b, err := view.FindBooking(ctx, id)
	if err != nil {
		return followup.Case{}, err
	}
	// The notes of a booking that it was moved from may be a colleague's.
	found, err := svc.desk.Case(ctx, b, view.Owns)
	return view.Case(found), err
}

// Cases is Get for many bookings, by their ids.
func (svc *FollowUp) Cases(
	ctx context.Context, who auth.Actor, bookings []booking.Booking,
) (map[uuid.UUID]followup.Case, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(slices.Clone(bookings), func(b booking.Booking) bool { return !view.Owns(b) })
	cases, err := svc.desk.Cases(ctx, own)
	for id, found := range cases {
		cases[id] = view.Case(found)
	}
	return cases, err
}

// Mailing says how guests can be mailed.
func (svc *FollowUp) Mailing(ctx context.Context, who auth.Actor) (outbox.Mailing, error) {
	if _, err := scope.Of(ctx, svc.ledger, who, auth.Reader); err != nil {
		return outbox.Mailing{}, err
	}
	return svc.outbox.Mailing(ctx)
}

// Untold lists up to limit guests booked here who were to be mailed of a change, and may not have been.
func (svc *FollowUp) Untold(ctx context.Context, who auth.Actor, limit int) ([]followup.Untold, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return nil, err
	}
	untold, err := svc.desk.Untold(ctx, view.ReadLimit(limit))
	if err != nil {
		return nil, err
	}
	untold, err = scope.Own(ctx, view, untold, func(u *followup.Untold) *booking.Booking { return &u.Booking })
	return firstN(untold, limit), err
}

func onBooking(action string, id uuid.UUID) audit.Operation {
	return audit.Operation{Role: auth.Staff, Action: action, Subject: audit.Booking.WithID(id.String())}
}

// AddNote records a note, or that the guest was called or told.
func (svc *FollowUp) AddNote(
	ctx context.Context, who auth.Actor, id uuid.UUID, kind followup.NoteKind, text string,
) (followup.Note, error) {
	op := onBooking("add-note", id)
	return doScoped(ctx, svc.scoper, who, op, func(view scope.View, results audit.Details) (followup.Note, error) {
		if err := view.Check(ctx, id); err != nil {
			return followup.Note{}, err
		}
		note, err := svc.desk.AddNote(ctx, id, kind, text, who.Name)
		results["kind"] = string(note.Kind)
		return note, err
	})
}

// RemoveNote takes back one of a booking's notes.
func (svc *FollowUp) RemoveNote(ctx context.Context, who auth.Actor, id, note uuid.UUID) error {
	return svc.do(ctx, who, onBooking("remove-note", id), func(view scope.View, _ audit.Details) error {
		if err := view.Check(ctx, id); err != nil {
			return err
		}
		return svc.desk.RemoveNote(ctx, id, note)
	})
}

// Draft returns the mail that would ask a guest to move. message, which may be empty, is added to it.
func (svc *FollowUp) Draft(ctx context.Context, who auth.Actor, id uuid.UUID, message string) (followup.Draft, error) {
	ctx = pg.WithReads(ctx)
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return followup.Draft{}, err
	}
	if err := view.CheckMail(ctx, id); err != nil {
		return followup.Draft{}, err
	}
	return svc.desk.Draft(ctx, id, message)
}

// Pace says who does the work that an operation starts.
type Pace bool

const (
	// InBackground leaves it to the servers.
	InBackground Pace = false
	// Now does it before the operation returns, as a command must, since no server may be running.
	Now Pace = true
)

// AskToMove mails a guest the request to move, once.
func (svc *FollowUp) AskToMove(
	ctx context.Context, who auth.Actor, id uuid.UUID, ask followup.Ask, pace Pace,
) (followup.Queued, error) {
	return svc.mail(ctx, who, "ask-to-move", id, pace, func() (followup.Queued, error) {
		return svc.desk.AskToMove(ctx, id, ask, who.Name)
	})
}

// Notify mails the guest of a booking made here its confirmation, move or cancellation, once.
func (svc *FollowUp) Notify(
	ctx context.Context, who auth.Actor, id uuid.UUID, repeat followup.Repeat, pace Pace,
) (followup.Queued, error) {
	return svc.mail(ctx, who, "notify-guest", id, pace, func() (followup.Queued, error) {
		return svc.desk.Notify(ctx, id, repeat, who.Name)
	})
}

func (svc *FollowUp) mail(
	ctx context.Context, who auth.Actor, action string, id uuid.UUID, pace Pace,
	queue func() (followup.Queued, error),
) (followup.Queued, error) {
	op := onBooking(action, id)
	return doScoped(ctx, svc.scoper, who, op, func(view scope.View, results audit.Details) (followup.Queued, error) {
		if err := view.CheckMail(ctx, id); err != nil {
			return followup.Queued{}, err
		}
		queued, err := queue()
		if err != nil {
			return followup.Queued{}, err
		}
		results.Flag("repeat", queued.Repeat)
		if pace == Now {
			queued.Mail, err = svc.desk.SendNow(ctx, queued.Mail)
		}
		return queued, err
	})
}

// CallList returns the guests whom a time off has hit, in order of time.
func (svc *FollowUp) CallList(ctx context.Context, who auth.Actor, id booking.TimeOffID) (followup.CallList, error) {
	ctx = pg.WithReads(ctx)
	view, err := scope.Of(ctx, svc.ledger, who, auth.Reader)
	if err != nil {
		return followup.CallList{}, err
	}
	if err := view.CheckCallList(id); err != nil {
		return followup.CallList{}, err
	}
	list, err := svc.desk.CallList(ctx, id)
	if err != nil {
		return followup.CallList{}, err
	}
	return view.CallList(ctx, list)
}

// StartStep asks all of a call list to move, or cancels all, and returns for how
// many there was something to do. CallList then shows what has become of each.
func (svc *FollowUp) StartStep(
	ctx context.Context, who auth.Actor, request followup.StepRequest, pace Pace,
) (int, error) {
	subject := audit.TimeOff.WithID(request.TimeOff.String())
	op := audit.Operation{Role: auth.Staff, Action: "ask-all-to-move", Subject: subject}
	if request.Action == followup.CancelAll {
		op.Action = "cancel-all"
	}
	return doScoped(ctx, svc.scoper, who, op, func(view scope.View, results audit.Details) (int, error) {
		if err := view.CheckCallList(request.TimeOff); err != nil {
			return 0, err
		}
		started, err := svc.desk.Start(ctx, request, who)
		if err != nil {
			return 0, err
		}
		results.Count("bookings", started)
		if pace == Now {
			err = svc.desk.Finish(ctx, request.TimeOff)
		}
		return started, err
	})
}

// Template returns the wording of the mail that asks to move.
func (svc *FollowUp) Template(ctx context.Context, who auth.Actor) (followup.Template, error) {
	if err := who.Need(auth.Reader); err != nil {
		return followup.Template{}, err
	}
	return svc.desk.Template(ctx)
}

// Example returns that mail as a guest who does not exist would get it.
func (svc *FollowUp) Example(ctx context.Context, who auth.Actor) (followup.Draft, error) {
	if err := who.Need(auth.Reader); err != nil {
		return followup.Draft{}, err
	}
	return svc.desk.Example(ctx)
}

// SetTemplate changes the parts of that wording that are not nil. An empty one goes back to the built-in wording.
func (svc *FollowUp) SetTemplate(
	ctx context.Context, who auth.Actor, subject, body *string,
) (followup.Template, error) {
	op := audit.Operation{Role: auth.Admin, Action: "change-mail-template", Subject: audit.Subject{Kind: audit.Business}}
	return audit.DoValue(ctx, svc.audit, who, op, func(audit.Details) (followup.Template, error) {
		return svc.desk.SetTemplate(ctx, subject, body)
	})
}
