package telemetry_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"cloud.google.com/go/monitoring/apiv3/v2/monitoringpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
)

const timeout = time.Minute

// process is one process's counters, and what Cloud Monitoring gets from them.
type process struct {
	*testbed.Bed
	*telemetry.Counters
}

func start(t *testing.T) process {
	t.Helper()
	t.Parallel()
	bed := testbed.New(t)
	to := telemetry.Destination{Project: "central", Deployment: "trial"}
	return process{bed, telemetry.NewCounters(to, bed.Options.Endpoints, bed.Options.Log, bed.Now)}
}

// sent moves on to the next poll, exports, and returns the values of the points by instrument.
func (p process) sent(export func(time.Duration)) map[string][]float64 {
	var mu sync.Mutex
	values := map[string][]float64{}
	p.On(func(_ context.Context, call sandbox.Call, handle func() error) error {
		mu.Lock()
		defer mu.Unlock()
		for _, s := range call.Request.(*monitoringpb.CreateTimeSeriesRequest).GetTimeSeries() {
			_, name, _ := strings.Cut(s.GetMetric().GetType(), telemetry.Prefix)
			v := s.GetPoints()[0].GetValue()
			values[name] = append(values[name], v.GetDoubleValue()+float64(v.GetInt64Value()))
		}
		return handle()
	}, "CreateTimeSeries")
	p.Advance(2 * time.Minute)
	export(timeout)
	require.Empty(p.T, p.TakeLogs())
	return values
}

func instance(n int) resource.ID {
	return resource.ID{Service: "spanner", Project: "shop", Instance: fmt.Sprint("i", n)}
}

func (p process) poll(instances int) {
	for n := range instances {
		p.Polled(instance(n), true)
	}
}

func TestASeriesIsSentOnlyAfterItHasCounted(t *testing.T) {
	p := start(t)
	p.poll(3)
	assert.Equal(t, map[string][]float64{"poller/polling-success": {1, 1, 1}}, p.sent(p.Flush))
	p.poll(1)
	assert.Equal(t, map[string][]float64{"poller/polling-success": {2}}, p.sent(p.Flush))
	assert.Empty(t, p.sent(p.Close))
}

func TestALargeFleetHoldsBackOnlyWhatNoAlertNeeds(t *testing.T) {
	p := start(t)
	for poll := 1; poll <= 30; poll++ {
		p.poll(600)
		p.Polled(instance(0), false)
		p.PollerRequest(telemetry.Job{Name: "main"}, true, true)
		sent := p.sent(p.Flush)
		assert.Equal(t, []float64{float64(poll)}, sent["poller/polling-failed"])
		assert.Equal(t, []float64{float64(poll)}, sent["poller/job-heartbeats"])
		if polls := sent["poller/polling-success"]; poll%15 != 0 {
			assert.Empty(t, polls, "poll %d", poll)
		} else if assert.Len(t, polls, 600) {
			assert.EqualValues(t, poll, polls[0], "no count is lost by waiting")
		}
	}
}

func TestALargeFleetStopsWithEveryCountAndASampleOfItsGauges(t *testing.T) {
	p := start(t)
	for n := range 1500 {
		p.Decided(instance(n), &decide.Decision{Reason: decide.CurrentSize}, false)
	}
	sent := p.sent(p.Close)
	assert.Len(t, sent["scaler/scaling-denied"], 1500)
	assert.InDelta(t, 100, len(sent["scaler/wanted-size"]), 70)
}

func TestCountsSentAheadAreNotSentAgain(t *testing.T) {
	p := start(t)
	p.poll(600)
	p.ScalerRequest(true)
	sent := p.sent(func(timeout time.Duration) {
		p.SendAhead()
		p.ScalerRequest(true)
		p.Close(timeout)
	})
	assert.Len(t, sent["poller/polling-success"], 600)
	assert.Equal(t, []float64{2}, sent["scaler/requests-success"], "it waited for its last count")
}

func TestAGaugeHoldsItsLastReading(t *testing.T) {
	p := start(t)
	p.Decided(instance(0), &decide.Decision{Reason: decide.ScaleOut, Wanted: 9000, Needed: 9000}, false)
	p.Decided(instance(0), &decide.Decision{Reason: decide.ScaleOut, Wanted: 10_000, Needed: 14_000}, false)
	sent := p.sent(p.Flush)
	assert.Equal(t, []float64{10_000}, sent["scaler/wanted-size"])
	assert.Equal(t, []float64{14_000}, sent["scaler/needed-size"])
}

func TestAFailedExportIsMadeAgainUnlessItWasRejected(t *testing.T) {
	for code, again := range map[codes.Code]int{codes.Unavailable: 1, codes.PermissionDenied: 1, codes.InvalidArgument: 0} {
		t.Run(code.String(), func(t *testing.T) {
			p := start(t)
			p.Polled(instance(0), false)
			p.Fail(code, "CreateTimeSeries")
			p.Flush(timeout)
			assert.Len(t, p.TakeLogs(), 1)
			assert.Len(t, p.sent(p.Close), again)
		})
	}
}

func TestDurationsFallInTheirBuckets(t *testing.T) {
	p := start(t)
	for _, seconds := range []time.Duration{10, 11, 30, 7200} {
		p.Ended(instance(0), decide.Resize{Outcome: decide.Succeeded, Started: p.Now(), Ended: p.Now().Add(seconds * time.Second)})
	}
	p.sent(p.Close)
	durations := p.Written()[0].GetPoints()[0].GetValue().GetDistributionValue()
	assert.Equal(t, []int64{0, 1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 1}, durations.GetBucketCounts())
	assert.EqualValues(t, 4, durations.GetCount())
	assert.EqualValues(t, 7_251_000/4, durations.GetMean())
}

func TestSeriesNameTheirDeploymentJobAndTeam(t *testing.T) {
	p := start(t)
	p.PollerRequest(telemetry.Job{Name: "nightly", Team: "search"}, false, false)
	assert.Equal(t, map[string][]float64{"poller/job-errors": {1}, "poller/requests-failed": {1}}, p.sent(p.Close), "nothing was polled, so there is no heartbeat")
	written := p.Written()[0]
	assert.Equal(t, map[string]string{"job_name": "nightly", "team": "search"}, written.GetMetric().GetLabels())
	assert.Equal(t, "trial", written.GetResource().GetLabels()["job"])
}

func TestTheEnvironmentTurnsCountersOff(t *testing.T) {
	t.Setenv("OTEL_SDK_DISABLED", "false")
	t.Setenv("OTEL_SERVICE_NAME", "trial")
	assert.Equal(t, "trial", telemetry.DestinationFromEnv().Deployment)
	t.Setenv("OTEL_SDK_DISABLED", "TRUE")
	assert.Nil(t, telemetry.DestinationFromEnv())
}
