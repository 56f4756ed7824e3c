package check

import (
	"fmt"
	"strings"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
)

// role is a set of permissions that is needed on one resource.
type role struct {
	neededBy    component
	permissions []string
	// predefined is a role of Google's that has them, and gives no access to a scaled database's data.
	predefined string
}

// roles are those of terraform/modules/access/roles.tf, by the same names. A test compares the two.
var roles = map[string]role{
	"metrics_reader":  {asPoller, []string{"monitoring.timeSeries.list"}, "roles/monitoring.viewer"},
	"counters_writer": {asBoth, []string{"monitoring.metricDescriptors.create", "monitoring.timeSeries.create"}, "roles/monitoring.metricWriter"},

	"spanner_lister":  {asPoller, []string{"spanner.instanceConfigs.get", "spanner.instances.list"}, "roles/spanner.viewer"},
	"spanner_poller":  {asPoller, []string{"spanner.databases.list", "spanner.instances.get"}, "roles/spanner.viewer"},
	"spanner_watcher": {asScaler, []string{"spanner.instanceOperations.get", "spanner.instances.get"}, ""},
	"spanner_resizer": {asScaler, []string{"spanner.instances.update"}, ""},

	"bigtable_lister":  {asPoller, []string{"bigtable.clusters.list"}, "roles/bigtable.viewer"},
	"bigtable_poller":  {asPoller, []string{"bigtable.instances.get"}, "roles/bigtable.viewer"},
	"bigtable_watcher": {asScaler, []string{"bigtable.clusters.get", "bigtable.instances.get"}, "roles/bigtable.viewer"},
	"bigtable_resizer": {asScaler, []string{"bigtable.clusters.update"}, ""},

	"firestore_state": {asScaler, []string{"datastore.entities.create", "datastore.entities.get", "datastore.entities.update"}, "roles/datastore.user"},
	"spanner_state": {asScaler, []string{
		"spanner.databases.beginOrRollbackReadWriteTransaction", "spanner.databases.beginReadOnlyTransaction",
		"spanner.databases.read", "spanner.databases.write", "spanner.sessions.create",
	}, "roles/spanner.databaseUser"},

	// Terraform grants Google's role for these two.
	"message_publisher": {asPoller, []string{publish}, "roles/pubsub.publisher"},
	"event_publisher":   {asScaler, []string{publish}, "roles/pubsub.publisher"},
}

const publish = "pubsub.topics.publish"

// holder is a resource that has an IAM policy.
type holder struct {
	// kind is how gcloud calls such resources.
	kind string
	// name is Google's full resource name.
	name string
}

const (
	projects          = "projects"
	spannerInstances  = "spanner instances"
	spannerDatabases  = "spanner databases"
	bigtableInstances = "bigtable instances"
	topics            = "pubsub topics"
)

func projectHolder(id string) holder {
	return holder{projects, "projects/" + id}
}

func (h holder) project() string {
	return strings.Split(h.name, "/")[1]
}

// need is a role that is needed on a resource.
type need struct {
	on   holder
	role string
	// conditional says that Terraform grants it with a condition on a resource below, which IAM cannot be asked about.
	conditional bool
}

// needsOf lists what an entry needs. counters is the project that the counters go to, if that is known.
func needsOf(e *config.Entry, counters string) []need {
	service, project := e.ServiceName(), projectHolder(e.ProjectID)
	instance := holder{service + " instances", e.Instance().Name()}
	needs := []need{
		{on: project, role: "metrics_reader"},
		{on: project, role: service + "_lister"},
		{on: instance, role: service + "_poller"},
		{on: instance, role: service + "_watcher"},
	}
	if !e.DryRun {
		needs = append(needs, need{on: instance, role: service + "_resizer", conditional: e.ClusterID != ""})
	}
	if store := e.StateLocation(); store.InSpanner() {
		needs = append(needs, need{on: holder{spannerDatabases, store.String()}, role: "spanner_state"})
	} else {
		needs = append(needs, need{on: projectHolder(store.Project), role: "firestore_state", conditional: true})
	}
	if e.DownstreamTopic != "" {
		needs = append(needs, need{on: holder{topics, e.DownstreamTopic}, role: "event_publisher"})
	}
	if e.ScalerTopic != "" {
		topic := holder{topics, e.ScalerTopic}
		needs, counters = append(needs, need{on: topic, role: "message_publisher"}), topic.project()
	}
	if counters != "" {
		needs = append(needs, need{on: projectHolder(counters), role: "counters_writer"})
	}
	return needs
}

// grant returns the commands that meet the need.
func (n need) grant(member string) string {
	var create string
	granted, project := roles[n.role].predefined, n.on.project()
	if granted == "" {
		// The name differs from Terraform's, so that a later apply can still make its own.
		create = fmt.Sprintf("gcloud iam roles create %s --project %s --permissions %s; ", n.role, project, strings.Join(roles[n.role].permissions, ","))
		granted = "projects/" + project + "/roles/" + n.role
	}
	parts := strings.Split(n.on.name, "/")
	where := parts[len(parts)-1]
	if n.on.kind == spannerDatabases {
		where += " --instance " + parts[3]
	}
	if n.on.kind != projects {
		where += " --project " + project
	}
	return fmt.Sprintf("%sgcloud %s add-iam-policy-binding %s --member %s --role %s", create, n.on.kind, where, member, granted)
}
