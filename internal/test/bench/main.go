// Bench measures the built program beside the textbook handler, on one private
// PostgreSQL with fsync on, and prints the table of docs/performance.md. It
// exits 1 if a figure misses what it must reach. It needs Linux, for /proc.
//
//	go run ./internal/test/bench [-only intake,feeds] [-runs 7] [-burst 50000] [-large 1000000]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"slotkeeper/internal/platform/localpg"
)

// group measures some rows of the table.
type group struct {
	name    string
	measure func(*lab)
}

// groups are in the order of the table.
var groups = []group{
	{"intake", measureIntake},
	{"tail", measureTail},
	{"crowds", measureCrowds},
	{"rooms", measureRooms},
	{"desk", measureDesk},
	{"free", measureFreeTimes},
	{"hosts", measureManyHosts},
	{"feeds", measureFeeds},
	{"outbox", measureOutbox},
	{"distant", measureDistant},
	{"pages", measurePages},
	{"blocks", measureBlocks},
	{"footprint", measureFootprint},
	{"chores", measureChores},
	{"sync", measureSync},
	{"scale", measureScale},
	{"upgrade", measureUpgrade},
}

// sizes say how much work is measured.
type sizes struct {
	runs  int
	burst int
	large int
}

func main() {
	localpg.Supervise()
	if databaseURL := os.Getenv(textbookVariable); databaseURL != "" {
		serveTextbook(databaseURL)
	}
	os.Exit(run())
}

func run() (exitCode int) {
	var size sizes
	only := flag.String("only", "", "measure only these groups, separated by commas")
	flag.IntVar(&size.runs, "runs", 7, "interleaved runs of which each figure is the median")
	flag.IntVar(&size.burst, "burst", 50_000, "deliveries in one run of intake")
	flag.IntVar(&size.large, "large", 1_000_000, "bookings in the large ledger")
	flag.Parse()
	if size.runs < 1 || size.burst < minBurst || size.large < smallLedger {
		fmt.Fprintf(os.Stderr, "the smallest sizes are -runs 1 -burst %d -large %d\n", minBurst, smallLedger)
		return 2
	}
	chosen, err := chooseGroups(*only)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	whole := newScope(ctx)
	defer whole.close()
	l := openLab(whole, size)
	printTableHead()
	for _, g := range chosen {
		g.measure(l)
	}
	if l.missed {
		return 1
	}
	return 0
}

// chooseGroups returns the groups that a list with commas names, or all if it is empty.
func chooseGroups(list string) ([]group, error) {
	if list == "" {
		return groups, nil
	}
	var known []string
	for _, g := range groups {
		known = append(known, g.name)
	}
	var chosen []group
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(known, strings.TrimSpace(name))
		if i < 0 {
			return nil, fmt.Errorf("there is no group %q; the groups are %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, groups[i])
	}
	return chosen, nil
}
