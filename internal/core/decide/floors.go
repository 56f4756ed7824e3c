package decide

import (
	"cmp"
	"math"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

// restrainScaleIn lifts a scale-in to the highest floor. No floor turns it into a scale-out.
func (c *deliberation) restrainScaleIn() {
	if c.Wanted >= c.Current {
		return
	}
	floor := request{c.Wanted, c.Limit}
	keep := func(size capacity.Size, by Factor) { floor.raise(min(size, c.Current), by) }

	if c.noScaleIn.Code != "" {
		keep(c.Current, c.noScaleIn)
	}
	if c.MaxDefaulted && c.Current > c.Max {
		keep(c.Current, Factor{Code: AboveMax})
	}
	if blocker, blocked := c.blocker(); blocked {
		keep(c.Current, blocker)
	}
	for _, s := range c.Suggestions {
		keep(c.reading(s).loadFloor(), Factor{LoadFloor, s.Name})
	}
	if c.Method != Direct {
		for i, s := range c.Suggestions {
			keep(c.windowFloor(s), Factor{ScaleInWindow, s.Name})
			if c.seen.Metrics[i].PeakUnknown {
				keep(c.Current, Factor{NoData, s.Name})
			}
		}
		keep(c.policy.LimitFloor(c.Current), Factor{Code: ScaleInLimit})
		keep(c.recentDirect(), Factor{Code: RecentDirect})
	}
	keep(c.Scale.Fit(c.policy.Constraints.Floor), Factor{Code: DatabaseFloor})
	keep(c.Scale.Fit(c.policy.Constraints.UncountedFloor), Factor{Code: DatabasesUncounted})
	c.Wanted, c.Limit = floor.size, floor.by
}

// blocker returns what forbids any scale-in, if anything does.
func (c *deliberation) blocker() (Factor, bool) {
	if len(c.Suggestions) == 0 {
		return Factor{Code: NoData}, true
	}
	if by, found := c.noted(NoData); found {
		return by, true
	}
	if len(c.Gaps) > 0 {
		return c.Gaps[0], true
	}
	if by, found := c.noted(StaleData); found {
		return by, true
	}
	return c.noted(Hotspot)
}

// loadFloor is the smallest size at which the metric would not be above its band.
func (r reading) loadFloor() capacity.Size {
	switch r.Kind {
	case Veto:
		return 0
	case Stored:
		return r.policy.Scale.RoundUp(r.Value / r.Threshold)
	default:
		return r.sizeAt(r.High)
	}
}

// windowFloor is what LINEAR would ask for if the scale-in window's peak came back now.
func (c *deliberation) windowFloor(s Suggestion) capacity.Size {
	if s.Peak <= s.Value {
		return 0
	}
	s.Value = s.Peak
	if s.Kind == Primary && c.Forecast != nil {
		// PREDICTIVE aims at the top of the band, and brings its own headroom.
		return c.reading(s).loadFloor()
	}
	size, _ := linear(c.reading(s))
	return size
}

// recentDirect is the size that a DIRECT job asked for within the scale-in cooldown, if another method is deciding.
func (c *deliberation) recentDirect() capacity.Size {
	order := c.state.Pacing.Direct
	if c.Method != Direct && c.now.Before(cmp.Or(order.Until, order.At.Add(c.policy.ScaleInCooldown))) {
		return c.Scale.Fit(order.Size)
	}
	return 0
}

// LimitFloor is the smallest size that scaleInLimit lets one scale-in reach.
func (p *Policy) LimitFloor(from capacity.Size) capacity.Size {
	if p.ScaleInLimit == 0 || p.Method == Direct {
		return 0
	}
	size := p.Scale.Units(from)
	// The conversion stops the compiler from fusing the operations, which rounds differently on some processors.
	floor := p.Scale.RoundUp(math.Ceil(size - float64(size*(p.ScaleInLimit/100))))
	if p.Constraints.GradualScaleIn || methods[p.Method].gradual {
		return min(floor, p.Scale.Below(from))
	}
	return floor
}
