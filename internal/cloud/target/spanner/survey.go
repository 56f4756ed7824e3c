package spanner

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	instance "cloud.google.com/go/spanner/admin/instance/apiv1"
	"cloud.google.com/go/spanner/admin/instance/apiv1/instancepb"
	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

const (
	// fewInstances are cheaper to get one by one than to list among the project's others.
	fewInstances = 3
	pageSize     = 1000
)

// topology is what an instance configuration says of its regions.
type topology struct {
	regional bool
	// regions are those that take writes. It is nil if the configuration was not read.
	regions []string
}

// Survey implements target.Observer.
func (a *Admin) Survey(ctx context.Context, entries []*config.Entry) target.Lookup {
	project := entries[0].ProjectID
	listed := sync.OnceValues(func() (map[string]*instancepb.Instance, error) {
		if len(entries) <= fewInstances {
			return nil, nil
		}
		return a.list(ctx, project)
	})
	// A configuration that cannot be read is tried once a poll, not once an instance.
	var topologies sync.Map
	return func(id resource.ID) ([]target.Resource, error) {
		all, err := listed()
		found := all[id.Instance]
		if found == nil {
			// Listing may not be permitted, and it leaves out what it cannot reach.
			if gcp.KindOf(err) != gcp.Exhausted {
				err = a.budget.Take(project, 1, ceilingForGets)
			}
			if err != nil {
				return nil, fmt.Errorf("reading the instance: %w", err)
			} else if found, err = a.get(ctx, id); err != nil {
				return nil, err
			}
		}
		readOnce, _ := topologies.LoadOrStore(found.GetConfig(), sync.OnceValues(func() (topology, error) { return a.topology(ctx, project, found.GetConfig()) }))
		t, err := readOnce.(func() (topology, error))()
		if err != nil {
			return nil, err
		}
		f := &facts{Regional: t.regional, regions: t.regions, Configuration: path.Base(found.GetConfig())}
		if edition := found.GetEdition(); edition != instancepb.Instance_EDITION_UNSPECIFIED {
			f.Edition = edition.String()
		}
		return []target.Resource{{ID: id, Status: statusOf(found), Facts: f}}, nil
	}
}

func (a *Admin) list(ctx context.Context, project string) (map[string]*instancepb.Instance, error) {
	all, err := readPages(ctx, a, a.instances, project, ceilingForLists, func(ctx context.Context, c *instance.InstanceAdminClient, token string) ([]*instancepb.Instance, string, error) {
		return c.ListInstances(ctx, &instancepb.ListInstancesRequest{Parent: "projects/" + project}, gcp.RetryOnce).InternalFetch(pageSize, token)
	})
	return lo.KeyBy(all, func(found *instancepb.Instance) string { return path.Base(found.GetName()) }), err
}

// topology reads a configuration, unless its name says enough. Only a custom one cannot do without.
func (a *Admin) topology(ctx context.Context, project, name string) (topology, error) {
	if namedRegional(name) {
		return topology{regional: true}, nil
	}
	t, err := a.topologies.Get(name, func() (topology, error) {
		found, err := read(ctx, a, a.instances, project, ceilingForLists, func(ctx context.Context, c *instance.InstanceAdminClient) (*instancepb.InstanceConfig, error) {
			return c.GetInstanceConfig(ctx, &instancepb.GetInstanceConfigRequest{Name: name}, gcp.RetryOnce)
		})
		return topologyOf(found), err
	})
	if err != nil && strings.HasPrefix(path.Base(name), "custom-") {
		return t, fmt.Errorf("reading the instance's configuration: %w", gcp.Advise(err, "spanner.instanceConfigs.get"))
	}
	return t, nil
}

func topologyOf(c *instancepb.InstanceConfig) topology {
	t := topology{regional: c.GetQuorumType() == instancepb.InstanceConfig_REGION}
	if c.GetQuorumType() == instancepb.InstanceConfig_QUORUM_TYPE_UNSPECIFIED {
		t.regional = namedRegional(c.GetBaseConfig())
	}
	for _, replica := range c.GetReplicas() {
		if replica.GetType() == instancepb.ReplicaInfo_READ_WRITE && !slices.Contains(t.regions, replica.GetLocation()) {
			t.regions = append(t.regions, replica.GetLocation())
		}
	}
	return t
}

func namedRegional(configName string) bool {
	return strings.HasPrefix(path.Base(configName), "regional-")
}
