package protect

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/calendar"
	"slotkeeper/calendar/mirror"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/keyring"
	"slotkeeper/provider"
)

// blockSupplier hands each channel of blocks to the engine that writes calendars.
type blockSupplier struct{ *Protector }

// Targets implements mirror.Supplier.
func (s blockSupplier) Targets(ctx context.Context) ([]mirror.Target, error) {
	channels, err := s.channels(ctx)
	if err != nil || len(channels) == 0 {
		return nil, err
	}
	r, err := s.loadRoster(ctx)
	if err != nil {
		return nil, err
	}
	var targets []mirror.Target
	for _, c := range channels {
		src := r.source(c.Source)
		if src == nil || MethodOf(src) != ByBlocks {
			continue
		}
		identity, _ := r.business.Identify(c.Source, c.HostKey) // without one there is nothing to write
		audience := r.audience(src, c.HostKey)
		targets = append(targets, mirror.Target{
			ID:         c.ID,
			Identity:   identity,
			LeaveOut:   audience.LeaveOut,
			OtherUsers: audience.OtherUsers,
			Mode:       mirror.Write,
			Blocks:     true,
			Removed:    !c.Wanted,
			Version:    fmt.Sprintf("%s %.8x", src.Name, keyring.Digest(src.APIToken)),
		})
	}
	return targets, nil
}

// Open implements mirror.Supplier.
func (s blockSupplier) Open(ctx context.Context, id uuid.UUID) (calendar.Reader, error) {
	found, err := s.channelsByID(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, apperr.NotFound.Errorf("protection has been turned off")
	}
	src, err := s.sources.Find(ctx, found[0].Source)
	if err != nil {
		return nil, err
	}
	return blockList{
		hostKey: found[0].HostKey,
		forListing: func(ctx context.Context) (provider.Blocker, error) {
			return clientAs[provider.Blocker](ctx, src, s.reconciler.ListingClient)
		},
		forWriting: func(ctx context.Context) (provider.Blocker, error) {
			return clientAs[provider.Blocker](ctx, src, s.reconciler.WritingClient)
		},
	}, nil
}

// Forget implements mirror.Supplier.
func (s blockSupplier) Forget(ctx context.Context, id uuid.UUID) error {
	return s.deleteClosed(ctx, id)
}

// keepBlocks has the engine make the blocks right, and then compares the provider's own list of them.
func (a *attempt) keepBlocks(ctx context.Context) (observation, error) {
	closures, err := a.comingClosures(ctx, a.audience)
	if err != nil {
		return observation{}, err
	}
	if len(closures) == 0 && a.canWait() {
		return observation{}, errNothingNew
	}
	if err := a.syncBlocks(ctx); err != nil {
		return observation{}, err
	}
	return a.observeOurs(ctx, a.audience, closures, a.ourBlocks)
}

func (a *attempt) ourBlocks(ctx context.Context, window booking.Period) ([]booking.Period, error) {
	api, err := clientAs[provider.Blocker](ctx, a.source, a.reconciler.ListingClient)
	if err != nil {
		return nil, err
	}
	blocks, err := api.Blocks(ctx, a.channel.HostKey, window)
	if err != nil {
		return nil, err
	}
	var ours []booking.Period
	for _, block := range blocks {
		if mark := markOf(block); mark != nil && mark.Writer == a.channel.ID {
			ours = append(ours, block.Period)
		}
	}
	return ours, nil
}

// syncBlocks returns when the blocks are as they should be, which for a closed channel means that none is left.
func (a *attempt) syncBlocks(ctx context.Context) error {
	_, err := a.engine.Sync(ctx, a.channel.ID)
	return err
}
