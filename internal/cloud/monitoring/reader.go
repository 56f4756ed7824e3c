package monitoring

import (
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	metrics "cloud.google.com/go/monitoring/apiv3/v2"
	"cloud.google.com/go/monitoring/apiv3/v2/monitoringpb"
	"golang.org/x/sync/errgroup"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// Reader reads time series. It is safe for concurrent use.
type Reader struct {
	client *gcp.Lazy[*metrics.MetricClient]
}

// NewReader returns a reader that connects on first use.
func NewReader(at gcp.Endpoints) *Reader {
	return &Reader{client: gcp.NewLazy(at, gcp.Monitoring, metrics.NewMetricClient)}
}

// Close closes the connection.
func (r *Reader) Close() error {
	return r.client.Close()
}

// Result is the series that one query found.
type Result struct {
	projectWide bool
	// series is by instance and cluster alone. A project-wide query has the zero ID.
	series map[resource.ID]observe.Series
}

// Of returns one resource's series, which is empty if it has no points.
func (r Result) Of(id resource.ID) observe.Series {
	if r.projectWide {
		return r.series[resource.ID{}]
	}
	return r.series[resource.ID{Instance: id.Instance, Cluster: id.Cluster}]
}

// All yields each series with its instance and cluster.
func (r Result) All() iter.Seq2[resource.ID, observe.Series] {
	return maps.All(r.series)
}

// A point takes some 300 bytes until it is copied out of its reply, so the past is read in small pages. A poll leaves the size to the service.
const pastPage, pollPage = 12_500, 0

// Read returns the instances' points in (start, end], in as few calls as their filter allows. A partial reply is an error.
func (r *Reader) Read(ctx context.Context, q Query, instances []string, start, end time.Time) (Result, error) {
	return r.read(ctx, q, instances, start, end, pastPage)
}

func (r *Reader) read(ctx context.Context, q Query, instances []string, start, end time.Time, pageSize int) (Result, error) {
	result := Result{q.ProjectWide, make(map[resource.ID]observe.Series, len(instances))}
	var calls errgroup.Group
	var mu sync.Mutex
	for len(instances) > 0 {
		n := q.fit(instances)
		request := q.request(instances[:n], start, end)
		instances = instances[n:]
		calls.Go(func() error {
			return gcp.Advise(r.List(ctx, request, pageSize, func(page []*monitoringpb.TimeSeries) error {
				mu.Lock()
				defer mu.Unlock()
				return result.add(page, q.Product, q.Factor)
			}), "monitoring.timeSeries.list")
		})
	}
	if err := calls.Wait(); err != nil {
		return Result{}, err
	}
	for _, series := range result.series {
		for i := range series {
			series[i].Points = observe.HighestPerTime(series[i].Points)
		}
	}
	return result, nil
}

func (r Result) add(page []*monitoringpb.TimeSeries, labels *config.Product, factor float64) error {
	for _, found := range page {
		points, err := pointsOf(found, factor)
		if err != nil {
			return err
		}
		var at resource.ID
		var location string
		if values := found.GetResource().GetLabels(); !r.projectWide {
			at, location = resource.ID{Instance: values[labels.InstanceLabel], Cluster: values[labels.ClusterLabel]}, values[labels.LocationLabel]
		}
		// A location comes more than once if it spans pages, or is not reduced.
		series := r.series[at]
		if i := slices.IndexFunc(series, func(l observe.Location) bool { return l.Name == location }); i >= 0 {
			series[i].Points = append(series[i].Points, points...)
		} else if len(points) > 0 {
			r.series[at] = append(series, observe.Location{Name: location, Points: points})
		}
	}
	return nil
}

// List gives take each page of a request's series. A partial reply is an error.
func (r *Reader) List(ctx context.Context, request *monitoringpb.ListTimeSeriesRequest, pageSize int, take func([]*monitoringpb.TimeSeries) error) error {
	return gcp.EachPage(func(token string) (string, error) {
		return gcp.Call(ctx, r.client, func(ctx context.Context, client *metrics.MetricClient) (string, error) {
			// The iterator's Next would skip an empty page, and with it the news that the reply is partial.
			pages := client.ListTimeSeries(ctx, request, gcp.RetryOnce)
			page, next, err := pages.InternalFetch(pageSize, token)
			if err != nil {
				return "", err
			} else if partial := pages.Response.(*monitoringpb.ListTimeSeriesResponse).GetExecutionErrors(); len(partial) > 0 {
				return "", gcp.Errorf(gcp.Unanswered, "the reply is partial: %s", partial[0].GetMessage())
			}
			return next, take(page)
		})
	})
}

func pointsOf(series *monitoringpb.TimeSeries, factor float64) ([]decide.Point, error) {
	points := make([]decide.Point, 0, len(series.GetPoints()))
	for _, p := range slices.Backward(series.GetPoints()) { // They come newest first.
		var value float64
		switch v := p.GetValue().GetValue().(type) {
		case *monitoringpb.TypedValue_DoubleValue:
			value = v.DoubleValue * factor
		case *monitoringpb.TypedValue_Int64Value:
			value = float64(v.Int64Value) * factor
		default:
			return nil, errors.New("its values are not numbers; choose an aligner that gives one, such as ALIGN_PERCENTILE_99")
		}
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			points = append(points, decide.Point{Time: p.GetInterval().GetEndTime().AsTime(), Value: value})
		}
	}
	return points, nil
}
