package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// Fleet is the status of each resource whose state could be read.
type Fleet struct {
	At        time.Time `json:"at"`
	Instances []Status  `json:"instances"`
	Errors    []Error   `json:"errors"`
}

// Status is one resource at a glance. Sizes are in Units, and a wait that is over is left out.
type Status struct {
	Resource

	Units string  `json:"units"`
	Size  float64 `json:"size"`
	// MinSize and MaxSize are our bounds in force, and Managed those of Google's autoscaler if that is on.
	MinSize float64                `json:"minSize"`
	MaxSize float64                `json:"maxSize"`
	Managed *decide.ManagedSummary `json:"managed,omitzero"`
	// Condition is why the service would not take a resize now.
	Condition   decide.Reason `json:"obstacle,omitzero"`
	Running     *Resize       `json:"running,omitzero"`
	OperationID string        `json:"operationId,omitzero"`
	// Deferred is a DIRECT scale-out that has yet to be made.
	Deferred float64 `json:"deferredSize,omitzero"`
	Cooldown Waits   `json:"cooldownUntil,omitzero"`
	Backoff  Waits   `json:"backoffUntil,omitzero"`
	// Holds are those that bind now or will later, and Resizes have the newest first.
	Holds   []Hold   `json:"holds"`
	Resizes []Resize `json:"resizes"`
	Store   string   `json:"stateStore"`
	// LastPolled is when a job last used the store for the resource, or up to an hour before that. It is zero if none has.
	LastPolled time.Time `json:"lastPolled,omitzero"`
	// Unpolled says that this was so long ago that no job seems to be running.
	Unpolled bool `json:"notPolled,omitzero"`

	// Message has the settings and the facts. Scale and State are what the history is told from.
	Message *message.Message `json:"-"`
	Scale   capacity.Scale   `json:"-"`
	State   *decide.State    `json:"-"`
}

// Waits are the times until which each direction must wait.
type Waits struct {
	ScaleOut time.Time `json:"scaleOut,omitzero"`
	ScaleIn  time.Time `json:"scaleIn,omitzero"`
}

// Hold is a hold with its floor in the entry's units.
type Hold struct {
	Name      string    `json:"name"`
	Reason    string    `json:"reason"`
	Author    string    `json:"author,omitzero"`
	Placed    time.Time `json:"placed"`
	From      time.Time `json:"from,omitzero"`
	Until     time.Time `json:"until"`
	Min       float64   `json:"min,omitzero"`
	NoScaleIn bool      `json:"noScaleIn,omitzero"`
	Freeze    bool      `json:"freeze,omitzero"`
	// Released says that it was ended early. Until is then the time of that.
	Released bool `json:"released,omitzero"`
	// Effect is what it orders, in words.
	Effect string `json:"effect"`
}

func holdOf(h decide.Hold, scale capacity.Scale) Hold {
	return Hold{
		Name: h.Name, Reason: h.Reason, Author: h.Author, Placed: h.Placed.UTC(), From: h.From.UTC(), Until: h.Until.UTC(),
		Min: scale.Units(h.Min), NoScaleIn: h.NoScaleIn, Freeze: h.Freeze, Released: h.Released, Effect: HoldEffect(h, scale).Text(),
	}
}

// Resize is a resize with its sizes in the entry's units.
type Resize struct {
	decide.Resize

	From float64 `json:"from"`
	To   float64 `json:"to"`
}

func resizeOf(r decide.Resize, scale capacity.Scale) Resize {
	return Resize{r, scale.Units(r.From), scale.Units(r.To)}
}

// Result returns how the resize ended, or RUNNING.
func (r Resize) Result() string {
	return cmp.Or(string(r.Outcome), "RUNNING")
}

// Explanation returns why the resize was made, and why it failed if it did.
func (r Resize) Explanation() string {
	if r.Error != "" {
		return cmp.Or(r.Why, r.Method) + " (" + r.Error + ")"
	}
	return cmp.Or(r.Why, r.Method)
}

// StatusOf returns a resource's status.
func StatusOf(r *scaler.Result, now time.Time) Status {
	m, st, scale := r.Message, r.State, r.Policy.Scale
	pending := func(out, in time.Time) (w Waits) {
		if out.After(now) {
			w.ScaleOut = out.UTC()
		}
		if in.After(now) {
			w.ScaleIn = in.UTC()
		}
		return w
	}
	s := Status{
		Resource: ResourceOf(&m.Settings), Message: m, Scale: scale, State: st,
		Units: scale.Unit, Size: scale.Units(m.Observation.Size), Condition: m.Observation.Condition, OperationID: st.OperationID,
		MinSize: scale.Units(r.Decision.Min), MaxSize: scale.Units(r.Decision.Max), Managed: r.Decision.Summary().Managed,
		Cooldown: pending(st.LastResize().Add(r.Policy.ScaleOutCooldown), st.LastChange().Add(r.Policy.ScaleInCooldown)),
		Backoff:  pending(st.Pacing.ScaleOut.RetryAt, st.Pacing.ScaleIn.RetryAt),
		Deferred: scale.Units(st.DeferredSize(now)),
		Store:    m.StateLocation().String(), LastPolled: r.LastPolled.UTC(),
		// A dry run leaves no mark, and a DIRECT job may rightly fire only once a day.
		Unpolled: !m.DryRun && (r.LastPolled.IsZero() || m.Method != decide.Direct && Unpolled(r.LastPolled, now)),
	}
	if s.Managed != nil {
		s.Managed.ComparisonSize = 0      // No load was read to compare by.
		s.Cooldown.ScaleOut = time.Time{} // Google's minimum is raised at once.
	}
	if running, ok := st.Running(scale); ok {
		s.Running = new(resizeOf(running, scale))
	}
	for _, h := range st.OpenHolds(now) {
		s.Holds = append(s.Holds, holdOf(h, scale))
	}
	for _, past := range slices.Backward(st.History) {
		s.Resizes = append(s.Resizes, resizeOf(past, scale))
	}
	return s
}

// Unpolled reports whether a record was last used so long ago that no job seems to use it. Jobs mark it once an hour.
func Unpolled(lastPolled, now time.Time) bool {
	return now.Sub(lastPolled) > 2*time.Hour
}
