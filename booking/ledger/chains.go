package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/pg"
)

// chainMembers lists bookings by the URI of their chain.
type chainMembers map[string][]*booking.Record

// linkChains loads and links the chains of the changed bookings.
func (c *change) linkChains(ctx context.Context) error {
	for _, tracked := range c.records {
		if tracked.dirty {
			c.requestMeeting(tracked.Meeting())
			c.requestChain(tracked.Chain())
			c.requestChain(tracked.before.chain)
		}
	}
	if err := c.loadRequested(ctx); err != nil {
		return err
	}
	linked, err := c.linkLongChains(ctx)
	if err != nil {
		return err
	}
	isToLink := func(chain string) bool { return c.chainQueue.requested[chain] && !linked[chain] }
	chains := c.statedMembers(isToLink)
	if err := c.addJoiningMembers(ctx, chains); err != nil {
		return err
	}
	for _, tracked := range c.records {
		if chain := tracked.Chain(); chain == "" || isToLink(chain) {
			tracked.Link = booking.Link{} // Relink sets it again, unless the booking has left the chain
		}
	}
	for chain, members := range chains {
		booking.Relink(chain, members)
	}
	return nil
}

// statedMembers returns the bookings that name one of the wanted chains, and the first booking of each.
func (c *change) statedMembers(isWanted func(chain string) bool) chainMembers {
	chains := chainMembers{}
	for _, tracked := range c.records {
		if chain := tracked.StatedChain(); isWanted(chain) {
			chains[chain] = append(chains[chain], tracked.Record)
		}
	}
	for chain := range chains {
		// The first booking gets a record even if nothing is known of it yet. That record
		// keeps the link, which the booking needs if it arrives later without naming its chain.
		first := c.findOrCreate(chain)
		if first.JoinsChain(chain, nil) {
			chains[chain] = append(chains[chain], first.Record)
		}
	}
	return chains
}

// addJoiningMembers adds the bookings that name no chain, and are in one as a member's successor, or as theirs.
func (c *change) addJoiningMembers(ctx context.Context, chains chainMembers) error {
	newest := chains
	for len(newest) > 0 {
		joining, err := c.joiningSuccessors(ctx, newest)
		if err != nil {
			return err
		}
		for chain, members := range joining {
			chains[chain] = append(chains[chain], members...)
		}
		newest = joining
	}
	return nil
}

// joiningSuccessors loads the members' successors, and returns those that are in the chain only through them.
func (c *change) joiningSuccessors(ctx context.Context, chains chainMembers) (chainMembers, error) {
	for _, members := range chains {
		for _, member := range members {
			for _, uri := range member.Successors() {
				c.requestBooking(uri)
			}
		}
	}
	if err := c.loadRequested(ctx); err != nil {
		return nil, err
	}
	joining := chainMembers{}
	for chain, members := range chains {
		for _, member := range members {
			for _, uri := range member.Successors() {
				if next := c.find(uri); next != nil && next.JoinsChain(chain, member) {
					joining[chain] = append(joining[chain], next)
				}
			}
		}
	}
	return joining, nil
}

// linkLongChains links only a stretch of each requested chain that is long, and
// returns the chains for which that was enough. The others it loads whole.
func (c *change) linkLongChains(ctx context.Context) (linked map[string]bool, err error) {
	isLong := map[string]bool{}
	for _, tracked := range c.records {
		if tracked.before.link.Position != 0 && c.chainQueue.requested[tracked.before.chain] {
			isLong[tracked.before.chain] = true
		}
	}
	linked = map[string]bool{}
	for _, chain := range slices.Sorted(maps.Keys(isLong)) {
		if !c.distrustsLinks {
			linked[chain], err = c.linkStretch(ctx, chain)
			if err != nil {
				return nil, err
			}
		}
		if linked[chain] {
			continue
		}
		if _, err := c.loadChainMembers(ctx, []string{chain}); err != nil {
			return nil, err
		}
	}
	return linked, nil
}

// loadChainMembers loads all the stored members of the chains but their first, and returns their URIs.
func (c *change) loadChainMembers(ctx context.Context, chains []string) ([]string, error) {
	uris, err := pg.Column[string](ctx, c.tx, `SELECT uri FROM bookings WHERE chain_id = ANY($1)`, idsOf(chains))
	if err != nil {
		return nil, fmt.Errorf("list the members of chains: %w", err)
	}
	return uris, c.loadBookings(ctx, uris)
}
