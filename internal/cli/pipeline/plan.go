package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

const (
	// After a pause this long the poll is waiting for calls, so there is time to plan a wave of at least smallestWave messages.
	pause, smallestWave = 2 * time.Millisecond, 200
	// stall is how long fewer messages wait for more.
	stall = 250 * time.Millisecond
)

// arrivals are the messages of a poll.
type arrivals chan *message.Message

func newArrivals() arrivals { return make(arrivals, 1024) }

// put is a poller.Sink.
func (a arrivals) put(_ context.Context, m *message.Message) error {
	a <- m
	return nil
}

// gather returns the next wave of messages, which may be empty, and whether more may come.
func (a arrivals) gather() (messages []*message.Message, more bool) {
	for {
		wait := stall
		if len(messages) >= smallestWave {
			wait = pause
		}
		select {
		case m, open := <-a:
			if !open {
				return messages, false
			}
			messages = append(messages, m)
		case <-time.After(wait):
			return messages, true
		}
	}
}

// plan decides on the messages of the entries in waves, while their poll goes on. Each wave is of one state store.
// The channel is closed after the last.
func plan(ctx context.Context, planner scaler.Planner, entries []config.Entry, from arrivals) <-chan []*scaler.Job {
	waves := make(chan []*scaler.Job)
	go func() {
		defer close(waves)
		states, stop := preload(ctx, planner.States, knownRecords(entries))
		defer stop()
		planner.States = states
		var planning sync.WaitGroup
		for more := true; more; {
			var messages []*message.Message
			messages, more = from.gather()
			for _, together := range lo.PartitionBy(messages, (*message.Message).StateLocation) {
				planning.Go(func() { waves <- planner.Plan(ctx, together...) })
			}
		}
		planning.Wait()
	}()
	return waves
}
