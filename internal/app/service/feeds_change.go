package service

import (
	"context"
	"slices"

	"slotkeeper/booking/changelog"
	"slotkeeper/calendar"
	"slotkeeper/calendar/feed"
	"slotkeeper/internal/app/audit"
	"slotkeeper/internal/app/auth"
)

// FeedChange is what to change of a feed. What is nil or empty stays as it is.
type FeedChange struct {
	// Host and Room each take the place of either. Empty text means everyone.
	Host, Room *string
	// DefaultHost is a host for a feed that has no room. Unlike Host, it never replaces one.
	DefaultHost   *string
	ExcludeSource *string
	Detail        calendar.Detail
	// NotDetail are levels that the feed is not to keep. It then has the standard one.
	NotDetail []calendar.Detail
}

// ApplyTo returns spec with the change.
func (c FeedChange) ApplyTo(spec FeedSpec) FeedSpec {
	if c.Host != nil || c.Room != nil {
		spec.Host = ""
		spec.Room = ""
	}
	setIfGiven(&spec.Room, c.Room)
	if spec.Room == "" {
		setIfGiven(&spec.Host, c.DefaultHost)
	}
	setIfGiven(&spec.Host, c.Host)
	setIfGiven(&spec.ExcludeSource, c.ExcludeSource)
	if slices.Contains(c.NotDetail, spec.Detail) {
		spec.Detail = calendar.Standard
	}
	if c.Detail != "" {
		spec.Detail = c.Detail
	}
	return spec
}

// Change changes some of what a feed shows. Its URL stays.
func (svc *Feeds) Change(ctx context.Context, who auth.Actor, name string, change FeedChange) (Feed, error) {
	op := audit.Operation{Role: auth.Admin, Action: "change", Subject: audit.Feed.Named(name)}
	return audit.DoValue(ctx, svc.audit, who, op, func(results audit.Details) (Feed, error) {
		return changelog.RedoIfOvertaken(func() (Feed, error) {
			old, err := svc.feeds.Get(ctx, name)
			if err != nil {
				return Feed{}, err
			}
			replace := func(ctx context.Context, spec FeedSpec) (feed.Feed, error) {
				return svc.feeds.Set(ctx, old.Spec, spec)
			}
			return svc.save(ctx, old.Spec, change.ApplyTo(old.Spec), replace, results)
		})
	})
}

// setIfGiven copies a value to target, unless it was left out.
func setIfGiven[T any](target, given *T) {
	if given != nil {
		*target = *given
	}
}
