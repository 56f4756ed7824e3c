// Package bigtable scales Bigtable clusters.
package bigtable

import (
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

// The names of the built-in metrics.
const (
	cpu          = "cpu"
	hottestNode  = "hottest_node"
	storage      = "storage"
	totalStorage = "total_storage"
)

var (
	singleNodes = capacity.Scale{Unit: "nodes", One: "node", PerUnit: 1, Step: 1, FineStep: 1}
	doubleNodes = capacity.Scale{Unit: "nodes", One: "node", PerUnit: 1, Step: 2, FineStep: 2}
)

const (
	typePrefix = `metric.type="bigtable.googleapis.com/`
	bytesUsed  = typePrefix + `disk/bytes_used"`
)

// Product is Bigtable's rules.
var Product = &config.Product{
	Name: "bigtable",
	Units: map[string]config.Units{"": {Scale: singleNodes, Defaults: config.Settings{
		Method: decide.Linear, StepSize: 2, OverloadStepSize: 5, ScaleInLimit: 10, ScaleOutCoolingMinutes: 1, ScaleInCoolingMinutes: 10,
	}}},
	Builtins:    builtins,
	NewFacts:    func() config.Facts { return new(facts) },
	Constraints: decide.Constraints{GradualScaleIn: true, Absorption: 20 * time.Minute},
	Rules:       observe.Rules{Periods: 10}, // CPU arrives up to four minutes late.

	ResourceType: "bigtable_cluster", InstanceLabel: "instance", ClusterLabel: "cluster",
	Sizes: clusterMetric("node_count", config.Role{IsSize: true}), Fullness: clusterMetric("storage_utilization", config.Role{}), SizeGauges: true,
}

// builtins leaves a storage target that is not set to the cluster's Traits.
func builtins(s *config.Settings) []config.Metric {
	limit := func(name string, kind decide.Kind, filter string, threshold float64) config.Metric {
		return config.Metric{Name: name, Filter: filter, RegionalThreshold: threshold, RegionalMargin: new(0.0), Role: config.Role{Kind: kind, Builtin: true}}
	}
	return []config.Metric{
		{Name: cpu, Filter: typePrefix + `cluster/cpu_load"`, RegionalThreshold: s.CPUTarget, Role: config.Role{Kind: decide.Primary, Builtin: true, Strict: true}},
		limit(hottestNode, decide.Veto, typePrefix+`cluster/cpu_load_hottest_node"`, 90),
		limit(storage, decide.Stored, bytesUsed+` AND metric.labels.storage_type=one_of("ssd","hdd")`, s.StorageTargetGiB),
		limit(totalStorage, decide.Stored, bytesUsed, s.TieredStorageTargetGiB),
	}
}

func clusterMetric(name string, role config.Role) *config.Metric {
	return new(config.Metric{Name: name, Filter: typePrefix + "cluster/" + name + `"`, Reducer: "REDUCE_MAX", Role: role}.WithDefaults())
}
