package app

import (
	"context"
	"log/slog"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// Poll logs a payload's errors, polls its valid entries into sink, and counts the request.
func (a *App) Poll(ctx context.Context, job telemetry.Job, c config.Config, sink poller.Sink) []poller.Failure {
	problems := c.Errors()
	for _, p := range problems {
		a.Log.LogAttrs(ctx, slog.LevelError, "Refused: "+p.Error(), telemetry.Subject(p.Written)...)
	}
	report := a.Poller.Poll(ctx, c.Entries, poller.ToScale, sink)
	a.Counters.PollerRequest(job, report.Polled, len(problems) == 0 && len(report.Failures) == 0)
	return report.Failures
}

// Publish is the sink that sends each message to its entry's scalerPubSubTopic.
func (a *App) Publish(ctx context.Context, m *message.Message) error {
	data, err := m.Encode()
	if err != nil {
		return err
	}
	return a.Publisher.Publish(ctx, m.ScalerTopic, data, nil)
}

// Scale acts on one message in its wire form, which was sent at the given time.
func (a *App) Scale(ctx context.Context, data []byte, sent time.Time) scaler.Result {
	m, err := message.Decode(data, a.Config, sent)
	if err != nil {
		return a.Scaler.Reject(ctx, m, err)
	}
	job := a.Scaler.Plan(ctx, m)[0]
	a.Scaler.Act(ctx, job)
	return job.Result
}
