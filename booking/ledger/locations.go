package ledger

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/internal/platform/pg"
)

// Locations lists the places of recent and coming meetings, the most used first. It
// leaves out phone numbers, links, and any text that only one guest has, as it may be their home.
func (l *Ledger) Locations(ctx context.Context) ([]string, error) {
	lists, err := pg.Map(ctx, l.recentFilters(maxLocated), func(filter Filter) ([]*booking.Record, error) {
		records, _, err := l.recordPage(ctx, filter)
		return records, err
	})
	if err != nil {
		return nil, err
	}
	uses := map[string]int{}
	firstGuest := map[string]booking.Invitee{}
	spellings := map[string]string{}
	locations := []string{}
	for _, record := range slices.Concat(lists...) {
		b := record.Booking()
		if b.Location == "" || b.LocationKind == booking.LocationPhone || b.LocationKind == booking.LocationOnline {
			continue
		}
		// A room finds its locations in any letter case, so the first spelling stands for all.
		typed := booking.OneLine(b.Location)
		key := strings.ToLower(typed)
		text := cmp.Or(spellings[key], typed)
		spellings[key] = text
		uses[text]++
		if uses[text] == 1 {
			firstGuest[text] = b.Invitee
		}
		isOurs := b.LocationKind == booking.LocationAddress || b.Invitee != firstGuest[text]
		if isOurs && !slices.Contains(locations, text) && len(locations) < business.MaxChoices {
			locations = append(locations, text)
		}
	}
	slices.SortFunc(locations, func(a, b string) int {
		if uses[a] != uses[b] {
			return uses[b] - uses[a]
		}
		return strings.Compare(a, b)
	})
	return locations, nil
}
