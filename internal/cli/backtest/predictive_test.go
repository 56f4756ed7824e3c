package backtest_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
)

func (w world) newCase(entry object, l load, minutes int) backtest.Case {
	w.T.Helper()
	traces, err := trace.Layout{}.Read("load.csv", l.csv(minutes))
	require.NoError(w.T, err)
	a := w.Deploy().App
	cases, failures := backtest.Match(a.Config.ReadJSON("payload.json", w.JSON([]any{entry})).Entries, traces, true)
	require.Empty(w.T, failures)
	return cases[0]
}

func TestPredictiveIsAheadOfADailyJob(t *testing.T) {
	w := newWorld(t)
	late, ahead := w.replay(orders, daily, 5*day, "--warmup", "72h"), w.replay(orders.With(predictive), daily, 5*day, "--warmup", "72h")
	assert.Less(t, 3*ahead.HotMinutes, late.HotMinutes)
	assert.Less(t, ahead.PUHours, 1.1*late.PUHours)
}

func TestDecisionsCannotSeeLaterSamples(t *testing.T) {
	w, model := newWorld(t), backtest.DefaultModel
	model.Warmup = 0
	resizes := func(l load) []backtest.Resize {
		runs, _, err := model.Replay(t.Context(), []backtest.Case{w.newCase(orders.With(predictive), l, 3*day)})
		require.NoError(t, err)
		return runs[0].Resizes
	}
	plain := resizes(daily)
	require.Greater(t, len(plain), 20)
	for _, i := range []int{5, len(plain) / 2, len(plain) - 3} {
		// Everything changes that the poll of this resize could not yet read.
		altered := resizes(func(minute int) float64 { return step(1, plain[i].Minute-2, 3)(minute) * daily(minute) })
		assert.Equal(t, plain[:i+1], altered[:i+1])
		assert.False(t, slices.Equal(plain, altered))
	}
}

func TestPollerAndBacktestForecastAlike(t *testing.T) {
	w := newWorld(t)
	entry := orders.With(predictive, object{"minSize": 12000, "maxSize": 12000})
	w.AddInstance(sandbox.InstanceSpec{
		Project: "shop", ID: "orders", ProcessingUnits: 12000, Databases: 1,
		Load: func(t time.Time) sandbox.InstanceDemand { return sandbox.InstanceDemand{HighCPU: load(daily).at(t)} },
	})
	const now = 8*day + 590 // Ten minutes before the job.
	w.Advance(now * time.Minute)

	functions := w.Deploy()
	polled, err := message.Decode(functions.Observe(entry)[0], functions.App.Config, w.Now())
	require.NoError(t, err)
	replayed, err := backtest.DefaultModel.LastForecast(w.newCase(entry, daily, now+1))
	require.NoError(t, err)

	require.NotNil(t, replayed)
	assert.Equal(t, replayed, polled.Observation.Forecast)
	assert.Greater(t, replayed.Peak(w.Now(), w.Now().Add(15*time.Minute), 0).Expected, daily(now)+2000)
}

func TestSharedForecastsGiveMuchTheSameReplay(t *testing.T) {
	w := newWorld(t)
	var shared *backtest.Forecasts
	var costs []float64
	for _, caution := range []int{20, 0, 5} {
		c := w.newCase(orders.With(predictive, object{"minSize": 11000, "caution": caution}), daily, 4*day)
		own, _, err := backtest.DefaultModel.Replay(t.Context(), []backtest.Case{c})
		require.NoError(t, err)
		shared = cmp.Or(shared, backtest.NewForecasts(c.Trace))
		c.Forecasts = shared
		sharing, _, err := backtest.DefaultModel.Replay(t.Context(), []backtest.Case{c})
		require.NoError(t, err)
		assert.InEpsilon(t, own[0].NodeHours, sharing[0].NodeHours, 0.005, "caution %d", caution)
		assert.InDelta(t, len(own[0].Hot), len(sharing[0].Hot), 5, "caution %d", caution)
		costs = append(costs, own[0].NodeHours)
	}
	assert.Greater(t, costs[0], costs[1], "caution costs")
}
