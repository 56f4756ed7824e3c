package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

const (
	defaultOverloadThreshold = 90
	// defaultScaleInWindowMinutes keeps a short lull from shrinking a busy resource.
	defaultScaleInWindowMinutes = 20
	defaultCaution              = 5
)

// Policy returns valid settings in the core's terms. Bounds that are not on the scale are rounded inwards.
func (s *Settings) Policy(scale capacity.Scale, constraints decide.Constraints) decide.Policy {
	return decide.Policy{
		Scale:             scale,
		Method:            s.Method,
		Min:               scale.RoundUp(s.MinSize),
		Max:               max(scale.RoundDown(s.MaxSize), scale.RoundUp(s.MinSize)),
		MaxDefaulted:      s.MaxSizeDefaulted,
		Step:              s.StepSize,
		OverloadStep:      s.OverloadStepSize,
		ScaleInLimit:      s.ScaleInLimit,
		OverloadThreshold: cmp.Or(s.OverloadThreshold, defaultOverloadThreshold),
		ScaleOutCooldown:  minutes(s.ScaleOutCoolingMinutes),
		ScaleInCooldown:   minutes(s.ScaleInCoolingMinutes),
		OverloadCooldown:  minutes(cmp.Or(s.OverloadCoolingMinutes, s.ScaleOutCoolingMinutes)),
		ScaleInAtHourEnd:  s.ScaleInAtHourEnd,
		Caution:           lo.FromPtrOr(s.Caution, defaultCaution),
		SteerManaged:      s.SteerManaged,
		Constraints:       constraints,
		DryRun:            s.DryRun,
		Schedules:         s.schedules(scale),
	}
}

func minutes(n float64) time.Duration {
	return time.Duration(n * float64(time.Minute))
}

// Spec returns how the entry observes a resource with the given facts, or a Problem if it does not suit it.
// The spec's Policy is set either way, so that callers can tell whether the resource would have been skipped.
func (e *Entry) Spec(facts Facts, now time.Time) (observe.Spec, error) {
	traits := facts.Traits(&e.Settings, now)
	spec := observe.Spec{Rules: traits.Rules, Policy: e.Policy(traits.Scale, traits.Constraints), Targets: make([]decide.Target, len(e.Metrics))}
	if faults := facts.Check(e); faults != nil {
		return spec, e.Problem(faults[0])
	}
	spec.Window = minutes(lo.FromPtrOr(e.ScaleInWindowMinutes, defaultScaleInWindowMinutes))
	for i, m := range e.Metrics {
		t := m.Target(traits.Regional)
		if t.Threshold = cmp.Or(t.Threshold, traits.Thresholds[m.Name]); t.Threshold == 0 {
			key := map[bool]string{true: "regional_threshold", false: "multi_regional_threshold"}[traits.Regional]
			return spec, e.Problem(Refuse("metrics", fmt.Sprintf("%q has no threshold for this instance's topology", m.Name), "add "+key))
		}
		if t.Kind == decide.Primary {
			spec.TotalIsUpperBound = strings.Contains(m.Filter, m.CPUType)
		}
		spec.Targets[i] = t
	}
	return spec, nil
}
