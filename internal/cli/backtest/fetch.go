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
	// Begin is told what there is to read, and may refuse it. It returns what to call, from any goroutine, as steps are done.
	Begin func(Workload) (done func(steps int), err error)
}

// Workload is what a Fetcher is about to read.
type Workload struct {
	Resources, Steps int
	// Series is about how many time series will be returned, which is what Cloud Monitoring charges for.
	Series int
}

// Each calls do with the cases of each resource that an entry covers, for several resources at once. Those cases share a trace.
// Only a few instances' history is held at a time, so a fleet of any size fits in memory.
func (f *Fetcher) Each(ctx context.Context, entries []config.Entry, do func([]Case)) ([]Failure, error) {
	instances, unfound := f.survey(ctx, entries)
	done, err := f.Begin(f.workload(instances))
	if err != nil {
		return nil, err
	}
	failures := make([][]Failure, len(instances))
	err = inParallel(ctx, len(instances), concurrentInstances, func(i int) {
		in := instances[i]
		traces, err := f.history(ctx, in, done)
		for j, r := range in.covered {
			var cases []Case
			failure := err
			if err == nil {
				cases, failure = in.cases(ctx, r, traces[j])
			}
			if failure != nil {
				settings := r.entries[0].Settings
				settings.ClusterID = r.ID.Cluster
				failures[i] = append(failures[i], Failure{&settings, failure})
			}
			if cases != nil {
				do(cases)
			}
		}
		done(1)
	})
	if err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	return append(unfound, slices.Concat(failures...)...), nil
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
	floorMayBind := func(facts config.Facts) (assumed, may bool) {
		limits := facts.Traits(&r.entries[0].Settings, t.Start).Constraints
		low := func(demand float64) bool { return demand <= float64(limits.Floor) }
		return limits.FloorAssumed, t.Demand.Peak() == 0 || slices.ContainsFunc(t.Demand, low)
	}
	if assumed, may := floorMayBind(r.Facts); assumed && !may {
		return r.Facts, nil
	}
	for waited := time.Duration(0); ; waited += quotaPause {
		facts, err := in.observer.Inspect(ctx, r.Resource, nil, nil)
		if assumed, _ := floorMayBind(facts); err != nil || !assumed {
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
