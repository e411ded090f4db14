package input_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slotkeeper/internal/platform/input"
)

func TestATimeAgoAsPeopleTypeIt(t *testing.T) {
	const day = 24 * time.Hour
	for typed, want := range map[string]time.Duration{
		"720h":              30 * day,
		"-2h":               2 * time.Hour,
		" 2H\r\n":           2 * time.Hour,
		"30d":               30 * day,
		"30 Days ago":       30 * day,
		"1.5 days":          36 * time.Hour,
		"1 hour 30 minutes": 90 * time.Minute,
		"99999999 weeks":    200 * 365 * day,
	} {
		then, isAgo := input.Ago(typed)
		assert.True(t, isAgo, typed)
		assert.WithinDuration(t, time.Now().Add(-want), then, time.Minute, typed)
	}
	for _, typed := range []string{"", "ago", "30", "1 month", "2027-03-01", "3 March", "2h later"} {
		_, isAgo := input.Ago(typed)
		assert.False(t, isAgo, typed)
	}
}
