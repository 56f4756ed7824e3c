package decide

import (
	"math"
	"time"
)

// Summary is a decision as logs and JSON reports show it. Sizes are in Units.
type Summary struct {
	Reason      Reason  `json:"reason"`
	Method      Method  `json:"scalingMethod"`
	Units       string  `json:"units"`
	CurrentSize float64 `json:"currentSize"`
	WantedSize  float64 `json:"wantedSize"`
	// NeededSize is what the load asks for, before any limit.
	NeededSize float64          `json:"neededSize,omitzero"`
	Managed    *ManagedSummary  `json:"managed,omitzero"`
	Driver     Factor           `json:"driver,omitzero"`
	Limit      Factor           `json:"limit,omitzero"`
	Until      time.Time        `json:"until,omitzero"`
	Overloaded bool             `json:"overloaded,omitzero"`
	Metrics    []MetricSummary  `json:"metrics"`
	Forecast   *ForecastSummary `json:"forecast,omitzero"`
	// Fallback is the method that stood in for want of a forecast.
	Fallback Method `json:"fallback,omitzero"`
}

// ManagedSummary is Google's autoscaler in a Summary.
type ManagedSummary struct {
	MinSize float64 `json:"minSize"`
	MaxSize float64 `json:"maxSize"`
	// Steered says that the summary's WantedSize is the minimum that we want.
	Steered bool `json:"steered"`
	// ComparisonSize is what our method would choose instead.
	ComparisonSize float64 `json:"comparisonSize,omitzero"`
}

func (d *Decision) managedSummary() *ManagedSummary {
	if d.Managed == nil {
		return nil
	}
	units := d.Scale.Units
	return &ManagedSummary{MinSize: units(d.Managed.Min), MaxSize: units(d.Managed.Max), Steered: d.Steered, ComparisonSize: units(d.Comparison)}
}

// ForecastSummary is an Outlook in a Summary. Demand is in Units, as the size that it would keep 100% busy.
type ForecastSummary struct {
	// Soon and Later are the demand to provide for, headroom included: until a scale-out could help, and within the hour.
	Soon  float64 `json:"soon"`
	Later float64 `json:"later"`
	// The rest is the peak that the decision sized for.
	At       time.Time `json:"at"`
	Expected float64   `json:"expected"`
	Low      float64   `json:"low"`
	High     float64   `json:"high"`
	Usual    float64   `json:"usual"`
	Basis    string    `json:"basis"`
}

// forecastSummary returns the forecast, or else the method that stood in.
func (d *Decision) forecastSummary() (*ForecastSummary, Method) {
	switch {
	case d.FellBack():
		return nil, Linear
	case d.Forecast == nil:
		return nil, ""
	}
	peak := d.Forecast.Later
	if d.Needed > d.Current {
		peak = d.Forecast.Hour
	}
	units := func(demand float64) float64 {
		if demand /= float64(d.Scale.PerUnit); demand < 100 {
			return math.Round(100*demand) / 100
		}
		return math.Round(demand)
	}
	return &ForecastSummary{
		Soon: units(d.Forecast.Soon.High), Later: units(d.Forecast.Later.High), At: peak.At.UTC(), Basis: d.Forecast.Basis,
		Expected: units(peak.Expected), Low: units(peak.Low), High: units(peak.High), Usual: units(peak.Usual),
	}, ""
}

// MetricSummary is one metric's part in a Summary.
type MetricSummary struct {
	Name string `json:"name"`
	// Value is absent unless it was measured.
	Value         *float64 `json:"value,omitzero"`
	Threshold     float64  `json:"threshold"`
	Margin        float64  `json:"margin"`
	UpperBound    bool     `json:"upperBound,omitzero"`
	SuggestedSize float64  `json:"suggestedSize,omitzero"`
	Note          Reason   `json:"note,omitzero"`
}

// Summary returns the decision for logs and reports.
func (d *Decision) Summary() Summary {
	summary := Summary{
		Reason: d.Reason, Method: d.Method, Units: d.Scale.Unit,
		CurrentSize: d.Scale.Units(d.Size), WantedSize: d.Scale.Units(d.Wanted), NeededSize: d.Scale.Units(d.Needed),
		Managed: d.managedSummary(),
		Driver:  d.Driver, Limit: d.Limit, Until: d.Until.UTC(), Overloaded: d.Overloaded,
		Metrics: make([]MetricSummary, len(d.Suggestions)),
	}
	summary.Forecast, summary.Fallback = d.forecastSummary()
	for i := range d.Suggestions {
		s := &d.Suggestions[i]
		summary.Metrics[i] = MetricSummary{
			Name: s.Name, Threshold: s.Threshold, Margin: s.Margin, UpperBound: s.StandIn,
			SuggestedSize: d.Scale.Units(s.Size), Note: s.Note,
		}
		if s.Measured {
			summary.Metrics[i].Value = &s.Value
		}
	}
	return summary
}
