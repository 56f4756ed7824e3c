package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Place is where in a file an entry, or a problem, is.
type Place struct {
	File string `json:"file,omitzero"`
	Line int    `json:"line,omitzero"`
	// Entry counts from 1; it is 0 for the file as a whole.
	Entry int `json:"entry,omitzero"`
	// Payload tells apart the payloads of one file, such as a ConfigMap's. It is 0 for what could not be read as a payload.
	Payload int `json:"-"`
}

// SamePayload reports whether both places are in one payload.
func (p Place) SamePayload(other Place) bool {
	return p.File == other.File && p.Payload == other.Payload
}

// Problem is an error or a warning about a payload.
type Problem struct {
	Place

	Instance string `json:"instance,omitzero"`
	Key      string `json:"key,omitzero"`
	Cause    string `json:"cause"`
	Fix      string `json:"fix"`
	// Warning says that the entry still runs.
	Warning bool `json:"warning"`
	// Written is what the entry names, valid or not. Resource is the part of that which is certain; zero if it could be for any resource.
	Written, Resource resource.ID `json:"-"`
}

// Error returns the problem on one line, in the form that editors link to.
func (p Problem) Error() string {
	var parts []string
	if p.Line > 0 {
		parts = append(parts, fmt.Sprintf("%s:%d", p.File, p.Line))
	} else if p.File != "" {
		parts = append(parts, p.File)
	}
	if p.Warning {
		parts = append(parts, "warning")
	}
	switch {
	case p.Entry > 0 && p.Instance != "":
		parts = append(parts, fmt.Sprintf("entry %d (%s)", p.Entry, plain(p.Instance)))
	case p.Entry > 0:
		parts = append(parts, fmt.Sprintf("entry %d", p.Entry))
	}
	if p.Key != "" {
		parts = append(parts, plain(p.Key))
	}
	return strings.Join(append(parts, p.Cause+"; "+p.Fix), ": ")
}

var plainText = regexp.MustCompile(`^[-\w$./:\[\]]+$`)

// plain quotes a user's text if it could be taken for anything else.
func plain(text string) string {
	if len(text) <= 200 && plainText.MatchString(text) {
		return text
	}
	return fmt.Sprintf("%.80q", text)
}

// Problem places a fault that only a later step can see in this entry.
func (e *Entry) Problem(f Fault) Problem {
	p := f.at(e.Place, e.ID())
	p.Resource = e.ID()
	return p
}

// NoSuchCluster is the problem of an entry whose instance does not have the cluster that it names.
func (e *Entry) NoSuchCluster() Problem {
	return e.Problem(Refuse("clusterId", "the instance shows no such cluster", "check its name"))
}

// ProblemAt returns a problem of a payload as a whole. Its file is left to the caller.
func ProblemAt(line int, cause, fix string) *Problem {
	return &Problem{Place: Place{Line: line}, Cause: cause, Fix: fix}
}

// NoEntries is the problem of an empty payload.
func NoEntries(line int) *Problem {
	return ProblemAt(line, "the payload has no entries", `add one, such as [{"projectId": "my-project", "instanceId": "orders"}]`)
}

// NotAList is the problem of a payload that is one object, or something else again.
func NotAList(line int, object bool) *Problem {
	if object {
		return ProblemAt(line, "the payload is one object, not a list", "wrap it in [ ]")
	}
	return ProblemAt(line, "the payload is not a list", "write one object for each instance, in [ ]")
}

// TooLarge is the problem of an input of more than MaxBytes.
func TooLarge() *Problem {
	return ProblemAt(0, "the input is over the limit of 10 MB", "split it between jobs")
}

// TooMany is the problem of an input of more than MaxEntries.
func TooMany() *Problem {
	return ProblemAt(0, "the input is over the limit of 20,000 entries", "split it between jobs")
}

// Fault is a problem within one entry, before it is given its place.
type Fault struct {
	// Path leads to the key, by names and indexes. It is empty for the entry as a whole.
	Path       []string
	Cause, Fix string
}

// Refuse returns a fault in one key.
func Refuse(key, cause, fix string) Fault {
	return Fault{[]string{key}, cause, fix}
}

// GivenTwice returns the fault of a repeated key.
func GivenTwice(path ...string) Fault {
	return Fault{path, "the key is given twice", "keep one"}
}

// Within moves faults into one element of a list.
func Within(list string, index int, faults ...Fault) []Fault {
	for i := range faults {
		faults[i].Path = append([]string{list, strconv.Itoa(index)}, faults[i].Path...)
	}
	return faults
}

func (f Fault) at(place Place, written resource.ID) Problem {
	var key strings.Builder
	for i, step := range f.Path {
		if _, err := strconv.Atoi(step); err == nil && i > 0 {
			fmt.Fprintf(&key, "[%s]", step)
		} else if i > 0 {
			key.WriteString("." + step)
		} else {
			key.WriteString(step)
		}
	}
	instance := strings.Join(lo.Compact([]string{written.Project, written.Instance, written.Cluster}), "/")
	return Problem{Place: place, Instance: instance, Written: written, Key: key.String(), Cause: f.Cause, Fix: f.Fix}
}
