package statetest

import (
	"context"
	"io"
	"maps"
	"net"
	"path"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/sandbox/statefake"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state/firestore"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/state/spanner"
)

// Server serves a statefake.Fake on loopback, and lets a store's tests watch and disturb its calls.
type Server struct {
	*statefake.Fake
	Endpoint gcp.Endpoints

	accepted atomic.Int64
	losing   atomic.Bool

	mu     sync.Mutex
	calls  map[string]int
	before func(method string) error
}

// Serve starts a server that lasts as long as the test.
func Serve(tb testing.TB) *Server {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	s := &Server{Fake: statefake.New(time.Now), Endpoint: gcp.Endpoints{Sandbox: listener.Addr().String()}, calls: map[string]int{}}
	server := grpc.NewServer(
		grpc.UnaryInterceptor(func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			if err := s.admit(info.FullMethod); err != nil {
				return nil, err
			}
			reply, err := handle(ctx, request)
			if path.Base(info.FullMethod) == "Commit" && s.losing.Swap(false) {
				return nil, status.Error(codes.Unavailable, "the reply was lost")
			}
			return reply, err
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			if err := s.admit(info.FullMethod); err != nil {
				return err
			}
			return handle(service, stream)
		}),
	)
	s.Register(server)
	go func() { _ = server.Serve(counting{listener, &s.accepted}) }() // It ends with Stop.
	tb.Cleanup(server.Stop)
	return s
}

func (s *Server) admit(fullMethod string) error {
	method := path.Base(fullMethod)
	s.mu.Lock()
	s.calls[method]++
	before := s.before
	s.mu.Unlock()
	if before == nil {
		return nil
	}
	return before(method)
}

// Before sets a function to run ahead of each call. If it returns an error, that is the answer.
func (s *Server) Before(hook func(method string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = hook
}

// TakeCalls returns how often each method was called since the last time it was asked.
func (s *Server) TakeCalls() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.calls)
	return maps.Clone(s.calls)
}

// LoseReply makes the next commit take effect, and then fail.
func (s *Server) LoseReply() {
	s.losing.Store(true)
}

// Connections returns how many connections have been opened, used or not.
func (s *Server) Connections() int {
	return int(s.accepted.Load())
}

type counting struct {
	net.Listener

	accepted *atomic.Int64
}

func (l counting) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	l.accepted.Add(1)
	return conn, err
}

// Open returns the store of a process of its own, which is closed when the test ends.
func Open(tb testing.TB, at gcp.Endpoints) state.Store {
	tb.Helper()
	return Closing(tb, state.NewRemote(firestore.Driver(at), spanner.Driver(at)))
}

// Closing closes its argument when the test ends.
func Closing[C io.Closer](tb testing.TB, c C) C {
	tb.Helper()
	tb.Cleanup(func() { require.NoError(tb, c.Close()) })
	return c
}
