package backtest

import (
	"context"
	"fmt"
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

// find looks up what the entries cover.
func (f *Fetcher) find(ctx context.Context, entries []config.Entry) (instances []*instance, failures []Failure) {
	lookups := f.lookups(ctx, entries)
	for _, together := range lo.PartitionBy(lo.ToSlicePtr(entries), (*config.Entry).Instance) {
		first := together[0]
		in := &instance{id: first.Instance(), observer: f.Targets[first.ServiceName()], settings: &first.Settings, reads: map[string]read{}}
		resources, lookupErr := lookups[first.Project()](in.id)
		var refused []*config.Entry
		for _, e := range together {
			none, err := target.Missed(e, resources, lookupErr)
			if !none {
				if refusal := in.addReads(e); refusal != nil {
					refused, err = append(refused, e), refusal
				}
			}
			if err != nil {
				failures = append(failures, Failure{&e.Settings, err})
			}
		}
		for _, r := range resources {
			if entries := lo.Without(config.Covering(r.ID, together), refused...); len(entries) > 0 {
				in.covered = append(in.covered, &covered{r, entries})
			}
		}
		if in.covered != nil {
			instances = append(instances, in)
		}
	}
	return instances, failures
}

func (f *Fetcher) lookups(ctx context.Context, entries []config.Entry) map[resource.ID]target.Lookup {
	return lo.MapValues(lo.GroupBy(lo.ToSlicePtr(entries), (*config.Entry).Project), func(together []*config.Entry, project resource.ID) target.Lookup {
		return f.Targets[project.Service].Survey(ctx, together)
	})
}

// addReads takes in an entry's metrics. A trace knows metrics by name, so one name must mean one thing.
func (in *instance) addReads(e *config.Entry) error {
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
	return nil
}
