package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
)

// lookupPatience is how long a hold waits for the admin API, where it can do without.
const lookupPatience = 3 * time.Second

// recordKey names one state record.
type recordKey struct {
	id    resource.ID
	store resource.Database
}

func keyOf(s *config.Settings) recordKey {
	return recordKey{s.ID(), s.StateLocation()}
}

// rank orders the entries for one resource by how much they say about it: the everyday job, then DIRECT, then a dry run.
func rank(s *config.Settings) int {
	switch {
	case s.DryRun:
		return 2
	case s.Method == decide.Direct:
		return 1
	default:
		return 0
	}
}

// groupByInstance returns the entries of each instance, by rank.
func groupByInstance(entries []config.Entry) map[resource.ID][]config.Entry {
	groups := lo.GroupBy(entries, func(e config.Entry) resource.ID { return e.Instance() })
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b config.Entry) int { return rank(&a.Settings) - rank(&b.Settings) })
	}
	return groups
}

// covering returns the entries that act on a resource, by rank.
func covering(byInstance map[resource.ID][]config.Entry, id resource.ID) []*config.Entry {
	return config.Covering(id, lo.ToSlicePtr(byInstance[id.WithCluster("")]))
}

// policyOf returns what an entry asks of a resource that was found for it, or for another.
func policyOf(e *config.Entry, found *message.Message) decide.Policy {
	m := *found
	m.Settings = e.Settings
	return m.Policy()
}

// record is a state record whose holds are to change.
type record struct {
	state.Record

	// entry is the best ranked of those that use the record, and scale is its scale.
	entry *config.Entry
	scale capacity.Scale
	// found is what the admin API showed. It is nil if that was not asked, or did not answer.
	found *message.Message
	// paused says that every job that would resize the resource is paused.
	paused bool
	// repeated says that the record had the change before this command.
	repeated bool
	// err says why the change was not made.
	err error
}

// findRecords returns the records of the chosen resources, in order and not yet loaded. It has to look up an instance
// whose clusters are not named. It looks up the rest only if verify is set, and goes on without an answer.
func findRecords(ctx context.Context, a *app.App, chosen Selection, verify bool) ([]*record, []report.Error) {
	var whole, named []config.Entry
	found := map[resource.ID]*message.Message{}
	for _, e := range chosen.Entries {
		if !e.NamesResource() {
			whole = append(whole, e)
		} else {
			named, found[e.ID()] = append(named, e), nil
		}
	}
	var mu sync.Mutex
	collect := func(_ context.Context, m *message.Message) error {
		mu.Lock()
		defer mu.Unlock()
		found[m.ID()] = m
		return nil
	}
	var errs []report.Error
	for _, f := range a.Poller.Poll(ctx, whole, poller.ToLocate, collect).Failures {
		if mayExist(f) {
			f.Err = fmt.Errorf("not every cluster was reached: %w; name a cluster as PROJECT/INSTANCE/CLUSTER to do without the list", f.Err)
		}
		errs = append(errs, report.ErrorOf(f.Settings, f.Err))
	}
	if verify {
		brief, cancel := context.WithTimeout(ctx, lookupPatience)
		defer cancel()
		for _, f := range slices.DeleteFunc(a.Poller.Poll(brief, named, poller.ToLocate, collect).Failures, mayExist) {
			if id := f.Settings.ID(); found[id] == nil {
				delete(found, id)
				errs = append(errs, report.ErrorAbout(id, fmt.Errorf("no hold was placed: %w", f.Err)))
			}
		}
	}

	var records []*record
	byInstance := groupByInstance(chosen.Entries)
	for _, id := range slices.SortedFunc(maps.Keys(found), resource.Compare) {
		first, entries := len(records), covering(byInstance, id)
		running := slices.ContainsFunc(entries, func(e *config.Entry) bool { return !e.DryRun && !chosen.paused(e) })
		for _, e := range entries {
			if chosen.Covers(id) && !slices.ContainsFunc(records[first:], func(r *record) bool { return r.Location == e.StateLocation() }) {
				records = append(records, &record{
					Record: state.Record{Location: e.StateLocation(), ID: id}, entry: e, scale: e.Scale(), found: found[id],
					paused: !running && chosen.paused(e),
				})
			}
		}
	}
	if records == nil && errs == nil && chosen.Entries != nil {
		errs = []report.Error{{Error: "no cluster of the chosen instances matches; `autoscaler status` lists them"}}
	}
	return records, slices.Compact(errs)
}

func mayExist(f poller.Failure) bool {
	problem, refused := errors.AsType[config.Problem](f.Err)
	return gcp.KindOf(f.Err) != gcp.NotFound && (!refused || problem.Key != "clusterId")
}

// byStore runs do on the records of each store, all at once.
func byStore(records []*record, do func(together []*record)) {
	var running sync.WaitGroup
	for _, together := range lo.GroupBy(records, func(r *record) resource.Database { return r.Location }) {
		running.Go(func() { do(together) })
	}
	running.Wait()
}

func stored(records []*record) []*state.Record {
	return lo.Map(records, func(r *record, _ int) *state.Record { return &r.Record })
}

// update edits loaded records that are all in one store, and leaves each one's error in it.
func update(ctx context.Context, a *app.App, records []*record, edit func(*record, *decide.State) error) {
	for i, err := range state.Update(ctx, a.Store, a.Now(), func(i int, s *decide.State) error { return edit(records[i], s) }, stored(records)...) {
		if records[i].err = err; gcp.KindOf(err) == gcp.Unanswered {
			records[i].err = fmt.Errorf("%w; then run this again", err)
		}
	}
}
