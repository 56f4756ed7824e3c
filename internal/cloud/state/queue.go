package state

import (
	"context"
	"runtime"
	"slices"
	"sync"
)

// Queue makes one call at a time, each for all the records that were asked for during the last.
// It is safe for concurrent use.
type Queue[T any] struct {
	// Call returns a snapshot for each item. It has no caller's context, so that one who gives up fails no other.
	Call func([]T) ([]Snapshot, error)
	// Most bounds the items of one call. No caller may bring more.
	Most int

	mu      sync.Mutex
	waiting []*request[T]
	running bool
}

// request is one caller's items. The rest is the caller's to read once done is closed.
type request[T any] struct {
	caller context.Context
	items  []T
	done   chan struct{}

	results []Snapshot
	err     error
}

// Do waits until Call has been made for the items, perhaps together with those of other callers.
func (q *Queue[T]) Do(ctx context.Context, items []T) ([]Snapshot, error) {
	r := &request[T]{caller: ctx, items: items, done: make(chan struct{})}
	q.mu.Lock()
	if q.waiting = append(q.waiting, r); !q.running {
		q.running = true
		go q.drain()
	}
	q.mu.Unlock()
	select {
	case <-r.done:
		return r.results, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (q *Queue[T]) drain() {
	runtime.Gosched() // Callers who are ready to run can join the first call.
	for requests, items := q.take(); requests != nil; requests, items = q.take() {
		results, err := q.Call(items)
		for _, r := range requests {
			if r.err = err; err == nil {
				r.results, results = results[:len(r.items)], results[len(r.items):]
			}
			close(r.done)
		}
	}
}

// take returns the next requests whose callers are still waiting. If there are none, the drain must end.
func (q *Queue[T]) take() (requests []*request[T], items []T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(r *request[T]) bool { return r.caller.Err() != nil })
	for ; len(q.waiting) > 0 && len(items)+len(q.waiting[0].items) <= q.Most; q.waiting = q.waiting[1:] {
		requests, items = append(requests, q.waiting[0]), append(items, q.waiting[0].items...)
	}
	q.running = requests != nil
	return requests, items
}
