package calcom

import (
	"cmp"
	"context"
	"slices"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/rest"
)

var _ provider.FeedInstaller = client{}

func (c client) Owner(ctx context.Context) (booking.Identity, error) {
	var me struct {
		Data person `json:"data"`
	}
	if _, err := c.api.Do(ctx, rest.Call{Path: []string{"me"}}, &me); err != nil {
		return booking.Identity{}, err
	}
	if me.Data.ID == "" {
		return booking.Identity{}, c.api.Unreadable("it names no user")
	}
	return me.Data.asHost(), nil
}

func (c client) InstallFeed(ctx context.Context, feed provider.Feed) error {
	memo := readFeedMemo(feed)
	ours, err := c.ourConnections(ctx, memo)
	if err != nil {
		return err
	}
	memo = memo.with(ours...)
	if err := memo.saveIn(ctx, &feed); err != nil {
		return err
	}

	kept, found := findFeed(ours, feed.URL)
	if !found {
		kept.ID, err = c.connectFeed(ctx, feed.URL)
		if err != nil {
			return err
		}
		if err := memo.with(kept).saveIn(ctx, &feed); err != nil {
			return err
		}
	}
	// The new feed is selected before an old one goes, so that the host is never without one.
	if !found || !kept.Feeds[0].Selected {
		if err := c.selectFeed(ctx, kept.ID, feed.URL); err != nil {
			return err
		}
	}
	surplus := slices.DeleteFunc(ours, func(connected connection) bool { return connected.ID == kept.ID })
	if len(surplus) > 0 {
		if err := c.disconnectAll(ctx, surplus); err != nil {
			return err
		}
		// Connections with one URL share one selection, which may have gone with one of those.
		if err := c.selectFeed(ctx, kept.ID, feed.URL); err != nil {
			return err
		}
	}
	return feedMemo{URLs: []string{urlDigest(feed.URL)}, IDs: []int64{kept.ID}}.saveIn(ctx, &feed)
}

func (c client) RemoveFeed(ctx context.Context, feed provider.Feed) error {
	ours, err := c.ourConnections(ctx, readFeedMemo(feed))
	if err != nil {
		return err
	}
	if err := c.disconnectAll(ctx, ours); err != nil {
		return err
	}
	return feedMemo{}.saveIn(ctx, &feed)
}

func (c client) FeedBusyTimes(
	ctx context.Context, feed provider.Feed, within booking.Period,
) ([]booking.Period, error) {
	// The call for busy times answers for a feed that bookings ignore too, and takes an unreachable one as empty.
	ours, err := c.ourConnections(ctx, readFeedMemo(feed))
	if err != nil {
		return nil, err
	}
	current, found := findFeed(ours, feed.URL)
	isUnreachable := func(connected connection) bool { return len(connected.Feeds) == 0 }
	switch {
	case !found && slices.ContainsFunc(ours, isUnreachable):
		return nil, c.feedUnreachable()
	case !found:
		return nil, c.feedNotConnected()
	case !current.Feeds[0].Selected:
		return nil, apperr.Upstream.Errorf("%w: %s is set not to check it for conflicts", provider.ErrFeedOff, c.api.Title)
	}
	busy, err := c.readBusyTimes(ctx, current.ID, feed.URL, within)
	if err != nil {
		return nil, err
	}
	return within.Overlapping(busy), nil
}

// ourConnections returns the connections that we made, oldest first.
func (c client) ourConnections(ctx context.Context, memo feedMemo) ([]connection, error) {
	all, err := c.listFeedConnections(ctx)
	if err != nil {
		return nil, err
	}
	ours := slices.DeleteFunc(all, func(connected connection) bool { return !memo.owns(connected) })
	slices.SortFunc(ours, func(a, b connection) int { return cmp.Compare(a.ID, b.ID) })
	return ours, nil
}

// findFeed returns the first connection that shows a URL.
func findFeed(connections []connection, feedURL string) (connection, bool) {
	for _, connected := range connections {
		if connected.shows(feedURL) {
			return connected, true
		}
	}
	return connection{}, false
}

func (c client) disconnectAll(ctx context.Context, connections []connection) error {
	for _, connected := range connections {
		if err := c.disconnect(ctx, connected.ID); err != nil {
			return err
		}
	}
	return nil
}
