package scaler

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

const (
	// rounds bounds how often one message is decided again after another writer got in first.
	rounds = 5
	// longestStall is how old the second read may be when the resize is asked for. It is far less than
	// a claim lasts. A Scaler that took longer may have missed a hold, so it starts again.
	longestStall = 30 * time.Second
)

// Publisher sends to a Pub/Sub topic and waits for the answer.
type Publisher interface {
	Publish(ctx context.Context, topic string, data []byte, attributes map[string]string) error
}

// Scaler is safe for concurrent use, and beside any number of other Scalers.
type Scaler struct {
	Planner

	Resizers map[string]target.Resizer
	Store    state.Store
	Events   Publisher
	Log      *slog.Logger
	// Counters may be nil.
	Counters *telemetry.Counters
}

// Act carries out planned jobs whose state is in one database, and reports them. Their writes share calls,
// but nothing else is done at once, so a job that needs a check is best given alone.
func (s *Scaler) Act(ctx context.Context, jobs ...*Job) {
	for _, j := range jobs {
		if j.Decision != nil && j.record.Unwritable != nil && !j.Policy.DryRun {
			j.abandon(j.record.Unwritable)
		}
	}
	s.act(ctx, rounds, lo.Filter(jobs, func(j *Job, _ int) bool { return j.Decision != nil })...)
	for _, j := range jobs {
		s.report(ctx, j)
	}
}

// act makes the one write that each decision needs, if any.
func (s *Scaler) act(ctx context.Context, roundsLeft int, jobs ...*Job) {
	var writing []*Job
	var changes []*state.Change
	token := rand.Text()
	for _, j := range jobs {
		if j.NeedsCheck() && s.Admit(j) {
			s.check(ctx, j)
		}
		if next, write := j.step.Next(s.Now(), token); write && !j.Policy.DryRun {
			writing, changes = append(writing, j), append(changes, &state.Change{Record: &j.record, Next: next})
		}
	}
	state.Swap(ctx, s.Store, s.Now(), changes...)

	var again sync.WaitGroup
	defer again.Wait()
	for i, j := range writing {
		switch {
		case !s.follow(ctx, j, token, changes[i].Err):
		case roundsLeft > 1:
			again.Go(func() { s.act(ctx, roundsLeft-1, j) })
		default:
			j.failOnState(state.ErrConflict)
		}
	}
}

// follow takes in how a job's write went, and resizes if that was a claim. It reports whether the job was decided again.
func (s *Scaler) follow(ctx context.Context, j *Job, token string, err error) (again bool) {
	// If the reply was lost, the record may yet turn out to hold this claim.
	if err != nil && j.record.State.Pacing.Claim.Token != token {
		if errors.Is(err, state.ErrConflict) {
			err = j.record.Err
		}
		return s.restart(j, err)
	}
	s.stored(ctx, j)
	switch {
	case !j.Decision.Resizes():
	case s.Now().Sub(j.checkedAt) > longestStall:
		return s.restart(j, s.updateClaim(ctx, j, token, (*decide.State).Withdraw))
	default:
		// With the claim written, a stop must not cut the resize off from its record.
		s.resize(context.WithoutCancel(ctx), j, token)
	}
	return false
}

// restart decides again from the record as it is now, unless err or the message's age ends the job.
func (s *Scaler) restart(j *Job, err error) bool {
	if err != nil {
		j.failOnState(err)
		return false
	}
	if err := message.CheckAge(j.seen.MeasuredAt, s.Now()); err != nil {
		j.abandon(err)
		return false
	}
	j.checkedAt = time.Time{} // Whoever wrote meanwhile may have resized.
	j.decide(s.Now())
	return true
}

// Admit reserves the admin quota for a job that needs a check, and reports whether there was any.
// Act does so itself, so this is for a caller who has several jobs, and wants some to go first.
func (s *Scaler) Admit(j *Job) bool {
	id, d := j.record.ID, j.Decision
	if j.admitted = j.admitted || s.Resizers[id.Service].Admit(id.Project, d.Wanted >= d.Current) == nil; !j.admitted {
		j.withheld = decide.AdminQuota
		j.decide(s.Now())
	}
	return j.admitted
}

// check reads the size again, since anyone may have changed it after the Poller looked.
func (s *Scaler) check(ctx context.Context, j *Job) {
	j.admitted, j.checkedAt = false, s.Now()
	switch current, err := s.Resizers[j.record.ID.Service].Status(ctx, j.record.ID); {
	case err == nil:
		current.At = s.Now()
		j.adopt(current)
	case gcp.KindOf(err) == gcp.Exhausted:
		j.withheld = decide.AdminQuota
	default:
		j.withheld = decide.CallFailed
		j.fail(err, gcp.KindOf(err).Transient())
	}
	j.decide(s.Now())
}
