package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/report"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
)

// checkResources polls the entries as the Poller would. It returns the resources that the Scaler would act on, by instance.
func (c *checker) checkResources(ctx context.Context) map[resource.ID][]resource.ID {
	if c.caller.acts()&asPoller == 0 {
		c.add(Finding{OK, Resources, "", "resources and metrics are not checked as the Scaler, since the Poller reads them", ""})
		return nil
	}
	var mu sync.Mutex
	scaled := map[resource.ID][]resource.ID{}
	forecast := map[resource.ID]bool{}
	for _, e := range c.entries {
		forecast[e.ID()] = forecast[e.ID()] || e.Method == decide.Predictive
	}
	for _, entries := range rounds(c.entries) {
		metrics := map[resource.ID][]Finding{}
		polled := c.Poller.Poll(ctx, entries, poller.ToPreview, func(_ context.Context, m *message.Message) error {
			policy, instance := m.Policy(), m.Instance()
			c.add(standing(m, &policy))
			if policy.Skips(m.Observation.Status) {
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			// Google's autoscaler does the reacting for a steered resource, so only a forecast needs its metrics.
			if !policy.Steers(m.Observation.Status) || forecast[m.ID()] || forecast[instance] {
				metrics[m.ID()] = judgeMetrics(m)
			}
			if !slices.Contains(scaled[instance], m.ID()) {
				scaled[instance] = append(scaled[instance], m.ID())
			}
			return nil
		})
		for _, f := range polled.Failures {
			c.add(pollFailure(f))
			// A read that failed says nothing of the samples.
			delete(metrics, f.Settings.ID())
		}
		c.add(slices.Concat(slices.Collect(maps.Values(metrics))...)...)
	}
	return scaled
}

// rounds divides the entries so that no two payloads' entries for an instance are polled
// together, since a poll passes on only the one that wants the most.
func rounds(entries []*config.Entry) (all [][]config.Entry) {
	for _, together := range lo.PartitionBy(entries, (*config.Entry).Instance) {
		var payloads []config.Place
		for _, e := range together {
			n := slices.IndexFunc(payloads, e.Place.SamePayload)
			if n < 0 {
				n, payloads = len(payloads), append(payloads, e.Place)
			}
			if n == len(all) {
				all = append(all, nil)
			}
			entry := *e
			if entry.Method == decide.Predictive {
				entry.Method = decide.Linear // It has the same metrics, without the long read of their history.
			}
			all[n] = append(all[n], entry)
		}
	}
	return all
}

func pollFailure(failure poller.Failure) Finding {
	id := failure.Settings.ID()
	check := Resources
	if strings.HasPrefix(failure.Err.Error(), "reading metric") {
		check = Metrics
	}
	f := Failure(check, id.String(), failure.Err)
	if f.Check == Resources && gcp.KindOf(failure.Err) == gcp.NotFound {
		f.Fix = fmt.Sprintf("correct projectId, instanceId and service; to see the instances, run: gcloud %s instances list --project %s", id.Service, id.Project)
	}
	return f
}

// standing says whether a resource can be scaled, and whether its size is within the bounds.
func standing(m *message.Message, policy *decide.Policy) Finding {
	status := m.Observation.Status
	finding := func(s Status, detail, fix string) Finding { return Finding{s, Resources, m.ID().String(), detail, fix} }
	if policy.Skips(status) {
		switch status.Condition {
		case decide.ManagedAutoscaling:
			return finding(Fail, "it is skipped, since Google's managed autoscaling is on"+googlesLimits(status, policy.Scale), "turn that off or remove the entry, or set steerManaged to move its minimum")
		case decide.FreeInstance:
			return finding(Fail, "it is a free trial instance, which cannot be resized", "gcloud spanner instances update "+m.InstanceID+" --project "+m.ProjectID+" --instance-type provisioned")
		default:
			return finding(Warn, "it is not ready, so it is skipped for now", "check again when it is ready")
		}
	}

	d := decide.Decide(policy, &m.Observation, &decide.State{}, status.At)
	size, bounds := "its size of "+d.Scale.Format(status.Size), d.Scale.Number(d.Min)+" to "+d.Scale.Format(d.Max)
	switch {
	case d.Steered:
		steered := "we steer the minimum of Google's managed autoscaler" + googlesLimits(status, d.Scale) + ", with bounds of " + bounds
		if cut := cutByGoogle(policy, &d); cut != "" {
			return finding(Warn, steered+"; Google's limits cut "+cut, "change the entry or Google's maximum, so that the sizes lie from a tenth of that maximum to all of it")
		}
		return finding(OK, steered, "")
	case policy.Method == decide.Direct:
		return finding(OK, "it can be scaled; a DIRECT job sets it to "+d.Scale.Format(d.Max), "")
	case status.Size > d.Max && d.MaxDefaulted:
		return finding(Fail, size+" is above the default maximum of "+d.Scale.Format(d.Max)+", so it can neither grow nor shrink", "set maxSize")
	case status.Size > d.Max:
		return finding(Warn, size+" is above the bounds of "+bounds+", so it cannot grow, and shrinks when the load allows", "raise maxSize, unless that is meant")
	case status.Size < d.Min:
		return finding(Warn, size+" is below the bounds of "+bounds+", so the next poll raises it", "lower minSize, unless that is meant")
	default:
		return finding(OK, "it can be scaled, and "+size+" is within "+bounds, "")
	}
}

func googlesLimits(status decide.Status, scale capacity.Scale) string {
	if status.Managed == nil {
		return ""
	}
	return " (" + scale.Number(status.Managed.Min) + " to " + scale.Format(status.Managed.Max) + ")"
}

// cutByGoogle names a size of the entry that the managed minimum cannot be given, or returns "".
func cutByGoogle(policy *decide.Policy, d *decide.Decision) string {
	above := slices.IndexFunc(policy.Schedules, func(s decide.Schedule) bool { return s.Min > d.Managed.Max })
	switch {
	case d.Limit.Code == decide.ManagedLimit:
		return "the minimum that we want now to " + d.Scale.Format(d.Wanted)
	case above >= 0:
		return fmt.Sprintf("the minSize of schedule %q to %s", policy.Schedules[above].Name, d.Scale.Format(d.Managed.Max))
	case d.Max > d.Managed.Max:
		return "maxSize to " + d.Scale.Format(d.Managed.Max)
	default:
		return ""
	}
}

// judgeMetrics goes by what the decision would be given.
func judgeMetrics(m *message.Message) (findings []Finding) {
	seen := &m.Observation
	add := func(s Status, detail, fix string) {
		findings = append(findings, Finding{s, Metrics, m.ID().String(), detail, fix})
	}
	const lookAtSeries = "look for its series in Metrics Explorer; a new resource has none for a few minutes"
	gaps := slices.DeleteFunc(slices.Clone(seen.Gaps), func(gap decide.Factor) bool { return gap.Code != decide.NoData })
	var ages []string
	for _, metric := range seen.Metrics {
		gap := slices.Index(gaps, decide.Factor{Code: decide.NoData, Name: metric.Name})
		if gap >= 0 {
			gaps = slices.Delete(gaps, gap, gap+1)
		}
		switch {
		case len(metric.Points) == 0 && metric.Builtin:
			add(Fail, metric.Name+" has no usable sample from the last 10 minutes, so nothing shrinks", lookAtSeries)
		case len(metric.Points) == 0:
			add(Fail, metric.Name+" has no recent sample, so nothing shrinks", "correct its filter in metrics, or "+lookAtSeries)
		case metric.Untimed:
			ages = append(ages, metric.Name+" has none, as the instance has no database")
		case gap >= 0:
			add(Warn, fmt.Sprintf("%s is %s late, which allows scale-outs but no scale-in", metric.Name, lateness(seen, metric)), "if this lasts, check Cloud Monitoring's status")
		case metric.StandIn:
			add(Warn, metric.Name+" has no recent sample in some region, so total CPU stands in, as is usual when idle", "if the instance is busy, check its filter in metrics")
		default:
			ages = append(ages, fmt.Sprintf("%s is %s late", metric.Name, lateness(seen, metric)))
		}
	}
	for _, gap := range gaps {
		add(Fail, "there is no recent sample of "+gap.Name+", so nothing shrinks", lookAtSeries)
	}
	if len(ages) > 0 {
		add(OK, strings.Join(ages, ", "), "")
	}
	return findings
}

// lateness is the age of a metric's newest sample.
func lateness(seen *decide.Observation, metric decide.Metric) string {
	return minutes(seen.MeasuredAt.Sub(metric.Points[len(metric.Points)-1].Time))
}

func minutes(d time.Duration) string {
	return report.Count(int(d.Round(time.Minute).Minutes()), "minute", "minutes")
}
