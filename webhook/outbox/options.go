package outbox

import (
	"slices"
	"strings"
	"unicode"

	"slotkeeper/booking"
	"slotkeeper/booking/changelog"
	"slotkeeper/booking/timed"
	"slotkeeper/internal/platform/apperr"
	"slotkeeper/internal/platform/input"
)

var (
	// AlertTypes lists the types of event that tell of alerts.
	AlertTypes = []string{changelog.AlertRaised, changelog.AlertCleared}
	// EventTypes lists every type of event that a destination can ask for.
	EventTypes = slices.Concat(booking.EventTypes, timed.EventTypes, AlertTypes, []string{changelog.EventReceived})
)

// Options are a destination's settings, other than its URL.
type Options struct {
	// Events are the types that it gets. As input, each may end in "*", and none means the kind's default.
	Events []string `json:"events"`
	// Before are the lead times of booking.upcoming, which is among the Events if there are any.
	Before []string `json:"before,omitempty"`
	// Ended, as input, adds booking.ended to the Events or takes it out.
	Ended *bool `json:"-"`
	// Imports lets imported bookings through.
	Imports bool `json:"imports"`
	// AllowPrivate lets it have a private, loopback or link-local address.
	AllowPrivate bool `json:"allow_private"`
	// Host limits a calendar to one host's meetings, by e-mail or id.
	Host string `json:"host,omitempty"`
	// Detail is how much a calendar shows: busy, standard or full. For a webhook it is a booking.Disclosure.
	Detail string `json:"detail,omitempty"`
	// From is the sender of mail.
	From string `json:"from,omitempty"`
	// To is who gets mail: "host", "invitee" and addresses.
	To []string `json:"to,omitempty"`
}

// ChooseEvents expands the wildcards in Events, or takes the defaults if it is empty.
// It then applies Before and Ended. It refuses a type that is not offered.
func (o *Options) ChooseEvents(offered, defaults []string) error {
	chosen := map[string]bool{}
	for _, word := range Words(o.Events) {
		matches := matchingTypes(input.Word(word), offered)
		if len(matches) == 0 {
			return apperr.Invalid.Errorf("%q is not an event that this destination can get: use %s",
				word, strings.Join(offered, ", "))
		}
		for _, eventType := range matches {
			chosen[eventType] = true
		}
	}
	if len(chosen) == 0 {
		for _, eventType := range defaults {
			chosen[eventType] = true
		}
	}
	if err := o.chooseTimed(chosen, offered); err != nil {
		return err
	}
	o.Events = nil
	for _, eventType := range offered {
		if chosen[eventType] {
			o.Events = append(o.Events, eventType)
		}
	}
	if len(o.Events) == 0 {
		return apperr.Invalid.Errorf("that leaves no event to send: choose others, or disable the destination")
	}
	return nil
}

// matchingTypes returns the offered types that pattern names. A pattern that ends in "*" is a prefix,
// which leaves out the timed events: they come only to those who name them.
func matchingTypes(pattern string, offered []string) []string {
	prefix, isWildcard := strings.CutSuffix(pattern, "*")
	var matches []string
	for _, eventType := range offered {
		hasPrefix := isWildcard && strings.HasPrefix(eventType, prefix) && !slices.Contains(timed.EventTypes, eventType)
		if eventType == pattern || hasPrefix {
			matches = append(matches, eventType)
		}
	}
	return matches
}

// Addresses returns the fixed addresses among the recipients of mail.
func (o Options) Addresses() []string {
	return slices.DeleteFunc(slices.Clone(o.To), func(word string) bool { return !strings.Contains(word, "@") })
}

// Words splits lists, as people type them, at commas, semicolons and spaces. The words are in lower case.
func Words(lists []string) []string {
	return strings.FieldsFunc(strings.ToLower(strings.Join(lists, ",")), func(r rune) bool {
		return r == ',' || r == ';' || unicode.IsSpace(r)
	})
}

// CheckKind refuses the options that belong to other kinds than the one named.
func (o Options) CheckKind(kind string) error {
	switch {
	case kind != "caldav" && o.Host != "":
		return apperr.Invalid.Errorf("only a caldav destination takes a host")
	case kind != "caldav" && kind != "webhook" && o.Detail != "":
		return apperr.Invalid.Errorf("only a caldav or webhook destination takes a level of detail")
	case kind != "email" && (o.From != "" || len(Words(o.To)) > 0):
		return apperr.Invalid.Errorf("only an email destination takes a sender or recipients")
	}
	return nil
}
