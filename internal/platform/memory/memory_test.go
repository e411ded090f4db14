package memory

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// goGCPercent is a percentage that this package never sets.
const goGCPercent = 100

// resetCollector gives a test the collector of a new process, and puts the old one back afterwards.
func resetCollector(t *testing.T) {
	percent := debug.SetGCPercent(goGCPercent)
	limit := debug.SetMemoryLimit(-1) // a negative limit only reads it
	runtime.GC()
	t.Cleanup(func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
		state.tuned = false
		state.lastLull = time.Time{}
	})
}

func gcPercent() int { return int(readMetric("/gc/gogc:percent")) }

func collections() uint64 { return readMetric("/gc/cycles/total:gc-cycles") }

// litter is a variable so that what makeGarbage allocates goes to the heap.
var litter []byte

func makeGarbage(megabytes int) {
	for range megabytes {
		litter = make([]byte, 1<<20)
	}
	runtime.KeepAlive(litter)
}

func TestAFloodsGarbageWaitsForALull(t *testing.T) {
	resetCollector(t)
	takeCharge()
	Lull()
	before := collections()

	makeGarbage(40)
	Lull()
	assert.Equal(t, before, collections(), "the heap is still small")

	makeGarbage(40)
	assert.Equal(t, before, collections(), "a batch is under way")
	Lull()
	assert.Equal(t, before+1, collections())
}

func TestTheLimitHoldsIfNoLullComes(t *testing.T) {
	resetCollector(t)
	takeCharge()
	Lull()
	before := collections()
	makeGarbage(400)
	assert.Greater(t, collections(), before)
}

func TestGoCollectsAgainAfterAFlood(t *testing.T) {
	resetCollector(t)
	takeCharge()
	Lull()
	endFloodIfOver(state.lastLull.Add(time.Second / 2))
	assert.Equal(t, onlyAtLimit, gcPercent())
	endFloodIfOver(state.lastLull.Add(2 * time.Second))
	assert.Equal(t, usualGCPercent, gcPercent())

	Lull()
	assert.Equal(t, onlyAtLimit, gcPercent(), "a second flood")
}

func TestAnOperatorsSettingIsLeftAlone(t *testing.T) {
	for name, value := range map[string]string{"GOGC": "100", "GOMEMLIMIT": "1GiB"} {
		t.Run(name, func(t *testing.T) {
			resetCollector(t)
			t.Setenv(name, value)
			Tune()
			Lull()
			assert.Equal(t, goGCPercent, gcPercent())
		})
	}
}
