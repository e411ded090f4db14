package business

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"slotkeeper/booking"
	"slotkeeper/internal/platform/apperr"
)

// MaxName is how many characters the name of the business, a room or a service, or a location, may have.
const MaxName = 200

// foldName is the form in which names are compared. Unlike a search, it tells accents apart.
func foldName(name string) string {
	// Each booking is compared with each room's services, and for ASCII the quick way gives the same.
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		name = cases.Fold().String(norm.NFKC.String(name))
	} else {
		name = strings.ToLower(name)
	}
	return strings.Join(strings.Fields(name), " ")
}

// phrase returns the words of a text in lower case, with a space before and after each,
// so that one phrase contains another only as whole words.
func phrase(text string) string {
	var spaced strings.Builder
	for _, r := range foldName(text) {
		switch {
		case r > unicode.MaxASCII && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			// These scripts put no spaces between words.
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return " " + strings.Join(strings.Fields(spaced.String()), " ") + " "
}

// HasLocation reports whether a meeting's location has another as whole words, in any case.
func HasLocation(location, words string) bool {
	return strings.Contains(phrase(location), phrase(words))
}

// CleanName returns a name on one line, or says what is wrong with it. what is like "a room's name".
func CleanName(what, typed string) (string, error) {
	name := booking.OneLine(typed)
	if strings.TrimSpace(phrase(name)) == "" {
		return "", apperr.Invalid.Errorf("%s must have a letter or a digit", what)
	}
	if utf8.RuneCountInString(name) > MaxName {
		return "", apperr.Invalid.Errorf("%s can have at most %d characters", what, MaxName)
	}
	return name, nil
}

// CleanOptionalName is CleanName for a name that may be empty.
func CleanOptionalName(what, typed string) (string, error) {
	if booking.OneLine(typed) == "" {
		return "", nil
	}
	return CleanName(what, typed)
}
