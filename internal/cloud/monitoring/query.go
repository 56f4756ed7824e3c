// Package monitoring reads metrics from Cloud Monitoring, for many instances in one call.
package monitoring

import (
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/monitoring/apiv3/v2/monitoringpb"
	"github.com/samber/lo"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

// Query is what to read. Instances with equal queries share a call.
type Query struct {
	Project                  string
	Product                  *config.Product
	Filter, Aligner, Reducer string
	Period                   time.Duration
	// Span is how far back from now a Batch reads.
	Span time.Duration
	// Factor multiplies every value.
	Factor float64
	// ProjectWide reads one value for the project, not one for each instance.
	ProjectWide bool
}

// NewQuery returns the read of one of an entry's metrics: a percentage, unless its kind has another unit.
func NewQuery(s *config.Settings, m *config.Metric) Query {
	const bytesPerGiB = 1 << 30
	q := Query{Project: s.ProjectID, Product: s.Product, Filter: m.Filter, Aligner: m.Aligner, Reducer: m.Reducer, Period: m.AlignmentPeriod(), Factor: 100}
	switch {
	case m.Kind == decide.Signal || m.IsSize:
		q.Factor, q.ProjectWide = 1, m.Kind == decide.Signal
	case m.Kind == decide.Stored:
		q.Factor = 1.0 / bytesPerGiB
	}
	return q
}

const (
	// MostInstances is how many one call can read, which is the limit of one_of.
	MostInstances = 100
	// longestFilter is Cloud Monitoring's documented limit.
	longestFilter = 2048
)

// fit returns how many of the leading instances one call can read, which is at least one.
func (q *Query) fit(instances []string) int {
	if q.ProjectWide {
		return len(instances)
	}
	length := len(q.filter(nil))
	for i, id := range instances {
		if length += len(id) + len(`"",`); i == MostInstances || length > longestFilter {
			return max(i, 1)
		}
	}
	return len(instances)
}

func (q *Query) filter(instances []string) string {
	// A project's metrics scope may hold other projects, with instances of the same name.
	clauses := []string{"project=" + strconv.Quote(q.Project)}
	if p := q.Product; !q.ProjectWide {
		clauses = append(clauses, "resource.type="+strconv.Quote(p.ResourceType), "resource.labels."+p.InstanceLabel+"="+oneOf(instances))
	}
	// OR binds tighter than AND here, so the user's filter cannot widen ours.
	return strings.Join(append(clauses, q.Filter), " AND ")
}

func (q *Query) request(instances []string, start, end time.Time) *monitoringpb.ListTimeSeriesRequest {
	aggregation := &monitoringpb.Aggregation{
		AlignmentPeriod:    durationpb.New(q.Period),
		PerSeriesAligner:   monitoringpb.Aggregation_Aligner(monitoringpb.Aggregation_Aligner_value[q.Aligner]),
		CrossSeriesReducer: monitoringpb.Aggregation_Reducer(monitoringpb.Aggregation_Reducer_value[q.Reducer]),
	}
	for _, label := range []string{q.Product.InstanceLabel, q.Product.ClusterLabel, q.Product.LocationLabel} {
		if label != "" && !q.ProjectWide {
			aggregation.GroupByFields = append(aggregation.GroupByFields, "resource.labels."+label)
		}
	}
	return &monitoringpb.ListTimeSeriesRequest{
		Name:        "projects/" + q.Project,
		Filter:      q.filter(instances),
		Interval:    &monitoringpb.TimeInterval{StartTime: timestamppb.New(start), EndTime: timestamppb.New(end)},
		Aggregation: aggregation,
		View:        monitoringpb.ListTimeSeriesRequest_FULL,
	}
}

func oneOf(values []string) string {
	quoted := lo.Map(values, func(value string, _ int) string { return strconv.Quote(value) })
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "one_of(" + strings.Join(quoted, ",") + ")"
}
