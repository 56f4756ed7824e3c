package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// act carries out a round's jobs, and returns them all. Those that resize wait for
// each other, so that the most urgent have the admin quota if it cannot cover them all.
func (r round) act(ctx context.Context, s *scaler.Scaler) (all []*scaler.Job) {
	var storing sync.WaitGroup
	defer storing.Wait()
	var resizes []*scaler.Job
	for wave := range r {
		resizing, others := lo.FilterReject(wave, func(j *scaler.Job, _ int) bool { return j.NeedsSecondRead() })
		all, resizes = append(all, wave...), append(resizes, resizing...)
		storing.Go(func() {
			s.Act(ctx, others...)
			s.Counters.SendAhead() // A fleet's counts leave while its resizes wait.
		})
	}
	slices.SortStableFunc(resizes, func(a, b *scaler.Job) int { return cmp.Compare(urgency(b.Decision), urgency(a.Decision)) })
	for _, j := range resizes {
		s.Reserve(j)
	}
	gcp.Each(resizes, scaler.ConcurrentJobs, func(j *scaler.Job) { s.Act(ctx, j) })
	return all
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
