package demo

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/api/config"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/demo/memory"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/payload"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/pipeline"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

// LivePayloadName stands for the file of the live fleet's payload.
const LivePayloadName = "simulated-fleet.yaml"

//go:embed live.yaml
var livePayload []byte

const (
	// liveHistory is a week, and a day for the first forecasts.
	liveHistory = 8 * dayLength
	// Polls come every livePollInterval for the last recentHours, and hourly before that.
	livePollInterval, recentHours = 2 * time.Minute, 4 * time.Hour
)

// Live is a fleet in the sandbox with a week behind it, which the real Poller and Scaler go on resizing.
//
// Polling it all for a week would take minutes. So each resource's past is a backtest's replay,
// which makes the same decisions, and the pipeline takes over for the last part.
type Live struct {
	App    *app.App
	Config config.Config

	services *sandbox.Sandbox
	members  []*member
	// present is the end of the history. While that is being played, past is the time.
	present time.Time
	past    atomic.Pointer[time.Time]
	script  []cue

	stop    context.CancelFunc
	polling sync.WaitGroup
}

// cue is something that happens in the history.
type cue struct {
	at time.Time
	do func(context.Context) error
}

// StartLive plays the history up to now. The fleet then follows that clock until it is closed.
func StartLive(ctx context.Context, now func() time.Time) (*Live, error) {
	l := &Live{present: now().UTC().Truncate(time.Minute)}
	start := l.present.Add(-liveHistory).Truncate(time.Hour)
	l.past.Store(&start)
	clock := func() time.Time {
		if past := l.past.Load(); past != nil {
			return *past
		}
		return now()
	}

	var err error
	if l.services, err = sandbox.Start(sandbox.Options{Now: clock}); err != nil {
		return nil, err
	}
	l.App = app.New(app.Options{Endpoints: gcp.Endpoints{Sandbox: l.services.Addr()}, Now: clock, Log: slog.New(slog.DiscardHandler), Store: memory.New()})
	l.Config = payload.Reader{Services: l.App.Config, Now: l.present}.Read(LivePayloadName, livePayload)
	ctx, l.stop = context.WithCancel(ctx)
	if err := l.play(ctx, start); err != nil {
		l.Close()
		return nil, err
	}

	l.past.Store(nil)
	l.polling.Go(func() {
		for tick := time.Tick(livePollInterval); ; {
			select {
			case <-tick:
				l.poll(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
	return l, nil
}

// Close stops the fleet.
func (l *Live) Close() {
	l.stop()
	l.polling.Wait()
	_ = l.App.Close() // Only connections to the sandbox are open.
	l.services.Close()
}

func (l *Live) play(ctx context.Context, start time.Time) error {
	for _, p := range l.Config.Errors() {
		return p
	}
	l.cast()
	if err := l.replay(ctx, start); err != nil {
		return err
	}
	for t := start; !t.After(l.present); t = t.Add(livePollInterval) {
		if t.Minute() == 0 || l.present.Sub(t) < recentHours {
			l.at(t, func(ctx context.Context) error {
				l.poll(ctx)
				return nil
			})
		}
	}

	slices.SortStableFunc(l.script, func(a, b cue) int { return a.at.Compare(b.at) })
	for _, c := range l.script {
		l.past.Store(&c.at)
		if err := errors.Join(ctx.Err(), c.do(ctx)); err != nil {
			return err
		}
	}
	l.script = nil
	return nil
}

func (l *Live) at(t time.Time, do func(context.Context) error) {
	l.script = append(l.script, cue{t, do})
}

func (l *Live) ago(d time.Duration) time.Time { return l.present.Add(-d) }

// poll runs the pipeline over the members that it has taken over. What fails there shows in the console.
func (l *Live) poll(ctx context.Context) {
	var polled config.Config
	for _, m := range l.members {
		if !m.abandoned && !l.App.Now().Before(m.replayedUntil) {
			polled.Entries = append(polled.Entries, m.entry)
		}
	}
	pipeline.Run(ctx, l.App, polled)
}
