package booking

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// ChainRole is how a booking began, by its provider's account.
type ChainRole string

// The zero ChainRole says nothing.
const (
	// ChainNew replaced no booking, although it names another as the first of its chain.
	ChainNew ChainRole = "new"
	// ChainMove replaced a booking that it does not name.
	ChainMove ChainRole = "move"
)

// Link is a booking's position in a chain of reschedules, as Relink works it out where no fact states it.
type Link struct {
	// Chain is set if the booking's own facts do not name the chain that it is in.
	Chain    string `json:"chain,omitzero"`
	Previous string `json:"previous,omitzero"`
	// Next, if set, is the booking that replaced this one, which therefore counts as canceled.
	Next string `json:"next,omitzero"`
	// Unexplained marks a booking that replaced another, where the chain cannot say which.
	Unexplained bool `json:"unexplained,omitzero"`
	// Unrelated marks a move that need not descend from the booking which it names as the first of its chain.
	Unrelated bool `json:"unrelated,omitzero"`
	// Position is its place in a long chain. It is zero in any other, and for a booking of unknown age.
	Position int64 `json:"position,omitzero"`
}

// Chain is the URI of the first booking of the record's chain, or empty.
func (r *Record) Chain() string { return cmp.Or(r.folded().chain, r.Link.Chain) }

// StatedChain is the chain that the record's own facts name, or empty.
func (r *Record) StatedChain() string { return r.folded().chain }

// JoinsChain reports whether the record belongs to a chain that its own facts do
// not name: as the successor of the given member or, if that is nil, as its first booking.
func (r *Record) JoinsChain(chain string, member *Record) bool {
	s := r.folded()
	if member == nil {
		return s.chain == "" && s.from == "" && r.URI == chain
	}
	return s.chain == "" && s.from == member.URI
}

// Relink links all the members of one chain by when each was made, so that only the last is live.
func Relink(chain string, members []*Record) {
	shared := isSharedByUnrelated(chain, members)
	for _, r := range members {
		s := r.folded()
		r.Link = Link{
			Unexplained: shared && s.chainRole == ChainMove && s.from == "",
			Unrelated:   shared && s.from != "",
		}
		if s.chain == "" {
			r.Link.Chain = chain
		}
	}
	if shared || len(members) == 1 {
		return
	}
	ordered := membersByAge(chain, members)
	isMember := make(map[string]bool, len(ordered))
	for _, r := range ordered {
		isMember[r.URI] = true
	}
	linkInOrder(ordered, func(uri string) bool { return isMember[uri] })
	if len(members) >= longChain {
		givePositions(chain, members)
	}
}

// linkInOrder has each of the members replace the one before it, unless it names another.
func linkInOrder(ordered []*Record, isMember func(uri string) bool) {
	for i := 1; i < len(ordered); i++ {
		previous := ordered[i-1]
		next := ordered[i]
		statedPredecessor := next.folded().from
		if isMember(statedPredecessor) && statedPredecessor != previous.URI {
			continue // one booking was rescheduled twice, and both successors stand
		}
		previous.Link.Next = next.URI
		next.Link.Previous = previous.URI
	}
}

// isSharedByUnrelated reports whether the chain's members include bookings that do not replace
// each other. With some calendar apps, all the occurrences of a series name the same chain.
func isSharedByUnrelated(chain string, members []*Record) bool {
	beginnings := 0
	for _, r := range members {
		s := r.folded()
		if s.series {
			return true
		}
		isFirst := r.URI == chain && s.described
		if isFirst || s.replacesNothing() {
			beginnings++
		}
	}
	return beginnings > 1
}

func (s *summary) replacesNothing() bool { return s.chainRole == ChainNew && s.from == "" }

// membersByAge orders the members, oldest first. It leaves out those of unknown age, which replace nobody.
func membersByAge(chain string, members []*Record) []*Record {
	var ordered []*Record
	madeAt := make(map[string]time.Time, len(members))
	statedPredecessor := make(map[string]string, len(members))
	for _, r := range members {
		s := r.folded()
		switch {
		case r.URI == chain && s.described:
			madeAt[r.URI] = time.Time{} // the chain is named after its first booking
		case !s.madeAt.IsZero():
			madeAt[r.URI] = s.madeAt
		default:
			continue
		}
		statedPredecessor[r.URI] = s.from
		ordered = append(ordered, r)
	}
	oldestFirst := func(a, b *Record) int {
		return cmp.Or(madeAt[a.URI].Compare(madeAt[b.URI]), strings.Compare(a.URI, b.URI))
	}

	// A booking that names its predecessor counts as the newer of the two, whatever
	// their times say. Otherwise each of them could cancel the other.
	var dateAfterPredecessor func(uri string)
	dateAfterPredecessor = func(uri string) {
		predecessor := statedPredecessor[uri]
		delete(statedPredecessor, uri) // each link is followed once, even if the links run in a circle
		if _, isMember := madeAt[predecessor]; isMember {
			dateAfterPredecessor(predecessor)
			madeAt[uri] = later(madeAt[uri], madeAt[predecessor].Add(time.Nanosecond))
		}
	}
	// The first sort makes a circle break at the same link, in whatever order the members came.
	slices.SortFunc(ordered, oldestFirst)
	for _, r := range ordered {
		dateAfterPredecessor(r.URI)
	}
	slices.SortFunc(ordered, oldestFirst)
	return ordered
}
