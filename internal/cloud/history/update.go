package history

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/capacity"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/forecast"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

const (
	// unsettled is how much of the newest history each poll reads again, since samples can arrive late.
	unsettled = time.Hour
	// overdue is how long after a step its load is taken to be nothing, if only its size has arrived.
	overdue = 2 * forecast.Step
)

var errNoSizes = errors.New("its size has no recent samples, so its load cannot be compared with the past")

// update is one instance's history being brought up to date.
type update struct {
	subject

	record  record
	maySave bool

	// done is closed once there are results for its clusters, or an error.
	done    chan struct{}
	results map[string]result
	err     error
}

type result struct {
	forecast *forecast.Forecast
	err      error
}

// advance adds what was read to the record, and forecasts from it.
func (u *update) advance(load, sizes monitoring.Result, now time.Time) {
	clusters := map[string][]byte{}
	for id := range load.All() {
		if id.Instance == u.instance {
			clusters[id.Cluster] = nil
		}
	}
	maps.Copy(clusters, u.record.Steps)

	next := record{From: forecast.Start(now), Until: now.Add(-unsettled).Truncate(forecast.Step), Steps: map[string][]byte{}, saved: u.record.saved}
	u.results = make(map[string]result, len(clusters))
	for cluster, packed := range clusters {
		id := resource.ID{Instance: u.instance, Cluster: cluster}
		h, percentages, pastSizes := forecast.NewHistory(u.record.From, packed), load.Of(id).All(), sizes.Of(id).All()
		for _, p := range pastSizes {
			// An idle instance may report its size and no load. The load's samples replace these, once there have been any.
			if now.Sub(p.Time) >= overdue && (packed != nil || len(percentages) > 0 && p.Time.After(percentages[0].Time)) {
				h.Put(p.Time, 0)
			}
		}
		for _, p := range percentages {
			if i, found := slices.BinarySearchFunc(pastSizes, p.Time, func(size decide.Point, t time.Time) int { return size.Time.Compare(t) }); found {
				h.Put(p.Time, capacity.Demand(p.Value, pastSizes[i].Value))
			}
		}
		if steps := h.Pack(next.From, next.Until); steps != nil {
			next.Steps[cluster] = steps
		}
		r, recent := result{forecast: h.Forecast(now)}, now.Add(-forecast.LongestSilence)
		// The size's series may start later than the load's, so only a new resource can do without it.
		old := next.Steps[cluster] != nil || len(percentages) > 0 && now.Sub(percentages[0].Time) > longRead
		if old && len(load.Of(id).After(recent)) > 0 && len(sizes.Of(id).After(recent)) == 0 {
			r = result{err: errNoSizes}
		}
		u.results[cluster] = r
	}
	u.record = next
}
