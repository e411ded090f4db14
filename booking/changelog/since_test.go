package changelog_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/changelog"
	"slotkeeper/internal/testkit/pgtest"
)

func TestSubjectsSinceAreAllOrNone(t *testing.T) {
	t.Parallel()
	log := changelog.New(pgtest.New(t))
	start := time.Now().Truncate(time.Second)
	at := func(minute int) time.Time { return start.Add(time.Duration(minute) * time.Minute) }
	const perMinute = 700
	for minute := range 4 {
		log.Clock = func() time.Time { return at(minute) }
		require.NoError(t, log.Write(t.Context(), func(tx *changelog.Tx) error {
			for i := range perMinute {
				tx.Append("booking.created", changelog.Webhook, fmt.Sprint(minute, "-", i), []byte("{}"))
			}
			return nil
		}))
	}
	count := func(minute, most int) int {
		subjects, complete, err := log.SubjectsSince(t.Context(), at(minute), most)
		require.NoError(t, err)
		if !complete {
			return -1
		}
		return len(subjects)
	}
	assert.Equal(t, 4*perMinute, count(0, 4*perMinute))
	assert.Equal(t, 2*perMinute, count(2, 2*perMinute))
	assert.Equal(t, -1, count(2, 2*perMinute-1))
	assert.Equal(t, 0, count(4, 1))

	_, err := log.Prune(t.Context(), at(1), 4*perMinute)
	require.NoError(t, err)
	assert.Equal(t, -1, count(0, 4*perMinute))
	assert.Equal(t, 2*perMinute, count(2, 4*perMinute))
}
