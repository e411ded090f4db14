package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
)

var errAbandoned = errors.New("the query was given up, since another task of the request has panicked")

// Together runs tasks that do not depend on each other, and returns the first error in their order.
//
// Under WithReads they take turns: each runs until it waits for the database, and then their queries go as one
// batch. So they take as many round trips as the longest of them. Only one runs at a time, so they can share
// variables, but none may hold a lock while it reads. Under any other context they run one after another.
func Together(ctx context.Context, tasks ...func() error) error {
	r := readsOf(ctx)
	if r == nil {
		return inOrder(tasks)
	}
	ownWait := r.wait
	defer func() { r.wait = ownWait }()

	errs := make([]error, len(tasks))
	turns := make([]func() (struct{}, bool), len(tasks))
	for i, task := range tasks {
		takeTurn, stop := iter.Pull(func(yield func(struct{}) bool) {
			defer keepStack()
			var wait func()
			wait = func() {
				yield(struct{}{})
				r.wait = wait // other tasks have run meanwhile
			}
			r.wait = wait
			errs[i] = task()
		})
		defer stop()
		turns[i] = takeTurn
	}
	for {
		turns = slices.DeleteFunc(turns, func(takeTurn func() (struct{}, bool)) bool {
			_, waits := takeTurn()
			return !waits
		})
		if len(turns) == 0 {
			return cmp.Or(errs...)
		}
		ownWait()
	}
}

// keepStack adds to a task's panic where it happened. iter.Pull passes on only the value.
func keepStack() {
	if cause := recover(); cause != nil {
		panic(fmt.Sprintf("%v\n\n%s", cause, debug.Stack()))
	}
}

func inOrder(tasks []func() error) error {
	for _, task := range tasks {
		if err := task(); err != nil {
			return err
		}
	}
	return nil
}

// Into returns a task for Together that stores what read returns.
func Into[T any](result *T, read func() (T, error)) func() error {
	return func() error {
		var err error
		*result, err = read()
		return err
	}
}

// Read is Into for a function that takes only a context.
func Read[T any](ctx context.Context, result *T, read func(context.Context) (T, error)) func() error {
	return Into(result, func() (T, error) { return read(ctx) })
}

// Map calls read for all items Together, and returns the results in their order.
func Map[Item, Result any](ctx context.Context, items []Item, read func(Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	tasks := make([]func() error, len(items))
	for i, item := range items {
		tasks[i] = Into(&results[i], func() (Result, error) { return read(item) })
	}
	if err := Together(ctx, tasks...); err != nil {
		return nil, err
	}
	return results, nil
}
