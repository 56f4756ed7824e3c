package poller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/history"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

// followUps is how many rounds of reads may follow the first. One round's answers can call for the next.
const followUps = 2

// batch is instances of one project whose metrics are read together.
type batch struct {
	*poll

	observer target.Observer
	lookup   target.Lookup
	// firstReads has a read for each of an entry's probes that every poll makes, and nil for the others.
	firstReads map[*config.Entry][]*monitoring.Read
	rounds     [followUps]*monitoring.Batch
	forecasts  *history.Batch
}

func (b *batch) run(ctx context.Context, instances [][]*config.Entry) {
	entries := slices.Concat(instances...)
	if b.purpose != ToLocate {
		// These reads run while the instances are still being looked up.
		b.startFirstReads(b.Metrics.Batch(ctx, b.now, 1), entries)
		b.forecasts = b.past.Load(ctx, entries)
		defer b.forecasts.Wait()
	}
	for i := range b.rounds {
		b.rounds[i] = b.Metrics.Batch(ctx, b.now, len(instances))
	}
	var polling sync.WaitGroup
	for _, together := range instances {
		polling.Go(func() { b.instance(ctx, together) })
	}
	polling.Wait()
}

func (b *batch) startFirstReads(first *monitoring.Batch, entries []*config.Entry) {
	defer first.Done()
	b.firstReads = make(map[*config.Entry][]*monitoring.Read, len(entries))
	for _, e := range entries {
		_, probes := monitoring.NewReadings(e)
		reads := make([]*monitoring.Read, len(probes))
		for i, p := range probes {
			if p.Always {
				p.Query.Span = e.Product.Rules.Span(p.Query.Period, observe.Recent)
				reads[i] = first.Ask(p.Query, e.InstanceID)
			}
		}
		b.firstReads[e] = reads
	}
}

// instance polls the entries that name one instance.
func (b *batch) instance(ctx context.Context, entries []*config.Entry) {
	var groups [][]*subject
	for _, r := range b.locate(ctx, entries) {
		// A dry run does not compete with a live entry, so each kind has a message of its own.
		subjects := lo.Map(config.Covering(r.ID, entries), func(e *config.Entry, _ int) *subject { return b.newSubject(e, r) })
		groups = append(groups, lo.PartitionBy(subjects, func(s *subject) bool { return s.entry.DryRun })...)
	}
	subjects := slices.Concat(groups...)
	for _, round := range b.rounds {
		for _, s := range subjects {
			s.collect()
			s.askForMore(round)
		}
		round.Done()
		for _, s := range subjects {
			// This overlaps the round's reads, unless those may yet show that the resource is not empty.
			if s.readings != nil && !s.spec.LooksEmpty(s.readings) {
				b.inspect(ctx, s)
			}
		}
	}

	var sending sync.WaitGroup
	for i, group := range groups {
		if i < len(groups)-1 {
			sending.Go(func() { b.send(ctx, group) })
		} else {
			b.send(ctx, group)
		}
	}
	sending.Wait()
}

// locate finds an instance's resources, and reports each entry that covers one which it could not find.
func (b *batch) locate(ctx context.Context, entries []*config.Entry) []target.Resource {
	resources, err := b.lookup(entries[0].Instance())
	for _, e := range entries {
		if none, why := target.Missed(e, resources, err); why != nil {
			// The next poll is retry enough for a spent quota, but a DIRECT job may not fire again for a day.
			kind := gcp.KindOf(why)
			b.finish(ctx, &e.Settings, why, none && kind.Transient() && (kind != gcp.Exhausted || e.Method == decide.Direct))
		}
	}
	return resources
}

// send observes a resource for each entry that covers it, and sends the message that wants the most,
// so that a payload makes one resize at most.
func (b *batch) send(ctx context.Context, group []*subject) {
	for _, s := range group {
		s.collect()
		b.inspect(ctx, s)
	}
	refused := slices.ContainsFunc(group, func(s *subject) bool { return s.unsuited != nil })
	var best *message.Message
	var readErr error
	for _, s := range group {
		if s.unsuited != nil {
			b.finish(ctx, new(s.entry.For(s.resource.ID)), s.unsuited, false)
			continue
		}
		// An entry that could not be measured may have wanted the most, so its error counts whichever is sent.
		readErr = cmp.Or(readErr, s.err)
		if m := b.observe(ctx, s, refused); best == nil || wanted(m) > wanted(best) {
			best = m
		}
	}
	if best != nil {
		err := b.sink(ctx, best)
		b.finish(ctx, &best.Settings, errors.Join(readErr, err), gcp.KindOf(err).Transient())
	}
}

// wanted returns the size that a message would ask for if the resource had no state.
func wanted(m *message.Message) capacity.Size {
	return decide.Decide(new(m.Policy()), &m.Observation, &decide.State{}, m.Observation.At).Wanted
}
