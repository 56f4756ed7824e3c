// Package resource names the things that are resized, and the databases that hold their state.
package resource

import (
	"cmp"
	"strings"
)

// ID names a Spanner instance, a Bigtable cluster, or a Bigtable instance as a whole.
type ID struct {
	Service, Project, Instance string
	// Cluster is empty for a whole instance.
	Cluster string
}

// Named returns the ID of a project's instance or cluster from Google's full name, which may give the project's number.
func Named(service, project, name string) ID {
	_, rest, _ := strings.Cut(name, "/instances/")
	instance, cluster, _ := strings.Cut(rest, "/clusters/")
	return ID{service, project, instance, cluster}
}

// String returns the ID as people write it: project/instance, or project/instance/cluster.
func (id ID) String() string {
	return strings.TrimSuffix(id.Project+"/"+id.Instance+"/"+id.Cluster, "/")
}

// Qualified is String with the service before it, for where two services may share a name.
func (id ID) Qualified() string {
	return id.Service + ":" + id.String()
}

// Name returns Google's full resource name.
func (id ID) Name() string {
	name := "projects/" + id.Project + "/instances/" + id.Instance
	if id.Cluster == "" {
		return name
	}
	return name + "/clusters/" + id.Cluster
}

// WithCluster returns the ID of one of the instance's clusters, or with "" that of the whole instance.
func (id ID) WithCluster(cluster string) ID {
	id.Cluster = cluster
	return id
}

// Covers reports whether other is the same resource, or one of its clusters.
func (id ID) Covers(other ID) bool {
	return id == other || id == other.WithCluster("")
}

// Compare orders IDs as reports list them.
func Compare(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Instance, b.Instance),
		cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Service, b.Service))
}
