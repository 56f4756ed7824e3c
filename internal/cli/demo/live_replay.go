package demo

import (
	"context"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// replay creates each member, and scripts the sizes and the state that its past load would have led to.
func (l *Live) replay(ctx context.Context, start time.Time) error {
	var cases []backtest.Case
	var replayed []*member
	for _, m := range l.members {
		if m.autoscaler != nil {
			m.create(l.services, m.autoscaler.Min) // The sandbox plays Google's part.
			continue
		}
		past := &trace.Trace{Start: start, Demand: trace.NewSeries(int(m.replayedUntil.Sub(start).Minutes()))}
		for minute := range past.Demand {
			past.Demand[minute] = m.load(past.Time(minute))
		}
		matched, failures := backtest.Match([]config.Entry{m.entry}, []*trace.Trace{past}, !m.multiRegion)
		if failures != nil {
			return failures[0].Err
		}
		cases, replayed = append(cases, matched...), append(replayed, m)
	}

	model := backtest.DefaultModel
	model.Warmup, model.ResizeTime = 0, resizeTime
	runs, failures, err := model.Replay(ctx, cases)
	if failures != nil {
		return failures[0].Err
	}
	for i, run := range runs {
		l.adopt(replayed[i], run)
	}
	return err
}

// adopt makes a run the member's past.
func (l *Live) adopt(m *member, run *backtest.Run) {
	m.create(l.services, int(run.StartSize))
	var recorded decide.State
	for _, r := range run.Resizes {
		started := run.Trace.Time(r.Minute)
		ended := started.Add(resizeTime)
		if !ended.Before(m.replayedUntil) {
			break
		}
		l.at(ended, func(context.Context) error { return m.resource.ResizeByHand(int(r.To)) })
		recorded.LastStart = started
		recorded.End(decide.Resize{Started: started, From: r.From, To: r.To, Method: string(m.entry.Method), Why: r.Why},
			decide.Operation{Outcome: decide.Succeeded, Ended: ended}, ended)
	}
	recorded.Pacing.Seen.At = m.replayedUntil
	l.at(m.replayedUntil, func(ctx context.Context) error {
		return l.update(ctx, m, func(s *decide.State) error {
			*s = recorded
			return nil
		})
	})
}

func (l *Live) update(ctx context.Context, m *member, change func(*decide.State) error) error {
	record := state.Record{Location: m.entry.StateLocation(), ID: m.entry.ID()}
	state.Load(ctx, l.App.Store, &record)
	return state.Update(ctx, l.App.Store, l.App.Now(), func(_ int, s *decide.State) error { return change(s) }, &record)[0]
}
