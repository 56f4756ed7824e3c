package decide

import (
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

// Decision is the whole answer for one resource. Logs, counters and reports all render this value.
type Decision struct {
	Scale  capacity.Scale
	Method Method
	// Min and Max are the bounds in force, schedules included. MaxDefaulted says that no user wrote Max.
	Min, Max     capacity.Size
	MaxDefaulted bool
	// Size is the resource's size. Current is the same, unless Steered: then it and Wanted are the managed minimum.
	Size, Current, Wanted capacity.Size
	// Needed is the highest size that a metric asks for, before any limit. It is Unknown without CPU.
	Needed capacity.Size

	// Managed is nil unless Google's autoscaler is on.
	Managed *ManagedLimits
	Steered bool
	// Comparison is what the method would choose in place of Google's autoscaler. Only a plan measures that.
	Comparison capacity.Size

	Reason Reason
	// Until is when the wait that Reason names is over, if that is known.
	Until time.Time
	// Driver is what asked for a size, and Limit what kept Wanted from being that size.
	Driver, Limit Factor
	Overloaded    bool
	Suggestions   []Suggestion
	Gaps          []Factor
	// Forecast is what PREDICTIVE worked from, if it had one.
	Forecast *Outlook

	// refused is the size that a SizeRefused or Quota limit is about.
	refused capacity.Size
	// The rest is for the state to remember. ordered is a DIRECT job's size, and deferred says that it has yet to be reached.
	ordered     capacity.Size
	deferred    bool
	standInFrom capacity.Size
	scaleInDue  time.Time
}

// Factor is one influence on a decision.
type Factor struct {
	Code Reason `json:"code"`
	// Name is the metric, schedule or hold, where the code has one.
	Name string `json:"name,omitzero"`
}

// Suggestion is one metric's part in a decision.
type Suggestion struct {
	Target

	// Measured says that Value is a reading that counts.
	Measured bool
	Value    float64
	// Low and High are the ends of the band.
	Low, High float64
	// StandIn and Peak are as in Metric.
	StandIn bool
	Peak    float64
	// Size is what the metric asks for; 0 if it asks for nothing.
	Size capacity.Size
	// Note is NoData, StaleData, Hotspot, RecentScaleOut, ByForecast or empty.
	Note Reason
}

func (s Suggestion) factor() Factor {
	if s.Note == ByForecast {
		return Factor{ByForecast, s.Name}
	}
	return Factor{ByMetric, s.Name}
}

// Resizes reports whether the decision is to change the size, or the managed minimum, now.
func (d *Decision) Resizes() bool {
	return d.Reason == ScaleOut || d.Reason == ScaleIn || d.Reason == RaiseMinimum || d.Reason == LowerMinimum
}

// Capped reports whether the load asks for more than the resource has, and the maximum forbids it.
func (d *Decision) Capped() bool {
	return d.Needed > d.Current && d.Current >= d.Max
}

// MissingData reports whether anything that the decision rests on could not be seen.
func (d *Decision) MissingData() bool {
	_, found := d.noted(NoData)
	return found || d.Limit.Code == NoData || slices.ContainsFunc(d.Gaps, func(gap Factor) bool { return gap.Code == NoData })
}

// NeedsAttention reports whether a person should look: the resource cannot be seen, or cannot have the size that it should.
func (d *Decision) NeedsAttention() bool {
	return d.MissingData() || d.Capped() || d.Limit.Code == AboveMax || d.Limit.Code == Quota
}

// noted returns the first metric with the given note.
func (d *Decision) noted(note Reason) (Factor, bool) {
	for _, s := range d.Suggestions {
		if s.Note == note {
			return Factor{Code: note, Name: s.Name}, true
		}
	}
	return Factor{}, false
}
