package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/booking/changelog"
	"slotkeeper/internal/platform/apperr"
)

const (
	// toleratedOverlap is how far an outside time may reach into a meeting without a notice.
	toleratedOverlap = 5 * time.Minute
	// noticeDelay is how long an overlap must have stood. A provider's
	// copy of a booking looks like busy time until its webhook has come.
	noticeDelay = 2 * time.Minute
)

// ErrNoNotice says that no notice has an id.
var ErrNoNotice = apperr.NotFound.Errorf("there is no such notice; it may have changed or been accepted meanwhile")

// Notice tells staff that time taken elsewhere overlaps confirmed meetings. Those stay active.
type Notice struct {
	ID   uuid.UUID `json:"id" doc:"It changes when the time or the bookings do"`
	Kind string    `json:"kind" enum:"busy,class" doc:"Busy time in a calendar, or a class with no sign-up yet"`
	Name string    `json:"name" doc:"The host's or the room's"`
	// Start and End are the outside time's.
	Start    time.Time         `json:"starts_at"`
	End      time.Time         `json:"ends_at"`
	Bookings []booking.Booking `json:"bookings" nullable:"false" doc:"The first of each meeting that it overlaps"`
}

// outsideOverlap is an outside time, and the slots that it overlaps without staff knowing.
type outsideOverlap struct {
	availability.OutsideTime
	slots []*booking.Slot
}

func (o outsideOverlap) meetings() []uuid.UUID {
	ids := make([]uuid.UUID, len(o.slots))
	for i, slot := range o.slots {
		ids[i] = booking.ID(slot.Meeting)
	}
	return ids
}

func (o outsideOverlap) id() uuid.UUID {
	return booking.ID(fmt.Sprint(o.Resource, o.Key, o.Start.Unix(), o.End.Unix(), o.meetings()))
}

// knownOverlaps saves every page's count of things to do from searching all outside time again.
type knownOverlaps struct {
	// They hold while the log is at this position, and the business is this one.
	at       changelog.Position
	business *business.Business
	overlaps []outsideOverlap
}

// Notices lists the soonest notices about meetings that have not ended.
func (l *Ledger) Notices(ctx context.Context, limit int) ([]Notice, error) {
	b, err := l.Business(ctx)
	if err != nil {
		return nil, err
	}
	overlaps, err := l.overlapsToTell(ctx, b)
	if err != nil {
		return nil, err
	}
	notices := []Notice{}
	overlaps = firstN(overlaps, limit)
	if len(overlaps) == 0 {
		return notices, nil
	}
	var ids []uuid.UUID
	for _, overlap := range overlaps {
		ids = append(ids, overlap.meetings()...)
	}
	seats, err := seatsByMeeting(ctx, l.db, ids)
	if err != nil {
		return nil, err
	}
	for _, overlap := range overlaps {
		notices = append(notices, newNotice(b, overlap, seats))
	}
	return notices, nil
}

func newNotice(b *business.Business, overlap outsideOverlap, seats map[uuid.UUID][]*booking.Record) Notice {
	notice := Notice{
		ID:       overlap.id(),
		Kind:     "busy",
		Name:     b.NameOf(overlap.Resource),
		Start:    overlap.Start.UTC(),
		End:      overlap.End.UTC(),
		Bookings: []booking.Booking{},
	}
	if overlap.ClassOf != "" {
		notice.Kind = "class"
	}
	for _, id := range overlap.meetings() {
		if len(seats[id]) > 0 {
			notice.Bookings = append(notice.Bookings, firstN(booking.MeetingOf(seats[id]).Bookings, 1)...)
		}
	}
	return notice
}

// AcceptNotice ends a notice. Another comes if the outside time changes, or another meeting overlaps it.
// It returns the id of the notice's first booking.
func (l *Ledger) AcceptNotice(ctx context.Context, id uuid.UUID) (uuid.UUID, error) {
	b, err := l.Business(ctx)
	if err != nil {
		return uuid.Nil, err
	}
	overlaps, err := l.overlapsToTell(ctx, b)
	if err != nil {
		return uuid.Nil, err
	}
	i := slices.IndexFunc(overlaps, func(o outsideOverlap) bool { return o.id() == id })
	if i < 0 {
		return uuid.Nil, ErrNoNotice
	}
	overlap := overlaps[i]
	first, err := l.Meeting(ctx, overlap.meetings()[0])
	if err != nil {
		return uuid.Nil, err
	}
	return first.Bookings[0].ID, l.log.Write(ctx, func(tx *changelog.Tx) error {
		tx.Touch()
		_, err := tx.Exec(ctx, `
			UPDATE outside_times SET accepted = accepted || $5::uuid[]
			WHERE reader = $1 AND ends_at = $2 AND starts_at = $3 AND key = $4`,
			overlap.Reader, overlap.End, overlap.Start, overlap.Key, overlap.meetings())
		if err != nil {
			return fmt.Errorf("store that the overlap is accepted: %w", err)
		}
		return nil
	})
}

// overlapsToTell returns, by start, the overlaps that have stood long enough and are not over.
func (l *Ledger) overlapsToTell(ctx context.Context, b *business.Business) ([]outsideOverlap, error) {
	if len(b.OutsideReaders) == 0 {
		return nil, nil
	}
	head, err := l.log.Peek(ctx)
	if err != nil {
		return nil, err
	}
	now := l.log.Clock()
	known := l.overlaps.Load()
	if known == nil || known.at != head || known.business != b {
		known = &knownOverlaps{at: head, business: b}
		if known.overlaps, err = l.findOverlaps(ctx, b, now); err != nil {
			return nil, err
		}
		l.overlaps.Store(known)
	}
	settled := now.Add(-noticeDelay)
	var toTell []outsideOverlap
	for _, overlap := range known.overlaps {
		overlap.slots = slices.DeleteFunc(slices.Clone(overlap.slots), func(slot *booking.Slot) bool {
			return slot.Claim.After(settled) || !slot.End.After(now)
		})
		if len(overlap.slots) > 0 && !overlap.SeenAt.After(settled) && overlap.End.After(now) {
			toTell = append(toTell, overlap)
		}
	}
	return toTell, nil
}

func (l *Ledger) findOverlaps(ctx context.Context, b *business.Business, now time.Time) ([]outsideOverlap, error) {
	times, err := outsideTimes(ctx, l.db, b, b.ReadersOf(), booking.Period{Start: now, End: endOfTime})
	if err != nil {
		return nil, err
	}
	spans := make([]booking.Slot, len(times))
	for i, t := range times {
		spans[i] = booking.Slot{Resource: t.Resource, Start: t.Start, End: t.End}
	}
	taken, err := takenSlotsOverlapping(ctx, l.db, spans)
	if err != nil {
		return nil, err
	}
	calendar := availability.NewCalendar(b, distinctSlots(taken))
	var overlaps []outsideOverlap
	for _, t := range times {
		slots := slices.DeleteFunc(calendar.Under(t, toleratedOverlap), func(slot *booking.Slot) bool {
			// A meeting in conflict has a card already.
			return slot.Status == booking.SlotConflict || slices.Contains(t.Accepted, booking.ID(slot.Meeting))
		})
		if len(slots) > 0 {
			overlaps = append(overlaps, outsideOverlap{OutsideTime: t, slots: slots})
		}
	}
	return overlaps, nil
}
