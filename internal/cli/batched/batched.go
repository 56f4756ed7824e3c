// Package batched lets a command work on each record of a fleet by itself, and still make few calls.
package batched

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Store is a state.Store that makes one read and one write at a time on each database,
// each for all the callers who arrived during the last.
type Store struct {
	state.Store

	loads *queues[resource.ID]
	swaps *queues[state.Write]
}

// NewStore returns a store whose calls end with ctx. Its concurrent writes must be to different records.
func NewStore(ctx context.Context, store state.Store) Store {
	return Store{store, newQueues(ctx, store.Load), newQueues(ctx, store.Swap)}
}

// Load implements state.Loader.
func (s Store) Load(ctx context.Context, at resource.Database, ids []resource.ID) []state.Snapshot {
	return s.loads.do(ctx, at, ids)
}

// Swap implements state.Store.
func (s Store) Swap(ctx context.Context, at resource.Database, writes []state.Write) []state.Snapshot {
	return s.swaps.do(ctx, at, writes)
}

// NewLoader is NewStore for the reading half.
func NewLoader(ctx context.Context, from state.Loader) state.Loader {
	return Store{loads: newQueues(ctx, from.Load)}
}

// queues has a queue for each database.
type queues[T any] struct {
	call func(resource.Database, []T) []state.Snapshot

	mu         sync.Mutex
	byDatabase map[resource.Database]*state.Queue[T]
}

func newQueues[T any](ctx context.Context, call func(context.Context, resource.Database, []T) []state.Snapshot) *queues[T] {
	return &queues[T]{
		call:       func(at resource.Database, items []T) []state.Snapshot { return call(ctx, at, items) },
		byDatabase: map[resource.Database]*state.Queue[T]{},
	}
}

func (q *queues[T]) do(ctx context.Context, at resource.Database, items []T) []state.Snapshot {
	q.mu.Lock()
	queue := q.byDatabase[at]
	if queue == nil {
		// The store cuts a call to the size that its service takes.
		queue = &state.Queue[T]{Most: math.MaxInt, Call: func(items []T) ([]state.Snapshot, error) { return q.call(at, items), nil }}
		q.byDatabase[at] = queue
	}
	q.mu.Unlock()
	snapshots, err := queue.Do(ctx, items)
	if err != nil {
		return slices.Repeat([]state.Snapshot{{Err: err}}, len(items))
	}
	return snapshots
}
