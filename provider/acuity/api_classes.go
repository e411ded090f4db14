package acuity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"slotkeeper/booking"
	"slotkeeper/provider"
	"slotkeeper/provider/rest"
	"slotkeeper/webhook/jsonbody"
)

var _ provider.ClassLister = client{}

// classURI names the meeting of a class.
// The start is part of the name, because the sessions of a series may share an id.
func classURI(id jsonbody.Number, start time.Time) string {
	return fmt.Sprintf("%sclass:%d:%d", uriPrefix, id.Int(), start.Unix())
}

// class is one session that is on offer. Its ID is the classID of its appointments.
type class struct {
	ID           jsonbody.Number `json:"id"`
	Start        jsonbody.Time   `json:"time"`
	Minutes      jsonbody.Number `json:"duration"`
	Name         jsonbody.Text   `json:"name"`
	TypeID       jsonbody.Text   `json:"appointmentTypeID"`
	CalendarID   jsonbody.Text   `json:"calendarID"`
	CalendarName jsonbody.Text   `json:"calendar"`
	CalendarZone jsonbody.Text   `json:"calendarTimezone"`
	Seats        jsonbody.Number `json:"slots"`
	FreeSeats    jsonbody.Number `json:"slotsAvailable"`
}

func (c class) span() booking.Period {
	return booking.Period{Start: c.Start.At, End: c.Start.At.Add(time.Duration(c.Minutes.Int()) * time.Minute)}
}

func (c client) EmptyClasses(ctx context.Context, within booking.Period) ([]provider.Class, error) {
	offered, err := c.listClasses(ctx, within)
	if err != nil {
		return nil, err
	}
	var empty []provider.Class
	for _, session := range offered {
		if session.FreeSeats < session.Seats || !within.Overlaps(session.span()) {
			continue
		}
		empty = append(empty, provider.Class{
			Meeting:   classURI(session.ID, session.Start.At),
			Period:    session.span(),
			Host:      hostOf(session.CalendarID, session.CalendarName, session.CalendarZone),
			Service:   string(session.Name),
			ServiceID: string(session.TypeID),
		})
	}
	slices.SortFunc(empty, func(a, b provider.Class) int {
		return cmp.Or(a.Compare(b.Period), cmp.Compare(a.Meeting, b.Meeting))
	})
	return empty, nil
}

// listClasses returns the sessions on the dates around a span, also those that guests cannot see or book.
func (c client) listClasses(ctx context.Context, around booking.Period) ([]class, error) {
	// The day before has the classes that run past midnight.
	query := dateRange{first: earliestDateOf(around.Start).Add(-day), last: latestDateOf(around.End)}.query()
	query.Set("includeUnavailable", "true")
	query.Set("includePrivate", "true")
	var offered []class
	if _, err := c.do(ctx, rest.Call{Path: []string{"availability", "classes"}, Query: query}, &offered); err != nil {
		return nil, err
	}
	if offered == nil {
		return nil, c.api.Unreadable("it holds no list of classes")
	}
	for _, session := range offered {
		if session.ID == 0 || session.CalendarID == "" || session.Start.At.IsZero() || session.Minutes <= 0 {
			return nil, c.api.Unreadable("a class lacks its id, its calendar, its time or its duration")
		}
	}
	return offered, nil
}
