package recommend

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"cloud.google.com/go/monitoring/apiv3/v2/monitoringpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/billing"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// FeatureUsage is the metric that says which features of its edition an instance uses.
const FeatureUsage = "spanner.googleapis.com/instance/edition/feature_usage"

// Downgrade is what the judged days would have cost on the Standard edition.
type Downgrade struct {
	// Saving comes on top of the advice's own.
	Cost, Saving float64
	// NeedsProposal says that it takes the proposed entry, since Standard has no autoscaler of Google's.
	NeedsProposal bool
}

// downgrade returns what the Standard edition would save if the instance needs nothing more, or nil.
func (a *Advice) downgrade() *Downgrade {
	plan, lower := a.plan, a.plan
	lower.Edition = billing.Standard
	dear, _ := plan.ListPrice()
	cheap, _ := lower.ListPrice()
	if plan.Service != "spanner" || plan.Edition != billing.Enterprise || plan.Custom || a.Actual == nil || a.Entry == nil {
		return nil
	}
	bill := a.Actual.Cost - a.Saving
	d := &Downgrade{Cost: bill, NeedsProposal: a.Scaling == ByGoogle}
	if d.NeedsProposal {
		d.Cost = a.Proposed.Cost
	}
	// A ratio keeps any discount that --price stands for.
	d.Cost *= cheap.NodeHour / dear.NodeHour
	if d.Saving = bill - d.Cost; d.Saving <= 0 || d.NeedsProposal && !a.trusted {
		return nil
	}
	return d
}

// considerStandard adds the saving on the Standard edition to the advice, if the instance could have done without its own.
func (v *Inventory) considerStandard(ctx context.Context, a *Advice, s Subject) {
	d := a.downgrade()
	if d == nil {
		return
	}
	switch feature, err := v.otherFeature(ctx, a.ID, s.Trace.Start, s.Trace.Time(len(s.Trace.Demand))); {
	case err != nil:
		a.Notes = append(a.Notes, fmt.Sprintf("Whether it needs the Enterprise edition could not be read: %v.", err))
	case feature != "":
		a.Notes = append(a.Notes, fmt.Sprintf("It needs the Enterprise edition for %q.", feature))
	default:
		a.Standard = d
	}
}

// otherFeature returns a feature of the edition that was in use, Google's autoscaler aside, or "" if none was.
func (v *Inventory) otherFeature(ctx context.Context, id resource.ID, start, end time.Time) (string, error) {
	const pageSize = 12_500
	request := &monitoringpb.ListTimeSeriesRequest{
		Name: "projects/" + id.Project,
		Filter: fmt.Sprintf(`project=%q AND resource.type="spanner_instance" AND resource.labels.instance_id=%q AND metric.type=%q`,
			id.Project, id.Instance, FeatureUsage),
		Interval: &monitoringpb.TimeInterval{StartTime: timestamppb.New(start), EndTime: timestamppb.New(end)},
		View:     monitoringpb.ListTimeSeriesRequest_FULL,
	}
	var used string
	err := v.metrics.List(ctx, request, pageSize, func(page []*monitoringpb.TimeSeries) error {
		for _, series := range page {
			if feature := series.GetMetric().GetLabels()["feature"]; !isAutoscaler(feature) && everUsed(series) {
				used = cmp.Or(used, feature)
			}
		}
		return nil
	})
	if used != "" {
		return used, nil // That settles it, whatever later pages hold.
	}
	return "", err
}

// isAutoscaler goes by a part of the name, since Google does not document the label's values.
func isAutoscaler(feature string) bool {
	feature = strings.ToLower(feature)
	return strings.Contains(feature, "autoscal") && !strings.Contains(feature, "asymmetric")
}

func everUsed(series *monitoringpb.TimeSeries) bool {
	for _, p := range series.GetPoints() {
		if value := p.GetValue(); value.GetBoolValue() || value.GetInt64Value() > 0 || value.GetDoubleValue() > 0 {
			return true
		}
	}
	return false
}
