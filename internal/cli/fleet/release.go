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
}

// Release is the holds that an order ends. They are settled first, so that one that is placed meanwhile stays.
type Release struct {
	order   ReleaseOrder
	now     time.Time
	records []*record
	ending  map[*record][]string
	errs    []report.Error
}

// PlanRelease finds the holds to end on the chosen resources. It changes nothing.
func PlanRelease(ctx context.Context, a *app.App, chosen Selection, order ReleaseOrder) *Release {
	records, errs := findRecords(ctx, a, chosen, false)
	byStore(records, func(together []*record) { state.Load(ctx, a.Store, stored(together)...) })
	p := &Release{order, a.Now().UTC().Truncate(time.Millisecond), records, map[*record][]string{}, errs}
	for _, r := range records {
		if r.err = r.Err; r.err == nil {
			p.ending[r], r.err = order.names(r.State, p.now)
		}
	}
	return p
}

// Do ends the holds. Planned and done again, a release changes nothing more.
func (p *Release) Do(ctx context.Context, a *app.App) Changes {
	order, now, records, ending := p.order, p.now, p.records, p.ending
	byStore(slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return ending[r] == nil }), func(together []*record) {
		update(ctx, a, together, func(r *record, s *decide.State) error {
			holds.Release(s, ending[r], order.Author, now)
			return nil
		})
	})

	changes := Changes{Errors: p.errs, NoSuchHold: !slices.ContainsFunc(records, func(r *record) bool {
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
	return changes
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

// ToConfirm returns a line for each hold if different holds on different instances would end together, and else nil.
func (p *Release) ToConfirm() []string {
	var lines []string
	instances, names := map[resource.ID]bool{}, map[string]bool{}
	for _, r := range p.records {
		for _, name := range p.ending[r] {
			instances[r.ID.WithCluster("")], names[name] = true, true
			lines = append(lines, r.ID.String()+": "+name)
		}
	}
	if len(instances) > 1 && len(names) > 1 {
		return lines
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
