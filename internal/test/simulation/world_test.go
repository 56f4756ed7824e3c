package simulation_test

import (
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/app/function"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox/statefake"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

const (
	day          = 24 * time.Hour
	pollInterval = 4 * time.Minute
	// stormLength is how long the faults last, and recoveryLimit how long the fleet then has to come right.
	stormLength   = 2 * day
	recoveryLimit = 8 * time.Hour
	// step is what each call and each action takes, so that no two happen at the same instant.
	step        = 7 * time.Millisecond
	scalerCount = 3
)

var (
	// Paris changes its clocks in the first night.
	start = time.Date(2026, time.March, 28, 12, 0, 0, 0, time.UTC)
	calm  = start.Add(stormLength)
	// created is when the first samples were taken.
	created = start.Add(-day)
)

// world is one run. Its actions happen one at a time, though one may pause in a call while another runs.
// Only a poll's calls and downstream events are concurrent, and they keep to the atomic and locked fields.
type world struct {
	t        *testing.T
	seed     uint64
	sabotage sabotage

	elapsed atomic.Int64
	agenda  []appointment

	cloud      *sandbox.Sandbox
	fleet      []*subject
	configFile string
	poller     process
	scalers    [scalerCount]process

	// polling and scaling are the deliveries whose calls are arriving. With neither, the caller is an operator.
	polling atomic.Pointer[poll]
	scaling atomic.Pointer[delivery]
	// stalled is the delivery that is waiting for minutes, if there is one.
	stalled *delivery
	// quotaSpent is when a Scaler was last told so, after which it leaves the whole project alone for a while.
	quotaSpent time.Time

	resizesTaken, updatesTaken int

	violations []violation

	mu  sync.Mutex
	met map[occurrence]int
}

// process is a running function, whose clock is off by skew.
type process struct {
	*function.Handlers

	skew time.Duration
}

// sabotage takes a guard away. The zero value takes none.
type sabotage struct {
	// scaler is applied to each Scaler as it starts, and keys to each entry.
	scaler func(*world, *app.App)
	keys   entry
	// quiet leaves out the faults of calls and messages, which only put off what a test looks for.
	quiet bool
}

type appointment struct {
	at time.Time
	do func()
}

func newWorld(t *testing.T, seed uint64, sabotage sabotage) *world {
	t.Helper()
	w := &world{t: t, seed: seed, sabotage: sabotage, met: map[occurrence]int{}}
	var err error
	w.cloud, err = sandbox.Start(sandbox.Options{Now: w.now, EnforceQuota: true, Register: statefake.New(w.now).Register})
	require.NoError(t, err)
	w.cloud.CreateTopic(scalerTopic)
	w.cloud.CreateTopic(downstreamTopic)
	w.cloud.SetHook(w.intercept)
	w.disturbMonitoring()
	w.buildFleet()

	w.restartPoller(0)
	for i := range w.scalers {
		w.restartScaler(i, 0)
	}
	t.Cleanup(func() {
		for _, h := range append(w.scalers[:], w.poller) {
			w.stop(h)
		}
		w.cloud.Close()
	})

	w.scheduleJobs()
	w.scheduleOperators()
	return w
}

func (w *world) options(log slog.Handler, skew time.Duration) app.Options {
	return app.Options{Endpoints: gcp.Endpoints{Sandbox: w.cloud.Addr()}, Now: func() time.Time { return w.now().Add(skew) }, Log: slog.New(log)}
}

func (w *world) restartPoller(skew time.Duration) {
	w.stop(w.poller)
	w.poller = process{&function.Handlers{App: app.New(w.options(slog.DiscardHandler, skew))}, skew}
}

func (w *world) restartScaler(i int, skew time.Duration) {
	w.stop(w.scalers[i])
	w.scalers[i] = process{&function.Handlers{App: app.New(w.options(storyteller{slog.DiscardHandler, w}, skew))}, skew}
	if w.sabotage.scaler != nil {
		w.sabotage.scaler(w, w.scalers[i].App)
	}
}

func (w *world) stop(p process) {
	if p.Handlers != nil {
		assert.NoError(w.t, p.App.Close())
	}
}

func (w *world) now() time.Time {
	return start.Add(time.Duration(w.elapsed.Load()))
}

func (w *world) pass(d time.Duration) {
	w.elapsed.Add(int64(d))
}

// at books an action, after any others of the same time.
func (w *world) at(t time.Time, do func()) {
	i := slices.IndexFunc(w.agenda, func(a appointment) bool { return a.at.After(t) })
	if i < 0 {
		i = len(w.agenda)
	}
	w.agenda = slices.Insert(w.agenda, i, appointment{t, do})
}

// every books an action for first, and again after each interval.
func (w *world) every(first time.Time, interval time.Duration, do func()) {
	w.at(first, func() {
		do()
		w.every(first.Add(interval), interval, do)
	})
}

// runUntil plays the agenda up to a time, or to the first violation.
func (w *world) runUntil(end time.Time) {
	for len(w.violations) == 0 && w.agenda[0].at.Before(end) {
		next := w.agenda[0]
		w.agenda = w.agenda[1:]
		w.pass(max(next.at.Sub(w.now()), 0) + step)
		next.do()
	}
}

// run plays the storm, and then the calm until every size has been right for a while.
func (w *world) run() {
	const steadyPolls = 10
	w.runUntil(calm)
	for t, right := calm, 0; right < steadyPolls && len(w.violations) == 0; t = t.Add(pollInterval) {
		w.runUntil(t)
		right++
		for _, r := range w.fleet {
			if !r.rightSized(w.now()) {
				right = 0
				promise := neverStuck
				if r.steered {
					promise = minimumReturns
				}
				w.check(r, promise, t.Sub(calm) < recoveryLimit, "still at %d for a load of %.1f", r.Size(), r.load(t))
			}
		}
	}
}

// dice are the chances of one occasion. They depend on the seed and the occasion alone,
// and so not on the order in which goroutines ask.
type dice struct{ *rand.Rand }

func (w *world) dice(at time.Time, occasion ...string) dice {
	h := fnv.New64a()
	for _, word := range occasion {
		h.Write([]byte(word))
	}
	mixed := rand.NewPCG(w.seed, h.Sum64())
	return dice{rand.New(rand.NewPCG(mixed.Uint64(), mixed.Uint64()^uint64(at.UnixNano())))}
}

func (d dice) chance(p float64) bool {
	return d.Float64() < p
}

func (d dice) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(d.Int64N(int64(most-least)))).Truncate(time.Millisecond)
}

func pick[T any](d dice, from ...T) T {
	return from[d.IntN(len(from))]
}

// weather scales every fault's chance. Faults come in spells, so that they both pile up and let up.
func (w *world) weather(t time.Time) float64 {
	if !t.Before(calm) || w.sabotage.quiet {
		return 0
	}
	return pick(w.dice(t.Truncate(time.Hour), "weather"), 0, 0.5, 1, 2)
}

// meet counts an occurrence.
func (w *world) meet(o occurrence) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.met[o]++
}

// tell adds a line to the story that is printed if the resource breaks an invariant.
func (w *world) tell(r *subject, format string, args ...any) {
	const remembered = 60
	line := w.now().Format("Jan 2 15:04:05.000 ") + fmt.Sprintf(format, args...)
	r.story = append(r.story[max(0, len(r.story)-remembered):], line)
}
