package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// stragglerWait is how long the resizes at hand wait for another wave before they go ahead.
const stragglerWait = time.Second

// act carries out the jobs, and returns them all. Those that resize wait for each other, so that the most urgent can go first.
func act(ctx context.Context, s *scaler.Scaler, waves <-chan []*scaler.Job) (all []*scaler.Job) {
	var acting sync.WaitGroup
	defer acting.Wait()
	var waiting []*scaler.Job
	for more := true; more; {
		var wave []*scaler.Job
		select {
		case wave, more = <-waves:
		case <-time.After(stragglerWait):
		}
		if ready := waiting; wave == nil {
			waiting = nil
			acting.Go(func() { resizeAll(ctx, s, ready) })
			continue
		}
		resizes, others := lo.FilterReject(wave, func(j *scaler.Job, _ int) bool { return j.NeedsSecondRead() })
		all, waiting = append(all, wave...), append(waiting, resizes...)
		acting.Go(func() {
			s.Act(ctx, others...)
			s.Counters.SendAhead() // A fleet's counts leave while its resizes wait.
		})
	}
	return all
}

// resizeAll gives the admin quota to the most urgent jobs, in case it cannot cover them all.
func resizeAll(ctx context.Context, s *scaler.Scaler, jobs []*scaler.Job) {
	slices.SortStableFunc(jobs, func(a, b *scaler.Job) int { return cmp.Compare(urgency(b.Decision), urgency(a.Decision)) })
	for _, j := range jobs {
		s.Reserve(j)
	}
	gcp.Each(jobs, scaler.ConcurrentJobs, func(j *scaler.Job) { s.Act(ctx, j) })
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
