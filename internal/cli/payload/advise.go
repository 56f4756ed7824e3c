package payload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/schedule"
)

// adviser gathers the doubts about one valid entry. They are warnings and not errors,
// since the original takes such payloads, and jobs for one instance are often copies of one another.
type adviser struct {
	*config.Entry

	// written has the keys that the user gave.
	written map[string]any
	doubts  []config.Fault
}

// warnings returns the doubts about valid entries, each at its line of the element that the entry was read from.
func (r Reader) warnings(entries []config.Entry, elements []config.Placed) []config.Problem {
	var warnings []config.Problem
	for i := range entries {
		e := &entries[i]
		at, _ := slices.BinarySearchFunc(elements, e.Place, func(p config.Placed, place config.Place) int { return inputOrder(p.Place, place) })
		written, _ := elements[at].Value() // The entry is valid, so this is an object, with no faults.
		for _, doubt := range r.advise(e, written.(map[string]any)) {
			warning := e.Problem(doubt)
			warning.Line, warning.Warning = elements[at].Line(doubt.Path), true
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// inputOrder orders the places of one input's entries.
func inputOrder(a, b config.Place) int {
	return cmp.Or(a.Payload-b.Payload, a.Entry-b.Entry)
}

func (r Reader) advise(e *config.Entry, written map[string]any) []config.Fault {
	a := adviser{Entry: e, written: written}
	a.unusedKeys()
	a.sizes()
	a.state()
	a.metrics()
	for i, s := range e.Schedules {
		a.doubts = append(a.doubts, config.Within("schedules", i, append(a.scheduleSizes(s), r.scheduleTimes(s)...)...)...)
	}
	return a.doubts
}

// doubt adds a doubt about the key at a path, whose steps have dots between them.
func (a *adviser) doubt(path, cause, fix string) {
	a.doubts = append(a.doubts, config.Fault{Path: strings.Split(path, "."), Cause: cause, Fix: fix})
}

func (a *adviser) unusedKeys() {
	var unused []string
	if a.Method != decide.Stepwise {
		unused = append(unused, "stepSize", "overloadStepSize")
	}
	if a.Method != decide.Predictive {
		unused = append(unused, "caution")
	}
	if a.Method == decide.Direct {
		unused = append(unused, "scaleInLimit", "scaleInWindowMinutes", "scaleOutCoolingMinutes", "overloadCoolingMinutes", "overloadThreshold")
	}
	for _, key := range unused {
		// A window of 0 is off, which is what the method does anyway.
		if value := a.written[key]; value != nil && (key != "scaleInWindowMinutes" || value != 0.0) {
			a.doubt(key, "it has no effect under "+string(a.Method), "remove it, or change scalingMethod")
		}
	}
}

func (a *adviser) sizes() {
	a.doubts = append(a.doubts, a.suspectMaximum(a.MaxSize)...)
	if a.ScaleInLimit == 0 {
		return
	}
	policy := a.Policy(a.Scale(), a.Product.Constraints)
	if size, stuck := stuckAt(&policy); stuck {
		a.doubt("scaleInLimit", fmt.Sprintf("scale-in will stick at %s, where %v%% is less than one step", policy.Scale.Format(size), a.ScaleInLimit),
			"raise scaleInLimit, or remove it")
	}
}

// stuckAt returns the largest size within the bounds from which scaleInLimit allows no scale-in, if there is one.
func stuckAt(p *decide.Policy) (capacity.Size, bool) {
	// Even a limit of 1% lets a step through above a hundred steps.
	for size := min(p.Max, 100*p.Scale.Step); size > p.Min; size = p.Scale.Below(size) {
		if p.LimitFloor(size) >= size {
			return size, true
		}
	}
	return 0, false
}

func (a *adviser) suspectMaximum(size float64) []config.Fault {
	if a.UnitsWritten || a.Units != config.Nodes {
		return nil
	}
	return config.Suspect("maxSize", size)
}

func (a *adviser) state() {
	db, at := a.StateDatabase, a.StateLocation()
	ignored := "it is ignored with Firestore, as in the original: the state is in Firestore's " + at.Name + " database"
	switch {
	case at.InSpanner() && a.ServiceName() == config.DefaultService && at.Project == a.ProjectID && at.Instance == a.InstanceID:
		a.doubt("stateDatabase", "the state is in the instance being scaled, so an overload could block its own scale-out",
			"keep the state in another instance, or in Firestore")
	case at.InSpanner():
	case db.DatabaseID != "" && db.DatabaseID != at.Name:
		a.doubt("stateDatabase.databaseId", ignored,
			`remove it; stateDatabase.firestoreDatabase selects a named Firestore database, and "name": "spanner" a Spanner one`)
	case db.InstanceID != "":
		a.doubt("stateDatabase.instanceId", ignored, `remove it, or set "name": "spanner"`)
	}
}

func (a *adviser) metrics() {
	builtins := a.Product.Builtins(&a.Settings)
	written, _ := a.written["metrics"].([]any)
	for _, m := range a.Metrics {
		if m.Kind == decide.Primary && a.OverloadThreshold != 0 && a.OverloadThreshold <= m.RegionalThreshold {
			a.doubt("overloadThreshold", fmt.Sprintf("a regional resource would be overloaded at its target of %v", m.RegionalThreshold), "raise overloadThreshold")
		}
		i := slices.IndexFunc(written, func(keys any) bool { return keys.(map[string]any)["name"] == m.Name })
		if i < 0 {
			continue
		}
		at := fmt.Sprintf("metrics.%d.", i)
		if !strings.Contains(m.Filter, "metric.type") {
			a.doubt(at+"filter", "Cloud Monitoring will refuse a filter that names no metric", `add metric.type="…"`)
		}
		if m.Kind.FollowsSize() && max(m.RegionalThreshold, m.MultiRegionalThreshold) > 100 {
			a.doubt(at+"name", "the value is a percentage, and any value over 100 blocks scale-in whatever the threshold",
				`use a threshold up to 100, or "scope": "project" for a raw value`)
		}
		if (m.Kind == decide.Stored || m.Kind == decide.Veto) && *m.RegionalMargin != 0 {
			a.doubt(at+"regional_margin", fmt.Sprintf("it has no effect, since %s has no band", m.Name), "remove it")
		}
		// A built-in's target that differs from the service's default was set by a key such as cpuTarget.
		if b := config.MetricIndex(builtins, m.Name); b >= 0 {
			target, byDefault := builtins[b].RegionalThreshold, a.Product.Builtins(&config.Settings{})[b].RegionalThreshold
			if target != byDefault && target != m.RegionalThreshold {
				a.doubt(at+"regional_threshold", fmt.Sprintf("it replaces the entry's own target of %v", target), "set the target in one place")
			}
		}
	}
}

func (a *adviser) scheduleSizes(s config.Schedule) []config.Fault {
	onlyRaises := func(key string) []config.Fault {
		return []config.Fault{config.Refuse(key, "it has no effect, since a schedule only raises the entry's "+key,
			"put the lower value in the entry, and schedule the higher one")}
	}
	switch {
	case s.MinSize > max(s.MaxSize, a.MaxSize):
		return []config.Fault{config.Refuse("minSize", fmt.Sprintf("the entry's maxSize holds it to %v", a.MaxSize), "give the schedule a maxSize too")}
	case s.MinSize != 0 && s.MinSize < a.MinSize:
		return onlyRaises("minSize")
	case s.MaxSize != 0 && s.MaxSize < a.MaxSize:
		return onlyRaises("maxSize")
	default:
		return a.suspectMaximum(s.MaxSize)
	}
}

func (r Reader) scheduleTimes(s config.Schedule) []config.Fault {
	var doubts []config.Fault
	zone, _ := schedule.Zone(s.TimeZone) // The entry is valid.
	for i, text := range []string{s.Start, s.End} {
		key := []string{"start", "end"}[i]
		switch _, at, err := schedule.ParseTime(text, zone); {
		case err != nil: // The schedule recurs.
		case key == "end" && !at.After(r.Now):
			doubts = append(doubts, config.Refuse(key, fmt.Sprintf("schedule %q has passed", s.Name), "remove it, or correct its dates"))
		case s.TimeZone != "" && at.Hour() != at.In(zone).Hour():
			doubts = append(doubts, config.Refuse(key, fmt.Sprintf("its own offset counts, which makes it %s in %s", at.In(zone).Format("15:04"), zone),
				"remove the offset, or the Z, to mean that zone's time"))
		}
	}
	return doubts
}

// repeats warns of each entry for a resource that an earlier entry names too.
func repeats(entries []config.Entry) []config.Problem {
	type subject struct {
		id     resource.ID
		dryRun bool
	}
	var warnings []config.Problem
	firsts := make(map[subject]config.Place, len(entries))
	for i := range entries {
		e := &entries[i]
		first, seen := firsts[subject{e.ID(), e.DryRun}]
		if !seen {
			firsts[subject{e.ID(), e.DryRun}] = e.Place
			continue
		}
		cause, fix := fmt.Sprintf("entry %d names it too, and each poll follows the one that wants more", first.Entry), "keep one of them"
		if !first.SamePayload(e.Place) {
			cause = fmt.Sprintf("the payload at %s:%d names it too; run together, a DIRECT entry is left out and the one that wants more is followed", first.File, first.Line)
			fix = "run each payload as a job of its own"
		}
		warning := e.Problem(config.Refuse("instanceId", cause, fix))
		warning.Warning = true
		warnings = append(warnings, warning)
	}
	return warnings
}
