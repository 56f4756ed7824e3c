package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

const (
	// stragglerWait is how long the resizes at hand wait for more before they go ahead.
	stragglerWait = time.Second
	// concurrentResizes covers what one project's admin quota allows, so that those take one wave.
	concurrentResizes = 200
)

// resizeTogether carries out the jobs that resize, once all have come, so that the most urgent can have the admin quota.
// If the poll stalls on a straggler, those at hand go ahead. A nil job only shows that it has not stalled.
func resizeTogether(ctx context.Context, s *scaler.Scaler, jobs <-chan *scaler.Job) {
	var resizing sync.WaitGroup
	defer resizing.Wait()
	for open := true; open; {
		var ready []*scaler.Job
		ready, open = gather(jobs)
		resizing.Go(func() { resizeAll(ctx, s, ready) })
	}
	s.Counters.SendAhead() // A fleet's counts leave while its resizes wait.
}

// gather returns the jobs that come until the poll stalls or ends.
func gather(jobs <-chan *scaler.Job) (ready []*scaler.Job, open bool) {
	for {
		select {
		case j, open := <-jobs:
			if !open {
				return ready, false
			} else if j != nil {
				ready = append(ready, j)
			}
		case <-time.After(stragglerWait):
			return ready, true
		}
	}
}

func resizeAll(ctx context.Context, s *scaler.Scaler, jobs []*scaler.Job) {
	slices.SortStableFunc(jobs, func(a, b *scaler.Job) int { return cmp.Compare(urgency(b.Decision), urgency(a.Decision)) })
	for _, j := range jobs {
		s.Admit(j)
	}
	var resizing errgroup.Group
	resizing.SetLimit(concurrentResizes)
	for _, j := range jobs {
		resizing.Go(func() error { return s.Act(ctx, j).Err })
	}
	_ = resizing.Wait() // Each job keeps its own error.
}

// urgency puts scale-outs first: those that people ordered, then the rest by how far a metric is over its target.
func urgency(d *decide.Decision) float64 {
	const ordered = 1e6
	if d.Wanted <= d.Current {
		return 0
	}
	if d.Driver.Code != decide.ByMetric && d.Driver.Code != decide.ByForecast {
		return ordered
	}
	load := 0.0
	for _, s := range d.Suggestions {
		if s.Kind != decide.Stored {
			load = max(load, s.Value/s.Threshold)
		}
	}
	return 1 + load
}
