package backtest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// readSpan is how much one read covers.
const readSpan = 4 * 24 * time.Hour

func (f *Fetcher) spans() int { return int((f.End.Sub(f.Start)-1)/readSpan) + 1 }

// history returns a trace for each of the instance's resources, and counts a step for each span.
func (f *Fetcher) history(ctx context.Context, in *instance, done func(steps int)) ([]*trace.Trace, error) {
	length, traces := minutes(f.End.Sub(f.Start)), make([]*trace.Trace, len(in.covered))
	for i, r := range in.covered {
		// An interval leaves out its start.
		t := &trace.Trace{Resource: r.ID, Start: f.Start.Add(time.Minute), Step: 1, Metrics: map[string]trace.Series{}}
		t.Demand, t.Size = trace.NewSeries(length), trace.NewSeries(length)
		for name, r := range in.reads {
			if r.kind != decide.Primary {
				t.Metrics[name] = trace.NewSeries(length)
			}
		}
		traces[i] = t
	}
	for i := range f.spans() {
		s := span{Fetcher: f, in: in, traces: traces, first: i * minutes(readSpan), end: min(length, (i+1)*minutes(readSpan))}
		if err := s.fill(ctx); err != nil {
			done(f.spans() - i)
			return nil, err
		}
		done(1)
	}
	return traces, nil
}

// span is some minutes of an instance's traces.
type span struct {
	*Fetcher

	in         *instance
	traces     []*trace.Trace
	first, end int
}

func (s span) fill(ctx context.Context) error {
	err := s.read(ctx, monitoring.NewQuery(s.in.settings, s.in.settings.Product.Sizes), func(t *trace.Trace, minute int, size float64) {
		if size > 0 {
			t.Size[minute] = size
		}
	})
	if err != nil {
		return fmt.Errorf("reading its past sizes: %w", err)
	}

	for _, name := range slices.Sorted(maps.Keys(s.in.reads)) {
		r := s.in.reads[name]
		err := s.read(ctx, r.query, func(t *trace.Trace, minute int, value float64) {
			series := t.Demand
			if r.kind != decide.Primary {
				series = t.Metrics[name]
			}
			if r.kind.FollowsSize() {
				value = capacity.Demand(value, t.Size[minute])
			}
			series.Hold(minute, minutes(r.query.Period), trace.Tidy(value)) // A point holds for its period, from the time that it ends.
		})
		if err != nil {
			return fmt.Errorf("reading the history of %q: %w", name, err)
		}
	}
	return s.standIn(ctx)
}

// standIn takes a minute's demand from total CPU where an idle instance reported only that, and a poll would let it stand in.
func (s span) standIn(ctx context.Context) error {
	total := s.in.settings.Product.TotalCPU
	if total == nil || !slices.ContainsFunc(s.traces, s.lacksDemand) {
		return nil
	}
	first := s.in.covered[0]
	if spec, _ := first.entries[0].Spec(first.Facts, s.End); !spec.TotalIsUpperBound {
		return nil
	}
	err := s.read(ctx, monitoring.NewQuery(s.in.settings, total), func(t *trace.Trace, minute int, percent float64) {
		if !trace.Known(t.Demand[minute]) {
			t.Demand[minute] = trace.Tidy(capacity.Demand(percent, t.Size[minute]))
		}
	})
	if err != nil {
		return fmt.Errorf("reading the history of its total CPU: %w", err)
	}
	return nil
}

func (s span) lacksDemand(t *trace.Trace) bool {
	for minute := s.first; minute < s.end; minute++ {
		if trace.Known(t.Size[minute]) && !trace.Known(t.Demand[minute]) {
			return true
		}
	}
	return false
}

// read gives put each resource's points.
func (s span) read(ctx context.Context, q monitoring.Query, put func(t *trace.Trace, minute int, value float64)) error {
	at := func(minute int) time.Time { return s.Start.Add(time.Duration(minute) * time.Minute) }
	found, err := s.Metrics.Read(ctx, q, []string{s.in.id.Instance}, at(s.first), at(s.end))
	if err != nil {
		return err
	}
	for _, t := range s.traces {
		for _, p := range found.Of(t.Resource).All() {
			if minute := minutes(p.Time.Sub(t.Start)); minute >= 0 && minute < len(t.Demand) {
				put(t, minute, p.Value)
			}
		}
	}
	return nil
}
