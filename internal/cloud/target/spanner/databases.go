package spanner

import (
	"context"
	"fmt"

	database "cloud.google.com/go/spanner/admin/database/apiv1"
	"cloud.google.com/go/spanner/admin/database/apiv1/databasepb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Inspect implements target.Observer. It counts the databases, which tell an idle
// instance from a silent one, and limit a scale-in below one node.
func (a *Admin) Inspect(ctx context.Context, r target.Resource, mayShrink bool) (config.Facts, error) {
	name := r.ID.Name()
	if cached, ok := a.databaseCounts.Peek(name); ok && cached == 0 && mayShrink {
		// A count of none lets an instance shrink without any metric, so that one must be fresh.
		a.databaseCounts.Forget(name)
	}
	count, err := a.databaseCounts.Get(name, func() (uint32, error) { return a.countDatabases(ctx, r.ID) })
	switch {
	case gcp.KindOf(err) == gcp.Exhausted:
		return r.Facts, nil
	case err != nil:
		return r.Facts, fmt.Errorf("counting the databases: %w", gcp.Advise(err, "spanner.databases.list"))
	}
	counted := *r.Facts.(*facts)
	counted.Databases = &count
	return &counted, nil
}

func (a *Admin) countDatabases(ctx context.Context, id resource.ID) (uint32, error) {
	all, err := readPages(ctx, a, a.databases, id.Project, ceilingForCounts, func(ctx context.Context, c *database.DatabaseAdminClient, token string) ([]*databasepb.Database, string, error) {
		return c.ListDatabases(ctx, &databasepb.ListDatabasesRequest{Parent: id.Name()}, gcp.RetryOnce).InternalFetch(pageSize, token)
	})
	return uint32(len(all)), err
}
