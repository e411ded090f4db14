package provider

import (
	"context"
	"errors"

	"slotkeeper/booking"
)

// FeedInstaller is a Client that can have the provider read a busy feed. It acts for the owner of
// its token alone, so each host needs a Client with a token of their own. That Client needs no
// Account.Memo. No two calls for one host may run at once.
type FeedInstaller interface {
	// Owner says whose token it is, as their bookings would name them.
	Owner(ctx context.Context) (booking.Identity, error)
	// InstallFeed leaves the feed connected exactly once and checked for conflicts, and then removes
	// any that was installed with this Memo under another URL. After any error, or a crash, call it again,
	// and if possible before the URL dies, or a dead connection that we cannot tell from the host's may stay.
	// If all is in place it changes nothing. The URL must be served already, since the provider fetches it.
	InstallFeed(ctx context.Context, feed Feed) error
	// RemoveFeed removes what InstallFeed has made, and nothing else. With nothing to remove, it succeeds.
	// Keep serving the URL until it has: after an InstallFeed that was cut off, only that shows what is ours.
	RemoveFeed(ctx context.Context, feed Feed) error
	// FeedBusyTimes returns the times that the provider reads from the feed now and that overlap a span,
	// in order. It changes nothing, and fails with ErrFeedOff or ErrFeedUnreachable if bookings ignore the feed.
	FeedBusyTimes(ctx context.Context, feed Feed, within booking.Period) ([]booking.Period, error)
}

// Feed is one host's busy feed.
type Feed struct {
	// URL should serve this purpose alone: a connection with it and no other feed is taken to be ours.
	URL string
	// Memo is what SaveMemo was last given, or empty at first. It holds no secret. The provider does not show
	// the URL of a feed that it cannot fetch, so without the Memo a feed whose URL has died is left behind.
	Memo string
	// SaveMemo stores a new Memo. If it fails, so does the call. FeedBusyTimes does not need it.
	SaveMemo func(ctx context.Context, memo string) error
}

// BusyReader is a Client that can say what the provider sees in the calendars that a host has connected to it.
type BusyReader interface {
	// OutsideBusyTimes returns the times that overlap a span, in order, without the provider's own bookings.
	// They include what we wrote, so they are proof that it arrived and must never be read in as busy time.
	// It cannot see the past or the next few minutes. It makes one call for each week, and a time
	// may be cut where two weeks meet. hostKey is the Key of the host's booking.Identity at the provider.
	OutsideBusyTimes(ctx context.Context, hostKey string, within booking.Period) ([]booking.Period, error)
}

// Errors that those of a FeedInstaller or a BusyReader may wrap.
var (
	// ErrFeedOff means that the feed is not connected, or not checked for conflicts. InstallFeed mends both.
	ErrFeedOff = errors.New("the busy feed is not in use")
	// ErrFeedUnreachable means that the provider cannot fetch the feed, and so takes all its times as free.
	ErrFeedUnreachable = errors.New("the busy feed cannot be fetched")
	// ErrScope means that only a new token, with a further scope, will do. It comes with ErrDenied.
	ErrScope = errors.New("the API token lacks a scope")
)
