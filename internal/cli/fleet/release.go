package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/holds"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// ReleaseOrder says which holds to end.
type ReleaseOrder struct {
	// Name is empty for a resource's only hold, or with All for every one.
	Name   string
	All    bool
	Author string
	// Confirm is asked before different holds on different instances end together. It is given a line for each resource.
	Confirm func(lines []string) error
}

// Release ends holds on the chosen resources. Run again, it changes nothing more.
func Release(ctx context.Context, a *app.App, chosen Selection, order ReleaseOrder) (Changes, error) {
	records, errs := findRecords(ctx, a, chosen, false)
	byStore(records, func(together []*record) { state.Load(ctx, a.Store, stored(together)...) })

	// What is to end is settled first, so that a hold that is placed meanwhile stays.
	now := a.Now().UTC().Truncate(time.Millisecond)
	ending := map[*record][]string{}
	for _, r := range records {
		if r.err = r.Err; r.err == nil {
			ending[r], r.err = order.names(r.State, now)
		}
	}
	if err := order.confirm(records, ending); err != nil {
		return Changes{}, err
	}
	byStore(slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return ending[r] == nil }), func(together []*record) {
		update(ctx, a, together, func(r *record, s *decide.State) error {
			holds.Release(s, ending[r], order.Author, now)
			return nil
		})
	})

	changes := Changes{Errors: errs, NoSuchHold: !slices.ContainsFunc(records, func(r *record) bool {
		return r.err != nil || slices.ContainsFunc(r.State.Holds, func(h decide.Hold) bool { return order.Name == "" || h.Name == order.Name })
	})}
	for _, r := range records {
		if changes.NoSuchHold {
			r.err = order.nothingToRelease(r, now)
		}
		if r.err != nil {
			changes.Errors = append(changes.Errors, report.ErrorAbout(r.ID, r.err))
			continue
		}
		var events []decide.HoldEvent
		for _, h := range r.State.Holds {
			if h.Released && h.Until.Equal(now) && slices.Contains(ending[r], h.Name) {
				events = append(events, h.Events()[1])
			}
		}
		changes.Done = append(changes.Done, r.change(events))
	}
	return changes, nil
}

func openNames(s decide.State, now time.Time) []string {
	var names []string
	for _, h := range s.OpenHolds(now) {
		names = append(names, h.Name)
	}
	return names
}

// names returns the holds of one record that the order ends.
func (o *ReleaseOrder) names(s decide.State, now time.Time) ([]string, error) {
	switch open := openNames(s, now); {
	case slices.Contains(open, o.Name):
		return []string{o.Name}, nil
	case o.Name != "":
		return nil, nil
	case len(open) > 1 && !o.All:
		return nil, fmt.Errorf("holds %q are in place; name one, or add --all", open)
	default:
		return open, nil
	}
}

func (o *ReleaseOrder) confirm(records []*record, ending map[*record][]string) error {
	var lines []string
	instances, names := map[resource.ID]bool{}, map[string]bool{}
	for _, r := range records {
		for _, name := range ending[r] {
			instances[r.ID.WithCluster("")], names[name] = true, true
			lines = append(lines, r.ID.String()+": "+name)
		}
	}
	if len(instances) > 1 && len(names) > 1 {
		return o.Confirm(lines)
	}
	return nil
}

// nothingToRelease returns an error if finding no such hold in any record looks like a slip, which would leave the real one in place.
func (o *ReleaseOrder) nothingToRelease(r *record, now time.Time) error {
	switch open, unused := openNames(r.State, now), r.checkUsed(now); {
	case o.Name != "" && open != nil:
		return fmt.Errorf("no hold is named %q; those in place are %q", o.Name, open)
	case o.Name != "" && unused == nil:
		return fmt.Errorf("no hold is named %q, and none is in place", o.Name)
	default:
		return wrap("no hold is in this store, but the jobs may have one in another", unused)
	}
}
