package backtest_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/testbed"
)

// The expected figures are worked out by hand from the model. Each replay is two hours long, and billed by the minute.
func TestModel(t *testing.T) {
	rise, fall := step(1300, 30, 1900), step(1300, 30, 650)
	for name, c := range map[string]struct {
		entry object
		load  load
		flags []string

		puMinutes, hot, overloaded, resizes int
	}{
		"a rise is seen at 34, billed from then, and served from 39": {
			load: rise, puMinutes: 34*2000 + 86*3000, hot: 9, overloaded: 9, resizes: 1,
		},
		"a fall counts once the poll's samples all show it": {
			entry: object{"scaleInWindowMinutes": 0}, load: fall, puMinutes: 34*2000 + 86*1000, resizes: 1,
		},
		"by default it must last for 20 minutes": {load: fall, puMinutes: 50*2000 + 70*1000, resizes: 1},
		"a scale-in can wait for the end of the hour": {
			entry: object{"scaleInAtHourEnd": true}, load: step(1300, 40, 650), puMinutes: 110*2000 + 10*1000, resizes: 1,
		},
		"and comes at the next poll if none falls there": {
			entry: object{"scaleInAtHourEnd": true}, load: step(1300, 10, 650), flags: []string{"--poll-interval", "15m"}, puMinutes: 60*2000 + 60*1000, resizes: 1,
		},
		"exactly 70% is not hot":        {load: step(1300, 30, 1400), puMinutes: 120 * 2000},
		"exactly 90% is not overloaded": {load: step(1300, 30, 1800), puMinutes: 34*2000 + 86*3000, hot: 9, resizes: 1},
		"saturated CPU hides the demand, so it takes two scale-outs": {
			load: step(1300, 30, 3900), puMinutes: 34*2000 + 10*4000 + 76*6000, hot: 19, overloaded: 19, resizes: 2,
		},
		"scale-in waits 30 minutes from the end of the last resize": {
			load:      func(m int) float64 { return min(rise(m), step(1900, 40, 650)(m)) },
			puMinutes: 34*2000 + 36*3000 + 50*1000, hot: 9, overloaded: 9, resizes: 2,
		},
		"flags change the delays": {
			load: rise, flags: []string{"--metric-delay", "1m", "--poll-interval", "1m", "--resize-time", "2m"},
			puMinutes: 31*2000 + 89*3000, hot: 3, overloaded: 3, resizes: 1,
		},
		"flags change what is hot": {
			load: rise, flags: []string{"--hot", "64", "--overloaded", "96"}, puMinutes: 34*2000 + 86*3000, hot: 39, resizes: 1,
		},
		"the warm-up is not scored": {load: rise, flags: []string{"--warmup", "1h"}, puMinutes: 60 * 3000},
		"a dry run replays as live": {
			entry: object{"dryRun": true}, load: rise, puMinutes: 34*2000 + 86*3000, hot: 9, overloaded: 9, resizes: 1,
		},
		"the maximum holds": {entry: object{"maxSize": 2000}, load: rise, puMinutes: 120 * 2000, hot: 90, overloaded: 90},
		"a scale-in window delays the fall": {
			entry: object{"scaleInWindowMinutes": 40}, load: fall, puMinutes: 70*2000 + 50*1000, resizes: 1,
		},
		"a schedule is met ahead of the rise": {
			entry: object{"schedules": []object{{"name": "lunch", "cron": "20 12 * * *", "duration": "3h", "minSize": 3000}}},
			load:  rise, puMinutes: 20*2000 + 100*3000, resizes: 1,
		},
		"DIRECT goes to the maximum at the first poll": {
			entry: object{"scalingMethod": "DIRECT", "maxSize": 5000}, load: rise, puMinutes: 10*2000 + 110*5000, resizes: 1,
		},
		"several regions have a lower threshold, and are hot above 50%": {
			load: step(1300, 0, 1300), flags: []string{"--multi-region"}, puMinutes: 10*2000 + 110*3000, hot: 15, resizes: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).replay(orders.With(c.entry), c.load, 120, append(c.flags, "--billing-period", "1m")...)
			assert.InDelta(t, float64(c.puMinutes)/60, r.PUHours, 0.01)
			assert.Equal(t, []int{c.hot, c.overloaded, c.resizes}, []int{r.HotMinutes, r.OverloadedMinutes, r.Resizes})
		})
	}
}

func TestEachHourIsBilledAtItsLargestSize(t *testing.T) {
	w := newWorld(t)
	assert.Equal(t, 3000.0+3000, w.replay(orders, step(1300, 30, 1900), 120).PUHours, "up at 34")
	assert.Equal(t, 2000.0+1000, w.replay(orders, step(1300, 30, 650), 120).PUHours, "down at 50")
	assert.Equal(t, 2000.0+2000, w.replay(orders, step(1300, 42, 650), 120).PUHours, "down at 62")
}

func TestPriceFollowsTheEditionAndTheConfiguration(t *testing.T) {
	w := newWorld(t)
	for facts, price := range map[string]float64{`""regional"":true,""edition"":""ENTERPRISE""`: 1.23, `""regional"":false`: 3.70} {
		file := w.File("load.csv", []byte("time,demand,facts\n2027-03-01 00:00,300,\"{"+facts+"}\"\n2027-03-01 01:00,300,"))
		r := w.backtest("-c", w.Payload(orders), "--trace", file, "--warmup", "0s")[0]
		assert.InDelta(t, price*r.NodeHours, r.Cost, 0.01)
	}
}

func TestAnExportShowsWhatWasReallyBilled(t *testing.T) {
	w := newWorld(t)
	file := w.File("load.csv", []byte("Time,CPU,Nodes\n2027-03-01 00:00,75%,2\n2027-03-01 00:30,50%,3\n2027-03-01 01:00,50%,3\n"))
	assert.Regexp(t, `actual +its real sizes +5 +4.05 +\+0% +30 +0 +1\n`, w.OK("backtest", "-c", w.Payload(orders), "--trace", file, "--warmup", "0s"))
}

func TestGapIsNeitherScoredNorZero(t *testing.T) {
	r := newWorld(t).replay(orders, func(minute int) float64 {
		if minute >= 30 && minute < 90 {
			return math.NaN()
		}
		return 1300
	}, 120)
	assert.Equal(t, []int{60, 60, 0}, []int{r.ScoredMinutes, r.MissingMinutes, r.Resizes})
	assert.Equal(t, 2000.0, r.PUHours)
	assert.Equal(t, 2000.0, r.Fixed.PUHours)
}

func TestCostAndFixedSize(t *testing.T) {
	w := newWorld(t)
	r := w.replay(orders, step(1300, 60, 2101), 120, "--price", "3")
	assert.InDelta(t, 3*r.PUHours/1000, r.Cost, 0.01)
	assert.Equal(t, []float64{4000, 8000}, []float64{r.Fixed.Size, r.Fixed.PUHours})

	r = w.replay(events, step(5.8, 0, 5.8), 120)
	assert.InDelta(t, 2*10, r.NodeHours, 0.01, "Bigtable's demand is in nodes")
	assert.InDelta(t, 0.65*r.NodeHours, r.Cost, 0.01)
}

func TestTheFixedSizeKeepsToTheEntrysBand(t *testing.T) {
	w := newWorld(t)
	r := w.replay(orders, step(9000, 0, 9000), 60, "--multi-region")
	assert.Equal(t, 18000.0, r.Fixed.Size)

	r = w.replay(events, step(12.3, 0, 12.3), 60)
	assert.Equal(t, 21.0, r.Fixed.Size, "Bigtable's band ends at its target")
}

func TestAMetricsColumnMayBeInAnyCase(t *testing.T) {
	w := newWorld(t)
	file := w.File("load.csv", []byte("Time,Demand,Metric:Storage\n2027-03-01T00:00:00Z,100,3000\n2027-03-01T01:00:00Z,100,3000\n"))
	assert.Equal(t, 4000.0, w.backtest("-c", w.Payload(orders), "--trace", file, "--warmup", "0s")[0].Fixed.Size)
}

func TestRunsStandSideBySide(t *testing.T) {
	w := newWorld(t)
	args := []string{
		"-c", w.File("now.json", w.JSON([]object{orders.With(object{"scalingMethod": "STEPWISE"}), orders.With(object{"instanceId": "users"})})),
		"-c", w.File("new.json", w.JSON([]object{orders.With(predictive)})),
		"--trace", w.File("load.csv", load(daily).csv(3*day)),
	}
	order := func(flags ...string) (names []string) {
		for _, r := range w.backtest(append(flags, args...)...) {
			names = append(names, r.InstanceID+" "+r.Method)
		}
		return names
	}
	assert.Equal(t, []string{"orders STEPWISE", "orders PREDICTIVE", "users LINEAR"}, order())
	assert.Equal(t, []string{"users LINEAR", "users PREDICTIVE", "users STEPWISE"}, order("users", "--compare"))
	assert.Regexp(t, `(?s)shop/orders: 2027-03-04 12:00Z to .*STEPWISE.*now.json.*PREDICTIVE.*new.json.*fixed .* PU.*shop/users`,
		w.OK(append([]string{"backtest"}, args...)...))
	assert.Empty(t, w.Calls(), "a trace needs no service")
}

func TestPageKeepsTextAsTextAndLoadsNothing(t *testing.T) {
	w, path := newWorld(t), filepath.Join(t.TempDir(), "report.html")
	entry := orders.With(object{"schedules": []object{{"name": "<script>x</script>", "cron": "20 12 * * *", "duration": "3h", "minSize": 3000}}})
	w.OK("backtest", "-c", w.File("<b>.json", w.JSON([]object{entry})), "--warmup", "0s",
		"--trace", w.File("load.csv", step(1300, 30, 1900).csv(120)), "--html", path)

	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(page), "<title>2027-03-02 12:20Z, 2000 to 3000 PU: schedule &#34;&lt;script&gt;x")
	assert.Contains(t, string(page), `class="capacity" d="M0 58.4H208.3V7.6H1000"`)
	assert.NotRegexp(t, `<script|<b>|src=|href=|url\(|NaN|ZgotmplZ`, string(page))
}

func TestRefusals(t *testing.T) {
	w := newWorld(t)
	payload, short := w.Payload(orders), w.File("short.csv", step(500, 0, 500).csv(90))
	for message, c := range map[string]struct {
		args []string
		code int
	}{
		"--days takes 1 to 42":             {[]string{"--days", "43"}, 2},
		"the warm-up would take all":       {[]string{"--days", "2"}, 2},
		"--poll-interval takes whole":      {[]string{"--poll-interval", "90s"}, 2},
		"a positive number":                {[]string{"--price", "0"}, 2},
		"--price takes":                    {[]string{"--price", "NaN"}, 2},
		"must divide a day":                {[]string{"--billing-period", "7m"}, 2},
		"looks like a fraction of CPU":     {[]string{"--trace", w.File("share.csv", step(0.4, 3, 0.7).csv(5))}, 1},
		"--hot takes":                      {[]string{"--hot", "95"}, 2},
		"--multi-region is for --trace":    {[]string{"--multi-region"}, 2},
		"[save trace] were all set":        {[]string{"--trace", short, "--save", "other.csv"}, 2},
		"short.csv\" is used twice":        {[]string{"--trace", short, "--html", short}, 2},
		".json\" is used twice":            {[]string{"--save", payload}, 2},
		"its history is 1.5 hours long":    {[]string{"--trace", short}, 1},
		"it would never see a sample":      {[]string{"--trace", short, "--warmup", "0s", "--metric-delay", "6m"}, 1},
		"missing.csv: no such file":        {[]string{"--trace", "missing.csv"}, 1},
		"bad.csv:2: demand \"many\"":       {[]string{"--trace", w.File("bad.csv", []byte("time,demand\n2027-03-02 12:00,many"))}, 1},
		"shop/orders: the trace has no ro": {[]string{"--trace", w.File("other.csv", []byte("time,demand,resource\n2027-03-02 12:00,1,spanner:a/b"))}, 1},
	} {
		out := w.CLI(append([]string{"backtest", "-c", payload}, c.args...)...)
		assert.Equal(t, c.code, out.Code, message)
		assert.Contains(t, out.Stderr, message)
	}
}

// BenchmarkCommand28Days times the whole command, from reading the CSV to printing the result.
func BenchmarkCommand28Days(b *testing.B) {
	w := world{testbed.New(b)}
	trace := w.File("load.csv", load(daily).csv(28*day))
	for _, c := range []struct {
		name  string
		entry object
	}{
		{"LINEAR", nil},
		{"PREDICTIVE", predictive},
		{"LINEAR with a schedule and a window", object{
			"scaleInWindowMinutes": 60, "schedules": []object{{"name": "day", "cron": "0 8 * * MON-FRI", "duration": "9h", "minSize": 9000}},
		}},
	} {
		payload := w.Payload(orders.With(c.entry))
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				w.backtest("-c", payload, "--trace", trace)
			}
		})
	}
}
