package console

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// pastPace does not keep the rest of a page waiting for long on a slow chart.
var pastPace = pace{lifetime: time.Minute, firstWait: 3 * time.Second}

// mostPasts bounds the memory: a week of one resource takes about 600 kB.
const mostPasts = 128

// past is a resource's load, in percent, and its size, minute by minute.
type past struct {
	loads, sizes []decide.Point
}

// pastReads shares the reads of each resource's past. They go to Cloud Monitoring alone, never to an admin API.
type pastReads struct {
	shared *lru.Cache[pastKey, *sharedRead[past]]
	start  func(pastKey) *sharedRead[past]
}

type pastKey struct {
	id          resource.ID
	load, sizes monitoring.Query
	span        time.Duration
}

func newPastReads(ctx context.Context, source *Source) *pastReads {
	shared, _ := lru.New[pastKey, *sharedRead[past]](mostPasts) // Only a size below 1 fails.
	return &pastReads{shared: shared, start: func(key pastKey) *sharedRead[past] {
		return newSharedRead(ctx, pastPace, source.Now, func(ctx context.Context) (past, error) { return source.readPast(ctx, key) })
	}}
}

// get returns so much of a resource's past, where load is the metric that says how busy it is.
func (p *pastReads) get(ctx context.Context, id resource.ID, s *config.Settings, load config.Metric, span time.Duration) reading[past] {
	load.Period = time.Minute.Seconds()
	key := pastKey{id, monitoring.NewQuery(s, &load), monitoring.NewQuery(s, s.Product.Sizes), span}
	read := p.start(key)
	p.shared.Get(key) // That marks it as in use.
	if earlier, found, _ := p.shared.PeekOrAdd(key, read); found {
		read = earlier
	}
	return read.get(ctx)
}

func (s *Source) readPast(ctx context.Context, key pastKey) (past, error) {
	end := s.Now().Truncate(time.Minute)
	var found past
	var reading errgroup.Group
	for into, query := range map[*[]decide.Point]monitoring.Query{&found.loads: key.load, &found.sizes: key.sizes} {
		reading.Go(func() error {
			result, err := s.Metrics.Read(ctx, query, []string{key.id.Instance}, end.Add(-key.span), end)
			*into = result.Of(key.id).All()
			return err
		})
	}
	err := reading.Wait()
	return found, err
}
