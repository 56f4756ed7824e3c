package decide

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
)

// State is what is stored about one resource. The zero value is a resource
// never seen before. A copy can be changed freely, since no method writes into its slices.
//
// The tags are the stored format.
type State struct {
	// These eight are the original's fields. A zero value means none. The sizes are in the units of the entry that asked.
	CreatedOn     time.Time `firestore:"createdOn"`
	UpdatedOn     time.Time `firestore:"updatedOn"`
	LastStart     time.Time `firestore:"lastScalingTimestamp"`
	LastEnd       time.Time `firestore:"lastScalingCompleteTimestamp"`
	OperationID   string    `firestore:"scalingOperationId"`
	Method        string    `firestore:"scalingMethod"`
	PreviousSize  int64     `firestore:"scalingPreviousSize"`
	RequestedSize int64     `firestore:"scalingRequestedSize"`

	Pacing  Pacing   `firestore:"pacing"`
	Holds   []Hold   `firestore:"holds"`
	History []Resize `firestore:"history"`
}

// Pacing is what the next resize has to wait for, or to make up for.
type Pacing struct {
	Claim    Claim         `json:"claim,omitzero" firestore:"claim,omitzero"`
	ScaleOut Attempts      `json:"scaleOut,omitzero" firestore:"scaleOut,omitzero"`
	ScaleIn  Attempts      `json:"scaleIn,omitzero" firestore:"scaleIn,omitzero"`
	Deferred Deferred      `json:"deferred,omitzero" firestore:"deferred,omitzero"`
	Seen     SeenSize      `json:"seen,omitzero" firestore:"seen,omitzero"`
	Direct   DirectOrder   `json:"direct,omitzero" firestore:"direct,omitzero"`
	StandIn  StandInGrowth `json:"standIn,omitzero" firestore:"standIn,omitzero"`
	// ScaleInDue is when a scale-in that waits for the end of the hour may start.
	ScaleInDue time.Time `json:"scaleInDue,omitzero" firestore:"scaleInDue,omitzero"`
}

// SeenSize is the size that a job last saw. It is written at each change of size, and otherwise once an hour.
type SeenSize struct {
	Size capacity.Size `json:"size" firestore:"size"`
	At   time.Time     `json:"at" firestore:"at"`
	// Since is when the resource took that size, if that is known.
	Since time.Time `json:"since,omitzero" firestore:"since,omitzero"`
	// Steered says that Size is the minimum of Google's autoscaler.
	Steered bool `json:"steered,omitzero" firestore:"steered,omitzero"`
}

// DirectOrder is the size that a DIRECT job last asked for. Other methods keep it for one scale-in cooldown from At.
type DirectOrder struct {
	Size capacity.Size `json:"size" firestore:"size"`
	At   time.Time     `json:"at" firestore:"at"`
	// Until is set for a managed minimum, which keeps the size for the DIRECT job's own cooldown instead.
	Until time.Time `json:"until,omitzero" firestore:"until,omitzero"`
}

// StandInGrowth is a run of scale-outs on a stand-in metric: the size before the first, and the time of the last.
type StandInGrowth struct {
	From capacity.Size `json:"from" firestore:"from"`
	Last time.Time     `json:"last" firestore:"last"`
}

// Claim is one Scaler's right to make a resize. It is written before the call and kept until the resize ends.
type Claim struct {
	Resize Resize `json:"resize" firestore:"resize"`
	// Token lets the Scaler that wrote the claim know it again.
	Token string `json:"token,omitzero" firestore:"token,omitzero"`
	// PriorStart and PriorEnd give the earlier cooldown back if this resize fails.
	PriorStart time.Time `json:"priorStart,omitzero" firestore:"priorStart,omitzero"`
	PriorEnd   time.Time `json:"priorEnd,omitzero" firestore:"priorEnd,omitzero"`
}

// Attempts sums up the resizes in one direction.
type Attempts struct {
	// Last is when the latest one ended that did not fail.
	Last     time.Time `json:"last,omitzero" firestore:"last,omitzero"`
	Failures int       `json:"failures,omitzero" firestore:"failures,omitzero"`
	RetryAt  time.Time `json:"retryAt,omitzero" firestore:"retryAt,omitzero"`
	// Tried are the sizes that have failed since the size last changed.
	Tried []capacity.Size `json:"tried,omitzero" firestore:"tried,omitzero"`
	// Refused is the nearest of them that the service refused as a size, and Quota says that it ran out of quota or capacity.
	Refused capacity.Size `json:"refused,omitzero" firestore:"refused,omitzero"`
	Quota   bool          `json:"quota,omitzero" firestore:"quota,omitzero"`
}

// Deferred is a DIRECT scale-out that has yet to be made.
type Deferred struct {
	Size  capacity.Size `json:"size" firestore:"size"`
	Until time.Time     `json:"until" firestore:"until"`
}

// Resize is one attempt to change the size.
type Resize struct {
	Started time.Time     `json:"started" firestore:"started"`
	Ended   time.Time     `json:"ended,omitzero" firestore:"ended,omitzero"`
	From    capacity.Size `json:"from" firestore:"from"`
	To      capacity.Size `json:"to" firestore:"to"`
	Method  string        `json:"method" firestore:"method"`
	// Steered says that From and To are the minimum of Google's autoscaler.
	Steered bool `json:"steered,omitzero" firestore:"steered,omitzero"`
	// Why is the decision's explanation.
	Why     string  `json:"why,omitzero" firestore:"why,omitzero"`
	Outcome Outcome `json:"outcome,omitzero" firestore:"outcome,omitzero"`
	Error   string  `json:"error,omitzero" firestore:"error,omitzero"`
}

// Outcome is how a resize ended.
type Outcome string

const (
	// Succeeded means that the service made the resize.
	Succeeded Outcome = "SUCCEEDED"
	// Failed means that the service refused it, or that its operation ended in an error.
	Failed Outcome = "FAILED"
	// Unconfirmed means that its claim ran out before any operation was recorded.
	Unconfirmed Outcome = "UNCONFIRMED"
	// Forgotten means that the service no longer knows its operation.
	Forgotten Outcome = "FORGOTTEN"
	// External means that someone else made it, by hand or with another tool.
	External Outcome = "EXTERNAL"
)

// unknown reports whether the resize may or may not have been made.
func (o Outcome) unknown() bool {
	return o == Unconfirmed || o == Forgotten
}

// Running returns the resize that is under way, if there is one. Scale reads
// the sizes of one that the original started.
func (s *State) Running(scale capacity.Scale) (Resize, bool) {
	if s.claimed() {
		return s.Pacing.Claim.Resize, true
	}
	if s.OperationID == "" {
		return Resize{}, false
	}
	return Resize{
		Started: s.LastStart,
		From:    capacity.Size(s.PreviousSize) * scale.PerUnit,
		To:      capacity.Size(s.RequestedSize) * scale.PerUnit,
		Method:  s.Method,
	}, true
}

// claimed reports whether the claim is live. After a spell under the original,
// which moves only its own fields, a leftover claim no longer matches them.
func (s *State) claimed() bool {
	started := s.Pacing.Claim.Resize.Started
	return !started.IsZero() && started.Equal(s.LastStart) && s.LastEnd.IsZero()
}

// assuredSize is the observed size, or less if a scale-in has ended since,
// or one whose end is unknown may have been running then.
func (s *State) assuredSize(o *Observation, steered bool, now time.Time) capacity.Size {
	size := o.setting(steered)
	for _, r := range slices.Backward(s.History) {
		switch {
		case r.Steered != steered:
		case r.Outcome == Succeeded && lo.Latest(r.Started, r.Ended).After(o.At):
			return min(size, r.To)
		case r.Outcome == Succeeded:
			return size // The service took this one, so all before it were over.
		case r.Outcome.unknown() && now.Sub(r.Started) < longestResize:
			size = min(size, r.To)
		}
	}
	return size
}

// DeferredSize returns the size of the deferred DIRECT scale-out, or 0 if there is none.
func (s *State) DeferredSize(now time.Time) capacity.Size {
	if now.Before(s.Pacing.Deferred.Until) {
		return s.Pacing.Deferred.Size
	}
	return 0
}

// LastChange is the time from which the scale-in cooldown counts: the last resize, whoever made it.
func (s *State) LastChange() time.Time {
	return lo.Latest(s.LastResize(), s.Pacing.Seen.Since)
}

// LastResize is the time from which the scale-out cooldown counts: the end of our last resize, or its start if no end is known.
func (s *State) LastResize() time.Time {
	return lo.Latest(s.LastStart, s.LastEnd)
}

// lastScaleOut takes a resize of unknown direction, as the original leaves them, for a scale-out.
func (s *State) lastScaleOut() time.Time {
	if s.LastStart.After(lo.Latest(s.Pacing.ScaleOut.Last, s.Pacing.ScaleIn.Last)) {
		return s.LastResize()
	}
	return s.Pacing.ScaleOut.Last
}
