package calendly

import (
	"context"
	"errors"
	"net/url"
	"time"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/rest"
	"slotkeeper/webhook/jsonbody"
)

const (
	// maxBusyRange is the longest range that one call may ask about.
	maxBusyRange = 7 * 24 * time.Hour
	// busyLead is how far ahead a range starts at the earliest. Calendly refuses one that starts
	// in the past, its clock is not ours, and a call may have to wait for the rate limit.
	busyLead = 5 * time.Minute
)

var _ provider.BusyReader = client{}

func (c client) OutsideBusyTimes(ctx context.Context, hostKey string, within booking.Period) ([]booking.Period, error) {
	earliest := time.Now().Add(busyLead)
	if within.Start.Before(earliest) {
		within.Start = earliest
	}
	var busy []booking.Period
	for start := within.Start; start.Before(within.End); start = start.Add(maxBusyRange) {
		length := min(within.End.Sub(start), maxBusyRange)
		found, err := c.readBusyTimes(ctx, hostKey, booking.Period{Start: start, End: start.Add(length)})
		if err != nil {
			return nil, err
		}
		busy = append(busy, found...)
	}
	return within.Overlapping(busy), nil
}

// readBusyTimes makes one call, and returns the times that come from the host's connected calendars.
func (c client) readBusyTimes(ctx context.Context, user string, week booking.Period) ([]booking.Period, error) {
	var reply struct {
		Items []struct {
			Type  string        `json:"type"`
			Start jsonbody.Time `json:"start_time"`
			End   jsonbody.Time `json:"end_time"`
		} `json:"collection"`
	}
	query := url.Values{
		"user":       {user},
		"start_time": {week.Start.UTC().Format(timeLayout)},
		"end_time":   {week.End.UTC().Format(timeLayout)},
	}
	_, err := c.api.Do(ctx, rest.Call{Path: []string{"user_busy_times"}, Query: query}, &reply)
	switch {
	case errors.Is(err, provider.ErrDenied) && rest.Says(err, "scope"):
		return nil, apperr.Upstream.Errorf("%w, availability:read: %w; %s", provider.ErrScope, err, tokenAdvice)
	case errors.Is(err, provider.ErrDenied):
		return nil, apperr.Upstream.Errorf("%w; the token needs the scope availability:read, "+
			"and must be this host's own or that of an admin of their organization", err)
	case err != nil:
		return nil, err
	case reply.Items == nil:
		return nil, c.api.Unreadable("it holds no list of busy times")
	}
	var busy []booking.Period
	for _, item := range reply.Items {
		if item.Type != "external" {
			continue
		}
		if item.Start.At.IsZero() || item.End.At.IsZero() {
			return nil, c.api.Unreadable("a busy time lacks its start or its end")
		}
		busy = append(busy, booking.Period{Start: item.Start.At, End: item.End.At})
	}
	return busy, nil
}
