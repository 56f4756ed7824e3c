// Package config reads the entries of a payload. A faulty entry is refused alone, with its place, its cause and a fix.
// Files, YAML and warnings are only for commands, and are in cli/payload.
package config

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// DefaultService is the service of an entry that names none.
const DefaultService = "spanner"

// The values of Settings.Units.
const (
	Nodes           = "NODES"
	ProcessingUnits = "PROCESSING_UNITS"
)

// Entry is one valid element of a payload, with its defaults filled in.
type Entry struct {
	Settings

	// Metrics are the built-in metrics with their overrides, then the custom ones.
	Metrics []Metric `json:"metrics"`
	Place   Place    `json:"-"`

	// refusals has the Resource of each error in the input.
	refusals map[resource.ID]bool
}

// Displaced reports whether the entry is for a whole instance, and another in its payload names the cluster, and so takes its place there.
func (e *Entry) Displaced(cluster string, entries []Entry) bool {
	return e.ClusterID != cluster && slices.ContainsFunc(entries, func(other Entry) bool {
		return other.ID() == e.ID().WithCluster(cluster) && other.Place.SamePayload(e.Place) && other.DryRun == e.DryRun
	})
}

// Primary returns the metric that says how busy the resource is.
func (e *Entry) Primary() *Metric {
	return &e.Metrics[slices.IndexFunc(e.Metrics, func(m Metric) bool { return m.Kind == decide.Primary })]
}

// For returns the entry's settings, narrowed to one of the resources that it covers.
func (e *Entry) For(id resource.ID) Settings {
	s := e.Settings
	s.ClusterID = cmp.Or(id.Cluster, s.ClusterID)
	return s
}

// Covering returns those of an instance's entries that apply to one of its resources.
func Covering(id resource.ID, entries []*Entry) []*Entry {
	named := lo.FilterMap(entries, func(e *Entry, _ int) (Entry, bool) { return *e, e.ClusterID != "" && e.ID() == id })
	return lo.Filter(entries, func(e *Entry, _ int) bool { return e.ID().Covers(id) && !e.Displaced(id.Cluster, named) })
}

// Settings are the keys of an entry that travel on to the Scaler. schema.json describes each.
type Settings struct {
	Service    string `json:"service,omitzero"`
	ProjectID  string `json:"projectId"`
	InstanceID string `json:"instanceId"`
	ClusterID  string `json:"clusterId,omitzero"`

	ScalerTopic     string `json:"scalerPubSubTopic,omitzero"`
	ScalerURL       string `json:"scalerURL,omitzero"`
	DownstreamTopic string `json:"downstreamPubSubTopic,omitzero"`

	Units             string        `json:"units,omitzero"`
	MinSize           float64       `json:"minSize"`
	MaxSize           float64       `json:"maxSize"`
	Method            decide.Method `json:"scalingMethod"`
	StepSize          float64       `json:"stepSize"`
	OverloadStepSize  float64       `json:"overloadStepSize"`
	OverloadThreshold float64       `json:"overloadThreshold,omitzero"`
	ScaleInLimit      float64       `json:"scaleInLimit,omitzero"`

	ScaleOutCoolingMinutes float64 `json:"scaleOutCoolingMinutes"`
	ScaleInCoolingMinutes  float64 `json:"scaleInCoolingMinutes"`
	OverloadCoolingMinutes float64 `json:"overloadCoolingMinutes,omitzero"`
	// ScaleInWindowMinutes is nil for the default.
	ScaleInWindowMinutes *float64 `json:"scaleInWindowMinutes,omitzero"`
	ScaleInAtHourEnd     bool     `json:"scaleInAtHourEnd,omitzero"`
	// Caution is nil for the default.
	Caution *float64 `json:"caution,omitzero"`

	CPUTarget              float64 `json:"cpuTarget,omitzero"`
	StorageTargetGiB       float64 `json:"storageTargetGiB,omitzero"`
	TieredStorageTargetGiB float64 `json:"tieredStorageTargetGiB,omitzero"`

	SteerManaged   bool          `json:"steerManaged,omitzero"`
	DryRun         bool          `json:"dryRun,omitzero"`
	StateProjectID string        `json:"stateProjectId,omitzero"`
	StateDatabase  StateDatabase `json:"stateDatabase,omitzero"`
	Schedules      []Schedule    `json:"schedules,omitempty"`

	// The rest are no keys of a payload: the service's rules, and whether the user left out maxSize, and wrote units.
	Product                        *Product `json:"-"`
	MaxSizeDefaulted, UnitsWritten bool     `json:"-"`
}

// StateDatabase chooses the state store.
type StateDatabase struct {
	Name       string `json:"name,omitzero"`
	InstanceID string `json:"instanceId,omitzero"`
	DatabaseID string `json:"databaseId,omitzero"`
	// FirestoreDatabase is a key of its own, since payloads of the original set DatabaseID for Firestore to no effect.
	FirestoreDatabase string `json:"firestoreDatabase,omitzero"`
}

// ServiceName returns the entry's service, default included.
func (s *Settings) ServiceName() string {
	return cmp.Or(s.Service, DefaultService)
}

// ID names what the settings cover.
func (s *Settings) ID() resource.ID {
	return resource.ID{Service: s.ServiceName(), Project: s.ProjectID, Instance: s.InstanceID, Cluster: s.ClusterID}
}

// Instance names the whole instance, whatever the cluster.
func (s *Settings) Instance() resource.ID {
	return s.ID().WithCluster("")
}

// NamesResource reports whether the settings cover just one thing that is resized, and not all of an instance's clusters.
func (s *Settings) NamesResource() bool {
	return s.ClusterID != "" || !s.Product.Clustered()
}

// Project names the service and the project alone. Entries that share them can share calls.
func (s *Settings) Project() resource.ID {
	return resource.ID{Service: s.ServiceName(), Project: s.ProjectID}
}

// Scale returns the sizes that are valid as far as the settings alone can tell.
func (s *Settings) Scale() capacity.Scale {
	return s.Product.Units[s.Units].Scale
}

// StateLocation returns the store that holds the resource's state.
func (s *Settings) StateLocation() resource.Database {
	project, db := cmp.Or(s.StateProjectID, s.ProjectID), s.StateDatabase
	if db.Name == "spanner" {
		return resource.Database{Project: project, Instance: db.InstanceID, Name: db.DatabaseID}
	}
	return resource.Database{Project: project, Name: cmp.Or(db.FirestoreDatabase, resource.DefaultFirestore)}
}
