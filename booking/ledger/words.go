package ledger

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"slotkeeper/booking"
	"slotkeeper/booking/business"
	"slotkeeper/internal/platform/input"
)

// This file makes the column bookings.words, by which searches and filters find a booking. It follows from
// the record alone, and is written with it. A change here needs a migration that starts IndexOlderBookings.

// These bound the column. Only the start of a word is ever searched, and a name has few words.
const (
	maxWordRunes = 32
	// maxWords is for one text, and maxGuestWords for all of a booking's other guests.
	maxWords      = 24
	maxGuestWords = 3 * booking.MaxGuests
	maxTails      = 64
)

// A word that is not from a name or an address begins with a mark, which no search for text can have.
const (
	// phoneMark comes before a national number, which is followed by + and the country if that is known.
	phoneMark = "#"
	// phoneEndMark comes before a number that is written backwards, so that its last digits are its start.
	phoneEndMark = "<"
	serviceMark  = "="
	roomMark     = "@"
	metadataMark = "%"
	noShowWord   = "!no-show"
)

// searchWords returns the value of bookings.words, which has spaces between the words.
func searchWords(record *booking.Record) string {
	details := record.Details()
	words := append(inviteeWords(&details), guestWords(details.Guests)...)
	if service := details.ServiceName(); service != "" {
		words = append(words, serviceWord(service))
	}
	for _, room := range record.MeetingState.Rooms {
		words = append(words, roomWord(room.ID))
	}
	if record.NoShow() {
		words = append(words, noShowWord)
	}
	words = append(words, metadataWords(details.Metadata)...)
	return strings.Join(words, " ")
}

// inviteeWords begin with those of the address, on which emailTerm relies.
func inviteeWords(details *booking.Details) []string {
	words := textWords(details.Invitee.Email + " " + details.Invitee.Name)
	words = append(words, unspacedTails(details.Invitee.Name)...)
	for _, written := range details.Phones() {
		phone := input.ParsePhone(written)
		words = append(words, phoneWord(phone), phoneEndWord(phone.Country+phone.National))
	}
	return words
}

func phoneWord(phone input.Phone) string {
	if phone.Country == "" {
		return phoneMark + phone.National
	}
	return phoneMark + phone.National + "+" + phone.Country
}

func phoneEndWord(digits string) string {
	backwards := []byte(digits)
	slices.Reverse(backwards)
	return phoneEndMark + string(backwards)
}

func serviceWord(name string) string { return serviceMark + business.ServiceKey(name) }

func roomWord(id booking.RoomID) string { return roomMark + strconv.Itoa(int(id)) }

// textWords returns the words by which a name or an address is found.
func textWords(text string) []string {
	folded := input.Fold(text)
	if strings.Contains(folded, "'") {
		folded += " " + strings.ReplaceAll(folded, "'", "") // O'Brien is found as obrien too
	}
	return splitWords(folded)
}

func guestWords(guests []string) []string {
	var words []string
	for _, guest := range guests {
		words = append(words, textWords(guest)...)
		words = append(words, unspacedTails(guest)...)
	}
	slices.Sort(words)
	return firstN(slices.Compact(words), maxGuestWords)
}

// splitWords returns the distinct words of a folded text, within maxWords and maxWordRunes.
func splitWords(folded string) []string {
	var words []string
	for word := range strings.FieldsFuncSeq(folded, isSeparator) {
		// A word has at least as many bytes as runes, so a short one need not be converted.
		if len(word) > maxWordRunes {
			word = string(firstN([]rune(word), maxWordRunes))
		}
		if len(words) < maxWords && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func isSeparator(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }

// unspacedScripts are those in which a name's parts are written with no space between them.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

func isUnspaced(r rune) bool { return r > unicode.MaxLatin1 && unicode.In(r, unspacedScripts...) }

// endsHangulSyllable is true of the vowels and final consonants into which folding takes a syllable apart.
func endsHangulSyllable(r rune) bool { return r >= 0x1160 && r <= 0x11ff }

// unspacedTails returns what follows each place in a name at which a part may begin with no space before it.
// Any stretch of the name is the start of one of them. Spaces that the guest did type are left out.
func unspacedTails(name string) []string {
	if !strings.ContainsFunc(name, isUnspaced) {
		return nil
	}
	var letters []rune
	for word := range strings.FieldsFuncSeq(input.Fold(name), isSeparator) {
		if strings.ContainsFunc(word, isUnspaced) {
			letters = append(letters, []rune(word)...)
		}
	}
	var tails []string
	for i, letter := range letters {
		mayBegin := isUnspaced(letter) || i > 0 && isUnspaced(letters[i-1])
		if mayBegin && !endsHangulSyllable(letter) && len(tails) < maxTails {
			tails = append(tails, string(firstN(letters[i:], maxWordRunes)))
		}
	}
	return tails
}
