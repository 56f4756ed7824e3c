package bigtable

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

const everyInstance = "-"

// listing is one ListClusters reply, by instance.
type listing struct {
	clusters map[string][]target.Resource
	// silent names the locations that did not answer.
	silent []string
}

// Survey implements target.Observer. It lists the whole project even for one
// instance, since all of a project's clusters share its daily writes.
func (a *Admin) Survey(ctx context.Context, entries []*config.Entry) target.Lookup {
	project, steered := entries[0].ProjectID, map[string]bool{}
	for _, e := range entries {
		steered[e.InstanceID] = steered[e.InstanceID] || e.SteerManaged
	}
	instances := slices.Sorted(maps.Keys(steered))
	whole := sync.OnceValues(func() (listing, error) { return a.list(ctx, project, everyInstance, steered) })

	return func(id resource.ID) ([]target.Resource, error) {
		found, err := whole()
		if found.clusters[id.Instance] == nil && gcp.KindOf(err) != gcp.Exhausted {
			// Listing the project may not be permitted. Then each instance of the payload is taken to be like this one.
			found, err = a.list(ctx, project, id.Instance, steered)
			own := found.clusters[id.Instance]
			position, _ := slices.BinarySearch(instances, id.Instance)
			for i, cluster := range own {
				f := cluster.Facts.(*facts)
				f.ProjectClusters, f.ClusterRank = uint32(len(instances)*len(own)), uint32(position*len(own)+i)
			}
		} else if found.silent != nil {
			// A silent zone of the project need not be one of this instance's.
			if own, err := a.list(ctx, project, id.Instance, steered); err == nil && len(own.clusters[id.Instance]) == len(found.clusters[id.Instance]) {
				found.silent = own.silent
			}
		}
		switch clusters := found.clusters[id.Instance]; {
		case err != nil:
			return nil, fmt.Errorf("listing the clusters: %w", gcp.Advise(err, "bigtable.clusters.list"))
		case found.silent != nil:
			return clusters, gcp.Errorf(gcp.Unanswered, "it may have clusters in %s, which did not answer", strings.Join(found.silent, ", "))
		case clusters == nil:
			return nil, gcp.Errorf(gcp.NotFound, "the instance has no clusters")
		default:
			return clusters, nil
		}
	}
}

func (a *Admin) list(ctx context.Context, project, instance string, steered map[string]bool) (listing, error) {
	reply, err := gcp.Get(ctx, a.client, (*client).ListClusters, &adminpb.ListClustersRequest{Parent: resource.ID{Project: project, Instance: instance}.Name()})
	clusters := reply.GetClusters()
	slices.SortFunc(clusters, func(a, b *adminpb.Cluster) int { return strings.Compare(a.GetName(), b.GetName()) })

	found := listing{clusters: map[string][]target.Resource{}, silent: reply.GetFailedLocations()}
	var writers []*facts
	for _, c := range clusters {
		f := &facts{
			DoubleNodes: c.GetNodeScalingFactor() == adminpb.Cluster_NODE_SCALING_FACTOR_2X,
			HDD:         c.GetDefaultStorageType() == adminpb.StorageType_HDD,
		}
		r := target.Resource{Status: statusOf(c), Facts: f, ID: resource.Named(Product.Name, project, c.GetName())}
		if r.Status.Condition != decide.ManagedAutoscaling || steered[r.ID.Instance] {
			writers = append(writers, f)
		}
		if slices.Contains(found.silent, c.GetLocation()) {
			r.Status.Condition = decide.NotReady // What such a location reports may be incomplete.
		}
		found.clusters[r.ID.Instance] = append(found.clusters[r.ID.Instance], r)
	}
	for rank, f := range writers {
		f.ProjectClusters, f.ClusterRank = uint32(len(writers)), uint32(rank)
	}
	return found, err
}

// Inspect implements target.Observer. It looks up the edition, which can double what a node holds in all tiers.
func (a *Admin) Inspect(ctx context.Context, r target.Resource, _ bool) (config.Facts, error) {
	name := r.ID.WithCluster("").Name()
	edition, err := a.editions.Get(name, func() (adminpb.Instance_Edition, error) {
		found, err := gcp.Get(ctx, a.client, (*client).GetInstance, &adminpb.GetInstanceRequest{Name: name})
		return found.GetEdition(), err
	})
	if err != nil {
		return r.Facts, fmt.Errorf("reading the instance's edition: %w", gcp.Advise(err, "bigtable.instances.get"))
	}
	f := *r.Facts.(*facts)
	f.Edition = edition.String()
	return &f, nil
}
