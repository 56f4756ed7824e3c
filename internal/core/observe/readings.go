package observe

import (
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/forecast"
)

// lateLimit is how old a sample may be and still ask for more.
const lateLimit = 10 * time.Minute

// Readings are what has been read of one resource.
type Readings struct {
	Status decide.Status
	// Metrics has one source for each of the Spec's targets, or is nil if the resource is not measured.
	Metrics []*Source
	// These are nil where the service has no such metric. Sizes are past sizes, TotalCPU is CPU
	// of every priority, and Fullness is the share of the storage that is used.
	Sizes, TotalCPU, Fullness *Source
	// Forecast is as in the observation, and Gaps are those that the series cannot show.
	Forecast *forecast.Forecast
	Gaps     []decide.Factor
}

// Source is a series, and how much of it has been read.
type Source struct {
	// Name says what it is, in errors and decisions.
	Name   string
	Series Series
	Depth  Depth
	// Failed says that the last read of it failed.
	Failed bool
}

// Depth is how far back a source is read.
type Depth int

const (
	// Unread sources have no samples yet.
	Unread Depth = iota
	// Recent is the last few periods, which every poll reads.
	Recent
	// Deep covers the scale-in window and late samples too. It is read only where it can matter.
	Deep
)

// Span returns how far back from now to read a metric of the given period.
func (r *Rules) Span(period time.Duration, depth Depth) time.Duration {
	span := time.Duration(r.Periods) * period
	if depth == Deep {
		return max(span, r.Window, lateLimit+time.Minute)
	}
	return span
}

func (s *Spec) recent(r *Readings, source *Source, period time.Duration) []decide.Point {
	if source == nil {
		return nil
	}
	return source.Series.After(r.Status.At.Add(-s.Span(period, Recent)))
}

// Lacks returns the sources that could change the observation if they were read deep.
// Reading them may show that others are needed, so callers ask until there are none.
func (s *Spec) Lacks(r *Readings) []*Source {
	if !slices.ContainsFunc(r.Metrics, func(m *Source) bool { return !m.Failed }) {
		return nil // Monitoring is not answering.
	}
	var lacking []*Source
	need := func(source *Source, matters bool) {
		if matters && source != nil && source.Depth < Deep && !source.Failed && !slices.Contains(lacking, source) {
			lacking = append(lacking, source)
		}
	}
	needsWindow := s.NeedsWindow(r)
	for i := range s.Targets {
		t, source := &s.Targets[i], r.Metrics[i]
		points := s.recent(r, source, t.Period)
		need(source, len(points) == 0 && s.Span(t.Period, Recent) <= lateLimit || needsWindow && t.Kind.Windowed())
		switch t.Kind {
		case decide.Primary:
			need(r.TotalCPU, s.lacksCPU(r, i) || needsWindow && source.Depth == Deep && !s.coversWindow(r, t, source.Series))
		case decide.Smoothed:
			need(r.TotalCPU, highest(points) > t.Threshold)
		case decide.Stored:
			need(r.Fullness, len(points) > 0 && highest(points) == 0)
		default:
		}
	}
	if s.ResizeSetsUpdatedAt {
		need(r.Sizes, r.Status.UpdatedAt.After(r.Status.At.Add(-s.Span(time.Minute, Deep)-time.Minute)))
	} else {
		need(r.Sizes, needsWindow)
	}
	return lacking
}

// NeedsWindow reports whether the scale-in window could change the decision, and so is worth reading.
func (s *Spec) NeedsWindow(r *Readings) bool {
	return s.Window > 0 && s.Policy.Method != decide.Direct && s.Smallest(r) < r.Status.Size
}

// Smallest returns a size below which no decision on these readings will go.
func (s *Spec) Smallest(r *Readings) capacity.Size {
	size := s.Policy.Min
	for i := range s.Targets {
		t := &s.Targets[i]
		// Older points may date from before a resize, and not count.
		if points := s.recent(r, r.Metrics[i], t.Period); len(points) > 0 {
			size = max(size, s.Policy.SmallestAsk(t, points[len(points)-1].Value, r.Status.Size))
		}
	}
	return size
}

// Value returns the highest recent sample of the named metric, or 0 if it has none.
func (s *Spec) Value(r *Readings, name string) float64 {
	i := slices.IndexFunc(s.Targets, func(t decide.Target) bool { return t.Name == name })
	return highest(s.recent(r, r.Metrics[i], s.Targets[i].Period))
}

// LooksEmpty reports whether the readings are what a resource with nothing in it would give, and so would an outage.
func (s *Spec) LooksEmpty(r *Readings) bool {
	zero := true
	for i := range s.Targets {
		t, source := &s.Targets[i], r.Metrics[i]
		if !t.Builtin {
			continue
		}
		points := s.recent(r, source, t.Period)
		if len(points) == 0 && t.Kind == decide.Primary {
			points = s.recent(r, r.TotalCPU, time.Minute)
		}
		if len(points) == 0 {
			return !r.failed()
		}
		zero = zero && highest(points) == 0
	}
	return zero
}

func (r *Readings) failed() bool {
	return r.TotalCPU != nil && r.TotalCPU.Failed || slices.ContainsFunc(r.Metrics, func(m *Source) bool { return m.Failed })
}
