package followup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/pg"
)

// Action is what a step for all does.
type Action string

// The actions.
const (
	AskAll    Action = "ask_to_move"
	CancelAll Action = "cancel"
)

// StepState says how far a step has come with one guest.
type StepState string

// The states of a step. Running it again takes up those that have failed.
const (
	StepWaiting StepState = "waiting"
	StepDone    StepState = "done"
	StepFailed  StepState = "failed"
	StepSkipped StepState = "skipped"
)

// ErrListChanged is in the chain of the refusal of a step whose list is no longer the one that was seen.
var ErrListChanged = errors.New("nothing was done")

// Why a guest is skipped who no longer needs a new time.
const (
	settledMeanwhile = "it had been moved or settled by then"
	settledSince     = "it has been moved or settled since, or is over"
)

// Step is what a step for all does to one guest.
type Step struct {
	Booking   uuid.UUID      `json:"-"`
	Start     time.Time      `json:"-"`
	Action    Action         `json:"action" enum:"ask_to_move,cancel"`
	Message   string         `json:"-"`
	State     StepState      `json:"state" enum:"waiting,done,failed,skipped"`
	Cause     string         `json:"cause" doc:"Why it failed, was skipped or is being tried again"`
	ActorKind auth.ActorKind `json:"-"`
	ActorID   string         `json:"-"`
	By        string         `json:"by"`
	At        time.Time      `json:"at"`
}

var stepStateOfMail = map[MailState]StepState{
	Owed:    StepWaiting,
	Sending: StepWaiting,
	Sent:    StepDone,
	Failed:  StepFailed,
	Unsure:  StepFailed,
	Dropped: StepSkipped,
}

// catchUp brings a stored step up to date with what its mail and its booking show.
func (s *Step) catchUp(call Call) {
	if s.Action == AskAll {
		s.followMail(call.Case.Mails)
	}
	if s.State != StepFailed || call.Open {
		return
	}
	// A cancellation that got no answer may have gone through, and any other may have been done by hand since.
	if s.Action == CancelAll && isCanceled(call.Booking) {
		s.State = StepDone
		s.Cause = ""
		return
	}
	// Running the step again would not take this guest up, so the failure is nothing to act on.
	s.State = StepSkipped
	s.Cause = settledSince
}

// followMail gives a step the state of the latest mail that asks to move from its time.
func (s *Step) followMail(mails []Mail) {
	for _, mail := range mails {
		if mail.Kind == AskToMove && mail.Start.Equal(s.Start) {
			s.State = stepStateOfMail[mail.State]
			s.Cause = mail.Cause
		}
	}
}

// stepsOf returns a time off's steps, in order of time.
func stepsOf(ctx context.Context, q pg.Querier, id booking.TimeOffID) ([]Step, error) {
	steps, err := pg.Select[Step](ctx, q, `
		SELECT booking_id, starts_at, action, message, state, cause, actor_kind, actor_id, asked_by, asked_at
		FROM call_steps WHERE time_off_id = $1 ORDER BY starts_at, booking_id`, id)
	if err != nil {
		return nil, fmt.Errorf("read the steps of time off %s: %w", id, err)
	}
	return steps, nil
}

func storeStep(ctx context.Context, tx *changelog.Tx, id booking.TimeOffID, step Step) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO call_steps VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (time_off_id, booking_id) DO UPDATE SET
			starts_at = $3, action = $4, message = $5, state = $6, cause = $7,
			actor_kind = $8, actor_id = $9, asked_by = $10, asked_at = $11`,
		id, step.Booking, step.Start, step.Action, step.Message, step.State, step.Cause,
		step.ActorKind, step.ActorID, step.By, tx.Now)
	if err != nil {
		return fmt.Errorf("store the step for booking %s: %w", step.Booking, err)
	}
	return nil
}

// StepRequest asks for a step for all who still need a new time in a time off.
type StepRequest struct {
	TimeOff booking.TimeOffID
	Action  Action
	// Message is added to the mail that asks to move, or is the reason for canceling.
	Message string
	// Stamp, if given, is that of the list that the person saw.
	Stamp string
}

// Start begins a step, and returns for how many guests there was something to do. Servers carry it out.
func (d *Desk) Start(ctx context.Context, request StepRequest, who auth.Actor) (int, error) {
	message, err := cleanText("the message", request.Message, MaxText)
	if err != nil {
		return 0, err
	}
	list, err := d.openCalls(ctx, request.TimeOff)
	if err != nil {
		return 0, err
	}
	if request.Stamp != "" && request.Stamp != list.Stamp {
		return 0, apperr.Conflict.Errorf("%w, because other guests need a new time by now; look at the list again",
			ErrListChanged)
	}
	var drafts map[uuid.UUID]Draft
	if request.Action == AskAll {
		drafts, err = d.draftAll(ctx, list.bookings(), message)
		if err != nil {
			return 0, err
		}
	}
	shared := Step{
		Action:    request.Action,
		Message:   message,
		State:     StepWaiting,
		ActorKind: who.Kind,
		ActorID:   who.ID,
		By:        who.Name,
	}
	started := 0
	err = d.write(ctx, func(tx *changelog.Tx) error {
		started, err = stepStart{tx: tx, timeOff: request.TimeOff, drafts: drafts, step: shared}.run(ctx, list)
		return err
	})
	return started, err
}

func (d *Desk) draftAll(ctx context.Context, bookings []booking.Booking, message string) (map[uuid.UUID]Draft, error) {
	if err := d.checkDestination(ctx); err != nil {
		return nil, err
	}
	offers, err := d.suggest(ctx, bookings)
	if err != nil {
		return nil, err
	}
	writer, err := d.newDrafter(ctx)
	if err != nil {
		return nil, err
	}
	drafts := map[uuid.UUID]Draft{}
	for _, b := range bookings {
		drafts[b.ID] = writer.draft(b, offers[b.ID], message)
	}
	return drafts, nil
}

// stepStart is the one transaction that begins a step, so that a crash leaves it begun for all or for none.
type stepStart struct {
	tx      *changelog.Tx
	timeOff booking.TimeOffID
	drafts  map[uuid.UUID]Draft
	// step is what all its guests' steps share.
	step Step
}

func (s stepStart) run(ctx context.Context, list CallList) (started int, err error) {
	id := s.timeOff
	earlier, err := stepsOf(ctx, s.tx, id)
	if err != nil {
		return 0, err
	}
	canceling := map[uuid.UUID]bool{}
	for _, step := range earlier {
		if step.State == StepWaiting {
			canceling[step.Booking] = true
		}
	}
	if len(canceling) > 0 && s.step.Action == AskAll {
		return 0, apperr.Conflict.Errorf("nothing was sent, because these bookings are being canceled")
	}
	calls := slices.DeleteFunc(slices.Clone(list.Calls), func(call Call) bool { return canceling[call.Booking.ID] })
	ids := idsOf(CallList{Calls: calls}.bookings())
	guests, err := ledger.GuestsByID(ctx, s.tx, ids)
	if err != nil {
		return 0, err
	}
	mails, err := mailsOf(ctx, s.tx, ids)
	if err != nil {
		return 0, err
	}
	for _, call := range calls {
		guest := guests[call.Booking.ID]
		if !NeedsNewTime(guest.Booking) || !call.Start.Equal(*guest.StartsAt) {
			continue // it has been settled since the list was read
		}
		begun, err := s.begin(ctx, guest.Booking, mails[guest.ID])
		if err != nil {
			return 0, err
		}
		if begun {
			started++
		}
	}
	if s.step.Action == CancelAll && started > 0 {
		return started, job.Enqueue(ctx, s.tx, cancelJob(id))
	}
	return started, nil
}

// begin stores one guest's step, and reports whether there is something to do for it.
func (s stepStart) begin(ctx context.Context, b booking.Booking, mails []Mail) (bool, error) {
	step := s.step
	step.Booking = b.ID
	step.Start = *b.StartsAt
	begun := true
	switch {
	case step.Action == CancelAll:
		// The job takes it from here.
	case !input.IsEmail(b.Invitee.Email):
		step.State = StepSkipped
		step.Cause = noAddress
		begun = false
	default:
		queued, err := queueOnce(ctx, s.tx, askingMail(b, s.drafts[b.ID], step.By), latestAsk(mails, b), Repeat{})
		if err != nil {
			return false, err
		}
		step.State = StepDone // from here on, its state is its mail's
		begun = !queued.Repeat
	}
	return begun, storeStep(ctx, s.tx, s.timeOff, step)
}

// Finish carries out, in this process, what waits of a time off's last step. A mail gets one attempt.
func (d *Desk) Finish(ctx context.Context, id booking.TimeOffID) error {
	if err := d.cfg.Jobs.Do(ctx, cancelJob(id), nil); err != nil {
		return err
	}
	mails, err := selectMails(ctx, d.db, `
		booking_id IN (SELECT booking_id FROM call_steps WHERE time_off_id = $1) AND state IN ('owed', 'sending')`, id)
	if err != nil {
		return err
	}
	for _, mail := range mails {
		if err := d.cfg.Jobs.Do(ctx, mailJob(mail.ID), nil); err != nil {
			return err
		}
	}
	return nil
}
