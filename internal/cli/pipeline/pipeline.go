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
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/batched"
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
	p, stop := newPass(ctx, a.Scaler.Planner, a.Config, c.Entries)
	defer stop()
	// A claim is written by itself, since a resize waits for it. The other writes can wait to share calls.
	quiet := *a.Scaler
	quiet.Store = batched.NewStore(ctx, a.Store)

	resizes := make(chan *scaler.Job, len(c.Entries))
	var resizing sync.WaitGroup
	resizing.Go(func() { resizeTogether(ctx, a.Scaler, resizes) })
	failures := a.Poll(ctx, a.Job, c, func(ctx context.Context, m *message.Message) error {
		if j := p.plan(ctx, m); j.NeedsCheck() {
			resizes <- j
		} else {
			resizes <- nil
			quiet.Act(ctx, j)
		}
		return nil
	})
	close(resizes)
	resizing.Wait()
	return p.outcome(failures)
}

// Reader is the halves of an App that cannot write.
type Reader struct {
	Services config.Reader
	Poller   *poller.Poller
	Planner  scaler.Planner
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
	p, stop := newPass(ctx, r.Planner, r.Services, entries)
	defer stop()
	return p.outcome(r.Poller.Poll(ctx, entries, purpose, func(ctx context.Context, m *message.Message) error {
		p.plan(ctx, m)
		return nil
	}).Failures)
}

// pass is the jobs of one poll.
type pass struct {
	planner scaler.Planner

	mu   sync.Mutex
	jobs []*scaler.Job
}

func newPass(ctx context.Context, planner scaler.Planner, services config.Reader, entries []config.Entry) (p *pass, stop func()) {
	planner.States, stop = preload(ctx, batched.NewLoader(ctx, planner.States), knownRecords(services, entries))
	return &pass{planner: planner}, stop
}

func (p *pass) plan(ctx context.Context, m *message.Message) *scaler.Job {
	j := p.planner.Plan(ctx, m)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs = append(p.jobs, j)
	return j
}

func (p *pass) outcome(failures []poller.Failure) Outcome {
	results := lo.Map(p.jobs, func(j *scaler.Job, _ int) scaler.Result { return j.Result })
	slices.SortFunc(results, func(a, b scaler.Result) int { return resource.Compare(a.Message.ID(), b.Message.ID()) })
	return Outcome{results, failures}
}

// knownRecords returns the state records that can be read while the entries are still being polled.
func knownRecords(services config.Reader, entries []config.Entry) map[resource.Database][]resource.ID {
	ids := map[resource.Database][]resource.ID{}
	for i := range entries {
		// Only the poll can name an instance's clusters. A DIRECT job must see a resize that overtakes its poll.
		if e := &entries[i]; e.Method != decide.Direct && (e.ClusterID != "" || !services[e.ServiceName()].Clustered()) {
			ids[e.StateLocation()] = append(ids[e.StateLocation()], e.ID())
		}
	}
	return ids
}
