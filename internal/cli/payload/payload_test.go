package payload_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/payload"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/bigtable"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/spanner"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

var reader = payload.Reader{Services: config.Reader{"spanner": spanner.Product, "bigtable": bigtable.Product}}

func entries(t *testing.T, name, text string) []config.Entry {
	t.Helper()
	c := reader.Read(name, []byte(text))
	require.Empty(t, c.Problems)
	for i := range c.Entries {
		c.Entries[i].Place, c.Entries[i].UnitsWritten = config.Place{}, false
	}
	return c.Entries
}

func TestWhatARefusedEntryCovers(t *testing.T) {
	const (
		table  = "{service: bigtable, projectId: shop, minSize: 1, maxSize: 9, cpuTarget: 60, "
		valid  = "- " + table + "instanceId: events}\n- " + table + "instanceId: other}\n- "
		events = table + "instanceId: events, "
	)
	for refused, want := range map[string]string{
		events + "clusterId: a, colour: red}":              "events/a",
		events + "clusterId: a, maxSize: 010}":             "events/a",
		events + "clusterId: A}":                           "events/a events/b",
		events + "clusterID: a}":                           "events/a events/b",
		events + "clusterId: a, clusterId: b}":             "events/a events/b",
		"{projectId: shop, instanceId: events, size: 1}":   "events/a events/b",
		"{projectId: shop, instanceId: third, size: 1}":    "",
		events + "instanceID: other}":                      "events/a events/b other/a other/b",
		"{instanceId: events}":                             "events/a events/b other/a other/b",
		"{projectId: Shop, instanceId: third, size: 01}":   "events/a events/b other/a other/b",
		"{<<: {projectId: shop}, instanceId: third, a: 1}": "",
		"": "events/a events/b other/a other/b",
	} {
		c := reader.Read("a.yaml", []byte(valid+refused))
		require.Len(t, c.Entries, 2, refused)
		var covered []string
		for _, e := range c.Entries {
			for _, cluster := range []string{"a", "b"} {
				if e.SiblingRefused(cluster) {
					covered = append(covered, e.InstanceID+"/"+cluster)
				}
			}
		}
		assert.Equal(t, want, strings.Join(covered, " "), refused)
	}
}

func TestNumbersInYAML(t *testing.T) {
	for text, want := range map[string]float64{"10": 10, "+10": 10, "1e1": 10, "10.0": 10, "1_0": 10, "010": 0, "08": 0, "00": 0, "010.0": 0, "0_10": 0} {
		c := reader.Read("a.yaml", []byte("- {projectId: shop, instanceId: orders, maxSize: "+text+"}"))
		if want == 0 {
			require.Empty(t, c.Entries, text)
			assert.Contains(t, c.Problems[0].Cause, "ambiguous")
		} else {
			assert.Equal(t, want, c.Entries[0].MaxSize, text)
		}
	}
}

func TestEveryWayOfSavingAPayloadReadsTheSame(t *testing.T) {
	const clean = `[
  {"projectId": "shop", "instanceId": "a", "units": "NODES", "maxSize": 10, "scalingMethod": "LINEAR"},
  {"projectId": "shop", "instanceId": "b", "units": "NODES", "maxSize": 10, "scalingMethod": "LINEAR"}
]`
	const anchored = `# A comment.
- &base
  projectId: shop
  instanceId: a
  maxSize: 10
  scalingMethod: linear
  scaleInLimit:
- <<: *base
  instanceId: b
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	configMap := func(key, text string) string {
		return "apiVersion: v1\nkind: ConfigMap\ndata:\n  " + key + ": |\n    " + strings.ReplaceAll(text, "\n", "\n    ") + "\n"
	}
	asJSON, err := json.Marshal(map[string]any{"kind": "ConfigMap", "data": map[string]string{"c.yaml": anchored}})
	require.NoError(t, err)

	want := entries(t, "clean.json", clean)
	require.Len(t, want, 2)
	for name, text := range map[string]string{
		"bom.json":       "\ufeff" + clean,
		"crlf.json":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"tabs.json":      strings.ReplaceAll(clean, "  ", "\t"),
		"utf16.JSON":     utf16,
		"case.json":      strings.NewReplacer("NODES", "nodes", "LINEAR", "Linear").Replace(clean),
		"numbers.json":   strings.ReplaceAll(clean, "10", "1.0e1"),
		"nulls.json":     strings.ReplaceAll(clean, `"units"`, `"metrics": null, "minSize": null, "stateDatabase": null, "$comment": "x", "units"`),
		"no-extension":   clean,
		"anchors.yaml":   anchored,
		"windows.yml":    "\ufeff---\r\n" + strings.ReplaceAll(anchored, "\n", "\r\n") + "---\r\n",
		"map.yaml":       "kind: Namespace\n---\n" + configMap("c.yaml", anchored),
		"json-map.yaml":  configMap("c.json", clean),
		"list.yaml":      "kind: List\nitems:\n- " + strings.ReplaceAll(configMap("c.yaml", anchored), "\n", "\n  "),
		"configmap.json": string(asJSON),
	} {
		assert.Equal(t, want, entries(t, name, text), name)
	}
}

func TestProblemsGiveTheirLine(t *testing.T) {
	const inYAML = "- projectId: shop\n  instanceId: a\n- projectId: shop\n  instanceId: b\n  metrics:\n    - name: storage\n      period: 30\n"
	const inJSON = "[{\"projectId\": \"shop\", \"instanceId\": \"a\"},\n\n {\"projectId\": \"shop\", \"instanceId\": \"b\",\n\"metrics\": [\n{\"name\": \"storage\",\n\n\"period\": 30}]}]"
	indent := func(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }
	for name, c := range map[string]struct {
		text string
		line int
	}{
		"a.yaml": {inYAML, 7},
		"a.json": {inJSON, 7},
		"b.yaml": {"kind: ConfigMap\ndata:\n  c.yaml: |\n" + indent(inYAML), 10},
		"c.yaml": {"---\nkind: Service\n---\nkind: ConfigMap\ndata:\n  c.json: |-\n" + indent(inJSON), 13},
	} {
		read := reader.Read(name, []byte(c.text))
		assert.Len(t, read.Entries, 1, "the other entry still runs")
		require.Len(t, read.Problems, 1)
		assert.EqualError(t, read.Problems[0], fmt.Sprintf("%s:%d: entry 2 (shop/b): metrics[0].period: 30 is too small; use 60 or more, in seconds", name, c.line))
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`[{"projectId":"p","instanceId":"i","units":"processing_units","minSize":100,"scaleInLimit":5,"stateDatabase":{"name":"spanner","instanceId":"s","databaseId":"d"}}]`,
		`[{"service":"bigtable","projectId":"p","instanceId":"i","minSize":1,"maxSize":4,"cpuTarget":60,"metrics":[{"name":"m","filter":"metric.type=\"a\"","regional_threshold":9}]}]`,
		"- &a {projectId: p, instanceId: i, schedules: [{name: n, cron: '*/5 1-3 1,2 JAN MON', timeZone: Asia/Tokyo, duration: 1h, minSize: 2}]}\n- <<: *a\n",
		"kind: ConfigMap\ndata:\n  a.json: |\n    [{\"projectId\": 1}]\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"f.json", "f.yaml"} {
			c := reader.Read(name, data)
			require.True(t, len(c.Entries) > 0 || len(c.Errors()) > 0, "a file either runs or says why not")
			for _, p := range c.Problems {
				require.NotEmpty(t, p.Cause)
				require.NotEmpty(t, p.Fix)
			}
			for _, e := range c.Entries {
				scale := e.Scale()
				require.True(t, scale.Valid(e.MinSize) && scale.Valid(e.MaxSize) && e.MinSize <= e.MaxSize)
				require.False(t, strings.ContainsAny(e.ProjectID+e.InstanceID+e.ClusterID, "/\"\\ \n"))
				require.Len(t, e.Policy(scale, decide.Constraints{}).Schedules, len(e.Schedules))

				// Whatever the Poller accepts, the Scaler must accept too.
				sent, err := json.Marshal(e.Settings)
				require.NoError(t, err)
				_, err = reader.Services.Settings(sent)
				require.NoError(t, err)
			}
		}
	})
}

func TestYAMLOfTooManyValuesIsRefusedUnparsed(t *testing.T) {
	c := reader.Read("a.yaml", []byte("- {metrics: ["+strings.Repeat("a,", 1_100_000)+"a}"))
	require.Len(t, c.Problems, 1)
	assert.Contains(t, c.Problems[0].Cause, "1,000,000 YAML keys and values")
}
