package spanner

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/spanner"
	"github.com/go-json-experiment/json"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

const (
	table     = "spannerAutoscaler"
	keyColumn = "id"
)

// Terraform creates the table from this file too.
//
//go:embed table.sql
var tableFile string

// CreateTable is the DDL of the state table.
var CreateTable = strings.TrimSpace(tableFile)

var allColumns = slices.Concat([]string{keyColumn}, state.Fields)

// encode returns the write of a whole row. Our fields are JSON text.
func encode(w state.Write) (*spanner.Mutation, error) {
	values := state.Values(w.Next)
	for i := state.OriginalFields; i < len(values); i++ {
		if values[i] != nil {
			text, err := json.Marshal(values[i])
			if err != nil {
				return nil, err
			}
			values[i] = string(text)
		}
	}
	return spanner.InsertOrUpdate(table, allColumns, slices.Concat([]any{w.ID.Name()}, values)), nil
}

// decodeAll returns the rows of a read by key. A corrupt row fails alone.
func (d *database) decodeAll(rows *spanner.RowIterator) (map[string]state.Snapshot, error) {
	found := map[string]state.Snapshot{}
	return found, rows.Do(func(row *spanner.Row) error {
		key := row.ColumnValue(0).GetStringValue()
		var stored decide.State
		for i := 1; i < row.Size(); i++ {
			if err := decodeCell(row, i, state.Field(&stored, row.ColumnName(i))); err != nil {
				found[key] = state.Snapshot{Err: fmt.Errorf("the row %q in Spanner %s is not valid state: %s: %s; correct that column or set it to NULL",
					key, d.client.DatabaseName(), row.ColumnName(i), spanner.ErrDesc(err))}
				return nil
			}
		}
		found[key] = state.Snapshot{State: state.Normal(stored)}
		return nil
	})
}

func decodeCell(row *spanner.Row, i int, field any) error {
	text := row.ColumnValue(i).GetStringValue() // Spanner sends each of these types as text.
	if text == "" {
		return nil
	}
	switch field.(type) {
	case *time.Time, *string, *int64:
		return row.Column(i, field)
	default:
		return json.Unmarshal([]byte(text), field)
	}
}
