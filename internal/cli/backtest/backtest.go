// Package backtest replays past load through the Scaler's own decision and
// state transitions. It models only the service: when samples can be read, and
// when capacity arrives.
package backtest

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/billing"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Model is what a replay assumes of the service, and how it scores. Durations are whole minutes.
type Model struct {
	// MetricDelay is how long a sample takes to become readable.
	MetricDelay time.Duration
	// ResizeTime is how long a resize runs. Capacity arrives at its end, but leaves at its start.
	ResizeTime   time.Duration
	PollInterval time.Duration
	// Warmup is replayed but not scored.
	Warmup time.Duration
	// Each BillingPeriod of the UTC clock is billed at its largest size.
	BillingPeriod time.Duration
	// A minute is hot, or overloaded, when demand is above this percentage of capacity. A Hot of 0 goes by the topology.
	Hot, Overloaded float64
	// NodePrice is the price of a node for an hour; 0 means its list price.
	NodePrice float64
}

// DefaultModel is an assumption, not a measurement.
var DefaultModel = Model{
	MetricDelay: 3 * time.Minute, ResizeTime: 5 * time.Minute, PollInterval: 2 * time.Minute,
	Warmup: 48 * time.Hour, BillingPeriod: billing.Period, Overloaded: 90,
}

// Case is an entry and the load of one resource that it covers.
type Case struct {
	// Entry names the cluster, if the trace does.
	Entry config.Entry
	Facts config.Facts
	Trace *trace.Trace
	// Managed says that Google's autoscaler is on. A replay takes it to be off.
	Managed bool
	// Alternative says that the entry's method was replaced, for comparison.
	Alternative bool
	// Forecasts, if set, are shared with other replays of the trace. Otherwise PREDICTIVE makes its own.
	Forecasts *Forecasts
}

func newCase(e *config.Entry, facts config.Facts, t *trace.Trace) Case {
	c := Case{Entry: *e, Facts: facts, Trace: t}
	c.Entry.Settings = e.For(t.Resource)
	return c
}

// Failure is why an entry, or one of its clusters, was not replayed in full.
type Failure struct {
	Settings *config.Settings
	Err      error
}

// Run is what came of one case. Its counts leave out the warm-up and the gaps.
type Run struct {
	Case
	Terms
	Usage

	// Metrics names those that were replayed.
	Metrics []string
	// FirstScored is the trace's first minute after the warm-up, and StartSize the capacity just before it.
	FirstScored                                      int
	StartSize                                        capacity.Size
	ScoredMinutes, MissingMinutes, OverloadedMinutes int
	// Hot holds the trace's minutes that were hot.
	Hot []int32
	// Resizes are those that were asked for after the warm-up, and Changes every change of capacity since then.
	Resizes []Resize
	Changes []Change

	// FixedSize is the smallest that is never hot and keeps the other metrics within their targets.
	FixedSize capacity.Size
	Fixed     Usage
}

// Usage is billed capacity and its price.
type Usage struct {
	NodeHours, Cost float64
}

// Resize is one request, with the decision's explanation.
type Resize struct {
	Minute   int
	From, To capacity.Size
	Why      string
}

// Change is the capacity that serves from a minute on.
type Change struct {
	Minute int
	Size   capacity.Size
}

// WithAlternatives follows each case with the same under every other method that follows the load.
func WithAlternatives(cases []Case) []Case {
	var all []Case
	for _, c := range cases {
		all = append(all, c)
		for _, method := range decide.Methods() {
			if other := c; method != c.Entry.Method && method != decide.Direct {
				other.Entry.Method, other.Alternative = method, true
				all = append(all, other)
			}
		}
	}
	return all
}

// Replay runs the cases. The runs are in the order given.
func (m Model) Replay(ctx context.Context, cases []Case) ([]*Run, []Failure, error) {
	runs, errs := make([]*Run, len(cases)), make([]error, len(cases))
	if err := inParallel(ctx, len(cases), runtime.GOMAXPROCS(0), func(i int) { runs[i], errs[i] = m.Play(cases[i]) }); err != nil {
		return nil, nil, fmt.Errorf("replaying: %w", err)
	}
	var failures []Failure
	for i, err := range errs {
		if err != nil && !cases[i].Alternative {
			failures = append(failures, Failure{&cases[i].Entry.Settings, err})
		}
	}
	return slices.DeleteFunc(runs, func(r *Run) bool { return r == nil }), failures, nil
}

// EachResource calls do with the cases of each resource, for several resources at once.
func EachResource(ctx context.Context, cases []Case, do func([]Case)) error {
	groups := lo.PartitionBy(cases, func(c Case) resource.ID { return c.Resource() })
	return inParallel(ctx, len(groups), runtime.GOMAXPROCS(0), func(i int) { do(groups[i]) })
}

// inParallel calls do with each number below count, and starts no more once the context has ended.
func inParallel(ctx context.Context, count, atOnce int, do func(int)) error {
	gcp.Each(lo.Range(count), atOnce, func(i int) {
		if ctx.Err() == nil {
			do(i)
		}
	})
	return ctx.Err()
}

// Resource returns the name of what the case resizes.
func (c *Case) Resource() resource.ID {
	return c.Entry.ID()
}
