// Package memory decides when garbage is collected.
package memory

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// usualGCPercent lets the small heap triple between collections, which saves a tenth of the work under load.
	usualGCPercent = 200
	// onlyAtLimit is the percentage at which Go collects only to stay within the limit.
	onlyAtLimit = -1
	// limitBytes has Go collect harder before a flood could outgrow a 256 MB container.
	limitBytes = 160 << 20
	// floodHeapBytes is the size of the heap from which Lull collects. A larger one does not shorten answers further.
	floodHeapBytes = 64 << 20
	// quietBytes is the most that the program allocates in a second with nothing to do.
	quietBytes = 256 << 10
	// garbageBytes is the least that is worth a collection.
	garbageBytes = 1 << 20
)

// state is the collector's, of which a process has one.
var state struct {
	sync.Mutex
	// tuned says that Tune has set the collector up.
	tuned bool
	// lastLull is zero except during a flood.
	lastLull time.Time
}

// Tune sets up the collector, and watches it until ctx ends. It does nothing if GOGC or GOMEMLIMIT is set.
func Tune(ctx context.Context) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	state.Lock()
	defer state.Unlock()
	state.tuned = true
	debug.SetGCPercent(usualGCPercent)
	debug.SetMemoryLimit(limitBytes)
	go watch(ctx)
}

// Lull marks the pause after a large batch of a flood, and collects if that is due. While
// such calls keep coming, Go collects at no other time unless the limit is near. A collection during
// a batch must mark that batch too, and competes with it and with the answers to webhooks for a core.
func Lull() {
	state.Lock()
	defer state.Unlock()
	if !state.tuned {
		return
	}
	if state.lastLull.IsZero() {
		debug.SetGCPercent(onlyAtLimit)
	}
	state.lastLull = time.Now()
	if readMetric("/memory/classes/heap/objects:bytes") > floodHeapBytes {
		runtime.GC()
	}
}

// watch notices the end of a flood, and gives the system back what the start or a burst has
// left behind. By itself Go takes minutes to do so, and keeps 8 MB of heap for good.
func watch(ctx context.Context) {
	var secondAgo, atLastReturn uint64
	tick := time.Tick(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		endFloodIfOver()
		allocated := readMetric("/gc/heap/allocs:bytes")
		if allocated-secondAgo < quietBytes && allocated-atLastReturn > garbageBytes {
			debug.FreeOSMemory()
			atLastReturn = allocated
		}
		secondAgo = allocated
	}
}

// endFloodIfOver hands collecting back to Go if the last lull was more than a second ago.
func endFloodIfOver() {
	state.Lock()
	defer state.Unlock()
	if !state.lastLull.IsZero() && time.Since(state.lastLull) > time.Second {
		state.lastLull = time.Time{}
		debug.SetGCPercent(usualGCPercent)
	}
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
