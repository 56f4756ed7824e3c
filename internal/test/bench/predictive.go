package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/history"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
)

// pollsToLoad is how many polls may pass before every resource has a forecast.
const pollsToLoad = 4

func predictiveBenchmarks() []benchmark {
	thousand, poll := fleet{size: 1000, predictive: true}, measurement{time: 2000 * ms, mib: 128}
	const base = "PREDICTIVE, 1,000, cache 2 hours old"
	return []benchmark{
		{name: "PREDICTIVE, 1,000, first poll", fleet: thousand, run: firstForecasts, slow: true},
		{name: "PREDICTIVE, 1,000, fifth run", fleet: thousand, run: fifthRun, slow: true, target: poll},
		{name: base, fleet: thousand, run: pollWithOldCache, slow: true, target: poll},
		{
			name: "PREDICTIVE, 10,000, cache 2 hours old", fleet: fleet{size: 10_000, projects: 10, predictive: true},
			run: pollWithOldCache, slow: true, target: measurement{mib: 512}, base: base,
		},
	}
}

// pollAnew times one poll by a new Poller, and counts its forecasts.
func (w *world) pollAnew(ctx context.Context) (m measurement, forecasts int, err error) {
	start := time.Now()
	m, err = w.withFunction(ctx, testbed.PollerTarget, func(poller *testbed.Server) (measurement, error) {
		m, messages, err := w.poll(ctx, poller)
		m.time, m.cpu = time.Since(start), cpuTime(poller.Process)
		forecasts = bytes.Count(bytes.Join(messages, nil), []byte(`"forecast":`))
		return m, err
	})
	return m, forecasts, err
}

// firstForecasts times a poll with no cache, which must load its share of the histories.
func firstForecasts(ctx context.Context, w *world) (measurement, error) {
	m, forecasts, err := w.pollAnew(ctx)
	if err == nil && forecasts*pollsToLoad < w.fleet.size {
		err = fmt.Errorf("only %d resources had a forecast", forecasts)
	}
	return m, err
}

// fifthRun starts with no cache, and runs each poll as a new process.
func fifthRun(ctx context.Context, w *world) (m measurement, err error) {
	var out []byte
	for i := 0; i <= pollsToLoad && err == nil; i++ {
		m, out, err = w.cli(ctx, "payload.json", "run", "--format", "json", "--config")
	}
	return m, cmp.Or(err, expect("forecasts", bytes.Count(out, []byte(`"forecast":`)), w.fleet.size))
}

// sameHistory is a cache that answers every name with the first history that it was given.
type sameHistory struct {
	state.Cache

	text atomic.Value
}

func (c *sameHistory) ReadCache(_ context.Context, _ resource.Database, names []string) (map[string]string, error) {
	texts := map[string]string{}
	for _, name := range names {
		texts[name], _ = c.text.Load().(string)
	}
	return texts, nil
}

func (c *sameHistory) WriteCache(ctx context.Context, at resource.Database, texts map[string]string) error {
	for _, text := range texts {
		c.text.CompareAndSwap(nil, text)
	}
	return c.Cache.WriteCache(ctx, at, texts)
}

// fillCache leaves the cache as a poll two hours ago would have. To save minutes, all share the first instance's older days.
func (w *world) fillCache(ctx context.Context) error {
	payload, err := json.Marshal(w.entries)
	if err != nil {
		return err
	}
	now, log := time.Now().Add(-4*time.Hour), slog.New(slog.DiscardHandler)
	a := app.New(app.Options{Endpoints: gcp.Endpoints{Sandbox: w.Addr()}, Log: log, Now: func() time.Time { return now }})
	store := a.Store.(state.ClockChecked).Store // The check would refuse a clock that is set back.
	a.Poller.History = history.NewKeeper(a.Poller.Metrics, &sameHistory{Cache: store}, log)
	entries := a.Config.ReadJSON("payload", payload).Entries
	for _, some := range [][]config.Entry{entries[:1], entries} {
		failures := a.Poller.Poll(ctx, some, poller.ToScale, func(context.Context, *message.Message) error { return nil }).Failures
		now, err = now.Add(2*time.Hour), cmp.Or(err, expect("failures", len(failures), 0))
	}
	return cmp.Or(err, a.Close())
}

// pollWithOldCache times the dearest poll once all are forecast: it has the most to read, and saves every history.
func pollWithOldCache(ctx context.Context, w *world) (measurement, error) {
	if err := w.fillCache(ctx); err != nil {
		return measurement{}, err
	}
	m, forecasts, err := w.pollAnew(ctx)
	return m, cmp.Or(err, expect("forecasts", forecasts, w.fleet.size))
}
