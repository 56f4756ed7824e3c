package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app/function"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox/statefake"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
)

const (
	pollInterval = 2 * time.Minute
	// lifetime is how long a function's process lives before another takes its place.
	lifetime = time.Hour
)

// deployment is what is priced.
type deployment struct {
	instances int
	method    string
	// scalers is the number of the Scaler function's processes. With none, each poll is one `autoscaler run`.
	scalers int
}

// month is a month of a deployment.
type month struct {
	usage

	// dailyResizes is the average for one instance.
	dailyResizes float64
}

type simulation struct {
	deployment

	services *sandbox.Sandbox
	meter    *meter
	payload  []byte
	elapsed  atomic.Int64
	balancer *rand.Rand
}

// simulate plays a deployment for a span of virtual time, and returns a month at that rate.
func (d deployment) simulate(ctx context.Context, span time.Duration, cpuTime func() time.Duration) (m month, err error) {
	s := &simulation{deployment: d, meter: &meter{cpuTime: cpuTime}, balancer: rand.New(rand.NewPCG(1, 1))}
	s.services, err = sandbox.Start(sandbox.Options{
		Now: s.now, EnforceQuota: true, Register: statefake.New(s.now).Register,
		ServerOptions: []grpc.ServerOption{grpc.StatsHandler(s.meter)},
	})
	if err != nil {
		return m, err
	}
	defer s.services.Close()
	if s.payload, err = json.Marshal(populate(s.services, d.instances, d.method)); err != nil {
		return m, err
	}

	process := s.functions
	if d.scalers == 0 {
		process = s.runOnce
	}
	for time.Duration(s.elapsed.Load()) < span {
		if err := process(ctx); err != nil {
			return m, err
		}
	}
	used, _ := s.meter.read()
	days := time.Duration(s.elapsed.Load()).Hours() / 24
	return month{used.times(daysInMonth / days), float64(len(s.services.Resizes())) / float64(d.instances) / days}, nil
}

func (s *simulation) now() time.Time {
	return testbed.Start.Add(time.Duration(s.elapsed.Load()))
}

func (s *simulation) nextPoll() {
	s.services.Take(testbed.DownstreamTopic)
	s.elapsed.Add(int64(pollInterval))
}

// start makes a process with the default settings. Names are used again, so that the sandbox keeps fewer series.
func (s *simulation) start(name string, on machine) *function.Handlers {
	s.meter.occupy(on, startUp.Seconds())
	return &function.Handlers{App: app.New(app.Options{
		Endpoints: gcp.Endpoints{Sandbox: s.services.Addr()}, Now: s.now, Log: telemetry.NewLogger(s.meter, ""),
		Counters: &telemetry.Destination{Process: name},
	})}
}

func (s *simulation) runOnce(ctx context.Context) error {
	defer s.nextPoll()
	a := s.start("run", runMachine).App
	return s.meter.busy(runMachine, func() error {
		outcome := pipeline.Run(ctx, a, a.Config.ReadJSON("payload.json", s.payload))
		return errors.Join(s.expectAll(len(outcome.Results)), a.Close())
	})
}

// functions plays one lifetime of the Poller and the Scalers.
func (s *simulation) functions(ctx context.Context) (err error) {
	poller, scalers := s.start("poller", pollerMachine), make([]*function.Handlers, s.scalers)
	for i := range scalers {
		scalers[i] = s.start(fmt.Sprint("scaler-", i), scalerMachine)
	}
	for polls := lifetime / pollInterval; polls > 0 && err == nil; polls-- {
		err = s.poll(ctx, poller, scalers)
		s.nextPoll()
	}
	for _, scaler := range scalers {
		err = errors.Join(err, s.meter.busy(scalerMachine, scaler.App.Close))
	}
	return errors.Join(err, s.meter.busy(pollerMachine, poller.App.Close))
}

func (s *simulation) poll(ctx context.Context, poller *function.Handlers, scalers []*function.Handlers) error {
	s.meter.add(messageBytes, float64(max(len(s.payload), leastPubSubRequest))) // Scheduler publishes it.
	s.meter.invoke(s.payload)
	err := s.meter.busy(pollerMachine, func() error { return poller.Poll(ctx, testbed.Event(testbed.PollerTopic, s.payload, s.now())) })

	messages := s.services.Take(testbed.ScalerTopic)
	shares := map[*function.Handlers][][]byte{}
	for _, message := range messages {
		scaler := scalers[s.balancer.IntN(len(scalers))]
		shares[scaler] = append(shares[scaler], message.GetData())
	}
	for scaler, share := range shares {
		err = errors.Join(err, s.meter.busy(scalerMachine, func() error { return s.deliver(ctx, scaler, share) }))
	}
	return errors.Join(err, s.expectAll(len(messages)))
}

func (s *simulation) deliver(ctx context.Context, scaler *function.Handlers, messages [][]byte) error {
	var deliveries errgroup.Group
	deliveries.SetLimit(callsAtOnce)
	for _, message := range messages {
		s.meter.invoke(message)
		deliveries.Go(func() error { return scaler.Scale(ctx, testbed.Event(testbed.ScalerTopic, message, s.now())) })
	}
	return deliveries.Wait()
}

func (s *simulation) expectAll(polled int) error {
	if polled != s.instances {
		return fmt.Errorf("%d of %d instances were polled", polled, s.instances)
	}
	return nil
}
