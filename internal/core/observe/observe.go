// Package observe is the one step from a resource's series to the observation that is decided on.
// It is pure, and the Poller and the backtest share it.
package observe

import (
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// emptyDisk is the Fullness, in percent, up to which a reading of no stored bytes is believed.
const emptyDisk = 0.01

// Spec says how one entry observes one resource.
type Spec struct {
	Rules

	Policy  decide.Policy
	Targets []decide.Target
}

// Rules are what differs between services, resources and entries in how series are read.
type Rules struct {
	// Periods is how many of a metric's periods count as recent.
	Periods int
	// Window is the scale-in window; 0 is none.
	Window time.Duration
	// ResizeSetsUpdatedAt says that a resize moves the status's UpdatedAt. If not, only the past sizes can date one.
	ResizeSetsUpdatedAt bool
	// Regions must each report CPU. Where their names are not known, any RegionCount of them must.
	Regions     []string
	RegionCount int
	// TotalIsUpperBound says that total CPU is never less than the Primary metric.
	TotalIsUpperBound bool
	// Empty says that the resource is known to hold nothing, so that having no series means being idle.
	Empty bool
}

// Observe builds the observation.
func (s *Spec) Observe(r *Readings) decide.Observation {
	o := decide.Observation{Status: r.Status, MeasuredAt: r.Status.At, Resized: decide.Change{At: r.Status.UpdatedAt}, Forecast: r.Forecast}
	if r.Metrics != nil {
		s.measureAll(r, &o)
	}
	o.Gaps = append(o.Gaps, r.Gaps...)
	return o
}

func (s *Spec) measureAll(r *Readings, o *decide.Observation) {
	o.Resized, o.Metrics = resized(r), make([]decide.Metric, len(s.Targets))
	if !s.ResizeSetsUpdatedAt && len(s.recent(r, r.Sizes, time.Minute)) == 0 {
		// The points may have measured another size. They can still ask for more.
		addGap(o, r.Sizes.Name)
	}
	for i := range s.Targets {
		s.measure(r, i, o)
	}
	DiscardImpossible(o.Metrics, s.Empty)
}

func (s *Spec) measure(r *Readings, i int, o *decide.Observation) {
	m, source := &o.Metrics[i], r.Metrics[i]
	m.Target = s.Targets[i]
	m.Points = s.recent(r, source, m.Period)
	late := len(m.Points) == 0
	if late {
		m.Points = source.Series.After(r.Status.At.Add(-lateLimit - 1))
	}

	switch m.Kind {
	case decide.Primary:
		late = s.completeCPU(r, i, late, o)
	case decide.Smoothed:
		if highest(m.Points) > m.Threshold {
			m.Unsmoothed = s.recent(r, r.TotalCPU, time.Minute)
		}
	case decide.Stored:
		if fullness := s.recent(r, r.Fullness, time.Minute); highest(m.Points) == 0 && (len(fullness) == 0 || highest(fullness) > emptyDisk) {
			m.Points = nil
		}
	default:
	}

	switch {
	case len(m.Points) == 0 && m.Builtin && s.Empty && !r.failed():
		m.Points, m.Untimed = []decide.Point{{}}, true
	case len(m.Points) == 0:
	case late:
		addGap(o, m.Name)
	case s.Window > 0 && m.Kind.Windowed() && s.Policy.Method != decide.Direct:
		peak, known := s.peak(r, i, o.Resized)
		m.Peak, m.PeakUnknown = peak, !known
	}
}

func addGap(o *decide.Observation, name string) {
	o.Gaps = append(o.Gaps, decide.Factor{Code: decide.NoData, Name: name})
}

// DiscardImpossible drops the points of built-in metrics that no running resource gives: one that is below 0,
// or all of them missing or exactly 0 while the resource holds something. That is how an outage of the metrics looks.
func DiscardImpossible(metrics []decide.Metric, empty bool) {
	silent := !empty && !slices.ContainsFunc(metrics, func(m decide.Metric) bool { return m.Builtin && highest(m.Points) > 0 })
	for i := range metrics {
		if m := &metrics[i]; m.Builtin && (silent || highest(m.Points) < 0) {
			*m = decide.Metric{Target: m.Target}
		}
	}
}

// resized dates the last change of size, from the past sizes and the service's time of the last edit.
func resized(r *Readings) decide.Change {
	sizes, edited := r.Sizes.Series.All(), r.Status.UpdatedAt
	at := r.Status.At // The samples may have yet to show the present size.
	for _, p := range slices.Backward(sizes) {
		if p.Value != float64(r.Status.Size) {
			if !edited.Before(p.Time) && edited.Before(at) {
				at = edited
			}
			return decide.Change{At: at, From: capacity.Size(p.Value)}
		}
		at = p.Time
	}
	if len(sizes) > 0 && sizes[0].Time.Before(edited) {
		return decide.Change{} // The size was the same before the edit.
	}
	return decide.Change{At: edited}
}
