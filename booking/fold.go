package booking

import (
	"cmp"
	"reflect"
	"slices"
	"time"
)

// reviveDelay is how long after a cancellation an API reply that shows the booking as live is not believed.
// A provider may send its webhook before its own database has the change.
const reviveDelay = time.Minute

// summary is the result of folding a booking's facts: running them through the
// state machine, oldest first. The order in which they arrived plays no part in it.
type summary struct {
	Details
	fallbackTitle string
	// webhookAnswers are the newest answers that came by webhook, and not from an API.
	webhookAnswers []Answer
	// metadataBeforeReturn is what the booking had when its guest last moved back to it. Its keys survive that move.
	metadataBeforeReturn map[string]string

	meeting  string
	source   string
	provider string
	// described says that some fact gives the booking's state, and is not merely implied by another booking.
	described bool
	revivable bool
	noShow    bool

	state               State
	cancelKind          CancelKind
	cancelReason        string
	canceledBy          Party
	rescheduleRequested bool
	// endsMeeting says that this booking's cancellation cancels the whole meeting.
	endsMeeting bool

	from      string
	to        string
	chain     string
	chainRole ChainRole
	series    bool

	madeAt       time.Time
	newestFactAt time.Time
	canceledAt   time.Time
	// revivedAt is when the booking was last taken again after a cancellation.
	revivedAt time.Time

	// meetingFacts are the facts since the booking joined its present meeting, oldest first.
	meetingFacts []orderedFact
}

// folded returns the summary of the record's facts, which is kept until they change.
func (r *Record) folded() *summary {
	if r.summary == nil {
		r.summary = fold(r.URI, r.Facts)
	}
	return r.summary
}

// fold summarizes the facts of the booking with the given URI. They must be sorted by compareFacts.
func fold(uri string, facts []Fact) *summary {
	s := &summary{}
	s.revivable = slices.ContainsFunc(facts, func(f Fact) bool { return f.Revivable })
	survey := surveyStates(facts)
	ordered := inOrder(facts)
	firstInMeeting := 0
	for i := range ordered {
		fact := &ordered[i]
		if fact.Meeting != "" {
			if s.meeting != "" && s.meeting != fact.Meeting {
				firstInMeeting = i
			}
			s.meeting = fact.Meeting
		}
		if survey.believes(fact, ordered[:i]) {
			s.applyState(fact)
		}
		s.applyFields(fact.Fact)
		fact.confirmed = s.state == Confirmed
	}
	s.meetingFacts = ordered[firstInMeeting:]
	s.meeting = cmp.Or(s.meeting, uri)
	s.noShow = isNoShow(facts, s.Invitee.Email)
	s.endsMeeting = s.meeting == uri && slices.ContainsFunc(facts, Fact.cancelsForGood)
	return s
}

// cancelsForGood reports whether the fact is a cancellation that nothing revives.
func (f Fact) cancelsForGood() bool { return f.State == Canceled && !f.Revivable && !f.IfLive }

// stateSurvey is what must be known about all of a booking's facts to decide whether one fact's state counts.
type stateSurvey struct {
	// hasFirmState says that some fact gives a state that is neither a hint nor conditional.
	hasFirmState   bool
	hasPendingHint bool
	hasVersions    bool
}

func surveyStates(facts []Fact) stateSurvey {
	var survey stateSurvey
	for i := range facts {
		f := &facts[i]
		if f.State != "" && !f.Hint && !f.IfLive {
			survey.hasFirmState = true
		}
		if f.Hint && f.State == Pending {
			survey.hasPendingHint = true
		}
		if f.Version != 0 {
			survey.hasVersions = true
		}
	}
	return survey
}

// believes reports whether the state that a fact gives counts.
func (survey stateSurvey) believes(fact *orderedFact, earlier []orderedFact) bool {
	switch {
	case fact.State == "":
		return false
	case fact.Hint && survey.hasFirmState:
		return false
	case fact.Hint:
		// When hints disagree, the cautious one wins: the booking stays a request.
		return fact.State == Pending || !survey.hasPendingHint
	case fact.Implied && (fact.Restated || survey.hasVersions):
		return !repeatsMove(fact, earlier)
	}
	return true
}

// repeatsMove reports whether an implied cancellation only tells again of a move that has
// already canceled the booking. If the booking was taken again since, the repeat must not cancel it.
func repeatsMove(fact *orderedFact, earlier []orderedFact) bool {
	for _, before := range slices.Backward(earlier) {
		if before.Implied && before.To == fact.To {
			return true
		}
		movedBack := before.From == fact.To && before.State != Canceled
		if movedBack && fact.Restated && !fact.Afterthought {
			return false
		}
	}
	return false
}

// applyState moves the booking to the fact's state. Only a revivable booking can go against the state machine.
func (s *summary) applyState(fact *orderedFact) {
	if fact.IfLive && !s.state.live() {
		return
	}
	if !s.state.Allows(fact.State) {
		tooSoon := fact.Fetched && s.state == Canceled && fact.countsAt.Sub(s.canceledAt) < reviveDelay
		if !s.revivable || tooSoon {
			return
		}
	}
	if fact.State == Canceled {
		s.cancel(fact)
	} else if s.state == Canceled {
		s.revive(fact)
	}
	s.state = fact.State
}

func (s *summary) cancel(fact *orderedFact) {
	if s.state != Canceled {
		s.canceledAt = fact.countsAt
		s.cancelReason = fact.Fallback.CancelReason
	}
	if fact.CancelKind.precedence() > s.cancelKind.precedence() {
		s.cancelKind = fact.CancelKind
	}
	s.cancelReason = cmp.Or(fact.CancelReason, s.cancelReason)
	s.to = cmp.Or(fact.To, s.to)
	s.applyCanceler(fact.Fact)
}

func (s *summary) revive(fact *orderedFact) {
	s.revivedAt = fact.countsAt
	s.metadataBeforeReturn = nil
	if fact.predecessor() != "" {
		s.metadataBeforeReturn = s.Metadata
		if fact.Invitee.hasOtherAddressThan(s.Invitee) {
			s.dropGuest() // the move back is somebody else's
			s.webhookAnswers = nil
		}
	}
	s.cancelKind = ""
	s.cancelReason = ""
	s.canceledBy = ""
	s.rescheduleRequested = false
	s.from = ""
	s.to = ""
}

// applyFields takes over all that a fact says, except its state. Facts come oldest
// first, so most fields end up with the value of the newest fact that has one.
func (s *summary) applyFields(f *Fact) {
	describes := f.State != "" && !f.Implied
	if s.source == "" || (describes && !s.described) {
		s.source = f.Source
		s.provider = f.Provider
	}
	s.described = s.described || describes
	s.from = cmp.Or(f.From, s.from)
	s.chain = cmp.Or(f.Chain, s.chain)
	s.chainRole = cmp.Or(s.chainRole, f.ChainRole)
	s.series = s.series || f.Series
	s.newestFactAt = later(s.newestFactAt, f.At)
	if f.Fetched && !f.MadeAt.IsZero() {
		s.madeAt = f.MadeAt
	} else if s.madeAt.IsZero() && f.State.live() {
		s.madeAt = f.At
	}
	s.applyDetails(f)
}

func (s *summary) applyDetails(f *Fact) {
	s.fallbackTitle = cmp.Or(s.fallbackTitle, f.Fallback.Title)
	newer := f.Details
	if f.Fetched {
		// An API may word a question or a location differently than webhooks do. That is not a change.
		if newer.Answers != nil && sameReplies(newer.Answers, s.webhookAnswers) {
			newer.Answers = s.webhookAnswers
		}
		if sameLocation(newer.Location, s.Location) {
			newer.Location = s.Location
		}
		// A link for the same id may have been made up from the API's address, and the known one is surer.
		if ProviderID(newer.RescheduleURL) == ProviderID(s.RescheduleURL) {
			newer.RescheduleURL = s.RescheduleURL
		}
	} else if newer.Answers != nil {
		s.webhookAnswers = newer.Answers
	}
	if f.Hint && Or(s.Payment).Paid && !Or(newer.Payment).Paid {
		// A provider can date its "payment due" message after its "paid" message.
		newer.Payment = nil
	}
	s.merge(&newer)
	if completed := s.metadataCompletedBy(s.metadataBeforeReturn); completed != nil {
		s.Metadata = completed
	}
}

// isNoShow reports whether the latest no-show mark about the invitee is set.
// Marks are ordered by their facts' Version, and then by their own time.
func isNoShow(facts []Fact, inviteeEmail string) bool {
	var latest *Fact
	for i := range facts {
		f := &facts[i]
		if f.NoShow == nil {
			continue
		}
		aboutAnotherGuest := f.NoShow.Email != "" && f.NoShow.Email != NormalEmail(inviteeEmail)
		if aboutAnotherGuest {
			continue
		}
		if latest == nil || compareNoShowAge(f, latest) >= 0 {
			latest = f
		}
	}
	return latest != nil && latest.NoShow.Set
}

func compareNoShowAge(a, b *Fact) int {
	return cmp.Or(cmp.Compare(a.Version, b.Version), a.NoShow.At.Compare(b.NoShow.At))
}

// title returns the best title that the facts offer.
func (s *summary) title() string { return cmp.Or(s.Title, s.fallbackTitle, s.Service) }

// agrees reports whether two summaries of one booking say the same.
// A service's id that only the other has is no news: some webhooks lack it, and the name or the slug serves as well.
func (s *summary) agrees(other *summary) bool {
	details := s.Details
	details.ServiceID = cmp.Or(s.ServiceID, other.ServiceID)
	return s.meeting == other.meeting &&
		s.described == other.described &&
		s.state == other.state &&
		s.cancelKind == other.cancelKind &&
		s.cancelReason == other.cancelReason &&
		s.canceledBy == other.canceledBy &&
		s.rescheduleRequested == other.rescheduleRequested &&
		s.endsMeeting == other.endsMeeting &&
		s.noShow == other.noShow &&
		s.from == other.from &&
		s.to == other.to &&
		s.chain == other.chain &&
		s.chainRole == other.chainRole &&
		s.series == other.series &&
		s.title() == other.title() &&
		details.equal(&other.Details) &&
		reflect.DeepEqual(scheduleOf(s.meetingFacts), scheduleOf(other.meetingFacts))
}
