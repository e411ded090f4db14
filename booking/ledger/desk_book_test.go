package ledger_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking"
	"slotkeeper/booking/hours"
	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/apperr"
)

// rush is what came of requests that were made all at once.
type rush struct {
	made    int
	repeats int
	refused map[apperr.Kind]int
}

// bookAtOnce makes count requests at once, so that most share their transactions.
func (f *fixture) bookAtOnce(count int, request func(i int) ledger.NewBooking) rush {
	var result rush
	var mu sync.Mutex
	var callers sync.WaitGroup
	for i := range count {
		callers.Go(func() {
			asked := request(i)
			asked.Invitee.Name = fmt.Sprint(asked.Host, asked.Start)
			answer, err := f.Book(f.Context(), asked, "desk")
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err != nil && result.refused == nil:
				result.refused = map[apperr.Kind]int{apperr.KindOf(err): 1}
			case err != nil:
				result.refused[apperr.KindOf(err)]++
			case answer.IsRepeat:
				result.repeats++
			default:
				result.made++
			}
			if err == nil {
				assert.Equal(f, asked.Invitee.Name, answer.Invitee.Name, "each caller gets their own booking")
				assert.Equal(f, active, answer.Status)
			}
		})
	}
	callers.Wait()
	return result
}

func TestRequestsAtOnceFareAsIfTheyCameOneByOne(t *testing.T) {
	f := open(t)
	const hosts = 8
	hostName := func(i int) string { return fmt.Sprint("host", i%hosts) }
	for i := range hosts {
		f.apply(f.confirmed(hostName(i), 0, hostName(i)))
	}
	f.setPool(3, true)
	gap := hours.Minutes(10 * time.Minute)
	require.NoError(t, f.SetHost(t.Context(), "host1@hosts.example", ledger.HostSettings{Gap: &gap}))
	require.NoError(t, f.SetHost(t.Context(), "host2@hosts.example", ledger.HostSettings{AllowOverlap: new(true)}))
	for i := range hosts {
		f.setBusy(hostName(i), outside("x", 7000+100*i, 7060+100*i))
	}
	taken := func(count int) map[apperr.Kind]int { return map[apperr.Kind]int{apperr.Conflict: count} }

	assert.Equal(t, rush{made: hosts - 1, refused: taken(3 * (hosts - 1))},
		f.bookAtOnce(4*(hosts-1), func(i int) ledger.NewBooking { return atDesk(hostName(3+i%(hosts-1)), 1000+i) }),
		"one for each host who allows no overlap")

	assert.Equal(t, rush{made: 3, refused: taken(hosts - 3)}, f.bookAtOnce(hosts, func(i int) ledger.NewBooking {
		asked := atDesk(hostName(i), 2000+i)
		asked.Service = "pool"
		return asked
	}), "as many as the room takes")

	assert.Equal(t, rush{made: 4, refused: taken(4)}, f.bookAtOnce(8, func(i int) ledger.NewBooking {
		return atDesk("host1", 3000+200*(i/2)+60*(i%2))
	}), "one of each pair that leaves no gap")

	assert.Equal(t, rush{made: 4, repeats: 12}, f.bookAtOnce(16, func(i int) ledger.NewBooking {
		asked := atDesk("host2", 4000)
		asked.IdempotencyKey = fmt.Sprint("key", i%4)
		return asked
	}), "one for each key, although the time stays free")

	assert.Equal(t, rush{made: 1, refused: map[apperr.Kind]int{apperr.Unprocessable: hosts - 1}},
		f.bookAtOnce(hosts, func(i int) ledger.NewBooking {
			asked := atDesk(hostName(i), 4500)
			asked.IdempotencyKey = "one for all"
			return asked
		}), "one of the different requests that have the same key")

	assert.Equal(t, rush{made: 6}, f.bookAtOnce(6, func(int) ledger.NewBooking {
		asked := atDesk("host0", 5000)
		asked.Force = true
		return asked
	}), "each forced one is excused from those before it")

	assert.Equal(t, rush{made: 4, refused: map[apperr.Kind]int{apperr.NotFound: 4}},
		f.bookAtOnce(8, func(i int) ledger.NewBooking {
			return atDesk([]string{hostName(i), "nobody"}[i%2], 6000)
		}), "a wrong request fails no other")

	assert.Equal(t, rush{refused: taken(hosts)}, f.bookAtOnce(hosts, func(i int) ledger.NewBooking {
		return atDesk(hostName(i), 7000+100*i)
	}), "each host's busy time is read at that host's own time")

	assert.Empty(t, f.faults())
	assert.Empty(t, f.list(ledger.Filter{Statuses: []booking.Status{conflict}}))
}

func TestRequestsAtOnceKeepTheirActorsAndFailAlone(t *testing.T) {
	f := open(t)
	f.apply(f.confirmed("a", 0, "ann"))
	const requests = 40
	// The database refuses every eighth request, and the caller of every fifth hangs up at some moment.
	_, err := f.db.Exec(t.Context(), `ALTER TABLE slots ADD CHECK (extract(minute FROM starts_at AT TIME ZONE 'UTC') <> 1)`)
	require.NoError(t, err)
	isRefused := func(i int) bool { return i%8 == 1 }
	hangsUp := func(i int) bool { return i%5 == 0 }

	answers := make([]ledger.Booked, requests)
	failures := make([]error, requests)
	var callers sync.WaitGroup
	for i := range requests {
		callers.Go(func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if hangsUp(i) {
				time.AfterFunc(time.Duration(i)*time.Millisecond, cancel)
			}
			asked := atDesk("ann", 120*(i+1)+i%8)
			asked.IdempotencyKey = "each actor's own"
			answers[i], failures[i] = f.Book(ctx, asked, fmt.Sprint("actor ", i))
		})
	}
	callers.Wait()

	for i, answer := range answers {
		switch {
		case hangsUp(i) && failures[i] != nil:
		case isRefused(i):
			assert.ErrorContains(t, failures[i], "check constraint")
		default:
			require.NoError(t, failures[i])
			assert.True(t, answer.StartsAt.Equal(minute(120*(i+1)+i%8)))
			assert.Equal(t, fmt.Sprint("actor ", i), f.get(answer.URI).History[0].Actor)
		}
	}
	assert.Empty(t, f.faults())
}
