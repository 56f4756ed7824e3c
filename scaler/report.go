package scaler

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"strings"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// Reject logs and counts a message that can never be acted on.
func (s *Scaler) Reject(ctx context.Context, m *message.Message, err error) Result {
	j := Job{Result: Result{Message: m, Err: err}}
	s.report(ctx, &j)
	return j.Result
}

// report writes the one log record of a message, and counts it.
func (s *Scaler) report(ctx context.Context, j *Job) {
	m, d := j.Message, j.Decision
	s.Counters.ScalerRequest(j.Err == nil)
	if d == nil {
		s.Log.LogAttrs(ctx, slog.LevelError, "No decision: "+j.Err.Error(), telemetry.Subject(m.ID())...)
		return
	}
	s.Counters.Decided(m.ID(), d, m.Product.SizeGauges)

	level, text := slog.LevelInfo, d.Explain()
	if j.operation.Slow && j.operation.Outcome == "" {
		level, text = slog.LevelWarn, text+" The service reports an extended fulfilment period, so the resize may take up to an hour."
	}
	if d.NeedsAttention() {
		level = slog.LevelWarn
	}
	attrs := append(telemetry.Subject(m.ID()), fieldsOf(d.Summary())...)
	if j.Err != nil {
		level, attrs = slog.LevelError, append(attrs, slog.String("error", j.Err.Error()))
	}
	if id := j.State.OperationID; id != "" {
		attrs = append(attrs, slog.String("operationId", id))
	}
	s.Log.LogAttrs(ctx, level, text, attrs...)
}

// fieldsOf returns a summary as the fields of a log record, under its JSON names.
func fieldsOf(summary decide.Summary) (attrs []slog.Attr) {
	for field, value := range reflect.ValueOf(summary).Fields() {
		if name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitzero"); !optional || !value.IsZero() {
			attrs = append(attrs, slog.Any(name, value.Interface()))
		}
	}
	return attrs
}

// reportWrite takes in a write. Resizes are reported once their end is stored, so that only one Scaler does.
func (s *Scaler) reportWrite(ctx context.Context, j *Job) {
	j.State = &j.record.State
	id, scale := j.Message.ID(), j.Policy.Scale
	for _, e := range j.step.HoldEvents {
		s.Log.LogAttrs(ctx, slog.LevelInfo, e.Explain(), append(telemetry.Subject(id), e.Attrs(scale)...)...)
	}
	for _, r := range j.step.Ended {
		s.Counters.Ended(id, r)
		change := fmt.Sprintf("%s from %s to %s", map[bool]string{false: "size", true: "managed minimum"}[r.Steered], scale.Number(r.From), scale.Format(r.To))
		switch r.Outcome {
		case decide.Failed:
			s.Log.LogAttrs(ctx, slog.LevelError, fmt.Sprintf("Changing the %s failed: %s", change, r.Error), telemetry.Subject(id)...)
		case decide.External:
			s.Log.LogAttrs(ctx, slog.LevelInfo, fmt.Sprintf("Someone else changed the %s, by hand or with another tool. That starts the scale-in cooldown.", change),
				append(telemetry.Subject(id), slog.String("event", "EXTERNAL_RESIZE"), slog.Float64("from", scale.Units(r.From)), slog.Float64("to", scale.Units(r.To)))...)
		default:
		}
	}
}
