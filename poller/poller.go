// Package poller turns config entries into messages: it finds each resource,
// reads its metrics, and hands the observation to a sink.
package poller

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/history"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// concurrentBatches bounds the instances being polled at once, and with them the memory.
const concurrentBatches = 10

// Poller is safe for concurrent use, and keeps its caches from one poll to the next.
type Poller struct {
	Targets map[string]target.Observer
	Metrics *monitoring.Reader
	History *history.Keeper
	Log     *slog.Logger
	// Counters may be nil.
	Counters *telemetry.Counters
	Now      func() time.Time
}

// Sink takes one message, and returns once it is delivered. It is called concurrently.
type Sink func(context.Context, *message.Message) error

// Failure is something that went wrong with one resource. Its message may still have been sent.
type Failure struct {
	Settings *config.Settings
	Err      error
	// Retry says that the poll should be made again soon, rather than left to the next one.
	Retry bool
}

// Report is how a poll went.
type Report struct {
	// Polled says that some resource was polled without a failure.
	Polled   bool
	Failures []Failure
}

// Purpose is what a poll is for, which says whose metrics are read.
type Purpose int

const (
	// ToScale measures the resources that may be acted on.
	ToScale Purpose = iota
	// ToPreview also measures those that Google's autoscaler sizes, and saves no history.
	ToPreview
	// ToLocate measures none.
	ToLocate
)

// poll is one pass over a payload.
type poll struct {
	*Poller

	sink    Sink
	purpose Purpose
	now     time.Time
	past    *history.Pass

	mu     sync.Mutex
	report Report
}

// Poll sends one message for each resource that the entries name. No resource waits for another's calls, beyond those that they share.
func (p *Poller) Poll(ctx context.Context, entries []config.Entry, purpose Purpose, sink Sink) Report {
	pass := &poll{Poller: p, sink: sink, purpose: purpose, now: p.Now()}
	if purpose != ToLocate {
		pass.past = p.History.Begin(ctx, pass.now, purpose == ToPreview)
	}
	turn := rand.New(rand.NewPCG(uint64(pass.now.Unix()), 0))
	var projects sync.WaitGroup
	for _, project := range lo.PartitionBy(lo.ToSlicePtr(entries), (*config.Entry).Project) {
		instances := lo.PartitionBy(project, (*config.Entry).Instance)
		// Each poll starts somewhere else, so that a spent quota does not always fall on the same instances.
		start := turn.IntN(len(instances))
		// Each project has a share of its own, so that one whose calls hang holds up no other.
		share := (concurrentBatches*len(project) + len(entries) - 1) / len(entries)
		projects.Go(func() { pass.project(ctx, slices.Concat(instances[start:], instances[:start]), share) })
	}
	projects.Wait()

	slices.SortFunc(pass.report.Failures, func(a, b Failure) int { return resource.Compare(a.Settings.ID(), b.Settings.ID()) })
	return pass.report
}

// project polls one service's instances in one project, each with its entries, in so many batches at once.
func (p *poll) project(ctx context.Context, instances [][]*config.Entry, share int) {
	observer := p.Targets[instances[0][0].ServiceName()]
	lookup := observer.Survey(ctx, slices.Concat(instances...))
	gcp.Each(lo.Chunk(instances, monitoring.MostInstances), share, func(together [][]*config.Entry) {
		(&batch{poll: p, observer: observer, lookup: lookup}).run(ctx, together)
	})
}

// finish counts the poll of one resource, and reports its error.
func (p *poll) finish(ctx context.Context, s *config.Settings, err error, retry bool) {
	p.Counters.Polled(s.ID(), err == nil)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.report.Polled = true
		return
	}
	p.Log.LogAttrs(ctx, slog.LevelError, "Polling failed: "+err.Error(), telemetry.Subject(s.ID())...)
	p.report.Failures = append(p.report.Failures, Failure{Settings: s, Err: err, Retry: retry})
}
