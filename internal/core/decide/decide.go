// Package decide is the pure core. It turns a policy, an observation, the
// stored state and a time into a decision, and moves the state on as resizes
// start and end. It has no clock, logger or client, so the Scaler, plan and
// backtest all run the same code.
package decide

import (
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

// Decide works out the size that a resource should have, and whether to resize it now.
// It changes none of its arguments.
func Decide(p *Policy, o *Observation, s *State, now time.Time) Decision {
	c := deliberation{policy: p, seen: o, state: s, now: now}
	steered := p.Steers(o.Status)
	c.Decision = Decision{
		Scale: p.Scale, Method: p.Method, Size: o.Size, Current: o.setting(steered), Wanted: o.setting(steered),
		Managed: o.Managed, Steered: steered, Gaps: o.Gaps, MaxDefaulted: p.MaxDefaulted,
	}
	c.readOrders()
	c.readMetrics()
	switch {
	case p.Skips(o.Status):
		c.Reason = o.Condition
		c.compare()
	case c.freeze != nil:
		c.Reason, c.Limit, c.Until = Frozen, Factor{ByHold, c.freeze.Name}, c.freeze.Until
	case steered:
		c.steer()
	default:
		c.recommend()
		c.restrainScaleIn()
		c.gate()
	}
	return c.Decision
}

// deliberation is a decision being made.
type deliberation struct {
	Decision

	policy *Policy
	seen   *Observation
	state  *State
	now    time.Time

	// minimum is the highest of the floors that wait for no metric and no cooldown.
	minimum request
	// unmet are those floors, and a DIRECT job's size, that are above the current size.
	unmet     []request
	noScaleIn Factor
	freeze    *Hold
}

// request is a size and what asks for it.
type request struct {
	size capacity.Size
	by   Factor
}

func (r *request) raise(size capacity.Size, by Factor) {
	if size > r.size {
		*r = request{size, by}
	}
}

// readOrders gathers what people have asked for: the bounds, the open schedules, the holds and a deferred DIRECT.
func (c *deliberation) readOrders() {
	c.Max = c.policy.Max
	scheduled := request{c.policy.Min, Factor{Code: MinSize}}
	for _, s := range c.policy.Schedules {
		if !s.Window.OpenAt(c.now) {
			continue
		}
		if s.Max > c.Max {
			c.Max, c.MaxDefaulted = s.Max, false
		}
		scheduled.raise(s.Min, Factor{BySchedule, s.Name})
		if s.NoScaleIn {
			c.noScaleIn = Factor{BySchedule, s.Name}
		}
	}
	c.Min = min(scheduled.size, c.Max)
	c.addFloor(c.Min, scheduled.by)

	// These floors may exceed the maximum.
	c.addFloor(c.state.DeferredSize(c.now), Factor{Code: DeferredDirect})
	holds := c.state.ActiveHolds(c.now)
	c.freeze = LongestFreeze(holds)
	for _, h := range holds {
		c.addFloor(h.Min, Factor{ByHold, h.Name})
		if h.NoScaleIn {
			c.noScaleIn = Factor{ByHold, h.Name}
		}
	}
	if c.Method == Direct && c.Max > c.Current {
		c.unmet = append(c.unmet, request{c.Max, Factor{Code: ByDirect}})
	}
}

func (c *deliberation) addFloor(size capacity.Size, by Factor) {
	size = c.Scale.Fit(size)
	c.minimum.raise(size, by)
	if size > c.Current {
		c.unmet = append(c.unmet, request{size, by})
	}
}

// recommend takes the highest size that the method, the metrics or the databases ask for.
func (c *deliberation) recommend() {
	var asked request
	for _, s := range c.Suggestions {
		asked.raise(s.Size, s.factor())
	}
	// Without CPU, what the other metrics ask for says nothing of the need, unless it is more than there is.
	if asked.size > c.Current || !slices.ContainsFunc(c.Suggestions, func(s Suggestion) bool { return s.Kind == Primary && !s.Measured }) {
		c.Needed = asked.size
	}
	asked.raise(c.Scale.Fit(c.policy.Constraints.Floor), Factor{Code: DatabaseFloor})
	c.bound(asked)
}

// bound sets the wanted size to what is asked for, within the maximum and the floors.
func (c *deliberation) bound(asked request) {
	if c.Method == Direct && asked.size <= c.Max {
		asked = request{c.Max, Factor{Code: ByDirect}}
	}
	if asked.size > c.Max {
		asked.size, c.Limit = c.Max, Factor{Code: MaxSize}
	}
	if c.minimum.size > asked.size {
		asked, c.Limit = c.minimum, Factor{}
	}
	c.Wanted, c.Driver = asked.size, asked.by
}
