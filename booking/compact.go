package booking

import "slices"

// Up to these limits, a record keeps all of every fact. An ordinary booking stays far below them.
const (
	maxFacts     = 64
	maxFactBytes = 256 << 10
)

// compact keeps a record from growing with each of thousands of updates, which
// would make them cost quadratic time. It gives up only what no longer bears on the booking.
// It may write to facts.
func compact(uri string, facts []Fact) []Fact {
	if factsSize(facts) > maxFactBytes {
		facts = withoutOutdatedDetails(uri, facts)
	}
	if len(facts) > maxFacts {
		facts, _ = withoutOneFact(uri, facts, maxFacts/2)
	}
	// A fact's hosts cannot be blanked as its details can, because the claim depends on them.
	for hostsSize(facts) > maxFactBytes {
		fewer, dropped := withoutOneFact(uri, facts, 1)
		if !dropped {
			break
		}
		facts = fewer
	}
	return facts
}

// withoutOutdatedDetails blanks the details that newer facts have replaced. No
// fact that arrives later can make them count again.
func withoutOutdatedDetails(uri string, facts []Fact) []Fact {
	whole := fold(uri, facts)
	facts = slices.Clone(facts)
	for i, original := range facts {
		if original.textSize() == 0 {
			continue
		}
		facts[i].Details = Details{}
		facts[i].Fallback = Fallback{}
		facts[i].CancelReason = ""
		if !whole.agrees(fold(uri, facts)) {
			facts[i] = original
		}
	}
	// If a fact that was blanked earlier has arrived again, the two are now equal, and one is dropped.
	slices.SortStableFunc(facts, compareFacts)
	return slices.CompactFunc(facts, sameFact)
}

// withoutOneFact drops the oldest fact without which the rest say the same, and reports whether
// there is one. It spares the first and the given number of the newest, and may write to facts.
func withoutOneFact(uri string, facts []Fact, spared int) ([]Fact, bool) {
	if len(facts) <= 1+spared {
		return facts, false
	}
	whole := &Record{URI: uri, Facts: facts}
	ordered := inOrder(facts)
	for i := 1; i < len(facts)-spared; i++ {
		candidate := *ordered[i].Fact
		isCandidate := func(f Fact) bool { return sameFact(f, candidate) }
		if restates(candidate, *ordered[i-1].Fact) {
			return slices.DeleteFunc(facts, isCandidate), true
		}
		others := slices.DeleteFunc(slices.Clone(facts), isCandidate)
		if equivalentRecords(whole, &Record{URI: uri, Facts: others}) {
			return others, true
		}
	}
	return facts, false
}

// restates reports whether a fact only says again, later, what the one before it said. Such a fact bears on nothing,
// so dropping it needs no fold. Each seat gets one from every later booking of a class that lists all its seats.
func restates(fact, previous Fact) bool {
	// The time of an API reply can revive a booking, and that of a numbered fact can reorder others.
	if fact.Fetched || fact.Version != 0 || !fact.At.After(previous.At) {
		return false
	}
	fact.At = previous.At
	return sameFact(fact, previous)
}

// equivalentRecords reports whether two records' facts give the same booking. It also
// compares what users do not see, but later facts and decisions depend on.
func equivalentRecords(a, b *Record) bool {
	first := a.folded()
	second := b.folded()
	return first.agrees(second) &&
		first.source == second.source &&
		first.revivable == second.revivable &&
		first.madeAt.Equal(second.madeAt) &&
		first.canceledAt.Equal(second.canceledAt) &&
		first.revivedAt.Equal(second.revivedAt) &&
		summarizeMeeting([]*Record{a}).claim.Equal(summarizeMeeting([]*Record{b}).claim)
}

func (f *Fact) textSize() int {
	return f.size() + len(f.CancelReason) + len(f.Fallback.Title) + len(f.Fallback.CancelReason)
}

func factsSize(facts []Fact) int {
	size := hostsSize(facts)
	for i := range facts {
		size += facts[i].textSize()
	}
	return size
}

func hostsSize(facts []Fact) int {
	size := 0
	for i := range facts {
		for _, hosts := range [][]Identity{facts[i].Hosts, facts[i].CoHosts} {
			for _, h := range hosts {
				size += len(h.Key) + len(h.Name) + len(h.Email) + len(h.Timezone)
			}
		}
	}
	return size
}
