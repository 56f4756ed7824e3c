// Package testbed runs the autoscaler's real entry points against the sandbox, on a clock that a test moves.
package testbed

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/app"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox/statefake"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/telemetry"
)

// The topics of every bed.
const (
	PollerTopic     = "projects/central/topics/poller-topic"
	ScalerTopic     = "projects/central/topics/scaler-topic"
	DownstreamTopic = "projects/central/topics/downstream-topic"
)

// Start is the time at which a bed begins: a Tuesday noon.
var Start = time.Date(2027, time.March, 2, 12, 0, 0, 0, time.UTC)

// Object is a JSON object: an entry, a message or a log record.
type Object map[string]any

// With returns a copy with the keys of others laid over it.
func (o Object) With(others ...Object) Object {
	merged := maps.Clone(o)
	for _, other := range others {
		maps.Copy(merged, other)
	}
	return merged
}

// Bed is one test's world.
type Bed struct {
	*sandbox.Sandbox

	T     testing.TB
	State *statefake.Fake
	// Options are given to each process that is started from now on.
	Options app.Options

	start   time.Time
	elapsed atomic.Int64
	logs    logBuffer
}

// New returns an empty world that enforces the services' quotas.
func New(tb testing.TB) *Bed {
	tb.Helper()
	return NewAt(tb, Start)
}

// NewAt is New, beginning at another time.
func NewAt(tb testing.TB, start time.Time) *Bed {
	tb.Helper()
	b := &Bed{T: tb, start: start}
	b.State = statefake.New(b.Now)
	var err error
	b.Sandbox, err = sandbox.Start(sandbox.Options{Now: b.Now, EnforceQuota: true, Register: b.State.Register})
	require.NoError(tb, err)
	tb.Cleanup(b.Close)
	for _, topic := range []string{PollerTopic, ScalerTopic, DownstreamTopic} {
		b.CreateTopic(topic)
	}
	b.Options = app.Options{Endpoints: gcp.Endpoints{Sandbox: b.Addr()}, Now: b.Now, Log: telemetry.NewLogger(&b.logs, "info")}
	return b
}

// Now is the bed's clock.
func (b *Bed) Now() time.Time {
	return b.start.Add(time.Duration(b.elapsed.Load()))
}

// Advance moves the clock on.
func (b *Bed) Advance(d time.Duration) {
	b.elapsed.Add(int64(d))
}

// JSON encodes a value.
func (b *Bed) JSON(value any) []byte {
	data, err := json.Marshal(value)
	require.NoError(b.T, err)
	return data
}

// Parse decodes a JSON object.
func (b *Bed) Parse(data []byte) Object {
	var o Object
	require.NoError(b.T, json.Unmarshal(data, &o), "%s", data)
	return o
}

// File writes a file, and returns its path.
func (b *Bed) File(name string, content []byte) string {
	file := filepath.Join(b.T.TempDir(), name)
	require.NoError(b.T, os.WriteFile(file, content, 0o600))
	return file
}

// Payload writes the entries to a file, and returns its path.
func (b *Bed) Payload(entries ...Object) string {
	return b.File("payload.json", b.JSON(entries))
}

// Output is what a command left.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// CLI runs a command line, as a new process would.
func (b *Bed) CLI(args ...string) Output {
	var stdout, stderr bytes.Buffer
	code := cli.Execute(b.T.Context(), args, &stdout, &stderr, b.Options)
	return Output{stdout.String(), stderr.String(), code}
}

// OK runs a command line that must succeed, and returns its standard output.
func (b *Bed) OK(args ...string) string {
	b.T.Helper()
	out := b.CLI(args...)
	require.Zero(b.T, out.Code, "%s%s%s", out.Stdout, out.Stderr, &b.logs)
	return out.Stdout
}

// Fail makes every call of the named methods fail, in place of any earlier hook.
func (b *Bed) Fail(code codes.Code, methods ...string) {
	b.On(func(context.Context, sandbox.Call, func() error) error { return status.Error(code, "injected") }, methods...)
}

// On gives the calls of the named methods to hook, in place of any earlier one.
func (b *Bed) On(hook sandbox.Hook, methods ...string) {
	b.SetHook(func(ctx context.Context, call sandbox.Call, handle func() error) error {
		if slices.Contains(methods, call.Method) {
			return hook(ctx, call, handle)
		}
		return handle()
	})
}

// TakeData returns the data of the messages that a topic has got since it was last asked.
func (b *Bed) TakeData(topic string) [][]byte {
	var messages [][]byte
	for _, m := range b.Take(topic) {
		messages = append(messages, m.GetData())
	}
	return messages
}

// TakeCalls returns the calls since it was last asked, by short method name.
func (b *Bed) TakeCalls() map[string]int {
	calls := map[string]int{}
	for method, count := range b.Calls() {
		if count > 0 {
			calls[path.Base(method)] += count
		}
	}
	b.ResetCalls()
	return calls
}

// TakeLogs returns the log records since it was last asked.
func (b *Bed) TakeLogs() []Object {
	var records []Object
	for line := range bytes.Lines(b.logs.take()) {
		records = append(records, b.Parse(line))
	}
	return records
}

type logBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	return len(p), nil
}

func (l *logBuffer) String() string {
	return string(l.take())
}

func (l *logBuffer) take() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := l.text
	l.text = nil
	return text
}
