package ledger_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/ledger"
	"slotkeeper/internal/platform/pg"
	"slotkeeper/internal/testkit/seeds"
)

// The clock runs on through each story, so that rooms and time off change before, during and after
// meetings. Webhooks arrive late and in any order, also on the other side of such a change.
func TestTheLedgerFollowsTheRuleThroughAnyChanges(t *testing.T) {
	t.Parallel()
	var dealtAgain atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d meetings were dealt another unit", dealtAgain.Load())
		if !seeds.Chosen() {
			assert.Positive(t, dealtAgain.Load(), "no story had a run of meetings dealt again")
		}
	})
	for _, seed := range seeds.Draw(t, 4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newPlay(t, seed, day.Add(time.Minute), 6*time.Hour)
			p.changeRoom()
			for range 100 {
				dealtAgain.Add(p.step())
				require.Empty(t, p.faults())
				if len(p.unsent) == 0 {
					p.requireOracle()
				}
				if p.oneIn(20) {
					p.requireNothingToRepair()
				}
			}
			p.requireOracle()
			p.requireRivalsAlike()
			p.requireNothingToRepair()
		})
	}
}

// step makes one change, and counts the meetings that were dealt another unit to make way for others.
func (p *play) step() (dealtAgain int64) {
	if p.oneIn(12) {
		p.now = p.now.Add(time.Duration(1+p.rand.IntN(4)) * tick)
	}
	for range p.rand.IntN(3) {
		pick(p, p.bookAtProvider, p.changeAtProvider)()
	}
	if p.oneIn(10) {
		p.bookRun()
	}
	if p.oneIn(2) {
		pick(p, p.changeRoom, p.changeTimeOff, p.mergeOrSplit, p.setOverlaps,
			p.makeDecision, p.makeDecision, p.workAtDesk, p.workAtDesk)()
		return 0
	}
	before := p.units()
	p.deliver(p.rand.IntN(len(p.unsent) + 1))
	for slot, unit := range p.units() {
		if before[slot] != 0 && before[slot] != unit {
			dealtAgain++
		}
	}
	return dealtAgain
}

// units returns the unit of each active slot in a room, by all else that is stored of it and its bookings.
func (p *play) units() map[string]int {
	type row struct {
		Slot string
		Unit int
	}
	rows, err := pg.Select[row](p.Context(), p.db, `
		SELECT concat(meeting, resource_id / 128, (SELECT max(revised_at) FROM bookings WHERE meeting_id = s.meeting_id)),
		       -resource_id % 128
		FROM slots s WHERE resource_id < 0 AND status = 'active'`)
	require.NoError(p, err)
	units := map[string]int{}
	for _, r := range rows {
		units[r.Slot] = r.Unit
	}
	return units
}

func (f *fixture) requireNothingToRepair() {
	f.Helper()
	stored := func() []string {
		rows, err := pg.Column[string](f.Context(), f.db, `
			SELECT bookings::text FROM bookings
			UNION ALL SELECT seq::text FROM changelog_head
			UNION ALL SELECT concat_ws(' ', meeting, resource_id, starts_at, ends_at, status, capacity) FROM slots
			ORDER BY 1`)
		require.NoError(f, err)
		return rows
	}
	before := stored()
	require.NoError(f, f.Repair(f.Context()))
	require.Equal(f, before, stored())
}

// requireRivalsAlike checks that a booking names the same rivals by itself as in a list.
func (f *fixture) requireRivalsAlike() {
	f.Helper()
	for _, b := range f.list(ledger.Filter{}) {
		require.Equal(f, b.ConflictsWith, f.get(b.URI).ConflictsWith, b.URI)
	}
}

// A change reaches its meetings a page at a time, and each page meets neighbors that it has not reached.
func TestTheRuleHoldsAcrossPagesOfMeetings(t *testing.T) {
	p := newPlay(t, seeds.Draw(t, 1)[0], day.Add(time.Minute), 100*time.Hour)
	for range 1100 {
		p.bookAtProvider()
	}
	p.deliverAll()
	r := &room{name: "suite"}
	p.rooms = append(p.rooms, r)
	for _, change := range []func(){
		func() { p.setRoomVersion(r, roomVersion{capacity: 3, services: []string{"Laser"}}) },
		func() { p.setRoomVersion(r, roomVersion{capacity: 4, locations: []string{"room 1", "street"}}) },
		func() { p.setRoomVersion(r, roomVersion{capacity: 2, services: []string{"Laser", "Talk"}}) },
		p.mergeOrSplit,
	} {
		change()
		p.requireOracle()
		require.Empty(t, p.faults())
	}
	p.requireNothingToRepair()
}
