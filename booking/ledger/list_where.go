package ledger

import (
	"cmp"
	"context"

	"slotkeeper/booking"
)

// BookingsWhere is Bookings for only those that isWanted accepts. Not even the cursor tells of any other.
func (l *Ledger) BookingsWhere(ctx context.Context, f Filter, isWanted func(booking.Booking) bool) (Page, error) {
	limit, err := pageLimit(f.Limit)
	if err != nil {
		return Page{}, err
	}
	f.Limit = limit + 1 // one more tells whether there is a next page
	wanted := Page{Bookings: []booking.Booking{}}
	for {
		page, err := l.candidatePage(ctx, f)
		if err != nil {
			return Page{}, err
		}
		wanted.Partial = wanted.Partial || page.Partial
		wanted.AsOf = cmp.Or(wanted.AsOf, page.AsOf)
		for _, b := range page.Bookings {
			if !f.matchesExactly(b) || !isWanted(b) {
				continue
			}
			if len(wanted.Bookings) == limit {
				last := wanted.Bookings[limit-1]
				wanted.Next = cursor{start: booking.Or(last.StartsAt), id: last.ID}.encode()
				return wanted, nil
			}
			wanted.Bookings = append(wanted.Bookings, b)
		}
		if page.Next == "" {
			return wanted, nil
		}
		f.Cursor = page.Next
		f.Limit = MaxLimit
	}
}
