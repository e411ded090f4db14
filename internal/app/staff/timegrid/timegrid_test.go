package timegrid

import (
	"math/rand/v2"
	"testing"
	"time"

	"slotkeeper/booking"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var midnight = time.Date(2027, 11, 7, 4, 0, 0, 0, time.UTC)

func hours(from, to float64) booking.Period {
	return booking.Period{
		Start: midnight.Add(time.Duration(from * float64(time.Hour))),
		End:   midnight.Add(time.Duration(to * float64(time.Hour))),
	}
}

func TestFitCoversWholeHoursWithinTheDay(t *testing.T) {
	assert.Equal(t, Axis(hours(8, 20)), Fit(hours(0, 24), hours(8, 18), hours(19, 19.25)))
	assert.Len(t, Fit(hours(0, 25), hours(-3, 30)).Hours(), 25)
	assert.Equal(t, Axis(hours(22, 23.5)), Fit(hours(0, 23.5), hours(22.5, 23.25)))
}

func TestOnlyOverlapsShareTheBreadth(t *testing.T) {
	spans := []booking.Period{hours(11.5, 12.5), hours(10, 11), hours(10.5, 11.5)}
	boxes := Axis(hours(8, 18)).Arrange(spans, 15*time.Minute)
	assert.InDelta(t, 1, boxes[0].Breadth, 1e-9)
	assert.InDelta(t, 0.2, boxes[1].Along, 1e-9)
	assert.InDelta(t, 0.1, boxes[1].Length, 1e-9)
	assert.Equal(t, []float64{0, 0.5}, []float64{boxes[1].Across, boxes[2].Across})
}

func TestNoBoxHidesAnother(t *testing.T) {
	const slack = 1e-9
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		spans := make([]booking.Period, 1+random.IntN(20))
		for i := range spans {
			start := random.Float64()*25 - 1
			spans[i] = hours(start, max(start, 0)+random.Float64()*2)
		}
		boxes := Fit(hours(0, 24), spans...).Arrange(spans, 20*time.Minute)
		for i, a := range boxes {
			require.Positive(t, a.Length)
			require.LessOrEqual(t, a.Along+a.Length, 1+slack)
			for _, b := range boxes[:i] {
				along := a.Along+slack < b.Along+b.Length && b.Along+slack < a.Along+a.Length
				across := a.Across+slack < b.Across+b.Breadth && b.Across+slack < a.Across+a.Breadth
				require.False(t, along && across, "%+v covers %+v", a, b)
			}
		}
	}
}
