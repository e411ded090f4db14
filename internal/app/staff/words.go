package staff

import (
	"cmp"
	"html/template"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"slotkeeper/booking"
	"slotkeeper/internal/app/staff/sheet"
	"slotkeeper/internal/platform/input"
	"slotkeeper/webhook/inbox"
)

var statusPills = map[booking.Status]pill{
	booking.StatusActive:   {"Confirmed", "good"},
	booking.StatusPending:  {"Requested", "warn"},
	booking.StatusConflict: {"In conflict", "bad"},
	booking.StatusCanceled: {"Canceled", "plain"},
}

// These replace "In conflict" where the cause is known.
const (
	doubleBookedWord = "Double-booked"
	inTimeOffWord    = "In time off"
)

// cancelWords replace "Canceled" for the kinds of cancellation that have a word of their own.
var cancelWords = map[booking.CancelKind]string{
	booking.KindRescheduled: "Moved",
	booking.KindRejected:    "Declined",
	booking.KindReleased:    "Released",
}

func statusPill(b booking.Booking) pill {
	if b.NoShow && b.Status == booking.StatusActive {
		return pill{"No-show", "warn"}
	}
	status := statusPills[b.Status]
	isClash := func(cause booking.Cause) bool { return cause.Kind != booking.CauseTimeOff }
	if slices.ContainsFunc(b.ConflictCauses, isClash) {
		status.Text = doubleBookedWord
	} else if len(b.ConflictCauses) > 0 {
		status.Text = inTimeOffWord
	}
	if b.AwaitsNewTime() {
		return pill{"Asked to reschedule", "warn"}
	}
	if word, ok := cancelWords[booking.Or(b.CancelKind)]; ok {
		status.Text = word
	}
	return status
}

var cancelerWords = map[booking.Party]string{booking.ByInvitee: "The guest", booking.ByHost: "The host or staff"}

// canceler says who canceled, moved or declined a booking, or nothing if that is not known.
func canceler(b booking.Booking) string { return cancelerWords[booking.Or(b.CanceledBy)] }

var outcomePills = map[booking.Outcome]pill{
	booking.Waiting:   {"Waiting", "info"},
	booking.Applied:   {"Applied", "good"},
	booking.Unchanged: {"Nothing new", "plain"},
	booking.Refused:   {"Out of date", "warn"},
	booking.Ignored:   {"Ignored", "plain"},
	booking.Failed:    {"Unreadable", "bad"},
}

var resolutionPills = map[inbox.Resolution]pill{
	inbox.Dismissed:      {"Dismissed", "plain"},
	inbox.FetchedInstead: {"Fetched instead", "plain"},
	inbox.Superseded:     {"Replaced", "plain"},
}

func deliveryPill(d inbox.Delivery) pill {
	if d.Resolution != "" {
		return resolutionPills[d.Resolution]
	}
	if d.Stale {
		return pill{"Held back", "warn"}
	}
	return outcomePills[d.Outcome]
}

func guestName(invitee booking.Invitee) string {
	return cmp.Or(invitee.Name, invitee.Email, "Unnamed guest")
}

// guestNames names a meeting's first guest and counts the rest.
func guestNames(m booking.Meeting) string {
	if len(m.Bookings) == 0 {
		return "No guests"
	}
	name := guestName(m.Bookings[0].Invitee)
	if len(m.Bookings) > 1 {
		name += " and " + count(len(m.Bookings)-1, "other")
	}
	return name
}

func hostName(name, email string) string { return cmp.Or(name, email, "Unnamed host") }

func hostNames(hosts []booking.BookedHost) string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = hostName(h.Name, h.Email)
	}
	return english.WordSeries(names, "and")
}

// sentence gives a message its capital and its full stop. A first word that is
// a name or an address, and so may be copied, keeps its case.
func sentence(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	firstWord, _, _ := strings.Cut(text, " ")
	if !strings.ContainsAny(firstWord, "@._/") {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	ending := text[len(text)-1:]
	if !strings.ContainsAny(ending, ".?!") {
		text += "."
	}
	return text
}

// count is a number with its noun, such as "1,200 deliveries".
func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

func money(p booking.Payment) string { return sheet.Amount(p) + " " + strings.ToUpper(p.Currency) }

// webLink returns text if it is a web address, and otherwise "". Guests type
// these, so no other scheme may become a link.
func webLink(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return ""
	}
	return text
}

// mailLink returns a link to a plain address, and otherwise "". It escapes
// the address, which could otherwise add recipients or a body.
func mailLink(email string) string {
	parsed, err := mail.ParseAddress(email)
	if err != nil || parsed.Address != email {
		return ""
	}
	return "mailto:" + url.PathEscape(email)
}

var (
	phoneNumber      = regexp.MustCompile(`^\+?[0-9]{3,20}$`)
	phonePunctuation = regexp.MustCompile(`[-./() ]`)
	// homePrefix finds the zero of "+44 (0)20", which is dialed only in place of the country.
	homePrefix = regexp.MustCompile(`^((?:\+|00) ?[0-9]{1,3})[-. ]*\(0\)`)
)

// phoneLink returns a link that dials text if it is a phone number, and otherwise "".
func phoneLink(text string) template.URL {
	number := strings.TrimSpace(input.PlainDigits(input.Fold(text)))
	number = homePrefix.ReplaceAllString(number, "$1")
	number = phonePunctuation.ReplaceAllString(number, "")
	if !phoneNumber.MatchString(number) {
		return ""
	}
	return template.URL("tel:" + number)
}
