package decide

import (
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/schedule"
)

// Policy is what a config entry asks for.
type Policy struct {
	Scale    capacity.Scale
	Method   Method
	Min, Max capacity.Size
	// MaxDefaulted says that the user did not write Max, so it is no reason to shrink anything.
	MaxDefaulted bool
	// Step and OverloadStep are in the scale's units.
	Step, OverloadStep float64
	// ScaleInLimit is the percentage that one scale-in may remove; 0 is no limit.
	ScaleInLimit float64
	// OverloadThreshold is the value of the Primary metric above which the resource is overloaded.
	OverloadThreshold float64

	ScaleOutCooldown, ScaleInCooldown, OverloadCooldown time.Duration
	// ScaleInAtHourEnd keeps capacity until the hour that it was billed for is nearly over.
	ScaleInAtHourEnd bool
	// Caution is how much headroom PREDICTIVE leaves over its forecast.
	Caution float64

	Schedules   []Schedule
	Constraints Constraints
	// SteerManaged moves the minimum of Google's autoscaler, where that is on.
	SteerManaged bool
	DryRun       bool
}

// Schedule raises the bounds, or forbids scale-in, while its window is open.
type Schedule struct {
	Name      string
	Window    schedule.Window
	Min, Max  capacity.Size
	NoScaleIn bool
}

// Constraints are what a service demands of one resource, beyond the policy. The zero value demands nothing.
type Constraints struct {
	// Floor is the least that the service accepts for the resource's databases, if they were counted.
	// If not, UncountedFloor is the most that it could be.
	Floor, UncountedFloor capacity.Size
	// ManagedFloor is the least minimum that Google's autoscaler accepts.
	ManagedFloor capacity.Size
	// GradualScaleIn lets one valid step through ScaleInLimit, however small the limit.
	GradualScaleIn bool
	// Absorption is how long new capacity may take to lower the load.
	Absorption time.Duration
	// ScaleInSpacing is the least time between two scale-ins that a daily quota of writes allows.
	ScaleInSpacing time.Duration
	// NextScaleInTurn is when this resource may next use that quota, if it has to take turns.
	NextScaleInTurn time.Time
}

// Steers reports whether the policy moves the resource's managed minimum, and not its size.
func (p *Policy) Steers(s Status) bool {
	return p.SteerManaged && s.Condition == ManagedAutoscaling && s.Managed != nil
}

// Skips reports whether the resource is left alone whatever its load.
func (p *Policy) Skips(s Status) bool {
	return s.Condition != "" && s.Condition != InProgress && !p.Steers(s)
}
