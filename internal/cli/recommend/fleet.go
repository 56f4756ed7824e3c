package recommend

import (
	"slices"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Sum adds up figures. The resources' periods may differ, so each is also taken for a month.
type Sum struct {
	backtest.Usage

	MonthlyCost                                           float64
	HotMinutes, OverloadedMinutes, Resizes, ScoredMinutes int
}

func (s *Sum) add(f backtest.Figures) {
	s.NodeHours, s.Cost, s.MonthlyCost = s.NodeHours+f.NodeHours, s.Cost+f.Cost, s.MonthlyCost+f.Monthly(f.Cost)
	s.HotMinutes, s.OverloadedMinutes = s.HotMinutes+f.HotMinutes, s.OverloadedMinutes+f.OverloadedMinutes
	s.Resizes, s.ScoredMinutes = s.Resizes+f.Resizes, s.ScoredMinutes+f.ScoredMinutes
}

// Total covers the resources whose present cost is known.
type Total struct {
	Resources, Changes int
	// After is the fleet once every verdict is followed. A resource that is left alone counts as it is.
	Now, After Sum
	// StandardSaving is no part of the other figures.
	StandardSaving, MonthlyStandardSaving float64
}

// TotalOf adds up a fleet.
func TotalOf(fleet []*Advice) (t Total) {
	for _, a := range fleet {
		now := a.Baseline()
		if now == nil {
			continue
		}
		after := *now
		if t.Resources++; a.Adopt() {
			t.Changes++
			after = *a.Proposed
			after.Cost = now.Cost - a.Saving // A saving that is not claimed stays out.
		}
		t.Now.add(*now)
		t.After.add(after)
		if a.Standard != nil {
			t.StandardSaving += a.Standard.Saving
			t.MonthlyStandardSaving += now.Monthly(a.Standard.Saving)
		}
	}
	return t
}

// Payload returns the proposals that are worth adopting, and the user's entries that they do not replace.
// If that is nothing, it returns the other proposals as dry runs.
func (s Study) Payload(fleet []*Advice) ([]*Entry, error) {
	var payload, trials []*Entry
	replaced := map[resource.ID]bool{}
	for _, a := range fleet {
		if a.Entry == nil {
			continue
		}
		e := *a.Entry
		e.Comment, e.DryRun = a.Verdict, !a.Adopt()
		if a.Adopt() {
			payload, replaced[a.ID] = append(payload, &e), true
		} else {
			trials = append(trials, &e)
		}
	}
	for _, own := range s.Configured {
		// A DIRECT entry belongs to a job of its own, and in this one would fire at every poll.
		if replaced[own.ID()] || own.Method == decide.Direct {
			continue
		}
		e, err := EntryOf(&own)
		if err != nil {
			return nil, err
		}
		payload, replaced[own.ID()] = append(payload, e), true
	}
	if payload == nil {
		payload = trials
	}
	slices.SortFunc(payload, func(a, b *Entry) int { return resource.Compare(a.ID(), b.ID()) })
	return payload, nil
}
