package bigtable

import (
	"fmt"
	"time"

	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/observe"
)

// What one node can hold, in GiB.
const (
	ssdLimit         = 5 * 1024
	hddLimit         = 16 * 1024
	tieredLimit      = 32 * 1024
	largeTieredLimit = 64 * 1024
)

// The default targets, as shares of those limits. Writes stop at a limit, and the readings are minutes old.
const storageShare, tieredShare = 0.5, 0.7

// dailyScaleIns is half of a project's 500 writes a day.
const dailyScaleIns = 250

// facts are what is known of a cluster.
type facts struct {
	DoubleNodes bool `json:"doubleNodes,omitzero"`
	HDD         bool `json:"hdd,omitzero"`
	// Edition is empty unless it was looked up.
	Edition string `json:"edition,omitzero"`
	// ProjectClusters share the project's daily writes, and ClusterRank is this one's place among them.
	ProjectClusters uint32 `json:"projectClusters,omitzero"`
	ClusterRank     uint32 `json:"clusterRank,omitzero"`
}

// limits returns what a node can hold on its own disks, and in all tiers. While the edition is unknown, the latter may be more.
func (f *facts) limits() (disk, tiered float64) {
	switch {
	case f.HDD:
		return hddLimit, tieredLimit
	case f.DoubleNodes && f.Edition == adminpb.Instance_ENTERPRISE_PLUS.String():
		return ssdLimit, largeTieredLimit
	default:
		return ssdLimit, tieredLimit
	}
}

func (f *facts) editionMayMatter() bool {
	return f.DoubleNodes && !f.HDD && f.Edition == ""
}

// Check implements config.Facts.
func (f *facts) Check(e *config.Entry) []config.Fault {
	if f.DoubleNodes && doubleNodes.RoundUp(e.MinSize) > doubleNodes.RoundDown(e.MaxSize) {
		return []config.Fault{config.Refuse("maxSize", "the cluster has 2x node scaling, and no even count lies within the bounds",
			"use "+config.NearestSizes(doubleNodes, e.MaxSize))}
	}
	disk, tiered := f.limits()
	if f.editionMayMatter() {
		tiered = largeTieredLimit
	}
	for _, m := range e.Metrics {
		key, limit := "storageTargetGiB", disk
		if m.Name == totalStorage {
			key, limit = "tieredStorageTargetGiB", tiered
		}
		if (m.Name == storage || m.Name == totalStorage) && m.RegionalThreshold > limit {
			return []config.Fault{config.Refuse(key, fmt.Sprintf("a node of this cluster holds at most %v GiB", limit), fmt.Sprintf("use %v or less", limit))}
		}
	}
	return nil
}

// NeedsInspection implements config.Facts. The edition matters only once there is data beyond the node's own disks.
func (f *facts) NeedsInspection(spec *observe.Spec, r *observe.Readings) bool {
	return f.editionMayMatter() && spec.Value(r, totalStorage) > spec.Value(r, storage)
}

// Traits implements config.Facts.
func (f *facts) Traits(_ *config.Settings, now time.Time) config.Traits {
	disk, tiered := f.limits()
	t := config.Traits{
		Scale: singleNodes, Constraints: Product.Constraints, Rules: Product.Rules, Regional: true, Edition: f.Edition,
		Thresholds: map[string]float64{storage: storageShare * disk, totalStorage: tieredShare * tiered},
	}
	if f.DoubleNodes {
		t.Scale = doubleNodes
	}
	t.Constraints.ScaleInSpacing, t.Constraints.NextScaleInTurn = shareWrites(int64(max(f.ProjectClusters, 1)), int64(f.ClusterRank), now)
	return t
}

// shareWrites shares the day's scale-ins evenly among a project's clusters.
// When there is not even one each, they take turns, a few each hour.
func shareWrites(clusters, rank int64, now time.Time) (spacing time.Duration, nextTurn time.Time) {
	const day = 24 * time.Hour
	if clusters <= dailyScaleIns {
		return day / time.Duration(dailyScaleIns/clusters), time.Time{}
	}
	const perHour = dailyScaleIns / 24
	round := (clusters + perHour - 1) / perHour
	hour := now.Unix() / 3600
	wait := ((rank/perHour-hour)%round + round) % round
	return day, time.Unix((hour+wait)*3600, 0)
}
