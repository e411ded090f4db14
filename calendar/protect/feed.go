package protect

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/calendar/feed"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/provider"
	"slotkeeper/provider/reconcile"
	"slotkeeper/webhook/source"
)

// Feed returns the busy feed that a token names.
func (p *Protector) Feed(ctx context.Context, token string) (*feed.Document, error) {
	found, err := p.selectChannels(ctx, "$1 = ANY(digests)", keyring.Digest(token))
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, apperr.NotFound.Errorf("there is no feed at this address; it may have been removed or given a new one")
	}
	r, err := p.loadRoster(ctx)
	if err != nil {
		return nil, err
	}
	c := found[0]
	src := r.source(c.Source)
	if !c.Wanted || src == nil {
		// It blocks nothing from now on, and is still served because only that shows which connection is ours.
		return feed.EmptyBusy()
	}
	return p.feeds.Busy(ctx, r.audience(src, c.HostKey))
}

// keepFeed installs the feed unless the provider reads it already, and compares what it reads.
func (a *attempt) keepFeed(ctx context.Context) (observation, error) {
	closures, err := a.comingClosures(ctx, a.audience)
	if err != nil {
		return observation{}, err
	}
	busy, token, err := a.describeFeed(ctx)
	if err != nil {
		return observation{}, err
	}
	isInstalled := bytes.Equal(a.channel.Installed, keyring.Digest(busy.URL))
	if isInstalled && len(closures) == 0 && a.canWait() {
		return observation{}, errNothingNew
	}
	if err := a.checkPublicURL(ctx, a.source); err != nil {
		return observation{}, err
	}
	api, err := a.installer(ctx)
	if err != nil {
		return observation{}, err
	}
	seen, err := a.observeOurs(ctx, a.audience, closures,
		func(ctx context.Context, window booking.Period) ([]booking.Period, error) {
			if isInstalled {
				times, err := api.FeedBusyTimes(ctx, *busy, window)
				if !errors.Is(err, provider.ErrFeedOff) && !errors.Is(err, provider.ErrFeedUnreachable) {
					return times, err
				}
			}
			if err := a.installFeed(ctx, api, busy, token); err != nil {
				return nil, err
			}
			return api.FeedBusyTimes(ctx, *busy, window)
		})
	return seen, a.blameHostKey(err)
}

func (a *attempt) installFeed(
	ctx context.Context, api provider.FeedInstaller, busy *provider.Feed, token string,
) error {
	if err := api.InstallFeed(ctx, *busy); err != nil {
		return err
	}
	// The earlier URLs end here. One that was made since this attempt began has yet to be installed.
	_, err := a.db.Exec(ctx, `
		UPDATE channels SET installed = $2, digests = digests[array_position(digests, $3):] WHERE id = $1`,
		a.channel.ID, keyring.Digest(busy.URL), keyring.Digest(token))
	if err != nil {
		return fmt.Errorf("store that a busy feed is installed: %w", err)
	}
	return nil
}

func (a *attempt) removeFeed(ctx context.Context) error {
	// The adapter stores a memo before it connects anything.
	if a.channel.Memo == "" {
		return nil
	}
	busy, _, err := a.describeFeed(ctx)
	if err != nil {
		return err
	}
	api, err := a.installer(ctx)
	if err != nil {
		return err
	}
	return a.blameHostKey(api.RemoveFeed(ctx, *busy))
}

// describeFeed returns the channel's feed, whose Memo follows what is stored, and the token in its URL.
func (a *attempt) describeFeed(ctx context.Context) (*provider.Feed, string, error) {
	if a.channel.SealedToken == nil {
		sealed, err := a.renewToken(ctx, a.db, a.channel.ID)
		if err != nil {
			return nil, "", err
		}
		a.channel.SealedToken = sealed
	}
	token, err := a.key.Open(tokenLabel(a.channel.ID), a.channel.SealedToken)
	if err != nil {
		return nil, "", fmt.Errorf("decrypt the token of a busy feed: %w", err)
	}
	base, err := a.publicURL(ctx)
	if err != nil {
		return nil, "", err
	}
	address := base + feed.Prefix + feed.BusyMark + string(token) + feed.Suffix
	busy := &provider.Feed{URL: address, Memo: a.channel.Memo}
	busy.SaveMemo = func(ctx context.Context, memo string) error {
		if _, err := a.db.Exec(ctx, `UPDATE channels SET memo = $2 WHERE id = $1`, a.channel.ID, memo); err != nil {
			return fmt.Errorf("update the channel: %w", err)
		}
		busy.Memo = memo
		return nil
	}
	return busy, string(token), nil
}

// renewToken gives a channel's feed a new URL, and returns its token sealed. Earlier ones work until it is installed.
func (p *Protector) renewToken(ctx context.Context, q pg.Querier, id uuid.UUID) ([]byte, error) {
	token := keyring.Token()
	sealed := p.key.Seal(tokenLabel(id), []byte(token))
	_, err := q.Exec(ctx, `UPDATE channels SET sealed_token = $2, digests = digests || $3::bytea WHERE id = $1`,
		id, sealed, keyring.Digest(token))
	if err != nil {
		return nil, fmt.Errorf("store the token of a busy feed: %w", err)
	}
	return sealed, nil
}

// checkPublicURL fails if a source's provider plainly cannot fetch a feed from this server.
func (p *Protector) checkPublicURL(ctx context.Context, src *source.Source) error {
	base, err := p.publicURL(ctx)
	if err != nil {
		return err
	}
	if reconcile.ProviderCanReach(src, base) {
		return nil
	}
	return apperr.Conflict.Errorf("%w by %s, which cannot reach %s; start the server with a --public-url that it can",
		provider.ErrFeedUnreachable, titleOf(src), base)
}

// installer returns a client that acts for the channel's host.
func (a *attempt) installer(ctx context.Context) (provider.FeedInstaller, error) {
	if a.channel.SealedKey != nil {
		hostKey, err := a.key.Open(keyLabel(a.channel.ID), a.channel.SealedKey)
		if err != nil {
			return nil, fmt.Errorf("decrypt a host's API key: %w", err)
		}
		if len(hostKey) == 0 {
			return nil, apperr.Conflict.Errorf("Slotkeeper's secret key was lost, so %w again", errHostKey)
		}
		return installerWith(a.source, string(hostKey))
	}
	api, err := clientAs[provider.FeedInstaller](ctx, a.source, a.reconciler.WritingClient)
	if err != nil {
		return nil, err
	}
	// The source may have been given somebody else's key, in whose calendars the feed would then end up.
	owner, err := api.Owner(ctx)
	if err != nil {
		return nil, err
	}
	if owner.Key != a.channel.HostKey {
		return nil, apperr.Conflict.Errorf("the key of %s is now somebody else's, so %w", a.source.Name, errHostKey)
	}
	return api, nil
}

// installerWith returns a client with a host's own key. The rate limit is counted by key, so it shares none with sync.
func installerWith(src *source.Source, hostKey string) (provider.FeedInstaller, error) {
	if connector, hasAPI := src.Provider.(provider.Connector); hasAPI {
		client := connector.Client(provider.Account{URL: src.APIURL, Token: hostKey, User: src.APIUser, Hurried: true})
		if api, ok := client.(provider.FeedInstaller); ok {
			return api, nil
		}
	}
	return nil, apperr.Invalid.Errorf("%s takes no key of a host's own", titleOf(src))
}

// blameHostKey rewords a refusal of the host's own key, which the adapter takes for the source's.
func (a *attempt) blameHostKey(err error) error {
	if a.channel.SealedKey == nil || !errors.Is(err, provider.ErrToken) {
		return err
	}
	return apperr.Upstream.Errorf("%s refuses the key that it was given, which may have expired, so %w again",
		titleOf(a.source), errHostKey)
}

// These labels tie an encrypted value to its channel and its use.
func tokenLabel(id uuid.UUID) string { return "channel/" + id.String() + "/token" }
func keyLabel(id uuid.UUID) string   { return "channel/" + id.String() + "/key" }
