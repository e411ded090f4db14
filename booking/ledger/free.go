package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/booking/hours"
	"slotkeeper/internal/platform/apperr"
)

// Defaults and limits of a search for free times.
const (
	DefaultStep   = 15 * time.Minute
	DefaultPeriod = 14 * oneDay
	MaxPeriod     = 366 * oneDay
	// MaxStarts bounds the period divided by the step, and MaxHostStarts, that times the hosts.
	MaxStarts     = 50_000
	MaxHostStarts = 5_000_000
)

const oneDay = 24 * time.Hour

// Search asks for free times.
type Search struct {
	// Hosts are ids or addresses. None means every host.
	Hosts    []string
	Service  string
	Location string
	// Length defaults to the service's.
	Length hours.Minutes
	Step   hours.Minutes
	// A free time lies between From and To, and never in the past. They default to now, and to DefaultPeriod after From.
	From time.Time
	To   time.Time
	// Moving, if set, is a booking for which a new time is sought. It is not in its
	// own way, and gives the length, the service and the location.
	Moving uuid.UUID

	Cursor string
	Limit  int
}

// FreePage is one page of free times, by start and then by host.
type FreePage struct {
	Times []availability.FreeTime
	// Next is the cursor of the next page, or empty on the last.
	Next string
	// Unread are those among the hosts and rooms whose calendars cannot be read, so that a time may be taken after all.
	Unread []business.Unread
}

// FreeTimes lists the times at which Book would accept such a meeting.
func (l *Ledger) FreeTimes(ctx context.Context, search Search) (FreePage, error) {
	limit := cmp.Or(search.Limit, DefaultLimit)
	if limit < 1 || limit > MaxLimit {
		return FreePage{}, apperr.Invalid.Errorf("limit must be from 1 to %d", MaxLimit)
	}
	after, err := decodeFreeCursor(search.Cursor)
	if err != nil {
		return FreePage{}, err
	}
	b, err := l.Business(ctx)
	if err != nil {
		return FreePage{}, err
	}
	g, err := l.gridOf(ctx, b, search)
	if err != nil {
		return FreePage{}, err
	}
	if after.StartsAt.After(g.from) {
		g.from = after.StartsAt
	}

	// The period is searched in growing parts, of which the first is likely to fill the page.
	startsPerHost := max(1, 4*max(limit, DefaultLimit)/max(len(g.meetings), 1))
	part := g.step * time.Duration(startsPerHost)
	times := []availability.FreeTime{}
	for len(times) <= limit {
		g.skipClosedTime(b)
		if !g.from.Before(g.until) {
			break
		}
		found, err := l.freeTimesOn(ctx, b, g.take(part))
		if err != nil {
			return FreePage{}, err
		}
		isEarlier := func(t availability.FreeTime) bool { return availability.Compare(t, after) <= 0 }
		found = slices.DeleteFunc(found, isEarlier)
		times = append(times, found...)
		part *= time.Duration(growthAfter(len(found), limit+1-len(times)))
	}
	page := FreePage{Times: firstN(times, limit), Unread: b.Unread(resourcesOf(b, g.throughout()))}
	if len(times) > limit {
		last := times[limit-1]
		page.Next = fmt.Sprintf("%d.%d", last.StartsAt.Unix(), last.Host.ID)
	}
	return page, nil
}

// growthAfter says how many times as long as the last part of a search the next is to be: enough for twice the missing
// times at the last one's yield. Each part costs round trips, so a calendar with little free must not take many.
func growthAfter(found, missing int) int {
	const least, most = 2, 16
	if found == 0 {
		return most
	}
	return min(max(2*missing/found, least), most)
}

func decodeFreeCursor(cursor string) (availability.FreeTime, error) {
	var last availability.FreeTime
	if cursor == "" {
		return last, nil
	}
	var seconds int64
	if _, err := fmt.Sscanf(cursor, "%d.%d", &seconds, &last.Host.ID); err != nil {
		return last, errCursor
	}
	last.StartsAt = time.Unix(seconds, 0).UTC()
	if !booking.InRange(last.StartsAt) {
		return last, errCursor
	}
	return last, nil
}

func (l *Ledger) gridOf(ctx context.Context, b *business.Business, search Search) (grid, error) {
	wanted, length, err := l.meetingSought(ctx, b, search)
	if err != nil {
		return grid{}, err
	}
	hosts, err := l.hostsSought(ctx, b, search.Hosts)
	if err != nil {
		return grid{}, err
	}
	now := l.log.Clock()
	from := cmp.Or(search.From, now)
	to := cmp.Or(search.To, from.Add(DefaultPeriod))
	step := cmp.Or(time.Duration(search.Step), DefaultStep)
	period := to.Sub(from)
	switch {
	case step < time.Minute || step > oneDay:
		return grid{}, apperr.Invalid.Errorf("the step must be from 1 to %d minutes", oneDay/time.Minute)
	case !booking.InRange(from) || !booking.InRange(to):
		return grid{}, apperr.Invalid.Errorf("the year to search in is out of range")
	case period <= 0:
		return grid{}, apperr.Invalid.Errorf("to must be later than from: for one whole day, give the next day as to")
	case period > MaxPeriod+time.Hour:
		return grid{}, apperr.Invalid.Errorf("free times are found for at most %d days at once", MaxPeriod/oneDay)
	case period/step > MaxStarts || int(period/step)*len(hosts) > MaxHostStarts:
		return grid{}, apperr.Invalid.Errorf("that is more than %d times to try for a host, or %d in all: "+
			"ask for a shorter period, a longer step or fewer hosts", MaxStarts, MaxHostStarts)
	}

	// Starts are whole seconds, so this keeps one whose meeting ends exactly at to.
	g := grid{length: length, step: step, from: from, until: to.Add(-length).Add(time.Nanosecond)}
	if now.After(from) {
		g.from = now
	}
	for _, host := range hosts {
		wanted.Hosts = []Host{host}
		g.meetings = append(g.meetings, wanted)
	}
	return g, nil
}

func (l *Ledger) meetingSought(
	ctx context.Context, b *business.Business, search Search,
) (availability.Meeting, time.Duration, error) {
	if search.Moving != uuid.Nil {
		seats, _, err := seatsWith(ctx, l.db, search.Moving)
		if err != nil {
			return availability.Meeting{}, 0, err
		}
		moving := meetingOf(b, seats)
		return moving, moving.End.Sub(moving.Start), nil
	}
	service := booking.OneLine(search.Service)
	length := search.Length
	if length == 0 {
		for _, known := range b.Services.Named(service) {
			length = max(length, known.Length)
		}
	}
	switch {
	case length == 0 && service != "":
		return availability.Meeting{}, 0, apperr.Invalid.Errorf("the length of %q is not known: give the minutes", service)
	case length == 0:
		return availability.Meeting{}, 0, apperr.Invalid.Errorf("say how long the meeting is: give its minutes or a service")
	}
	details := b.DeskDetails(service, search.Location)
	fact := booking.Fact{Details: details}
	return availability.Meeting{Purpose: fact.Purpose(booking.Desk)}, time.Duration(length), length.CheckLength()
}

func (l *Ledger) hostsSought(ctx context.Context, b *business.Business, refs []string) ([]Host, error) {
	var hosts []Host
	for _, ref := range refs {
		if strings.TrimSpace(ref) == "" {
			continue
		}
		id, err := b.Find(ref)
		if err != nil {
			return nil, err
		}
		host, _ := b.Host(id) // it has just been found
		if !slices.ContainsFunc(hosts, func(h Host) bool { return h.ID == host.ID }) {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) == 0 {
		return l.Hosts(ctx)
	}
	return hosts, nil
}
