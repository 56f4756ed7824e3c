package observe

import (
	"fmt"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// reporting returns the locations of a source that have a recent sample.
func (s *Spec) reporting(r *Readings, source *Source, period time.Duration) Series {
	if source == nil {
		return nil
	}
	since := r.Status.At.Add(-s.Span(period, Recent))
	silent := func(l Location) bool { return len(after(l.Points, since)) == 0 }
	if !slices.ContainsFunc(source.Series, silent) {
		return source.Series
	}
	return slices.DeleteFunc(slices.Clone(source.Series), silent)
}

// missingRegion describes a region that must report CPU and is not among the locations. It is empty if there is none.
func (s *Spec) missingRegion(locations Series) string {
	for _, region := range s.Regions {
		if locations.In(region) == nil {
			return region
		}
	}
	if len(locations) < max(s.RegionCount, 1) {
		return "one of its regions"
	}
	return ""
}

func (s *Spec) lacksCPU(r *Readings, i int) bool {
	return s.missingRegion(s.reporting(r, r.Metrics[i], s.Targets[i].Period)) != ""
}

// completeCPU lets total CPU stand in where the Primary metric has no recent sample, as happens on an idle instance.
// It returns whether the points are unfit for a scale-in.
func (s *Spec) completeCPU(r *Readings, i int, late bool, o *decide.Observation) (unfit bool) {
	if !s.lacksCPU(r, i) {
		return false
	}
	m, own := &o.Metrics[i], s.reporting(r, r.Metrics[i], s.Targets[i].Period)
	all := slices.Clone(own)
	for _, l := range s.reporting(r, r.TotalCPU, time.Minute) {
		if own.In(l.Name) == nil {
			all = append(all, l)
		}
	}
	if region := s.missingRegion(all); region != "" && len(all) > 0 && !s.Empty {
		addGap(o, fmt.Sprintf("%s in %s", m.Name, region))
	}
	if len(all) == len(own) {
		return late
	}

	// The metric's own points are kept where they say as much: they ask for more, or no stand-in is above them.
	_, bandTop := m.Band()
	points := all.After(r.Status.At.Add(-s.Span(m.Period, Recent)))
	if measured := highest(m.Points); measured <= bandTop && (late || highest(points) > measured) {
		m.Points, m.StandIn, late = points, true, false
	}
	return late || !s.TotalIsUpperBound || r.Metrics[i].Failed
}
