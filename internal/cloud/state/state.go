// Package state stores each resource's decide.State, with compare-and-swap as the only way to write.
package state

import (
	"context"
	"errors"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

var (
	// ErrConflict means that the record changed after it was loaded, and nothing was written.
	ErrConflict = gcp.Errorf(gcp.Contended, "the state was changed by someone else")
	// ErrNoStore means that the database or its table does not exist, so it holds no records.
	ErrNoStore = errors.New("the store does not exist")
)

// Snapshot is one record as it was loaded or written. A record that does not exist has the zero State.
type Snapshot struct {
	State decide.State
	// Version is Firestore's update time. The other stores compare the state itself.
	Version time.Time
	// ReadAt is the time of the read by the store's clock, if the store gave it.
	ReadAt time.Time
	// Err says why the record could not be loaded or written; it names the store and the likely fix.
	Err error
	// Unwritable says why the record, though loaded, cannot be written, and how to fix that.
	Unwritable error
}

// Write replaces a record with Next, which must be Normal, if it is still as it was in From.
type Write struct {
	ID   resource.ID
	From Snapshot
	Next decide.State
}

// Loader is the reading half of a Store.
type Loader interface {
	// Load returns one snapshot for each ID, in order, in few calls. IDs may repeat.
	Load(ctx context.Context, at resource.Database, ids []resource.ID) []Snapshot
}

// Cache keeps PREDICTIVE's histories beside the records, and can reach no record. The last write wins.
// Names hold no slash.
type Cache interface {
	// ReadCache returns the texts of those names that have one.
	ReadCache(ctx context.Context, at resource.Database, names []string) (map[string]string, error)
	WriteCache(ctx context.Context, at resource.Database, texts map[string]string) error
}

// Store keeps records. It is safe for concurrent use.
type Store interface {
	Loader
	Cache
	// Swap makes writes to different records in few calls, and returns a snapshot for each, in order.
	// Each write succeeds or fails alone. After an error other than ErrConflict it may have been made.
	Swap(ctx context.Context, at resource.Database, writes []Write) []Snapshot
}
