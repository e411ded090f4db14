package ledger

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/input"
	"slotkeeper/internal/platform/pg"
)

// term is one thing that a booking's words must have, in the two forms that PostgreSQL needs.
type term struct {
	// pattern is a regular expression for the words, with a space before and after each.
	pattern string
	// lookup is a tsquery that finds at least the bookings which match the pattern.
	lookup string
}

// No word has a quote or a backslash, so none needs escaping in a tsquery.

func wholeWord(word string) term {
	return term{pattern: " " + regexp.QuoteMeta(word) + " ", lookup: "'" + word + "'"}
}

func startOfWord(start string) term {
	return term{pattern: " " + regexp.QuoteMeta(start), lookup: "'" + start + "':*"}
}

func anyOf(choices []term) term {
	var patterns, lookups []string
	for _, choice := range choices {
		patterns = append(patterns, choice.pattern)
		lookups = append(lookups, choice.lookup)
	}
	return term{pattern: strings.Join(patterns, "|"), lookup: "(" + strings.Join(lookups, " | ") + ")"}
}

// minSearchDigits is how many digits a search needs to be taken for a part of a phone number.
const minSearchDigits = 4

// phoneInSearch finds a number that is not a part of a name or an address, with any label and extension.
var phoneInSearch = regexp.MustCompile(`(?:^|\s|\b(?:tel|phone)[.:]+ ?)(` + input.PhonePattern + `)` +
	`(?:[,; ]*(?:x|ext|extension|#)[.:= ]*[0-9]+)?[-./(),;]*(?:\s|$)`)

// searchTerms reads what somebody has typed: perhaps a phone number, and the starts of words.
func searchTerms(search string) []term {
	text := input.Fold(search)
	var terms []term
	plain := input.PlainDigits(text)
	found := phoneInSearch.FindStringSubmatch(plain)
	if found != nil && len(input.Digits(found[1])) >= minSearchDigits {
		terms = append(terms, phoneTerm(found[1]))
		text = strings.Replace(plain, found[0], " ", 1)
	}
	for _, word := range splitWords(text) {
		terms = append(terms, startOfWord(word))
	}
	return terms
}

// MatchesInvitee returns a test for whether a search finds a booking by its invitee, and not by another of its guests.
func MatchesInvitee(search string) func(booking.Booking) bool {
	return matchesWords(search, func(b booking.Booking) []string {
		return inviteeWords(&booking.Details{Invitee: b.Invitee, Answers: b.Answers})
	})
}

// Matches returns a test for whether a search would find a booking that held no more than the one given.
func Matches(search string) func(booking.Booking) bool {
	return matchesWords(search, func(b booking.Booking) []string {
		location := booking.Location{Kind: b.LocationKind, Text: b.Location}
		details := booking.Details{Invitee: b.Invitee, Answers: b.Answers, Location: location}
		return append(inviteeWords(&details), guestWords(b.Guests)...)
	})
}

func matchesWords(search string, wordsOf func(booking.Booking) []string) func(booking.Booking) bool {
	var patterns []*regexp.Regexp
	for _, t := range searchTerms(search) {
		patterns = append(patterns, regexp.MustCompile(t.pattern)) // all that was typed is quoted in it
	}
	return func(b booking.Booking) bool {
		words := " " + strings.Join(wordsOf(b), " ") + " "
		return !slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return !p.MatchString(words) })
	}
}

// phoneTerm matches the numbers that begin or end as typed, with or without their country.
func phoneTerm(typed string) term {
	digits := input.Digits(typed)
	phone := input.ParsePhone(typed)
	end := digits
	if len(phone.National) >= input.MinPhoneDigits {
		end = phone.Country + phone.National
	}
	choices := []term{startOfWord(phoneEndWord(end))}
	if phone.National != "" {
		choices = append(choices, nationalNumber(phone, "[0-9]*"))
	}
	for _, reading := range phone.OtherReadings() {
		choices = append(choices, nationalNumber(reading, ""))
	}
	if typed == digits {
		choices = append(choices, startOfWord(digits)) // some addresses are numbers
	}
	return anyOf(choices)
}

// nationalNumber matches a number that is not known to be of another country. rest is a pattern for further digits.
func nationalNumber(phone input.Phone, rest string) term {
	country := phone.Country
	if country == "" {
		country = "[0-9]+"
	}
	number := startOfWord(phoneMark + phone.National)
	number.pattern += rest + `(\+` + country + `)? `
	return number
}

// filterTerms returns the terms for a filter's e-mail, metadata, service, room and no-show.
func (l *Ledger) filterTerms(ctx context.Context, f Filter) ([]term, error) {
	terms := f.exactTerms()
	if f.NoShow != nil && *f.NoShow {
		terms = append(terms, wholeWord(noShowWord))
	}
	if f.Service == "" && f.Room == "" {
		return terms, nil
	}
	p, err := l.setupToRead(ctx)
	if err != nil {
		return nil, err
	}
	if f.Service != "" {
		var names []term
		for _, name := range p.Services.NamesCountedAs(f.Service) {
			names = append(names, wholeWord(serviceWord(name)))
		}
		terms = append(terms, anyOf(names))
	}
	if f.Room != "" {
		room, err := p.Rooms.Find(f.Room)
		if err != nil {
			return nil, err
		}
		terms = append(terms, wholeWord(roomWord(room.ID)))
	}
	return terms, nil
}

// filterByWords keeps the bookings that match the filter's search and its filterTerms.
//
// The index bookings_by_word returns all of a term's matches, unsorted, so it is quick only for a rare
// term. If all the terms are common, walking the bookings by time soon finds enough that match.
func (l *Ledger) filterByWords(ctx context.Context, q *bookingQuery, f Filter) error {
	terms := searchTerms(f.Query)
	if len(terms) == 0 && strings.TrimSpace(f.Query) != "" {
		// The search is all punctuation, which no booking matches.
		q.where("false")
		q.lookup = "false"
		return nil
	}
	ofFilters, err := l.filterTerms(ctx, f)
	if err != nil {
		return err
	}
	terms = append(terms, ofFilters...)
	if f.NoShow != nil && !*f.NoShow {
		q.args["no_show"] = noShowWord
		q.where("strpos(b.words, @no_show) = 0")
	}
	if len(f.person) > 0 {
		// However common each word of a person's address is, few bookings have them all.
		q.require(f.person)
		q.lookUp(f.person)
	}
	if len(terms) == 0 {
		return nil
	}
	q.require(terms)
	rare, err := l.rareTerms(ctx, terms)
	if err != nil {
		return err
	}
	if len(rare) > 0 {
		q.lookUp(rare)
	}
	return nil
}

// require keeps the bookings that match all the terms.
func (q *bookingQuery) require(terms []term) {
	name := fmt.Sprint("patterns_", len(q.conditions))
	q.args[name] = patternsOf(terms)
	q.where(`' ' || b.words || ' ' ~ ALL(@` + name + `)`)
}

// lookUp makes the query start from the bookings that the index has for all the terms.
func (q *bookingQuery) lookUp(terms []term) {
	var lookups []string
	for _, t := range terms {
		lookups = append(lookups, t.lookup)
	}
	q.args["lookup"] = strings.Join(lookups, " & ")
	// The left side is the expression of bookings_by_word, which is a GIN index.
	q.lookup = `array_to_tsvector(string_to_array(b.words, ' ')) @@ @lookup::text::tsquery`
	q.hints = pg.ByBitmap
}

func patternsOf(terms []term) []string {
	patterns := make([]string, len(terms))
	for i, t := range terms {
		patterns[i] = t.pattern
	}
	return patterns
}

// commonInSample is how many of sampleSize bookings a term must match to count as common.
const commonInSample = 4

// rareTerms returns the terms that few bookings match. If each is common but few match them all, it returns all.
func (l *Ledger) rareTerms(ctx context.Context, terms []term) ([]term, error) {
	// The last count is for all the terms together. MATERIALIZED reads the sample once, and not for each count.
	counts, err := pg.QueryWithHints(ctx, l.db, pg.ByIndex, pgx.RowTo[[]int], `
		WITH sample AS MATERIALIZED (SELECT ' ' || words || ' ' AS words FROM bookings ORDER BY id LIMIT $2)
		SELECT array_agg((SELECT count(*) FROM sample WHERE words ~ pattern) ORDER BY position)
		    || (SELECT count(*) FROM sample WHERE words ~ ALL($1))
		FROM unnest($1::text[]) WITH ORDINALITY terms (pattern, position)`,
		patternsOf(terms), sampleSize)
	if err != nil {
		return nil, fmt.Errorf("estimate how common the search terms are: %w", err)
	}
	matches := counts[0]
	var rare []term
	for i, t := range terms {
		if matches[i] < commonInSample {
			rare = append(rare, t)
		}
	}
	if len(rare) == 0 && matches[len(terms)] < commonInSample {
		return terms, nil
	}
	return rare, nil
}
