// Package spanner keeps state in a Spanner database, in the original's table.
package spanner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cloud.google.com/go/spanner"
	"cloud.google.com/go/spanner/apiv1/spannerpb"
	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// database implements state.Database.
type database struct {
	client *spanner.Client
	writes queue
}

// Load remembers nothing about the table, so columns are used as soon as they are added.
func (d *database) Load(ctx context.Context, ids []resource.ID) ([]state.Snapshot, error) {
	snapshots, err := d.read(ctx, ids, allColumns)
	if !notFound(err, "Column") {
		return snapshots, err
	}

	// The table may be the original's. Then the columns that it has are read.
	columns, advice := slices.Clone(allColumns[:1+state.OriginalFields]), ""
	for _, column := range state.Fields[state.OriginalFields:] {
		if _, err := d.read(ctx, ids[:1], []string{keyColumn, column}); notFound(err, "Column") {
			advice += fmt.Sprintf(" ALTER TABLE %s ADD COLUMN %s STRING(MAX);", table, column)
		} else if err != nil {
			return nil, err
		} else {
			columns = append(columns, column)
		}
	}
	if snapshots, err = d.read(ctx, ids, columns); advice != "" {
		unwritable := fmt.Errorf("the state table in Spanner %s lacks columns, so nothing can be written; run:%s", d.client.DatabaseName(), advice)
		for i := range snapshots {
			snapshots[i].Unwritable = unwritable
		}
	}
	return snapshots, err
}

func (d *database) read(ctx context.Context, ids []resource.ID, columns []string) ([]state.Snapshot, error) {
	tx := d.client.Single()
	found, err := d.decodeAll(tx.Read(ctx, table, keys(ids, resource.ID.Name), columns))
	readAt, _ := tx.Timestamp() // Zero if the reply has none.
	snapshots := make([]state.Snapshot, len(ids))
	for i, id := range ids {
		snapshots[i] = found[id.Name()]
		snapshots[i].ReadAt = readAt
	}
	return snapshots, err
}

func keys[T any](items []T, key func(T) string) spanner.KeySet {
	return spanner.KeySetFromKeys(lo.Map(items, func(item T, _ int) spanner.Key { return spanner.Key{key(item)} })...)
}

func (d *database) Swap(ctx context.Context, writes []state.Write) ([]state.Snapshot, error) {
	return d.writes.submit(ctx, writes)
}

// transact locks the rows, and writes those that are still as their writers saw them.
// It compares contents, since the original keeps no counter and its writes must be noticed too.
func (d *database) transact(writes []state.Write) ([]state.Snapshot, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gcp.CallTimeout)
	defer cancel()
	rows, results := keys(writes, func(w state.Write) string { return w.ID.Name() }), make([]state.Snapshot, len(writes))
	_, err := d.client.ReadWriteTransaction(ctx, func(ctx context.Context, tx *spanner.ReadWriteTransaction) error {
		current, err := d.decodeAll(tx.ReadWithOptions(ctx, table, rows, allColumns, &spanner.ReadOptions{LockHint: spannerpb.ReadRequest_LOCK_HINT_EXCLUSIVE}))
		if err != nil {
			return err
		}
		var mutations []*spanner.Mutation
		for i, w := range writes {
			if row := current[w.ID.Name()]; row.Err != nil || !state.Equal(row.State, w.From.State) {
				results[i] = state.Snapshot{Err: state.ErrConflict}
			} else if mutation, err := encode(w); err != nil {
				results[i] = state.Snapshot{Err: err}
			} else {
				results[i], mutations = state.Snapshot{State: w.Next}, append(mutations, mutation)
				current[w.ID.Name()] = results[i]
			}
		}
		return tx.BufferWrite(mutations)
	})
	return results, err
}

// The cache borrows a text column in rows of its own. No resource's name starts with the prefix.
const cachePrefix = "forecast/"

var cacheColumns = []string{keyColumn, "pacing"}

func (d *database) ReadCache(ctx context.Context, names []string) (map[string]string, error) {
	texts, rows := make(map[string]string, len(names)), keys(names, func(name string) string { return cachePrefix + name })
	return texts, d.client.Single().Read(ctx, table, rows, cacheColumns).Do(func(row *spanner.Row) error {
		texts[strings.TrimPrefix(row.ColumnValue(0).GetStringValue(), cachePrefix)] = row.ColumnValue(1).GetStringValue()
		return nil
	})
}

func (d *database) WriteCache(ctx context.Context, texts map[string]string) error {
	_, err := d.client.Apply(ctx, lo.MapToSlice(texts, func(name, text string) *spanner.Mutation {
		return spanner.InsertOrUpdate(table, cacheColumns, []any{cachePrefix + name, text})
	}), spanner.ApplyAtLeastOnce())
	return err
}
