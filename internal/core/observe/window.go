package observe

import (
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// longestHole is how many periods may lie between two samples of a window that counts as seen.
// Monitoring drops a sample now and then, but a longer hole could hide a peak.
const longestHole = 3

// peak returns the highest load of a metric's scale-in window, as its value at the present size.
func (s *Spec) peak(r *Readings, i int, resized decide.Change) (peak float64, known bool) {
	t, series := &s.Targets[i], r.Metrics[i].Series
	if r.Metrics[i].Depth < Deep || r.Metrics[i].Failed || r.Sizes.Failed {
		return 0, false
	}
	if t.Kind == decide.Primary && !s.Empty && !s.coversWindow(r, t, series) {
		if series = s.withTotal(r, t, series); !s.coversWindow(r, t, series) {
			return 0, false
		}
	}
	sizes, firstWhole := r.Sizes.Series.All(), resized.At.Add(t.Period)
	start := r.Status.At.Add(-s.Window)
	mayBeResized := !s.ResizeSetsUpdatedAt || firstWhole.After(start)
	if t.Kind.FollowsSize() && mayBeResized && (len(sizes) == 0 || sizes[0].Time.Sub(start) > longestHole*time.Minute) {
		return 0, false // The window's first points may have measured a larger size.
	}
	for _, p := range series.After(start) {
		if t.Kind.FollowsSize() && p.Time.Before(firstWhole) {
			p.Value *= sizeDuring(sizes, p.Time.Add(-t.Period), p.Time) / float64(r.Status.Size)
		}
		peak = max(peak, p.Value)
	}
	return peak, true
}

// sizeDuring returns the largest size sampled from start to end, or without a sample there the largest of all.
func sizeDuring(sizes []decide.Point, start, end time.Time) float64 {
	if size, ok := decide.Highest(sizes[:len(sizes)-len(after(sizes, end))], start); ok {
		return size
	}
	return highest(sizes)
}

// coversWindow reports whether every region that must report CPU did so throughout the window.
func (s *Spec) coversWindow(r *Readings, t *decide.Target, series Series) bool {
	holed := func(l Location) bool { return s.hasHole(r, t, l.Points) }
	if slices.ContainsFunc(series, holed) {
		series = slices.DeleteFunc(slices.Clone(series), holed)
	}
	return s.missingRegion(series) == ""
}

func (s *Spec) hasHole(r *Readings, t *decide.Target, points []decide.Point) bool {
	// Whole numbers, since a backtest spends much of its time here.
	start := r.Status.At.Add(-s.Window)
	last := start.UnixNano()
	for _, p := range after(points, start) {
		next := p.Time.UnixNano()
		if time.Duration(next-last) > longestHole*t.Period {
			return true
		}
		last = next
	}
	return time.Duration(r.Status.At.UnixNano()-last) > s.Span(t.Period, Recent)
}

// withTotal fills the holes of the Primary metric's series with total CPU.
func (s *Spec) withTotal(r *Readings, t *decide.Target, series Series) Series {
	if r.TotalCPU == nil || !s.TotalIsUpperBound {
		return series
	}
	var filled Series
	for _, total := range r.TotalCPU.Series {
		points := series.In(total.Name)
		if points == nil || s.hasHole(r, t, points) {
			own := points
			points = HighestPerTime(slices.Concat(own, slices.DeleteFunc(slices.Clone(total.Points), func(p decide.Point) bool {
				return slices.ContainsFunc(own, func(q decide.Point) bool { return q.Time.Equal(p.Time) })
			})))
		}
		filled = append(filled, Location{total.Name, points})
	}
	for _, l := range series {
		if filled.In(l.Name) == nil {
			filled = append(filled, l)
		}
	}
	return filled
}
