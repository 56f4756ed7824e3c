package spanner_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/statetest"
)

func opener(endpoint gcp.Endpoints) func(testing.TB) state.Store {
	return func(tb testing.TB) state.Store {
		tb.Helper()
		return statetest.Open(tb, endpoint)
	}
}

func fakeBackend(server *statetest.Server) statetest.Backend {
	return statetest.Backend{
		Open: opener(server.Endpoint),
		Location: func(_ testing.TB, project string) resource.Database {
			return resource.Database{Project: project, Instance: statetest.Unique("state"), Name: "autoscaler"}
		},
	}
}

// warm returns a store that has its session.
func warm(t *testing.T) (*statetest.Server, statetest.Place) {
	t.Helper()
	server := statetest.Serve(t)
	p := fakeBackend(server).Place(t)
	p.Write(t, statetest.ID, statetest.Full())
	server.TakeCalls()
	return server, p
}

// Google's client would ask this stand-in for the metadata server which region it runs in.
// It asks only if it has not yet found itself off Google Cloud, so this test comes first.
func TestNoResourceDetection(t *testing.T) {
	var asked atomic.Bool
	metadata := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Store(true) }))
	defer metadata.Close()
	t.Setenv("GCE_METADATA_HOST", metadata.Listener.Addr().String())
	t.Setenv("SPANNER_EMULATOR_HOST", "")
	warm(t)
	assert.False(t, asked.Load())
}

func TestContract(t *testing.T) {
	statetest.Run(t, fakeBackend(statetest.Serve(t)))
}

func TestFormat(t *testing.T) {
	server := statetest.Serve(t)
	format{Backend: fakeBackend(server), put: server.Spanner.Put, get: server.Spanner.Get}.run(t)
}

func TestClock(t *testing.T) {
	statetest.Clock(t, fakeBackend(statetest.Serve(t)))
}

func TestLostReplies(t *testing.T) {
	server := statetest.Serve(t)
	statetest.LostReplies(t, server, fakeBackend(server))
}

func TestCallsAndConnections(t *testing.T) {
	server := statetest.Serve(t)
	t.Setenv("SPANNER_EMULATOR_HOST", server.Endpoint.Sandbox)
	backend := fakeBackend(server)
	p := backend.Place(t)
	for range 3 {
		p.At = backend.Location(t, "project")
		p.Write(t, statetest.ID, statetest.Full())
	}
	assert.Equal(t, map[string]int{"CreateSession": 3, "StreamingRead": 6, "Commit": 3}, server.TakeCalls())
	assert.Equal(t, 1, server.Connections())

	require.NoError(t, p.Load(t.Context(), p.At, statetest.IDs(20_000))[0].Err)
	assert.Equal(t, map[string]int{"StreamingRead": 1}, server.TakeCalls())

	require.NoError(t, p.Create(t.Context(), statetest.IDs(1000), statetest.Full()))
	assert.Equal(t, map[string]int{"StreamingRead": 2, "Commit": 2}, server.TakeCalls())
}

func TestMissingColumns(t *testing.T) {
	server, p := warm(t)
	server.Spanner.SetTable(p.At.String(), "holds")

	from := p.Read(t, statetest.ID)
	want := statetest.Full()
	want.Pacing, want.History = from.State.Pacing, nil
	assert.Equal(t, want, from.State)
	assert.Zero(t, from.State.Pacing)
	require.ErrorContains(t, from.Unwritable, p.At.String())
	require.ErrorContains(t, from.Unwritable,
		"run: ALTER TABLE spannerAutoscaler ADD COLUMN pacing STRING(MAX); ALTER TABLE spannerAutoscaler ADD COLUMN history STRING(MAX);")
	require.Error(t, p.Read(t, statetest.IDs(1)[0]).Unwritable, "a row that does not exist cannot be written either")
	assert.Equal(t, gcp.Permanent, gcp.KindOf(from.Unwritable))
	record := p.Records(t.Context(), statetest.IDs(1))[0]
	require.ErrorIs(t, p.SwapAll(t.Context(), want, want.UpdatedOn, record)[0], record.Unwritable)

	server.Spanner.SetTable(p.At.String(), "pacing", "holds", "history")
	p.Write(t, statetest.ID, want)
}

func TestMissingTable(t *testing.T) {
	server, p := warm(t)
	server.Spanner.DropTable(p.At.String())
	err := p.Load(t.Context(), p.At, statetest.IDs(1))[0].Err
	require.ErrorContains(t, err, "CREATE TABLE spannerAutoscaler")
	require.ErrorIs(t, err, state.ErrNoStore)
	assert.Equal(t, gcp.NotFound, gcp.KindOf(err))
}

func TestMissingDatabase(t *testing.T) {
	server, p := warm(t)
	server.Spanner.DropDatabase(p.At.String())
	for _, store := range []state.Store{p, opener(server.Endpoint)(t)} {
		err := store.Load(t.Context(), p.At, statetest.IDs(1))[0].Err
		require.ErrorContains(t, err, "create the database")
		require.ErrorIs(t, err, state.ErrNoStore)
		assert.Equal(t, gcp.NotFound, gcp.KindOf(err))
	}
}

func TestDroppedSessionsAreReplaced(t *testing.T) {
	server, p := warm(t)
	server.Spanner.DropSessions()
	p.Write(t, statetest.ID, statetest.Full())
	assert.Equal(t, map[string]int{"CreateSession": 1, "StreamingRead": 3, "Commit": 1}, server.TakeCalls(), "it is not taken for a missing column")
}

func refuse(refused string, code codes.Code) func(string) error {
	return func(method string) error {
		if method == refused {
			return status.Error(code, "refused")
		}
		return nil
	}
}

func TestErrorsNameTheStoreAndTheFix(t *testing.T) {
	for _, c := range []struct {
		method string
		code   codes.Code
		fix    string
	}{
		{"CreateSession", codes.NotFound, "create the database"},
		{"CreateSession", codes.PermissionDenied, "roles/spanner.databaseUser"},
		{"CreateSession", codes.Unavailable, "can be reached"},
		{"StreamingRead", codes.Unavailable, "can be reached"},
		{"StreamingRead", codes.ResourceExhausted, "refused"},
	} {
		t.Run(c.method+" "+c.code.String(), func(t *testing.T) {
			server := statetest.Serve(t)
			p := fakeBackend(server).Place(t)
			server.Before(refuse(c.method, c.code))
			for _, err := range []error{p.Load(t.Context(), p.At, statetest.IDs(2))[1].Err, p.Create(t.Context(), statetest.IDs(1), statetest.Full())} {
				require.ErrorContains(t, err, p.At.String())
				require.ErrorContains(t, err, c.fix)
				assert.Equal(t, c.code, status.Code(err))
			}
			assert.LessOrEqual(t, server.TakeCalls()[c.method], 7, "no call is repeated until the deadline")

			server.Before(nil)
			p.Write(t, statetest.ID, statetest.Full())
		})
	}
}

func TestAFailedCommitIsNeitherRepeatedNorAConflict(t *testing.T) {
	server, p := warm(t)
	server.Before(refuse("Commit", codes.Unavailable))
	err := p.Create(t.Context(), statetest.IDs(1), statetest.Full())
	assert.Equal(t, codes.Unavailable, status.Code(err))
	assert.Equal(t, map[string]int{"StreamingRead": 1, "Commit": 1}, server.TakeCalls())
}

func TestARefusedTransactionIsNotTriedInParts(t *testing.T) {
	server, p := warm(t)
	server.Before(refuse("Commit", codes.FailedPrecondition))
	require.Error(t, p.Create(t.Context(), statetest.IDs(100), statetest.Full()))
	assert.Equal(t, 1, server.TakeCalls()["Commit"])
}

func TestAWriteDuringTheTransactionIsAConflict(t *testing.T) {
	server, p := warm(t)
	from := p.Read(t, statetest.ID)
	intrude := sync.OnceFunc(func() { server.Spanner.Put(p.At.String(), sample(t, "original-resizing.json")) })
	server.Before(func(method string) error {
		if method == "Commit" {
			intrude()
		}
		return nil
	})
	_, err := p.SwapOne(t.Context(), statetest.ID, from, statetest.Full())
	require.ErrorIs(t, err, state.ErrConflict)
	assert.EqualValues(t, 700, p.Read(t, statetest.ID).State.RequestedSize)
}

func TestACallerWhoGivesUpHoldsNobodyBack(t *testing.T) {
	server, p := warm(t)
	keys := statetest.IDs(101)
	impatient, giveUp := context.WithCancel(t.Context())
	release := make(chan struct{})
	server.Before(func(string) error {
		giveUp()
		<-release
		return nil
	})
	require.ErrorIs(t, p.Create(impatient, keys[:1], statetest.Full()), context.Canceled)
	require.ErrorIs(t, p.Create(impatient, keys[1:], statetest.Full()), context.Canceled)
	close(release)
	require.NoError(t, p.Create(t.Context(), keys[1:], statetest.Full()), "the abandoned swaps were never made")
}

func BenchmarkStore(b *testing.B) {
	server := statetest.Serve(b)
	statetest.Benchmark(b, server, fakeBackend(server))
}
