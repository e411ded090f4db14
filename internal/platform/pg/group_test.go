package pg_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"slotkeeper/internal/platform/pg"
)

// heldGroup is a group whose first run has begun, and lasts until release.
type heldGroup struct {
	group *pg.Group[string]
	gate  chan struct{}
	runs  [][]string
}

func holdGroup(t *testing.T, run func(context.Context, []string) error) *heldGroup {
	h := &heldGroup{gate: make(chan struct{})}
	h.group = pg.NewGroup(func(ctx context.Context, items []string) error {
		if items[0] == "first" {
			<-h.gate
			return nil
		}
		h.runs = append(h.runs, items)
		return run(ctx, items)
	})
	h.call(t.Context(), "first")
	return h
}

// call returns once the call waits. Its outcome comes through the channel.
func (h *heldGroup) call(ctx context.Context, item string) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		defer func() {
			if recover() != nil {
				outcome <- errors.New("panicked")
			}
		}()
		outcome <- h.group.Do(ctx, item)
	}()
	synctest.Wait()
	return outcome
}

func (h *heldGroup) release() {
	close(h.gate)
	synctest.Wait()
}

func TestWaitingCallsShareARunWithoutThoseWhoLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := holdGroup(t, func(context.Context, []string) error { return nil })
		leaving, leave := context.WithCancel(t.Context())
		a, b, c := h.call(t.Context(), "a"), h.call(leaving, "b"), h.call(t.Context(), "c")
		leave()
		assert.ErrorIs(t, <-b, context.Canceled)
		h.release()
		assert.NoError(t, errors.Join(<-a, <-c))
		assert.Equal(t, [][]string{{"a", "c"}}, h.runs)
	})
}

func TestARefusedItemFailsNoOtherAndAnOutageIsNotTriedAgain(t *testing.T) {
	refusal := errors.New("refused")
	for failure, othersGet := range map[error]error{refusal: nil, io.EOF: io.EOF} {
		synctest.Test(t, func(t *testing.T) {
			h := holdGroup(t, func(_ context.Context, items []string) error {
				if slices.Contains(items, "bad") {
					return failure
				}
				return nil
			})
			bad, good := h.call(t.Context(), "bad"), h.call(t.Context(), "good")
			h.release()
			assert.Equal(t, failure, <-bad)
			assert.Equal(t, othersGet, <-good)
		})
	}
}

func TestARunEndsOnlyWhenAllItsCallersHaveLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := holdGroup(t, func(ctx context.Context, _ []string) error {
			<-ctx.Done()
			return ctx.Err()
		})
		early, leaveEarly := context.WithCancel(t.Context())
		late, leaveLate := context.WithCancel(t.Context())
		a, b := h.call(early, "a"), h.call(late, "b")
		h.release()
		leaveEarly()
		synctest.Wait()
		assert.Empty(t, a, "its work may yet be done, so it is not told that it failed")
		leaveLate()
		assert.ErrorIs(t, <-a, context.Canceled)
		assert.ErrorIs(t, <-b, context.Canceled)
	})
}

func TestAPanicFailsItsRunAndNoLaterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := holdGroup(t, func(_ context.Context, items []string) error {
			if len(items) > 1 {
				panic("a bug")
			}
			return nil
		})
		a, b := h.call(t.Context(), "a"), h.call(t.Context(), "b")
		h.release()
		assert.ErrorContains(t, <-a, "panicked")
		assert.ErrorContains(t, <-b, "panicked")
		assert.NoError(t, <-h.call(t.Context(), "c"))
	})
}
