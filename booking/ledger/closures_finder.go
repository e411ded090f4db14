package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
)

// closureFinder gathers one audience's closures.
type closureFinder struct {
	ledger   *Ledger
	business *business.Business
	audience Audience
	from     time.Time
	now      time.Time
	found    Closures
}

// since is how far back times are read. What has just ended still decides where a room's full time began.
func (f *closureFinder) since() time.Time { return f.from.Add(-oneDay) }

func (f *closureFinder) find(ctx context.Context) error {
	resource := f.audience.Resource
	if resource.IsRoom() {
		return f.findForRoom(ctx, resource.Room())
	}
	host, found := f.business.Host(resource.Host())
	if !found || host.ID != resource.Host() {
		return nil
	}
	heads, err := f.ledger.MeetingHeads(ctx, host.ID.String(), f.since(), time.Time{})
	if err != nil {
		return err
	}
	heads, err = f.addMeetings(ctx, heads, host.AllowOverlap)
	if err != nil {
		return err
	}
	f.addTimeOff()
	if err := f.addClasses(ctx, host.AllowOverlap); err != nil {
		return err
	}
	return f.addFullRooms(ctx, host.ID, heads)
}

func (f *closureFinder) findForRoom(ctx context.Context, room booking.RoomID) error {
	if f.business.Rooms.Get(room).Removed {
		return nil
	}
	heads, err := f.ledger.RoomMeetingHeads(ctx, room, f.from, time.Time{})
	if err != nil {
		return err
	}
	f.addTimeOff()
	_, err = f.addMeetings(ctx, heads, false)
	return err
}

func (f *closureFinder) addTimeOff() {
	for _, off := range f.timeOffOf(0, f.audience.Resource) {
		f.add(Closure{Kind: ClosedByTimeOff, Key: booking.ID("time-off/" + off.ID.String()), Start: off.Start, End: off.End})
	}
}

func (f *closureFinder) timeOffOf(resources ...booking.Resource) []business.TimeOff {
	return slices.DeleteFunc(f.business.TimeOffBetween(f.since(), endOfTime), func(off business.TimeOff) bool {
		resource, known := f.business.ResourceOf(&off)
		return !known || !off.RetiredAt.IsZero() || !slices.Contains(resources, resource)
	})
}

func (f *closureFinder) addClasses(ctx context.Context, free bool) error {
	readers := slices.DeleteFunc(f.business.ReadersOf(f.audience.Resource), func(r business.OutsideReader) bool {
		isOtherUsers := slices.ContainsFunc(f.audience.OtherUsers, func(key string) bool {
			identity, err := f.business.Identify(r.ClassesOf, key)
			return err == nil && identity == r.Identity
		})
		return r.ClassesOf == "" || slices.Contains(f.audience.LeaveOut, r.ClassesOf) && !isOtherUsers
	})
	classes, err := outsideTimes(ctx, f.ledger.db, f.business, readers, booking.Period{Start: f.from, End: endOfTime})
	if err != nil {
		return err
	}
	// Two sources on one account can both list a class, and its last guest can have left since the meetings were read.
	listed := map[uuid.UUID]bool{}
	for _, closure := range f.found.List {
		listed[closure.Key] = true
	}
	for _, class := range classes {
		if !listed[class.Key] {
			listed[class.Key] = true
			f.add(Closure{Kind: ClosedByClass, Key: class.Key, Start: class.Start, End: class.End, Free: free})
		}
	}
	return nil
}

func (f *closureFinder) throughout(resource booking.Resource) []booking.Slot {
	return []booking.Slot{{Resource: resource, Start: f.since(), End: endOfTime}}
}

func (f *closureFinder) add(closure Closure) {
	closure.Start = closure.Start.UTC()
	closure.End = closure.End.UTC()
	f.found.List = append(f.found.List, closure)
}

// addFullRooms leaves out the times of the host's own meetings, whose
// guests could otherwise neither join them nor move them by a few minutes.
func (f *closureFinder) addFullRooms(ctx context.Context, host booking.HostID, own []MeetingHead) error {
	var closed []booking.Period
	for _, room := range f.business.RoomsBlocking(host) {
		full, err := f.fullTimes(ctx, room)
		if err != nil {
			return err
		}
		closed = append(closed, full...)
		for _, off := range f.timeOffOf(room.ID.Resource()) {
			closed = append(closed, booking.Period{Start: off.Start, End: off.End})
		}
	}
	ownTimes := make([]booking.Period, len(own))
	for i, head := range own {
		ownTimes[i] = booking.Period{Start: head.Start, End: head.End}
	}
	for _, period := range booking.Without(booking.Covered(closed, 1), booking.Covered(ownTimes, 1)) {
		// The end names it, because its start moves once that lies further back than is read.
		key := booking.ID(fmt.Sprint("full-room/", period.End.Unix()))
		f.add(Closure{Kind: ClosedByRoom, Key: key, Start: period.Start, End: period.End})
	}
	return nil
}

// fullTimes does not count meetings under time off, or their guests could not move to another host.
func (f *closureFinder) fullTimes(ctx context.Context, room business.Room) ([]booking.Period, error) {
	slots, err := liveSlotsOverlapping(ctx, f.ledger.db, f.throughout(room.ID.Resource()))
	if err != nil {
		return nil, err
	}
	takeNoTime, err := f.takeNoTime(ctx, slots)
	if err != nil {
		return nil, err
	}
	var taken []booking.Period
	for _, slot := range slots {
		if !takeNoTime[booking.ID(slot.Meeting)] {
			taken = append(taken, booking.Period{Start: slot.Start, End: slot.End})
		}
	}
	return booking.Covered(taken, room.Capacity), nil
}
