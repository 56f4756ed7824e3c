package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/poller"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

const (
	// After a pause this long the poll is waiting for calls, so there is time to decide on a wave of at least leastWave messages.
	pause, leastWave = 2 * time.Millisecond, 200
	// stragglerWait is how long the messages at hand wait for more before they are finished without them.
	stragglerWait = time.Second
)

// pipe plans the messages of a poll in waves, while it goes on. Each wave is cut by state store. The jobs that plan returns
// go to finish together, so that the most urgent can go first. Only if the poll stalls on a straggler do those at hand go ahead.
func pipe(poll func(poller.Sink) []poller.Failure, plan func([]*message.Message) []*scaler.Job, finish func([]*scaler.Job)) (failures []poller.Failure) {
	arrivals := make(chan *message.Message, 1024)
	go func() {
		defer close(arrivals)
		failures = poll(func(_ context.Context, m *message.Message) error {
			arrivals <- m
			return nil
		})
	}()

	var finishing sync.WaitGroup
	var planned []<-chan []*scaler.Job
	for why := paused; why != ended; {
		var messages []*message.Message
		messages, why = gather(arrivals)
		for _, together := range lo.PartitionBy(messages, (*message.Message).StateLocation) {
			planned = append(planned, lo.Async(func() []*scaler.Job { return plan(together) }))
		}
		if waves := planned; why != paused {
			planned = nil
			finishing.Go(func() {
				finish(lo.FlatMap(waves, func(jobs <-chan []*scaler.Job, _ int) []*scaler.Job { return <-jobs }))
			})
		}
	}
	finishing.Wait()
	return failures
}

// cutoff is why a wave takes no more messages.
type cutoff int

const (
	paused cutoff = iota
	stalled
	ended
)

// gather returns the next wave of arrivals, which may be empty.
func gather(arrivals <-chan *message.Message) ([]*message.Message, cutoff) {
	var messages []*message.Message
	for {
		wait, why := stragglerWait, stalled
		if len(messages) >= leastWave {
			wait, why = pause, paused
		}
		select {
		case m, open := <-arrivals:
			if !open {
				return messages, ended
			}
			messages = append(messages, m)
		case <-time.After(wait):
			return messages, why
		}
	}
}
