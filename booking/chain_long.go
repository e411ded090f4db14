package booking

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Linking a whole chain at each move would take quadratic time. So the members of a long
// chain get positions, by which a change finds its neighbors and links only that stretch.

const (
	// longChain is the number of members from which a chain has positions.
	longChain = 16
	// firstPosition is that of the chain's first booking. The others have the microsecond of their making.
	firstPosition = 1
)

// ChainTraits are all of a record's own facts that Relink goes by.
type ChainTraits struct {
	chain, from string
	madeAt      time.Time
	described   bool
	// standsAlone marks an occurrence of a series, and a booking that is known to replace none.
	standsAlone bool
}

// ChainTraits returns the record's present traits.
func (r *Record) ChainTraits() ChainTraits {
	s := r.folded()
	return ChainTraits{
		chain:       s.chain,
		from:        s.from,
		madeAt:      s.madeAt,
		described:   s.described,
		standsAlone: s.series || s.replacesNothing(),
	}
}

// StaysInChain reports whether a member of the chain, which had the given traits, is sure to be one still.
func (r *Record) StaysInChain(chain string, before ChainTraits) bool {
	now := r.ChainTraits()
	if r.URI == chain {
		return now == before // all of the chain depends on its first booking
	}
	return now.chain == chain || (now.chain == before.chain && now.from == before.from)
}

// ChainPosition is the position that the record's facts give it in a long chain. It is zero if its age is unknown.
func (r *Record) ChainPosition(chain string) int64 {
	s := r.folded()
	switch {
	case r.URI == chain && s.described:
		return firstPosition
	case s.madeAt.IsZero():
		return 0
	}
	return s.madeAt.UnixMicro()
}

// givePositions marks a chain as long, unless its order does not follow from its members' positions alone.
func givePositions(chain string, members []*Record) {
	byURI := make(map[string]*Record, len(members))
	for _, r := range members {
		byURI[r.URI] = r
	}
	first := byURI[chain]
	if first == nil || first.ChainPosition(chain) > firstPosition {
		return
	}
	if !followPositions(chain, members, func(uri string) *Record { return byURI[uri] }) {
		return
	}
	for _, r := range members {
		r.Link.Position = r.ChainPosition(chain)
	}
	first.Link.Position = firstPosition // also while nothing is known of it, since that is the mark
}

// followPositions reports whether each of the members is a move that was made after the member that it names.
func followPositions(chain string, members []*Record, findMember func(uri string) *Record) bool {
	for _, r := range members {
		traits := r.ChainTraits()
		if traits.standsAlone {
			return false
		}
		position := r.ChainPosition(chain)
		predecessor := findMember(traits.from)
		if position != 0 && predecessor != nil && predecessor.ChainPosition(chain) >= position {
			return false
		}
	}
	return true
}

// RelinkStretch is Relink for an unbroken stretch of a long chain, which reaches one member beyond those that
// have changed and their successors. find returns the bookings that they name. If the change calls for
// the whole chain to be linked, it does nothing and reports false.
func RelinkStretch(chain string, stretch []*Record, find func(uri string) *Record) bool {
	findMember := func(uri string) *Record {
		if r := find(uri); r != nil && r.Chain() == chain {
			return r
		}
		return nil
	}
	if !followPositions(chain, stretch, findMember) {
		return false
	}
	isInStretch := make(map[string]bool, len(stretch))
	for _, r := range stretch {
		isInStretch[r.URI] = true
	}
	var ordered []*Record
	for _, r := range stretch {
		if isInStretch[r.Link.Previous] {
			r.Link.Previous = ""
		}
		if isInStretch[r.Link.Next] {
			r.Link.Next = ""
		}
		if r.StatedChain() != "" {
			r.Link.Chain = ""
		}
		position := r.ChainPosition(chain)
		if position != 0 {
			ordered = append(ordered, r)
		}
		if r.URI != chain {
			r.Link.Position = position
		}
	}
	slices.SortFunc(ordered, func(a, b *Record) int {
		return cmp.Or(cmp.Compare(a.Link.Position, b.Link.Position), strings.Compare(a.URI, b.URI))
	})
	linkInOrder(ordered, func(uri string) bool {
		member := findMember(uri)
		return member != nil && member.ChainPosition(chain) != 0
	})
	return true
}
