// Package target is how the autoscaler calls the services that it scales. Each has one package below
// this one, with its rules as a config.Product and its calls as a Target. Nothing above asks which it has.
package target

import (
	"cmp"
	"context"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/samber/lo"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Observer is what the Poller needs of a service. It only reads.
type Observer interface {
	// Survey prepares to describe the instances that entries name, all in one project, in few calls.
	Survey(ctx context.Context, entries []*config.Entry) Lookup
	// Inspect returns the resource's facts with those that cost a call of their own. After an error the facts are still
	// fit to use. If the resource may shrink, a fact that allows that is never taken from a cache.
	Inspect(ctx context.Context, r Resource, mayShrink bool) (config.Facts, error)
}

// Tracker is what a decision needs of a service. It only reads.
type Tracker interface {
	// Operation looks up a resize. An error means that the lookup failed, not the resize.
	Operation(ctx context.Context, project, name string) (decide.Operation, error)
}

// Resizer is the half of a service that changes things.
type Resizer interface {
	// Reserve sets aside the quota for one Status and one Resize, or returns quota.ErrSpent.
	Reserve(project string, scaleOut bool) error
	Status(context.Context, resource.ID) (decide.Status, error)
	// Resize asks for the decision's size, or managed minimum, and does not wait for it.
	Resize(context.Context, resource.ID, *decide.Decision) (decide.Operation, error)
}

// Target is a service's whole admin API.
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

// Missed takes a Lookup's answer, and returns the error that counts for one entry: why some or all of
// its resources were not found. It also says whether none was.
func Missed(e *config.Entry, resources []Resource, err error) (none bool, why error) {
	r, found := lo.Find(resources, func(r Resource) bool { return e.ID().Covers(r.ID) })
	switch {
	case !found:
		return true, cmp.Or[error](err, e.NoSuchCluster())
	case e.ClusterID == "" || r.Status.Condition == decide.NotReady:
		return false, err
	default:
		return false, nil
	}
}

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
	op := decide.Operation{Outcome: decide.Failed, Error: err.Error()}
	if kind := gcp.KindOf(err); kind == gcp.Exhausted {
		op.Refusal = decide.Quota
	} else if kind.Rejected() {
		op.Refusal = decide.SizeRefused
	}
	return op
}

// Time returns the zero time for an absent timestamp, where AsTime would return 1970.
func Time(stamp *timestamppb.Timestamp) time.Time {
	if stamp == nil {
		return time.Time{}
	}
	return stamp.AsTime()
}
