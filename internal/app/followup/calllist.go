package followup

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/pg"
)

// MaxCalls is how many guests who still need a new time a call list has, and so how many one step reaches.
const MaxCalls = 500

// CallList is the guests whom a time off has hit.
type CallList struct {
	TimeOff ledger.TimeOff `json:"time_off"`
	// Calls are those who need a new time, and those whom a step for all has been about.
	Calls    []Call    `json:"calls" nullable:"false" doc:"In order of time"`
	Open     int       `json:"open" doc:"How many of them still need a new time"`
	More     bool      `json:"more" doc:"Later guests appear as these are settled"`
	Stamp    string    `json:"stamp" doc:"Send it with a step, which is then refused if other guests need a new time by now"`
	Progress *Progress `json:"progress" doc:"That of the last step for all, or null"`
}

// Call is one guest of a CallList.
type Call struct {
	Booking booking.Booking `json:"booking"`
	Start   time.Time       `json:"starts_at" doc:"Its start in the time off, also if it has been moved since"`
	Phones  []string        `json:"phones" nullable:"false" doc:"The guest's own number, and any in their answers"`
	Open    bool            `json:"open" doc:"It is still in conflict with the time off, and not over"`
	Case    Case            `json:"follow_up"`
	Step    *Step           `json:"step" doc:"What the last step for all did to it, or null"`
}

// Progress counts the guests of the last step for all, by what has become of them.
type Progress struct {
	Action  Action    `json:"action" enum:"ask_to_move,cancel"`
	Message string    `json:"message"`
	By      string    `json:"by"`
	At      time.Time `json:"at"`
	Total   int       `json:"total"`
	Waiting int       `json:"waiting"`
	Done    int       `json:"done"`
	Failed  int       `json:"failed"`
	Skipped int       `json:"skipped"`
}

// CallList returns a time off's call list.
func (d *Desk) CallList(ctx context.Context, id booking.TimeOffID) (CallList, error) {
	var list CallList
	var steps []Step
	var stepped map[uuid.UUID]ledger.Guest
	loadSteps := func() (err error) {
		steps, stepped, err = d.stepsWithGuests(ctx, id)
		return err
	}
	err := pg.Together(ctx, pg.Into(&list, func() (CallList, error) { return d.openCalls(ctx, id) }), loadSteps)
	if err != nil {
		return CallList{}, err
	}
	list.addSteps(steps, stepped)
	cases, err := d.Cases(ctx, list.bookings())
	if err != nil {
		return CallList{}, err
	}
	for i := range list.Calls {
		call := &list.Calls[i]
		call.Phones = append([]string{}, phonesOf(call.Booking)...)
		call.Case = cases[call.Booking.ID]
		if call.Step != nil {
			call.Step.catchUp(*call)
		}
	}
	list.Progress = progressOf(list.Calls)
	return list, nil
}

// phonesOf lists each of a guest's numbers once, their own first and as they wrote it.
func phonesOf(b booking.Booking) []string {
	var phones []string
	if b.Invitee.Phone != "" {
		phones = append(phones, b.Invitee.Phone)
	}
	details := booking.Details{Answers: b.Answers}
	for _, phone := range details.Phones() {
		if !hasPhone(phones, phone) {
			phones = append(phones, phone)
		}
	}
	return phones
}

// hasPhone reports whether a number is in any of some texts, however they write it.
func hasPhone(texts []string, number string) bool {
	wanted := input.ParsePhone(number)
	isWanted := func(written string) bool { return input.ParsePhone(written).Is(wanted) }
	hasIt := func(text string) bool { return slices.ContainsFunc(input.PhonesIn(text), isWanted) }
	return slices.ContainsFunc(texts, hasIt)
}

// CallNumber returns the number on which the meeting takes place, unless the guest has given it as theirs, or "".
// It may be the host's: a booking does not say who rings whom.
func (call Call) CallNumber() string {
	if call.Booking.LocationKind != booking.LocationPhone {
		return ""
	}
	for _, number := range input.PhonesIn(call.Booking.Location) {
		if !hasPhone(call.Phones, number) {
			return number
		}
	}
	return ""
}

func (list CallList) bookings() []booking.Booking {
	bookings := make([]booking.Booking, len(list.Calls))
	for i, call := range list.Calls {
		bookings[i] = call.Booking
	}
	return bookings
}

// openCalls returns a list of only those who still need a new time, without their cases and steps.
func (d *Desk) openCalls(ctx context.Context, id booking.TimeOffID) (CallList, error) {
	off, err := d.findTimeOff(ctx, id)
	if err != nil {
		return CallList{}, err
	}
	host := ""
	if off.Host != nil {
		host = off.Host.String()
	}
	from := off.Start
	if now := time.Now(); now.After(from) {
		from = now
	}
	list := CallList{TimeOff: off, Calls: []Call{}}
	stamp := fnv.New64a()
	for meeting, err := range d.cfg.Ledger.Meetings(ctx, host, from, off.End) {
		if err != nil {
			return CallList{}, err
		}
		if !fallsIn(meeting.TimeOff, id) {
			continue
		}
		seats := slices.DeleteFunc(meeting.Bookings, func(b booking.Booking) bool { return !NeedsNewTime(b) })
		// A class stays whole, since canceling one of its seats can cancel all.
		if len(list.Calls) > 0 && len(list.Calls)+len(seats) > MaxCalls {
			list.More = true
			break
		}
		for _, b := range seats {
			list.Calls = append(list.Calls, Call{Booking: b, Start: meeting.Start, Open: true})
			fmt.Fprintln(stamp, b.ID, meeting.Start.Unix())
		}
	}
	list.Open = len(list.Calls)
	list.Stamp = strconv.FormatUint(stamp.Sum64(), 36)
	return list, nil
}

func (d *Desk) findTimeOff(ctx context.Context, id booking.TimeOffID) (ledger.TimeOff, error) {
	all, err := d.cfg.Ledger.TimeOff(ctx, time.Time{}, time.Time{})
	if err != nil {
		return ledger.TimeOff{}, err
	}
	i := slices.IndexFunc(all, func(off ledger.TimeOff) bool { return off.ID == id })
	if i < 0 {
		return ledger.TimeOff{}, apperr.NotFound.Errorf("there is no such time off; it may have been removed")
	}
	return all[i], nil
}

func fallsIn(absences []booking.Absence, id booking.TimeOffID) bool {
	return slices.ContainsFunc(absences, func(absence booking.Absence) bool { return absence.ID == id })
}

// stepsWithGuests returns a time off's steps, and their bookings by id.
func (d *Desk) stepsWithGuests(ctx context.Context, id booking.TimeOffID) ([]Step, map[uuid.UUID]ledger.Guest, error) {
	steps, err := stepsOf(ctx, d.db, id)
	if err != nil {
		return nil, nil, err
	}
	ids := make([]uuid.UUID, len(steps))
	for i, step := range steps {
		ids[i] = step.Booking
	}
	guests, err := ledger.GuestsByID(ctx, d.db, ids)
	return steps, guests, err
}

// addSteps gives each call its step, and adds the guests who have a step and have been settled.
func (list *CallList) addSteps(steps []Step, guests map[uuid.UUID]ledger.Guest) {
	byBooking := map[uuid.UUID]*Step{}
	for i := range steps {
		byBooking[steps[i].Booking] = &steps[i]
	}
	for i := range list.Calls {
		call := &list.Calls[i]
		if step := byBooking[call.Booking.ID]; step != nil && step.Start.Equal(call.Start) {
			call.Step = step
		}
		delete(byBooking, call.Booking.ID)
	}
	for id, step := range byBooking {
		if guest, found := guests[id]; found {
			list.Calls = append(list.Calls, Call{Booking: guest.Booking, Start: step.Start, Step: step})
		}
	}
	slices.SortFunc(list.Calls, func(a, b Call) int {
		if !a.Start.Equal(b.Start) {
			return a.Start.Compare(b.Start)
		}
		return slices.Compare(a.Booking.ID[:], b.Booking.ID[:])
	})
}

// progressOf counts the steps of the kind that was last asked for. It returns nil if there are none.
func progressOf(calls []Call) *Progress {
	var progress *Progress
	for _, call := range calls {
		if step := call.Step; step != nil && (progress == nil || step.At.After(progress.At)) {
			progress = &Progress{Action: step.Action, Message: step.Message, By: step.By, At: step.At}
		}
	}
	for _, call := range calls {
		if call.Step == nil || call.Step.Action != progress.Action {
			continue
		}
		progress.Total++
		switch call.Step.State {
		case StepWaiting:
			progress.Waiting++
		case StepDone:
			progress.Done++
		case StepFailed:
			progress.Failed++
		case StepSkipped:
			progress.Skipped++
		}
	}
	return progress
}
