package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"slotkeeper/booking"
	"slotkeeper/calendar/feed"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/scope"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
	"slotkeeper/webhook/source"
)

// Feeds manages and serves the iCal feeds.
type Feeds struct {
	scoper
	access    *auth.Store
	sources   *source.Store
	feeds     *feed.Feeds
	publicURL func() string
}

// FeedSpec says what a feed shows.
type FeedSpec = feed.Spec

// Feed is a feed as admins see it.
type Feed struct {
	FeedSpec
	// URL is a secret: it needs no sign-in. It is empty if it was lost with the secret key.
	URL string `json:"url"`
	// Warning says why the feed has no meetings.
	Warning string `json:"warning,omitempty"`
}

// Document returns the feed that a URL's token names. The token is all the access it takes.
func (svc *Feeds) Document(ctx context.Context, token string) (*feed.Document, error) {
	return svc.feeds.Document(ctx, token, svc.publicURL())
}

// List lists the feeds by name. A host gets those that they made.
func (svc *Feeds) List(ctx context.Context, who auth.Actor) ([]Feed, error) {
	view, err := scope.Of(ctx, svc.ledger, who, auth.Admin)
	if err != nil {
		return nil, err
	}
	stored, err := svc.feeds.List(ctx)
	if err != nil {
		return nil, err
	}
	stored = slices.DeleteFunc(stored, func(f feed.Feed) bool { return !mayManage(view, who, f.Spec) })
	feeds := make([]Feed, len(stored))
	for i := range stored {
		feeds[i], err = svc.describe(ctx, stored[i])
		if err != nil {
			return nil, err
		}
	}
	return feeds, nil
}

// Get returns one feed.
func (svc *Feeds) Get(ctx context.Context, who auth.Actor, name string) (Feed, error) {
	if err := who.Need(auth.Admin); err != nil {
		return Feed{}, err
	}
	stored, err := svc.feeds.Get(ctx, name)
	if err != nil {
		return Feed{}, err
	}
	return svc.describe(ctx, stored)
}

// Add makes a feed.
func (svc *Feeds) Add(ctx context.Context, who auth.Actor, spec FeedSpec) (Feed, error) {
	op := audit.Operation{Role: auth.Admin, Action: "add", Subject: audit.Feed.Named(spec.Name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (Feed, error) {
		spec.Owner = svc.ownerOf(ctx, who, spec)
		return svc.save(ctx, FeedSpec{}, spec, svc.feeds.Add, results)
	})
}

// Rotate gives a feed a new URL, and revokes the old one.
func (svc *Feeds) Rotate(ctx context.Context, who auth.Actor, name string) (Feed, error) {
	op := audit.Operation{Role: auth.Admin, Action: "rotate-secret", Subject: audit.Feed.Named(name)}
	return doScoped(ctx, svc.scoper, who, op, func(view scope.View, _ audit.Details) (Feed, error) {
		if err := svc.checkOwn(ctx, view, who, name); err != nil {
			return Feed{}, err
		}
		rotated, err := svc.feeds.Rotate(ctx, name)
		if err != nil {
			return Feed{}, err
		}
		return svc.describe(ctx, rotated)
	})
}

// Remove removes a feed, and revokes its URL.
func (svc *Feeds) Remove(ctx context.Context, who auth.Actor, name string) error {
	op := audit.Operation{Role: auth.Admin, Action: "remove", Subject: audit.Feed.Named(name)}
	return svc.do(ctx, who, op, func(view scope.View, _ audit.Details) error {
		if err := svc.checkOwn(ctx, view, who, name); err != nil {
			return err
		}
		return svc.feeds.Remove(ctx, name)
	})
}

func (svc *Feeds) describe(ctx context.Context, stored feed.Feed) (Feed, error) {
	warning, err := svc.whyHostless(ctx, stored.Spec)
	if stored.RoomRemoved {
		warning = fmt.Sprintf("the feed %s is empty, because its room has been removed; "+
			"choose another with `slotkeeper feed set %[1]s --room`", stored.Name)
	}
	if stored.Token == "" {
		lost := fmt.Sprintf("the address of the feed %s still works, but cannot be shown since the secret key was lost; "+
			"`slotkeeper feed rotate %[1]s` makes a new one, and ends the old", stored.Name)
		return Feed{FeedSpec: stored.Spec, Warning: cmp.Or(warning, lost)}, err
	}
	return Feed{FeedSpec: stored.Spec, URL: svc.publicURL() + stored.Path(), Warning: warning}, err
}

// whyHostless says why a feed's host leads to nobody. It is empty if it leads to somebody.
func (svc *Feeds) whyHostless(ctx context.Context, spec FeedSpec) (string, error) {
	if spec.Host == "" {
		return "", nil
	}
	host, err := svc.ledger.PinnedHost(ctx, spec.Identity, spec.Host)
	if err != nil || host != 0 {
		return "", err
	}
	cause := "its host has been deleted"
	if input.IsEmail(spec.Host) {
		_, err := svc.ledger.Host(ctx, spec.Host)
		if apperr.KindOf(err) != apperr.Invalid {
			return fmt.Sprintf("no booking has named %s as its host yet, so the feed is empty until one does, "+
				"apart from everyone's time off", spec.Host), nil
		}
		cause = "several hosts have its address"
	} else if spec.Identity == 0 {
		cause = "its host's id has passed to somebody else"
	}
	return fmt.Sprintf("the feed %s is empty, because %s; "+
		"choose its host again with `slotkeeper feed set %[1]s --host ID`",
		spec.Name, cause), nil
}

// storeFeed adds a feed or replaces one.
type storeFeed func(context.Context, FeedSpec) (feed.Feed, error)

// save checks what spec names, stores it, and says in results what the feed now shows.
func (svc *Feeds) save(ctx context.Context, old, spec FeedSpec, store storeFeed, results audit.Details) (Feed, error) {
	spec.Host = booking.NormalEmail(spec.Host)
	spec.Room = strings.TrimSpace(spec.Room)
	if spec.Host != "" && spec.Room != "" {
		return Feed{}, apperr.Invalid.Errorf("a feed shows one host or one room, not both; leave one of them empty")
	}
	if err := svc.findExcludedSource(ctx, old, &spec); err != nil {
		return Feed{}, err
	}
	if err := svc.pinRoom(ctx, old, &spec); err != nil {
		return Feed{}, err
	}
	if err := svc.pinHost(ctx, old, &spec); err != nil {
		return Feed{}, err
	}
	stored, err := store(ctx, spec)
	if err != nil {
		return Feed{}, err
	}
	if stored.Room != "" {
		results["room"] = stored.Room
	} else {
		results["host"] = cmp.Or(stored.Host, "everyone")
	}
	results["detail"] = string(stored.Detail)
	results["exclude_source"] = stored.ExcludeSource
	return svc.describe(ctx, stored)
}

// findExcludedSource gives the source that a feed leaves out its stored name.
func (svc *Feeds) findExcludedSource(ctx context.Context, old FeedSpec, spec *FeedSpec) error {
	// A source that is left out already is not checked. It may have been removed, and its bookings remain.
	if spec.ExcludeSource == "" || spec.ExcludeSource == old.ExcludeSource {
		return nil
	}
	if input.NormalName(spec.ExcludeSource) == booking.Desk {
		spec.ExcludeSource = booking.Desk
		return nil
	}
	excluded, err := svc.sources.Find(ctx, spec.ExcludeSource)
	if err != nil {
		return err
	}
	spec.ExcludeSource = excluded.Name
	return nil
}

// pinRoom ties a feed to the room that has the given name now.
func (svc *Feeds) pinRoom(ctx context.Context, old FeedSpec, spec *FeedSpec) error {
	switch spec.Room {
	case "":
		spec.RoomID = 0
		return nil
	case old.Room:
		spec.RoomID = old.RoomID
		return nil
	}
	b, err := svc.ledger.Business(ctx)
	if err != nil {
		return err
	}
	room, err := b.Rooms.Find(spec.Room)
	if err != nil {
		return err
	}
	spec.RoomID = room.ID
	return nil
}

// pinHost ties a feed to the identity that its host stands for now, so that
// no later merge or split can hand it somebody else's guests.
func (svc *Feeds) pinHost(ctx context.Context, old FeedSpec, spec *FeedSpec) error {
	spec.Identity = 0
	if spec.Host == "" {
		return nil
	}
	isEmail := input.IsEmail(spec.Host)
	if spec.Host == old.Host && (old.Identity != 0 || !isEmail) {
		spec.Identity = old.Identity
		return nil
	}
	identity, host, err := svc.ledger.PinHost(ctx, spec.Host)
	if isEmail && apperr.KindOf(err) == apperr.NotFound {
		return nil // it waits for the first booking that names the address
	}
	if err != nil {
		return err
	}
	spec.Identity = identity
	// An address says more to whoever reads the list of feeds, if it can only mean this identity.
	if same, _, err := svc.ledger.PinHost(ctx, host.Email); err == nil && same == identity {
		spec.Host = host.Email
	}
	return nil
}
