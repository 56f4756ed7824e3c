package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// attempts bounds the tries of one update, each conflict meaning that another writer got through. resends bounds those after no answer.
const attempts, resends = 25, 1

// Record is one resource's state and the place where it lives.
type Record struct {
	Location resource.Database
	ID       resource.ID
	Snapshot
}

// Load reads records that are all in one database. One that cannot be read keeps its last known state beside the error.
func Load(ctx context.Context, from Loader, records ...*Record) {
	if len(records) == 0 {
		return
	}
	for i, snapshot := range from.Load(ctx, records[0].Location, lo.Map(records, func(r *Record, _ int) resource.ID { return r.ID })) {
		if snapshot.Err != nil {
			snapshot.State = records[i].State
		}
		records[i].Snapshot = snapshot
	}
}

// Change is a record's next state. Err says why it was not stored.
type Change struct {
	Record *Record
	Next   decide.State
	// ReadBack has the record read again if the write gets no clear answer, to see whether it was made.
	ReadBack bool
	Err      error
}

// Swap stores changes to different records of one database. Each fails alone, with ErrConflict if someone
// has written since its record was read. The record is then read again.
func Swap(ctx context.Context, store Store, now time.Time, changes ...*Change) {
	changes = lo.Filter(changes, func(c *Change, _ int) bool {
		c.Err = cmp.Or(c.Record.Err, c.Record.Unwritable)
		return c.Err == nil
	})
	if len(changes) == 0 {
		return
	}
	var stale []*Record
	writes := lo.Map(changes, func(c *Change, _ int) Write {
		return Write{c.Record.ID, c.Record.Snapshot, Normal(c.Next.Touched(now))}
	})
	for i, written := range store.Swap(ctx, changes[0].Record.Location, writes) {
		if c := changes[i]; written.Err == nil {
			c.Record.Snapshot = written
		} else if c.Err = written.Err; errors.Is(c.Err, ErrConflict) || c.ReadBack && gcp.KindOf(c.Err).Transient() {
			stale = append(stale, c.Record)
		}
	}
	Load(ctx, store, stale...)
}

// Update edits loaded records of one database, and returns each one's error. After a conflict it edits a fresh copy.
// It does so too when a write gets no answer, but writes only once more. So the edit, which is given the
// record's index, must do nothing to a state that already has it.
func Update(ctx context.Context, store Store, now time.Time, edit func(int, *decide.State) error, records ...*Record) []error {
	errs, unanswered := make([]error, len(records)), make([]int, len(records))
	pending := lo.Range(len(records))
	for attempt := 0; attempt < attempts && len(pending) > 0; attempt++ {
		var changes []*Change
		var places []int
		for _, i := range pending {
			c := &Change{Record: records[i], Next: records[i].State, ReadBack: true}
			if c.Record.Err != nil {
				if unanswered[i] == 0 { // Otherwise it matters more that the change may have been stored.
					errs[i] = c.Record.Err
				}
			} else if err := edit(i, &c.Next); err != nil || Equal(c.Next, c.Record.State) {
				errs[i] = err
			} else if unanswered[i] <= resends {
				changes, places = append(changes, c), append(places, i)
			}
		}
		Swap(ctx, store, now, changes...)
		pending = lo.Filter(places, func(i, n int) bool {
			if errs[i] = changes[n].Err; gcp.KindOf(errs[i]) != gcp.Unanswered {
				return errors.Is(errs[i], ErrConflict)
			}
			unanswered[i], errs[i] = unanswered[i]+1, fmt.Errorf("the change may or may not have been stored: %w", errs[i])
			return true
		})
	}
	return errs
}
