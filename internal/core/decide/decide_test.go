package decide_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

func TestDecisions(t *testing.T) {
	type (
		policy = decide.Policy
		seen   = decide.Observation
	)
	stepwise := func(p *policy, _ *seen) { p.Method = decide.Stepwise }
	direct := func(size capacity.Size) func(*policy, *seen) {
		return func(p *policy, _ *seen) { p.Method, p.Max = decide.Direct, size }
	}
	// Each case is LINEAR from 1 to 40 nodes, with a band from 60% to 70%.
	for name, c := range map[string]struct {
		size capacity.Size
		cpu  float64
		edit func(*policy, *seen)

		reason decide.Reason
		wanted capacity.Size
		says   string
	}{
		"the top of the band":     {size: 10, cpu: 70, reason: decide.CurrentSize, wanted: 10, says: "near its target"},
		"above the band":          {size: 10, cpu: 71, reason: decide.ScaleOut, wanted: 11, says: "above its target of 65%"},
		"below the band":          {size: 10, cpu: 30, reason: decide.ScaleIn, wanted: 5},
		"at the maximum":          {size: 40, cpu: 91, reason: decide.MaxSize, wanted: 40, says: "the load needs 56"},
		"above the maximum, hot":  {size: 50, cpu: 95, reason: decide.AboveMax, wanted: 50},
		"a step up":               {size: 10, cpu: 80, edit: stepwise, reason: decide.ScaleOut, wanted: 12},
		"an overload step":        {size: 10, cpu: 95, edit: stepwise, reason: decide.ScaleOut, wanted: 15, says: "overloaded"},
		"a step past the load":    {size: 3, cpu: 55, edit: stepwise, reason: decide.LoadFloor, wanted: 3},
		"DIRECT down to the load": {size: 10, cpu: 42, edit: direct(4), reason: decide.ScaleIn, wanted: 6},
		"DIRECT down while hot":   {size: 5, cpu: 95, edit: direct(4), reason: decide.LoadFloor, wanted: 5, says: "any less would put cpu above 70%"},
		"a step within the limit": {
			size: 30, cpu: 5, edit: func(p *policy, _ *seen) { p.Method, p.Step, p.ScaleInLimit = decide.Stepwise, 10, 10 }, reason: decide.ScaleIn, wanted: 27,
		},
		"one step through the limit": {
			size: 5, cpu: 5, edit: func(p *policy, _ *seen) { p.Method, p.ScaleInLimit = decide.Stepwise, 10 }, reason: decide.ScaleIn, wanted: 4,
		},
		"LINEAR stuck at the limit": {size: 5, cpu: 5, edit: func(p *policy, _ *seen) { p.ScaleInLimit = 10 }, reason: decide.ScaleInLimit, wanted: 5},
		"a lull":                    {size: 30, cpu: 2, edit: func(_ *policy, o *seen) { o.Metrics[0].Peak = 63 }, reason: decide.ScaleInWindow, wanted: 30},
		"a window with a hole":      {size: 30, cpu: 2, edit: func(_ *policy, o *seen) { o.Metrics[0].PeakUnknown = true }, reason: decide.NoData, wanted: 30},
		"above a default maximum": {
			size: 20, cpu: 5, edit: func(p *policy, _ *seen) { p.Max, p.MaxDefaulted = 3, true }, reason: decide.AboveMax, wanted: 20, says: "set maxSize",
		},
		"a late scale-in":           {size: 10, cpu: 30, edit: func(_ *policy, o *seen) { o.MeasuredAt = noon.Add(-4 * time.Minute) }, reason: decide.StaleMessage, wanted: 5},
		"a late scale-out":          {size: 10, cpu: 78, edit: func(_ *policy, o *seen) { o.MeasuredAt = noon.Add(-9 * time.Minute) }, reason: decide.ScaleOut, wanted: 12},
		"a stand-in above the band": {size: 10, cpu: 85, edit: func(_ *policy, o *seen) { o.Metrics[0].StandIn = true }, reason: decide.NoData, wanted: 10},
		"uncounted databases": {
			size: 10, cpu: 5, edit: func(p *policy, _ *seen) { p.Constraints = decide.Constraints{UncountedFloor: 10} }, reason: decide.DatabasesUncounted, wanted: 10,
		},
		"under Google's autoscaler": {
			size: 10, cpu: 78, edit: func(_ *policy, o *seen) { o.Manage(decide.ManagedLimits{Min: 2, Max: 20}) },
			reason: decide.ManagedAutoscaling, wanted: 10, says: "for comparison, LINEAR would choose 12 nodes",
		},
		"steered to a tenth of Google's maximum": {
			size: 10, cpu: 78, edit: func(p *policy, o *seen) { p.SteerManaged = true; o.Manage(decide.ManagedLimits{Min: 3, Max: 25}) }, reason: decide.ManagedLimit, wanted: 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newTimeline()
			o := l.at(c.size, c.cpu)
			if c.edit != nil {
				c.edit(&l.policy, &o)
			}
			d := decide.Decide(&l.policy, &o, &decide.State{}, noon)
			assertDecision(t, &d, c.reason, c.wanted)
			assert.Contains(t, d.Explain(), c.says)
		})
	}
}
