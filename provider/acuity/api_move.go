package acuity

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/provider"
	"slotkeeper/provider/rest"
)

var _ provider.Mover = client{}

func (client) ChangesHost() bool      { return true }
func (client) SeatsNeedSession() bool { return true }

// Move reschedules an appointment, which keeps its id.
func (c client) Move(ctx context.Context, request provider.MoveRequest) (string, error) {
	current, _, err := c.getAppointment(ctx, request.URI)
	if err != nil {
		return "", err
	}
	hostKey := cmp.Or(request.HostKey, string(current.CalendarID))
	calendarID, err := c.calendarNumber(hostKey)
	if err != nil {
		return "", err
	}
	start := request.Start.UTC().Truncate(time.Second)
	if current.Canceled || current.NoShow {
		return "", apperr.Conflict.Errorf("the appointment is canceled at %s, so %w", c.api.Title, provider.ErrImmovable)
	}
	if current.Start.At.Equal(start) && string(current.CalendarID) == hostKey {
		return request.URI, nil
	}
	if current.ClassID != 0 {
		if err := c.checkSeatIsFree(ctx, current, hostKey, start); err != nil {
			return "", err
		}
	}
	type body struct {
		Start      string `json:"datetime"`
		CalendarID int64  `json:"calendarID"`
	}
	var moved appointment
	_, err = c.do(ctx, rest.Call{
		Method: http.MethodPut,
		Path:   []string{appointmentsPath, appointmentID(request.URI), "reschedule"},
		// Without admin, the rules for clients apply: a notice period, and only the starts that Acuity offers.
		// With it, Acuity does not check that the time is free.
		Query: url.Values{"admin": {"true"}},
		Body:  body{Start: start.Format(timeLayout), CalendarID: calendarID},
	}, &moved)
	if err != nil {
		return "", explainRefusedMove(err)
	}
	if !moved.Start.At.Equal(start) {
		return "", c.api.UnreadableAfterWrite("it does not show the appointment at its new time")
	}
	return request.URI, nil
}

// checkSeatIsFree refuses to move a seat anywhere but into another session of its class that has room.
// Acuity would not check that for an admin.
func (c client) checkSeatIsFree(ctx context.Context, seat appointment, hostKey string, start time.Time) error {
	offered, err := c.listClasses(ctx, booking.Period{Start: start, End: start})
	if err != nil {
		return err
	}
	for _, session := range offered {
		isWanted := session.TypeID == seat.TypeID && string(session.CalendarID) == hostKey && session.Start.At.Equal(start)
		if isWanted && session.FreeSeats > 0 {
			return nil
		}
	}
	return apperr.Conflict.Errorf("%s has no session of this class with that host and a free seat then; %w",
		c.api.Title, provider.ErrTimeRefused)
}

// explainRefusedMove says of a refusal whether another time could help. It returns any other error as it is.
func explainRefusedMove(err error) error {
	switch {
	case rest.Status(err) != http.StatusBadRequest:
		return err
	case rest.Says(err, "may not be rescheduled"):
		return apperr.Conflict.Errorf("%w, so %w", err, provider.ErrImmovable)
	case rest.Says(err, "available") || rest.Says(err, "in advance") || rest.Says(err, "calendar"):
		return apperr.Conflict.Errorf("%w; %w", err, provider.ErrTimeRefused)
	}
	return err
}
