package message_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/bigtable"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/spanner"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

var reader = config.Reader{"spanner": spanner.Product, "bigtable": bigtable.Product}

var sent = time.Date(2027, 1, 1, 0, 5, 0, 0, time.UTC)

const names = `{"projectId":"p","instanceId":"i",`

func TestInvalidMessages(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                                   "not a JSON object",
		`null`:                                 "projectId: it is missing",
		names + `"maxSize":5}`:                 "currentSize is missing",
		names + `"currentSize":3,"version":3}`: "upgrade the Scaler",
		names + `"currentSize":1e300}`:         "out of range",
		names + `"currentSize":"3"}`:           "/currentSize",
		names + `"currentSize":3,"maxSize":0}`: "maxSize: 0 is too small",
		names + `"currentSize":3,"currentNumDatabases":-1}`:                "/currentNumDatabases",
		names + `"currentSize":3,"gaps":[{"code":"MANAGED_LIMIT"}]}`:       "a gap's code",
		names + `"currentSize":3,"obstacle":"SCALE_IN"}`:                   `obstacle "SCALE_IN"`,
		names + `"currentSize":3,"metrics":[{"name":"m","value":5}]}`:      `metric "m" needs`,
		names + `"currentSize":3}` + strings.Repeat(" ", message.MaxBytes): "1 MiB",

		names + `"currentSize":3,"service":"bigtable","minSize":1,"maxSize":3,"cpuTarget":60}`: "clusterId",
	} {
		_, err := message.Decode([]byte(text), reader, sent)
		require.ErrorIs(t, err, message.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}

func TestAMetricWithoutAValueHasNoDataAndOneWithoutAMarginHasFive(t *testing.T) {
	m, err := message.Decode([]byte(names+`"currentSize":3,"later":{},"metrics":[{"name":"m","threshold":50,"value":null}]}`), reader, sent)
	require.NoError(t, err)
	assert.Equal(t, []decide.Metric{{Target: decide.Target{Name: "m", Threshold: 50, Margin: 5, Period: time.Minute}}}, m.Observation.Metrics)
}

func TestAMessageComesBackAsItWasSent(t *testing.T) {
	text := names + `"version":2,"maxSize":3,"maxSizeDefaulted":true,"observedAt":"2027-01-01T00:04:00Z","currentSize":20,"regional":true,"currentNumDatabases":2,` +
		`"obstacle":"MANAGED_AUTOSCALING","managed":{"min":2000,"max":20000,"inNodes":true},"updatedAt":"2027-01-01T00:01:00Z",` +
		`"resizedAt":"2027-01-01T00:00:00Z","resizedFrom":10000,"gaps":[{"code":"NO_DATA","name":"cpu in east"}],"metrics":[` +
		`{"name":"high_priority_cpu","threshold":65,"margin":0,"value":9,"upperBound":true,"windowPeak":40,"points":[{"time":"2027-01-01T00:01:00Z","value":9}]},` +
		`{"name":"queue","scope":"project","threshold":500,"margin":5,"value":7,"period":300,"windowUnseen":true}]}`
	m, err := message.Decode([]byte(text), reader, sent)
	require.NoError(t, err)
	encoded, err := m.Encode()
	require.NoError(t, err)

	var want, got map[string]any
	require.NoError(t, errors.Join(json.Unmarshal([]byte(text), &want), json.Unmarshal(encoded, &got)))
	assert.Subset(t, got, want)
}

func FuzzDecode(f *testing.F) {
	const points = `"points":[{"time":"2027-01-01T00:00:00Z","value":12}]`
	f.Add([]byte(names + `"units":"PROCESSING_UNITS","scalingMethod":"PREDICTIVE","currentSize":500,"currentNumDatabases":2,"forecast":{"soon":9,"later":800},` +
		`"metrics":[{"name":"high_priority_cpu","threshold":65,"margin":5,"value":12,"windowPeak":40,` + points + `}]}`))
	f.Add([]byte(names + `"service":"bigtable","clusterId":"c","minSize":1,"maxSize":9,"cpuTarget":60,"currentSize":4,"doubleNodes":true,"projectClusters":300,` +
		`"obstacle":"IN_PROGRESS","metrics":[{"name":"cpu","threshold":60,"value":99},{"name":"storage","threshold":2560,"value":1e4}]}`))
	f.Add([]byte(names + `"currentSize":0.5,"observedAt":"2027-01-01T00:00:00Z","schedules":[{"name":"s","cron":"* * * * *","duration":"1h","minSize":2}],"metrics":[]}`))

	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := message.Decode(data, reader, sent)
		if err != nil {
			return
		}
		d := decide.Decide(new(m.Policy()), &m.Observation, &decide.State{}, sent)
		require.NotEmpty(t, d.Explain())
		if d.Resizes() && !d.Steered {
			require.True(t, d.Scale.Valid(d.Scale.Units(d.Wanted)), d.Explain())
			require.LessOrEqual(t, d.Wanted, max(d.Max, d.Current))
			require.NotEqual(t, d.Wanted, d.Current)
		}
	})
}
