package decide

import (
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/forecast"
)

// Observation is what was seen of a resource in one poll. It is built once, and then only read.
type Observation struct {
	Status

	// MeasuredAt is when the metrics were read. The Scaler may read the status again later.
	MeasuredAt time.Time
	Resized    Change
	Metrics    []Metric
	// Gaps are what could not be seen, beyond the metrics that have no data at all. Any gap blocks scale-in.
	Gaps []Factor
	// Forecast is nil unless the method is PREDICTIVE and there is enough history.
	Forecast *forecast.Forecast
}

// Status is a resource as its admin API shows it.
type Status struct {
	At time.Time
	// Size is Unknown only in a message of the original, which counts less than a node as none.
	Size capacity.Size
	// UpdatedAt is when anything about the resource was last edited; zero if the service does not say.
	UpdatedAt time.Time
	// Condition is why the service would not take a resize now; empty if it would.
	Condition Reason
	// Managed is nil unless Google's autoscaler is on.
	Managed *ManagedLimits
}

// ManagedLimits are the bounds of Google's autoscaler.
type ManagedLimits struct {
	Min capacity.Size `json:"min"`
	Max capacity.Size `json:"max"`
	// InNodes says that they are stated in nodes, where the service has a finer unit too.
	InNodes bool `json:"inNodes,omitzero"`
}

// Manage notes that Google's autoscaler is on. Limits that make no sense are left unknown, so nothing steers by them.
func (s *Status) Manage(limits ManagedLimits) {
	s.Condition = ManagedAutoscaling
	if limits.Min > 0 && limits.Min <= limits.Max {
		s.Managed = &limits
	}
}

// setting returns what the autoscaler changes: the size, or when steering the managed minimum.
func (s Status) setting(steered bool) capacity.Size {
	if steered && s.Managed != nil {
		return s.Managed.Min
	}
	return s.Size
}

// Change is the last recent change of size, whoever made it. The zero value is none.
type Change struct {
	At time.Time
	// From is the size before it. It is Unknown if no sample shows one; then At may be that of some other edit.
	From capacity.Size
}

// Kind says how a metric relates to size.
type Kind int

const (
	// Utilization is a percentage that falls in proportion as the size grows.
	Utilization Kind = iota
	// Primary is the Utilization that says whether the resource is overloaded, and that is forecast.
	Primary
	// Smoothed is a Utilization averaged over a day, so it stays high long after a scale-out.
	Smoothed
	// Signal comes from outside the resource, and is no percentage.
	Signal
	// Stored is an amount of data. Its threshold is the amount that one unit should hold.
	Stored
	// Veto asks for no size, but blocks scale-in while above its threshold.
	Veto
)

// Windowed reports whether the scale-in window applies to metrics of this kind.
func (k Kind) Windowed() bool {
	return k == Utilization || k == Primary || k == Signal
}

// FollowsSize reports whether metrics of this kind are a percentage of the size.
func (k Kind) FollowsSize() bool {
	return k != Signal && k != Stored
}

// Target is a metric's place in the policy: the value to aim for, and the band in which it asks for no change.
type Target struct {
	Name string
	Kind Kind
	// Builtin says that the service defines the metric.
	Builtin           bool
	Threshold, Margin float64
	// Strict puts the top of the band at the threshold, leaving the margin below it only.
	Strict bool
	// Period is how far back from its stamp a point gathers load.
	Period time.Duration
}

// Band returns the lowest and the highest value that ask for no change.
func (t *Target) Band() (low, high float64) {
	low, high = max(0, t.Threshold-t.Margin), t.Threshold+t.Margin
	if t.Strict {
		high = t.Threshold
	}
	if t.Kind.FollowsSize() {
		high = min(100, high)
	}
	return low, high
}

// Metric is a target with what was measured for it.
type Metric struct {
	Target

	// Points are the recent samples, oldest first. With none, the metric has no data.
	Points []Point
	// Untimed says that the points have no times, and count whenever the last resize was.
	Untimed bool
	// StandIn says that the points are those of total CPU, which is known only to be at least as high.
	StandIn bool
	// Unsmoothed are recent samples of what a Smoothed metric averages.
	Unsmoothed []Point
	// Peak is the highest load of the scale-in window, as its value at the present size.
	Peak float64
	// PeakUnknown says that part of the window was not seen.
	PeakUnknown bool
}

// Point is one sample of a metric.
type Point struct {
	Time  time.Time `json:"time"`
	Value float64   `json:"value"`
}

// Highest returns the highest of the points that are stamped at or after since.
func Highest(points []Point, since time.Time) (value float64, ok bool) {
	for _, p := range points {
		if (!ok || p.Value > value) && !p.Time.Before(since) {
			value, ok = p.Value, true
		}
	}
	return value, ok
}
