package config

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// ProjectScope is the scope of a metric that comes from outside the instance.
const ProjectScope = "project"

// Metric says what to read from Cloud Monitoring, and the value to aim for.
type Metric struct {
	Name    string  `json:"name"`
	Filter  string  `json:"filter"`
	Scope   string  `json:"scope"`
	Reducer string  `json:"reducer"`
	Aligner string  `json:"aligner"`
	Period  float64 `json:"period"`

	RegionalThreshold      float64  `json:"regional_threshold"`
	MultiRegionalThreshold float64  `json:"multi_regional_threshold"`
	RegionalMargin         *float64 `json:"regional_margin"`
	MultiRegionalMargin    *float64 `json:"multi_regional_margin"`

	Role `json:"-"`
}

// Role is what a metric means to its product. Of a custom metric, only the Kind is set.
type Role struct {
	Kind    decide.Kind
	Builtin bool
	// Strict leaves no margin above the threshold.
	Strict bool
	// OptIn metrics are used only by entries that name them.
	OptIn bool
	// IsSize says that its values are sizes, not percentages.
	IsSize bool
	// CPUType is the part of the filter that makes it a share of total CPU. Only while a user's filter keeps that can total CPU stand in.
	CPUType string
}

// RoleOf returns the role that a metric's name and scope give it.
func RoleOf(builtins []Metric, name, scope string) Role {
	if i := MetricIndex(builtins, name); i >= 0 {
		return builtins[i].Role
	} else if scope == ProjectScope {
		return Role{Kind: decide.Signal}
	}
	return Role{Kind: decide.Utilization}
}

// MetricIndex returns the place of the named metric, or -1.
func MetricIndex(metrics []Metric, name string) int {
	return slices.IndexFunc(metrics, func(m Metric) bool { return m.Name == name })
}

const defaultMargin = 5.0

var metricDefaults = Metric{
	Reducer: "REDUCE_SUM", Aligner: "ALIGN_MAX", Period: 60,
	RegionalMargin: new(defaultMargin), MultiRegionalMargin: new(defaultMargin),
}

// WithDefaults returns the metric with the defaults of the keys that it leaves out.
func (m Metric) WithDefaults() Metric {
	return m.over(metricDefaults)
}

func (m Metric) over(base Metric) Metric {
	return Metric{
		Name:                   m.Name,
		Role:                   cmp.Or(m.Role, base.Role),
		Filter:                 cmp.Or(m.Filter, base.Filter),
		Scope:                  cmp.Or(m.Scope, base.Scope),
		Reducer:                cmp.Or(m.Reducer, base.Reducer),
		Aligner:                cmp.Or(m.Aligner, base.Aligner),
		Period:                 cmp.Or(m.Period, base.Period),
		RegionalThreshold:      cmp.Or(m.RegionalThreshold, base.RegionalThreshold),
		MultiRegionalThreshold: cmp.Or(m.MultiRegionalThreshold, base.MultiRegionalThreshold),
		RegionalMargin:         cmp.Or(m.RegionalMargin, base.RegionalMargin),
		MultiRegionalMargin:    cmp.Or(m.MultiRegionalMargin, base.MultiRegionalMargin),
	}
}

// Target returns the metric's target for a topology. The threshold is 0 if it has none.
func (m Metric) Target(regional bool) decide.Target {
	t := decide.Target{Name: m.Name, Kind: m.Kind, Builtin: m.Builtin, Strict: m.Strict, Period: m.AlignmentPeriod()}
	if t.Threshold, t.Margin = m.MultiRegionalThreshold, *m.MultiRegionalMargin; regional {
		t.Threshold, t.Margin = m.RegionalThreshold, *m.RegionalMargin
	}
	return t
}

// AlignmentPeriod returns the period as a duration.
func (m Metric) AlignmentPeriod() time.Duration {
	return time.Duration(m.Period * float64(time.Second))
}

// resolveMetrics merges an entry's metrics into the service's own, by name.
func resolveMetrics(written, builtins []Metric) ([]Metric, []Fault) {
	resolved := make([]Metric, 0, len(builtins)+len(written))
	for _, b := range builtins {
		if !b.OptIn || MetricIndex(written, b.Name) >= 0 {
			resolved = append(resolved, b.WithDefaults())
		}
	}
	for _, m := range written {
		m.Role = RoleOf(builtins, m.Name, m.Scope)
		if i := MetricIndex(resolved, m.Name); i >= 0 {
			resolved[i] = m.over(resolved[i])
		} else {
			resolved = append(resolved, m.WithDefaults())
		}
	}

	var faults []Fault
	for i, m := range written {
		own := checkMetric(resolved[MetricIndex(resolved, m.Name)], builtins)
		if slices.ContainsFunc(written[:i], func(other Metric) bool {
			return other.Name == m.Name && !reflect.DeepEqual(m.over(other), other.over(m))
		}) {
			own = append(own, Refuse("name", fmt.Sprintf("%q is given twice, with different values", m.Name), "keep one, or give each metric its own name"))
		}
		faults = append(faults, Within("metrics", i, own...)...)
	}
	return resolved, faults
}

func checkMetric(m Metric, builtins []Metric) []Fault {
	switch {
	case m.Filter == "":
		names := lo.Map(builtins, func(b Metric, _ int) string { return b.Name })
		fix := "add a filter, or use a built-in name: " + strings.Join(names, ", ")
		if meant, ok := closest(m.Name, names); ok {
			fix = fmt.Sprintf("did you mean the built-in %q? If not, add a filter", meant)
		}
		return []Fault{Refuse("name", fmt.Sprintf("custom metric %q has no filter", m.Name), fix)}
	case m.RegionalThreshold == 0 && m.MultiRegionalThreshold == 0 && !m.Builtin:
		return []Fault{Refuse("name", fmt.Sprintf("custom metric %q has no threshold", m.Name),
			"add regional_threshold, or multi_regional_threshold for a dual-region or multi-region instance")}
	case m.Scope == ProjectScope && m.Builtin:
		return []Fault{Refuse("scope", "a built-in metric always measures its own instance", "remove scope, or give the metric a new name")}
	case m.Aligner == "ALIGN_NONE" && m.Reducer != "REDUCE_NONE":
		return []Fault{Refuse("aligner", "Cloud Monitoring cannot reduce series that are not aligned", "choose an aligner, or set reducer to REDUCE_NONE")}
	}
	if cause := unsafeToJoin(m.Filter); cause != "" {
		return []Fault{Refuse("filter", cause, `write a whole filter, such as metric.type="…" AND metric.labels.key="…"`)}
	}
	return nil
}

var (
	quotedText       = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	danglingOperator = regexp.MustCompile(`(?i)^\s*(OR|AND)\b|\b(OR|AND|NOT)\s*$|^\s*$`)
)

// unsafeToJoin says why a filter could change the meaning of the clauses that scope it, if it could.
func unsafeToJoin(filter string) string {
	switch bare := quotedText.ReplaceAllString(filter, "s"); {
	case strings.ContainsAny(bare, "“”"):
		return "it has curly quotes where straight ones are needed"
	case strings.Contains(bare, `"`):
		return "a quote is not closed"
	case !balanced(bare):
		return "its brackets do not match"
	case danglingOperator.MatchString(bare):
		return "it is blank, or begins or ends with an operator"
	default:
		return ""
	}
}

func balanced(text string) bool {
	depth := 0
	for _, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}
