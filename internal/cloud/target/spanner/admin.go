package spanner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	database "cloud.google.com/go/spanner/admin/database/apiv1"
	instance "cloud.google.com/go/spanner/admin/instance/apiv1"
	"cloud.google.com/go/spanner/admin/instance/apiv1/instancepb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/memo"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/quota"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Spanner allows a caller 500 admin calls for each project in 100 seconds.
// Each kind of work stops at its own total, so that what matters more still fits.
const (
	quotaWindow = 100 * time.Second

	ceilingForCounts     = 200
	ceilingForGets       = 300
	ceilingForScaleIns   = 380
	ceilingForOperations = 400
	ceilingForScaleOuts  = 470
	ceilingForLists      = 490
)

// Admin is Spanner with its admin API. It implements target.Target.
type Admin struct {
	instances *gcp.Lazy[*instance.InstanceAdminClient]
	databases *gcp.Lazy[*database.DatabaseAdminClient]
	budget    *quota.Budget

	topologies     *memo.Cache[topology]
	databaseCounts *memo.Cache[uint32]
}

// NewAdmin returns an admin that connects on first use.
func NewAdmin(at gcp.Endpoints, now func() time.Time) *Admin {
	return &Admin{
		instances:      gcp.NewLazy(at, gcp.Spanner, instance.NewInstanceAdminClient),
		databases:      gcp.NewLazy(at, gcp.Spanner, database.NewDatabaseAdminClient),
		budget:         quota.New(quotaWindow, now),
		topologies:     memo.New[topology](24*time.Hour, now),
		databaseCounts: memo.New[uint32](5*time.Minute, now),
	}
}

// Close closes the connections.
func (a *Admin) Close() error {
	return errors.Join(a.instances.Close(), a.databases.Close())
}

// Reserve implements target.Resizer.
func (a *Admin) Reserve(project string, scaleOut bool) error {
	if scaleOut {
		return a.budget.Take(project, 2, ceilingForScaleOuts)
	}
	return a.budget.Take(project, 2, ceilingForScaleIns)
}

// read makes one read, if the project has made no more than ceiling calls.
func read[C io.Closer, R any](ctx context.Context, a *Admin, client *gcp.Lazy[C], project string, ceiling int, call func(context.Context, C) (R, error)) (reply R, err error) {
	if err := a.budget.Take(project, 1, ceiling); err != nil {
		return reply, err
	}
	reply, err = gcp.Call(ctx, client, call)
	a.budget.PauseIfExhausted(project, err)
	return reply, err
}

// readPages makes a read for each page of a list. With an error, it returns the items that came before.
func readPages[C io.Closer, T any](ctx context.Context, a *Admin, client *gcp.Lazy[C], project string, ceiling int,
	fetch func(ctx context.Context, c C, token string) (page []T, next string, err error),
) (all []T, err error) {
	err = gcp.EachPage(func(token string) (string, error) {
		return read(ctx, a, client, project, ceiling, func(ctx context.Context, c C) (string, error) {
			page, next, err := fetch(ctx, c, token)
			all = append(all, page...)
			return next, err
		})
	})
	return all, err
}

// Status implements target.Resizer.
func (a *Admin) Status(ctx context.Context, id resource.ID) (decide.Status, error) {
	found, err := a.get(ctx, id)
	return statusOf(found), err
}

// get leaves counting the call to its caller.
func (a *Admin) get(ctx context.Context, id resource.ID) (*instancepb.Instance, error) {
	found, err := gcp.Get(ctx, a.instances, (*instance.InstanceAdminClient).GetInstance, &instancepb.GetInstanceRequest{Name: id.Name()})
	if err != nil {
		a.budget.PauseIfExhausted(id.Project, err)
		return nil, fmt.Errorf("reading the instance: %w", gcp.Advise(err, "spanner.instances.get"))
	}
	return found, nil
}

func statusOf(i *instancepb.Instance) decide.Status {
	s := decide.Status{Size: sizeOf(i.GetProcessingUnits(), i.GetNodeCount()), UpdatedAt: target.Time(i.GetUpdateTime())}
	switch {
	case i.GetInstanceType() == instancepb.Instance_FREE_INSTANCE:
		s.Condition = decide.FreeInstance
	case i.GetState() == instancepb.Instance_CREATING || s.Size == 0:
		s.Condition = decide.NotReady
	case i.GetAutoscalingConfig() != nil:
		l := i.GetAutoscalingConfig().GetAutoscalingLimits()
		s.Manage(decide.ManagedLimits{
			Min: sizeOf(l.GetMinProcessingUnits(), l.GetMinNodes()), Max: sizeOf(l.GetMaxProcessingUnits(), l.GetMaxNodes()), InNodes: l.GetMinNodes() > 0,
		})
	}
	return s
}

func sizeOf(processingUnits, nodes int32) capacity.Size {
	return max(capacity.Size(processingUnits), capacity.Size(nodes)*node)
}

// Resize implements target.Resizer. Its mask names one field, since a wider one would overwrite what others have changed.
func (a *Admin) Resize(ctx context.Context, id resource.ID, d *decide.Decision) (decide.Operation, error) {
	const managed = "autoscaling_config.autoscaling_limits."
	wanted, limits := &instancepb.Instance{Name: id.Name()}, new(instancepb.AutoscalingConfig_AutoscalingLimits)
	if d.Steered {
		wanted.AutoscalingConfig = &instancepb.AutoscalingConfig{AutoscalingLimits: limits}
	}
	var field string
	switch units, count := int32(d.Wanted), int32(d.Wanted/node); {
	case d.Steered && d.Managed.InNodes:
		limits.MinLimit, field = &instancepb.AutoscalingConfig_AutoscalingLimits_MinNodes{MinNodes: count}, managed+"min_nodes"
	case d.Steered:
		limits.MinLimit, field = &instancepb.AutoscalingConfig_AutoscalingLimits_MinProcessingUnits{MinProcessingUnits: units}, managed+"min_processing_units"
	case d.Scale == nodes:
		wanted.NodeCount, field = count, "node_count"
	default:
		wanted.ProcessingUnits, field = units, "processing_units"
	}
	op, err := gcp.Call(ctx, a.instances, func(ctx context.Context, c *instance.InstanceAdminClient) (*instance.UpdateInstanceOperation, error) {
		return c.UpdateInstance(ctx, &instancepb.UpdateInstanceRequest{Instance: wanted, FieldMask: &fieldmaskpb.FieldMask{Paths: []string{field}}})
	})
	if err != nil {
		return decide.Operation{}, gcp.Advise(err, "spanner.instances.update")
	}
	metadata, _ := op.Metadata() // It only serves a warning.
	return decide.Operation{ID: op.Name(), Slow: slow(metadata)}, nil
}

// Operation implements target.Tracker.
func (a *Admin) Operation(ctx context.Context, project, name string) (decide.Operation, error) {
	found, err := read(ctx, a, a.instances, project, ceilingForOperations, func(ctx context.Context, c *instance.InstanceAdminClient) (*longrunningpb.Operation, error) {
		return c.LROClient.GetOperation(ctx, &longrunningpb.GetOperationRequest{Name: name}, gcp.RetryOnce)
	})
	if err != nil {
		return decide.Operation{}, gcp.Advise(err, "spanner.instanceOperations.get")
	}
	metadata, result := new(instancepb.UpdateInstanceMetadata), new(instancepb.Instance)
	op := target.NewOperation(found, metadata, result)
	op.Ended, op.Size, op.Slow = target.Time(metadata.GetEndTime()), statusOf(result).Size, slow(metadata)
	return op, nil
}

func slow(metadata *instancepb.UpdateInstanceMetadata) bool {
	return metadata.GetExpectedFulfillmentPeriod() == instancepb.FulfillmentPeriod_FULFILLMENT_PERIOD_EXTENDED
}
