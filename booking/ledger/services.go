package ledger

import (
	"context"
	"time"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/hours"
)

// JobDiscoverServices calls DiscoverServices. The migration that made the catalog enqueues it.
const JobDiscoverServices = "services.discover"

const (
	// lately is how far back bookings tell which services and locations are in use.
	lately = 30 * 24 * time.Hour
	// discoveryPages bounds the pages of bookings that are read for services, and maxLocated the bookings for locations.
	discoveryPages = 50
	maxLocated     = 2000
)

// AddService lists a service that no provider has named.
func (l *Ledger) AddService(ctx context.Context, name string, length hours.Minutes) error {
	return l.write(ctx, func(tx *changelog.Tx, p *setup) error { return p.AddService(name, length, tx.Now) })
}

// SetServiceLength says how long each service of that name takes.
func (l *Ledger) SetServiceLength(ctx context.Context, name string, length hours.Minutes) error {
	return l.write(ctx, func(_ *changelog.Tx, p *setup) error { return p.Services.SetLength(name, length) })
}

// RemoveService takes each service of that name off the list, until it is booked again.
func (l *Ledger) RemoveService(ctx context.Context, name string) error {
	return l.write(ctx, func(tx *changelog.Tx, p *setup) error { return p.Services.Remove(name, tx.Now) })
}

// DiscoverServices lists the services of the recent and the coming bookings.
func (l *Ledger) DiscoverServices(ctx context.Context) error {
	return l.eachRecentPage(ctx, func(records []*booking.Record) error {
		return l.write(ctx, func(tx *changelog.Tx, p *setup) error {
			for _, record := range records {
				state := &record.MeetingState
				seen := business.Sighting{
					Purpose: booking.PurposeOf([]*booking.Record{record}),
					Length:  state.End.Sub(state.Start),
					MadeAt:  record.BookedAt(),
				}
				p.SeeService(seen, tx.Now)
			}
			return nil
		})
	})
}

// recentFilters choose the coming live bookings and the recent ones, the nearest first.
func (l *Ledger) recentFilters(limit int) []Filter {
	now := l.log.Clock()
	return []Filter{
		{Statuses: booking.LiveStatuses, From: now, Limit: limit},
		{Statuses: booking.LiveStatuses, From: now.Add(-lately), To: now, Descending: true, Limit: limit},
	}
}

// eachRecentPage visits up to discoveryPages of the coming live bookings, and then as many of the recent ones.
func (l *Ledger) eachRecentPage(ctx context.Context, visit func([]*booking.Record) error) error {
	for _, filter := range l.recentFilters(pageSize) {
		for range discoveryPages {
			records, next, err := l.recordPage(ctx, filter)
			if err != nil {
				return err
			}
			if err := visit(records); err != nil {
				return err
			}
			if next == "" {
				break
			}
			filter.Cursor = next
		}
	}
	return nil
}
