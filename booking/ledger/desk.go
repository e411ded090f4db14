package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
)

// Override says what to do about a time that is not free. Its zero value refuses it.
type Override struct {
	// Force takes the time all the same, and excuses what is in the way just then.
	Force bool
	// Seen, if given, is the Stamp of the TakenError that the person saw. Force then holds only for those obstacles.
	Seen string
	// OnlyFor, if set, is a host who acts for themselves. Force then holds only for what is their own.
	OnlyFor booking.HostID `json:"-"`
}

// allows reports whether a meeting may take its time, with these obstacles in its way.
func (o Override) allows(obstacles []availability.Obstacle) bool {
	if len(obstacles) == 0 {
		return true
	}
	mayForce := o.OnlyFor == 0 || availability.AllOwn(obstacles, o.OnlyFor)
	return o.Force && mayForce && (o.Seen == "" || o.Seen == stampOf(obstacles))
}

// deskChange is what the history and the decisions need to know of a change made here.
type deskChange struct {
	moved bool
	// despite are the obstacles that were overridden.
	despite []availability.Obstacle
}

func (d *deskChange) forcedKinds() []string {
	var kinds []string
	for _, o := range d.despite {
		if !slices.Contains(kinds, string(o.Kind)) {
			kinds = append(kinds, string(o.Kind))
		}
	}
	return kinds
}

// assignHost gives a fact and its meeting the host with the given id or address.
func (p *setup) assignHost(fact *booking.Fact, meeting *availability.Meeting, ref string) error {
	identity, err := p.Find(ref)
	if err != nil {
		return err
	}
	host, _ := p.Host(identity) // it has just been found
	zone := cmp.Or(host.Timezone.String(), p.Profile.Timezone.String())
	fact.Hosts = []booking.Identity{{Key: identity.String(), Name: host.Name, Email: host.Email, Timezone: zone}}
	meeting.Hosts = []Host{host}
	return nil
}

// takeTime returns the obstacles that override lets a meeting stand beside, or else a TakenError.
func takeTime(
	ctx context.Context, tx *changelog.Tx, p *setup, meeting availability.Meeting, override Override,
) ([]availability.Obstacle, error) {
	if !override.Force {
		if err := checkReviewed(ctx, tx); err != nil {
			return nil, err
		}
	}
	calendar, err := loadCalendar(ctx, tx, p.Business, tx.Now, meeting)
	if err != nil {
		return nil, err
	}
	obstacles := calendar.InTheWay(meeting)
	if override.allows(obstacles) {
		return obstacles, nil
	}
	taken, err := newTakenError(ctx, tx, p.Business, meeting, obstacles)
	if err != nil {
		return nil, err
	}
	return nil, taken
}

func cleanAtDesk(fact *booking.Fact) error {
	if err := fact.Clean(); err != nil {
		return apperr.Invalid.Errorf("%w", err)
	}
	return nil
}

// deskInput takes a fact that has passed cleanAtDesk.
func deskInput(fact booking.Fact, actor string, change deskChange) Input {
	return Input{
		Source:   booking.Desk,
		Provider: booking.DeskProvider,
		Origin:   changelog.Staff,
		Actor:    actor,
		Facts:    []booking.Fact{fact},
		desk:     &change,
	}
}

// applyAtDesk adds a fact to a booking made here, and returns the booking as it then is.
func (l *Ledger) applyAtDesk(
	ctx context.Context, tx *changelog.Tx, fact booking.Fact, actor string, change deskChange,
) (booking.Booking, error) {
	if err := cleanAtDesk(&fact); err != nil {
		return booking.Booking{}, err
	}
	bookings, err := l.applyAllAtDesk(ctx, tx, []Input{deskInput(fact, actor, change)})
	if err != nil {
		return booking.Booking{}, err
	}
	return bookings[0], nil
}

// applyAllAtDesk applies inputs that deskInput has made, and returns the booking of each as it then is.
func (l *Ledger) applyAllAtDesk(ctx context.Context, tx *changelog.Tx, inputs []Input) ([]booking.Booking, error) {
	ids := make([]uuid.UUID, len(inputs))
	for i := range inputs {
		ids[i] = booking.ID(inputs[i].Facts[0].URI)
	}
	if _, err := l.Apply(ctx, tx, inputs); err != nil {
		return nil, err
	}
	records, err := queryRecords(ctx, tx, `
		SELECT uri, record FROM unnest($1::uuid[]) WITH ORDINALITY wanted (id, position)
		JOIN bookings USING (id)
		WHERE status <> ''
		ORDER BY position`, ids)
	if err != nil {
		return nil, fmt.Errorf("read the bookings as they are now: %w", err)
	}
	if len(records) < len(ids) {
		return nil, errNoBooking
	}
	return bookingsWithRivals(ctx, tx, records)
}
