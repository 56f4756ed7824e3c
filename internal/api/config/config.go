package config

import (
	"slices"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Config is what one input holds: the entries that can run, and the problems of the rest.
type Config struct {
	Entries  []Entry
	Problems []Problem
	// Skipped are warnings about the parts of the input that were left out on purpose.
	Skipped []Problem
}

// Errors returns the problems that stop something from running.
func (c *Config) Errors() []Problem {
	return slices.DeleteFunc(slices.Clone(c.Problems), func(p Problem) bool { return p.Warning })
}

// RefuseFaulty refuses the entries in which check finds a fault.
func (c *Config) RefuseFaulty(check func(*Entry) []Fault) {
	c.Entries = slices.DeleteFunc(c.Entries, func(e Entry) bool {
		faults := check(&e)
		for _, f := range faults {
			c.Problems = append(c.Problems, e.Problem(f))
		}
		return faults != nil
	})
	c.MarkRefusals()
}

// MarkRefusals tells each entry what else was refused, so that a typo cannot lift a refused entry's floor.
func (c *Config) MarkRefusals() {
	refused := map[resource.ID]bool{}
	for _, p := range c.Errors() {
		id := p.Resource
		id.Service = "" // A refused entry may have that wrong too.
		refused[id] = true
	}
	if len(refused) == 0 {
		return
	}
	for i := range c.Entries {
		c.Entries[i].refusals = refused
	}
}

// SiblingRefused reports whether a refused part of the input may have been meant for the cluster, or for its whole instance.
func (e *Entry) SiblingRefused(cluster string) bool {
	instance := resource.ID{Project: e.ProjectID, Instance: e.InstanceID}
	return e.refusals[resource.ID{}] || e.refusals[instance] || e.refusals[instance.WithCluster(cluster)]
}
