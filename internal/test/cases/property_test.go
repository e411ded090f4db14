//go:build long

package cases

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slotkeeper/booking/ledger"
	"slotkeeper/internal/app/auth"
	"slotkeeper/internal/app/demo/bodies"
	"slotkeeper/internal/testkit/seeds"
)

// Each history goes in acts. An act's webhooks are delivered shuffled, with
// repeats, over several connections at once; then staff have their turn.
func TestLedgerEqualsTheModel(t *testing.T) {
	r := serve(t)
	seen := map[string]int{}
	for _, seed := range seeds.Draw(t, 16) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(r.world(t), seed)
			defer func() {
				if t.Failed() {
					t.Logf("to repeat this, set %s=%d; the history:\n%s", seeds.Variable, seed, strings.Join(m.steps, "\n"))
				}
			}()
			for range 4 {
				for range 10 {
					m.step()
				}
				m.tick()
				m.deliverAct()
				m.compare()
				for range 4 {
					m.staffStep()
				}
				m.compare()
			}
			events := len(m.bookingEvents())
			m.sync()
			assert.Empty(t, m.bookingEvents()[events:], "a sync after webhooks that told everything")
			for _, g := range m.guests() {
				seen[m.stateOf(g)]++
			}
		})
	}
	if flag.Lookup("test.run").Value.String() == "" && !seeds.Chosen() {
		assert.Len(t, seen, 7, "the histories reach every state: %v", seen)
	}
}

// deliverAct sends the new webhooks and a few old ones. Now and then a sync overtakes half of them.
func (m *model) deliverAct() {
	var deliveries []delivery
	for _, d := range m.unsent {
		for range 1 + m.rand.IntN(3) {
			deliveries = append(deliveries, d)
		}
	}
	for range min(3, len(m.sent)) {
		deliveries = append(deliveries, m.sent[m.rand.IntN(len(m.sent))])
	}
	m.sent, m.unsent = append(m.sent, m.unsent...), nil
	m.rand.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
	half := len(deliveries) / 2
	m.postAll(m.t, 1+m.rand.IntN(8), deliveries[:half]...)
	if m.rand.IntN(3) == 0 {
		m.sync()
	}
	m.postAll(m.t, 1+m.rand.IntN(8), deliveries[half:]...)
}

// compare checks that the ledger holds just the model's bookings.
func (m *model) compare() {
	describe := func(state, name string, noShow bool, start, end time.Time, hosts []string) string {
		return fmt.Sprint(state, ", ", name, ", no-show ", noShow, ", ", scheduleOf(start, end, hosts))
	}
	want, got := map[string]string{}, map[string]string{}
	for _, g := range m.guests() {
		b := g.booking()
		if m.erased[b.Invitee] {
			b.Invitee.Name = ""
		}
		want[g.uri()] = describe(m.stateOf(g), b.Invitee.Name, g.noShow, b.Start, b.End, emailsOf(b.Hosts))
	}
	for _, meeting := range m.meetings {
		for b, err := range m.Bookings.All(m.t.Context(), auth.Operator, ledger.Filter{Meeting: meeting.uri()}) {
			require.NoError(m.t, err)
			// They gave their name anew, but that is known only if the cancellation arrived first.
			if m.returned[bodies.Person{Name: b.Invitee.Name, Email: b.Invitee.Email}] {
				b.Invitee.Name = ""
			}
			got[b.URI] = describe(stateOf(b), b.Invitee.Name, b.NoShow, *b.StartsAt, *b.EndsAt, hostsOf(b))
		}
	}
	require.Equal(m.t, want, got)
}

// bookingEvents returns the data of all events about this world's bookings.
func (m *model) bookingEvents() []string {
	var found []string
	for _, event := range m.changeLog(m.t) {
		if strings.HasPrefix(event.Type, "booking.") && bytes.Contains(event.Data, []byte(m.name)) {
			found = append(found, string(event.Data))
		}
	}
	return found
}
