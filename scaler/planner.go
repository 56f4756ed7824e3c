// Package scaler acts on the Poller's messages. For each it loads the state,
// settles the last resize, decides, checks the size again, claims, resizes, records and notifies.
package scaler

import (
	"context"
	"fmt"
	"time"

	"github.com/samber/lo"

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

// Plan takes messages whose state is in one database as far as their first decisions.
func (p *Planner) Plan(ctx context.Context, messages ...*message.Message) []*Job {
	jobs := lo.Map(messages, func(m *message.Message, _ int) *Job {
		return &Job{
			Result: Result{Message: m, Policy: new(m.Policy()), Err: message.CheckAge(m.Observation.MeasuredAt, p.Now())},
			record: state.Record{Location: m.StateLocation(), ID: m.ID()}, seen: &m.Observation,
		}
	})
	timely := lo.Filter(jobs, func(j *Job, _ int) bool { return j.Err == nil })
	state.Load(ctx, p.States, lo.Map(timely, func(j *Job, _ int) *state.Record { return &j.record })...)
	var running []*Job
	for _, j := range timely {
		switch j.LastPolled = j.record.State.Pacing.Seen.At; {
		case j.record.Err != nil:
			j.failOnState(j.record.Err)
		case j.record.State.OperationID == "":
			j.decide(p.Now())
		default:
			running = append(running, j)
		}
	}
	gcp.Each(running, ConcurrentJobs, func(j *Job) { p.lookUp(ctx, j) })
	return jobs
}

// lookUp asks how the record's operation is going, and then decides.
func (p *Planner) lookUp(ctx context.Context, j *Job) {
	name := j.record.State.OperationID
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
	j.decide(p.Now())
}
