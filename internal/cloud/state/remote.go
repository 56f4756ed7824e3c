package state

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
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
	Swap(context.Context, []Write) ([]Snapshot, error)
	ReadCache(ctx context.Context, names []string) (map[string]string, error)
	WriteCache(ctx context.Context, texts map[string]string) error
}

// Driver is what differs between the services that can hold state.
type Driver struct {
	Name string
	// Connection is shared by the clients that Open makes.
	Connection *gcp.Lazy[Connector]
	Open       func(at resource.Database, connection option.ClientOption) (Database, error)
	// Advise adds the likely fix to the error of a call.
	Advise func(resource.Database, error) error
	// MostReads and MostWrites bound the records of one call.
	MostReads, MostWrites int
	// AllOrNothing says that one write that is refused fails the others of its call.
	AllOrNothing bool
}

// Remote is a Store in Google's services. It has a client for each database, made on first use.
type Remote struct {
	firestore, spanner Driver

	mu        sync.Mutex
	databases map[resource.Database]Database
}

// NewRemote returns a store that has no client yet.
func NewRemote(firestore, spanner Driver) *Remote {
	return &Remote{firestore: firestore, spanner: spanner, databases: map[resource.Database]Database{}}
}

func (r *Remote) driver(at resource.Database) *Driver {
	return lo.Ternary(at.InSpanner(), &r.spanner, &r.firestore)
}

// Load implements Loader.
func (r *Remote) Load(ctx context.Context, at resource.Database, ids []resource.ID) []Snapshot {
	return inBatches(ids, r.driver(at).MostReads, func(ids []resource.ID) ([]Snapshot, error) {
		return call(ctx, r, at, reading, Database.Load, ids)
	})
}

// Swap implements Store.
func (r *Remote) Swap(ctx context.Context, at resource.Database, writes []Write) []Snapshot {
	return r.swap(ctx, at, writes, r.driver(at).MostWrites)
}

// swap tries writes that were refused together in ever smaller groups, until each stands alone.
func (r *Remote) swap(ctx context.Context, at resource.Database, writes []Write, size int) []Snapshot {
	return inBatches(writes, size, func(writes []Write) ([]Snapshot, error) {
		written, err := call(ctx, r, at, writing, Database.Swap, writes)
		if kind := gcp.KindOf(err); r.driver(at).AllOrNothing && len(writes) > 1 && (kind == gcp.Contended || kind == gcp.NotFound || kind.Rejected()) {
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
	gcp.Each(lo.RangeWithSteps(0, len(items), size), concurrentBatches, func(start int) {
		batch := items[start:min(start+size, len(items))]
		results, err := do(batch)
		if err != nil {
			results = slices.Repeat([]Snapshot{{Err: err}}, len(batch))
		}
		copy(snapshots[start:], results)
	})
	return snapshots
}

// access is what a call does, in the words of its error.
type access string

const reading, writing access = "reading", "writing"

// call runs a method of a database's client within gcp.CallTimeout, and explains its error.
// A read that gets no answer, as after a dropped connection, is tried once more. The next poll is a better third try.
func call[Q, R any](ctx context.Context, r *Remote, at resource.Database, doing access, method func(Database, context.Context, Q) (R, error), request Q) (reply R, err error) {
	ctx, cancel := context.WithTimeout(ctx, gcp.CallTimeout)
	defer cancel()
	for range 2 {
		var db Database
		if db, err = r.open(at); err == nil {
			reply, err = method(db, ctx, request)
		}
		if err == nil {
			return reply, nil
		} else if f, ok := errors.AsType[masked](err); ok {
			err = f.cause
		}
		if err = r.driver(at).Advise(at, err); errors.Is(err, ErrReopen) {
			r.forget(at)
		}
		if doing == writing || gcp.KindOf(err) != gcp.Unanswered || ctx.Err() != nil {
			break
		}
	}
	if gcp.KindOf(err) == gcp.Unanswered {
		err = fmt.Errorf("%w; if this lasts, check that %s can be reached from here and is not overloaded", err, r.driver(at).Name)
	}
	return reply, fmt.Errorf("%s state in %s %s: %w", doing, r.driver(at).Name, at, err)
}

func (r *Remote) open(at resource.Database) (Database, error) {
	shared, err := r.driver(at).Connection.Get()
	r.mu.Lock()
	defer r.mu.Unlock()
	db := r.databases[at]
	if err == nil && db == nil {
		if db, err = r.driver(at).Open(at, transport.WithConnPool(borrowed{shared.Connection()})); err == nil {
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

// Close closes every client, and the connections.
func (r *Remote) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, db := range r.databases {
		err = errors.Join(err, db.Close())
	}
	clear(r.databases)
	return errors.Join(err, r.firestore.Connection.Close(), r.spanner.Connection.Close())
}
