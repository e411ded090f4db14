package outbox

import (
	"slices"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
)

// chooseDisclosure checks a webhook's Detail. That stays empty for all of each booking.
func (o *Options) chooseDisclosure() error {
	level, err := booking.ParseDisclosure(o.Detail)
	if err != nil {
		return err
	}
	o.Detail = ""
	if !level.IsLimited() {
		return nil
	}
	if slices.Contains(o.Events, changelog.EventReceived) {
		return apperr.Invalid.Errorf("%s carries a source's message as it came, so it needs full detail; "+
			"leave that event out, or choose full", changelog.EventReceived)
	}
	o.Detail = string(level)
	return nil
}

// disclosed returns an event as a webhook with a level of detail gets it, and whether it gets it at all.
func disclosed(event changelog.Event, level booking.Disclosure) (changelog.Event, bool, error) {
	switch {
	case !level.IsLimited(), event.Type == TestType, slices.Contains(AlertTypes, event.Type):
		return event, true, nil
	case slices.Contains(booking.EventTypes, event.Type), slices.Contains(timed.EventTypes, event.Type):
		var err error
		event.Data, err = level.EventData(event.Data)
		return event, true, err
	default:
		return changelog.Event{}, false, nil
	}
}
