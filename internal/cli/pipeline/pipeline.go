// Package pipeline joins the Poller to the Scaler in one process, for the commands that run or plan a whole payload.
package pipeline

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// Outcome is what came of one pass over a payload.
type Outcome struct {
	// Results are in the order of their resources' names.
	Results  []scaler.Result
	Failures []poller.Failure
}

func outcomeOf(jobs []*scaler.Job, failures []poller.Failure) Outcome {
	results := lo.Map(jobs, func(j *scaler.Job, _ int) scaler.Result { return j.Result })
	slices.SortFunc(results, func(a, b scaler.Result) int { return resource.Compare(a.Message.ID(), b.Message.ID()) })
	return Outcome{results, failures}
}

// Run polls and scales.
func Run(ctx context.Context, a *app.App, c config.Config) Outcome {
	planner, stop := preloading(ctx, a.Scaler.Planner, c.Entries)
	defer stop()
	messages := newArrivals()
	jobs := eachRound(plan(ctx, planner, messages), func(r round) []*scaler.Job { return r.act(ctx, a.Scaler) })
	failures := a.Poll(ctx, a.Job, c, messages.put)
	close(messages)
	return outcomeOf(<-jobs, failures)
}

// Reader is the halves of an App that cannot write.
type Reader struct {
	Poller  *poller.Poller
	Planner scaler.Planner
}

// Plan says what Run would do.
func (r Reader) Plan(ctx context.Context, entries []config.Entry) Outcome {
	return r.read(ctx, entries, poller.ToPreview)
}

// Inspect returns each resource's size and state. It reads no metrics, so its decisions mean nothing.
func (r Reader) Inspect(ctx context.Context, entries []config.Entry) Outcome {
	return r.read(ctx, entries, poller.ToLocate)
}

func (r Reader) read(ctx context.Context, entries []config.Entry, purpose poller.Purpose) Outcome {
	planner, stop := preloading(ctx, r.Planner, entries)
	defer stop()
	messages := newArrivals()
	jobs := eachRound(plan(ctx, planner, messages), round.jobs)
	polled := r.Poller.Poll(ctx, entries, purpose, messages.put)
	close(messages)
	return outcomeOf(<-jobs, polled.Failures)
}
