package config_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/bigtable"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/spanner"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

var reader = config.Reader{"spanner": spanner.Product, "bigtable": bigtable.Product}

func entries(t *testing.T, text string) []config.Entry {
	t.Helper()
	c := reader.ReadJSON("a.json", []byte(text))
	require.Empty(t, c.Problems)
	for i := range c.Entries {
		c.Entries[i].Place, c.Entries[i].UnitsWritten = config.Place{}, false
	}
	return c.Entries
}

func TestDefaults(t *testing.T) {
	for keys, want := range map[string]config.Settings{
		`"units": null`: {
			Units: "NODES", MinSize: 1, MaxSize: 3, Method: "STEPWISE", StepSize: 2, OverloadStepSize: 5,
			ScaleOutCoolingMinutes: 5, ScaleInCoolingMinutes: 30,
		},
		`"units": "PROCESSING_UNITS"`: {
			Units: "PROCESSING_UNITS", MinSize: 100, MaxSize: 2000, Method: "STEPWISE", StepSize: 200, OverloadStepSize: 500,
			ScaleOutCoolingMinutes: 5, ScaleInCoolingMinutes: 30,
		},
		`"service": "bigtable", "minSize": 200, "maxSize": 400, "cpuTarget": 60`: {
			Service: "bigtable", MinSize: 200, MaxSize: 400, CPUTarget: 60, Method: "LINEAR", StepSize: 2, OverloadStepSize: 5,
			ScaleInLimit: 10, ScaleOutCoolingMinutes: 1, ScaleInCoolingMinutes: 10,
		},
	} {
		want.Product, want.MaxSizeDefaulted = reader[want.ServiceName()], want.Service == ""
		want.ProjectID, want.InstanceID = "example.com:shop", "orders"
		assert.Equal(t, want, entries(t, `[{"projectId": "example.com:shop", "instanceId": "orders", `+keys+`}]`)[0].Settings)
	}
}

func TestMetricsMergeByName(t *testing.T) {
	metrics := entries(t, `[{"projectId": "shop", "instanceId": "orders", "metrics": [
		{"name": "storage", "regional_threshold": 50, "regional_margin": 0},
		{"name": "mine", "filter": "metric.type=\"a\"", "multi_regional_threshold": 20, "aligner": "align_mean"},
		{"name": "storage", "period": 120}]}]`)[0].Metrics
	require.Len(t, metrics, 4)
	assert.Equal(t, config.Metric{
		Name: "storage", Filter: `metric.type="spanner.googleapis.com/instance/storage/utilization"`,
		Reducer: "REDUCE_SUM", Aligner: "ALIGN_MAX", Period: 120,
		RegionalThreshold: 50, MultiRegionalThreshold: 75, RegionalMargin: new(0.0), MultiRegionalMargin: new(5.0),
		Role: config.Role{Kind: decide.Utilization, Builtin: true, CPUType: "/cpu/utilization"},
	}, metrics[2])
	assert.Equal(t, "ALIGN_MEAN", metrics[3].Aligner)
}

// properties returns the keys that the schema gives one of its definitions.
func properties(t *testing.T, definition string) map[string]map[string]any {
	t.Helper()
	var schema struct {
		Definitions map[string]struct {
			Properties map[string]map[string]any `json:"properties"`
		} `json:"definitions"`
	}
	require.NoError(t, json.Unmarshal(config.Schema, &schema))
	return schema.Definitions[definition].Properties
}

func TestTheSchemaAndTheCodeAgree(t *testing.T) {
	for definition, value := range map[string]any{
		"entry": config.Entry{}, "metric": config.Metric{}, "schedule": config.Schedule{}, "stateDatabase": config.StateDatabase{},
	} {
		var keys []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
				keys = append(keys, key)
			}
		}
		described := properties(t, definition)
		delete(described, "$comment")
		assert.ElementsMatch(t, keys, slices.Collect(maps.Keys(described)), definition)
	}
	assert.Equal(t, fmt.Sprint(decide.Methods()), fmt.Sprint(properties(t, "entry")["scalingMethod"]["enum"]))
}

func TestNoKeyOfTheOppositeSenseIsSuggested(t *testing.T) {
	for key, want := range map[string]string{
		"scaleUpLimit":            "remove it",
		"scale_out_limit":         "remove it",
		"scaleOutWindowMinutes":   `"scaleOutCoolingMinutes"|remove it`,
		"scaleUpCoolingMinutes":   `"scaleOutCoolingMinutes"`,
		"scaleDownCoolingMinutes": `"scaleInCoolingMinutes"`,
		"scaleInLimt":             `"scaleInLimit"`,
		"minSzie":                 `"minSize"`,
		"scalingMetod":            `"scalingMethod"`,
	} {
		problems := reader.ReadJSON("a.json", fmt.Appendf(nil, `[{"projectId": "shop", "instanceId": "orders", %q: 5}]`, key)).Problems
		require.Len(t, problems, 1)
		assert.Regexp(t, want, problems[0].Fix, key)
	}
}

func TestAPayloadThatIsRefusedWhole(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "a.json:1: the payload has no entries",
		"[\n]":               "a.json:1: the payload has no entries",
		`{"projectId": "a"}`: "wrap it in [ ]",
		"5":                  "the payload is not a list",
		"[\n{},\n]":          "a.json:2: it is not valid JSON",
		"- projectId: shop":  "it is not valid JSON",
		"[" + strings.Repeat("{},", config.MaxEntries) + "{}]": "a.json: the input is over the limit of 20,000 entries",
		strings.Repeat(" ", config.MaxBytes+1):                 "a.json: the input is over the limit of 10 MB",
	} {
		c := reader.ReadJSON("a.json", []byte(text))
		require.Len(t, c.Problems, 1)
		assert.ErrorContains(t, c.Problems[0], want)
	}
}

func TestARefusedEntryHoldsBackTheOthersForItsInstance(t *testing.T) {
	const orders = `{"projectId": "shop", "instanceId": "orders"`
	for sibling, want := range map[string]bool{
		orders + `, "maxSize": 2, "maxSize": 3}`:                   true,
		`{"projectId": "shop", "instance": "carts"}`:               true,
		`{"projectId": "shop", "instanceId": "carts", "size": 30}`: false,
	} {
		c := reader.ReadJSON("a.json", []byte("["+orders+"}, "+sibling+"]"))
		require.Len(t, c.Entries, 1)
		assert.Equal(t, want, c.Entries[0].SiblingRefused(""), sibling)
	}
}

func TestEntriesThatDifferOnlyInTheirInstanceAreEachChecked(t *testing.T) {
	var written []string
	for i := range 200 {
		written = append(written, fmt.Sprintf(`{"projectId": "p", "instanceId": "i%d", "maxSize": %d}`, i, 5+i%2))
	}
	c := reader.ReadJSON("a.json", []byte("["+strings.Join(written, ",")+`, {"projectId": "p", "instanceId": "a/b", "maxSize": 5}]`))
	require.Len(t, c.Entries, 200)
	for i, e := range c.Entries {
		assert.Equal(t, []any{fmt.Sprint("i", i), float64(5 + i%2), i + 1}, []any{e.InstanceID, e.MaxSize, e.Place.Entry})
	}
	require.Len(t, c.Problems, 1)
	assert.Contains(t, c.Problems[0].Cause, "not a valid ID")
}
