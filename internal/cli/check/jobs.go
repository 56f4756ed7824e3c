package check

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"cloud.google.com/go/scheduler/apiv1/schedulerpb"
	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/deployment"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/schedule"
)

func (c *checker) checkJob(job *deployment.Job) {
	add := func(s Status, detail, fix string) { c.add(Finding{s, Jobs, job.Label(), detail, fix}) }
	gcloud := func(verb string) string {
		return fmt.Sprintf("gcloud scheduler jobs %s %s --location %s --project %s", verb, job.ID, job.Region, job.Project)
	}
	ago := minutes(c.Now().Sub(job.LastRun)) + " ago"
	switch {
	case job.State == schedulerpb.Job_PAUSED:
		add(Fail, "it is paused", gcloud("resume"))
	case !job.Enabled():
		add(Fail, "its state is "+job.State.String(), "apply the Terraform again, or look at it with: "+gcloud("describe"))
	case job.LastError != nil:
		add(Fail, "its last run, "+ago+", failed: "+job.LastError.Error(), "see that its topic exists, and look at it with: "+gcloud("describe"))
	case job.LastRun.IsZero():
		add(Warn, "it is enabled, but has not run yet", "check again after its first run, at "+job.Cron)
	default:
		add(OK, "it is enabled, and its last run, "+ago+", succeeded", "")
	}
}

// checkSharedResources looks at each two live entries that cover one resource.
func (c *checker) checkSharedResources() {
	timetables, conflicts := map[*deployment.Job]*timetable{}, 0
	for _, job := range c.jobs {
		timetables[job] = timetableOf(job, c.Now())
	}
	for _, entries := range lo.PartitionBy(c.entries, (*config.Entry).Instance) {
		entries = slices.DeleteFunc(entries, func(e *config.Entry) bool { return e.DryRun })
		for i, a := range entries {
			for _, b := range entries[:i] {
				jobA, jobB := c.jobs[a.Place.File], c.jobs[b.Place.File]
				f := Finding{Fail, Jobs, a.ID().String(), "", ""}
				switch both := b.Place.File + " and " + a.Place.File; {
				case !a.ID().Covers(b.ID()) && !b.ID().Covers(a.ID()):
					continue
				case a.StateLocation() != b.StateLocation():
					f.Detail = fmt.Sprintf("%s use different state stores, %s and %s, so they share no cooldown or hold", both, b.StateLocation(), a.StateLocation())
					f.Fix = "give both the same stateProjectId and stateDatabase"
				case jobA == jobB || !jobA.Enabled() || !jobB.Enabled() || !timetables[jobA].meets(timetables[jobB], (a.Method == decide.Direct) != (b.Method == decide.Direct)):
					continue
				default:
					f.Status, f.Detail = Warn, both+" both poll it at the same times"
					if key := c.disagreement(a, b); key != "" {
						f.Status, f.Detail = Fail, both+" fight each other: they run at the same times, and differ in "+key
					}
					f.Fix = "keep it in one job, with schedules for its planned peaks"
				}
				conflicts++
				c.add(f)
			}
		}
	}
	if conflicts == 0 && len(c.jobs) > 0 {
		c.add(Finding{OK, Jobs, "", "no two jobs disagree about a resource's size or its state store", ""})
	}
}

// disagreement returns a key through which one entry undoes the other's resizes, or "".
func (c *checker) disagreement(a, b *config.Entry) string {
	policy := func(e *config.Entry) decide.Policy {
		return e.Policy(e.Scale(), decide.Constraints{})
	}
	x, y := policy(a), policy(b)
	switch {
	case x.Method != y.Method:
		return "scalingMethod"
	case x.Min != y.Min && x.Method != decide.Direct:
		return "minSize"
	case x.Max != y.Max:
		return "maxSize"
	case !reflect.DeepEqual(a.Schedules, b.Schedules):
		return "schedules"
	case !reflect.DeepEqual(a.Metrics, b.Metrics) || a.CPUTarget != b.CPUTarget:
		return "their metrics' targets"
	default:
		return ""
	}
}

// weekAndDay is how many minutes ahead two jobs are compared.
const weekAndDay = 8 * 24 * 60

// timetable says for each of the coming minutes whether a job runs then, and
// whether it is polling, which is between two runs that are less than an hour apart.
type timetable struct {
	runs, polling [weekAndDay]bool
}

func timetableOf(job *deployment.Job, now time.Time) *timetable {
	t, start := new(timetable), now.Truncate(time.Minute)
	zone, err := schedule.Zone(job.TimeZone)
	if err != nil {
		zone = time.UTC
	}
	window, err := schedule.New(job.Cron, zone, time.Minute)
	if err != nil {
		window, _ = schedule.New("* * * * *", zone, time.Minute) // A line that only Cloud Scheduler can read may mean any time.
	}
	last := -weekAndDay
	for run := range window.Openings(start) {
		minute := int(run.Sub(start).Minutes())
		if minute >= weekAndDay {
			break
		}
		for m := last; minute-last < 60 && m <= minute; m++ {
			t.polling[m] = true
		}
		t.runs[minute], last = true, minute
	}
	return t
}

// meets reports whether one job runs while the other runs or polls. A DIRECT job that runs
// now and then beside a polling job is meant to, so for such a pair both must be polling.
func (t *timetable) meets(other *timetable, bothPolling bool) bool {
	for m := range weekAndDay {
		if t.polling[m] && other.polling[m] || !bothPolling && (t.runs[m] || t.polling[m]) && (other.runs[m] || other.polling[m]) {
			return true
		}
	}
	return false
}
