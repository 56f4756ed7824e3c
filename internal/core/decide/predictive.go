package decide

import (
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/forecast"
)

const (
	// A scale-out takes about resizeTime. With its cooldown and the next one's, the size must last until nextResize.
	resizeTime, nextResize = 5 * time.Minute, 16 * time.Minute
	// hysteresis divides the caution that starts a scale-out and multiplies a scale-in's, so that a forecast may waver without a resize.
	hysteresis = 2
	// leastScaleIn is a share of the size. At 100 nodes, every wobble of the forecast would be worth a node.
	leastScaleIn = 0.03
	// saturation is the percentage from which a reading says only that demand is at least so high.
	saturation = 99
)

// Outlook is the peaks that PREDICTIVE sizes for.
type Outlook struct {
	// Soon is the peak until the next scale-out could help, and Hour that of the rest of this hour, which is paid for whole.
	// Later is the peak that a scale-in must last through.
	Soon, Hour, Later forecast.Peak
	// Basis says what each peak's Usual is.
	Basis string
}

// outlook reads the observation's forecast, if it has one that covers the present.
func (c *deliberation) outlook() *Outlook {
	f := c.seen.Forecast
	if c.Method != Predictive || f == nil || !f.Covers(c.now.Add(resizeTime)) {
		return nil
	}
	for i, s := range c.Suggestions {
		switch points := c.seen.Metrics[i].Points; {
		case s.Kind != Primary:
		case s.Measured && !s.StandIn && points[len(points)-1].Value >= saturation:
			f = f.Saturated()
		case c.absorbing():
			// The load that new nodes have yet to take looks like growth. Only a rise that was seen before counts.
			f = f.AtMostUsual()
		}
	}
	caution, soon := c.policy.Caution, c.now.Add(nextResize+c.policy.Constraints.Absorption)
	return &Outlook{
		Soon:  f.Peak(c.now.Add(resizeTime), soon, caution/hysteresis),
		Hour:  f.Peak(c.now.Add(resizeTime), lo.Latest(soon, c.now.Truncate(time.Hour).Add(time.Hour)), caution),
		Later: f.Peak(c.now, c.now.Add(time.Hour), caution*hysteresis),
		Basis: f.Basis,
	}
}

// predictive keeps the Primary metric within the top of its band, now and at the forecast peak.
func predictive(r reading) (capacity.Size, bool) {
	if r.outlook == nil || r.Kind != Primary || r.StandIn && r.Value > r.High {
		return linear(r)
	}
	scale, present := r.policy.Scale, r.loadFloor()
	need := func(p forecast.Peak) capacity.Size {
		return scale.RoundUp(p.High / float64(scale.PerUnit) / (r.High / 100))
	}
	switch hour := need(r.outlook.Hour); {
	case r.absorbing && need(r.outlook.Soon) > r.size:
		return hour, true
	case r.absorbing && present > r.size:
		return present, false
	case max(present, need(r.outlook.Soon)) > r.size:
		return max(present, hour), hour > present
	}
	lasting := need(r.outlook.Later)
	if size := max(present, lasting); float64(size) <= (1-leastScaleIn)*float64(r.size) {
		return size, lasting > present
	}
	return r.size, lasting > present
}

// keepsPaidHour reports whether a forecast's scale-in waits for the end of the hour.
// One that scaleInLimit cuts into steps does not, or it would take hours.
func (c *deliberation) keepsPaidHour() bool {
	return c.Forecast != nil && !c.Steered && c.Limit.Code != ScaleInLimit
}

// FellBack reports whether PREDICTIVE sized as LINEAR does, for want of a forecast.
func (d *Decision) FellBack() bool {
	return d.Method == Predictive && d.Forecast == nil && d.Driver.Code != ""
}
