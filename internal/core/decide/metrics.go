package decide

import (
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

const (
	// smoothingSpan is how long a Smoothed metric remembers the load from before a scale-out.
	smoothingSpan = 24 * time.Hour
	// Background work can fill any size, so a stand-in may only multiply the size by standInGrowth in standInSpan.
	standInGrowth = 2
	standInSpan   = 24 * time.Hour
)

// readMetrics gives each metric its say.
func (c *deliberation) readMetrics() {
	since := c.sizeSince()
	c.Suggestions = make([]Suggestion, len(c.seen.Metrics))
	for i := range c.seen.Metrics {
		s := read(&c.seen.Metrics[i], since)
		if s.Kind == Primary && s.Measured && s.Value > c.policy.OverloadThreshold {
			c.Overloaded = true
		}
		c.Suggestions[i] = s
	}
	c.Forecast = c.outlook()
	for i := range c.Suggestions {
		if s := &c.Suggestions[i]; s.Measured && c.Method != Direct && !c.Steered {
			c.suggest(s, &c.seen.Metrics[i], since)
		}
	}
}

// sizeSince returns the time from which samples measure the present size.
func (c *deliberation) sizeSince() time.Time {
	resized, last := c.seen.Resized, &c.state.Pacing.Seen
	// Samples of the size that never come to show it must not keep every other sample from counting.
	neverShown := resized.At.Equal(c.seen.MeasuredAt) && c.now.Sub(last.Since) > 3*sampleLag
	if (resized.From == capacity.Unknown || neverShown) && last.Size == c.Size && !last.Steered && last.Since.Before(resized.At) {
		// It has the size that it had before, whatever was edited.
		resized.At = last.Since
	}
	return lo.Latest(resized.At, c.state.LastEnd)
}

func read(m *Metric, since time.Time) Suggestion {
	s := Suggestion{Target: m.Target, StandIn: m.StandIn, Peak: m.Peak}
	s.Low, s.High = m.Band()
	since = since.Add(m.Period) // A point counts only if its whole period does.
	if m.Untimed || m.Kind == Stored {
		since = time.Time{} // An amount of data is the same at any size.
	}
	switch s.Value, s.Measured = Highest(m.Points, since); {
	case len(m.Points) == 0 || s.StandIn && s.Value > s.High:
		s.Note = NoData
	case !s.Measured:
		s.Note = StaleData
	case s.Kind == Veto && s.Value > s.Threshold:
		s.Note = Hotspot
	}
	return s
}

func (c *deliberation) suggest(s *Suggestion, m *Metric, since time.Time) {
	overloaded := c.Overloaded && s.Kind == Primary
	var byForecast bool
	s.Size, byForecast = ask(reading{Suggestion: *s, policy: c.policy, size: c.Current, overloaded: overloaded, outlook: c.Forecast, absorbing: c.absorbing()})
	if byForecast && s.Note == "" {
		s.Note = ByForecast
	}
	switch {
	case s.Size <= c.Current || s.Kind == Stored || byForecast:
	case s.StandIn && !overloaded:
		s.Size = c.Current
	case s.StandIn:
		c.limitStandIn(s)
	case c.alreadyAnswered(m, since):
		s.Size, s.Note = c.Current, RecentScaleOut
	}
}

// ask returns the size that one measured metric asks for, and whether a forecast chose it.
func ask(r reading) (capacity.Size, bool) {
	if r.Kind == Veto || r.Kind == Stored {
		return r.loadFloor(), false
	}
	return methods[r.policy.Method].suggest(r)
}

// SmallestAsk returns a size below which a metric with this value lets no decision go, whatever the state or the forecast.
func (p *Policy) SmallestAsk(t *Target, value float64, size capacity.Size) capacity.Size {
	r := reading{Suggestion: Suggestion{Target: *t, Value: value}, policy: p, size: size}
	r.Low, r.High = t.Band()
	if p.Method == Direct || p.Method == Predictive || size > p.Max {
		return r.loadFloor()
	}
	asked, _ := ask(r)
	return asked
}

func (c *deliberation) limitStandIn(s *Suggestion) {
	c.standInFrom = c.Current
	if run := c.state.Pacing.StandIn; c.now.Sub(run.Last) < standInSpan && c.Current <= standInGrowth*run.From {
		c.standInFrom = min(run.From, c.Current)
	}
	if most := max(c.Current, c.Scale.RoundDown(c.Scale.Units(standInGrowth*c.standInFrom))); s.Size > most {
		s.Size, c.Limit = most, Factor{StandInLimit, s.Name}
	}
}

// alreadyAnswered reports whether a high reading comes only from a load that the last scale-out was made for.
func (c *deliberation) alreadyAnswered(m *Metric, since time.Time) bool {
	if m.Kind == Smoothed {
		unsmoothed, known := Highest(m.Unsmoothed, since.Add(time.Minute))
		return c.now.Sub(c.state.lastScaleOut()) < smoothingSpan && known && unsmoothed <= m.Threshold
	}
	return c.absorbing()
}

// absorbing reports whether the last scale-out may have yet to lower the load.
func (c *deliberation) absorbing() bool {
	absorption := c.policy.Constraints.Absorption
	return absorption > 0 && c.now.Sub(c.state.lastScaleOut()) < absorption && !c.Overloaded
}
