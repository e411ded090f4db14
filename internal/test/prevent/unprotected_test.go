//go:build long

package prevent_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnUnprotectedMonthHasClashesAtEveryProvider(t *testing.T) {
	t.Parallel()
	m := newMonth(t)
	m.playAll()
	for _, api := range m.providers() {
		isThere := func(c clash) bool { return c.where == api.Name }
		assert.True(t, slices.ContainsFunc(avoidable(m.clashes), isThere), "a clash at %s", api.Name)
	}
	for host, calendar := range m.calendars {
		assert.Zero(t, calendar.Writes(), "nothing is written until an admin asks for it")
		assert.Empty(t, m.acuity.Blocks(host))
		assert.Empty(t, m.calcom.Feeds(host))
	}
	assert.Zero(t, m.calcom.Calls("/confirm"))
	m.Run("check")
}
