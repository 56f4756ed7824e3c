// Package pipeline joins the Poller to the Scaler in one process, for the commands that run or plan a whole payload.
package pipeline

import (
	"context"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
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

// Run polls and scales.
func Run(ctx context.Context, a *app.App, c config.Config) Outcome {
	p, stop := newPass(ctx, a.Scaler.Planner, c.Entries)
	defer stop()
	var storing sync.WaitGroup
	failures := pipe(
		func(sink poller.Sink) []poller.Failure { return a.Poll(ctx, a.Job, c, sink) },
		func(messages []*message.Message) []*scaler.Job {
			resizes, others := lo.FilterReject(p.plan(ctx, messages), func(j *scaler.Job, _ int) bool { return j.NeedsCheck() })
			storing.Go(func() {
				a.Scaler.Act(ctx, others...)
				a.Counters.SendAhead() // A fleet's counts leave while its resizes wait.
			})
			return resizes
		},
		func(resizes []*scaler.Job) { resizeAll(ctx, a.Scaler, resizes) })
	storing.Wait()
	return p.outcome(failures)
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
	p, stop := newPass(ctx, r.Planner, entries)
	defer stop()
	return p.outcome(pipe(
		func(sink poller.Sink) []poller.Failure { return r.Poller.Poll(ctx, entries, purpose, sink).Failures },
		func(messages []*message.Message) []*scaler.Job { return p.plan(ctx, messages) },
		func([]*scaler.Job) {}))
}

// pass is the jobs of one poll.
type pass struct {
	planner scaler.Planner

	mu   sync.Mutex
	jobs []*scaler.Job
}

func newPass(ctx context.Context, planner scaler.Planner, entries []config.Entry) (p *pass, stop func()) {
	planner.States, stop = preload(ctx, planner.States, knownRecords(entries))
	return &pass{planner: planner}, stop
}

func (p *pass) plan(ctx context.Context, messages []*message.Message) []*scaler.Job {
	jobs := p.planner.Plan(ctx, messages...)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs = append(p.jobs, jobs...)
	return jobs
}

func (p *pass) outcome(failures []poller.Failure) Outcome {
	results := lo.Map(p.jobs, func(j *scaler.Job, _ int) scaler.Result { return j.Result })
	slices.SortFunc(results, func(a, b scaler.Result) int { return resource.Compare(a.Message.ID(), b.Message.ID()) })
	return Outcome{results, failures}
}

// knownRecords returns the state records that can be read while the entries are still being polled.
func knownRecords(entries []config.Entry) map[resource.Database][]resource.ID {
	ids := map[resource.Database][]resource.ID{}
	for i := range entries {
		// Only the poll can name an instance's clusters. A DIRECT job must see a resize that overtakes its poll.
		if e := &entries[i]; e.Method != decide.Direct && (e.ClusterID != "" || !e.Product.Clustered()) {
			ids[e.StateLocation()] = append(ids[e.StateLocation()], e.ID())
		}
	}
	return ids
}
