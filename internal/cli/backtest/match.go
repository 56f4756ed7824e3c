package backtest

import (
	"fmt"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/billing"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Match pairs each entry with the traces of what it covers. A trace that names no resource goes with every entry.
// One without facts is taken to be of a resource that is regional or not as given.
func Match(entries []config.Entry, traces []*trace.Trace, regional bool) (cases []Case, failures []Failure) {
	for i := range entries {
		e, found := &entries[i], false
		for _, t := range traces {
			unnamed := t.Resource == resource.ID{}
			if !unnamed && !e.ID().Covers(t.Resource) {
				continue
			}
			if found = true; !unnamed && e.Displaced(t.Resource.Cluster, entries) {
				continue
			}
			if c, err := pair(e, t, regional); err != nil {
				failures = append(failures, Failure{&e.Settings, err})
			} else {
				cases = append(cases, c)
			}
		}
		if !found {
			failures = append(failures, Failure{&e.Settings, fmt.Errorf(
				"the trace has no rows for it, and starts with %s; name that, or remove the resource column", traces[0].Resource.Qualified())})
		}
	}
	return cases, failures
}

func pair(e *config.Entry, t *trace.Trace, regional bool) (Case, error) {
	known := t.Facts
	if known == nil {
		known = fmt.Appendf(nil, `{"regional": %t}`, regional)
	}
	facts, err := e.Product.ParseFacts(known)
	if err != nil {
		return Case{}, fmt.Errorf("the trace's facts are not as --save wrote them: %w; empty that column", err)
	}
	if t, err = t.In(billing.NodeOf(e.Product)); err != nil {
		return Case{}, err
	}
	return newCase(e, facts, t), nil
}
