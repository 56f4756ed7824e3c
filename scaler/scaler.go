package scaler

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

const (
	// ConcurrentJobs bounds the resources whose calls are under way at once.
	// It covers the resizes that one project's admin quota allows, so that those take one wave.
	ConcurrentJobs = 200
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

// Act carries out planned jobs whose state is in one database, and reports each when it is over. Their writes share calls.
// Their second reads and resizes are made one after another, so a job that needs those is best given alone.
func (s *Scaler) Act(ctx context.Context, jobs ...*Job) {
	var writing []*Job
	var changes []*state.Change
	token := rand.Text()
	for _, j := range jobs {
		if j.NeedsSecondRead() && s.Reserve(j) {
			s.readAgain(ctx, j)
		} else if j.cannotWrite() {
			j.abandon(j.record.Unwritable)
		}
		if next, write := j.step.Next(s.Now(), token); write && j.Decision != nil && !j.Policy.DryRun {
			writing, changes = append(writing, j), append(changes, &state.Change{Record: &j.record, Next: next, ReadBack: j.Decision.Resizes()})
		} else {
			s.report(ctx, j)
		}
	}
	state.Swap(ctx, s.Store, s.Now(), changes...)

	var again []*Job
	for i, j := range writing {
		if s.afterWrite(ctx, j, token, changes[i].Err) {
			again = append(again, j)
		} else {
			s.report(ctx, j)
		}
	}
	gcp.Each(again, ConcurrentJobs, func(j *Job) { s.Act(ctx, j) })
}

// afterWrite takes in how a job's write went, and resizes if that was a claim. It reports whether the job was decided again.
func (s *Scaler) afterWrite(ctx context.Context, j *Job, token string, err error) (again bool) {
	// A claim whose reply was lost shows by its token.
	if written := err == nil || j.record.State.Pacing.Claim.Token == token; !written {
		if errors.Is(err, state.ErrConflict) {
			err = j.record.Err
		}
		return s.restart(j, err)
	}
	s.reportWrite(ctx, j)
	switch {
	case !j.Decision.Resizes():
	case s.Now().Sub(j.readAgainAt) > longestStall:
		return s.restart(j, s.updateClaim(ctx, j, token, (*decide.State).Withdraw))
	default:
		// With the claim written, a stop must not cut the resize off from its record.
		s.resize(context.WithoutCancel(ctx), j, token)
	}
	return false
}

// restart decides again from the record as it is now, unless err, too many restarts or the message's age ends the job.
func (s *Scaler) restart(j *Job, err error) bool {
	if j.restarts++; j.restarts == rounds {
		err = cmp.Or(err, state.ErrConflict)
	}
	if err != nil {
		j.failOnState(err)
		return false
	}
	if err := message.CheckAge(j.seen.MeasuredAt, s.Now()); err != nil {
		j.abandon(err)
		return false
	}
	j.readAgainAt = time.Time{} // Whoever wrote meanwhile may have resized.
	j.decide(s.Now())
	return true
}

// Reserve sets aside the admin quota for a job that needs a second read, and reports whether there was any.
// If not, the job's decision becomes ADMIN_QUOTA.
// Act does so itself, so this is for a caller who has several jobs, and wants some to go first.
func (s *Scaler) Reserve(j *Job) bool {
	id, d := j.record.ID, j.Decision
	j.reserved = j.reserved || s.Resizers[id.Service].Reserve(id.Project, d.Wanted >= d.Current) == nil
	if !j.reserved {
		j.withheld = decide.AdminQuota
		j.decide(s.Now())
	}
	return j.reserved
}

// readAgain reads the size again, since anyone may have changed it after the Poller looked.
func (s *Scaler) readAgain(ctx context.Context, j *Job) {
	j.reserved, j.readAgainAt = false, s.Now()
	switch current, err := s.Resizers[j.record.ID.Service].Status(ctx, j.record.ID); {
	case err == nil:
		current.At = s.Now()
		j.takeSecondRead(current)
	case gcp.KindOf(err) == gcp.Exhausted:
		j.withheld = decide.AdminQuota
	default:
		j.withheld = decide.CallFailed
		j.fail(err, gcp.KindOf(err).Transient())
	}
	j.decide(s.Now())
}
