package followup

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"

	"slotkeeper/booking"
	"slotkeeper/booking/availability"
	"slotkeeper/booking/business"
	"slotkeeper/booking/hours"
	"slotkeeper/calendar"
	"slotkeeper/internal/platform/input"
)

// maxNameInMail, in characters, keeps what a guest typed as a name from taking over a mail in the business's name.
const maxNameInMail = 100

// Draft is the mail that asks one guest to move, before it is sent.
type Draft struct {
	To      string `json:"to" doc:"Empty if the guest has no usable address"`
	Subject string `json:"subject"`
	Body    string `json:"body"`
	Mailto  string `json:"mailto" doc:"A link that opens this mail in a mail program, or empty"`

	// offers are the times that it suggests, and offerLines their lines in Body.
	offers     []availability.FreeTime
	offerLines []string
}

// drafter writes drafts.
type drafter struct {
	template Template
	business *business.Business
}

func (d *Desk) newDrafter(ctx context.Context) (drafter, error) {
	template, err := d.Template(ctx)
	if err != nil {
		return drafter{}, err
	}
	known, err := d.cfg.Ledger.Business(ctx)
	if err != nil {
		return drafter{}, err
	}
	return drafter{template: template, business: known}, nil
}

func (w drafter) draft(b booking.Booking, offers []availability.FreeTime, message string) Draft {
	zone := calendar.GuestZone(w.business, b)
	draft := Draft{offers: offers}
	for _, offer := range offers {
		line := "- " + timeInWords(offer.StartsAt, zone)
		if offer.Host.Name != "" {
			line += " with " + booking.OneLine(offer.Host.Name)
		}
		draft.offerLines = append(draft.offerLines, line)
	}
	var hosts []string
	for _, host := range b.Hosts {
		if host.Name != "" {
			hosts = append(hosts, booking.OneLine(host.Name))
		}
	}
	filled := w.template.fill(map[string]string{
		"{name}":     cmp.Or(shortLine(b.Invitee.Name), "guest"),
		"{service}":  cmp.Or(shortLine(b.Service), "booking"),
		"{host}":     cmp.Or(english.WordSeries(hosts, "and"), "us"),
		"{time}":     timeInWords(booking.Or(b.StartsAt), zone),
		"{message}":  message,
		"{times}":    strings.Join(draft.offerLines, "\n"),
		"{link}":     webAddress(b.RescheduleURL),
		"{business}": w.business.Profile.Name,
	})
	draft.Subject = cmp.Or(filled.Subject, "We need to move your booking")
	draft.Body = cmp.Or(filled.Body, draft.Subject)
	if input.IsEmail(b.Invitee.Email) {
		draft.To = b.Invitee.Email
		draft.Mailto = mailtoLink(draft)
	}
	return draft
}

// offersIn returns those of the draft's times that a text, which staff may have edited, still suggests.
func (draft Draft) offersIn(body string) []offer {
	offers := []offer{}
	for i, free := range draft.offers {
		if strings.Contains(body, draft.offerLines[i]) {
			offers = append(offers, offer{Start: free.StartsAt, End: free.EndsAt, Host: free.Host.ID})
		}
	}
	return offers
}

// Draft returns the mail that would ask a booking's guest to move. message, which may be empty, is added to it.
func (d *Desk) Draft(ctx context.Context, id uuid.UUID, message string) (Draft, error) {
	message, err := cleanText("the message", message, MaxText)
	if err != nil {
		return Draft{}, err
	}
	guest, err := guestOf(ctx, d.db, id)
	if err != nil {
		return Draft{}, err
	}
	if !NeedsNewTime(guest.Booking) {
		return Draft{}, errNeedsNoTime
	}
	offers, err := d.suggest(ctx, []booking.Booking{guest.Booking})
	if err != nil {
		return Draft{}, err
	}
	writer, err := d.newDrafter(ctx)
	if err != nil {
		return Draft{}, err
	}
	return writer.draft(guest.Booking, offers[id], message), nil
}

// Example fills in the template for a guest who does not exist.
func (d *Desk) Example(ctx context.Context) (Draft, error) {
	writer, err := d.newDrafter(ctx)
	if err != nil {
		return Draft{}, err
	}
	today := time.Now().In(writer.business.Profile.Timezone.Location())
	start := time.Date(today.Year(), today.Month(), today.Day()+1, 10, 0, 0, 0, today.Location())
	var offers []availability.FreeTime
	for days := 1; days <= availability.MaxSuggestions; days++ {
		offers = append(offers, availability.FreeTime{
			StartsAt: start.AddDate(0, 0, days),
			Host:     availability.FreeHost{Name: "Dr Lee"},
		})
	}
	return writer.draft(booking.Booking{
		Service:       "Consultation",
		StartsAt:      &start,
		RescheduleURL: "https://booking.example/reschedule/123",
		Invitee:       booking.Invitee{Name: "Ann Ito"},
		Hosts:         []booking.BookedHost{{Name: "Dr Lee"}},
	}, offers, ""), nil
}

func timeInWords(t time.Time, zone *time.Location) string {
	return hours.FormatWithZone(t.In(zone), "Monday 2 January at 15:04")
}

func shortLine(text string) string {
	line := []rune(booking.OneLine(text))
	return string(line[:min(len(line), maxNameInMail)])
}

// webAddress returns text if it is the address of a web page, and otherwise "".
func webAddress(text string) string {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme) {
		return ""
	}
	return text
}

// mailtoLink follows RFC 6068, in which a plus is no space and lines end in CRLF.
func mailtoLink(draft Draft) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	at := strings.LastIndex(draft.To, "@")
	address := escape(draft.To[:at]) + "@" + escape(draft.To[at+1:])
	body := strings.ReplaceAll(draft.Body, "\n", "\r\n")
	return "mailto:" + address + "?subject=" + escape(draft.Subject) + "&body=" + escape(body)
}
