// Package firestore keeps state in a Firestore database, in the original's documents.
package firestore

import (
	"context"
	"fmt"
	"os"
	"path"
	"sync"

	"cloud.google.com/go/firestore"
	generated "cloud.google.com/go/firestore/apiv1"
	"github.com/googleapis/gax-go/v2/apierror"
	"github.com/samber/lo"
	"google.golang.org/api/option"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

const (
	// batchSize keeps a call on documents with full histories to about 2 MB.
	batchSize = 250

	cacheCollection, cacheField = "autoscalerForecasts", "history"
)

// Driver returns Firestore's part of a state.Remote.
func Driver(at gcp.Endpoints) state.Driver {
	return state.Driver{
		Name: "Firestore", Connection: state.Connect(at, gcp.Firestore, generated.NewClient), Open: open, Advise: advise,
		MostReads: batchSize, MostWrites: batchSize, AllOrNothing: true,
	}
}

// database implements state.Database.
type database struct {
	*firestore.Client

	// collections are kept, since a reference to one is costly and a fleet's records share a few.
	collections sync.Map
}

var environment sync.Mutex

func open(at resource.Database, connection option.ClientOption) (state.Database, error) {
	// If it sees this variable, a client insists on a connection of its own. The shared one already obeys it.
	const variable = "FIRESTORE_EMULATOR_HOST"
	environment.Lock()
	defer environment.Unlock()
	if host := os.Getenv(variable); host != "" && os.Unsetenv(variable) == nil {
		defer os.Setenv(variable, host) //nolint:errcheck // It was valid before.
	}
	client, err := firestore.NewClientWithDatabase(context.Background(), at.Project, at.Name, connection)
	return &database{Client: client}, err
}

func (d *database) document(id resource.ID) *firestore.DocumentRef {
	parent, name := path.Split(id.Name())
	collection, known := d.collections.Load(parent)
	if !known {
		collection, _ = d.collections.LoadOrStore(parent, d.Collection(path.Join("spannerAutoscaler/state", parent)))
	}
	return collection.(*firestore.CollectionRef).Doc(name)
}

func (d *database) Load(ctx context.Context, ids []resource.ID) ([]state.Snapshot, error) {
	distinct := lo.Uniq(ids)
	found, err := d.GetAll(ctx, lo.Map(distinct, func(id resource.ID, _ int) *firestore.DocumentRef { return d.document(id) }))
	if err != nil {
		return nil, err
	}
	byID := lo.AssociateI(found, func(doc *firestore.DocumentSnapshot, i int) (resource.ID, *firestore.DocumentSnapshot) {
		return distinct[i], doc
	})
	return lo.Map(ids, func(id resource.ID, _ int) state.Snapshot { return decode(byID[id]) }), nil
}

func decode(doc *firestore.DocumentSnapshot) state.Snapshot {
	var stored decide.State
	if doc.Exists() {
		if err := doc.DataTo(&stored); err != nil {
			return state.Snapshot{Err: fmt.Errorf("the Firestore document %s is not valid state: %w; correct that field or delete it", doc.Ref.Path, err)}
		}
	}
	return state.Snapshot{State: state.Normal(stored), Version: doc.UpdateTime, ReadAt: doc.ReadTime}
}

func (d *database) Swap(ctx context.Context, writes []state.Write) ([]state.Snapshot, error) {
	batch := d.Batch() //nolint:staticcheck // BulkWriter, its successor, paces its writes and sends 20 a call.
	for _, w := range writes {
		if created, updates := encode(w.Next); w.From.Version.IsZero() {
			batch.Create(d.document(w.ID), created)
		} else {
			batch.Update(d.document(w.ID), updates, firestore.LastUpdateTime(w.From.Version))
		}
	}
	results, err := batch.Commit(ctx)
	// For a document that was never read, WrongState and NotFound mean Datastore mode or a missing database.
	kind, wasRead := gcp.KindOf(err), !writes[0].From.Version.IsZero()
	if kind == gcp.Contended || kind == gcp.Exists || wasRead && (kind == gcp.WrongState || kind == gcp.NotFound) {
		return nil, state.ErrConflict
	}
	return lo.Map(results, func(r *firestore.WriteResult, i int) state.Snapshot {
		return state.Snapshot{State: writes[i].Next, Version: r.UpdateTime}
	}), err
}

// encode returns a state as a new document, and as updates that leave a document's other fields alone.
// The original's fields are null when empty, and ours are absent.
func encode(s decide.State) (created map[string]any, updates []firestore.Update) {
	created, updates = make(map[string]any, len(state.Fields)), make([]firestore.Update, len(state.Fields))
	for i, value := range state.Values(s) {
		updates[i] = firestore.Update{FieldPath: state.Fields[i : i+1], Value: firestore.Delete}
		if value != nil || i < state.OriginalFields {
			created[state.Fields[i]], updates[i].Value = value, value
		}
	}
	return created, updates
}

func (d *database) ReadCache(ctx context.Context, names []string) (map[string]string, error) {
	cache, texts := d.Collection(cacheCollection), make(map[string]string, len(names))
	found, err := d.GetAll(ctx, lo.Map(names, func(name string, _ int) *firestore.DocumentRef { return cache.Doc(name) }))
	for _, doc := range found {
		if text, ok := doc.Data()[cacheField].(string); ok {
			texts[doc.Ref.ID] = text
		}
	}
	return texts, err
}

func (d *database) WriteCache(ctx context.Context, texts map[string]string) error {
	batch := d.Batch() //nolint:staticcheck // As in Swap.
	for name, text := range texts {
		batch.Set(d.Collection(cacheCollection).Doc(name), map[string]string{cacheField: text})
	}
	_, err := batch.Commit(ctx)
	return err
}

func advise(at resource.Database, err error) error {
	answer, _ := apierror.FromError(err)
	disabled := answer != nil && answer.Reason() == "SERVICE_DISABLED" && answer.Metadata()["consumer"] == "projects/"+at.Project
	switch kind := gcp.KindOf(err); {
	case disabled || kind == gcp.NotFound:
		return fmt.Errorf("%w: %w; enable firestore.googleapis.com and create the project's %s database in Native mode, or correct stateProjectId and stateDatabase",
			state.ErrNoStore, err, at.Name)
	case kind == gcp.WrongState:
		return fmt.Errorf("%w; if the database is in Datastore mode, name one in Native mode with stateDatabase.firestoreDatabase, or keep the state in Spanner", err)
	case kind == gcp.Denied:
		return fmt.Errorf("%w; enable firestore.googleapis.com and grant this account roles/datastore.user in project %s", err, at.Project)
	default:
		return err
	}
}
