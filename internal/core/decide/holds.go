package decide

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

// MaxHolds is how many holds one resource can have, in place or for later.
const MaxHolds = 20

// Hold is an operator's order, which outranks the config until it expires.
type Hold struct {
	Name   string    `json:"name" firestore:"name"`
	Reason string    `json:"reason" firestore:"reason"`
	Author string    `json:"author,omitzero" firestore:"author,omitzero"`
	Placed time.Time `json:"placed" firestore:"placed"`
	// From is zero for a hold that binds from when it was placed.
	From      time.Time     `json:"from,omitzero" firestore:"from,omitzero"`
	Until     time.Time     `json:"until" firestore:"until"`
	Min       capacity.Size `json:"min,omitzero" firestore:"min,omitzero"`
	NoScaleIn bool          `json:"noScaleIn,omitzero" firestore:"noScaleIn,omitzero"`
	Freeze    bool          `json:"freeze,omitzero" firestore:"freeze,omitzero"`
	// Released says that ReleasedBy ended it early. Until is then the time of that, so that earlier versions see it as over too.
	Released   bool   `json:"released,omitzero" firestore:"released,omitzero"`
	ReleasedBy string `json:"releasedBy,omitzero" firestore:"releasedBy,omitzero"`
	// Logged is the last of its events that a Scaler has logged.
	Logged HoldAction `json:"logged,omitzero" firestore:"logged,omitzero"`
}

// Start returns when the hold begins to bind.
func (h Hold) Start() time.Time {
	return lo.Latest(h.Placed, h.From)
}

// Over reports whether the hold has ended. It does not leave a release to the clock, which on another host may be a little behind.
func (h Hold) Over(now time.Time) bool {
	return h.Released || !now.Before(h.Until)
}

// OpenHolds returns the holds that bind now or will later.
func (s *State) OpenHolds(now time.Time) []Hold {
	var open []Hold
	for _, h := range s.Holds {
		if !h.Over(now) {
			open = append(open, h)
		}
	}
	return open
}

// ActiveHolds returns the holds that bind now.
func (s *State) ActiveHolds(now time.Time) []Hold {
	return slices.DeleteFunc(s.OpenHolds(now), func(h Hold) bool { return now.Before(h.From) })
}

// LongestFreeze returns the freeze that ends last, or nil if none of the holds is one.
func LongestFreeze(holds []Hold) (longest *Hold) {
	for i, h := range holds {
		if h.Freeze && (longest == nil || h.Until.After(longest.Until)) {
			longest = &holds[i]
		}
	}
	return longest
}
