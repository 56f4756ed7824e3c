package bigtable

import (
	"context"
	"fmt"
	"time"

	// The older admin client's update removes a cluster's managed autoscaling, so it is never used.
	admin "cloud.google.com/go/bigtable/admin/apiv2"
	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/memo"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/quota"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Bigtable allows a caller 100 writes a minute in each project. Scale-ins leave room for scale-outs.
const (
	ceilingForScaleIns  = 50
	ceilingForScaleOuts = 100
)

type client = admin.BigtableInstanceAdminClient

// Admin is Bigtable with its admin API. It implements target.Target.
type Admin struct {
	client   *gcp.Lazy[*client]
	writes   *quota.Budget
	editions *memo.Cache[adminpb.Instance_Edition]
}

// NewAdmin returns an admin that connects on first use.
func NewAdmin(at gcp.Endpoints, now func() time.Time) *Admin {
	return &Admin{
		client:   gcp.NewLazy(at, gcp.Bigtable, admin.NewBigtableInstanceAdminClient),
		writes:   quota.New(time.Minute, now),
		editions: memo.New[adminpb.Instance_Edition](time.Hour, now),
	}
}

// Close closes the connection.
func (a *Admin) Close() error {
	return a.client.Close()
}

// Reserve implements target.Resizer.
func (a *Admin) Reserve(project string, scaleOut bool) error {
	if scaleOut {
		return a.writes.Take(project, 1, ceilingForScaleOuts)
	}
	return a.writes.Take(project, 1, ceilingForScaleIns)
}

// Status implements target.Resizer.
func (a *Admin) Status(ctx context.Context, id resource.ID) (decide.Status, error) {
	found, err := gcp.Get(ctx, a.client, (*client).GetCluster, &adminpb.GetClusterRequest{Name: id.Name()})
	if err != nil {
		a.writes.PauseIfExhausted(id.Project, err)
		return decide.Status{}, fmt.Errorf("reading the cluster: %w", gcp.Advise(err, "bigtable.clusters.get"))
	}
	return statusOf(found), nil
}

func statusOf(c *adminpb.Cluster) decide.Status {
	s := decide.Status{Size: capacity.Size(c.GetServeNodes())}
	resizing, managed := c.GetState() == adminpb.Cluster_RESIZING, c.GetClusterConfig().GetClusterAutoscalingConfig()
	switch limits := managed.GetAutoscalingLimits(); {
	case c.GetState() != adminpb.Cluster_READY && !resizing || s.Size == 0:
		s.Condition = decide.NotReady
	case managed != nil:
		s.Manage(decide.ManagedLimits{Min: capacity.Size(limits.GetMinServeNodes()), Max: capacity.Size(limits.GetMaxServeNodes())})
	case resizing:
		s.Condition = decide.InProgress
	}
	return s
}

// Resize implements target.Resizer. Its mask names one field, since a wider one would overwrite what others have changed.
func (a *Admin) Resize(ctx context.Context, id resource.ID, d *decide.Decision) (decide.Operation, error) {
	wanted, field := &adminpb.Cluster{Name: id.Name(), ServeNodes: int32(d.Wanted)}, "serve_nodes"
	if d.Steered {
		wanted.ServeNodes, field = 0, "cluster_config.cluster_autoscaling_config.autoscaling_limits.min_serve_nodes"
		wanted.Config = &adminpb.Cluster_ClusterConfig_{ClusterConfig: &adminpb.Cluster_ClusterConfig{
			ClusterAutoscalingConfig: &adminpb.Cluster_ClusterAutoscalingConfig{AutoscalingLimits: &adminpb.AutoscalingLimits{MinServeNodes: int32(d.Wanted)}},
		}}
	}
	op, err := gcp.Call(ctx, a.client, func(ctx context.Context, c *client) (*admin.PartialUpdateClusterOperation, error) {
		return c.PartialUpdateCluster(ctx, &adminpb.PartialUpdateClusterRequest{Cluster: wanted, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{field}}})
	})
	if err != nil {
		return decide.Operation{}, gcp.Advise(err, "bigtable.clusters.update")
	}
	return decide.Operation{ID: op.Name()}, nil
}

// Operation implements target.Tracker.
func (a *Admin) Operation(ctx context.Context, _, name string) (decide.Operation, error) {
	found, err := gcp.Call(ctx, a.client, func(ctx context.Context, c *client) (*longrunningpb.Operation, error) {
		return c.LROClient.GetOperation(ctx, &longrunningpb.GetOperationRequest{Name: name}, gcp.RetryOnce)
	})
	if err != nil {
		return decide.Operation{}, gcp.Advise(err, "bigtable.instances.get")
	}
	metadata, result := new(adminpb.PartialUpdateClusterMetadata), new(adminpb.Cluster)
	op := target.NewOperation(found, metadata, result)
	op.Ended, op.Size = target.Time(metadata.GetFinishTime()), capacity.Size(result.GetServeNodes())
	return op, nil
}
