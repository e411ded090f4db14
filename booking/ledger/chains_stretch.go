package ledger

import (
	"context"
	"fmt"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/pg"
)

// linkStretch links the part of a long chain that has changed. It reports false if all of it has to be linked.
func (c *change) linkStretch(ctx context.Context, chain string) (bool, error) {
	first := c.byURI[chain]
	if first == nil || first.before.chain != chain || first.before.link.Position == 0 {
		return false, nil
	}
	changed, ok, err := c.changedMembers(ctx, chain)
	if err != nil || !ok {
		return false, err
	}
	stretch, err := c.loadStretch(ctx, chain, changed)
	if err != nil {
		return false, err
	}
	for _, member := range stretch {
		for _, uri := range member.Predecessors() {
			c.requestBooking(uri)
		}
	}
	if err := c.loadRequested(ctx); err != nil {
		return false, err
	}
	return booking.RelinkStretch(chain, stretch, c.find), nil
}

// changedMembers returns the chain's members that are dirty or that join it, and their successors
// in it. ok is false if a booking may leave this chain or another, which can take others along.
func (c *change) changedMembers(ctx context.Context, chain string) (changed []*booking.Record, ok bool, err error) {
	for _, tracked := range c.records {
		wasMember := tracked.before.chain == chain
		if !tracked.dirty || (!wasMember && tracked.StatedChain() != chain) {
			continue
		}
		if wasMember && !tracked.StaysInChain(chain, tracked.before.chainTraits) {
			return nil, false, nil
		}
		changed = append(changed, tracked.Record)
	}
	isKnownMember := func(r *booking.Record) bool { return c.byURI[r.URI].before.chain == chain }
	for newest := changed; len(newest) > 0; {
		joining, err := c.joiningSuccessors(ctx, chainMembers{chain: newest})
		if err != nil {
			return nil, false, err
		}
		newest = slices.DeleteFunc(joining[chain], isKnownMember)
		changed = append(changed, newest...)
	}
	for _, member := range changed {
		if former := c.byURI[member.URI].before.chain; former != "" && former != chain {
			return nil, false, nil
		}
		if member.Chain() == "" {
			member.Link.Chain = chain
		}
	}
	// A link depends on whether the booking that a member names is a member too.
	var successors []*booking.Record
	for _, member := range changed {
		for _, uri := range member.Successors() {
			if next := c.find(uri); next != nil && next.Chain() == chain {
				successors = append(successors, next)
			}
		}
	}
	return append(changed, successors...), true, nil
}

// loadStretch returns the changed members, all between their old and new positions, and the next on either side.
func (c *change) loadStretch(ctx context.Context, chain string, changed []*booking.Record) ([]*booking.Record, error) {
	var uris []string
	var positions []int64
	for _, member := range changed {
		uris = append(uris, member.URI)
		positions = append(positions, member.Link.Position, member.ChainPosition(chain))
	}
	positions = slices.DeleteFunc(positions, func(position int64) bool { return position == 0 })
	if len(positions) > 0 {
		around, err := c.membersAround(ctx, chain, slices.Min(positions), slices.Max(positions))
		if err != nil {
			return nil, err
		}
		uris = append(uris, around...)
	}
	slices.Sort(uris)
	uris = slices.Compact(uris)
	if err := c.loadBookings(ctx, uris); err != nil {
		return nil, err
	}
	stretch := make([]*booking.Record, len(uris))
	for i, uri := range uris {
		stretch[i] = c.find(uri)
	}
	return stretch, nil
}

// membersAround lists the stored members from the last before one position to the next after another.
func (c *change) membersAround(ctx context.Context, chain string, from, to int64) ([]string, error) {
	// The first booking has no chain_id, and is added where no other member comes earlier.
	uris, err := pg.Column[string](ctx, c.tx, `
		WITH bounds AS MATERIALIZED (
			SELECT (SELECT nullif(max(chain_position), 0) FROM bookings
			        WHERE chain_id = $1 AND chain_position < $2) AS earlier,
			       (SELECT min(chain_position) FROM bookings
			        WHERE chain_id = $1 AND chain_position > $3) AS later
		)
		SELECT uri FROM bookings
		WHERE chain_id = $1
		  AND chain_position >= (SELECT coalesce(earlier, $2) FROM bounds)
		  AND chain_position <= (SELECT coalesce(later, $3) FROM bounds)
		UNION ALL
		SELECT $4 FROM bounds WHERE earlier IS NULL`, booking.ID(chain), from, to, chain)
	if err != nil {
		return nil, fmt.Errorf("list a stretch of a chain: %w", err)
	}
	return uris, nil
}
