package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
)

const (
	// offerNotice is how soon an offered time can be, since the guest has yet to hear of it.
	offerNotice = time.Hour
	// nearOffers is how far offers are looked for at first, and farOffers how far if those are too few.
	nearOffers = 15 * oneDay
	farOffers  = 120 * oneDay
)

// Freedom says where a booking can be moved from here. Its zero value is that of a provider with no call for it.
type Freedom struct {
	Movable bool
	// AnyHost lets it go to every host, and HostsOf to those whom that source knows.
	AnyHost bool
	HostsOf string
	// SessionsOnly lets a seat go only into another session of its class.
	SessionsOnly bool
}

// AllowsHost reports whether a booking can go to a host other than its own.
func (f Freedom) AllowsHost(b *business.Business, host Host) bool {
	return f.AnyHost || f.HostsOf != "" && keyAt(b, host, f.HostsOf) != ""
}

// Seeker is a booking for which other times are sought.
type Seeker struct {
	Guest   Guest
	Freedom Freedom
	// Offered are the times of which its guest has been told. Those that are still free stay theirs.
	Offered []availability.FreeTime
	// Bystander marks one who gets no suggestions, and only keeps those times from the others.
	Bystander bool
}

// Offers suggests up to three free times for each booking, by its id. The seekers choose in the given order.
// Only the seats of one meeting get times that overlap, as long as there are others.
func (l *Ledger) Offers(ctx context.Context, seekers []Seeker) (map[uuid.UUID][]availability.FreeTime, error) {
	b, err := l.Business(ctx)
	if err != nil {
		return nil, err
	}
	d := dealer{business: b, byMeeting: map[string][]availability.FreeTime{}, offered: availability.Offered{}}
	var choosers []chooser
	for _, seeker := range seekers {
		record := seeker.Guest.record
		if !seeker.Guest.Status.Live() {
			continue
		}
		d.byMeeting[record.Meeting()] = append(d.byMeeting[record.Meeting()], seeker.Offered...)
		d.offered.Add(seeker.Offered)
		m := meetingOf(b, []*booking.Record{record})
		if !seeker.Bystander && len(m.Hosts) > 0 {
			choosers = append(choosers, chooser{Seeker: seeker, meeting: m})
		}
	}
	d.finder, err = l.newOfferFinder(ctx, b, choosers)
	if err != nil {
		return nil, err
	}
	offers := map[uuid.UUID][]availability.FreeTime{}
	for _, c := range choosers {
		offers[c.Guest.ID], err = d.deal(ctx, c)
		if err != nil {
			return nil, err
		}
	}
	return offers, nil
}

// chooser is a seeker who gets suggestions.
type chooser struct {
	Seeker
	meeting availability.Meeting
}

// dealer deals out free times among guests.
type dealer struct {
	business *business.Business
	finder   *offerFinder
	// byMeeting holds the times that have been offered, by the URI of the meeting whose guests got them.
	byMeeting map[string][]availability.FreeTime
	// offered holds them all.
	offered availability.Offered
}

func (d *dealer) deal(ctx context.Context, seeker chooser) ([]availability.FreeTime, error) {
	m := seeker.meeting
	// A class is not in its own way.
	d.offered.Remove(d.byMeeting[m.URI])
	defer func() { d.offered.Add(d.byMeeting[m.URI]) }()

	guest := availability.Seeker{Start: m.Start, Host: m.Hosts[0].ID, Zone: d.business.WorkingTime(m.Hosts[0]).Zone}
	var free, offers []availability.FreeTime
	for _, search := range d.finder.searchesFor(ctx, seeker) {
		found, err := search()
		if err != nil {
			return nil, err
		}
		free = append(free, found...)
		guest.Kept = slices.DeleteFunc(slices.Clone(seeker.Offered), func(offered availability.FreeTime) bool {
			return !slices.ContainsFunc(free, offered.Same)
		})
		var good bool
		offers, good = guest.Offers(free, d.offered)
		if good && len(guest.Kept) == len(seeker.Offered) {
			break
		}
	}
	// A time of which the guest was told has its host's name from the search, not from the mail.
	for i, offer := range offers {
		offers[i] = free[slices.IndexFunc(free, offer.Same)]
	}
	d.byMeeting[m.URI] = append(d.byMeeting[m.URI], offers...)
	return offers, nil
}
