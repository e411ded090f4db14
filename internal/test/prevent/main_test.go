//go:build long

// Package prevent_test shows, through the real binary, that double bookings are prevented at every provider.
//
// A clinic (clinic_test.go) has a busy month (month_test.go), in which guests (guests_test.go) book at stand-ins that
// each honor only their own channel. A judge (judge_test.go) counts the clashes, and never asks Slotkeeper.
package prevent_test

import (
	"testing"

	"slotkeeper/internal/testkit/harness"
)

func TestMain(m *testing.M) {
	harness.SetParallel(4) // these tests mostly wait
	harness.Main(m)
}
