package booking

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Limits on one fact. They lie well above what any provider allows.
const (
	MaxHosts     = 200
	MaxGuests    = 1000
	MaxURILength = 1000
	MaxLength    = 366 * 24 * time.Hour
	// Outside these years a time is a mistake, such as a missing value read as zero.
	minYear = 1971
	maxYear = 3999
)

// Clean makes a fact safe to store and compare, or says why it is unusable.
func (f *Fact) Clean() error {
	for _, uri := range []*string{&f.URI, &f.Meeting, &f.From, &f.PerhapsFrom, &f.To, &f.Chain} {
		*uri = CleanText(*uri)
		if len(*uri) > MaxURILength {
			return fmt.Errorf("an id is longer than %d bytes", MaxURILength)
		}
	}
	if f.From == f.URI {
		f.From = ""
	}
	if f.To == f.URI {
		f.To = ""
	}
	if f.State == Canceled && f.CancelKind == "" {
		f.CancelKind = KindCanceled
	}
	f.CancelReason = CleanText(f.CancelReason)
	f.Fallback.Title = CleanText(f.Fallback.Title)
	f.Fallback.CancelReason = CleanText(f.Fallback.CancelReason)
	f.At = storedPrecision(f.At)
	f.MadeAt = storedPrecision(f.MadeAt)
	f.Start = f.Start.UTC().Truncate(time.Second)
	f.End = f.End.UTC().Truncate(time.Second)
	if f.NoShow != nil {
		f.NoShow.At = storedPrecision(f.NoShow.At)
		f.NoShow.Email = NormalEmail(f.NoShow.Email)
	}
	for _, hosts := range [][]Identity{f.Hosts, f.CoHosts} {
		for i := range hosts {
			if err := hosts[i].clean(); err != nil {
				return err
			}
		}
	}
	f.cleanDetails()
	return f.validate()
}

func (host *Identity) clean() error {
	host.Key = CleanText(host.Key)
	host.Name = CleanText(host.Name)
	host.Email = NormalEmail(host.Email)
	host.Timezone = CleanText(host.Timezone)
	if host.Key == "" || len(host.Key) > MaxURILength || len(host.Email) > MaxURILength {
		return errors.New("a host has no usable id or e-mail")
	}
	// A key stays when its owner is erased, so it must not be their address.
	if strings.Contains(host.Key, "@") {
		host.Key = ID(host.Key).String()
	}
	return nil
}

func (f *Fact) validate() error {
	live := f.State.live()
	hasTimes := !f.Start.IsZero() || !f.End.IsZero()
	switch {
	case f.URI == "":
		return errors.New("the booking has no id")
	case !InRange(f.At):
		return errors.New("the time of the change is missing or out of range")
	case live && !hasTimes:
		return errors.New("the booking has no start and end time")
	case hasTimes && (!InRange(f.Start) || !InRange(f.End)):
		return fmt.Errorf("the start or end is missing, or outside the years %d to %d", minYear, maxYear)
	case hasTimes && !f.End.After(f.Start):
		return errors.New("the booking's end is not after its start")
	case f.End.Sub(f.Start) > MaxLength:
		return fmt.Errorf("the booking lasts longer than %d days", MaxLength/(24*time.Hour))
	case live && len(f.Hosts) == 0:
		return errors.New("the booking has no host")
	case len(f.Hosts)+len(f.CoHosts) > MaxHosts:
		return fmt.Errorf("the booking has more than %d hosts", MaxHosts)
	case len(f.Guests) > MaxGuests:
		return fmt.Errorf("the booking has more than %d guests", MaxGuests)
	}
	return nil
}

func (d *Details) cleanDetails() {
	texts := []*string{
		&d.Title, &d.Service, &d.ServiceID, &d.EventType, &d.RescheduleURL,
		&d.Location.Text, &d.Location.JoinURL,
		&d.Invitee.Name, &d.Invitee.Email, &d.Invitee.Phone, &d.Invitee.Timezone,
	}
	for _, text := range texts {
		*text = CleanText(*text)
	}
	for i := range d.Guests {
		d.Guests[i] = CleanText(d.Guests[i])
	}
	for i, answer := range d.Answers {
		d.Answers[i].Question = CleanText(answer.Question)
		d.Answers[i].Answer = CleanText(answer.Answer)
	}
	if len(d.Metadata) > 0 {
		cleaned := make(map[string]string, len(d.Metadata))
		for name, value := range d.Metadata {
			name = CleanText(name)
			cleaned[name] = max(cleaned[name], CleanText(value)) // if two keys become one, the map's order must not decide
		}
		d.Metadata = cleaned
	}
	if d.Payment != nil {
		d.Payment.ID = CleanText(d.Payment.ID)
		d.Payment.Currency = strings.ToLower(CleanText(d.Payment.Currency))
	}
}

// CleanText trims s, makes it valid UTF-8 with LF line ends, and drops other
// control characters, which PostgreSQL, XML and calendar parsers refuse.
func CleanText(s string) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	s = strings.Map(cleanRune, s) // Map also replaces invalid UTF-8
	return strings.TrimSpace(s)
}

// cleanRune returns what replaces r in clean text, or -1 to drop it.
func cleanRune(r rune) rune {
	switch {
	case r == '\r':
		return '\n'
	case r == '\n' || r == '\t':
		return r
	case unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF:
		return -1
	}
	return r
}

// NormalEmail is the form in which addresses are compared.
func NormalEmail(s string) string { return strings.ToLower(CleanText(s)) }

// InRange reports whether a time is in the years that a booking can have.
func InRange(t time.Time) bool { return t.Year() >= minYear && t.Year() <= maxYear }

// storedPrecision returns t in UTC and in whole microseconds, as PostgreSQL stores it.
func storedPrecision(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// OneLine is CleanText for a name: it also makes each run of white space one space.
func OneLine(s string) string { return strings.Join(strings.Fields(CleanText(s)), " ") }
