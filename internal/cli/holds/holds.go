// Package holds places holds in a resource's state, and releases them. Only commands do that; the Scaler obeys them.
package holds

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// Past is how many holds that have ended a state keeps for the history.
const Past = 20

// Place adds a hold. It never replaces another. The same order given again under its name is not doubled,
// but lasts to the later of the two ends.
func Place(s *decide.State, hold decide.Hold, now time.Time) error {
	switch i := slices.IndexFunc(s.Holds, func(h decide.Hold) bool { return h.Name == hold.Name && !h.Over(now) }); {
	case i >= 0 && sameOrder(s.Holds[i], hold, now):
		s.Holds = slices.Clone(s.Holds)
		s.Holds[i].Until = lo.Latest(s.Holds[i].Until, hold.Until)
		return nil
	case i >= 0:
		return fmt.Errorf("a hold named %q is already in place; choose another name, or release it first", hold.Name)
	case len(s.OpenHolds(now)) >= decide.MaxHolds:
		return fmt.Errorf("%d holds are in place, which is the limit; release one first", decide.MaxHolds)
	}
	past := lo.Filter(s.Holds, func(h decide.Hold, _ int) bool { return h.Over(now) })
	slices.SortStableFunc(past, func(a, b decide.Hold) int { return a.Until.Compare(b.Until) })
	s.Holds = slices.Concat(past[max(0, len(past)-Past):], s.OpenHolds(now), []decide.Hold{hold})

	// A new floor is tried at once, whatever failed before.
	if attempts := &s.Pacing.ScaleOut; hold.Min > 0 && attempts.Failures > 0 {
		attempts.Failures, attempts.Tried = 0, lo.Without(attempts.Tried, hold.Min)
	}
	return nil
}

// sameOrder reports whether two holds differ in nothing but their ends, and who placed them when.
func sameOrder(a, b decide.Hold, now time.Time) bool {
	return a.Reason == b.Reason && a.Min == b.Min && a.NoScaleIn == b.NoScaleIn && a.Freeze == b.Freeze &&
		lo.Latest(a.From, now).Equal(lo.Latest(b.From, now))
}

// Release ends the named holds, and keeps them for the history.
func Release(s *decide.State, names []string, author string, now time.Time) {
	s.Holds = slices.Clone(s.Holds)
	for i := range s.Holds {
		if h := &s.Holds[i]; !h.Over(now) && slices.Contains(names, h.Name) {
			h.Released, h.ReleasedBy, h.Until = true, author, now
		}
	}
}
