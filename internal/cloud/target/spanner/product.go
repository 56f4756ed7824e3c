// Package spanner scales Spanner instances.
package spanner

import (
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

const (
	node     capacity.Size = 1000
	fineStep capacity.Size = 100
)

var (
	nodes           = capacity.Scale{Unit: "nodes", One: "node", PerUnit: node, Step: node, FineStep: node}
	processingUnits = capacity.Scale{Unit: "PU", One: "PU", PerUnit: 1, Step: node, FineStep: fineStep}
)

var (
	inNodes = config.Units{Scale: nodes, Defaults: config.Settings{
		Units: config.Nodes, MinSize: 1, MaxSize: 3, StepSize: 2, OverloadStepSize: 5,
		Method: decide.Stepwise, ScaleOutCoolingMinutes: 5, ScaleInCoolingMinutes: 30,
	}}
	inProcessingUnits = config.Units{Scale: processingUnits, Defaults: config.Settings{
		Units: config.ProcessingUnits, MinSize: 100, MaxSize: 2000, StepSize: 200, OverloadStepSize: 500,
		Method: decide.Stepwise, ScaleOutCoolingMinutes: 5, ScaleInCoolingMinutes: 30,
	}}
)

func builtin(name string, kind decide.Kind, filter string, regional, multiRegional float64) config.Metric {
	return config.Metric{
		Name: name, Filter: filter, RegionalThreshold: regional, MultiRegionalThreshold: multiRegional,
		Role: config.Role{Kind: kind, Builtin: true, OptIn: name == "total_cpu", CPUType: "/cpu/utilization"},
	}
}

func metricType(name string) string {
	return `metric.type="spanner.googleapis.com/instance/` + name + `"`
}

var (
	totalCPU = builtin("total_cpu", decide.Utilization, metricType("cpu/utilization"), 85, 70)
	builtins = []config.Metric{
		builtin("high_priority_cpu", decide.Primary, metricType("cpu/utilization_by_priority")+` AND metric.labels.priority="high"`, 65, 45),
		builtin("rolling_24_hr", decide.Smoothed, metricType("cpu/smoothed_utilization"), 90, 90),
		builtin("storage", decide.Utilization, metricType("storage/utilization"), 75, 75),
		totalCPU,
	}
)

// Product is Spanner's rules.
var Product = &config.Product{
	Name:        "spanner",
	Units:       map[string]config.Units{"": inNodes, config.Nodes: inNodes, config.ProcessingUnits: inProcessingUnits},
	Builtins:    func(*config.Settings) []config.Metric { return builtins },
	NewFacts:    func() config.Facts { return new(facts) },
	Constraints: decide.Constraints{ManagedFloor: node},
	Rules:       observe.Rules{Periods: 5, ResizeSetsUpdatedAt: true},

	ResourceType: "spanner_instance", InstanceLabel: "instance_id", LocationLabel: "location",
	Sizes:    new(config.Metric{Name: "processing_units", Filter: metricType("processing_units"), Reducer: "REDUCE_MAX", Role: config.Role{IsSize: true}}.WithDefaults()),
	TotalCPU: new(totalCPU.WithDefaults()),
}
