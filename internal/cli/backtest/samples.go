package backtest

import (
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

// feed is one series as the modelled service reports it.
type feed struct {
	probe  monitoring.Probe
	kind   decide.Kind
	values trace.Series
	// arrived holds the samples that can be read. A poll sees no others.
	arrived []decide.Point
}

// arrive makes a minute's sample readable, as it was at the size of that minute.
func (f *feed) arrive(minute int, at time.Time, size capacity.Size) {
	value := f.values[minute]
	if !trace.Known(value) {
		return
	}
	if f.kind.FollowsSize() {
		value = 100 * value / float64(size)
	}
	if f.kind == decide.Primary {
		value = min(value, 100) // What cannot be served is dropped, not queued.
	}
	f.arrived = append(f.arrived, decide.Point{Time: at, Value: value})
}

// serve answers a deep read of the source, as Cloud Monitoring would.
func serve(source *observe.Source, arrived []decide.Point, now time.Time, span time.Duration) {
	// There is at most a sample a minute, so none before these is new enough.
	first := max(0, len(arrived)-minutes(span)-1)
	for after := now.Add(-span); first < len(arrived) && !arrived[first].Time.After(after); {
		first++
	}
	source.Series, source.Depth = append(source.Series[:0], observe.Location{Points: arrived[first:]}), observe.Deep
}

// observe gives the Poller's own step the samples that have arrived.
func (r *replay) observe(minute int, now time.Time) decide.Observation {
	r.readings.Status = decide.Status{At: now, Size: r.shown}
	if r.spec.ResizeSetsUpdatedAt {
		r.readings.Status.UpdatedAt = r.resizedAt
	}
	for i := range r.feeds {
		f := &r.feeds[i]
		serve(f.probe.Source, f.arrived, now, r.spec.Span(f.probe.Query.Period, observe.Deep))
		if f.kind == decide.Stored && r.readings.Fullness != nil {
			r.readings.Fullness.Series = f.probe.Source.Series // A trace's zeros are true.
		}
	}
	arrived := min(len(r.sizes), max(0, minute-minutes(r.model.MetricDelay)+1))
	serve(r.readings.Sizes, r.sizes[:arrived], now, r.spec.Span(time.Minute, observe.Deep))

	if !r.spec.NeedsWindow(r.readings) {
		// As in a poll, the window then goes unread.
		for i := range r.readings.Metrics {
			r.readings.Metrics[i].Depth = observe.Recent
		}
	}
	for i := range r.feeds {
		if f := &r.feeds[i]; f.kind == decide.Primary && r.forecasts != nil {
			r.readings.Forecast = r.forecasts.at(minute, f.arrived, r.sizes)
		}
	}
	return r.spec.Observe(r.readings)
}
