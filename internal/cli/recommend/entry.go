package recommend

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// proposalFile is the place of every entry that is not the user's own.
const proposalFile = "(proposal).json"

// Entry is an element of a payload, as a person would write it.
type Entry struct {
	Comment    string `json:"$comment,omitzero"`
	Service    string `json:"service,omitzero"`
	ProjectID  string `json:"projectId"`
	InstanceID string `json:"instanceId"`
	ClusterID  string `json:"clusterId,omitzero"`
	DryRun     bool   `json:"dryRun,omitzero"`

	Units                  string        `json:"units,omitzero"`
	MinSize                float64       `json:"minSize,omitzero"`
	MaxSize                float64       `json:"maxSize,omitzero"`
	Method                 decide.Method `json:"scalingMethod,omitzero"`
	StepSize               float64       `json:"stepSize,omitzero"`
	OverloadStepSize       float64       `json:"overloadStepSize,omitzero"`
	CPUTarget              float64       `json:"cpuTarget,omitzero"`
	Caution                *float64      `json:"caution,omitzero"`
	ScaleOutCoolingMinutes float64       `json:"scaleOutCoolingMinutes,omitzero"`
	ScaleInCoolingMinutes  float64       `json:"scaleInCoolingMinutes,omitzero"`
	ScaleInWindowMinutes   *float64      `json:"scaleInWindowMinutes,omitzero"`
	ScaleInAtHourEnd       bool          `json:"scaleInAtHourEnd,omitzero"`
	Metrics                []metric      `json:"metrics,omitempty"`
	// Others are the user's keys that are not searched, such as schedules.
	Others jsontext.Value `json:",embed"` //nolint:staticcheck // The linter does not know this option of the JSON package.

	// Threshold is the CPU target, wherever the service keeps it.
	Threshold float64 `json:"-"`
}

// metric holds only the keys that differ from the defaults.
type metric config.Metric

func (m metric) MarshalJSON() ([]byte, error) {
	return json.Marshal(config.Metric(m), json.OmitZeroStructFields(true))
}

// Blank returns an entry with nothing but what its service requires.
func Blank(reader config.Reader, id resource.ID) (config.Entry, error) {
	e := Entry{ProjectID: id.Project, InstanceID: id.Instance, ClusterID: id.Cluster, Method: decide.Linear}
	if id.Service == config.DefaultService {
		e.Units, e.MinSize, e.MaxSize = config.ProcessingUnits, 100, 100_000
	} else {
		e.Service, e.MinSize, e.MaxSize, e.CPUTarget = id.Service, 1, 100, 65
	}
	return e.Read(reader)
}

// Read returns the entry as the Poller would read it.
func (e *Entry) Read(reader config.Reader) (config.Entry, error) {
	payload, err := json.Marshal([]*Entry{e})
	if err != nil {
		return config.Entry{}, err
	}
	read := reader.ReadJSON(proposalFile, payload)
	if problems := read.Errors(); len(problems) > 0 {
		return config.Entry{}, fmt.Errorf("%s: %s; %s", problems[0].Key, problems[0].Cause, problems[0].Fix)
	}
	return read.Entries[0], nil
}

// EntryOf returns an entry that means what the given one does.
func EntryOf(from *config.Entry) (*Entry, error) {
	e := new(Entry)
	settings, err := json.Marshal(from.Settings)
	if err == nil {
		err = json.Unmarshal(settings, e)
	}
	if from.MaxSizeDefaulted {
		e.MaxSize = 0 // Written out, the default would shrink a resource that is above it.
	}
	if from.Method != decide.Stepwise {
		e.StepSize, e.OverloadStepSize = 0, 0
	}
	builtins := from.Product.Builtins(&from.Settings)
	for _, m := range from.Metrics {
		base := config.Metric{Role: config.Role{OptIn: true}}
		if i := config.MetricIndex(builtins, m.Name); i >= 0 {
			base = builtins[i]
		}
		if written := difference(m, base.WithDefaults()); base.OptIn || written != (metric{Name: m.Name}) {
			e.Metrics = append(e.Metrics, written)
		}
	}
	return e, err
}

func difference(m, base config.Metric) metric {
	d := metric{
		Name: m.Name, Filter: unless(m.Filter, base.Filter), Scope: unless(m.Scope, base.Scope),
		Reducer: unless(m.Reducer, base.Reducer), Aligner: unless(m.Aligner, base.Aligner), Period: unless(m.Period, base.Period),
		RegionalThreshold:      unless(m.RegionalThreshold, base.RegionalThreshold),
		MultiRegionalThreshold: unless(m.MultiRegionalThreshold, base.MultiRegionalThreshold),
	}
	if *m.RegionalMargin != *base.RegionalMargin {
		d.RegionalMargin = m.RegionalMargin
	}
	if *m.MultiRegionalMargin != *base.MultiRegionalMargin {
		d.MultiRegionalMargin = m.MultiRegionalMargin
	}
	return d
}

func unless[T comparable](value, usual T) (differing T) {
	if value != usual {
		differing = value
	}
	return differing
}

// ID names what the entry covers.
func (e *Entry) ID() resource.ID {
	return (&config.Settings{Service: e.Service, ProjectID: e.ProjectID, InstanceID: e.InstanceID, ClusterID: e.ClusterID}).ID()
}

// untuned returns a live LINEAR entry with the service's own pacing.
func (e Entry) untuned(product *config.Product) Entry {
	usual := product.Units[""].Defaults
	e.Method, e.DryRun, e.StepSize, e.OverloadStepSize, e.Caution = decide.Linear, false, 0, 0, nil
	e.ScaleOutCoolingMinutes, e.ScaleInCoolingMinutes = usual.ScaleOutCoolingMinutes, usual.ScaleInCoolingMinutes
	e.ScaleInWindowMinutes, e.ScaleInAtHourEnd = nil, false
	return e
}

// The thresholds that every service accepts.
const lowestThreshold, highestThreshold = 10, 80

func (e Entry) withThreshold(terms backtest.Terms, percent float64) Entry {
	e.Threshold, e.Metrics = float64(min(max(int(percent), lowestThreshold), highestThreshold)), slices.Clone(e.Metrics)
	i := slices.IndexFunc(e.Metrics, func(m metric) bool { return m.Name == terms.Primary })
	if i < 0 {
		i, e.Metrics = 0, slices.Insert(e.Metrics, 0, metric{Name: terms.Primary})
	}
	switch m := &e.Metrics[i]; {
	case e.CPUTarget != 0:
		e.CPUTarget, m.RegionalThreshold = e.Threshold, 0
		e.Metrics = slices.DeleteFunc(e.Metrics, func(m metric) bool { return m == metric{Name: terms.Primary} })
	case terms.Regional:
		m.RegionalThreshold = e.Threshold
	default:
		m.MultiRegionalThreshold = e.Threshold
	}
	return e
}

// ceiling is the highest need of some days, from which an entry's maxSize follows.
type ceiling struct {
	// demand is the highest, and need the size that holds it, every other metric and the schedules.
	demand, need float64
	saturated    bool
}

// with returns the entry with a maxSize that leaves room to grow. Saturated minutes hid some demand, and so get more.
func (c ceiling) with(e Entry, terms backtest.Terms) *Entry {
	room := 1.5
	if c.saturated {
		room = 2
	}
	e.MaxSize = max(e.MinSize, terms.Scale.Units(max(terms.Node, terms.Holding(room*max(c.need, 100*c.demand/e.Threshold)))))
	return &e
}

func ceilingOf(c backtest.Case, terms backtest.Terms) ceiling {
	need := terms.Need(c.Trace, 0)
	for _, schedule := range c.Entry.Schedules {
		need = max(need, terms.Scale.RoundUp(schedule.MinSize))
	}
	return ceiling{demand: c.Trace.Demand.Peak(), need: float64(need), saturated: c.Trace.Saturated() > 0}
}
