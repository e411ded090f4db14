package timegrid

import (
	"testing"
	"time"

	"slotkeeper/booking"

	"github.com/stretchr/testify/assert"
)

func TestCutMakesNoSlivers(t *testing.T) {
	cut := func(span booking.Period) []booking.Period {
		return Axis(hours(8, 18)).Cut(span, time.Hour, 30*time.Minute)
	}
	assert.Equal(t, []booking.Period{hours(8.5, 9), hours(9, 10), hours(10, 10.5)}, cut(hours(8.5, 10.5)))
	assert.Equal(t, []booking.Period{hours(8.75, 10), hours(10, 11.25)}, cut(hours(8.75, 11.25)))
}
