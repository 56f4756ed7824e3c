// Package history keeps each resource's past demand from one poll to the next, and forecasts from it.
package history

import (
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/forecast"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

const (
	// mostRemembered bounds the records in memory, at 5 KB a cluster or instance. Any more are read from the cache at each poll.
	mostRemembered = 12_000
	// longReads is how many reads of days of history are under way at once. Each holds some 8 MB.
	longReads = 4
	// batchesAtOnce is how many batches are usually brought up to date at once. Each holds as much.
	batchesAtOnce = 3
)

// Keeper forecasts for a Poller's PREDICTIVE entries. It keeps their histories in memory and in each entry's
// state store. Both only save reading Cloud Monitoring again, so a forecast is the same without them.
// It is safe for concurrent use.
type Keeper struct {
	// StartWithin is how far into a poll a long read may begin.
	StartWithin time.Duration

	reader      *monitoring.Reader
	cache       state.Cache
	log         *slog.Logger
	memory      *lru.Cache[subject, record]
	long, turns *semaphore.Weighted
}

// NewKeeper returns a Keeper that holds nothing yet.
func NewKeeper(reader *monitoring.Reader, cache state.Cache, log *slog.Logger) *Keeper {
	memory, _ := lru.New[subject, record](mostRemembered) // Only a size below 1 fails.
	return &Keeper{
		StartWithin: 25 * time.Second, reader: reader, cache: cache, log: log, memory: memory,
		long: semaphore.NewWeighted(longReads), turns: semaphore.NewWeighted(batchesAtOnce),
	}
}

// Pass is one poll's use of a Keeper.
type Pass struct {
	*Keeper

	now      time.Time
	readOnly bool
	// startBy is by the wall clock, as deadlines are.
	startBy time.Time
}

// Begin starts a poll at now. Long reads get at most half of the time that ctx has left. A read-only poll saves nothing.
func (k *Keeper) Begin(ctx context.Context, now time.Time, readOnly bool) *Pass {
	within := k.StartWithin
	if deadline, ok := ctx.Deadline(); ok {
		within = min(within, time.Until(deadline)/2)
	}
	return &Pass{Keeper: k, now: now, readOnly: readOnly, startBy: time.Now().Add(within)}
}

// source is the reads that give demand. Instances with equal sources share calls.
type source struct {
	load, sizes monitoring.Query
}

// subject is what one history is of, and where it is cached.
type subject struct {
	source

	instance string
	store    resource.Database
}

func subjectOf(e *config.Entry) subject {
	s := subject{instance: e.InstanceID, store: e.StateLocation()}
	s.load, s.sizes = monitoring.NewQuery(&e.Settings, e.Primary()), monitoring.NewQuery(&e.Settings, e.Product.Sizes)
	// In a step with a resize, the highest percentage belongs to the smaller size.
	s.load.Period, s.sizes.Period, s.sizes.Aligner = forecast.Step, forecast.Step, "ALIGN_MIN"
	return s
}

// name is the subject's name in the cache. It tells apart entries that measure one instance differently.
func (s *subject) name() string {
	measure := crc32.ChecksumIEEE([]byte(s.load.Filter + s.load.Aligner + s.load.Reducer))
	return fmt.Sprintf("%s:%s:%s:%08x", s.load.Product.ResourceType, s.load.Project, s.instance, measure)
}
