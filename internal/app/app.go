// Package app wires the Poller and the Scaler to Google's services. Every entry point builds one App and keeps it.
package app

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/history"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	firestorestate "github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state/firestore"
	spannerstate "github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state/spanner"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/bigtable"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/spanner"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/topic"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// Options are an App's surroundings.
type Options struct {
	Endpoints gcp.Endpoints
	Now       func() time.Time
	Log       *slog.Logger
	// Counters says where counters go; with nil, nothing is counted.
	Counters *telemetry.Destination
	// Job is the one that started this process, where a process serves only one.
	Job telemetry.Job
	// Store, if set, holds all state, whatever the entries say.
	Store state.Store
}

// OptionsFromEnv returns the options that the environment asks for, with logs going to w.
func OptionsFromEnv(w io.Writer) Options {
	return Options{
		Endpoints: gcp.EndpointsFromEnv(),
		Now:       time.Now,
		Log:       telemetry.NewLogger(w, os.Getenv("LOG_LEVEL")),
		Counters:  telemetry.DestinationFromEnv(),
		Job:       telemetry.Job{Name: os.Getenv("AUTOSCALER_JOB")},
	}
}

// App is the autoscaler. Making one costs nothing, since each client is made on first use.
type App struct {
	Config    config.Reader
	Poller    *poller.Poller
	Scaler    *scaler.Scaler
	Store     state.Store
	Publisher *topic.Publisher
	Counters  *telemetry.Counters
	Job       telemetry.Job
	Log       *slog.Logger
	Now       func() time.Time

	clients []io.Closer
	closed  sync.Once
}

// New returns an App.
func New(o Options) *App {
	metrics, publisher, events := monitoring.NewReader(o.Endpoints), topic.NewPublisher(o.Endpoints, topic.Messages), topic.NewPublisher(o.Endpoints, topic.Events)
	remote := state.NewRemote(firestorestate.Driver(o.Endpoints), spannerstate.Driver(o.Endpoints))
	a := &App{
		Config:    config.Reader{},
		Store:     cmp.Or[state.Store](o.Store, state.ClockChecked{Store: remote, Now: o.Now}),
		Publisher: publisher,
		Job:       o.Job,
		Log:       o.Log,
		Now:       o.Now,
		clients:   []io.Closer{metrics, publisher, events, remote},
	}
	if o.Counters != nil {
		a.Counters = telemetry.NewCounters(*o.Counters, o.Endpoints, o.Log, o.Now)
	}
	a.Poller = &poller.Poller{
		Targets: map[string]target.Observer{}, Metrics: metrics, History: history.NewKeeper(metrics, a.Store, o.Log),
		Log: o.Log, Counters: a.Counters, Now: o.Now,
	}
	a.Scaler = &scaler.Scaler{
		Planner:  scaler.Planner{Targets: map[string]target.Tracker{}, States: a.Store, Now: o.Now},
		Resizers: map[string]target.Resizer{},
		Store:    a.Store, Events: events, Log: o.Log, Counters: a.Counters,
	}

	for product, t := range map[*config.Product]target.Target{
		spanner.Product:  spanner.NewAdmin(o.Endpoints, o.Now),
		bigtable.Product: bigtable.NewAdmin(o.Endpoints, o.Now),
	} {
		name := product.Name
		a.Config[name], a.Poller.Targets[name], a.Scaler.Targets[name], a.Scaler.Resizers[name] = product, t, t, t
		a.clients = append(a.clients, t)
	}
	return a
}

// lastFlush is how long a stopping process waits for its counters.
const lastFlush = 6 * time.Second

// Close sends the counters and closes every client. A second call only waits for the first.
func (a *App) Close() (err error) {
	a.closed.Do(func() {
		var counting sync.WaitGroup
		counting.Go(func() { a.Counters.Close(lastFlush) })
		defer counting.Wait()
		for _, client := range a.clients {
			err = errors.Join(err, client.Close())
		}
	})
	return err
}
