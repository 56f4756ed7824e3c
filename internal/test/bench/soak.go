package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app/function"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox/statefake"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
)

type footprint struct {
	heapMiB           float64
	goroutines, files int
}

// soak runs the two functions through 1,000 polls of 300 instances, in virtual time and without latency.
// It runs in this process, where goroutines can be counted, so the figures include the sandbox.
func soak(ctx context.Context) error {
	const polls, report = 1000, 200
	var elapsed atomic.Int64
	now := func() time.Time { return testbed.Start.Add(time.Duration(elapsed.Load())) }
	services, err := sandbox.Start(sandbox.Options{Now: now, EnforceQuota: true, Register: statefake.New(now).Register})
	if err != nil {
		return err
	}
	defer services.Close()

	// The load settles before the first report, so that the sandbox's own record of resizes stops growing.
	payload, err := json.Marshal(fleet{size: 300, projects: 3}.populate(services, func(at time.Time) float64 {
		return 1 + 0.5*math.Sin(min(at.Sub(testbed.Start).Hours(), 4)*math.Pi/2)
	}))
	if err != nil {
		return err
	}
	functions := &function.Handlers{App: app.New(app.Options{
		Endpoints: gcp.Endpoints{Sandbox: services.Addr()}, Now: now, Log: telemetry.NewLogger(io.Discard, "info"), Counters: &telemetry.Destination{},
	})}
	defer functions.App.Close() //nolint:errcheck // Only connections to the sandbox are open.

	fmt.Printf("\nsoak, 300 instances\n%6s %10s %11s %11s\n", "POLLS", "LIVE HEAP", "GOROUTINES", "OPEN FILES")
	var first, last footprint
	for poll := 1; poll <= polls; poll++ {
		if err := cycle(ctx, services, functions, payload); err != nil {
			return err
		}
		elapsed.Add(int64(2 * time.Minute))
		if poll%report == 0 {
			if last = measureFootprint(); poll == report {
				first = last
			}
			fmt.Printf("%6d %6.1f MiB %11d %11d\n", poll, last.heapMiB, last.goroutines, last.files)
		}
	}
	if last.heapMiB > 1.2*first.heapMiB || last.goroutines > first.goroutines+10 || last.files > first.files {
		return errors.New("the soak did not stay flat")
	}
	return nil
}

func cycle(ctx context.Context, services *sandbox.Sandbox, functions *function.Handlers, payload []byte) error {
	now := functions.App.Now()
	if err := functions.Poll(ctx, testbed.Event(testbed.PollerTopic, payload, now)); err != nil {
		return err
	}
	messages := services.Take(testbed.ScalerTopic)
	var deliveries errgroup.Group
	deliveries.SetLimit(32)
	for _, m := range messages {
		deliveries.Go(func() error { return functions.Scale(ctx, testbed.Event(testbed.ScalerTopic, m.GetData(), now)) })
	}
	defer services.Take(testbed.DownstreamTopic)
	return errors.Join(deliveries.Wait(), expect("messages", len(messages), 300))
}

func measureFootprint() footprint {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	files, _ := os.ReadDir("/proc/self/fd")
	return footprint{float64(stats.HeapAlloc) / (1 << 20), runtime.NumGoroutine(), len(files)}
}
