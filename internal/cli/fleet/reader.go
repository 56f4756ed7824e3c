package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// Reader answers questions about a fleet. It has nothing that can write, and is safe for concurrent use.
type Reader struct {
	reading pipeline.Reader
}

// NewReader returns a Reader that uses the reading halves of an App.
func NewReader(a *app.App) *Reader {
	return &Reader{pipeline.Reader{Poller: a.Poller, Planner: a.Scaler.Planner}}
}

// Plan returns what the next poll would do.
func (r *Reader) Plan(ctx context.Context, chosen Selection) report.Plan {
	plan, _ := r.PlanWithStatus(ctx, chosen)
	return plan
}

// PlanWithStatus is Plan, and from the same reads the status of each resource in it.
func (r *Reader) PlanWithStatus(ctx context.Context, chosen Selection) (report.Plan, report.Fleet) {
	entries, apart := WithoutSeparateJobs(chosen.Config)
	states := &absentIsEmpty{Loader: r.reading.Planner.States}
	outcome := chosen.within(r.over(states).Plan(ctx, entries))

	fleet := r.fleetOf(chosen, outcome)
	plan := report.PlanOf(outcome.Results, fleet.At, fleet.Errors)
	for _, p := range apart {
		p.Warning = true
		plan.Notes = append(plan.Notes, p.Error())
	}
	plan.Notes = append(plan.Notes, states.notes()...)
	return plan, fleet
}

// PlanAt returns the bounds and the orders in force at another time, and what they
// would do to each resource at its present size. The load of that time is not known.
func (r *Reader) PlanAt(ctx context.Context, chosen Selection, at time.Time) report.Plan {
	chosen.Entries, _ = WithoutSeparateJobs(chosen.Config)
	states := &absentIsEmpty{Loader: r.reading.Planner.States}
	outcome := r.inspect(ctx, chosen, states)
	byInstance := groupByInstance(chosen.Entries)

	for i := range outcome.Results {
		result := &outcome.Results[i]
		if result.Decision == nil {
			continue
		}
		// Cooldowns and running resizes belong to the present.
		result.State, result.Decision = &decide.State{Holds: holdsAt(*result.State, at)}, nil
		m := result.Message
		for _, e := range covering(byInstance, m.ID()) {
			policy := policyOf(e, m)
			d := decide.Decide(&policy, &m.Observation, result.State, at)
			if e.StateLocation() != m.StateLocation() || e.DryRun != m.DryRun {
				continue
			}
			// Of several entries, the one that orders the most is shown.
			if best := result.Decision; best == nil || cmp.Or(int(d.Min-best.Min), int(d.Max-best.Max), len(policy.Schedules)-len(result.Policy.Schedules)) > 0 {
				result.Policy, result.Decision = &policy, &d
			}
		}
	}
	plan := report.PlanOf(outcome.Results, at, report.Errors(chosen.Errors(), outcome))
	plan.At, plan.Notes = at, states.notes()
	return plan
}

// holdsAt returns the holds that bind at a time, past or future, as if none had been released since.
func holdsAt(s decide.State, at time.Time) []decide.Hold {
	var binding []decide.Hold
	for _, h := range s.Holds {
		if h.Released = false; !at.Before(h.Start()) && at.Before(h.Until) {
			binding = append(binding, h)
		}
	}
	return binding
}

// Status returns each resource's size and state. It reads no metrics. Its History method gives the timeline.
func (r *Reader) Status(ctx context.Context, chosen Selection) report.Fleet {
	return r.fleetOf(chosen, r.inspect(ctx, chosen, r.reading.Planner.States))
}

// fleetOf returns one status for each state record, though a dry run and a live job may both have a result for it.
func (r *Reader) fleetOf(chosen Selection, outcome pipeline.Outcome) report.Fleet {
	results := onePerRecord(outcome.Results)
	fleet := report.Fleet{At: r.reading.Planner.Now().UTC(), Instances: make([]report.Status, 0, len(results)), Errors: report.Errors(chosen.Errors(), outcome)}
	for i := range results {
		if result := &results[i]; result.Decision != nil {
			fleet.Instances = append(fleet.Instances, report.StatusOf(result, fleet.At))
		}
	}
	return fleet
}

// inspect returns one result for each state record. A pass follows one entry for
// each resource, so an instance whose jobs name different stores takes several.
func (r *Reader) inspect(ctx context.Context, chosen Selection, states state.Loader) pipeline.Outcome {
	var passes [][]config.Entry
	for _, entries := range groupByInstance(chosen.Entries) {
		var stores []resource.Database
		taken := map[recordKey]bool{}
		for _, e := range entries {
			if !slices.Contains(stores, e.StateLocation()) {
				stores = append(stores, e.StateLocation())
			}
			if len(passes) < len(stores) {
				passes = append(passes, nil)
			}
			if key, pass := keyOf(&e.Settings), slices.Index(stores, e.StateLocation()); !taken[key] {
				taken[key], passes[pass] = true, append(passes[pass], e)
			}
		}
	}
	var all pipeline.Outcome
	for _, entries := range passes {
		outcome := r.over(states).Inspect(ctx, entries)
		all.Results, all.Failures = append(all.Results, outcome.Results...), append(all.Failures, outcome.Failures...)
	}
	all.Results = onePerRecord(all.Results)
	return chosen.within(all)
}

func onePerRecord(results []scaler.Result) []scaler.Result {
	sorted := slices.Clone(results)
	slices.SortStableFunc(sorted, func(a, b scaler.Result) int {
		return cmp.Or(resource.Compare(a.Message.ID(), b.Message.ID()), rank(&a.Message.Settings)-rank(&b.Message.Settings))
	})
	seen := make(map[recordKey]bool, len(sorted))
	return slices.DeleteFunc(sorted, func(r scaler.Result) bool {
		key := keyOf(&r.Message.Settings)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// over returns a pipeline that reads its state from states.
func (r *Reader) over(states state.Loader) pipeline.Reader {
	reading := r.reading
	reading.Planner.States = states
	return reading
}

// within leaves out the clusters that were found but not chosen.
func (s *Selection) within(o pipeline.Outcome) pipeline.Outcome {
	o.Results = slices.DeleteFunc(o.Results, func(r scaler.Result) bool { return !s.Covers(r.Message.ID()) })
	o.Failures = slices.DeleteFunc(o.Failures, func(f poller.Failure) bool { return !s.Covers(f.Settings.ID()) })
	return o
}

// absentIsEmpty is a Loader that reads a store that does not exist as one with no records, and notes it.
type absentIsEmpty struct {
	state.Loader

	mu      sync.Mutex
	missing []string
}

func (o *absentIsEmpty) Load(ctx context.Context, at resource.Database, ids []resource.ID) []state.Snapshot {
	snapshots := o.Loader.Load(ctx, at, ids)
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range snapshots {
		if errors.Is(snapshots[i].Err, state.ErrNoStore) {
			snapshots[i], o.missing = state.Snapshot{}, append(o.missing, at.String())
		}
	}
	return snapshots
}

func (o *absentIsEmpty) notes() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var notes []string
	for _, store := range slices.Compact(slices.Sorted(slices.Values(o.missing))) {
		notes = append(notes, fmt.Sprintf("The state store %s does not exist yet, so this plan assumed no cooldowns or holds. Create it before the first run.", store))
	}
	return notes
}
