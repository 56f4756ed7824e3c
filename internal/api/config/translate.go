package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/samber/lo"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// translate turns the validator's tree of errors into faults that name a fix.
func translate(err *jsonschema.ValidationError, entry any) []Fault {
	var faults []Fault
	for _, cause := range err.Causes {
		faults = append(faults, translate(cause, entry)...)
	}
	if faults != nil {
		return faults
	}

	path, schema, value := slices.Clip(err.InstanceLocation), entrySchema(), entry
	for _, step := range path {
		schema = child(schema, step)
		if list, isList := value.([]any); isList {
			index, _ := strconv.Atoi(step)
			value = list[index]
		} else {
			value = value.(map[string]any)[step]
		}
	}

	switch k := err.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
		for _, key := range k.Properties[:min(len(k.Properties), mostFaults)] {
			faults = append(faults, Fault{Path: append(path, key), Cause: "unknown key", Fix: fixForUnknown(key, schema)})
		}
	case *kind.Required:
		for _, key := range k.Missing {
			faults = append(faults, Fault{Path: append(path, key), Cause: "it is missing", Fix: "add it" + example(child(schema, key))})
		}
	case *kind.FalseSchema:
		cause, fix := "it means nothing for this entry's service", `remove it, or correct "service"`
		if path[0] == "schedules" {
			cause, fix = "a schedule has either cron and duration, or start and end", "remove one pair"
		}
		faults = append(faults, Fault{Path: path, Cause: cause, Fix: fix})
	default:
		cause, fix := explain(err.ErrorKind, schema, value)
		faults = append(faults, Fault{Path: path, Cause: cause, Fix: fix})
	}
	return faults
}

func explain(failure jsonschema.ErrorKind, schema *jsonschema.Schema, value any) (cause, fix string) {
	got := show(value)
	switch k := failure.(type) {
	case *kind.Enum:
		return explainEnum(k, got)
	case *kind.Type:
		return explainType(k, schema, value)
	case *kind.Minimum:
		return got + " is too small", "use " + k.Want.FloatString(0) + " or more" + unit(schema)
	case *kind.Maximum:
		return got + " is too large", "use " + k.Want.FloatString(0) + " or less" + unit(schema)
	case *kind.MaxLength:
		return fmt.Sprintf("it has %d characters, and the limit is %d", k.Got, k.Want), "shorten it"
	case *kind.Pattern:
		if !strings.Contains(k.Want, "/") {
			return got + " is not a valid ID", "use lower-case letters, digits and hyphens" + example(schema)
		}
	}
	return got + " is not in the right form", "write it in full" + example(schema)
}

func explainEnum(k *kind.Enum, got string) (cause, fix string) {
	words, _ := lo.FromAnySlice[string](k.Want)
	cause = got + " is not a known value"
	if meant, ok := closest(fmt.Sprint(k.Got), words); ok {
		return cause, fmt.Sprintf("did you mean %q?", meant)
	}
	return cause, "use one of " + strings.Join(words, ", ")
}

var numberWithUnit = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*[A-Za-z%]*\s*$`)

func explainType(k *kind.Type, schema *jsonschema.Schema, value any) (cause, fix string) {
	want := k.Want[0]
	cause = show(value) + " is not " + map[string]string{
		"number": "a number", "string": "text", "boolean": "true or false", "array": "a list", "object": "an object",
	}[want]
	text, isText := value.(string)
	switch match := numberWithUnit.FindStringSubmatch(text); {
	case want == "number" && isText && match != nil:
		return cause, "write " + match[1] + ", with no quotes or unit"
	case want == "boolean":
		return cause, "write true or false, with no quotes"
	case want == "array":
		return cause, "wrap it in [ ]"
	case want == "object":
		return cause, "write its keys in { }" + example(schema)
	case want == "string":
		return cause, "write it in quotes" + example(schema)
	default:
		return cause, "write a number" + example(schema)
	}
}

// unit names what a number counts, where the schema's title says.
func unit(schema *jsonschema.Schema) string {
	if schema.Title == "" {
		return ""
	}
	return ", in " + schema.Title
}

func example(schema *jsonschema.Schema) string {
	if len(schema.Examples) == 0 {
		return ""
	}
	if number, ok := schema.Examples[0].(fmt.Stringer); ok {
		return ", such as " + number.String()
	}
	return ", such as " + show(schema.Examples[0])
}

// show returns a value as short JSON.
func show(value any) string {
	const longest = 80
	text, _ := json.Marshal(value, json.Deterministic(true))
	if runes := []rune(string(text)); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return string(text)
}
