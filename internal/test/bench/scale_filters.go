package main

import (
	"net/url"
	"time"

	"slotkeeper/internal/testkit/harness"
)

// What the twenty rare guests of comingBookings share.
const (
	rareEmail  = "zoe.quackenbush@mail.example"
	rareUserID = "user-42"
	rareGuests = 20
)

// measureOwnFilters times the filters by which a program finds its own user, and what has changed.
func (l *lab) measureOwnFilters(small, large *product, beforeComing time.Time) {
	for _, filter := range []struct {
		name, query string
		want        int
	}{
		{"API, by metadata", "metadata.utm_content=" + rareUserID, rareGuests},
		{"API, by e-mail", "email=" + rareEmail, rareGuests},
		{"API, changed since", "updated_since=" + url.QueryEscape(beforeComing.Format(time.RFC3339Nano)), smallLedger},
	} {
		path := "/api/v1/bookings?" + filter.query
		for _, server := range []*product{small, large} {
			if found := len(harness.List[struct{}](server.Client, path)); found != filter.want {
				failf("%s finds %d bookings, not %d", path, found, filter.want)
			}
		}
		l.compareReads(small, large, filter.name, path, path)
	}
}
