package history

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/monitoring"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/forecast"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

const (
	// A record that is more than longRead behind is read with few others, since so many points take time and memory.
	longRead          = 6 * time.Hour
	instancesTogether = 5
)

var errPutOff = errors.New("there was no time for it in this poll; a later one will read it")

// Batch is the forecasts being made for instances of one project.
type Batch struct {
	*Pass

	updates map[*config.Entry]*update
	running sync.WaitGroup
}

// Load starts making the forecasts of those entries that are PREDICTIVE.
func (p *Pass) Load(ctx context.Context, entries []*config.Entry) *Batch {
	b := &Batch{Pass: p, updates: map[*config.Entry]*update{}}
	begun, byStore := map[subject]*update{}, map[resource.Database][]*update{}
	for _, e := range entries {
		if e.Method != decide.Predictive {
			continue
		}
		s := subjectOf(e)
		if begun[s] == nil {
			begun[s] = &update{subject: s, done: make(chan struct{})}
			byStore[s.store] = append(byStore[s.store], begun[s])
		}
		b.updates[e] = begun[s]
		begun[s].maySave = begun[s].maySave || !e.DryRun && !p.readOnly
	}
	for store, updates := range byStore {
		b.running.Go(func() {
			defer b.takeTurn(ctx)()
			b.recall(ctx, store, updates)
			b.catchUp(ctx, updates)
			b.save(ctx, store, updates)
		})
	}
	return b
}

// takeTurn waits a while for other batches to finish, to bound the memory, and returns what ends the turn.
// It does not wait for long, since their calls may hang.
func (b *Batch) takeTurn(ctx context.Context) (end func()) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if b.turns.Acquire(ctx, 1) != nil {
		return func() {}
	}
	return func() { b.turns.Release(1) }
}

// Forecast waits for the forecast of one of an entry's resources. It is nil if the entry is not PREDICTIVE or the
// resource has too little history. An error says that there may be history, which was not read.
func (b *Batch) Forecast(e *config.Entry, cluster string) (*forecast.Forecast, error) {
	if b.updates[e] == nil {
		return nil, nil
	}
	u := b.updates[e]
	<-u.done
	return u.results[cluster].forecast, errors.Join(u.err, u.results[cluster].err)
}

// Wait returns once the histories are saved.
func (b *Batch) Wait() {
	b.running.Wait()
}

// catchUp reads what the records lack, and finishes the updates.
func (b *Batch) catchUp(ctx context.Context, updates []*update) {
	long, short := lo.FilterReject(updates, func(u *update, _ int) bool { return b.now.Sub(u.record.Until) > longRead })
	bySource := func(u *update) source { return u.source }
	var reading sync.WaitGroup
	defer reading.Wait()
	for _, together := range lo.PartitionBy(short, bySource) {
		reading.Go(func() { _ = b.read(ctx, together) })
	}

	inTime, cancel := context.WithDeadline(ctx, b.startBy)
	defer cancel()
	for _, all := range lo.PartitionBy(long, bySource) {
		for together := range slices.Chunk(all, instancesTogether) {
			if b.long.Acquire(inTime, 1) != nil {
				fail(together, errPutOff)
				continue
			}
			reading.Go(func() {
				defer b.long.Release(1)
				if gcp.KindOf(b.read(ctx, together)) == gcp.Unanswered {
					cancel() // Reads that hang would keep other projects from theirs.
				}
			})
		}
	}
}

// read finishes updates that share a source, and returns the error that it gave them.
func (b *Batch) read(ctx context.Context, together []*update) error {
	// Points are stamped back from the end, so it must be a step's.
	start, end := lo.EarliestBy(together, func(u *update) time.Time { return u.record.Until }).record.Until, b.now.Truncate(forecast.Step)
	instances := lo.Map(together, func(u *update, _ int) string { return u.instance })
	var load, sizes monitoring.Result
	var reads errgroup.Group
	from := together[0].source
	reads.Go(func() (err error) {
		load, err = b.reader.Read(ctx, from.load, instances, start, end)
		return err
	})
	reads.Go(func() (err error) {
		sizes, err = b.reader.Read(ctx, from.sizes, instances, start, end)
		return err
	})
	if err := reads.Wait(); err != nil {
		fail(together, err)
		return err
	}
	for _, u := range together {
		u.advance(load, sizes, b.now)
		close(u.done)
	}
	return nil
}

func fail(updates []*update, err error) {
	for _, u := range updates {
		u.err = err
		close(u.done)
	}
}
