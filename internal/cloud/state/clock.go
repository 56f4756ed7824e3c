package state

import (
	"context"
	"fmt"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// mostSkew is how far a host's clock may be from the store's.
const mostSkew = 5 * time.Minute

// ClockChecked is a Store that fails a read when the host's clock is wrong, since holds, cooldowns and samples would all be misjudged.
type ClockChecked struct {
	Store

	Now func() time.Time
}

// ClockError says how far the host's clock is ahead of the store's, or behind it if negative.
type ClockError struct {
	Ahead time.Duration
}

func (e ClockError) Error() string {
	side := "ahead of"
	if e.Ahead < 0 {
		side = "behind"
	}
	return fmt.Sprintf("this host's clock is %s %s the state store's, so nothing is written or resized; set the clock, for example with NTP",
		e.Ahead.Abs().Round(time.Second), side)
}

// Load implements Loader.
func (c ClockChecked) Load(ctx context.Context, at resource.Database, ids []resource.ID) []Snapshot {
	before := c.Now()
	snapshots := c.Store.Load(ctx, at, ids)
	after := c.Now()
	for i, s := range snapshots {
		// The store read its clock between the two, so a slow call is not taken for a wrong clock.
		ahead := max(before.Sub(s.ReadAt), 0) + min(after.Sub(s.ReadAt), 0)
		if !s.ReadAt.IsZero() && ahead.Abs() > mostSkew {
			snapshots[i] = Snapshot{ReadAt: s.ReadAt, Err: ClockError{ahead}}
		}
	}
	return snapshots
}

// WriteCache implements Cache. A host whose clock is wrong would save the hours to come as a gap.
func (c ClockChecked) WriteCache(ctx context.Context, at resource.Database, texts map[string]string) error {
	// Any read gives the store's time, and no instance can have this name.
	if err := c.Load(ctx, at, []resource.ID{{Project: at.Project, Instance: "-"}})[0].Err; err != nil {
		return err
	}
	return c.Store.WriteCache(ctx, at, texts)
}
