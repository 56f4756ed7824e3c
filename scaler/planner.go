// Package scaler acts on the Poller's messages. For each it loads the state,
// settles the last resize, decides, checks the size again, claims, resizes, records and notifies.
package scaler

import (
	"context"
	"fmt"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// Planner is the half of the Scaler that decides. It is given nothing that can write.
type Planner struct {
	Targets map[string]target.Tracker
	States  state.Loader
	Now     func() time.Time
}

// Plan takes a message as far as its first decision.
func (p *Planner) Plan(ctx context.Context, m *message.Message) *Job {
	j := &Job{Result: Result{Message: m}, record: state.Record{Location: m.StateLocation(), ID: m.ID()}, seen: &m.Observation}
	if j.Err = message.CheckAge(m.Observation.MeasuredAt, p.Now()); j.Err != nil {
		return j
	}
	j.Policy = new(m.Policy())
	if err := j.record.Load(ctx, p.States); err != nil {
		j.failOnState(err)
		return j
	}
	if name := j.record.State.OperationID; name != "" {
		p.lookUp(ctx, j, name)
	}
	j.decide(p.Now())
	return j
}

// lookUp asks how the record's operation is going.
func (p *Planner) lookUp(ctx context.Context, j *Job, name string) {
	op, err := p.Targets[j.record.ID.Service].Operation(ctx, j.record.ID.Project, name)
	kind := gcp.KindOf(err)
	switch {
	case err == nil:
	case kind == gcp.NotFound || kind.Rejected():
		op.Outcome = decide.Forgotten
	case kind.Transient():
		op.Lookup = decide.LookupUnanswered
	default:
		op.Lookup = decide.LookupRefused
	}
	if op.Lookup != decide.LookupAnswered && kind != gcp.Exhausted {
		j.fail(fmt.Errorf("looking up the last resize: %w", err), false)
	}
	op.ID = name
	j.operation = op
}
