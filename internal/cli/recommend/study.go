package recommend

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Study judges a fleet.
type Study struct {
	Advisor
	// Configured are the user's own entries, to compare with.
	Configured []config.Entry
}

// Findings are a study's results. One failure never costs the rest.
type Findings struct {
	// Fleet has the largest savings first.
	Fleet    []*Advice
	Notes    []string
	Failures []Failure
}

// Failure is why a project or a resource was not judged.
type Failure struct {
	Name string
	Err  error
}

// Find returns entries for what the projects hold and what the user's entries name, and the findings so far.
func (s Study) Find(ctx context.Context, inventory *Inventory, projects []string) ([]config.Entry, Findings) {
	var found Findings
	var instances []resource.ID
	for _, project := range projects {
		listing := inventory.List(ctx, project)
		instances, found.Notes = append(instances, listing.Instances...), append(found.Notes, listing.Notes...)
		for _, err := range listing.Errors {
			found.Failures = append(found.Failures, Failure{project, err})
		}
	}
	entries := s.entries(instances, &found)
	return entries, found
}

// Live adds to the findings its judgement of each surveyed resource.
func (s Study) Live(ctx context.Context, inventory *Inventory, history *backtest.Survey, found Findings) (Findings, error) {
	c := collector{found: found}
	failures, err := history.Each(ctx, func(cases []backtest.Case) {
		subject := subjectOf(cases)
		subject.Until = history.End
		advice, err := s.Advise(ctx, subject)
		if err == nil {
			inventory.considerStandard(ctx, advice, subject)
		}
		c.add(subject, advice, err)
	})
	return c.findings(failures), err
}

// Offline judges traces, which backtest.Match pairs with the entries. The instances need an entry even if the user has none.
func (s Study) Offline(ctx context.Context, instances []resource.ID, traces []*trace.Trace, regional bool) (Findings, error) {
	var c collector
	cases, failures := backtest.Match(s.entries(instances, &c.found), traces, regional)
	err := backtest.EachResource(ctx, cases, func(cases []backtest.Case) {
		subject := subjectOf(cases)
		advice, err := s.Advise(ctx, subject)
		c.add(subject, advice, err)
	})
	return c.findings(failures), err
}

// entries returns the user's entries that follow the load, then a blank one for each instance that they do not cover.
func (s Study) entries(instances []resource.ID, found *Findings) []config.Entry {
	entries := slices.DeleteFunc(slices.Clone(s.Configured), func(e config.Entry) bool { return e.Method == decide.Direct })
	covered := map[resource.ID]bool{}
	for _, e := range entries {
		covered[e.ID()] = true
	}
	for _, id := range instances {
		if covered[id] {
			continue
		}
		covered[id] = true
		if e, err := Blank(s.Config, id); err != nil {
			found.Failures = append(found.Failures, Failure{id.String(), err})
		} else {
			entries = append(entries, e)
		}
	}
	return entries
}

// subjectOf takes a resource's first case, which is that of the user's first entry for it, if there is one.
func subjectOf(cases []backtest.Case) Subject {
	return Subject{Case: cases[0], Configured: cases[0].Entry.Place.File != proposalFile}
}

// collector gathers findings from several goroutines.
type collector struct {
	mu    sync.Mutex
	found Findings
}

func (c *collector) add(subject Subject, advice *Advice, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.found.Failures = append(c.found.Failures, Failure{subject.Resource().String(), err})
	} else {
		c.found.Fleet = append(c.found.Fleet, advice)
	}
}

// findings adds the failures of the resources that were never judged, and puts all in order.
func (c *collector) findings(failures []backtest.Failure) Findings {
	found := c.found
	for _, f := range failures {
		found.Failures = append(found.Failures, Failure{f.Settings.ID().String(), f.Err})
	}
	slices.SortStableFunc(found.Failures, func(a, b Failure) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(found.Fleet, func(a, b *Advice) int {
		return cmp.Or(cmp.Compare(b.MonthlySaving(), a.MonthlySaving()), resource.Compare(a.ID, b.ID))
	})
	return found
}
