package e2e

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	inprocess "github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// queues is a service that nothing else in the project has heard of. It counts its size in workers, three at a time.
type queues struct {
	mu      sync.Mutex
	workers capacity.Size
}

var queueProduct = &config.Product{
	Name:         "queues",
	Units:        map[string]config.Units{"": {Scale: capacity.Scale{Unit: "workers", One: "worker", PerUnit: 1, Step: 3, FineStep: 3}}},
	Rules:        observe.Rules{Periods: 5, ResizeSetsUpdatedAt: true},
	ResourceType: "spanner_instance", InstanceLabel: "instance_id", // The sandbox has series only for its own services.
	Sizes: new(config.Metric{Name: "workers"}.WithDefaults()),
}

type queueFacts struct{}

func (queueFacts) Traits(s *config.Settings, _ time.Time) config.Traits {
	return config.Traits{Scale: s.Scale(), Rules: s.Product.Rules, Regional: true}
}
func (queueFacts) Check(*config.Entry) []config.Fault                    { return nil }
func (queueFacts) NeedsInspection(*observe.Spec, *observe.Readings) bool { return false }

func (q *queues) Survey(ctx context.Context, _ []*config.Entry) target.Lookup {
	return func(id resource.ID) ([]target.Resource, error) {
		status, err := q.Status(ctx, id)
		return []target.Resource{{ID: id, Status: status, Facts: queueFacts{}}}, err
	}
}

func (*queues) Inspect(_ context.Context, r target.Resource, _ bool) (config.Facts, error) {
	return r.Facts, nil
}

func (*queues) Operation(context.Context, string, string) (decide.Operation, error) {
	return decide.Operation{Outcome: decide.Succeeded}, nil
}

func (*queues) Reserve(string, bool) error { return nil }

func (q *queues) Status(context.Context, resource.ID) (decide.Status, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return decide.Status{Size: q.workers}, nil
}

func (q *queues) Resize(_ context.Context, _ resource.ID, d *decide.Decision) (decide.Operation, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.workers = d.Wanted
	return decide.Operation{ID: "resize"}, nil
}

func TestAThirdServiceNeedsNothingOfThePollerOrTheScaler(t *testing.T) {
	w := newWorld(t)
	w.instance(2000, 80)
	service, a := &queues{workers: 6}, w.App
	a.Poller.Targets["queues"], a.Scaler.Targets["queues"], a.Scaler.Resizers["queues"] = service, service, service
	busy := config.Metric{
		Name: "busy", Filter: `metric.type="spanner.googleapis.com/instance/cpu/utilization_by_priority" AND metric.labels.priority="high"`,
		RegionalThreshold: 50, Role: config.Role{Kind: decide.Primary, Builtin: true},
	}
	payload := config.Config{Entries: []config.Entry{{Metrics: []config.Metric{busy.WithDefaults()}, Settings: config.Settings{
		Service: "queues", Product: queueProduct, ProjectID: "shop", InstanceID: "orders", Method: decide.Linear, MinSize: 3, MaxSize: 30,
	}}}}

	outcome := inprocess.Run(t.Context(), a, payload)
	require.Empty(t, outcome.Failures)
	require.Len(t, outcome.Results, 1)
	require.NoError(t, outcome.Results[0].Err)
	assert.Equal(t, "Scaling out from 6 to 12 workers: busy is 80%, above its target of 50%.", outcome.Results[0].Decision.Explain())
	assert.EqualValues(t, 12, service.workers)
	assert.Empty(t, w.asked(), "Spanner was left alone")
}
