package spanner

import (
	"context"
	"fmt"
	"strings"
	_ "unsafe" // For go:linkname.

	"cloud.google.com/go/spanner"
	generated "cloud.google.com/go/spanner/apiv1"
	"google.golang.org/api/option"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

const (
	// mostReads is more than any payload has, since a read is streamed.
	mostReads = 100_000
	// mostWrites keeps a commit of rows with full histories to about 4 MB.
	mostWrites = 500
)

// Driver returns Spanner's part of a state.Remote.
func Driver(at gcp.Endpoints) state.Driver {
	return state.Driver{
		Name: "Spanner", Connection: state.Connect(at, gcp.Spanner, generated.NewClient), Open: open, Advise: advise,
		MostReads: mostReads, MostWrites: mostWrites,
	}
}

// Google's client asks the metadata server for its region, without a deadline, to label
// built-in metrics even when those are off. It has no setting for that, only this variable.
//
//go:linkname detectClientLocation cloud.google.com/go/spanner.detectClientLocation
var detectClientLocation func(context.Context) string

func init() {
	detectClientLocation = func(context.Context) string { return "global" }
}

func open(at resource.Database, connection option.ClientOption) (state.Database, error) {
	client, err := spanner.NewClientWithConfig(context.Background(), at.String(), spanner.ClientConfig{DisableNativeMetrics: true}, connection)
	d := &database{client: client}
	d.writes.transact = d.transact
	return d, err
}

func (d *database) Close() error {
	d.client.Close()
	return nil
}

// notFound tells apart the things that Spanner may not find, which share one code.
func notFound(err error, thing string) bool {
	return gcp.KindOf(err) == gcp.NotFound && strings.Contains(err.Error(), thing+" not found")
}

func advise(_ resource.Database, err error) error {
	needsTable := "the database needs this table, with all of these columns: " + strings.Join(strings.Fields(CreateTable), " ")
	switch kind := gcp.KindOf(err); {
	case kind == gcp.Denied:
		return fmt.Errorf("%w; grant this account roles/spanner.databaseUser on the database", err)
	case kind != gcp.NotFound:
		return err
	case notFound(err, "Session"):
		return fmt.Errorf("%w: %w", state.ErrReopen, err) // Google's client would go on using that session.
	case notFound(err, "Column"):
		return gcp.Errorf(gcp.Permanent, "%w; %s", err, needsTable)
	case notFound(err, "Table"):
		return fmt.Errorf("%w: %w; %s", state.ErrNoStore, err, needsTable)
	default:
		return fmt.Errorf("%w: %w; create the database, or correct stateProjectId and stateDatabase", state.ErrNoStore, err)
	}
}
