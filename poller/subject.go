package poller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

// subject is one resource under one entry, on its way from series to a message.
type subject struct {
	entry    *config.Entry
	resource target.Resource
	spec     observe.Spec
	// unsuited is why the entry cannot be applied to the resource. After any other error the message still goes.
	unsuited, err error

	// readings is nil if the resource is not measured.
	readings *observe.Readings
	probes   []monitoring.Probe
	// reads has, for each probe, the read that is under way, if any. All are to the same depth.
	reads     []*monitoring.Read
	depth     observe.Depth
	inspected bool
}

func (b *batch) newSubject(e *config.Entry, r target.Resource) *subject {
	r.Status.At = b.now
	s := &subject{entry: e, resource: r}
	s.spec, s.unsuited = e.Spec(r.Facts, b.now)
	switch policy := &s.spec.Policy; {
	case !b.measures(policy, r.Status):
		if policy.Skips(r.Status) {
			s.unsuited = nil // It is left alone anyway.
		}
	case s.unsuited == nil:
		s.readings, s.probes = monitoring.NewReadings(e)
		s.readings.Status, s.reads, s.depth = r.Status, slices.Clone(b.firstReads[e]), observe.Recent
	}
	return s
}

// measures reports whether a resource's metrics are of any use to this poll.
func (b *batch) measures(p *decide.Policy, status decide.Status) bool {
	if status.Condition == decide.ManagedAutoscaling {
		return b.purpose == ToPreview || b.purpose == ToScale && p.Steers(status) && p.Method == decide.Predictive
	}
	return b.purpose != ToLocate && !p.Skips(status)
}

// collect waits for the reads that are under way.
func (s *subject) collect() {
	for i, read := range s.reads {
		if read == nil {
			continue
		}
		source := s.probes[i].Source
		if series, err := read.Wait(s.resource.ID); err != nil {
			source.Failed, s.err = true, cmp.Or(s.err, fmt.Errorf("reading metric %q: %w", source.Name, err))
		} else {
			source.Series, source.Depth = series, s.depth
		}
	}
	clear(s.reads)
}

func (s *subject) askForMore(round *monitoring.Batch) {
	if s.readings == nil {
		return
	}
	lacking := s.spec.Lacks(s.readings)
	s.depth = observe.Deep
	for i, p := range s.probes {
		if slices.Contains(lacking, p.Source) {
			p.Query.Span = s.spec.Span(p.Query.Period, s.depth)
			s.reads[i] = round.Ask(p.Query, s.entry.InstanceID)
		}
	}
}

// inspect adds the facts that cost a call of their own, where the readings show that they matter.
func (b *batch) inspect(ctx context.Context, s *subject) {
	if s.readings == nil || s.inspected {
		return
	}
	if s.inspected = true; !s.resource.Facts.NeedsInspection(&s.spec, s.readings) {
		return
	}
	facts, err := b.observer.Inspect(ctx, s.resource, s.spec.Smallest(s.readings) < s.resource.Status.Size)
	if s.err = errors.Join(s.err, err); facts != s.resource.Facts {
		s.resource.Facts = facts
		if s.spec, s.unsuited = s.entry.Spec(facts, b.now); s.unsuited != nil {
			s.readings = nil
		}
	}
}

// observe makes the subject's message. siblingRefused says that another entry for the resource did not suit it.
func (b *batch) observe(ctx context.Context, s *subject, siblingRefused bool) *message.Message {
	readings := cmp.Or(s.readings, &observe.Readings{Status: s.resource.Status})
	if s.readings != nil {
		var err error
		if readings.Forecast, err = b.forecasts.Forecast(s.entry, s.resource.ID.Cluster); err != nil {
			// A burst may be due. That does not fail the poll, since the load can still ask for more.
			readings.Gaps = append(readings.Gaps, decide.Factor{Code: decide.NoData, Name: "its history"})
			b.Log.LogAttrs(ctx, slog.LevelWarn, "PREDICTIVE only scales out, as LINEAR does, since its history was not read: "+err.Error(), telemetry.Subject(s.resource.ID)...)
		}
	}
	if siblingRefused || s.entry.SiblingRefused(s.resource.ID.Cluster) {
		// The refused entry may have asked for more.
		readings.Gaps = append(readings.Gaps, decide.Factor{Code: decide.EntryRefused})
	}
	return &message.Message{Settings: s.entry.For(s.resource.ID), Facts: s.resource.Facts, Observation: s.spec.Observe(readings)}
}
