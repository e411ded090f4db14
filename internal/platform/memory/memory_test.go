package memory

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// goGCPercent is a percentage that this package never sets.
const goGCPercent = 100

// asNewProcess runs a test on a fake clock with an untuned collector, and puts the old one back afterwards.
func asNewProcess(t *testing.T, test func(*testing.T)) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	percent := debug.SetGCPercent(goGCPercent)
	limit := debug.SetMemoryLimit(-1) // a negative limit only reads it
	runtime.GC()
	synctest.Test(t, test)
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(limit)
	state.tuned = false
	state.lastLull = time.Time{}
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
	asNewProcess(t, func(t *testing.T) {
		Tune(t.Context())
		Lull()
		before := collections()

		makeGarbage(40)
		Lull()
		assert.Equal(t, before, collections(), "the heap is still small")

		makeGarbage(40)
		assert.Equal(t, before, collections(), "a batch is under way")
		Lull()
		assert.Equal(t, before+1, collections())
	})
}

func TestTheLimitHoldsIfNoLullComes(t *testing.T) {
	asNewProcess(t, func(t *testing.T) {
		Tune(t.Context())
		Lull()
		before := collections()
		makeGarbage(400)
		assert.Greater(t, collections(), before)
	})
}

func TestGoCollectsAgainAfterEachFlood(t *testing.T) {
	asNewProcess(t, func(t *testing.T) {
		Tune(t.Context())
		for range 2 {
			for range 10 {
				Lull()
				time.Sleep(700 * time.Millisecond)
				synctest.Wait()
				assert.Equal(t, onlyAtLimit, gcPercent())
			}
			time.Sleep(2 * time.Second)
			synctest.Wait()
			assert.Equal(t, usualGCPercent, gcPercent())
		}
	})
}

func TestAnOperatorsSettingIsLeftAlone(t *testing.T) {
	for name, value := range map[string]string{"GOGC": "100", "GOMEMLIMIT": "1GiB"} {
		asNewProcess(t, func(t *testing.T) {
			t.Setenv(name, value)
			Tune(t.Context())
			Lull()
			assert.Equal(t, goGCPercent, gcPercent(), name)
		})
	}
}
