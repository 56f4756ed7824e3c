package config

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// check applies the rules that a schema cannot state.
func (s *Settings) check() []Fault {
	if !s.UnitsWritten && s.Units == Nodes {
		if faults := s.checkForgottenUnits(); faults != nil {
			return faults
		}
	}
	scale := s.Scale()
	faults := checkSizes(scale, s.MinSize, s.MaxSize)
	if faults == nil && s.MinSize > s.MaxSize {
		cause := fmt.Sprintf("%v is above maxSize, which is %v", s.MinSize, s.MaxSize)
		if s.MaxSizeDefaulted {
			cause += " by default"
		}
		faults = append(faults, Refuse("minSize", cause, fmt.Sprintf("set maxSize to %v or more", s.MinSize)))
	}
	for i := range s.Schedules {
		faults = append(faults, Within("schedules", i, s.checkSchedule(i, scale)...)...)
	}
	if s.StateLocation().InSpanner() && s.StateDatabase.FirestoreDatabase != "" {
		faults = append(faults, Fault{[]string{"stateDatabase", "firestoreDatabase"}, "the state is in Spanner, so it would be ignored", `remove it, or set "name": "firestore"`})
	}
	return faults
}

// SuspectNodes is the smallest size that, given with no units, was more likely meant as processing units than as nodes.
const SuspectNodes = 100

// Suspect returns a fault if a size, given with no units, is that large.
func Suspect(key string, size float64) []Fault {
	if size < SuspectNodes {
		return nil
	}
	return []Fault{Refuse(key, fmt.Sprintf("with no units this means %.0f nodes", size), `add "units": "PROCESSING_UNITS", or "units": "NODES" if that is meant`)}
}

// checkForgottenUnits refuses the suspect sizes that would be asked for, however small the need.
func (s *Settings) checkForgottenUnits() []Fault {
	bounds := func(minSize, maxSize float64) []Fault {
		if s.Method == decide.Direct {
			return append(Suspect("minSize", minSize), Suspect("maxSize", maxSize)...)
		}
		return Suspect("minSize", minSize)
	}
	faults := bounds(s.MinSize, s.MaxSize)
	if s.Method == decide.Stepwise {
		faults = slices.Concat(faults, Suspect("stepSize", s.StepSize), Suspect("overloadStepSize", s.OverloadStepSize))
	}
	for i, w := range s.Schedules {
		faults = append(faults, Within("schedules", i, bounds(w.MinSize, w.MaxSize)...)...)
	}
	return faults
}

func checkSizes(scale capacity.Scale, minSize, maxSize float64) []Fault {
	var faults []Fault
	for i, size := range []float64{minSize, maxSize} {
		if cause, fix := CheckSize(scale, size); size != 0 && cause != "" {
			faults = append(faults, Refuse([]string{"minSize", "maxSize"}[i], cause, fix))
		}
	}
	return faults
}

// CheckSize says what is wrong with a size that a person wrote, if anything is.
func CheckSize(scale capacity.Scale, units float64) (cause, fix string) {
	written := strconv.FormatFloat(units, 'f', -1, 64) + " " + scale.Unit
	switch {
	case units > scale.Units(capacity.Max):
		return written + " is too large", "use " + scale.Number(capacity.Max) + " or less"
	case !scale.Valid(units):
		return written + " is not a valid size", "use " + NearestSizes(scale, units)
	}
	return "", ""
}

// NearestSizes names the valid sizes on either side of one that is not valid.
func NearestSizes(scale capacity.Scale, units float64) string {
	above := scale.Number(max(scale.RoundUp(units), scale.FineStep))
	if below := scale.RoundDown(units); below > 0 {
		return scale.Number(below) + " or " + above
	}
	return above
}
