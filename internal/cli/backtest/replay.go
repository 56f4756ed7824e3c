package backtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

const (
	// startLoad is the share of the starting size that the first demand fills.
	startLoad = 0.65
	// firstPoll is the minute from which there are samples to poll.
	firstPoll = 10
	// operationID stands for the service's name of a resize.
	operationID = "replayed"
)

// replay is a run in the making.
type replay struct {
	scorer

	model Model
	spec  observe.Spec
	// readings are filled in again for each poll. feeds has one for each of their metrics.
	readings  *observe.Readings
	feeds     []feed
	forecasts *Forecasts
	seen      decide.Observation
	step      decide.Step

	// asked is the size last asked for, which is billed. The service shows it, and measures against it, once the resize has ended.
	asked, shown capacity.Size
	// sizes holds what was shown in each minute so far.
	sizes []decide.Point
	// The last resize ends at resizeEnd, and the size last changed at resizedAt.
	resizeEnd, resizedAt time.Time
}

func minutes(d time.Duration) int { return int(d / time.Minute) }

// Play runs one case.
func (m Model) Play(c Case) (*Run, error) {
	r, err := m.prepare(c)
	if err != nil {
		return nil, err
	}
	r.play()
	return r.finish(), nil
}

// play does three things in each minute: it ends a resize that is due, polls, and serves the demand.
func (r *replay) play() {
	delay, interval := minutes(r.model.MetricDelay), minutes(r.model.PollInterval)
	for minute := range r.Trace.Demand {
		now := r.Trace.Time(minute)
		r.endResize(now)
		if minute >= delay {
			r.arrive(minute - delay)
		}
		if minute >= firstPoll && minute%interval == 0 {
			r.poll(minute, now)
			r.endResize(now)
		}
		r.sizes = append(r.sizes, decide.Point{Time: now, Value: float64(r.shown)})
		r.score(minute, r.asked, min(r.asked, r.shown)) // Capacity leaves when a resize starts, and arrives when it ends.
	}
}

func (m Model) prepare(c Case) (*replay, error) {
	terms, err := m.Terms(c)
	if err != nil {
		return nil, err
	}
	r := &replay{scorer: m.newScorer(c, terms), model: m, sizes: make([]decide.Point, 0, len(c.Trace.Demand))}
	if len(c.Trace.Demand) <= r.FirstScored {
		return nil, fmt.Errorf("its history is %.1f hours long, and the warm-up takes all of it; give more, or a shorter --warmup",
			float64(len(c.Trace.Demand))/60)
	}
	entry := c.Entry
	values := func(metric config.Metric) trace.Series {
		return seriesOf(c.Trace, decide.Target{Name: metric.Name, Kind: metric.Kind})
	}
	entry.DryRun = false
	entry.Metrics = slices.DeleteFunc(slices.Clone(entry.Metrics), func(metric config.Metric) bool { return values(metric) == nil })

	if r.spec, err = entry.Spec(c.Facts, c.Trace.Start); err != nil {
		return nil, err
	}
	r.spec.Regions, r.spec.RegionCount, r.spec.Empty = nil, 0, false // A trace is already that of the busiest region.
	if c.Trace.Facts == nil {
		r.spec.Policy.Constraints.UncountedFloor = 0 // Nothing is known of its databases.
	}
	var probes []monitoring.Probe
	r.readings, probes = monitoring.NewReadings(&entry)
	for i, metric := range entry.Metrics {
		t := &r.spec.Targets[i]
		if span := r.spec.Span(t.Period, observe.Recent); span <= m.MetricDelay {
			return nil, fmt.Errorf("a scale-in needs a sample from the last %d minutes of %s, so it would never see a sample; give a shorter --metric-delay", minutes(span), t.Name)
		}
		// Zeros look like an outage only if every metric of a poll is there to agree.
		t.Builtin = t.Builtin && len(entry.Metrics) == len(c.Entry.Metrics)
		r.Metrics = append(r.Metrics, t.Name)
		r.feeds = append(r.feeds, feed{probe: probes[i], kind: t.Kind, values: values(metric), arrived: make([]decide.Point, 0, len(c.Trace.Demand))})
	}
	if c.Entry.Method == decide.Predictive {
		r.forecasts = cmp.Or(c.Forecasts, ownForecasts(c.Trace))
	}

	policy := &r.spec.Policy
	r.shown = min(max(r.Holding(c.Trace.Demand[0]/startLoad), policy.Min, r.floor), policy.Max)
	r.asked = r.shown
	return r, nil
}

func (r *replay) endResize(now time.Time) {
	if r.shown != r.asked && !now.Before(r.resizeEnd) {
		r.shown, r.resizedAt = r.asked, now
	}
}

// arrive makes the samples of an earlier minute readable.
func (r *replay) arrive(minute int) {
	size := r.sizes[minute : minute+1]
	for i := range r.feeds {
		f := &r.feeds[i]
		f.arrive(minute, size[0].Time, capacity.Size(size[0].Value))
	}
}

// poll does the Scaler's part, against a service that never fails.
func (r *replay) poll(minute int, now time.Time) {
	r.seen = r.observe(minute, now)
	policy, state, d := &r.spec.Policy, &r.step.State, &r.step.Decision
	if !policy.Constraints.NextScaleInTurn.IsZero() {
		policy.Constraints = r.Facts.Traits(&r.Entry.Settings, now).Constraints
	}
	op := decide.Operation{ID: operationID}
	if !now.Before(r.resizeEnd) {
		op.Outcome, op.Ended = decide.Succeeded, r.resizeEnd
	}
	r.step.Advance(policy, &r.seen, op, now)
	if next, changed := r.step.Next(now, ""); changed {
		*state = next
	}
	if !d.Resizes() {
		return
	}
	state.OperationID = operationID

	r.asked, r.resizeEnd = d.Wanted, now.Add(r.model.ResizeTime)
	if minute >= r.FirstScored {
		r.Resizes = append(r.Resizes, Resize{Minute: minute, From: d.Current, To: d.Wanted, Why: state.Pacing.Claim.Resize.Why})
	}
}
