// Package statetest holds the contract that every state.Store must meet, and what tests need to set a store up.
package statetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Backend is a service that holds records.
type Backend struct {
	// Open returns a store, as a process of its own would have.
	Open func(testing.TB) state.Store
	// Location returns a new, empty location in the project.
	Location func(tb testing.TB, project string) resource.Database
}

// Place is a store and a location in it.
type Place struct {
	state.Store
	At resource.Database
}

// Place returns a new store and an empty location.
func (b Backend) Place(tb testing.TB) Place {
	tb.Helper()
	return Place{Store: b.Open(tb), At: b.Location(tb, "project-1")}
}

// Read returns a record, which must load.
func (p Place) Read(tb testing.TB, id resource.ID) state.Snapshot {
	tb.Helper()
	snapshot := p.Load(tb.Context(), p.At, []resource.ID{id})[0]
	require.NoError(tb, snapshot.Err)
	return snapshot
}

// Write replaces a record, which must succeed.
func (p Place) Write(tb testing.TB, id resource.ID, next decide.State) state.Snapshot {
	tb.Helper()
	written, err := p.SwapOne(tb.Context(), id, p.Read(tb, id), next)
	require.NoError(tb, err)
	return written
}

// SwapOne makes one write.
func (p Place) SwapOne(ctx context.Context, id resource.ID, from state.Snapshot, next decide.State) (state.Snapshot, error) {
	written := p.Swap(ctx, p.At, []state.Write{{ID: id, From: from, Next: state.Normal(next)}})[0]
	return written, written.Err
}

// Create makes a record for each ID, in one Swap.
func (p Place) Create(ctx context.Context, ids []resource.ID, next decide.State) (err error) {
	writes := make([]state.Write, len(ids))
	for i, id := range ids {
		writes[i] = state.Write{ID: id, Next: next}
	}
	for _, written := range p.Swap(ctx, p.At, writes) {
		err = cmp.Or(err, written.Err)
	}
	return err
}

// Records returns the loaded record of each ID.
func (p Place) Records(ctx context.Context, ids []resource.ID) []*state.Record {
	records := make([]*state.Record, len(ids))
	for i, id := range ids {
		records[i] = &state.Record{Location: p.At, ID: id}
	}
	state.Load(ctx, p, records...)
	return records
}

// SwapAll writes one state to all the records together, and returns each one's error.
func (p Place) SwapAll(ctx context.Context, next decide.State, now time.Time, records ...*state.Record) []error {
	changes := lo.Map(records, func(r *state.Record, _ int) *state.Change { return &state.Change{Record: r, Next: next} })
	state.Swap(ctx, p, now, changes...)
	return lo.Map(changes, func(c *state.Change, _ int) error { return c.Err })
}

func together(n int, work func(i int) error) []error {
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = work(i) })
	}
	group.Wait()
	return errs
}

func marked(mark any) decide.State {
	return decide.State{Method: fmt.Sprint(mark)}
}

// Run tests a backend's stores against the contract.
func Run(t *testing.T, backend Backend) {
	t.Helper()
	c := contract{backend}
	t.Run("absent record", c.absent)
	t.Run("round trip", c.roundTrip)
	t.Run("batches", c.batches)
	t.Run("conflicts", c.conflicts)
	t.Run("writes in a batch fail alone", c.swapAll)
	t.Run("racers", c.racers)
	t.Run("concurrent updates", c.concurrentUpdates)
	t.Run("records are apart", c.apart)
	t.Run("the cache is apart from the records", c.cache)
}

type contract struct{ Backend }

func (c contract) absent(t *testing.T) {
	p := c.Place(t)
	snapshot := p.Read(t, ID)
	assert.Zero(t, snapshot.State)
	require.NoError(t, snapshot.Unwritable)
	assert.Empty(t, p.Load(t.Context(), p.At, nil))
}

func (c contract) roundTrip(t *testing.T) {
	p := c.Place(t)
	assert.Equal(t, Full(), p.Write(t, ID, Full()).State)
	loaded := p.Read(t, ID).State
	assert.Equal(t, Full(), loaded)

	loaded.Holds[0].Name, loaded.History[0].Why = "changed", "changed"
	assert.Equal(t, Full(), p.Read(t, ID).State, "a snapshot is a copy")

	sparse := decide.State{Pacing: decide.Pacing{ScaleIn: decide.Attempts{Failures: 1}}, Holds: []decide.Hold{{}}, History: []decide.Resize{{}}}
	for _, next := range []decide.State{sparse, {}} {
		p.Write(t, ID, next)
		assert.Equal(t, next, p.Read(t, ID).State, "a write clears what it leaves out")
	}
}

func (c contract) batches(t *testing.T) {
	p := c.Place(t)
	ids := IDs(20_000)
	want := map[resource.ID]decide.State{}
	for _, i := range []int{0, 999, 1000, 12_345, 19_996} {
		want[ids[i]] = p.Write(t, ids[i], marked(i)).State
	}
	copy(ids[19_997:], []resource.ID{ids[0], ids[1], ids[12_345]})

	snapshots := p.Load(t.Context(), p.At, ids)
	require.Len(t, snapshots, len(ids))
	for i, snapshot := range snapshots {
		require.NoError(t, snapshot.Err)
		require.Equal(t, want[ids[i]], snapshot.State, ids[i])
	}
}

func (c contract) conflicts(t *testing.T) {
	p := c.Place(t)
	from := p.Read(t, ID)
	// A clock gives nanoseconds and a zone, which a store need not keep.
	now := time.Date(2027, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600))
	for i, step := range []time.Duration{0, 120 * time.Millisecond, 123456789, time.Second} {
		written, err := p.SwapOne(t.Context(), ID, from, marked(i).Touched(now.Add(step)))
		require.NoError(t, err, "a write's snapshot serves for the next write")

		_, err = p.SwapOne(t.Context(), ID, from, marked("stale"))
		require.ErrorIs(t, err, state.ErrConflict)
		stored := p.Read(t, ID).State
		assert.Equal(t, marked(i).Method, stored.Method)
		assert.WithinDuration(t, now.Add(step), stored.UpdatedOn, time.Microsecond)
		from = written
	}
}

func (c contract) swapAll(t *testing.T) {
	p := c.Place(t)
	ids := IDs(600)
	require.NoError(t, p.Create(t.Context(), ids[:300], marked("old")))
	records := p.Records(t.Context(), ids)
	overtaken := []int{7, 299, 300, 599}
	for _, i := range overtaken {
		p.Write(t, ids[i], marked("other"))
	}

	now := Full().UpdatedOn
	errs := p.SwapAll(t.Context(), marked("new"), now, records...)
	for i, stored := range p.Load(t.Context(), p.At, ids) {
		if slices.Contains(overtaken, i) {
			require.ErrorIs(t, errs[i], state.ErrConflict, i)
			require.Equal(t, marked("other"), stored.State, i)
		} else {
			require.NoError(t, errs[i], i)
			require.Equal(t, marked("new").Touched(now), stored.State, i)
		}
	}
	require.NoError(t, p.SwapAll(t.Context(), marked("newer"), now, records[8])[0], "a batch's snapshots serve for the next write")
}

func (c contract) racers(t *testing.T) {
	const racers = 20
	p := c.Place(t)
	stores := []state.Store{p.Store, c.Open(t), c.Open(t), c.Open(t)}
	for _, round := range []string{"create", "update"} {
		from := p.Read(t, ID)
		errs := together(racers, func(i int) error {
			_, err := Place{stores[i%len(stores)], p.At}.SwapOne(t.Context(), ID, from, marked(fmt.Sprint(round, i)))
			return err
		})
		winner := slices.Index(errs, nil)
		require.NotEqual(t, -1, winner, "%s: %v", round, errs)
		for _, err := range slices.Delete(errs, winner, winner+1) {
			require.ErrorIs(t, err, state.ErrConflict, round)
		}
		assert.Equal(t, marked(fmt.Sprint(round, winner)), p.Read(t, ID).State)
	}
}

// concurrentUpdates loads a store as the Scaler does, with two workers on each record.
func (c contract) concurrentUpdates(t *testing.T) {
	const workers, rounds = 64, 5
	p := c.Place(t)
	ids := IDs(workers / 2)
	count := func(_ int, s *decide.State) error {
		s.PreviousSize++
		return nil
	}
	require.NoError(t, errors.Join(together(workers, func(i int) error {
		record := state.Record{Location: p.At, ID: ids[i/2]}
		for range rounds {
			state.Load(t.Context(), p, &record)
			if err := state.Update(t.Context(), p, Full().UpdatedOn, count, &record)[0]; err != nil {
				return err
			}
		}
		return nil
	})...))
	for _, id := range ids {
		assert.EqualValues(t, 2*rounds, p.Read(t, id).State.PreviousSize, id)
	}
}

func (c contract) apart(t *testing.T) {
	p := c.Place(t)
	places := []Place{p, {Store: p.Store, At: c.Location(t, "example.com:shop")}}
	ids := []resource.ID{ID, ID.WithCluster("a"), ID.WithCluster("b"), {Project: "example.com:shop", Instance: "main"}}
	for _, p := range places {
		for _, id := range ids {
			assert.Zero(t, p.Read(t, id).State)
			p.Write(t, id, marked(p.At.String()+id.Name()))
		}
	}
	for _, p := range places {
		for _, id := range ids {
			assert.Equal(t, marked(p.At.String()+id.Name()), p.Read(t, id).State)
		}
	}
}
