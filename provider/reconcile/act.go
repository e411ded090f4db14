package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
)

const (
	// MaxReason is how many characters a reason may have. It is Calendly's limit.
	MaxReason = 10_000
	// actionTimeout ends an action that hangs in the database, where it would hold up this process's other writes.
	actionTimeout = 2 * time.Minute
	// maxNamed is how many people a refusal names.
	maxNamed = 20
)

// ActionRequest asks for an action.
type ActionRequest struct {
	Action provider.Action
	Reason string
	// Affected must hold every other booking that the action reaches.
	Affected []uuid.UUID
	// Stamp, if given, is that of the preview that the person saw.
	Stamp string
	// Force confirms a request although its time is taken, and allows that overlap.
	Force bool
	// CanceledBy is at whose wish a booking made here is canceled, if not the host's.
	CanceledBy booking.Party
	// Approve, if set, agrees in place of a person. It gets all that the action reaches, freshly fetched.
	Approve func(ctx context.Context, affected []ledger.Standing) error
}

// ErrChanged is in the chain of a refusal that a fresh preview explains.
var ErrChanged = errors.New("nothing was done")

func listNames(names []string) string {
	if len(names) > maxNamed {
		return strings.Join(names[:maxNamed], ", ") + ", others"
	}
	return strings.Join(names, ", ")
}

// Do carries out an action at the provider and, only if that succeeds, in the ledger.
func (r *Reconciler) Do(ctx context.Context, actor string, b booking.Booking, req ActionRequest) error {
	if !needsTurn(b, req) {
		return r.prepareAndAct(ctx, actor, b, req)
	}
	return r.inTurn(ctx, b.Source, func(ctx context.Context) error { return r.prepareAndAct(ctx, actor, b, req) })
}

func (r *Reconciler) prepareAndAct(ctx context.Context, actor string, b booking.Booking, req ActionRequest) error {
	reason := booking.CleanText(req.Reason)
	if utf8.RuneCountInString(reason) > MaxReason {
		return apperr.Invalid.Errorf("the reason is longer than %d characters", MaxReason)
	}
	if req.CanceledBy == booking.ByInvitee {
		return apperr.Invalid.Errorf("only a booking made here can be canceled in the invitee's name: " +
			"a provider records this as the host's doing")
	}
	prepared, err := r.prepare(ctx, b, req.Action)
	if err != nil {
		return err
	}
	if prepared.isDone() {
		if req.Stamp == "" && req.Approve == nil {
			return nil
		}
		// The person saw a booking that was still to be acted on. If it is gone now, it may only have moved.
		return apperr.Conflict.Errorf("%w: the booking has changed at %s since the preview; look at it again",
			ErrChanged, prepared.account.title)
	}
	if req.Approve != nil {
		err = req.Approve(ctx, prepared.affected())
	} else {
		err = prepared.checkAgreed(b, req)
	}
	if err != nil {
		return err
	}

	if len(prepared.preview().Obstacles) > 0 && !req.Force {
		return r.ledger.Taken(ctx, prepared.requestsToConfirm())
	}

	// From here on the provider may have acted, so the work goes on whether or not the caller still waits.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), actionTimeout)
	defer cancel()
	if req.Action == provider.Confirm {
		return r.reserveAndAct(ctx, prepared, actor, reason)
	}
	return r.act(ctx, prepared, actor, reason)
}

// checkAgreed refuses an action that would do more, or something else, than the caller
// knew of. seen is the booking as the ledger had it before the provider was asked.
func (p *preparedAction) checkAgreed(seen booking.Booking, req ActionRequest) error {
	if scheduleOf(seen) != scheduleOf(p.target.Booking) {
		return apperr.Conflict.Errorf("%w: the booking has been moved at %s; see the preview again",
			ErrChanged, p.account.title)
	}
	if names := p.guestsNotIn(req.Affected); len(names) > 0 {
		return apperr.Conflict.Errorf("%w: at %s this also affects the bookings of %s; "+
			"see the preview, and confirm everyone affected", ErrChanged, p.account.title, listNames(names))
	}
	if req.Stamp != "" && req.Stamp != p.preview().Stamp {
		return apperr.Conflict.Errorf("%w: the booking, its guests or what is in its way have changed; "+
			"see the preview again", ErrChanged)
	}
	return nil
}

// guestsNotIn names the guests of the other affected bookings whose ids the caller has not listed.
func (p *preparedAction) guestsNotIn(ids []uuid.UUID) []string {
	listed := make(map[uuid.UUID]bool, len(ids))
	for _, id := range ids {
		listed[id] = true
	}
	var names []string
	for _, other := range p.others {
		if !listed[other.ID] {
			names = append(names, cmp.Or(other.Invitee.Name, other.Invitee.Email, "an unnamed guest"))
		}
	}
	return names
}

// reserveAndAct confirms requests. It reserves their time first, so that
// two people cannot confirm overlapping ones while the provider is being called.
func (r *Reconciler) reserveAndAct(ctx context.Context, p *preparedAction, actor, reason string) error {
	requests := p.requestsToConfirm()
	err := r.ledger.Reserve(ctx, requests, actor)
	if errors.Is(err, ledger.ErrTakenMeanwhile) || errors.Is(err, ledger.ErrEndedMeanwhile) {
		return apperr.Conflict.Errorf("%w: %w; see the preview again", ErrChanged, err)
	}
	if err != nil {
		return fmt.Errorf("reserve the request's time: %w", err)
	}
	failure := r.act(ctx, p, actor, reason)
	if failure == nil {
		return nil
	}
	mayYetHappen := errors.Is(failure, provider.ErrUnanswered)
	undoErr := r.ledger.Unreserve(ctx, requests, actor, mayYetHappen)
	return errors.Join(failure, undoErr)
}

// act makes the call, and writes what came of it to the ledger.
func (r *Reconciler) act(ctx context.Context, p *preparedAction, actor, reason string) error {
	request := provider.ActionRequest{Action: p.action, URI: p.target.URI, Reason: reason}
	for _, other := range p.others {
		if other.Meeting == p.target.Meeting {
			request.Others = append(request.Others, other.URI)
		}
	}
	began := time.Now()
	err := p.api.Act(ctx, request)
	if errors.Is(err, provider.ErrUnanswered) {
		return r.checkUnanswered(ctx, p, actor, err)
	}
	if err != nil {
		return r.rememberTokenRefusal(ctx, p.account, err)
	}

	// A fetch just now might not show the change yet. So the known result is written, and a fetch follows.
	src := p.account.source
	result := ledger.Input{
		Source:   src.Name,
		Provider: src.ProviderName(),
		Origin:   changelog.Staff,
		Actor:    actor,
		Facts:    p.resultingFacts(request, began),
	}
	return r.changes.Write(ctx, func(tx *changelog.Tx) error {
		if err := r.applyIn(ctx, tx, &update{account: p.account, inputs: []ledger.Input{result}}); err != nil {
			return err
		}
		return queueFetches(ctx, tx, fetchRequest{source: src.Name, ref: p.ref, series: p.effect.Series})
	})
}

// checkUnanswered asks the provider whether a call that it did not answer was carried
// out. If that does not show, it has a server ask again, and returns the call's error.
func (r *Reconciler) checkUnanswered(ctx context.Context, p *preparedAction, actor string, unanswered error) error {
	_, err := r.refreshTarget(ctx, p, p.target.Booking, changelog.Staff, actor)
	if err == nil && p.isDone() {
		return nil
	}
	queueErr := r.changes.Write(ctx, func(tx *changelog.Tx) error {
		// Asking for the series has the fetch repeated after refetchDelay, when the provider has had more time.
		return queueFetches(ctx, tx, fetchRequest{source: p.account.source.Name, ref: p.ref, series: true})
	})
	failure := apperr.Upstream.Errorf("%w. %s does not show it yet, and is being asked again; "+
		"look at the booking in a minute", unanswered, p.account.title)
	return errors.Join(failure, queueErr)
}

// resultingFacts says what an action has made of its meeting's bookings. The rest of a series is left to a fetch.
func (p *preparedAction) resultingFacts(request provider.ActionRequest, at time.Time) []booking.Fact {
	at = at.UTC().Truncate(time.Microsecond) // as Fact.Clean would leave it
	var facts []booking.Fact
	for _, uri := range append([]string{request.URI}, request.Others...) {
		fact := booking.Fact{URI: uri, Meeting: p.target.Meeting, At: at}
		if p.effect.Cancels {
			fact.State = booking.Canceled
			fact.CancelKind = booking.KindCanceled
			fact.CancelReason = request.Reason
		}
		switch p.action {
		case provider.Cancel:
			fact.CanceledBy = booking.ByHost
		case provider.Confirm:
			fact.State = booking.Confirmed
		case provider.Decline:
			fact.CancelKind = booking.KindRejected
		case provider.MarkNoShow:
			fact.NoShow = &booking.NoShow{Set: true, At: at}
		}
		facts = append(facts, fact)
	}
	return facts
}
