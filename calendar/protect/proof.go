package protect

import (
	"errors"
	"slices"
	"time"

	"slotkeeper/booking"
	"slotkeeper/calendar"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
)

const (
	// proofInterval is how often a provider is asked while all is well.
	proofInterval = 10 * time.Minute
	// idleInterval is how often a channel with nothing to prove looks for something. That costs no call.
	idleInterval = 30 * time.Second
	// proofLife is how long a proof counts while the provider's answers neither renew nor contradict it.
	proofLife = 7 * day
	// answerLife is how long a proof counts if the provider is not asked at all, as when no server runs.
	answerLife = time.Hour
	// lagAllowed is how long a provider may take to see a new entry in a calendar.
	lagAllowed = 5 * time.Minute
	// failuresForAlarm is how many attempts in a row may fail, for a cause that could pass, without an alert.
	failuresForAlarm = 5
)

// finding is the result of the last attempt at a channel. It is empty before the first.
type finding string

const (
	// foundSeen: the provider sees all that it should, and one time that it can only have from us.
	foundSeen finding = "seen"
	// foundIdle: it misses nothing, but there is no such time.
	foundIdle finding = "idle"
	// foundLagging: it misses a time that may still be on its way.
	foundLagging finding = "lagging"
	// foundUnseen: it misses a time, or cannot be shown any.
	foundUnseen finding = "unseen"
	// foundError: it could not be asked.
	foundError finding = "error"
)

// proof is the evidence about a channel. It is stored as JSON.
type proof struct {
	Finding finding `json:"finding,omitempty"`
	// Problem says in words what is wrong, and Step what would mend it.
	Problem string   `json:"problem,omitempty"`
	Step    StepKind `json:"step,omitempty"`
	// Failures counts the attempts in a row that found something wrong.
	Failures int `json:"failures,omitempty"`
	// Alarm says that it is time for an alert.
	Alarm bool `json:"alarm,omitempty"`

	AskedAt  time.Time `json:"asked_at,omitzero"`
	ProvedAt time.Time `json:"proved_at,omitzero"`
	// Refuted says that a time has been missed since ProvedAt.
	Refuted bool `json:"refuted,omitempty"`
	// Witness is the time that the provider saw at ProvedAt.
	Witness booking.Period `json:"witness,omitzero"`
	// Missing is a time that it has not seen since MissingSince.
	Missing      booking.Period `json:"missing,omitzero"`
	MissingSince time.Time      `json:"missing_since,omitzero"`
	// Basis names the calendars that the evidence is about. It counts for no others.
	Basis string `json:"basis,omitempty"`
}

// observation is what a provider saw, compared with what it should.
type observation struct {
	// compared says that there was something that it should see.
	compared bool
	// missing is what it should see and does not, in order.
	missing []booking.Period
	// witness is a time that it sees and can only have from us. It is zero if there is none.
	witness booking.Period
	// mayLag says that the provider reads at a pace of its own.
	mayLag bool
	// leftOut names a source whose bookings are missing, and are not written to the calendar that the provider reads.
	leftOut string
}

// after returns the evidence with an observation added. title is the provider's.
func (p proof) after(seen observation, title string, now time.Time) proof {
	p.AskedAt = now
	if len(seen.missing) > 0 {
		return p.afterMissing(seen, title, now)
	}
	if seen.mayLag && !seen.compared && p.Finding == foundUnseen {
		return p // the missed time has gone, which does not show that the cause has
	}
	next := proof{Finding: foundIdle, AskedAt: now, Basis: p.Basis}
	if seen.witness.End.IsZero() {
		next.ProvedAt = p.ProvedAt
		next.Witness = p.Witness
		next.Refuted = p.Refuted
		return next
	}
	next.Finding = foundSeen
	next.ProvedAt = now
	next.Witness = seen.witness
	return next
}

func (p proof) afterMissing(seen observation, title string, now time.Time) proof {
	if !overlapsAny(p.Missing, seen.missing) {
		p.Missing = seen.missing[0]
		p.MissingSince = now
	}
	p.Failures++
	sawItBefore := overlapsAny(p.Witness, seen.missing)
	couldBeLag := seen.mayLag && !sawItBefore && p.Finding != foundUnseen && now.Sub(p.MissingSince) < lagAllowed
	if couldBeLag {
		p.Finding = foundLagging
		p.Problem = title + " does not see a taken time yet"
		p.Step = Wait
		return p
	}
	p.Finding = foundUnseen
	p.Problem = title + " does not see a time that is taken"
	p.Step = CheckAgain
	if seen.mayLag {
		p.Step = SelectCalendar
	}
	if seen.leftOut != "" {
		p.Problem += ", since the host's calendar is set to leave out " + seen.leftOut
		p.Step = MendCalendar
	}
	p.Refuted = true
	p.Alarm = true
	return p
}

// afterError returns the evidence after an attempt that failed with an error fit to show.
func (p proof) afterError(err error, now time.Time) proof {
	p.AskedAt = now
	p.Failures++
	p.Problem = apperr.Message(err)
	p.Step = stepFor(err)
	if p.Finding != foundUnseen {
		p.Finding = foundError
	}
	isBlind := errors.Is(err, provider.ErrFeedUnreachable) || errors.Is(err, provider.ErrFeedOff)
	if isBlind {
		p.Finding = foundUnseen
		p.Refuted = true
	}
	willNotPass := p.Step != CheckAgain
	p.Alarm = p.Alarm || isBlind || willNotPass || p.Failures >= failuresForAlarm
	return p
}

func stepFor(err error) StepKind {
	switch {
	case errors.Is(err, provider.ErrFeedUnreachable):
		return SetPublicURL
	case errors.Is(err, errHostKey):
		return GiveKey
	case errors.Is(err, provider.ErrToken), errors.Is(err, provider.ErrDenied), errors.Is(err, errNoToken):
		return GiveToken
	}
	if failure, failed := errors.AsType[*calendar.Failure](err); failed && failure.Kind == calendar.NeedsAdmin {
		return GiveToken
	}
	return CheckAgain
}

// state says what the evidence amounts to.
func (p proof) state(now time.Time) State {
	if p.Finding == foundUnseen {
		return Caught
	}
	missesNothing := p.Finding == foundSeen || p.Finding == foundIdle
	isRecent := now.Sub(p.ProvedAt) < proofLife && now.Sub(p.AskedAt) < answerLife
	if missesNothing && isRecent && !p.Refuted {
		return Protected
	}
	return Unproved
}

// nextAttempt says how long after this evidence to look again.
func (p proof) nextAttempt() time.Duration {
	switch {
	case p.Finding == foundSeen:
		return proofInterval
	case p.Failures > 0:
		return retryAfter(p.Failures)
	}
	return idleInterval
}

func overlapsAny(period booking.Period, others []booking.Period) bool {
	return slices.ContainsFunc(others, period.Overlaps)
}
