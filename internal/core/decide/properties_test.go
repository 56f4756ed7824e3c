package decide_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

var scales = []capacity.Scale{
	{PerUnit: 1000, Step: 1000, FineStep: 1000},
	{PerUnit: 1, Step: 1000, FineStep: 100},
	{PerUnit: 1, Step: 1, FineStep: 1},
	{PerUnit: 1, Step: 2, FineStep: 2},
}

// situation is a random policy and observation.
type situation struct {
	*rand.Rand

	policy decide.Policy
	seen   decide.Observation
}

// forSituations checks a property on seeded situations, and names the seed of one that breaks it.
func forSituations(t *testing.T, count int, check func(*situation)) {
	t.Helper()
	seed := 0
	defer func() {
		if t.Failed() {
			t.Logf("seed %d", seed)
		}
	}()
	for ; seed < count; seed++ {
		s := &situation{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
		scale := scales[s.IntN(len(scales))]
		s.policy = decide.Policy{
			Scale: scale, Method: decide.Methods()[s.IntN(len(decide.Methods()))],
			Step: 1 + s.Float64()*scale.Units(3*scale.Step), OverloadStep: 1 + s.Float64()*scale.Units(5*scale.Step),
			ScaleInLimit: float64(s.IntN(2) * s.IntN(101)), OverloadThreshold: 90,
			ScaleOutCooldown: s.minutes(10), ScaleInCooldown: s.minutes(60), OverloadCooldown: s.minutes(10),
			Constraints: decide.Constraints{GradualScaleIn: s.IntN(4) == 0},
		}
		a, b := s.size(), s.size()
		s.policy.Min, s.policy.Max = min(a, b, s.size()), max(a, b)
		s.seen, s.policy.Constraints.Floor = observed(noon, s.size()), capacity.Size(s.IntN(2))*scale.FineStep
		if s.IntN(2) == 0 {
			s.seen.Forecast = expect(noon, s.Float32()*float32(s.seen.Size), s.Float32()*float32(s.seen.Size))
		}
		for _, kind := range []decide.Kind{decide.Primary, decide.Smoothed, decide.Utilization} {
			m := measured(string(rune('a'+kind)), kind, 20+70*s.Float64(), float64(s.IntN(11)), 110*s.Float64()*s.Float64())
			m.Strict = s.IntN(4) == 0
			s.seen.Metrics = append(s.seen.Metrics, m)
		}
		check(s)
	}
}

func (s *situation) size() capacity.Size {
	scale := s.policy.Scale
	return scale.Fit(1 + capacity.Size(s.Float64()*s.Float64()*s.Float64()*float64(100*scale.Step)))
}

func (s *situation) minutes(most int) time.Duration {
	return time.Duration(1+s.IntN(most)) * time.Minute
}

func (s *situation) decide() decide.Decision {
	return decide.Decide(&s.policy, &s.seen, &decide.State{}, noon)
}

const situations = 20_000

func TestOnlyValidSizesAreAskedFor(t *testing.T) {
	forSituations(t, situations, func(s *situation) {
		d := s.decide()
		require.True(t, d.Scale.Valid(d.Scale.Units(d.Wanted)))
		require.GreaterOrEqual(t, d.Wanted, s.policy.Min)
		require.LessOrEqual(t, d.Wanted, max(s.policy.Max, d.Current))
		require.Equal(t, d.Wanted != d.Current, d.Resizes() || d.Reason == decide.PaidHour)
	})
}

func TestUnderLinearMoreLoadNeverGivesASmallerSize(t *testing.T) {
	forSituations(t, situations, func(s *situation) {
		s.policy.Method = decide.Linear
		before := s.decide().Wanted
		s.seen.Metrics[s.IntN(3)].Points[0].Value += 30 * s.Float64() * s.Float64()
		require.GreaterOrEqual(t, s.decide().Wanted, before)
	})
}

func TestMissingOrStaleDataNeverShrinks(t *testing.T) {
	forSituations(t, situations, func(s *situation) {
		spoilt := &s.seen.Metrics[s.IntN(3)]
		switch s.IntN(3) {
		case 0:
			spoilt.Points = nil
		case 1:
			s.seen.Resized.At = noon.Add(-3 * time.Minute)
			spoilt.Points[0].Time, spoilt.Untimed = s.seen.Resized.At.Add(59*time.Second), false
		default:
			s.seen.Gaps = []decide.Factor{{Code: decide.NoData, Name: "a region"}}
		}
		d := s.decide()
		require.GreaterOrEqual(t, d.Wanted, d.Current)
	})
}

func TestAScaleInLeavesEveryMetricWithinItsBand(t *testing.T) {
	scaleIns := 0
	forSituations(t, situations, func(s *situation) {
		if d := s.decide(); d.Reason == decide.ScaleIn {
			scaleIns++
			for _, m := range s.seen.Metrics {
				require.LessOrEqual(t, m.Points[0].Value*float64(d.Current)/float64(d.Wanted), min(100, m.Threshold+m.Margin)+1e-9)
			}
		}
	})
	require.Greater(t, scaleIns, situations/10)
}

func TestNoCooldownIsBroken(t *testing.T) {
	resizes := 0
	forSituations(t, 300, func(s *situation) {
		s.seen.Size = s.policy.Min // A floor above the size would wait for no cooldown.
		var state decide.State
		var lastEnd time.Time
		for now := noon; now.Before(noon.Add(8 * time.Hour)); now = now.Add(s.minutes(3)) {
			s.policy.Method = decide.Methods()[s.IntN(len(decide.Methods()))]
			s.seen.Metrics[0].Points[0].Value = 110 * s.Float64()
			s.seen.At, s.seen.MeasuredAt = now, now
			step := decide.Step{State: state}
			step.Advance(&s.policy, &s.seen, decide.Operation{}, now)
			d := step.Decision
			if !d.Resizes() {
				continue
			}
			cooldown := s.policy.ScaleOutCooldown
			switch {
			case d.Wanted < d.Current:
				cooldown = s.policy.ScaleInCooldown
			case d.Method == decide.Direct:
				cooldown = 0
			case s.seen.Metrics[0].Points[0].Value > 90:
				cooldown = s.policy.OverloadCooldown
			}
			require.GreaterOrEqual(t, now.Sub(lastEnd), cooldown)
			resizes++

			state, _ = step.Next(now, "token")
			state.OperationID = "operation"
			now = now.Add(s.minutes(6))
			require.False(t, new(decide.Decide(&s.policy, &s.seen, &state, now)).Resizes(), "one is still running")
			running, _ := state.Running(d.Scale)
			state.End(running, decide.Operation{Outcome: decide.Succeeded, Ended: now}, now)
			lastEnd, s.seen.Size = now, d.Wanted
			require.LessOrEqual(t, len(state.History), decide.HistoryLength)
		}
	})
	require.Greater(t, resizes, 1000)
}

func TestHoldsBindEveryMethod(t *testing.T) {
	forSituations(t, situations, func(s *situation) {
		hold := decide.Hold{Name: "h", Until: noon.Add(time.Second), Min: s.size(), NoScaleIn: s.IntN(2) == 0, Freeze: s.IntN(4) == 0}
		state := decide.State{Holds: []decide.Hold{hold}, LastStart: noon.Add(-time.Duration(s.IntN(2)) * time.Hour)}
		d := decide.Decide(&s.policy, &s.seen, &state, noon)
		if hold.Freeze {
			require.Equal(t, decide.Frozen, d.Reason)
			return
		}
		require.GreaterOrEqual(t, d.Wanted, hold.Min)
		require.True(t, d.Current >= hold.Min || d.Reason == decide.ScaleOut)
		require.True(t, !hold.NoScaleIn || d.Wanted >= d.Current)
	})
}

// The Poller reads the scale-in window only where this bound says that a scale-in is possible.
func TestNoDecisionGoesBelowTheSmallestAsk(t *testing.T) {
	forSituations(t, situations, func(s *situation) {
		d := s.decide()
		for _, m := range s.seen.Metrics {
			require.GreaterOrEqual(t, d.Wanted, min(d.Current, s.policy.SmallestAsk(&m.Target, m.Points[0].Value, d.Current)))
		}
	})
}
