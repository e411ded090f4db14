package staff

import (
	"errors"
	"fmt"
	"strings"

	"slotkeeper/booking"
	"slotkeeper/internal/app/followup"
	"slotkeeper/internal/app/service"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider"
)

func callListPath(id booking.TimeOffID) string { return timeOffEntryPath(id) + "/calls" }

type callListPage struct {
	frame
	TimeOff timeOffEntry
	followup.CallList
	Rows []callRow
	// CanMail says that there is a mail destination.
	CanMail bool
	Step    *stepProgress
}

type callRow struct {
	followup.Call
	FollowUp *followUp
	// Where says through what it was booked.
	Where string
	// Outcome says what the step for all did, where no mail's entry does. It may be nil.
	Outcome *followUpEntry
	Actions []actionLink
	// MovedTo is its time by now, if that is another.
	MovedTo string
}

// stepProgress is a followup.Progress in words.
type stepProgress struct {
	followup.Progress
	Title, Summary string
	Ended          int
	// RetryLink leads to the same step again, if some have failed.
	RetryLink string
}

func (r *request) pathCallList() (timeOffEntry, followup.CallList, error) {
	entry, err := r.pathTimeOff()
	if err != nil {
		return timeOffEntry{}, followup.CallList{}, err
	}
	list, err := r.app.FollowUp.CallList(r.ctx, r.who, entry.ID)
	if err != nil {
		return timeOffEntry{}, followup.CallList{}, fmt.Errorf("read the call list of time off %s: %w", entry.ID, err)
	}
	return entry, list, nil
}

func (r *request) callListPage() error {
	entry, list, err := r.pathCallList()
	if err != nil {
		return err
	}
	mailing, err := r.app.FollowUp.Mailing(r.ctx, r.who)
	if err != nil {
		return err
	}
	page := callListPage{
		frame:    liveFrame("Call list: "+entry.Name, "time-off"),
		TimeOff:  entry,
		CallList: list,
		CanMail:  mailing.Destination != "",
		Step:     newStepProgress(entry, list),
	}
	page.Rows, err = pg.Map(r.ctx, list.Calls, r.newCallRow)
	if err != nil {
		return err
	}
	return r.render("call_list", &page)
}

func (r *request) newCallRow(call followup.Call) (callRow, error) {
	b := call.Booking
	row := callRow{Call: call, FollowUp: r.newFollowUp(b, call.Case), Where: "booked here", Outcome: stepOutcome(call)}
	if b.Source != booking.Desk {
		row.Where = "through " + r.providerTitle(b.Provider)
	}
	if b.Status.Live() && !b.StartsAt.Equal(call.Start) {
		row.MovedTo = r.timeAndHost(b)
	}
	if !call.Open {
		return row, nil
	}
	var err error
	row.Actions, err = r.actionLinks(b, provider.Cancel)
	return row, err
}

var cancelPills = map[followup.StepState]pill{
	followup.StepWaiting: {"To be canceled", "warn"},
	followup.StepFailed:  {"Canceling failed", "bad"},
	followup.StepSkipped: {"Left alone", "plain"},
}

func stepOutcome(call followup.Call) *followUpEntry {
	step := call.Step
	switch {
	case step == nil || step.State == followup.StepDone:
		return nil
	case step.Action == followup.CancelAll:
		return &followUpEntry{Pill: cancelPills[step.State], Text: sentence(step.Cause)}
	case call.Open && call.Case.Asked == nil:
		return &followUpEntry{Pill: pill{"Not mailed", "warn"}, Text: sentence(step.Cause)}
	default:
		return nil
	}
}

// stepWording has a step's titles while it runs and afterwards, its words for two outcomes, and its page.
type stepWording struct{ running, ended, done, skipped, path string }

var stepWordings = map[followup.Action]stepWording{
	followup.AskAll:    {"Asking all to move", "Ask all to move", "mailed", "not mailed", "/ask-all"},
	followup.CancelAll: {"Canceling all", "Cancel all", "canceled", "left alone", "/cancel-all"},
}

func newStepProgress(entry timeOffEntry, list followup.CallList) *stepProgress {
	if list.Progress == nil {
		return nil
	}
	p := &stepProgress{Progress: *list.Progress, Ended: list.Progress.Total - list.Progress.Waiting}
	words := stepWordings[p.Action]
	parts := []string{fmt.Sprintf("%d of %d %s", p.Done, p.Total, words.done)}
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	add(p.Failed, "failed")
	add(p.Skipped, words.skipped)
	add(p.Waiting, "to go")
	p.Summary = strings.Join(parts, ", ")
	p.Title = words.ended
	if p.Waiting > 0 {
		p.Title = words.running
	} else if p.Failed > 0 && list.Open > 0 {
		p.RetryLink = entry.Link + words.path
	}
	return p
}

// stepConfirmation begins the page that asks before a step, for the guests whom reaches picks.
func stepConfirmation(list followup.CallList, action followup.Action, reaches func(followup.Call) bool) confirmation {
	page := confirmation{Back: callListPath(list.TimeOff.ID), Hidden: map[string]string{"seen": list.Stamp}}
	for _, call := range list.Calls {
		if call.Open && reaches(call) {
			page.Affected = append(page.Affected, affectedGuest{Invitee: call.Booking.Invitee, StartsAt: call.Start})
		}
	}
	if list.Progress != nil && list.Progress.Action == action {
		page.Reason = list.Progress.Message
	}
	return page
}

func (r *request) askAllPage() error {
	_, list, err := r.pathCallList()
	if err != nil {
		return err
	}
	page := stepConfirmation(list, followup.AskAll, func(call followup.Call) bool {
		return input.IsEmail(call.Booking.Invitee.Email) && followup.Repeat{}.Allows(call.Case.Asked)
	})
	if len(page.Affected) == 0 {
		return r.warn(page.Back, "Nothing was done.", "there is nobody left who can be mailed and has not been asked")
	}
	page.Consequence = "Each guest below gets a mail with their own suggested times, and with their link " +
		"for choosing one if they have it. Their bookings stay until they move."
	if others := list.Open - len(page.Affected); others > 0 {
		page.Consequence += " Left out, for having no e-mail address or having been asked: " + count(others, "guest") + "."
	}
	page.ReasonLabel = "Message to add (optional)"
	page.Button = "Send " + count(len(page.Affected), "mail")
	page.Harmless = true
	return r.confirm("time-off", "Ask all to move?", page)
}

func (r *request) cancelAllPage() error {
	_, list, err := r.pathCallList()
	if err != nil {
		return err
	}
	page := stepConfirmation(list, followup.CancelAll, func(followup.Call) bool { return true })
	if len(page.Affected) == 0 {
		return r.warn(page.Back, "Nothing was done.", "nobody needs a new time any more")
	}
	page.Consequence = "Each booking below is canceled where it was made. A guest booked here is mailed, " +
		"or else is listed under Needs attention until they are told. This cannot be undone."
	page.ReasonLabel = "Message, which the guests may see"
	page.Button = "Cancel " + count(len(page.Affected), "booking")
	return r.confirm("time-off", "Cancel all?", page)
}

// startStep returns the handler for one kind of step.
func startStep(action followup.Action) handler {
	return func(r *request) error {
		entry, err := r.pathTimeOff()
		if err != nil {
			return err
		}
		if !r.has("seen") {
			return errIncomplete
		}
		step := followup.StepRequest{TimeOff: entry.ID, Action: action, Message: r.field("reason"), Stamp: r.field("seen")}
		started, err := r.app.FollowUp.StartStep(r.ctx, r.who, step, service.InBackground)
		path := callListPath(entry.ID)
		switch {
		case errors.Is(err, followup.ErrListChanged):
			return r.warn(path, "Nothing was done.", changedWarning)
		case err != nil:
			return err
		case started == 0:
			return r.done(path, "Nothing was left to do.")
		default:
			return r.done(path, "Started for "+count(started, "guest")+". You can leave this page.")
		}
	}
}
