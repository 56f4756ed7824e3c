package pipeline

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/message"
	"github.com/spannerautoscaler/spanner-autoscaler/scaler"
)

const (
	// After a gap of waveGap the poll is waiting for calls, so there is time to plan a wave of at least smallestWave messages.
	waveGap, smallestWave = 2 * time.Millisecond, 200
	// After a gap of roundGap it has stalled on a straggler, so the messages at hand go ahead without the rest.
	roundGap = time.Second
)

// A round is the jobs of a poll, or of its part up to a stall. They come in waves, each of one state store.
type round <-chan []*scaler.Job

// arrivals are the messages of a poll.
type arrivals chan *message.Message

func newArrivals() arrivals { return make(arrivals, 1024) }

// put is a poller.Sink.
func (a arrivals) put(_ context.Context, m *message.Message) error {
	a <- m
	return nil
}

// gather returns the next wave of messages, which may be empty, and whether the poll then stalled or ended.
func (a arrivals) gather() (messages []*message.Message, stalled, ended bool) {
	for {
		gap := roundGap
		if len(messages) >= smallestWave {
			gap = waveGap
		}
		select {
		case m, open := <-a:
			if !open {
				return messages, false, true
			}
			messages = append(messages, m)
		case <-time.After(gap):
			return messages, gap == roundGap, false
		}
	}
}

// plan decides on the messages while their poll goes on. A round, and the channel of them, is closed once it is complete.
func plan(ctx context.Context, planner scaler.Planner, from arrivals) <-chan round {
	rounds := make(chan round)
	go func() {
		defer close(rounds)
		for ended := false; !ended; {
			waves := make(chan []*scaler.Job)
			rounds <- waves
			var planning sync.WaitGroup
			for stalled := false; !stalled && !ended; {
				var messages []*message.Message
				messages, stalled, ended = from.gather()
				for _, together := range lo.PartitionBy(messages, (*message.Message).StateLocation) {
					planning.Go(func() { waves <- planner.Plan(ctx, together...) })
				}
			}
			go func() {
				planning.Wait()
				close(waves)
			}()
		}
	}()
	return rounds
}

// eachRound starts do on each round as it begins. After the last, it delivers all the jobs that those returned.
func eachRound(rounds <-chan round, do func(round) []*scaler.Job) <-chan []*scaler.Job {
	return lo.Async(func() (all []*scaler.Job) {
		var pending []<-chan []*scaler.Job
		for r := range rounds {
			pending = append(pending, lo.Async(func() []*scaler.Job { return do(r) }))
		}
		for _, jobs := range pending {
			all = append(all, <-jobs...)
		}
		return all
	})
}

// jobs waits for the whole round.
func (r round) jobs() []*scaler.Job {
	return slices.Concat(lo.ChannelToSlice(r)...)
}
