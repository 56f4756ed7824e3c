package backtest

import (
	"cmp"
	"fmt"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/billing"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// The tops of the default CPU bands. An instance that spans regions must be able to lose one.
const regionalHot, multiRegionHot = 70, 50

// Terms are what a case is measured by.
type Terms struct {
	billing.Plan

	Price billing.Price
	Scale capacity.Scale
	// HotPercent is the CPU above which a minute is hot.
	HotPercent float64
	// Primary names the metric that the trace's demand stands for.
	Primary string

	targets []decide.Target
	// floor is the size that the databases need, if they were counted.
	floor capacity.Size
}

// Terms returns what a case is measured by, or why its entry does not suit the resource.
func (m Model) Terms(c Case) (Terms, error) {
	spec, err := c.Entry.Spec(c.Facts, c.Trace.Start)
	if err != nil {
		return Terms{}, err
	}
	t := Terms{
		Plan:  billing.PlanOf(c.Entry.Product, c.Facts.Traits(&c.Entry.Settings, c.Trace.Start)),
		Scale: spec.Policy.Scale, HotPercent: regionalHot, Primary: c.Entry.Primary().Name, targets: spec.Targets, floor: spec.Policy.Constraints.Floor,
	}
	if !t.Regional {
		t.HotPercent = multiRegionHot
	}
	t.HotPercent = cmp.Or(m.Hot, min(t.HotPercent, m.Overloaded))
	t.Price, _ = t.ListPrice()
	if t.Price.NodeHour = cmp.Or(m.NodePrice, t.Price.NodeHour); t.Price.NodeHour == 0 {
		return t, fmt.Errorf("no price is known for %s; give --price", t.Service)
	}
	return t, nil
}

// Holding returns the smallest valid size of at least so much.
func (t *Terms) Holding(size float64) capacity.Size {
	return max(t.Scale.RoundUp(size/float64(t.Scale.PerUnit)), t.Scale.FineStep)
}

// Need returns the smallest size that, from a minute on, is never hot, holds the databases and keeps every metric within its target.
func (t *Terms) Need(of *trace.Trace, first int) capacity.Size {
	need := float64(t.floor)
	for _, target := range t.targets {
		values := seriesOf(of, target)
		if values == nil {
			continue
		}
		switch peak := values[first:].Peak(); target.Kind {
		case decide.Primary:
			_, bandTop := target.Band()
			need = max(need, 100*peak/min(t.HotPercent, bandTop))
		case decide.Utilization, decide.Smoothed:
			need = max(need, 100*peak/target.Threshold)
		case decide.Stored:
			need = max(need, peak/target.Threshold*float64(t.Scale.PerUnit))
		default:
		}
	}
	return t.Holding(need)
}

// seriesOf returns a metric's history, or nil if the trace has none.
func seriesOf(t *trace.Trace, metric decide.Target) trace.Series {
	if metric.Kind == decide.Primary {
		return t.Demand
	}
	return t.Metric(metric.Name)
}
