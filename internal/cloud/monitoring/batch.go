package monitoring

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// stragglerWait is how long the queries at hand wait for askers that are slow to add theirs.
const stragglerWait = 250 * time.Millisecond

// Batch gathers the queries of several askers, and makes one read of each for all the instances that want it.
// It is safe for concurrent use.
type Batch struct {
	// start begins a read.
	start func(Query, *Read)

	mu      sync.Mutex
	askers  int
	waiting map[Query]*Read
	timer   *time.Timer
}

// Read is one query's answer, which may be yet to come.
type Read struct {
	instances []string
	done      chan struct{}
	result    Result
	err       error
}

// Batch returns a batch of reads up to now. They start when so many askers have each called Done.
func (r *Reader) Batch(ctx context.Context, now time.Time, askers int) *Batch {
	// Points are stamped back from the interval's end. Ending on a whole minute keeps a sample
	// from before a resize from being stamped up to 59 s later, as if it came after.
	end := now.Add(time.Minute - 1).Truncate(time.Minute)
	return &Batch{askers: askers, waiting: map[Query]*Read{}, start: func(q Query, read *Read) {
		defer close(read.done)
		slices.Sort(read.instances)
		read.result, read.err = r.read(ctx, q, slices.Compact(read.instances), now.Add(-q.Span), end, pollPage)
		for _, series := range read.result.series {
			for _, l := range series {
				if last := &l.Points[len(l.Points)-1]; last.Time.After(now) {
					last.Time = now
				}
			}
		}
	}}
}

// Ask adds an instance to a query.
func (b *Batch) Ask(q Query, instance string) *Read {
	b.mu.Lock()
	defer b.mu.Unlock()
	read := b.waiting[q]
	if read == nil {
		read = &Read{done: make(chan struct{})}
		b.waiting[q] = read
	}
	read.instances = append(read.instances, instance)
	return read
}

// Done says that one asker has no more queries.
func (b *Batch) Done() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.askers--; b.askers == 0 {
		b.send()
	} else if b.timer == nil && len(b.waiting) > 0 {
		b.timer = time.AfterFunc(stragglerWait, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.send()
		})
	}
}

func (b *Batch) send() {
	for q, read := range b.waiting {
		go b.start(q, read)
	}
	clear(b.waiting)
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
}

// Wait returns one resource's series. It is shared, so callers leave it as it is.
func (r *Read) Wait(id resource.ID) (observe.Series, error) {
	<-r.done
	return r.result.Of(id), r.err
}
