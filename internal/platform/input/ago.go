package input

import (
	"strings"
	"time"
)

// Ago reads a time ago, such as 2h, and reports whether text is one.
func Ago(text string) (time.Time, bool) {
	ago, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil {
		return time.Time{}, false
	}
	return time.Now().Add(-ago.Abs()), true
}
