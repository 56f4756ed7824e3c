package spanner

import (
	"context"
	"slices"
	"sync"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
)

// queue runs one transaction at a time on a database, each for all the writes that arrived during the last.
type queue struct {
	// transact has no caller's context, so that one who gives up fails no other.
	transact func([]state.Write) ([]state.Snapshot, error)

	mu      sync.Mutex
	waiting []*request
	running bool
}

// request is one caller's writes. The rest is the caller's to read once done is closed.
type request struct {
	caller context.Context
	writes []state.Write
	done   chan struct{}

	results []state.Snapshot
	err     error
}

// submit waits until transact has been run on the writes, perhaps together with those of other callers.
func (q *queue) submit(ctx context.Context, writes []state.Write) ([]state.Snapshot, error) {
	r := &request{caller: ctx, writes: writes, done: make(chan struct{})}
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

func (q *queue) drain() {
	for requests, writes := q.take(); requests != nil; requests, writes = q.take() {
		results, err := q.transact(writes)
		for _, r := range requests {
			if r.err = err; err == nil {
				r.results, results = results[:len(r.writes)], results[len(r.writes):]
			}
			close(r.done)
		}
	}
}

// take returns the next requests whose callers are still waiting. If there are none, the drain must end.
func (q *queue) take() (requests []*request, writes []state.Write) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(r *request) bool { return r.caller.Err() != nil })
	for ; len(q.waiting) > 0 && len(writes)+len(q.waiting[0].writes) <= mostWrites; q.waiting = q.waiting[1:] {
		requests, writes = append(requests, q.waiting[0]), append(writes, q.waiting[0].writes...)
	}
	q.running = requests != nil
	return requests, writes
}
