package config

import (
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

// Product is all that is the same for every resource of a service. It is data, so nothing has to ask which service it has.
type Product struct {
	// Name is the value of an entry's "service".
	Name string
	// Units are by the value of an entry's "units", which may be empty.
	Units map[string]Units
	// Builtins returns the service's own metrics, for an entry's settings. Callers leave the result as it is.
	Builtins func(*Settings) []Metric
	// NewFacts returns what to read a resource's facts into.
	NewFacts func() Facts
	// Constraints and Rules are those that hold before anything is known of a resource.
	Constraints decide.Constraints
	Rules       observe.Rules

	// These name its monitored resource and that resource's labels. ClusterLabel is empty if an
	// instance is resized as a whole, and LocationLabel if a resource is in one place.
	ResourceType, InstanceLabel, ClusterLabel, LocationLabel string
	// These metrics are as in observe.Readings. Every product has the first.
	Sizes, TotalCPU, Fullness *Metric
	// SizeGauges says that the bounds and each metric's recommendation are exported.
	SizeGauges bool
}

// Units are one way to count a product's sizes.
type Units struct {
	// Scale has the sizes that are valid as far as an entry alone can tell.
	Scale capacity.Scale
	// Defaults are for the keys that an entry leaves out.
	Defaults Settings
}

// Clustered reports whether the clusters of an instance are resized one by one.
func (p *Product) Clustered() bool {
	return p.ClusterLabel != ""
}

// ParseFacts reads a resource's facts from a JSON object, and ignores its other keys.
func (p *Product) ParseFacts(object []byte) (Facts, error) {
	facts := p.NewFacts()
	return facts, json.Unmarshal(object, facts)
}

// Facts are what a service knows of one resource. Only that service looks inside; they travel as a JSON object.
type Facts interface {
	Traits(s *Settings, now time.Time) Traits
	// Check returns the reasons why an entry does not suit the resource.
	Check(*Entry) []Fault
	// NeedsInspection reports whether a fact that costs a call of its own could change the decision on the readings.
	NeedsInspection(*observe.Spec, *observe.Readings) bool
}

// Traits are a resource's facts, in terms that are the same for every service.
type Traits struct {
	Scale       capacity.Scale
	Constraints decide.Constraints
	Rules       observe.Rules
	// Regional chooses between a metric's two thresholds.
	Regional bool
	// Thresholds are the defaults that depend on the resource, by metric.
	Thresholds map[string]float64
	// Edition and Configuration are as the service names them, and empty if it was not asked.
	Edition, Configuration string
}
