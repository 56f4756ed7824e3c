package spanner

import (
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

// databasesPerStep is how many databases each 100 PU holds, below a node.
const databasesPerStep = 10

// facts are what is known of an instance. The first two keys are the original's.
type facts struct {
	Regional bool `json:"regional"`
	// Databases is nil when they were not counted.
	Databases     *uint32 `json:"currentNumDatabases,omitzero"`
	Edition       string  `json:"edition,omitzero"`
	Configuration string  `json:"instanceConfig,omitzero"`

	// regions are the configuration's read-write regions, if it was read. Only the Poller needs them.
	regions []string
}

// Check implements config.Facts.
func (*facts) Check(*config.Entry) []config.Fault { return nil }

// NeedsInspection implements config.Facts.
func (*facts) NeedsInspection(spec *observe.Spec, r *observe.Readings) bool {
	return spec.Smallest(r) < min(node, r.Status.Size) || spec.LooksEmpty(r)
}

// Traits implements config.Facts.
func (f *facts) Traits(s *config.Settings, _ time.Time) config.Traits {
	t := config.Traits{
		Scale: s.Scale(), Constraints: Product.Constraints, Rules: Product.Rules,
		Regional: f.Regional, Edition: f.Edition, Configuration: f.Configuration,
	}
	if t.Rules.Regions = f.regions; f.regions == nil && !f.Regional {
		t.Rules.RegionCount = 2 // No dual-region or multi-region configuration has fewer that take writes.
	}
	// From one node up, the limit on databases no longer depends on the size.
	if f.Databases == nil {
		t.Constraints.UncountedFloor = node
	} else {
		steps := (capacity.Size(*f.Databases) + databasesPerStep - 1) / databasesPerStep
		t.Constraints.Floor, t.Rules.Empty = min(node, steps*fineStep), steps == 0
	}
	return t
}
