package state

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/option"
	transport "google.golang.org/api/transport/grpc"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// concurrentBatches bounds the calls of one Load or Swap that are under way at once.
const concurrentBatches = 4

// ErrReopen marks an error after which a database's client is of no more use.
var ErrReopen = gcp.Errorf(gcp.Unanswered, "the client has to be opened again")

// Database is the client of one database. Its methods are a Store's, as one call or transaction each.
type Database interface {
	io.Closer
	Load(context.Context, []resource.ID) ([]Snapshot, error)
	// Swap may refuse all the writes for the sake of one.
	Swap(context.Context, []Write) ([]Snapshot, error)
	ReadCache(ctx context.Context, names []string) (map[string]string, error)
	WriteCache(ctx context.Context, texts map[string]string) error
}

// Driver is what differs between the services that can hold state.
type Driver struct {
	Name string
	Open func(at resource.Database, connection option.ClientOption) (Database, error)
	// Advise adds the likely fix to the error of a call.
	Advise func(resource.Database, error) error
	// MostReads and MostWrites bound the records of one call.
	MostReads, MostWrites int
}

// Remote is a Store in one of Google's services. It has a client for each database, and they share one connection.
type Remote struct {
	driver Driver
	shared *gcp.Lazy[Connector]

	mu        sync.Mutex
	databases map[resource.Database]Database
}

// NewRemote returns a store that connects on first use. It takes the constructor of the service's generated client.
func NewRemote[C Connector](at gcp.Endpoints, service gcp.Service, connect func(context.Context, ...option.ClientOption) (C, error), driver Driver) *Remote {
	shared := gcp.NewLazy(at, service, func(ctx context.Context, options ...option.ClientOption) (Connector, error) {
		return connect(ctx, slices.Concat(options, noRetries)...)
	})
	return &Remote{driver: driver, shared: shared, databases: map[resource.Database]Database{}}
}

// Load implements Loader.
func (r *Remote) Load(ctx context.Context, at resource.Database, ids []resource.ID) []Snapshot {
	return inBatches(ids, r.driver.MostReads, func(ids []resource.ID) ([]Snapshot, error) {
		return call(ctx, r, at, reading, Database.Load, ids)
	})
}

// Swap implements Store.
func (r *Remote) Swap(ctx context.Context, at resource.Database, writes []Write) []Snapshot {
	return r.swap(ctx, at, writes, r.driver.MostWrites)
}

// swap tries writes that were refused together in ever smaller groups, until each stands alone.
func (r *Remote) swap(ctx context.Context, at resource.Database, writes []Write, size int) []Snapshot {
	return inBatches(writes, size, func(writes []Write) ([]Snapshot, error) {
		written, err := call(ctx, r, at, writing, Database.Swap, writes)
		if kind := gcp.KindOf(err); len(writes) > 1 && (kind == gcp.Contended || kind == gcp.NotFound || kind.Rejected()) {
			return r.swap(ctx, at, writes, (len(writes)+concurrentBatches-1)/concurrentBatches), nil
		}
		return written, err
	})
}

// ReadCache implements Cache.
func (r *Remote) ReadCache(ctx context.Context, at resource.Database, names []string) (map[string]string, error) {
	return call(ctx, r, at, reading, Database.ReadCache, names)
}

// WriteCache implements Cache.
func (r *Remote) WriteCache(ctx context.Context, at resource.Database, texts map[string]string) error {
	write := func(db Database, ctx context.Context, texts map[string]string) (any, error) {
		return nil, db.WriteCache(ctx, texts)
	}
	_, err := call(ctx, r, at, writing, write, texts)
	return err
}

// inBatches gives do the items in runs of at most size, several at once, and joins the results in order.
func inBatches[T any](items []T, size int, do func([]T) ([]Snapshot, error)) []Snapshot {
	snapshots := make([]Snapshot, len(items))
	var group errgroup.Group
	group.SetLimit(concurrentBatches)
	for i, batch := range slices.Collect(slices.Chunk(items, size)) {
		group.Go(func() error {
			results, err := do(batch)
			if err != nil {
				results = slices.Repeat([]Snapshot{{Err: err}}, len(batch))
			}
			copy(snapshots[i*size:], results)
			return nil
		})
	}
	_ = group.Wait() // Each error is in its snapshot.
	return snapshots
}

const reading, writing = "reading", "writing"

// call runs a method of a database's client within gcp.CallTimeout, and explains its error.
// A read that gets no answer, as after a dropped connection, is tried once more. The next poll is a better third try.
func call[Q, R any](ctx context.Context, r *Remote, at resource.Database, doing string, method func(Database, context.Context, Q) (R, error), request Q) (reply R, err error) {
	ctx, cancel := context.WithTimeout(ctx, gcp.CallTimeout)
	defer cancel()
	for range 2 {
		var db Database
		if db, err = r.open(at); err == nil {
			reply, err = method(db, ctx, request)
		}
		if err == nil {
			return reply, nil
		} else if f, ok := errors.AsType[final](err); ok {
			err = f.cause
		}
		if err = r.driver.Advise(at, err); errors.Is(err, ErrReopen) {
			r.forget(at)
		}
		if doing == writing || gcp.KindOf(err) != gcp.Unanswered || ctx.Err() != nil {
			break
		}
	}
	if gcp.KindOf(err) == gcp.Unanswered {
		err = fmt.Errorf("%w; if this lasts, check that %s can be reached from here and is not overloaded", err, r.driver.Name)
	}
	return reply, fmt.Errorf("%s state in %s %s: %w", doing, r.driver.Name, at, err)
}

func (r *Remote) open(at resource.Database) (Database, error) {
	shared, err := r.shared.Get()
	r.mu.Lock()
	defer r.mu.Unlock()
	db := r.databases[at]
	if err == nil && db == nil {
		if db, err = r.driver.Open(at, transport.WithConnPool(borrowed{shared.Connection()})); err == nil {
			r.databases[at] = db
		}
	}
	return db, err
}

// forget makes the next call on a database open a new client. The old one lasts until its calls must have ended.
func (r *Remote) forget(at resource.Database) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if old := r.databases[at]; old != nil {
		delete(r.databases, at)
		time.AfterFunc(gcp.CallTimeout, func() { _ = old.Close() })
	}
}

// Close closes every client, and the connection.
func (r *Remote) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, db := range r.databases {
		err = errors.Join(err, db.Close())
	}
	clear(r.databases)
	return errors.Join(err, r.shared.Close())
}
