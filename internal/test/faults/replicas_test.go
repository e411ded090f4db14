//go:build faults && linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"slotkeeper/internal/testkit/wait"

	"github.com/stretchr/testify/assert"
)

// shuffled tells the story with each hundred deliveries in an order of its own.
func shuffled(seed uint64) func(int) delivery {
	order := rand.New(rand.NewPCG(seed, 3)).Perm(100)
	return func(n int) delivery { return nth(n - n%100 + order[n%100]) }
}

func TestThreeReplicasBehindPgBouncer(t *testing.T) {
	t.Parallel()
	var (
		mu       sync.Mutex
		received = map[string]int{}
	)
	destination := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		received[r.URL.Path+r.Header.Get("webhook-id")]++
	}))
	t.Cleanup(destination.Close)

	first := newServer(t, databaseURL(startPostgres(t).startPgBouncer()))
	// There are more destinations than connections for them, so they share round trips.
	var paths []string
	for n := range 6 {
		name := fmt.Sprint("crm", n)
		path := "/" + name + "/"
		paths = append(paths, path)
		first.Run("destination", "add", name, "--kind", "webhook", "--url", destination.URL+path, "--allow-private")
	}
	replicas := []*server{first, first.replica(), first.replica()}
	for _, s := range replicas {
		s.Launch()
	}
	var streams []*traffic
	for _, s := range replicas {
		s.WaitForDatabase()
	}
	for i, s := range replicas {
		streams = append(streams, startTrafficWith(s, steadyPace, shuffled(uint64(i))))
	}
	streams[0].waitForAcks(300)
	// What a replica has spooled is on its own disk, and waits for its return.
	wait.For(t, "an empty spool", func() bool { return !first.spooled() })
	first.Kill()
	streams[1].waitForAcks(300)
	// The replicas share one inbox, which need never be empty while any stream goes on.
	for _, tr := range streams[1:] {
		tr.stop()
	}
	if first.spooled() {
		first.Start()
		streams[0].stop()
		first.Settle()
	}
	for i, tr := range streams[1:] {
		tr.assertAllAcknowledged(time.Time{})
		replicas[i+1].Settle()
	}
	var owed []string
	for _, change := range replicas[1].verify(streams...) {
		for _, path := range paths {
			owed = append(owed, path+change.ID)
		}
	}

	repeats := 0
	wait.For(t, "the others to take over the sends", func() bool {
		mu.Lock()
		defer mu.Unlock()
		repeats = 0
		return !slices.ContainsFunc(owed, func(message string) bool {
			repeats += received[message] - 1
			return received[message] == 0
		})
	})
	t.Log(repeats, "of", len(owed), "messages were sent twice")
	assert.Less(t, repeats, len(owed)/4, "only sends that the kill cut short may repeat")
}

func TestAFailoverToASynchronousStandby(t *testing.T) {
	t.Parallel()
	for name, beforehand := range map[string]func(*server, *traffic, *postgres){
		"the primary dies": func(*server, *traffic, *postgres) {},
		// Commits that time out meanwhile become visible on the primary alone.
		"the primary loses its standby and then dies": func(s *server, tr *traffic, standby *postgres) {
			standby.stop()
			wait.For(s.t, "the spool", s.spooled)
			tr.waitForAcks(800)
		},
	} {
		t.Run(name, func(t *testing.T) {
			primary := startPostgres(t)
			standby := primary.startStandby()
			// The standby comes first, so that it has to be passed over.
			s := startServer(t, databaseURL(standby.address+","+primary.address))
			tr := startTraffic(s)
			tr.waitForAcks(100)
			beforehand(s, tr, standby)
			primary.kill()
			tr.waitForAcks(50)
			if !standby.process.Alive() {
				standby.start()
			}
			standby.tool("pg_ctl", "-D", "data", "promote")
			tr.waitForAcks(100)
			s.verify(tr)
			tr.assertAllAcknowledged(time.Time{})
		})
	}
}
