package pipeline

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// concurrentResizes covers what one project's admin quota allows, so that those take one wave.
const concurrentResizes = 200

// resizeAll carries out jobs that need a check. When the admin quota cannot cover them all, the most urgent have it.
func resizeAll(ctx context.Context, s *scaler.Scaler, jobs []*scaler.Job) {
	slices.SortStableFunc(jobs, func(a, b *scaler.Job) int { return cmp.Compare(urgency(b.Decision), urgency(a.Decision)) })
	for _, j := range jobs {
		s.Admit(j)
	}
	var resizing errgroup.Group
	resizing.SetLimit(concurrentResizes)
	for _, j := range jobs {
		resizing.Go(func() error {
			s.Act(ctx, j)
			return nil
		})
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
