package demo

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

const resizeTime = 3 * time.Minute

// replicas are the clusters of a Bigtable entry that names none, with the hour and the height of each one's peak.
var replicas = []struct {
	suffix       string
	hour, height float64
}{{"-asia", 6, 0.45}, {"-europe", 13, 0.85}, {"-us", 16, 0.65}}

// resource is what the sandbox's instances and clusters have in common.
type resource interface {
	Name() string
	SizeAt(time.Time) int
	AddSeriesMatching(filter string, metric sandbox.Metric) error
}

// subject is a resource with its made-up load, as the size that the load would fill.
type subject struct {
	resource

	load  func(time.Time) float64
	order int
}

// populate creates what the entries name, each under a load that suits its bounds.
func populate(services *sandbox.Sandbox, entries []config.Entry) (map[string]subject, error) {
	subjects := map[string]subject{}
	for _, e := range entries {
		scale := e.Scale()
		low, high := float64(scale.RoundUp(e.MinSize)), float64(scale.RoundUp(e.MaxSize))
		regional := !slices.ContainsFunc(e.Metrics, func(m config.Metric) bool { return m.RegionalThreshold == 0 })

		var made []subject
		if e.ServiceName() == config.DefaultService {
			made = append(made, addInstance(services, &e, regional, low, high))
		} else {
			made = addClusters(services, &e, low, high)
		}
		for _, s := range made {
			s.order = len(subjects)
			subjects[s.Name()] = s
			if err := s.addCustomMetrics(&e, regional); err != nil {
				return nil, err
			}
		}
	}
	return subjects, nil
}

// daily is a load that rises from low to high and back once a day.
func daily(low, high, peakHour float64) func(time.Time) float64 {
	return func(t time.Time) float64 {
		phase := 2 * math.Pi * (t.Sub(midnight).Hours() - peakHour) / 24
		return low + (high-low)*math.Pow((1+math.Cos(phase))/2, 2)
	}
}

func addInstance(services *sandbox.Sandbox, e *config.Entry, regional bool, low, high float64) subject {
	spec := sandbox.InstanceSpec{
		Project: e.ProjectID, ID: e.InstanceID, ProcessingUnits: int(low), Databases: 1,
		Resizing: sandbox.Resizing{Duration: resizeTime},
	}
	threshold := e.Metrics[0].RegionalThreshold
	if !regional {
		spec.Config, threshold = "nam3", e.Metrics[0].MultiRegionalThreshold
	}
	load := daily(0.8*low*threshold/100, 0.9*high*threshold/100, 14)
	spec.Load = func(t time.Time) sandbox.InstanceDemand {
		return sandbox.InstanceDemand{HighCPU: load(t), OtherCPU: 0.05 * low, SmoothedCPU: 0.4 * low, Storage: 0.2 * low}
	}
	return subject{resource: services.AddInstance(spec), load: load}
}

func addClusters(services *sandbox.Sandbox, e *config.Entry, low, high float64) []subject {
	var made []subject
	for _, replica := range replicas {
		id := e.InstanceID + replica.suffix
		if e.ClusterID != "" {
			id, replica = e.ClusterID, replicas[1]
		}
		load := daily(0.7*low*e.CPUTarget/100, max(low, replica.height*high)*e.CPUTarget/100, replica.hour)
		made = append(made, subject{load: load, resource: services.AddCluster(sandbox.ClusterSpec{
			Project: e.ProjectID, Instance: e.InstanceID, ID: id, Nodes: int(math.Max(low, math.Ceil(load(midnight)*100/e.CPUTarget))),
			HDD: e.StorageTargetGiB > 5*1024, Resizing: sandbox.Resizing{Duration: resizeTime},
			Load: func(t time.Time) sandbox.ClusterDemand {
				return sandbox.ClusterDemand{CPU: load(t), HottestNode: 1.1 * load(t), Bytes: sandbox.TiB / 16}
			},
		})})
		if e.ClusterID != "" {
			break
		}
	}
	return made
}

// addCustomMetrics makes each custom metric follow the load, reaching its threshold when CPU reaches 70%.
func (s subject) addCustomMetrics(e *config.Entry, regional bool) error {
	for _, m := range e.Metrics {
		threshold := m.Target(regional).Threshold
		if m.Builtin {
			continue
		}
		if m.Kind != decide.Signal {
			threshold /= 100
		}
		series := sandbox.Metric{Value: func(t time.Time) (float64, bool) {
			return threshold * s.load(t) / float64(s.SizeAt(t)) / 0.7, true
		}}
		if err := s.AddSeriesMatching(m.Filter, series); err != nil {
			return fmt.Errorf("%s: the demo cannot make up a series for metric %q: %w", e.ID().String(), m.Name, err)
		}
	}
	return nil
}
