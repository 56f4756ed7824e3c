package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/schedule"
)

const (
	week = 7 * schedule.Day
	// mostWindows is how many of one schedule's windows are listed. It is enough for one that opens every hour.
	mostWindows = 200
)

// Schedules returns the windows that are open at some time in the week that begins at from. It makes no call.
func Schedules(chosen Selection, from time.Time) report.Schedules {
	from = from.UTC().Truncate(time.Second)
	all := report.Schedules{From: from, Until: from.Add(week), Errors: report.Errors(chosen.Errors(), pipeline.Outcome{})}
	for i := range chosen.Entries {
		e := &chosen.Entries[i]
		policy := e.Policy(e.Scale(), decide.Constraints{})
		for _, s := range policy.Schedules {
			listed := 0
			for start, end := range s.Window.Openings(from) {
				if !start.Before(all.Until) {
					break
				}
				if listed++; listed > mostWindows {
					all.Notes = append(all.Notes, fmt.Sprintf("%s: only the first %d windows of schedule %q are listed", e.ID(), mostWindows, s.Name))
					break
				}
				all.Windows = append(all.Windows, report.Window{
					Resource: report.ResourceOf(&e.Settings), Effect: report.ScheduleEffect(s, policy.Scale, policy.Max), Name: s.Name, DryRun: e.DryRun,
					Start: start, End: end, TimeZone: start.Location().String(), StartUTC: start.UTC(), EndUTC: end.UTC(),
				})
			}
		}
	}
	for _, p := range chosen.Problems {
		if p.Warning && strings.HasPrefix(p.Key, "schedules") {
			all.Notes = append(all.Notes, p.Error())
		}
	}
	slices.SortStableFunc(all.Windows, func(a, b report.Window) int {
		return cmp.Or(a.Start.Compare(b.Start), resource.Compare(a.ID(), b.ID()), cmp.Compare(a.Name, b.Name))
	})
	// Every job for an instance is meant to have the same schedules.
	all.Windows = slices.Compact(all.Windows)
	return all
}
