package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	cloudmonitoring "github.com/GoogleCloudPlatform/opentelemetry-operations-go/exporter/metric"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	"google.golang.org/api/option"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

const (
	// flushInterval is twice the least time that Cloud Monitoring allows between two points of a series.
	flushInterval = 10 * time.Second
	// seriesPerCall is Cloud Monitoring's limit. It also keeps an OTLP message far below a collector's.
	seriesPerCall   = 200
	concurrentCalls = 16
)

// Destination says where counters go.
type Destination struct {
	// CollectorURL sends them by OTLP/gRPC, and not to Cloud Monitoring.
	CollectorURL string
	// Project is the Cloud Monitoring project; by default, that of the credentials.
	Project string
	// Deployment and Process keep these series apart from those of others. By default, Process is random.
	Deployment, Process string
}

// DestinationFromEnv returns nil if the counters are turned off.
func DestinationFromEnv() *Destination {
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return nil
	}
	return &Destination{os.Getenv("OTEL_COLLECTOR_URL"), os.Getenv("GOOGLE_CLOUD_PROJECT"), os.Getenv("OTEL_SERVICE_NAME"), os.Getenv("K8S_POD_NAME")}
}

// Counters are the autoscaler's instruments. A nil *Counters counts nothing.
type Counters struct {
	exporter *gcp.Lazy[exporter]
	process  *resource.Resource
	log      *slog.Logger
	now      func() time.Time
	started  time.Time

	mu     sync.Mutex
	series map[seriesKey]*series

	// busy is held for the length of an export, and guards the fields below.
	busy                 sync.Mutex
	allowance            *rate.Limiter
	lastExport, caughtUp time.Time
	// spacing is the least time between two points of a series that the destination accepts.
	spacing time.Duration
}

// NewCounters returns counters that connect to nothing until the first flush.
func NewCounters(to Destination, at gcp.Endpoints, log *slog.Logger, now func() time.Time) *Counters {
	if at.Emulator(gcp.Monitoring) != "" {
		to.Project = cmp.Or(to.Project, "emulator") // There are no credentials to take it from.
	}
	c := &Counters{
		exporter: gcp.NewLazy(at, gcp.Monitoring, to.connect),
		process: resource.NewSchemaless(
			attribute.String("service.namespace", "cloudspannerecosystem"),
			attribute.String("service.name", cmp.Or(to.Deployment, "autoscaler")),
			attribute.String("service.instance.id", cmp.Or(to.Process, rand.Text()))),
		log: log, now: now, started: now(), caughtUp: now(),
		series: map[seriesKey]*series{}, allowance: rate.NewLimiter(allowancePerMinute/60.0, mostAllowance),
	}
	if to.CollectorURL == "" {
		c.spacing = flushInterval / 2
	}
	return c
}

// Flush starts an export, and waits for it no longer than timeout. It does nothing if the
// last one is recent or still running: counters are cumulative, so the next makes up for it.
func (c *Counters) Flush(timeout time.Duration) {
	if c == nil || !c.busy.TryLock() {
		return
	}
	if c.now().Sub(c.lastExport) < flushInterval {
		c.busy.Unlock()
		return
	}
	within(timeout, func() {
		defer c.busy.Unlock()
		c.export(c.due(false))
	})
}

// SendAhead starts to send a large fleet's counts of each resource, so that Close has little left to wait for.
// It is for a process that polls once, and so will not add to them.
func (c *Counters) SendAhead() {
	if c != nil && c.waiting() > mostAllowance && c.busy.TryLock() {
		go func() {
			defer c.busy.Unlock()
			c.export(func(k kind) bool { return k == counter })
			c.lastExport = time.Time{} // What is left is other series, which need not wait their turn.
		}()
	}
}

// Close makes a last export, and waits for it no longer than timeout.
func (c *Counters) Close(timeout time.Duration) {
	if c == nil {
		return
	}
	within(timeout, func() {
		c.busy.Lock()
		defer c.busy.Unlock()
		c.export(c.due(true))
		_ = c.exporter.Close() // The export has already reported any failure.
	})
}

func within(timeout time.Duration, work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
	case <-time.After(timeout):
	}
}

func (c *Counters) export(due func(kind) bool) {
	taken := c.take(due)
	if taken == nil {
		return
	}
	time.Sleep(c.lastExport.Add(c.spacing).Sub(c.now()))
	c.lastExport = c.now()
	var calls errgroup.Group
	calls.SetLimit(concurrentCalls)
	for some := range slices.Chunk(taken, seriesPerCall) {
		calls.Go(func() error { return c.send(some) })
	}
	if err := calls.Wait(); err != nil {
		c.log.Warn("The counters were not exported: " + err.Error())
	}
}

func (c *Counters) send(some []series) error {
	scope := metricdata.ScopeMetrics{Scope: instrumentation.Scope{Name: "autoscaler"}}
	for _, s := range some {
		scope.Metrics = append(scope.Metrics, s.point(c.started, c.lastExport))
	}
	_, err := gcp.Call(context.Background(), c.exporter, func(ctx context.Context, e exporter) (any, error) {
		return nil, e.Export(ctx, &metricdata.ResourceMetrics{Resource: c.process, ScopeMetrics: []metricdata.ScopeMetrics{scope}})
	})
	// The service keeps the good series of a call that it rejects, and would reject the others for ever.
	if err != nil && !gcp.KindOf(err).Rejected() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, s := range some {
			c.series[s.seriesKey].unsent = true
		}
	}
	return err
}

type exporter struct{ sdk.Exporter }

func (e exporter) Close() error { return e.Shutdown(context.Background()) }

func (to Destination) connect(ctx context.Context, options ...option.ClientOption) (e exporter, err error) {
	if to.CollectorURL != "" {
		e.Exporter, err = otlpmetricgrpc.New(ctx,
			otlpmetricgrpc.WithEndpointURL(to.CollectorURL), otlpmetricgrpc.WithRetry(otlpmetricgrpc.RetryConfig{Enabled: false}))
		return e, err
	}
	e.Exporter, err = cloudmonitoring.New(
		cloudmonitoring.WithProjectID(to.Project),
		cloudmonitoring.WithMonitoringClientOptions(options...),
		// The first point of a metric creates its descriptor, and asking first would cost calls at every cold start.
		cloudmonitoring.WithDisableCreateMetricDescriptors(),
		cloudmonitoring.WithFilteredResourceAttributes(cloudmonitoring.NoAttributes),
	)
	return e, err
}
