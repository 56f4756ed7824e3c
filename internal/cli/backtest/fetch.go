package backtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
)

const (
	// MaxDays is how long Cloud Monitoring keeps the built-in metrics.
	MaxDays = 42
	// concurrentInstances bounds the instances whose history is in memory at once.
	concurrentInstances = 8
	// A spent admin quota is tried again this often, until its window of 100 seconds has surely passed.
	quotaPause, quotaWait = 5 * time.Second, 2 * time.Minute
)

// Fetcher reads past load from Cloud Monitoring. It changes nothing.
type Fetcher struct {
	Targets map[string]target.Observer
	Metrics *monitoring.Reader
	// Start and End are whole minutes.
	Start, End time.Time
}

// Workload is what a Fetcher is about to read.
type Workload struct {
	Resources, Steps int
	// Series is about how many time series will be returned, which is what Cloud Monitoring charges for.
	Series int
}

// Survey is the resources that some entries cover, before their history is read.
type Survey struct {
	*Fetcher
	Workload

	// Progress is called, from any goroutine, as steps are done.
	Progress func(steps int)

	instances []*instance
	unfound   []Failure
}

// Survey finds what the entries cover, and how much there is to read.
func (f *Fetcher) Survey(ctx context.Context, entries []config.Entry) *Survey {
	instances, unfound := f.find(ctx, entries)
	return &Survey{Fetcher: f, Workload: f.workload(instances), Progress: func(int) {}, instances: instances, unfound: unfound}
}

// Each calls do with the cases of each resource that an entry covers, for several resources at once. Those cases share a trace.
// Only a few instances' history is held at a time, so a fleet of any size fits in memory.
func (s *Survey) Each(ctx context.Context, do func([]Case)) ([]Failure, error) {
	failures := make([][]Failure, len(s.instances))
	err := inParallel(ctx, len(s.instances), concurrentInstances, func(i int) {
		in := s.instances[i]
		traces, err := s.history(ctx, in, s.Progress)
		for j, r := range in.covered {
			var cases []Case
			failure := err
			if err == nil {
				cases, failure = in.cases(ctx, r, traces[j])
			}
			if failure != nil {
				failures[i] = append(failures[i], Failure{new(r.entries[0].For(r.ID)), failure})
			}
			if cases != nil {
				do(cases)
			}
		}
		s.Progress(1)
	})
	if err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	return slices.Concat(s.unfound, slices.Concat(failures...)), nil
}

func (f *Fetcher) workload(instances []*instance) (w Workload) {
	const usualRegions = 3
	for _, in := range instances {
		w.Resources, w.Steps = w.Resources+len(in.covered), w.Steps+f.spans()+1
		for _, r := range in.covered {
			series := f.spans() * (len(in.reads) + 1)
			if !r.Facts.Traits(&r.entries[0].Settings, f.End).Regional {
				series *= usualRegions
			}
			w.Series += series
		}
	}
	return w
}

// cases completes a resource's trace, and pairs it with the entries. An error beside some cases only left a fact unknown.
func (in *instance) cases(ctx context.Context, r *covered, t *trace.Trace) (cases []Case, err error) {
	facts, err := in.inspect(ctx, r, t)
	if facts.Traits(&r.entries[0].Settings, t.Start).Rules.Empty {
		for minute, size := range t.Size {
			if trace.Known(size) {
				t.Demand.Hold(minute, 1, 0) // With nothing in it, it reports no CPU.
			}
		}
	}
	if !t.Trim() {
		return nil, errors.New("it has too little history: Cloud Monitoring has no CPU and size for these days; if it is new, try again in a week")
	}
	var unsaved error
	t.Facts, unsaved = json.Marshal(facts)
	for _, e := range r.entries {
		c := newCase(e, facts, t)
		c.Managed = r.Status.Managed != nil
		cases = append(cases, c)
	}
	return cases, cmp.Or(err, unsaved)
}

// inspect looks up the facts that cost a call. A large fleet can spend the admin quota, and unlike a poll this can wait for more.
func (in *instance) inspect(ctx context.Context, r *covered, t *trace.Trace) (config.Facts, error) {
	uncountedFloor := func(facts config.Facts) float64 {
		return float64(facts.Traits(&r.entries[0].Settings, t.Start).Constraints.UncountedFloor)
	}
	if floor := uncountedFloor(r.Facts); floor > 0 && t.Demand.Peak() > 0 && !slices.ContainsFunc(t.Demand, func(demand float64) bool { return demand <= floor }) {
		return r.Facts, nil // The load never lets it shrink so far.
	}
	for waited := time.Duration(0); ; waited += quotaPause {
		facts, err := in.observer.Inspect(ctx, r.Resource, true)
		if err != nil || uncountedFloor(facts) == 0 {
			return facts, err
		}
		if waited >= quotaWait {
			return facts, errors.New("the admin quota stayed spent, so its databases were not counted; try again later")
		}
		select {
		case <-ctx.Done():
			return facts, ctx.Err()
		case <-time.After(quotaPause):
		}
	}
}
