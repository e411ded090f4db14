package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
)

// Audience says whose taken time is to be shown elsewhere.
type Audience struct {
	// Resource is a host, by the id that they have now, or a room. One that is gone, or zero, has no closures.
	Resource booking.Resource
	// LeaveOut names the sources whose own meetings and classes are not shown.
	LeaveOut []string
	// OtherUsers are keys by which those sources also know the host. A provider does not hold one user's
	// bookings against another, so a meeting or class that the host has only as these is shown all the same.
	OtherUsers []string
}

// ClosureKind says what takes a Closure's time.
type ClosureKind string

// The kinds of closure.
const (
	// ClosedByMeeting is a confirmed meeting, or a request that has not gone unpaid too long.
	ClosedByMeeting ClosureKind = "meeting"
	ClosedByTimeOff ClosureKind = "time_off"
	// ClosedByClass is a class with no sign-up yet.
	ClosedByClass ClosureKind = "class"
	// ClosedByRoom is a time at which a room that the host cannot work without is full or out of use.
	ClosedByRoom ClosureKind = "room"
)

// Closure is one taken time that is shown in calendars and to providers. Outside busy time never is.
type Closure struct {
	Kind ClosureKind
	// Key is unique among an audience's closures. A meeting's is its id, which its class had before the first sign-up.
	Key   uuid.UUID
	Start time.Time
	End   time.Time
	// Free marks a meeting or class that closes nothing, because its host sees several guests at once.
	Free bool
	// Head is a meeting's. All that there is to tell of any other kind is in the fields above.
	Head MeetingHead
}

// Closures are an audience's, by start.
type Closures struct {
	List []Closure
	// ValidUntil is when they change with no write, because an unpaid request lapses. It is zero if none will.
	ValidUntil time.Time
}

// ClosuresStamp changes whenever closures may have changed with no event about a booking: by time
// off, a room, a host or a class. The log's revision then rises too. Read it before the closures.
func (l *Ledger) ClosuresStamp(ctx context.Context) (uuid.UUID, error) { return readToken(ctx, l.db) }

// Closures returns all that an audience is to be shown and that ends after from.
// A meeting's change reaches its hosts, its rooms, and business.HostsBlockedBy those rooms.
func (l *Ledger) Closures(ctx context.Context, audience Audience, from time.Time) (Closures, error) {
	b, err := l.Business(ctx)
	if err != nil {
		return Closures{}, err
	}
	f := closureFinder{ledger: l, business: b, audience: audience, from: from, now: l.log.Clock()}
	if err := f.find(ctx); err != nil {
		return Closures{}, fmt.Errorf("list the taken time of %s: %w", audience.Resource, err)
	}
	f.found.List = slices.DeleteFunc(f.found.List, func(c Closure) bool { return !c.End.After(from) })
	slices.SortFunc(f.found.List, func(x, y Closure) int {
		return cmp.Or(x.Start.Compare(y.Start), slices.Compare(x.Key[:], y.Key[:]))
	})
	return f.found, nil
}
