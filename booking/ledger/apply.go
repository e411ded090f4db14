package ledger

import (
	"context"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
)

// Input is what one delivery or API reply says.
type Input struct {
	Source, Provider string
	Origin           changelog.Origin
	// FoundAgain says that it may have been applied before, by a server whose data a restore has lost.
	FoundAgain bool
	// Fetched marks an API reply, whose facts are kept only if they differ from the ledger.
	Fetched bool
	// Facts must have passed Clean. Apply may write to them.
	Facts []booking.Fact
	// Actor is who asked, for a replay or an action at the provider.
	Actor string

	// Delivery, Event and Received describe a delivery, for the history.
	Delivery uuid.UUID
	Event    string
	Received time.Time
	// Before, for a replay, is the URI of the booking that the delivery was about when it was last read.
	Before string

	// Roster, if set, is the URI of a meeting of which Facts lists all the bookings,
	// as of RosterAt. Any other booking that the ledger has in that meeting is canceled.
	Roster   string
	RosterAt time.Time

	// desk is set for what staff do to a booking made here.
	desk *deskChange
}

func (in *Input) eventOrigin() changelog.Origin {
	if in.FoundAgain {
		return in.Origin.FoundAgain()
	}
	return in.Origin
}

// Result is what an Input did.
type Result struct {
	// Outcome is Applied, Unchanged or Refused.
	Outcome booking.Outcome
	// Changed counts the bookings that its facts changed, without their rivals.
	Changed int
	// Changes lists them, for an API reply.
	Changes []Change
	// Asked is the state that a refused input asked for, and Was is the state that the booking had.
	Asked, Was booking.State
	// Newest is the time of the newest fact of the booking that refused.
	Newest time.Time
	// Erased says that it is about an erased person's booking, or may name them in a title.
	Erased bool
	// Gaps are the bookings about which the provider's API should now be asked.
	Gaps []Gap
}

// Gap is a booking that suggests a change to other bookings, for which the provider sends no webhook.
type Gap struct {
	Source, URI string
	// Series says that it ended, perhaps with other occurrences of its series.
	// Otherwise it replaced a booking, and it is not known which.
	Series bool
}

// Change is a booking that an API reply changed, and its history's entry for that.
type Change struct {
	URI   string
	Entry booking.Entry
}

// Applied is what a batch of inputs did.
type Applied struct {
	// Results has one for each input.
	Results []Result
	// Conflicts holds both sides of each conflict that they brought about.
	Conflicts []Side
}

// Apply merges the inputs into the ledger and logs an event for each change.
func (l *Ledger) Apply(ctx context.Context, tx *changelog.Tx, inputs []Input) (Applied, error) {
	p, err := l.setupToWrite(ctx, tx)
	if err != nil {
		return Applied{}, err
	}
	// The hosts are registered first, so that no meeting is ranked before all who are one person have
	// been joined. An erased host is skipped until prepareFacts knows whether the fact may name them.
	for _, input := range inputs {
		for i := range input.Facts {
			p.register(input.Source, &input.Facts[i], p.erasures.Holds)
		}
	}
	if err := l.saveSetup(ctx, tx, p, changelog.Webhook); err != nil {
		return Applied{}, err
	}

	results := make([]Result, len(inputs))
	for i := range results {
		results[i].Outcome = booking.Unchanged
	}
	conflictSides, err := l.applyRounds(ctx, tx, p, splitIntoRounds(inputs, results))
	if err != nil {
		return Applied{}, err
	}
	if err := l.saveSetup(ctx, tx, p, changelog.Webhook); err != nil {
		return Applied{}, err
	}
	conflicts, err := Sides(ctx, tx, conflictSides...)
	if err != nil {
		return Applied{}, err
	}
	return Applied{Results: results, Conflicts: conflicts}, nil
}

// applyRounds returns the URIs of the meetings on both sides of each new conflict.
func (l *Ledger) applyRounds(
	ctx context.Context, tx *changelog.Tx, p *setup, rounds [][]pendingInput,
) ([]string, error) {
	var conflictSides, ancestors []string
	var postponed postponedRecords
	if len(rounds) > 1 {
		postponed = postponedRecords{}
	}
	for _, round := range rounds {
		c := l.newChange(tx, p, round[0].eventOrigin(), len(round))
		c.postponed = postponed
		if err := c.addFacts(ctx, round); err != nil {
			return nil, err
		}
		meetings, err := c.save(ctx)
		if err != nil {
			return nil, err
		}
		conflictSides = append(conflictSides, meetings...)
		ancestors = append(ancestors, c.ancestors...)
	}
	if err := l.storePostponed(ctx, tx, p, postponed); err != nil {
		return nil, err
	}
	if len(ancestors) == 0 {
		return conflictSides, nil
	}
	return conflictSides, l.passOnAppointments(ctx, tx, p, rounds[0][0].eventOrigin(), ancestors)
}

// pendingInput is an input that is being applied, with the result to fill in for it.
type pendingInput struct {
	*Input
	result *Result
}

// splitIntoRounds groups the inputs so that no two in one round are about the same booking or chain.
// Each round is saved by itself, so each delivery gets its own event and outcome however they were batched.
func splitIntoRounds(inputs []Input, results []Result) [][]pendingInput {
	var rounds [][]pendingInput
	// firstFreeRound holds, by URI, the round after the last one that is about that booking.
	firstFreeRound := make(map[string]int, len(inputs))
	for i := range inputs {
		input := &inputs[i]
		round := 0
		for j := range input.Facts {
			for _, uri := range bookingsNamed(&input.Facts[j]) {
				round = max(round, firstFreeRound[uri])
			}
		}
		for j := range input.Facts {
			for _, uri := range bookingsNamed(&input.Facts[j]) {
				if uri != "" {
					firstFreeRound[uri] = round + 1
				}
			}
		}
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], pendingInput{Input: input, result: &results[i]})
	}
	return rounds
}

// bookingsNamed returns the URIs of the bookings that a fact can change. Some may be empty.
func bookingsNamed(f *booking.Fact) [4]string {
	return [...]string{f.URI, f.From, f.PerhapsFrom, f.Chain}
}
