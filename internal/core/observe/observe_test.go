package observe_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

var noon = time.Date(2027, time.March, 2, 12, 0, 0, 0, time.UTC)

func ago(minutes int) time.Time { return noon.Add(-time.Duration(minutes) * time.Minute) }

// run returns a sample of one value for each minute from so many minutes ago to so many.
func run(from, to int, value float64) []decide.Point {
	var points []decide.Point
	for m := from; m >= to; m-- {
		points = append(points, decide.Point{Time: ago(m), Value: value})
	}
	return points
}

func in(location string, runs ...[]decide.Point) observe.Location {
	return observe.Location{Name: location, Points: slices.Concat(runs...)}
}

func one(runs ...[]decide.Point) observe.Series { return observe.Series{in("east", runs...)} }

// world is the series of a resource of 30 nodes. Its CPU has a band from 60% to 70%.
type world struct {
	cpu, total, sizes observe.Series
	edited            time.Time
	rules             observe.Rules
}

// poll reads as the Poller does: recent CPU, then whatever the spec lacks. It names what was read deep.
func (w world) poll() (o decide.Observation, deep []string) {
	spec := observe.Spec{
		Rules:   w.rules,
		Policy:  decide.Policy{Scale: capacity.Scale{PerUnit: 1, Step: 1, FineStep: 1}, Method: decide.Linear, Min: 1, Max: 40},
		Targets: []decide.Target{{Name: "cpu", Kind: decide.Primary, Builtin: true, Threshold: 65, Margin: 5, Period: time.Minute}},
	}
	spec.Periods, spec.Window, spec.ResizeSetsUpdatedAt, spec.TotalIsUpperBound = 5, 20*time.Minute, true, true
	r := &observe.Readings{
		Status:  decide.Status{At: noon, Size: 30, UpdatedAt: w.edited},
		Metrics: []*observe.Source{{Name: "cpu"}}, Sizes: &observe.Source{Name: "sizes"}, TotalCPU: &observe.Source{Name: "total"},
	}
	read := func(source *observe.Source, depth observe.Depth) {
		source.Series, source.Depth = nil, depth
		for _, l := range map[string]observe.Series{"cpu": w.cpu, "total": w.total, "sizes": w.sizes}[source.Name] {
			if l.Points = (observe.Series{l}).After(noon.Add(-spec.Span(time.Minute, depth))); len(l.Points) > 0 {
				source.Series = append(source.Series, l)
			}
		}
	}
	read(r.Metrics[0], observe.Recent)
	for lacking := spec.Lacks(r); lacking != nil; lacking = spec.Lacks(r) {
		for _, source := range lacking {
			read(source, observe.Deep)
			deep = append(deep, source.Name)
		}
	}
	return spec.Observe(r), deep
}

func TestObservations(t *testing.T) {
	twoRegions := observe.Rules{Regions: []string{"east", "west"}}
	quiet := in("west", run(30, 3, 4))
	type seen struct {
		value, peak          float64
		standIn, peakUnknown bool
		gap                  string
		resized              decide.Change
		deep                 []string
	}
	for name, c := range map[string]struct {
		world
		want seen
	}{
		"a steady load needs one read":    {world{cpu: one(run(30, 3, 63))}, seen{value: 63, peakUnknown: true}},
		"a lull":                          {world{cpu: one(run(30, 5, 63), run(4, 3, 1))}, seen{value: 1, peak: 63, deep: []string{"cpu"}}},
		"a peak that has left the window": {world{cpu: one(run(30, 20, 63), run(19, 3, 9))}, seen{value: 9, peak: 9, deep: []string{"cpu"}}},
		"a dropped sample":                {world{cpu: one(run(30, 11, 9), run(9, 3, 9))}, seen{value: 9, peak: 9, deep: []string{"cpu"}}},
		"a hole in the window":            {world{cpu: one(run(30, 15, 9), run(6, 3, 9))}, seen{value: 9, peakUnknown: true, deep: []string{"cpu", "total"}}},
		"a hole that total CPU fills": {
			world{cpu: one(run(30, 15, 9), run(6, 3, 9)), total: one(run(30, 2, 20))}, seen{value: 9, peak: 20, deep: []string{"cpu", "total"}},
		},
		"an idle instance":  {world{total: one(run(30, 2, 3))}, seen{value: 3, peak: 3, standIn: true, deep: []string{"cpu", "total"}}},
		"late samples":      {world{cpu: one(run(30, 10, 99))}, seen{value: 99, gap: "cpu", deep: []string{"cpu", "total"}}},
		"samples too late":  {world{cpu: one(run(30, 11, 99))}, seen{deep: []string{"cpu", "total"}}},
		"nothing but zeros": {world{cpu: one(run(30, 3, 0))}, seen{deep: []string{"cpu"}}},
		"a silent region": {
			world{rules: twoRegions, cpu: observe.Series{in("east", run(30, 8, 44)), quiet}, total: observe.Series{quiet}},
			seen{value: 4, peakUnknown: true, gap: "cpu in east", deep: []string{"cpu", "total"}},
		},
		"a region with total CPU only": {
			world{rules: twoRegions, cpu: observe.Series{quiet}, total: observe.Series{in("east", run(30, 2, 44)), quiet}},
			seen{value: 44, peak: 44, standIn: true, deep: []string{"cpu", "total"}},
		},
		"one region of an unknown few": {
			world{rules: observe.Rules{RegionCount: 2}, cpu: observe.Series{quiet}},
			seen{value: 4, peakUnknown: true, gap: "cpu in one of its regions", deep: []string{"cpu", "total"}},
		},
		"a peak at another size": {
			world{cpu: one(run(30, 11, 60), run(10, 3, 10)), sizes: one(run(30, 11, 15), run(10, 3, 30)), edited: ago(10)},
			seen{value: 10, peak: 30, resized: decide.Change{At: ago(10), From: 15}, deep: []string{"cpu", "sizes"}},
		},
		"a peak at an unknown size": {
			world{cpu: one(run(30, 3, 10)), edited: ago(10)}, seen{value: 10, peakUnknown: true, resized: decide.Change{At: ago(10)}, deep: []string{"cpu", "sizes"}},
		},
		"a label edit": {world{cpu: one(run(30, 3, 99)), sizes: one(run(30, 3, 30)), edited: ago(1)}, seen{value: 99, peakUnknown: true, deep: []string{"sizes"}}},
	} {
		t.Run(name, func(t *testing.T) {
			o, deep := c.poll()
			m := o.Metrics[0]
			got := seen{peak: m.Peak, standIn: m.StandIn, peakUnknown: m.PeakUnknown, resized: o.Resized, deep: deep}
			got.value, _ = decide.Highest(m.Points, time.Time{})
			for _, gap := range o.Gaps {
				got.gap += gap.Name
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestALateLocationCountsAtItsLastValue(t *testing.T) {
	series := observe.Series{in("east", run(5, 4, 50)), in("west", run(5, 2, 7))}
	assert.Equal(t, run(5, 2, 50), series.All())
	assert.Equal(t, run(3, 2, 7), series.After(ago(4)))
}
