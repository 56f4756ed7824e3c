package backtest

import (
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/forecast"
)

// Forecasts makes the forecast of each poll of a trace. It is not safe for concurrent use.
type Forecasts struct {
	trace   *trace.Trace
	history *forecast.History
	// made has each minute's forecast, if they are shared between replays.
	made []*forecast.Forecast

	// taken counts the samples in the history. The rest is the newest step, as Cloud Monitoring would align it.
	taken             int
	stepEnd           time.Time
	highest, smallest float64
}

// NewForecasts returns forecasts that replays of a trace, or of its start, can share under one Model.
// They rest on the trace's own demand, so they know more than a Poller would of minutes in which a replay is saturated.
func NewForecasts(t *trace.Trace) *Forecasts {
	f := ownForecasts(t)
	f.made = make([]*forecast.Forecast, len(t.Demand))
	return f
}

// ownForecasts returns forecasts for one replay, which rest on what it saw, as a Poller's do.
func ownForecasts(t *trace.Trace) *Forecasts {
	return &Forecasts{trace: t, history: forecast.NewHistory(t.Start.Add(-forecast.Step), nil)}
}

// at returns the forecast at a minute, given all the Primary metric's samples that have arrived, and each minute's size.
func (f *Forecasts) at(minute int, percentages, sizes []decide.Point) *forecast.Forecast {
	shared := f.made != nil
	if shared && len(percentages) < f.taken {
		return f.made[minute]
	}
	for _, p := range percentages[f.taken:] {
		i := minutes(p.Time.Sub(f.trace.Start))
		percentage, size := p.Value, sizes[i].Value
		if shared {
			percentage, size = f.trace.Demand[i], 100
		}
		if p.Time.After(f.stepEnd) {
			f.stepEnd, f.highest, f.smallest = forecast.StepEnd(p.Time), percentage, size
		}
		f.highest, f.smallest = max(f.highest, percentage), min(f.smallest, size)
		f.history.Put(f.stepEnd, capacity.Demand(f.highest, f.smallest))
	}
	f.taken = len(percentages)
	made := f.history.Forecast(f.trace.Time(minute))
	if shared {
		f.made[minute] = made
	}
	return made
}
