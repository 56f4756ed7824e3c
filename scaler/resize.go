package scaler

import (
	"context"
	"fmt"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// resize makes the claimed resize, and records and announces what came of it.
func (s *Scaler) resize(ctx context.Context, j *Job, token string) {
	id, claim := j.Message.ID(), j.State.Pacing.Claim.Resize
	op, err := s.Resizers[id.Service].Resize(ctx, id, j.Decision)
	j.operation = op

	record := func(st *decide.State) { st.OperationID = op.ID }
	if err != nil {
		claim.Outcome = decide.Failed
		s.Counters.Ended(id, claim)
		if gcp.KindOf(err) == gcp.Unanswered {
			j.fail(fmt.Errorf("the resize got no answer and may have begun, so its claim and cooldown stay: %w", err), false)
			return
		}
		j.Decision.Reason = decide.Refused
		j.fail(err, false)
		record = func(st *decide.State) { st.End(claim, target.Failure(err), s.Now()) }
	}

	notified := make(chan error)
	go func() { notified <- s.notify(ctx, j.Message, j.Decision) }()
	if err := s.updateClaim(ctx, j, token, record); err != nil {
		j.fail(fmt.Errorf("recording the resize, whose claim stands in for it: %w", err), false)
	}
	j.fail(<-notified, false)
}

// updateClaim applies a change to the record, as long as that still holds this job's claim.
func (s *Scaler) updateClaim(ctx context.Context, j *Job, token string, change func(*decide.State)) error {
	return state.Update(ctx, s.Store, s.Now(), func(_ int, st *decide.State) error {
		if st.Pacing.Claim.Token == token {
			change(st)
		}
		return nil
	}, &j.record)[0]
}

func (s *Scaler) notify(ctx context.Context, m *message.Message, d *decide.Decision) error {
	if m.DownstreamTopic == "" {
		return nil
	}
	data, attributes, err := message.Event(&m.Settings, d)
	if err != nil {
		return err
	}
	return s.Events.Publish(ctx, m.DownstreamTopic, data, attributes)
}
