package pipeline

import (
	"context"
	"sync"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

// preloaded is a state.Loader that reads some records before it is asked for them.
// One that changes meanwhile does no harm to a caller who writes, since the write conflicts.
type preloaded struct {
	from    state.Loader
	records map[resource.Database]func() map[resource.ID]state.Snapshot
	// mu guards the maps of snapshots.
	mu *sync.Mutex
}

// preload starts to read records. The caller calls stop when it needs no more.
func preload(ctx context.Context, from state.Loader, ids map[resource.Database][]resource.ID) (p preloaded, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	p = preloaded{from, map[resource.Database]func() map[resource.ID]state.Snapshot{}, new(sync.Mutex)}
	var reading sync.WaitGroup
	for at, ids := range ids {
		read := sync.OnceValue(func() map[resource.ID]state.Snapshot {
			found := make(map[resource.ID]state.Snapshot, len(ids))
			for i, snapshot := range from.Load(ctx, at, ids) {
				found[ids[i]] = snapshot
			}
			return found
		})
		p.records[at] = read
		reading.Go(func() { read() })
	}
	return p, func() {
		cancel()
		reading.Wait()
	}
}

// Load implements state.Loader. It gives each record that it has read once, and reads the others now.
func (p preloaded) Load(ctx context.Context, at resource.Database, ids []resource.ID) []state.Snapshot {
	var found map[resource.ID]state.Snapshot
	if read := p.records[at]; read != nil {
		found = read()
	}
	snapshots := make([]state.Snapshot, len(ids))
	var missing []resource.ID
	var places []int
	p.mu.Lock()
	for i, id := range ids {
		var ok bool
		if snapshots[i], ok = found[id]; !ok {
			missing, places = append(missing, id), append(places, i)
		}
	}
	for _, id := range ids {
		delete(found, id)
	}
	p.mu.Unlock()
	if missing != nil {
		for i, snapshot := range p.from.Load(ctx, at, missing) {
			snapshots[places[i]] = snapshot
		}
	}
	return snapshots
}

// preloading returns a planner that has begun to read the entries' state. The caller calls stop when it has planned all.
func preloading(ctx context.Context, planner scaler.Planner, entries []config.Entry) (_ scaler.Planner, stop func()) {
	planner.States, stop = preload(ctx, planner.States, knownRecords(entries))
	return planner, stop
}

// knownRecords returns the state records that can be read while the entries are still being polled.
func knownRecords(entries []config.Entry) map[resource.Database][]resource.ID {
	ids := map[resource.Database][]resource.ID{}
	for i := range entries {
		// Only the poll can name an instance's clusters. A DIRECT job must see a resize that overtakes its poll.
		if e := &entries[i]; e.Method != decide.Direct && e.NamesResource() {
			ids[e.StateLocation()] = append(ids[e.StateLocation()], e.ID())
		}
	}
	return ids
}
