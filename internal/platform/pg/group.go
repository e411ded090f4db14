package pg

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// maxGroup is how many calls share one run at most.
const maxGroup = 256

var errGroupPanicked = errors.New("the work that this request shared with others has panicked")

// Group lets calls that wait at the same time share one statement or transaction. One run is
// under way at a time, and takes the calls that came before it began, so none gets an answer
// that is older than itself. There is no timer: a lone call runs at once.
type Group[T any] struct {
	run func(context.Context, []T) error
	// turn is held by the caller who runs the group.
	turn chan struct{}

	mu      sync.Mutex
	waiting []*groupCall[T]
}

type groupCall[T any] struct {
	ctx  context.Context
	item T
	err  error
	done chan struct{}
}

// NewGroup returns a group whose work is run. That gets the items in the order of their calls, and may write
// results into them. If it fails, it must have changed nothing: unless the cause is an outage, it is
// then given each item alone, so that one which the database refuses fails no other.
func NewGroup[T any](run func(ctx context.Context, items []T) error) *Group[T] {
	return &Group[T]{run: run, turn: make(chan struct{}, 1)}
}

// Do returns once a run has dealt with the item. If ctx ends first, an item that still waits is
// withdrawn. One whose run has begun gets its true outcome, and the run ends when all its callers have left.
func (g *Group[T]) Do(ctx context.Context, item T) error {
	call := &groupCall[T]{ctx: ctx, item: item, err: errGroupPanicked, done: make(chan struct{})}
	g.mu.Lock()
	g.waiting = append(g.waiting, call)
	g.mu.Unlock()

	for ctx.Err() == nil {
		select {
		case <-call.done:
			return call.err
		case g.turn <- struct{}{}:
			g.takeTurn(call)
		case <-ctx.Done():
		}
	}
	if g.withdraw(call) {
		return ctx.Err()
	}
	<-call.done
	return call.err
}

// withdraw reports whether the call was still waiting.
func (g *Group[T]) withdraw(call *groupCall[T]) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	index := slices.Index(g.waiting, call)
	if index >= 0 {
		g.waiting = slices.Delete(g.waiting, index, index+1)
	}
	return index >= 0
}

// takeWith removes and returns a call that still waits, and the oldest of the others.
func (g *Group[T]) takeWith(own *groupCall[T]) []*groupCall[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	index := slices.Index(g.waiting, own)
	if index < 0 {
		return nil
	}
	var calls, left []*groupCall[T]
	for i, call := range g.waiting {
		if i < maxGroup-1 || i == index {
			calls = append(calls, call)
		} else {
			left = append(left, call)
		}
	}
	g.waiting = left
	return calls
}

// takeTurn runs the waiting calls, unless the caller's own has been run in the meantime.
func (g *Group[T]) takeTurn(own *groupCall[T]) {
	calls := g.takeWith(own)
	defer func() {
		for _, call := range calls {
			close(call.done)
		}
		<-g.turn
	}()
	if len(calls) == 0 {
		return
	}
	err := g.runTogether(calls)
	mayBeOnesFault := err != nil && len(calls) > 1 && !IsOutage(err)
	for i, call := range calls {
		if mayBeOnesFault {
			err = g.runTogether(calls[i : i+1])
		}
		call.err = err
	}
}

// runTogether runs calls under a context that ends when all of theirs have.
func (g *Group[T]) runTogether(calls []*groupCall[T]) error {
	if len(calls) == 1 {
		return g.run(calls[0].ctx, []T{calls[0].item})
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var gone atomic.Int64
	items := make([]T, len(calls))
	for i, call := range calls {
		items[i] = call.item
		stop := context.AfterFunc(call.ctx, func() {
			if gone.Add(1) == int64(len(calls)) {
				cancel()
			}
		})
		defer stop()
	}
	return g.run(ctx, items)
}
