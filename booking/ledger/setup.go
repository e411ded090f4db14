package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/job"
	"slotkeeper/internal/platform/pg"
)

// JobHostsChanged is enqueued when meetings have passed to another host, or a host's
// name has changed. No event tells of that, and yet the calendars that are written must follow.
const JobHostsChanged = "hosts.changed"

// setup is the business and the erased people, which every write consults and few
// change. It is kept in memory for as long as the stored token matches.
type setup struct {
	*business.Business
	erasures booking.Erasures
	// token is zero from a change to the erasures, the profile, a room or time off until the setup is saved.
	token uuid.UUID
}

// isSaved reports whether the setup is as it is stored.
func (p *setup) isSaved() bool { return p.token != uuid.Nil && !p.Changed() && !p.Services.Changed() }

// setupToWrite returns the setup as tx sees it, for the holder of the lock to change.
func (l *Ledger) setupToWrite(ctx context.Context, tx *changelog.Tx) (*setup, error) {
	token, err := readToken(ctx, tx)
	if err != nil {
		return nil, err
	}
	// Unsaved changes are those of a write that failed.
	if l.writable != nil && l.writable.token == token && l.writable.isSaved() {
		return l.writable, nil
	}
	l.writable, err = loadSetup(ctx, tx)
	return l.writable, err
}

// setupToRead returns the setup as it is now. It must not be changed.
func (l *Ledger) setupToRead(ctx context.Context) (*setup, error) {
	token, err := readToken(ctx, l.db)
	if err != nil {
		return nil, err
	}
	if known := l.readable.Load(); known != nil && known.token == token {
		return known, nil
	}
	loaded, err := loadSetup(ctx, l.db)
	if err != nil {
		return nil, err
	}
	l.readable.Store(loaded)
	if loaded.token != token {
		pg.Forget(ctx) // or else a request would keep the older token, and load the setup at each call
	}
	return loaded, nil
}

// saveSetup stores what has changed, and updates the meetings of the hosts that this affects.
func (l *Ledger) saveSetup(ctx context.Context, tx *changelog.Tx, p *setup, origin changelog.Origin) error {
	if p.isSaved() {
		return nil
	}
	changes := p.Changes()
	for _, host := range changes.Joined {
		if p.HasTimeOff(host) { // which may be new to the meetings that the host had
			changes.Unsettled = append(changes.Unsettled, host)
		}
	}
	if len(changes.Unsettled) > 0 {
		if err := l.updateMeetingsOf(ctx, tx, p, origin, changes.Unsettled); err != nil {
			return err
		}
	}
	if p.NewNamesBearOnRooms() {
		if err := startReview(ctx, tx, review{From: tx.Now}, 0); err != nil {
			return err
		}
	}
	if err := storeServices(ctx, tx, p.Services.Unsaved()); err != nil {
		return err
	}
	token := uuid.New()
	if err := storeDirectory(ctx, tx, changes, token); err != nil {
		return err
	}
	// Should the transaction fail after all, the stored token will not match this one.
	p.token = token
	p.MarkSaved()
	p.Services.MarkSaved()
	tx.Touch()
	return nil
}

// updateMeetingsOf gives each meeting of the hosts the host and the settings that it has now.
func (l *Ledger) updateMeetingsOf(
	ctx context.Context, tx *changelog.Tx, p *setup, origin changelog.Origin, hosts []booking.HostID,
) error {
	meetings, err := meetingsOfHosts(ctx, tx, hosts)
	if err != nil {
		return err
	}
	for page := range slices.Chunk(meetings, pageSize) {
		if err := l.editMeetings(ctx, tx, p, origin, page, nil); err != nil {
			return err
		}
	}
	return job.Enqueue(ctx, tx, job.Job{Kind: JobHostsChanged})
}

// meetingsOfHosts lists the hosts' meetings, also the canceled ones. The best-ranked go first. When they are changed
// in that order, each is ranked after all that could outrank it, and so no status flickers between two pages.
func meetingsOfHosts(ctx context.Context, q pg.Querier, hosts []booking.HostID) ([]uuid.UUID, error) {
	// The two halves of the union each match a partial index.
	meetings, err := pg.Column[uuid.UUID](ctx, q, `
		SELECT meeting_id FROM (
			SELECT * FROM slots WHERE status = 'active' AND resource_id = ANY($1)
			UNION ALL
			SELECT * FROM slots WHERE status <> 'active' AND resource_id = ANY($1)
		) slots
		ORDER BY kept_at DESC, claim, meeting COLLATE "C"`, hostNumbers(hosts))
	if err != nil {
		return nil, fmt.Errorf("list the hosts' meetings: %w", err)
	}
	return slices.Compact(meetings), nil
}

func hostNumbers(hosts []booking.HostID) []int32 {
	numbers := make([]int32, len(hosts))
	for i, id := range hosts {
		numbers[i] = int32(id)
	}
	return numbers
}

// write runs a write by staff under the lock.
func (l *Ledger) write(ctx context.Context, change func(*changelog.Tx, *setup) error) error {
	return l.log.Write(ctx, func(tx *changelog.Tx) error {
		p, err := l.setupToWrite(ctx, tx)
		if err != nil {
			return err
		}
		if err := change(tx, p); err != nil {
			return err
		}
		return l.saveSetup(ctx, tx, p, changelog.Staff)
	})
}

// register takes note of the hosts that a fact names, but for those whose address is to be skipped.
func (p *setup) register(source string, f *booking.Fact, skip func(email string) bool) {
	for _, hosts := range [][]booking.Identity{f.Hosts, f.CoHosts} {
		for _, host := range hosts {
			if !skip(host.Email) {
				p.Register(source, host, f.At)
			}
		}
	}
}

// seeService lists the service of a fact that shows a live booking.
func (p *setup) seeService(f *booking.Fact, now time.Time) {
	if f.State == booking.Confirmed || f.State == booking.Pending {
		seen := business.Sighting{Purpose: f.Purpose(f.Source), Length: f.End.Sub(f.Start), MadeAt: cmp.Or(f.MadeAt, f.At)}
		p.SeeService(seen, now)
	}
}
