package check

import (
	"context"
	"fmt"
	"io"

	bigtable "cloud.google.com/go/bigtable/admin/apiv2"
	"cloud.google.com/go/iam/apiv1/iampb"
	pubsub "cloud.google.com/go/pubsub/v2/apiv1"
	resourcemanager "cloud.google.com/go/resourcemanager/apiv3"
	database "cloud.google.com/go/spanner/admin/database/apiv1"
	instance "cloud.google.com/go/spanner/admin/instance/apiv1"
	"github.com/googleapis/gax-go/v2"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

// iamClients ask each kind of resource which permissions the caller has on it.
type iamClients struct {
	topics  *gcp.Lazy[*pubsub.TopicAdminClient]
	testers map[string]tester
}

type tester struct {
	io.Closer

	test func(context.Context, *iampb.TestIamPermissionsRequest) (*iampb.TestIamPermissionsResponse, error)
}

type iamClient interface {
	io.Closer
	TestIamPermissions(context.Context, *iampb.TestIamPermissionsRequest, ...gax.CallOption) (*iampb.TestIamPermissionsResponse, error)
}

func testerOf[C iamClient](client *gcp.Lazy[C]) tester {
	return tester{client, func(ctx context.Context, request *iampb.TestIamPermissionsRequest) (*iampb.TestIamPermissionsResponse, error) {
		return gcp.Call(ctx, client, func(ctx context.Context, c C) (*iampb.TestIamPermissionsResponse, error) {
			return c.TestIamPermissions(ctx, request, gcp.RetryOnce)
		})
	}}
}

func newIAMClients(e gcp.Endpoints) *iamClients {
	topicAdmin := gcp.NewLazy(e, gcp.PubSub, pubsub.NewTopicAdminClient)
	return &iamClients{topics: topicAdmin, testers: map[string]tester{
		projects:          testerOf(gcp.NewLazy(e, gcp.ResourceManager, resourcemanager.NewProjectsClient)),
		spannerInstances:  testerOf(gcp.NewLazy(e, gcp.Spanner, instance.NewInstanceAdminClient)),
		spannerDatabases:  testerOf(gcp.NewLazy(e, gcp.Spanner, database.NewDatabaseAdminClient)),
		bigtableInstances: testerOf(gcp.NewLazy(e, gcp.Bigtable, bigtable.NewBigtableInstanceAdminClient)),
		topics:            testerOf(topicAdmin),
	}}
}

// granted returns those of the permissions that the caller has.
func (c *iamClients) granted(ctx context.Context, on holder, permissions []string) ([]string, error) {
	reply, err := c.testers[on.kind].test(ctx, &iampb.TestIamPermissionsRequest{Resource: on.name, Permissions: permissions})
	if err != nil {
		return nil, fmt.Errorf("testing permissions: %w", err)
	}
	return reply.GetPermissions(), nil
}

func (c *iamClients) close() {
	for _, t := range c.testers {
		_ = t.Close() // It only read.
	}
}
