package ledger

import (
	"hash/fnv"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/input"
)

// The filters by e-mail and by metadata are exact, and words are not: they lack an address's punctuation,
// and have only a digest of metadata. So the words find candidates, and Filter.matchesExactly decides.

const (
	// maxMetadataWords bounds a booking's words. One with more keys has manyKeysWord, and is always a candidate.
	maxMetadataWords = 200
	manyKeysWord     = "!many-keys"
)

func metadataWord(key, value string) string {
	digest := fnv.New64a()
	digest.Write([]byte(key + "\x00" + value))
	return metadataMark + strconv.FormatUint(digest.Sum64(), 36)
}

func metadataWords(metadata map[string]string) []string {
	if len(metadata) > maxMetadataWords {
		return []string{manyKeysWord}
	}
	var words []string
	for key, value := range metadata {
		words = append(words, metadataWord(key, value))
	}
	slices.Sort(words)
	return words
}

// emailTerm matches the bookings whose words begin with those of an address, as an invitee's do.
func emailTerm(email string) term {
	words := splitWords(input.Fold(email))
	if len(words) == 0 {
		return wholeWord(roomMark) // no booking has the mark alone
	}
	var lookups []string
	for _, word := range words {
		lookups = append(lookups, wholeWord(word).lookup)
	}
	return term{
		pattern: "^ " + regexp.QuoteMeta(strings.Join(words, " ")) + " ",
		lookup:  "(" + strings.Join(lookups, " & ") + ")",
	}
}

// exactTerms returns the terms that find the candidates for the filter's e-mail and metadata.
func (f Filter) exactTerms() []term {
	var terms []term
	if f.Email != "" {
		terms = append(terms, emailTerm(f.Email))
	}
	for key, value := range f.Metadata {
		terms = append(terms, anyOf([]term{wholeWord(metadataWord(key, value)), wholeWord(manyKeysWord)}))
	}
	return terms
}

func (f Filter) hasExactTerms() bool { return f.Email != "" || len(f.Metadata) > 0 }

func (f Filter) matchesExactly(b booking.Booking) bool {
	for key, wanted := range f.Metadata {
		if value, has := b.Metadata[key]; !has || value != wanted {
			return false
		}
	}
	return f.Email == "" || comparableEmail(b.Invitee.Email) == comparableEmail(f.Email)
}

// comparableEmail is the same whether an accent came as part of its letter or as a mark after it.
func comparableEmail(email string) string { return norm.NFC.String(booking.NormalEmail(email)) }
