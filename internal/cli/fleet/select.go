package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Selector chooses among the resources of a config. The zero value chooses them all.
type Selector struct {
	// Names are instances, clusters or projects, or globs of them. Each must match something.
	Names []string
	// Projects, if there are any, limit the choice to those projects. They may be globs too.
	Projects []string
}

// Selection is the part of a config that a Selector chose. Its problems are those that may bear on that part.
type Selection struct {
	config.Config

	// patterns is nil if every cluster of the entries is chosen.
	patterns []pattern
}

// ErrNoMatch marks a name or a project that chooses nothing.
var ErrNoMatch = errors.New("no entry of the config matches")

// UsageError is a request that is wrong in itself, or could mean two things.
type UsageError struct{ error }

func misuse(format string, args ...any) error {
	return UsageError{fmt.Errorf(format, args...)}
}

// Select returns the entries that the selector chooses, each narrowed to a cluster if it names one.
func Select(services config.Reader, c config.Config, s Selector) (Selection, error) {
	if len(s.Names)+len(s.Projects) == 0 {
		return Selection{Config: c}, nil
	}
	// A refused entry can be chosen too, so that its error is shown.
	known := candidates{services: services, errors: c.Errors()}
	for i := range c.Entries {
		known.ids = append(known.ids, c.Entries[i].ID())
	}
	for _, p := range known.errors {
		if p.Resource != (resource.ID{}) {
			known.ids = append(known.ids, p.Resource)
		}
	}

	var projects []pattern
	for _, project := range s.Projects {
		found, err := known.resolve("projects/" + strings.TrimPrefix(project, "projects/"))
		if err != nil {
			return Selection{}, err
		}
		projects = append(projects, found)
	}
	inProjects := func(id resource.ID) bool { return projects == nil || known.matchAny(projects, id) }
	known.ids = slices.DeleteFunc(known.ids, func(id resource.ID) bool { return !inProjects(id) })

	var chosen Selection
	for _, name := range s.Names {
		found, err := known.resolve(name)
		if err != nil {
			return Selection{}, err
		}
		chosen.patterns = append(chosen.patterns, found)
	}
	chooses := func(id resource.ID) bool {
		return inProjects(id) && (chosen.patterns == nil || known.matchAny(chosen.patterns, id))
	}
	for _, e := range c.Entries {
		if chooses(e.ID()) {
			chosen.Entries = append(chosen.Entries, chosen.narrowed(e, c.Entries)...)
		}
	}
	unrelated := func(p config.Problem) bool { return p.Resource != resource.ID{} && !chooses(p.Resource) }
	chosen.Problems, chosen.Skipped = slices.DeleteFunc(slices.Clone(c.Problems), unrelated), slices.DeleteFunc(slices.Clone(c.Skipped), unrelated)
	return chosen, nil
}

// narrowed returns an entry for a whole instance as one for each cluster, if only named clusters of it are chosen.
func (s *Selection) narrowed(e config.Entry, all []config.Entry) []config.Entry {
	if s.patterns == nil || e.ClusterID != "" {
		return []config.Entry{e}
	}
	var clusters []config.Entry
	for _, p := range s.patterns {
		switch {
		case !p.matches(e.ID()):
		case isGlob(p.Cluster):
			return []config.Entry{e}
		case !e.Displaced(p.Cluster, all):
			one := e
			one.ClusterID = p.Cluster
			clusters = append(clusters, one)
		}
	}
	return clusters
}

// Covers reports whether a resource that was found for one of the entries is chosen. A glob may leave out some clusters.
func (s *Selection) Covers(id resource.ID) bool {
	return s.patterns == nil || slices.ContainsFunc(s.patterns, func(p pattern) bool { return p.matches(id) })
}

// Instances returns how many instances are chosen.
func (s *Selection) Instances() int {
	instances := map[resource.ID]bool{}
	for i := range s.Entries {
		instances[s.Entries[i].Instance()] = true
	}
	return len(instances)
}

// Names lists what is chosen, in order.
func (s *Selection) Names() []string {
	names := make([]string, len(s.Entries))
	for i := range s.Entries {
		names[i] = s.Entries[i].ID().Qualified()
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pattern is an ID whose parts are globs.
type pattern resource.ID

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

// matches takes a part that the ID leaves open, such as the cluster of a whole instance, to match.
func (p pattern) matches(id resource.ID) bool {
	match := func(glob, part string) bool {
		matched, _ := path.Match(glob, part) // resolve has checked the glob.
		return matched || part == ""
	}
	return match(p.Service, id.Service) && match(p.Project, id.Project) && match(p.Instance, id.Instance) && match(p.Cluster, id.Cluster)
}

// candidates are the resources that a name may mean.
type candidates struct {
	services config.Reader
	ids      []resource.ID
	errors   []config.Problem
}

func (c *candidates) match(p pattern, id resource.ID) bool {
	service, known := c.services[id.Service]
	return p.matches(id) && (p.Cluster == "*" || !known || service.Clustered())
}

func (c *candidates) matchAny(patterns []pattern, id resource.ID) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return c.match(p, id) })
}

// resolve returns the first reading of a name that matches something.
func (c *candidates) resolve(name string) (pattern, error) {
	if _, err := path.Match(name, ""); err != nil {
		return pattern{}, misuse("%q is not a valid glob; close each [", name)
	}
	var matching []pattern
	// A plain name must mean one instance, under any reading.
	instances := map[string]bool{}
	for _, p := range c.readings(name) {
		for _, id := range c.ids {
			if !c.match(p, id) {
				continue
			}
			matching = append(matching, p)
			if p.Instance != "*" && !isGlob(name) {
				id.Service = cmp.Or(id.Service, config.DefaultService)
				instances[id.WithCluster("").Qualified()] = true
			}
		}
	}
	switch {
	case matching == nil:
		return pattern{}, c.noMatch(name)
	case len(instances) > 1:
		return pattern{}, misuse("%q could mean %s; name one of them", name, strings.Join(slices.Sorted(maps.Keys(instances)), " or "))
	}
	return matching[0], nil
}

// readings returns what a name could mean, the likeliest first.
func (c *candidates) readings(name string) []pattern {
	service := "*"
	if before, rest, found := strings.Cut(name, ":"); found && c.services[before] != nil {
		service, name = before, rest
	}
	as := func(project, instance, cluster string) pattern {
		return pattern{Service: service, Project: project, Instance: instance, Cluster: cluster}
	}
	var readings []pattern
	parts := strings.Split(name, "/")
	switch n := len(parts); {
	case slices.Contains(parts[:max(1, n-1)], ""):
	case n == 1:
		readings = append(readings, as("*", name, "*"))
		for _, id := range c.ids {
			if id.Cluster == name {
				readings = append(readings, as(id.Project, id.Instance, name))
			}
		}
		readings = append(readings, as(name, "*", "*"))
	case n == 2 && parts[0] == "projects":
		readings = append(readings, as(parts[1], "*", "*"))
	case n == 2:
		readings = append(readings, as(parts[0], cmp.Or(parts[1], "*"), "*"), as("*", parts[0], cmp.Or(parts[1], "*")))
	case n == 3:
		readings = append(readings, as(parts[0], parts[1], cmp.Or(parts[2], "*")))
	case n == 4 && parts[0] == "projects" && parts[2] == "instances":
		readings = append(readings, as(parts[1], parts[3], "*"))
	case n == 6 && parts[0] == "projects" && parts[2] == "instances" && parts[4] == "clusters":
		readings = append(readings, as(parts[1], parts[3], parts[5]))
	}
	return readings
}

// noMatch returns the error for a name that matches nothing, with the nearest that do.
func (c *candidates) noMatch(name string) error {
	const suggestions, longestName = 3, 200
	typed, onlyProjects := strings.CutPrefix(name[:min(len(name), longestName)], "projects/")
	distances := map[string]int{}
	consider := func(suggestion string, spellings ...string) {
		for _, spelling := range spellings {
			distance := levenshtein.ComputeDistance(strings.ToLower(typed), spelling)
			if best, seen := distances[suggestion]; !seen || distance < best {
				distances[suggestion] = distance
			}
		}
	}
	for _, id := range c.ids {
		if !strings.Contains(typed, "/") {
			consider(id.Project+"/*", id.Project)
		}
		if !onlyProjects || strings.Contains(typed, "/") {
			consider(id.String(), id.String(), id.Instance)
		}
	}
	nearest := slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b)) })
	nearest = slices.DeleteFunc(slices.Clone(nearest), func(other string) bool { return distances[other] > distances[nearest[0]]+suggestions })

	err := fmt.Errorf("%w %q", ErrNoMatch, name)
	if len(nearest) > 0 {
		err = fmt.Errorf("%w; did you mean %s?", err, strings.Join(nearest[:min(len(nearest), suggestions)], " or "))
	}
	if len(c.errors) > 0 {
		err = fmt.Errorf("%w (the config has errors, the first being %w)", err, c.errors[0])
	}
	return err
}
