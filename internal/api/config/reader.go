package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/samber/lo"
	"github.com/samber/lo/parallel"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// The limits of one input.
const (
	MaxBytes   = 10_000_000
	MaxEntries = 20_000
)

// mostFaults is how many problems of one entry are reported. Past the first detailedEntries of an input, only one is.
const mostFaults, detailedEntries = 20, 1000

// Reader reads payloads for the services that it knows, by name.
type Reader map[string]*Product

// Element is one entry of a payload as it was written, in any format.
type Element interface {
	// Value returns it as JSON's types. With faults, it is as much as could be read.
	Value() (any, []Fault)
	// Line returns the file's line of the key at path, or of the nearest thing around it that exists.
	Line(path []string) int
}

// Placed is an element with its place, but for the line.
type Placed struct {
	Element

	Place Place
}

// ReadJSON reads one payload, as the Poller function gets it.
func (r Reader) ReadJSON(name string, data []byte) Config {
	elements, problem := []Element(nil), TooLarge()
	if len(data) <= MaxBytes {
		elements, problem = SplitJSON(Text(data), 0)
	}
	if problem != nil {
		problem.File = name
		return Config{Problems: []Problem{*problem}}
	}
	c := r.ReadElements(lo.Map(elements, func(e Element, i int) Placed { return Placed{e, Place{File: name, Entry: i + 1}} }))
	c.MarkRefusals()
	return c
}

// ReadElements checks each element, and keeps their order. That is a good part of a fleet's poll, so every processor takes a share.
func (r Reader) ReadElements(elements []Placed) Config {
	shares := parallel.Map(lo.Chunk(elements, len(elements)/runtime.GOMAXPROCS(0)+1), func(own []Placed, _ int) Config {
		share, templates := Config{Entries: make([]Entry, 0, len(own))}, map[string]Entry{}
		for _, e := range own {
			r.add(&share, e.Element, e.Place, templates)
		}
		return share
	})
	c := Config{Entries: make([]Entry, 0, len(elements))}
	for _, share := range shares {
		c.Entries, c.Problems = append(c.Entries, share.Entries...), append(c.Problems, share.Problems...)
	}
	return c
}

// add appends an element to the config's entries, or if it is refused, its problems.
func (r Reader) add(c *Config, e Element, place Place, templates map[string]Entry) {
	var entry Entry
	value, faults := e.Value()
	if faults == nil {
		entry, faults = r.entry(tidy(value, entrySchema()), templates)
	}
	if faults == nil {
		place.Line = e.Line(nil)
		entry.Place = place
		c.Entries = append(c.Entries, entry)
		return
	}

	// Finding a fault's line takes a pass over the entry. The shallowest errors are kept, since a limit is among them.
	slices.SortFunc(faults, func(a, b Fault) int { return cmp.Or(len(a.Path)-len(b.Path), slices.Compare(a.Path, b.Path)) })
	members, _ := value.(map[string]any)
	written := resource.ID{Project: text(members, "projectId"), Instance: text(members, "instanceId"), Cluster: text(members, "clusterId")}
	first, subject := len(c.Problems), r.certainResource(members, faults)
	if place.Entry > detailedEntries {
		faults = faults[:1]
	}
	for _, f := range faults[:min(len(faults), mostFaults)] {
		place.Line = e.Line(f.Path)
		problem := f.at(place, written)
		problem.Resource = subject
		c.Problems = append(c.Problems, problem)
	}
	slices.SortStableFunc(c.Problems[first:], func(a, b Problem) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Key, b.Key)) })
}

// mostTemplates bounds the entries that are kept to be copied.
const mostTemplates = 256

// entry checks and completes one entry. Most of a fleet's differ only in their instance,
// so those are copied from a template, and share their slices.
func (r Reader) entry(value any, templates map[string]Entry) (entry Entry, faults []Fault) {
	instance, rest := splitInstance(value)
	if template, ok := templates[rest]; ok {
		template.InstanceID = instance
		return template, nil
	}
	if entry, faults = r.decode(value); faults == nil {
		entry.Metrics, faults = resolveMetrics(entry.Metrics, entry.Product.Builtins(&entry.Settings))
	}
	if faults == nil && rest != "" && len(templates) < mostTemplates {
		templates[rest] = entry
	}
	return entry, faults
}

// splitInstance returns an entry's instanceId, and the rest of it as JSON. Both are empty unless the ID is valid.
func splitInstance(value any) (instance, rest string) {
	const key = "instanceId"
	members, _ := value.(map[string]any)
	if instance = text(members, key); child(entrySchema(), key).Validate(instance) != nil {
		return "", ""
	}
	delete(members, key)
	data, _ := json.Marshal(members, json.Deterministic(true)) // It was read from JSON.
	members[key] = instance
	return instance, string(data)
}

// Settings reads the settings that a message carries, by the same rules as an entry. It ignores other keys.
func (r Reader) Settings(message jsontext.Value) (Settings, error) {
	var members map[string]any
	if err := json.Unmarshal(message, &members); err != nil {
		return Settings{}, fmt.Errorf("it is not a JSON object: %w", err)
	}
	maps.DeleteFunc(members, func(key string, _ any) bool { return key == "metrics" || child(entrySchema(), key) == nil })

	entry, faults := r.decode(tidy(members, entrySchema()))
	// The names are kept whatever the faults, so that those can be logged against their instance.
	entry.ProjectID, entry.InstanceID = text(members, "projectId"), text(members, "instanceId")
	return entry.Settings, errors.Join(lo.Map(faults, func(f Fault, _ int) error { return f.at(Place{}, resource.ID{}) })...)
}

// decode checks a value, and reads it over its product's defaults.
func (r Reader) decode(value any) (Entry, []Fault) {
	if faults := validate(value); faults != nil {
		return Entry{}, faults
	}
	members := value.(map[string]any)
	product := r[cmp.Or(text(members, "service"), DefaultService)]
	e := Entry{Settings: product.Units[text(members, "units")].Defaults}
	e.Product, e.MaxSizeDefaulted, e.UnitsWritten = product, members["maxSize"] == nil, members["units"] != nil
	data, err := json.Marshal(value)
	if err = cmp.Or(err, json.Unmarshal(data, &e)); err != nil {
		return e, []Fault{{Cause: err.Error(), Fix: "correct the value"}}
	}
	return e, e.check()
}

// text returns a member of an object, or "" if it is not text.
func text(members map[string]any, key string) string {
	value, _ := members[key].(string)
	return value
}

// certainResource returns what a faulty entry is for, leaving out each part that its faults put in doubt.
func (r Reader) certainResource(members map[string]any, faults []Fault) resource.ID {
	faulty := map[string]bool{}
	for _, f := range faults {
		if len(f.Path) == 0 {
			return resource.ID{} // The entry as a whole could not be read.
		}
		if key := f.Path[0]; child(entrySchema(), key) != nil {
			faulty[key] = true
		} else if meant, ok := meantKey(key, entrySchema()); ok {
			faulty[meant] = true
		}
	}
	certain := func(key string) string {
		// A fault that was found early kept the schema from being checked.
		if name := text(members, key); !faulty[key] && child(entrySchema(), key).Validate(name) == nil {
			return name
		}
		return ""
	}
	id := resource.ID{Service: certain("service"), Project: certain("projectId"), Instance: certain("instanceId")}
	if id.Project == "" || id.Instance == "" {
		return resource.ID{}
	}
	if service, known := r[id.Service]; known && service.Clustered() {
		id.Cluster = certain("clusterId")
	}
	return id
}
