package monitoring

import (
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

// Probe is a source, and the query that fills it.
type Probe struct {
	Source *observe.Source
	Query  Query
	// Always says that every poll reads it. The others are read when the spec lacks them.
	Always bool
}

// NewReadings returns the unread sources of one of an entry's resources, and a probe for each: first the entry's metrics, in order.
func NewReadings(e *config.Entry) (*observe.Readings, []Probe) {
	probes := make([]Probe, 0, len(e.Metrics)+2)
	probe := func(m *config.Metric, always bool) *observe.Source {
		if m == nil {
			return nil
		}
		source := &observe.Source{Name: m.Name}
		probes = append(probes, Probe{source, NewQuery(&e.Settings, m), always})
		return source
	}
	p, r := e.Product, &observe.Readings{Metrics: make([]*observe.Source, len(e.Metrics))}
	for i := range e.Metrics {
		r.Metrics[i] = probe(&e.Metrics[i], true)
	}
	r.Sizes, r.TotalCPU, r.Fullness = probe(p.Sizes, !p.Rules.ResizeSetsUpdatedAt), probe(p.TotalCPU, false), probe(p.Fullness, false)
	return r, probes
}
