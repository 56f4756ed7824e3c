package backtest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// instance is what there is to read of one instance, for all the entries that name it.
type instance struct {
	id       resource.ID
	observer target.Observer
	// settings are those of any of its entries.
	settings *config.Settings
	// reads are by metric name.
	reads   map[string]read
	covered []*covered
}

type read struct {
	query monitoring.Query
	kind  decide.Kind
}

// covered is one resource, and the entries for it.
type covered struct {
	target.Resource

	entries []*config.Entry
}

// survey finds what the entries cover.
func (f *Fetcher) survey(ctx context.Context, entries []config.Entry) (instances []*instance, failures []Failure) {
	lookups, known := f.lookups(ctx, entries), map[resource.ID]*instance{}
	for i := range entries {
		e := &entries[i]
		id := e.ID().WithCluster("")
		resources, err := lookups[e.Project()](id)
		resources = slices.DeleteFunc(slices.Clone(resources), func(r target.Resource) bool { return !e.ID().Covers(r.ID) })
		if len(resources) == 0 && err == nil {
			err = e.NoSuchCluster()
		}
		if len(resources) > 0 {
			if known[id] == nil {
				known[id] = &instance{id: id, observer: f.Targets[id.Service], settings: &e.Settings, reads: map[string]read{}}
				instances = append(instances, known[id])
			}
			// The lookup's error could only say that there may be other clusters.
			if refusal := known[id].add(e, resources, entries); refusal != nil || e.ClusterID != "" {
				err = refusal
			}
		}
		if err != nil {
			failures = append(failures, Failure{&e.Settings, err})
		}
	}
	return instances, failures
}

func (f *Fetcher) lookups(ctx context.Context, entries []config.Entry) map[resource.ID]target.Lookup {
	return lo.MapValues(lo.GroupBy(lo.ToSlicePtr(entries), (*config.Entry).Project), func(together []*config.Entry, project resource.ID) target.Lookup {
		return f.Targets[project.Service].Survey(ctx, together)
	})
}

// add takes in an entry's resources and metrics. A trace knows metrics by name, so one name must mean one thing.
func (in *instance) add(e *config.Entry, resources []target.Resource, all []config.Entry) error {
	for _, m := range e.Metrics {
		wanted := read{monitoring.NewQuery(&e.Settings, &m), m.Kind}
		if wanted.query.Period = max(time.Minute, wanted.query.Period.Round(time.Minute)); m.Kind == decide.Primary {
			wanted.query.Period = time.Minute // Every minute is scored.
		}
		if earlier, ok := in.reads[m.Name]; ok && earlier != wanted {
			return e.Problem(config.Refuse("metrics", fmt.Sprintf("an earlier entry for this instance reads %q another way", m.Name),
				"backtest them one at a time"))
		}
		in.reads[m.Name] = wanted
	}
	for _, r := range resources {
		if e.Displaced(r.ID.Cluster, all) {
			continue
		}
		i := slices.IndexFunc(in.covered, func(c *covered) bool { return c.ID == r.ID })
		if i < 0 {
			i, in.covered = len(in.covered), append(in.covered, &covered{Resource: r})
		}
		in.covered[i].entries = append(in.covered[i].entries, e)
	}
	return nil
}
