//go:build long

package prevent_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slotkeeper/internal/testkit/standin"
)

func TestAProtectedMonthHasNoClashThatABlockCouldHavePrevented(t *testing.T) {
	t.Parallel()
	m := newMonth(t)
	m.protect()
	m.isProtected = true
	m.awaitBlocks()
	m.playAll()

	assert.Empty(t, describe(avoidable(m.clashes)))
	assert.Empty(t, strings.Join(m.turnedAway, "\n"))
	for _, happened := range []string{
		"clashes in a race", "in the end: confirmed request", "in the end: request", "in the end: time off",
		"pairs of requests for a free time", "moved over their own time", "joined a class", "booked by phone",
		"refused for the room alone", "refused at acuity", "refused at calcom", "refused at calendly",
	} {
		assert.Positive(t, m.tally[happened], "the month proves little without: %s", happened)
	}
	m.Run("check")

	// The judge must be able to find fault: each provider in turn stops reading its channel.
	for _, api := range m.providers() {
		mend := m.breakChannel(api)
		clashes := avoidable(m.play(func(workingDay int) { m.bookAt(api, m.wishForTakenTime(api, workingDay)) }))
		t.Logf("%4d avoidable clashes while %s ignores its channel", len(clashes), api.Name)
		assert.NotEmpty(t, clashes, api.Name)
		mend()
	}
}

// breakChannel has a provider stop seeing what Slotkeeper shows it, and returns what undoes that.
func (m *month) breakChannel(api *standin.Server) (mend func()) {
	switch api {
	case m.calendly:
		api.Edit(func() { api.Calendar = nil })
		return func() { api.Edit(func() { api.Calendar = m.readCalendar }) }
	case m.calcom:
		api.Edit(func() { api.FeedsUnreachable = true })
		return func() { api.Edit(func() { api.FeedsUnreachable = false }) }
	}
	for host := range hostCount {
		for _, block := range api.Blocks(host) {
			api.RemoveBlock(block.ID)
		}
	}
	return func() {} // Slotkeeper puts the blocks back
}
