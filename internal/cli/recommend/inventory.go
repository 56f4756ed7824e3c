package recommend

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	bigtableadmin "cloud.google.com/go/bigtable/admin/apiv2"
	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"
	spanneradmin "cloud.google.com/go/spanner/admin/instance/apiv1"
	"cloud.google.com/go/spanner/admin/instance/apiv1/instancepb"
	"github.com/googleapis/gax-go/v2/apierror"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Inventory finds what projects hold. It only reads.
type Inventory struct {
	spanner  *gcp.Lazy[*spanneradmin.InstanceAdminClient]
	bigtable *gcp.Lazy[*bigtableadmin.BigtableInstanceAdminClient]
	metrics  *monitoring.Reader
}

// NewInventory returns an inventory that connects on first use.
func NewInventory(at gcp.Endpoints) *Inventory {
	return &Inventory{
		spanner:  gcp.NewLazy(at, gcp.Spanner, spanneradmin.NewInstanceAdminClient),
		bigtable: gcp.NewLazy(at, gcp.Bigtable, bigtableadmin.NewBigtableInstanceAdminClient),
		metrics:  monitoring.NewReader(at),
	}
}

// Close closes the connections.
func (v *Inventory) Close() error {
	return errors.Join(v.spanner.Close(), v.bigtable.Close(), v.metrics.Close())
}

// Listing is what one project holds.
type Listing struct {
	// Instances are those of Spanner and Bigtable that cost something.
	Instances []resource.ID
	// Notes say what was left out for a good reason, and Errors what could not be listed.
	Notes  []string
	Errors []error
}

// List finds a project's instances. A service that fails leaves the other's in the listing.
func (v *Inventory) List(ctx context.Context, project string) Listing {
	if _, err := v.spanner.Get(); err != nil {
		return Listing{Errors: []error{fmt.Errorf("%w; run `gcloud auth application-default login`", err)}}
	}
	var l Listing
	var disabled []error
	for _, service := range []struct {
		name, role string
		list       func(context.Context, string, *Listing) error
	}{
		{"Spanner", "roles/spanner.viewer", v.listSpanner},
		{"Bigtable", "roles/bigtable.viewer", v.listBigtable},
	} {
		err := service.list(ctx, project, &l)
		if err == nil {
			continue
		}
		err = fmt.Errorf("listing its %s instances: %w", service.name, err)
		switch refusal, _ := apierror.FromError(err); {
		case refusal != nil && refusal.Reason() == "SERVICE_DISABLED":
			disabled = append(disabled, err)
			l.Notes = append(l.Notes, fmt.Sprintf("%s: %s was left out, since its admin API is not enabled.", project, service.name))
		case gcp.KindOf(err) == gcp.Denied:
			// Google gives the same answer for a project that does not exist.
			l.Errors = append(l.Errors, fmt.Errorf("%w; check the project's ID, and that you have %s on it", err, service.role))
		case gcp.KindOf(err) == gcp.NotFound:
			l.Errors = append(l.Errors, fmt.Errorf("%w; check the project's ID", err))
		default:
			l.Errors = append(l.Errors, err)
		}
	}
	if l.Instances == nil && l.Errors == nil {
		l.Errors = slices.Insert(disabled, 0, errors.New("it has no Spanner instance or Bigtable cluster to judge; check the project's ID"))
	}
	return l
}

func (v *Inventory) listSpanner(ctx context.Context, project string, l *Listing) error {
	const pageSize = 1000
	add := func(name string) {
		if id := resource.Named("spanner", project, name); !slices.Contains(l.Instances, id) {
			l.Instances = append(l.Instances, id)
		}
	}
	return gcp.EachPage(func(token string) (string, error) {
		page, err := gcp.Call(ctx, v.spanner, func(ctx context.Context, c *spanneradmin.InstanceAdminClient) (*instancepb.ListInstancesResponse, error) {
			pages := c.ListInstances(ctx, &instancepb.ListInstancesRequest{Parent: "projects/" + project}, gcp.RetryOnce)
			_, _, err := pages.InternalFetch(pageSize, token)
			page, _ := pages.Response.(*instancepb.ListInstancesResponse)
			return page, err
		})
		for _, found := range page.GetInstances() {
			if found.GetInstanceType() == instancepb.Instance_FREE_INSTANCE {
				l.Notes = append(l.Notes, fmt.Sprintf("%s/%s was left out: a free instance costs nothing, and cannot be resized.", project, path.Base(found.GetName())))
			} else {
				add(found.GetName())
			}
		}
		// Each of these is asked for by name later, and reported then if it still does not answer.
		for _, name := range page.GetUnreachable() {
			add(name)
		}
		return page.GetNextPageToken(), err
	})
}

func (v *Inventory) listBigtable(ctx context.Context, project string, l *Listing) error {
	reply, err := gcp.Get(ctx, v.bigtable, (*bigtableadmin.BigtableInstanceAdminClient).ListClusters, &adminpb.ListClustersRequest{Parent: "projects/" + project + "/instances/-"})
	for _, cluster := range reply.GetClusters() {
		id := resource.Named("bigtable", project, cluster.GetName()).WithCluster("")
		if !slices.Contains(l.Instances, id) {
			l.Instances = append(l.Instances, id)
		}
	}
	if failed := reply.GetFailedLocations(); len(failed) > 0 {
		return fmt.Errorf("clusters may be missing, since %s did not answer; try again later", strings.Join(failed, ", "))
	}
	return err
}
