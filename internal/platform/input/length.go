package input

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// longestLength stands for any longer one, which a Duration might not hold.
	longestLength = 200 * 365 * day
)

var (
	lengthUnits = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day,
		"w": 7 * day, "week": 7 * day,
	}
	// lengthPart matches a number and its unit, which is a word that may be in the plural, or else a letter.
	lengthPart = regexp.MustCompile(`(\d+(?:\.\d+)?)\s*(?:(second|sec|minute|min|hour|hr|day|week)s?|([smhdw]))\s*`)
)

// Length reads a length of time such as 24h, 1h30m or "2 days", and reports whether text is one. It can be negative.
func Length(text string) (time.Duration, bool) {
	word := Word(text)
	if length, err := time.ParseDuration(word); err == nil {
		return length, true
	}
	if word == "" || lengthPart.ReplaceAllString(word, "") != "" {
		return 0, false
	}
	var nanoseconds float64
	for _, part := range lengthPart.FindAllStringSubmatch(word, -1) {
		count, _ := strconv.ParseFloat(part[1], 64) // at worst it is infinite, which is capped below
		nanoseconds += count * float64(lengthUnits[part[2]+part[3]])
	}
	return time.Duration(min(math.Round(nanoseconds), float64(longestLength))), true
}

// Ago reads a time ago, such as 2h or "30 days ago", and reports whether text is one.
func Ago(text string) (time.Time, bool) {
	ago, isLength := Length(strings.TrimSuffix(Word(text), "ago"))
	if !isLength {
		return time.Time{}, false
	}
	return time.Now().Add(-ago.Abs()), true
}
