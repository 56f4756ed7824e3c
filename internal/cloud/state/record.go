package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// attempts bounds the tries of one update. Each conflict means that another writer got through.
const attempts = 25

// Record is one resource's state and the place where it lives.
type Record struct {
	Location resource.Database
	ID       resource.ID
	Snapshot
}

// Load reads the record.
func (r *Record) Load(ctx context.Context, from Loader) error {
	r.Snapshot = from.Load(ctx, r.Location, []resource.ID{r.ID})[0]
	return r.Err
}

// Swap writes next if nobody has written since the record was read, and returns ErrConflict otherwise.
// After a conflict or a lost reply, it reads the record again.
func (r *Record) Swap(ctx context.Context, store Store, next decide.State, now time.Time) error {
	if err := cmp.Or(r.Err, r.Unwritable); err != nil {
		return err
	}
	written := store.Swap(ctx, r.Location, []Write{{r.ID, r.Snapshot, Normal(next.Touched(now))}})[0]
	if written.Err == nil {
		r.Snapshot = written
	} else if gcp.KindOf(written.Err).Transient() {
		_ = r.Load(ctx, store) // The record keeps the error.
	}
	return written.Err
}

// Update applies change to the loaded record, and again to a fresh copy after a conflict or a first lost reply.
// So the change must do nothing to a state that already has it.
func (r *Record) Update(ctx context.Context, store Store, now time.Time, change func(decide.State) (decide.State, error)) error {
	var unanswered error
	for lost, attempt := 0, 0; attempt < attempts; attempt++ {
		if r.Err != nil {
			return cmp.Or(unanswered, r.Err)
		}
		next, err := change(r.State)
		if err != nil || Equal(next, r.State) {
			return err
		} else if lost > 1 {
			return unanswered
		}
		if err = r.Swap(ctx, store, next, now); gcp.KindOf(err) == gcp.Unanswered {
			lost, unanswered = lost+1, fmt.Errorf("the change may or may not have been stored: %w", err)
		} else if !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return ErrConflict
}
