// Package target is the seam between the autoscaler and the products that it
// scales. Each product is one package below this one; nothing above asks which it has.
package target

import (
	"context"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Observer is what the Poller needs of a product. It only reads.
type Observer interface {
	// Survey prepares to describe the instances that entries name, all in one project, in few calls.
	Survey(ctx context.Context, entries []*config.Entry) Lookup
	// Inspect returns the resource's facts with those that cost a call of their own. Given a spec and readings,
	// it looks up only what could change the decision. After an error the facts are still fit to use.
	Inspect(ctx context.Context, r Resource, spec *observe.Spec, readings *observe.Readings) (config.Facts, error)
}

// Tracker is what a decision needs of a product. It only reads.
type Tracker interface {
	// Operation looks up a resize. An error means that the lookup failed, not the resize.
	Operation(ctx context.Context, project, name string) (decide.Operation, error)
}

// Resizer is the half of a product that changes things.
type Resizer interface {
	// Admit reserves the quota for one Status and one Resize, or returns quota.ErrSpent.
	Admit(project string, scaleOut bool) error
	Status(context.Context, resource.ID) (decide.Status, error)
	// Resize asks for the decision's size, or managed minimum, and does not wait for it.
	Resize(context.Context, resource.ID, *decide.Decision) (decide.Operation, error)
}

// Target is a whole product.
type Target interface {
	Observer
	Tracker
	Resizer
	Close() error
}

// Resource is one thing that can be resized.
type Resource struct {
	ID     resource.ID
	Status decide.Status
	Facts  config.Facts
}

// Lookup returns the resources of one surveyed instance. It is safe for concurrent use.
// An error beside some resources means that there may be others.
type Lookup func(instance resource.ID) ([]Resource, error)

// NewOperation reads what all of Google's long-running operations have in common, and fills in the
// service's own metadata and result. Either may be absent, which leaves its fields unknown.
func NewOperation(found *longrunningpb.Operation, metadata, result proto.Message) (op decide.Operation) {
	_, _ = found.GetMetadata().UnmarshalTo(metadata), found.GetResponse().UnmarshalTo(result)
	if err := status.ErrorProto(found.GetError()); err != nil {
		return Failure(err)
	} else if found.GetDone() {
		op.Outcome = decide.Succeeded
	}
	return op
}

// Failure describes a resize that the service refused, at once or by failing its operation.
func Failure(err error) decide.Operation {
	refusals := map[gcp.Kind]decide.Reason{gcp.Exhausted: decide.Quota, gcp.Invalid: decide.SizeRefused, gcp.Unmet: decide.SizeRefused}
	return decide.Operation{Outcome: decide.Failed, Error: err.Error(), Refusal: refusals[gcp.KindOf(err)]}
}

// Time returns the zero time for an absent timestamp, where AsTime would return 1970.
func Time(stamp *timestamppb.Timestamp) time.Time {
	if stamp == nil {
		return time.Time{}
	}
	return stamp.AsTime()
}
