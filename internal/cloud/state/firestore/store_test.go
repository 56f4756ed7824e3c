package firestore_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/test/statetest"
)

func backend(endpoint gcp.Endpoints) statetest.Backend {
	return statetest.Backend{
		Open: func(tb testing.TB) state.Store {
			tb.Helper()
			return statetest.Open(tb, endpoint)
		},
		Location: func(_ testing.TB, project string) resource.Database {
			return resource.Database{Project: statetest.Unique(project), Name: resource.DefaultFirestore}
		},
	}
}

func TestContract(t *testing.T) {
	statetest.Run(t, backend(statetest.Serve(t).Endpoint))
}

func TestFormat(t *testing.T) {
	server := statetest.Serve(t)
	format{Backend: backend(server.Endpoint), put: server.Firestore.Put, get: server.Firestore.Get}.run(t)
}

func TestClock(t *testing.T) {
	statetest.Clock(t, backend(statetest.Serve(t).Endpoint))
}

func TestLostReplies(t *testing.T) {
	server := statetest.Serve(t)
	statetest.LostReplies(t, server, backend(server.Endpoint))
}

func TestOnlyAMissingStoreIsErrNoStore(t *testing.T) {
	server := statetest.Serve(t)
	p := backend(server.Endpoint).Place(t)
	load := func() error { return p.Load(t.Context(), p.At, statetest.IDs(1))[0].Err }
	server.Firestore.DropDatabase(p.At.String())
	require.ErrorIs(t, load(), state.ErrNoStore)
	assert.Equal(t, gcp.NotFound, gcp.KindOf(load()))

	for project, missing := range map[string]bool{p.At.Project: true, "quota-project": false} {
		disabled, err := status.New(codes.PermissionDenied, "the API is disabled").
			WithDetails(&errdetails.ErrorInfo{Reason: "SERVICE_DISABLED", Metadata: map[string]string{"consumer": "projects/" + project}})
		require.NoError(t, err)
		server.Before(func(string) error { return disabled.Err() })
		assert.Equal(t, missing, errors.Is(load(), state.ErrNoStore), project)
	}
}

func TestCallsAndConnections(t *testing.T) {
	server := statetest.Serve(t)
	t.Setenv("FIRESTORE_EMULATOR_HOST", server.Endpoint.Sandbox)
	b := backend(server.Endpoint)
	p := b.Place(t)
	for range 200 {
		p.At = b.Location(t, "project")
		p.Write(t, statetest.ID, statetest.Full())
	}
	assert.Equal(t, map[string]int{"BatchGetDocuments": 200, "Commit": 200}, server.TakeCalls())
	assert.Equal(t, 1, server.Connections())

	p.Load(t.Context(), p.At, statetest.IDs(1000))
	require.NoError(t, p.Create(t.Context(), statetest.IDs(1000), statetest.Full()))
	assert.Equal(t, map[string]int{"BatchGetDocuments": 4, "Commit": 4}, server.TakeCalls())
}

func TestErrorsNameTheStoreAndTheFix(t *testing.T) {
	for _, c := range []struct {
		code  codes.Code
		fix   string
		reads int
	}{
		{codes.NotFound, "create the project's (default) database", 1},
		{codes.FailedPrecondition, "Datastore mode", 1},
		{codes.PermissionDenied, "roles/datastore.user", 1},
		{codes.Unavailable, "can be reached", 2},
		{codes.ResourceExhausted, "refused", 1},
	} {
		t.Run(c.code.String(), func(t *testing.T) {
			server := statetest.Serve(t)
			p := backend(server.Endpoint).Place(t)
			server.Before(func(string) error { return status.Error(c.code, "refused") })
			loaded := p.Load(t.Context(), p.At, statetest.IDs(2))
			for _, err := range []error{loaded[0].Err, loaded[1].Err, p.Create(t.Context(), statetest.IDs(1), statetest.Full())} {
				require.ErrorContains(t, err, p.At.String())
				require.ErrorContains(t, err, c.fix)
				assert.Equal(t, c.code, status.Code(err))
			}
			assert.Equal(t, map[string]int{"BatchGetDocuments": c.reads, "Commit": 1}, server.TakeCalls())

			server.Before(nil)
			p.Write(t, statetest.ID, statetest.Full())
		})
	}
}

func BenchmarkStore(b *testing.B) {
	server := statetest.Serve(b)
	statetest.Benchmark(b, server, backend(server.Endpoint))
}
