package scaler

import (
	"errors"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// Result is what became of one message.
type Result struct {
	Message *message.Message
	// Decision is nil if the message was too old or the state could not be read. Otherwise it was made from Policy and State.
	Decision *decide.Decision
	Policy   *decide.Policy
	// State is the stored state, brought up to date.
	State *decide.State
	// LastPolled is when a job last noted the resource's size there, before this one.
	LastPolled time.Time
	Err        error
	// Retry says that the message should come again.
	Retry bool
}

// Job is one message on its way through the Scaler.
type Job struct {
	Result

	record state.Record
	// seen is the message's observation, with the status of the second read once that is made.
	seen *decide.Observation
	// operation is the last resize's, as it was looked up.
	operation decide.Operation
	step      decide.Step

	// reserved says that the quota for one more second read is reserved.
	reserved bool
	// readAgainAt is when the size was read again; zero if it was not since the record was loaded.
	readAgainAt time.Time
	// withheld is why a resize that the decision wants is not made.
	withheld decide.Reason
	restarts int
}

func (j *Job) fail(err error, retry bool) {
	j.Err, j.Retry = errors.Join(j.Err, err), j.Retry || retry
}

// abandon leaves the job without a decision.
func (j *Job) abandon(err error) {
	j.fail(err, false)
	j.Decision = nil
}

// failOnState asks for the message again only if that can help before the next poll. Pub/Sub
// slows a whole subscription for every refused message, so one broken store would delay every team.
func (j *Job) failOnState(err error) {
	j.fail(err, gcp.KindOf(err).Transient() || j.Message.Method == decide.Direct)
	if j.Decision != nil && j.Decision.Resizes() {
		j.Decision.Reason = decide.CallFailed
	}
}

// decide makes the decision afresh from the record. It makes no call.
func (j *Job) decide(now time.Time) {
	j.step.State = j.record.State
	j.step.Advance(j.Policy, j.seen, j.operation, now)
	j.State, j.Decision = &j.step.State, &j.step.Decision
	if j.withheld != "" && j.Decision.Resizes() {
		j.Decision.Reason = j.withheld
	}
}

// cannotWrite reports whether the job is live, and its store can only be read.
func (j *Job) cannotWrite() bool {
	return j.record.Unwritable != nil && !j.Policy.DryRun
}

// NeedsSecondRead reports whether the size must be read again before the decision stands.
func (j *Job) NeedsSecondRead() bool {
	switch {
	case j.Decision == nil || !j.readAgainAt.IsZero() || j.withheld != "" || j.cannotWrite():
		return false
	case j.seen.Size == capacity.Unknown && j.seen.Condition == "":
		return true // The original's Poller sends 0 for less than a node.
	case j.Policy.DryRun:
		return false
	default:
		// A DIRECT job may not fire again, so it cannot trust a size that a resize has since overtaken.
		return j.Decision.Resizes() || j.Policy.Method == decide.Direct && !j.State.LastResize().Before(j.seen.At)
	}
}

// takeSecondRead lets the status that was read again replace the message's.
func (j *Job) takeSecondRead(current decide.Status) {
	j.seen = new(*j.seen) // The message stays as it came.
	if current.Size != j.seen.Size && j.seen.Size != capacity.Unknown {
		// The metrics measured the old size. Only what does not rest on them can go on, and it cannot shrink.
		if j.Policy.Method != decide.Direct && current.Condition == "" {
			j.withheld = decide.SizeChanged
			return
		}
		j.seen.Resized = decide.Change{At: current.At, From: j.seen.Size}
		j.seen.Gaps = append(slices.Clip(j.seen.Gaps), decide.Factor{Code: decide.SizeChanged})
	}
	j.seen.Status = current
}
